package algo

import (
	"context"
	"fmt"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/internal/knobs"
)

// Histogram returns how many elements of x equal 0, 1, … bins-1. It leaves out any others.
func Histogram[T Integer](ctx context.Context, r Runner, x []T, bins int) ([]int, error) {
	return counted(ctx, r, bins, func(j *job, counts []int) { histogramOfKeys(j, counts, x, itselfFunc[T]()) })
}

// LaunchHistogram queues a [Histogram], with a bin for each element of counts.
func LaunchHistogram[T Integer, C shoal.Mem[int], X shoal.Mem[T]](l shoal.Launcher, counts C, x X, after ...*shoal.Event) *shoal.Event {
	return queue(l, after, func(j *job) { histogramOfKeys(j, counts, x, itselfFunc[T]()) })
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
	return counted(ctx, r, bins, func(j *job, counts []int) { histogramOfKeys(j, counts, x, bin) })
}

// LaunchHistogramFunc queues a [HistogramFunc], with a bin for each element of counts.
func LaunchHistogramFunc[T any, C shoal.Mem[int], X shoal.Mem[T]](l shoal.Launcher, counts C, x X, bin shoal.Func[func(T) int], after ...*shoal.Event) *shoal.Event {
	return queue(l, after, func(j *job) { histogramOfKeys(j, counts, x, bin) })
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

func histogramOfKeys[T any, K Integer, C shoal.Mem[int], X shoal.Mem[T]](j *job, counts C, x X, key shoal.Func[func(T) K]) {
	histogram(j, counts, x, key, ownBinFunc[K](), scale[K]{})
}

func histogramRange[T Float, C shoal.Mem[int], X shoal.Mem[T]](j *job, counts C, x X, lo, hi T) {
	bins := max(lenOf[int](counts), 1)
	s := scale[T]{lo, hi, (hi - lo) / T(bins), uint32(bins - 1)}
	_, infinity := limits[T]()
	j.require(0 < s.width && s.width < infinity, shoal.ErrRange, func() string {
		return fmt.Sprintf("%d bins from %v to %v have no positive, finite width", bins, lo, hi)
	})
	histogram(j, counts, x, itselfFunc[T](), binOnScaleFunc[T](), s)
}

// A scale is bins of equal width.
type scale[K Real] struct {
	lo, hi, width K
	last          uint32
}

//shoal:func
func ownBin[K Integer](k K, _ scale[K]) uint64 { return uint64(k) }

//shoal:func
func binOnScale[K Float](k K, s scale[K]) uint64 {
	bin := uint32(maxBins)
	if s.lo <= k && k <= s.hi {
		bin = min(uint32((k-s.lo)/s.width), s.last)
	}
	return uint64(bin)
}

// soloTally is how many elements one core tallies before another could be of help.
const soloTally = 1 << 16

// histogram counts bin(key(x[i]), s). It cuts x into parts that have a row of
// tallies each, and then adds the rows.
func histogram[T any, K Real, C shoal.Mem[int], X shoal.Mem[T]](j *job, counts C, x X, key shoal.Func[func(T) K], bin shoal.Func[func(K, scale[K]) uint64], s scale[K]) {
	n, bins := lenOf[T](x), lenOf[int](counts)
	j.requireBins(bins)
	j.require(!shoal.Overlaps[int, T](counts, x), shoal.ErrOverlap, func() string { return "counts overlaps x" })
	switch cores := min(j.info.Units, n/max(soloTally, bins)); {
	case j.err != nil:
	case bins == 0:
		j.launch(shoal.Grid(0), addRowsCall[int](counts, counts, 0))
	case !j.info.HostMemory || isFloat[K](): // whose division wants a CPU's vectors
		// A GPU is far quicker at 32 bits, so the parts are too short to overflow them.
		rows := max(tilesOf(n, knobs.HistogramBatch), 1)
		tallies := scratch[uint32](j, rows*bins)
		for row := range rows {
			lo := row * knobs.HistogramBatch
			hi := lo + min(knobs.HistogramBatch, n-lo)
			j.launch(shoal.Grid(hi-lo), tallyTogetherCall[T, K](part[uint32](j, tallies, row*bins, (row+1)*bins), part[T](j, x, lo, hi), key, bin, s))
		}
		j.launch(shoal.Grid(bins), addRowsCall[uint32](counts, tallies, rows))
	case cores <= 1:
		j.groups(1, 1, tallyAloneCall[T, K](counts, x, key, bin, s, bins, n))
	default:
		tallies := scratch[int](j, cores*bins)
		j.groups(cores, 1, tallyAloneCall[T, K](tallies, x, key, bin, s, bins, tilesOf(n, cores)))
		j.launch(shoal.Grid(bins), addRowsCall[int](counts, tallies, cores))
	}
}

// tallyTogether is the obvious kernel. The compiler gives each group its own copy of a few tallies.
//
//shoal:kernel
func tallyTogether[T any, K Real](t shoal.Thread, tallies []uint32, x []T, key func(T) K, bin func(K, scale[K]) uint64, s scale[K]) {
	if b := bin(key(x[t.X]), s); b < uint64(len(tallies)) {
		shoal.AtomicAdd(&tallies[b], 1)
	}
}

//shoal:kernel group=1
func tallyAlone[T any, K Real](l shoal.Lane, tallies []int, x []T, key func(T) K, bin func(K, scale[K]) uint64, s scale[K], bins, span int) {
	row := l.Group.X * bins
	for b := range bins {
		tallies[row+b] = 0
	}
	first, end := spanOf(l, span, len(x))
	for i := first; i < end; i++ {
		if b := bin(key(x[i]), s); b < uint64(bins) {
			tallies[row+int(b)]++
		}
	}
}

//shoal:kernel
func addRows[T uint32 | int](t shoal.Thread, tallies []T, rows int) (count int) {
	for row := range rows {
		count += int(tallies[row*t.Size.X+t.X])
	}
	return count
}
