package algo_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/algo"
)

//shoal:kernel
func lowBits(t shoal.Thread, x []uint32) (uint32, bool) { return x[t.X] % 64, x[t.X]%3 == 0 }

// A chain uses each algorithm on what another has made.
type chain struct {
	x, kept, sums, total []uint32
	count, counts, at    []int
}

func newChain(x []uint32) chain {
	n := len(x)
	return chain{x, make([]uint32, n), make([]uint32, n), make([]uint32, 1), make([]int, 1), make([]int, 64), make([]int, 1)}
}

func (c chain) launch(r rig, l shoal.Launcher) {
	low, err := shoal.Scratch[uint32](l, len(c.x))
	r.ok(err)
	defer low.Close()
	keep, err := shoal.Scratch[bool](l, len(c.x))
	r.ok(err)
	defer keep.Close()
	l.Launch(shoal.Grid(len(c.x)), lowBitsCall(low, keep, c.x))
	algo.LaunchArgMax[uint32](l, c.at, low)
	algo.LaunchCompact[uint32](l, c.kept, c.count, low, keep)
	algo.LaunchHistogram[uint32](l, c.counts, low)
	algo.LaunchSort[uint32](l, low)
	algo.LaunchInclusiveSum[uint32](l, c.sums, low)
	algo.LaunchSum[uint32](l, c.total, low)
}

func (c chain) check(r rig) {
	want, low := newChain(c.x), make([]uint32, len(c.x))
	want.kept = nil
	for i, v := range c.x {
		low[i] = v % 64
		if want.counts[low[i]]++; v%3 == 0 {
			want.kept = append(want.kept, low[i])
		}
	}
	want.at[0] = slices.Index(low, slices.Max(low))
	slices.Sort(low)
	for i, v := range low {
		want.total[0] += v
		want.sums[i] = want.total[0]
	}
	identical(r, "the index", c.at, want.at)
	identical(r, "what is kept", c.kept[:c.count[0]], want.kept)
	identical(r, "the histogram", c.counts, want.counts)
	identical(r, "the scan", c.sums, want.sums)
	identical(r, "the sum", c.total, want.total)
}

func TestQueuesAndPipelines(t *testing.T) {
	onDevices(t, func(r rig) {
		c := newChain(noise[uint32](r.several()))
		queue := r.dev.NewQueue()
		defer queue.Close()
		c.launch(r, queue)
		r.ok(queue.Wait(background))
		c.check(r)

		p, err := r.dev.Record(func(rec *shoal.Recorder) { c.launch(r, rec) })
		r.ok(err)
		defer p.Close()
		for run := range 2 {
			copy(c.x, noise[uint32](len(c.x)+1+run))
			r.ok(p.Run(background))
			c.check(r)
		}
	})
}

//shoal:kernel
func square(t shoal.Thread) uint32 { return uint32(t.X * t.X) }

func TestAKernelsResultsAreReducedWithoutBeingStored(t *testing.T) {
	onDevices(t, func(r rig) {
		if r.dev.Info().Backend == "go" {
			r.Skip("the go device runs each kernel as it is written")
		}
		n, want := foldTile+5, uint32(0)
		if r.fast() {
			n *= 200 // or there would be too few groups for it to pay
		}
		for i := range n {
			want += square(shoal.Thread{X: i})
		}
		got := make([]uint32, 1)
		for name, reduce := range map[string]func(shoal.Launcher, *shoal.Buffer[uint32]){
			"LaunchSum":    func(l shoal.Launcher, x *shoal.Buffer[uint32]) { algo.LaunchSum[uint32](l, got, x) },
			"LaunchReduce": func(l shoal.Launcher, x *shoal.Buffer[uint32]) { algo.LaunchReduce(l, got, x, 0, plusWordsFunc) },
		} {
			p, err := r.dev.Record(func(rec *shoal.Recorder) {
				squares := shoal.Temp[uint32](rec, n)
				rec.Launch(shoal.Grid(n), squareCall(squares))
				reduce(rec, squares)
			})
			r.ok(err)
			defer p.Close()
			got[0] = 0
			before := r.dev.Stats().Launches
			r.ok(p.Run(background))
			if launches := r.dev.Stats().Launches - before; got[0] != want || launches != 2 {
				r.Errorf("%s gave %d in %d launches, want %d in the 2 that it takes by itself", name, got[0], launches, want)
			}
		}
	})
}

//shoal:func
func plusWords(a, b uint32) uint32 { return a + b }

func TestBadArguments(t *testing.T) {
	onDevices(t, func(r rig) {
		x, one, count := []int32{3, 1, 2}, []int32{7}, []int{7}
		b, closed := upload(r, x), upload(r, x)
		closed.Close()
		alias, err := b.Slice(0, 3)
		r.ok(err)
		row, err := shoal.NewView2D[int32](x, 3, 1)
		r.ok(err)
		var none *shoal.Buffer[int32]
		type launch = func(shoal.Launcher) *shoal.Event
		for kind, launches := range map[error][]launch{
			shoal.ErrRange: {
				func(l shoal.Launcher) *shoal.Event { return algo.LaunchSum[int32](l, x, b) },
				func(l shoal.Launcher) *shoal.Event { return algo.LaunchDot[int32](l, one, x, x[1:]) },
				func(l shoal.Launcher) *shoal.Event { return algo.LaunchMin[int32](l, one, x[:0]) },
				func(l shoal.Launcher) *shoal.Event { return algo.LaunchArgMax[int32](l, count, x[:0]) },
				func(l shoal.Launcher) *shoal.Event { return algo.LaunchInclusiveSum[int32](l, one, x) },
				func(l shoal.Launcher) *shoal.Event { return algo.LaunchCompactFunc(l, one, count, x, isOddFunc) },
				func(l shoal.Launcher) *shoal.Event { return algo.LaunchCompact[int32](l, b, count, x, []bool{true}) },
				func(l shoal.Launcher) *shoal.Event { return algo.LaunchSortPairs[int32, int32](l, x, one) },
				func(l shoal.Launcher) *shoal.Event { return algo.LaunchMatMul(l, row, row, row) },
				func(l shoal.Launcher) *shoal.Event {
					return algo.LaunchHistogramRange[float32](l, count, []float32{1}, 1, 1)
				},
				func(l shoal.Launcher) *shoal.Event {
					return algo.LaunchHistogramRange(l, count, []float32{1}, 0, float32(math.NaN()))
				},
			},
			shoal.ErrOverlap: {
				func(l shoal.Launcher) *shoal.Event { return algo.LaunchCompactFunc(l, alias, count, b, isOddFunc) },
				func(l shoal.Launcher) *shoal.Event { return algo.LaunchSortPairs[int32, int32](l, x, x) },
				func(l shoal.Launcher) *shoal.Event { return algo.LaunchHistogram[int](l, count, count) },
				func(l shoal.Launcher) *shoal.Event { return algo.LaunchInclusiveSum[int32](l, x[1:], x[:2]) },
			},
			shoal.ErrClosed: {
				func(l shoal.Launcher) *shoal.Event { return algo.LaunchSort[int32](l, closed) },
				func(l shoal.Launcher) *shoal.Event { return algo.LaunchSum[int32](l, one, none) },
			},
		} {
			for i, launch := range launches {
				launch(r.dev)
				_, recorded := r.dev.Record(func(rec *shoal.Recorder) { launch(rec) })
				for _, err := range []error{r.dev.Wait(background), launch(r.dev).Wait(background), recorded} {
					if !errors.Is(err, kind) {
						r.Errorf("case %d gave %v, want %v", i, err, kind)
					}
				}
			}
		}
		if _, err := algo.Histogram(background, r.dev, x, -1); !errors.Is(err, shoal.ErrRange) {
			r.Errorf("-1 bins gave %v", err)
		}
		if _, err := algo.Sum(background, r.dev, x); err != nil || !slices.Equal(slices.Concat(x, download(r, b), one), []int32{3, 1, 2, 3, 1, 2, 7}) {
			r.Errorf("afterwards the error is %v, and the arguments are %v and %v", err, x, one)
		}
	})
}

//shoal:func
func reciprocal(v int32) int32 { return 1000 / v }

func TestFailuresReachTheirOwner(t *testing.T) {
	onDevices(t, func(r rig) {
		x := noise[int32](r.several())
		x[len(x)/2] = 0
		original := slices.Clone(x)
		isFault := func(err error) {
			r.Helper()
			if fault, ok := errors.AsType[*shoal.Fault](err); !ok || !strings.HasSuffix(fault.File, "job_test.go") {
				r.Errorf("got %v, want the key's fault", err)
			}
		}
		isFault(algo.SortBy(background, r.dev, x, reciprocalFunc))
		r.ok(r.dev.Wait(background))

		failed := algo.LaunchSortBy(r.dev, upload(r, x), reciprocalFunc)
		b := upload(r, x)
		isFault(algo.LaunchSort[int32](r.dev, b, failed).Wait(background))
		isFault(algo.LaunchSort[int32](r.dev, x, failed).Wait(background))
		isFault(failed.Wait(background))
		identical(r, "what failed sorts were given", slices.Concat(x, download(r, b)), slices.Concat(original, original))
	})
}

func TestACancelledSortLosesNothing(t *testing.T) {
	onDevices(t, func(r rig) {
		original := noise[uint32](r.several())
		want := slices.Sorted(slices.Values(original))
		for wait, done := time.Duration(0), false; !done; wait += wait + 20*time.Microsecond {
			x := slices.Clone(original)
			ctx, cancel := context.WithTimeout(background, wait)
			err := algo.Sort(ctx, r.dev, x)
			cancel()
			if done = err == nil; wait == 0 && done || !done && !errors.Is(err, context.DeadlineExceeded) {
				r.Fatalf("a sort with %v to run gave %v", wait, err)
			}
			slices.Sort(x)
			identical(r, "a cancelled sort", x, want)
		}
	})
}

func TestGoroutinesShareADevice(t *testing.T) {
	onDevices(t, func(r rig) {
		var running sync.WaitGroup
		for i := range 4 {
			running.Go(func() {
				x := noise[uint32](1000 + i)
				want := slices.Sorted(slices.Values(x))
				if err := algo.Sort(background, r.dev, x); err != nil || !slices.Equal(x, want) {
					r.Errorf("goroutine %d got %v, or a wrong order", i, err)
				}
			})
		}
		running.Wait()
	})
}
