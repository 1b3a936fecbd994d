package algo

import (
	"context"
	"fmt"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/internal/knobs"
)

// Histogram returns how many elements of x equal 0, 1, … bins-1. It leaves out any others.
func Histogram[T Integer](ctx context.Context, r Runner, x []T, bins int) ([]int, error) {
	return counted(ctx, r, bins, func(j *job, counts []int) { histogram[T](j, counts, x, tallyValuesCall[T]) })
}

// LaunchHistogram queues a [Histogram], with a bin for each element of counts.
func LaunchHistogram[T Integer, C shoal.Mem[int], X shoal.Mem[T]](l shoal.Launcher, counts C, x X, after ...*shoal.Event) *shoal.Event {
	return queue(l, after, func(j *job) { histogram[T](j, counts, x, tallyValuesCall[T]) })
}

// HistogramRange counts the elements of x in bins of equal width from lo to hi.
// Element v is in bin int((v-lo)/width), where width is (hi-lo)/T(bins), and the
// last bin also holds hi. It leaves out NaNs and what lies outside the range.
func HistogramRange[T Float](ctx context.Context, r Runner, x []T, bins int, lo, hi T) ([]int, error) {
	return counted(ctx, r, bins, func(j *job, counts []int) { histogramRange(j, counts, x, lo, hi) })
}

// LaunchHistogramRange queues a [HistogramRange], with a bin for each element of counts.
func LaunchHistogramRange[T Float, C shoal.Mem[int], X shoal.Mem[T]](l shoal.Launcher, counts C, x X, lo, hi T, after ...*shoal.Event) *shoal.Event {
	return queue(l, after, func(j *job) { histogramRange(j, counts, x, lo, hi) })
}

// HistogramFunc is [Histogram] of bin(x[i]).
func HistogramFunc[T any](ctx context.Context, r Runner, x []T, bins int, bin shoal.Func[func(T) int]) ([]int, error) {
	return counted(ctx, r, bins, func(j *job, counts []int) { histogramFunc(j, counts, x, bin) })
}

// LaunchHistogramFunc queues a [HistogramFunc], with a bin for each element of counts.
func LaunchHistogramFunc[T any, C shoal.Mem[int], X shoal.Mem[T]](l shoal.Launcher, counts C, x X, bin shoal.Func[func(T) int], after ...*shoal.Event) *shoal.Event {
	return queue(l, after, func(j *job) { histogramFunc(j, counts, x, bin) })
}

// maxBins keeps a bin's number within 32 bits.
const maxBins = 1 << 30

func (j *job) requireBins(bins int) bool {
	return j.require(0 <= bins && bins <= maxBins, shoal.ErrRange, func() string { return fmt.Sprintf("%d bins is not from 0 to %d", bins, maxBins) })
}

func counted(ctx context.Context, r Runner, bins int, steps func(j *job, counts []int)) (counts []int, err error) {
	err = wait(ctx, r, func(j *job) {
		if j.requireBins(bins) {
			counts = make([]int, bins)
			steps(j, counts)
		}
	})
	if err != nil {
		return nil, err
	}
	return counts, nil
}

func histogramRange[T Float, C shoal.Mem[int], X shoal.Mem[T]](j *job, counts C, x X, lo, hi T) {
	bins := lenOf[int](counts)
	_, infinity := limits[T]()
	width := (hi - lo) / T(max(bins, 1))
	j.require(0 < width && width < infinity, shoal.ErrRange, func() string {
		return fmt.Sprintf("%d bins from %v to %v have no positive, finite width", bins, lo, hi)
	})
	histogram[T](j, counts, x, func(tallies *shoal.Buffer[uint32], x X) shoal.Call {
		return tallyRangeCall[T](tallies, x, lo, hi, width)
	})
}

func histogramFunc[T any, C shoal.Mem[int], X shoal.Mem[T]](j *job, counts C, x X, bin shoal.Func[func(T) int]) {
	histogram[T](j, counts, x, func(tallies *shoal.Buffer[uint32], x X) shoal.Call { return tallyFuncCall[T](tallies, x, bin) })
}

// histogram tallies in 32 bits, which GPUs are far quicker at, in batches too short
// to overflow them. The compiler gives each group its own copy of a few tallies.
func histogram[T any, C shoal.Mem[int], X shoal.Mem[T]](j *job, counts C, x X, tally func(*shoal.Buffer[uint32], X) shoal.Call) {
	n, bins := lenOf[T](x), lenOf[int](counts)
	if !j.requireBins(bins) {
		return
	}
	batches := max(tilesOf(n, knobs.HistogramBatch), 1)
	tallies, after := scratch[uint32](j, batches*bins), j.after
	for i := range batches {
		lo := i * knobs.HistogramBatch
		hi := lo + min(knobs.HistogramBatch, n-lo)
		j.after = after // the batches share no memory
		j.launch(shoal.Grid(hi-lo), tally(part[uint32](j, tallies, i*bins, (i+1)*bins), part[T](j, x, lo, hi)))
	}
	j.launch(shoal.Grid(bins), addTalliesCall(counts, tallies, batches))
}

func tallyBin(tallies []uint32, bin uint64) {
	if bin < uint64(len(tallies)) {
		shoal.AtomicAdd(&tallies[bin], 1)
	}
}

//shoal:kernel
func tallyValues[T Integer](t shoal.Thread, tallies []uint32, x []T) {
	tallyBin(tallies, uint64(x[t.X]))
}

//shoal:kernel
func tallyRange[T Float](t shoal.Thread, tallies []uint32, x []T, lo, hi, width T) {
	if v := x[t.X]; lo <= v && v <= hi {
		tallyBin(tallies, uint64(min(uint32((v-lo)/width), uint32(len(tallies)-1))))
	}
}

//shoal:kernel
func tallyFunc[T any](t shoal.Thread, tallies []uint32, x []T, bin func(T) int) {
	tallyBin(tallies, uint64(bin(x[t.X])))
}

//shoal:kernel
func addTallies(t shoal.Thread, tallies []uint32, batches int) (count int) {
	for batch := range batches {
		count += int(tallies[batch*t.Size.X+t.X])
	}
	return count
}
