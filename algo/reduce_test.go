package algo_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/algo"
)

var background = context.Background()

const foldTile, tile = 16384, 4096

func checkSumAndDot[T algo.Number](r rig, x []T) {
	y := slices.Clone(x)
	slices.Reverse(y)
	var sum, dot T
	for i, v := range x {
		sum, dot = sum+v, dot+v*y[i]
	}
	gotSum, err := algo.Sum(background, r.dev, x)
	r.ok(err)
	gotDot, err := algo.Dot(background, r.dev, x, y)
	r.ok(err)
	if gotSum != sum || gotDot != dot {
		r.Errorf("%d %T have the sum %v and the dot product %v, want %v and %v", len(x), sum, gotSum, gotDot, sum, dot)
	}
}

func TestSumAndDot(t *testing.T) {
	onDevices(t, func(r rig) {
		for _, n := range r.lengths(foldTile, 1_000_003) {
			checkSumAndDot(r, noise[int32](n))
		}
		const n = foldTile + 77
		checkSumAndDot(r, noise[uint8](n))
		checkSumAndDot(r, noise[int](n))
		waves := make([]complex64, n) // whose sums are exact
		for i := range waves {
			waves[i] = complex(float32(i%7-3), float32(i%5-2))
		}
		checkSumAndDot(r, waves)
	})
}

// The oracle for bits is the go device, which is plain Go. Its own check is the
// error against float64, within a bound that a plain loop would break.
func TestFloatsHaveTheSameBitsEverywhere(t *testing.T) {
	type results struct{ totals, sums []float32 }
	compute := func(r rig, x []float32) results {
		sum, err := algo.Sum(background, r.dev, x)
		r.ok(err)
		dot, err := algo.Dot(background, r.dev, x, x)
		r.ok(err)
		reduced, err := algo.Reduce(background, r.dev, x, 0.1, plusFunc)
		r.ok(err)
		sums := make([]float32, len(x))
		r.ok(algo.InclusiveSum(background, r.dev, sums, x))
		return results{[]float32{sum, dot, reduced}, sums}
	}
	host := rig{t, open(t, "go")}
	onDevices(t, func(r rig) {
		for _, n := range r.lengths(foldTile, 300_001) {
			x := noise[float32](n)
			got, want := compute(r, x), compute(host, x)
			identical(r, "the sum, dot product and reduction", got.totals, want.totals)
			identical(r, "the scan", got.sums, want.sums)
		}
	})
	x := slices.Repeat([]float32{0.1}, 1<<20)
	got, exact := compute(host, x), float64(x[0])*float64(len(x))
	for i, v := range []float32{got.totals[0], got.totals[1] * 10, got.totals[2] - 0.1, got.sums[len(x)-1]} {
		if math.Abs(float64(v)/exact-1) > 1e-5 {
			t.Errorf("result %d is %v, want about %v", i, v, exact)
		}
	}
}

//shoal:func
func plus(a, b float32) float32 { return a + b }

func checkExtremes[T algo.Real](r rig, x []T) {
	r.Helper()
	if len(x) == 0 || !computes[T](r) {
		return
	}
	same := func(a, b T) bool { return a != a && b != b || slices.Equal(bytesOf(&a), bytesOf(&b)) }
	for _, c := range []struct {
		want  T
		value func(context.Context, algo.Runner, []T) (T, error)
		index func(context.Context, algo.Runner, []T) (int, error)
	}{{slices.Min(x), algo.Min[T], algo.ArgMin[T]}, {slices.Max(x), algo.Max[T], algo.ArgMax[T]}} {
		value, err := c.value(background, r.dev, x)
		r.ok(err)
		index, err := c.index(background, r.dev, x)
		r.ok(err)
		if first := slices.IndexFunc(x, func(v T) bool { return same(v, c.want) }); !same(value, c.want) || index != first {
			r.Errorf("the extreme of %d %T is %v at %d, want %v at %d", len(x), value, value, index, c.want, first)
		}
	}
}

func TestExtremes(t *testing.T) {
	onDevices(t, func(r rig) {
		for _, n := range r.lengths(foldTile, 1_000_003) {
			checkExtremes(r, noise[float32](n))
		}
		const n = foldTile + 300
		checkExtremes(r, noise[int8](n)) // with many ties
		checkExtremes(r, noise[uint64](n))
		checkExtremes(r, oddities[float64](100))
		checkExtremes(r, []int8{math.MaxInt8})
		checkExtremes(r, []int8{math.MinInt8})
		checkExtremes(r, []float32{float32(math.Inf(1))})
		checkExtremes(r, []float32{float32(math.Inf(-1))})
		negativeZero := float32(math.Copysign(0, -1))
		for _, c := range [][2]float32{{0, negativeZero}, {negativeZero, 0}, {1, float32(math.NaN())}} {
			x := slices.Repeat(c[:1], n)
			x[n-7], x[n-1] = c[1], c[1]
			checkExtremes(r, x)
		}
	})
}

func checkScans[T any](r rig, x []T, initial T, op shoal.Func[func(T, T) T]) {
	want := append(make([]T, 0, len(x)+1), initial)
	for i, v := range x {
		want = append(want, op.Go()(want[i], v))
	}
	total, err := algo.Reduce(background, r.dev, x, initial, op)
	r.ok(err)
	identical(r, "Reduce", []T{total}, want[len(x):])
	got := make([]T, len(x))
	r.ok(algo.InclusiveScan(background, r.dev, got, x, initial, op))
	identical(r, "InclusiveScan", got, want[1:])
	r.ok(algo.ExclusiveScan(background, r.dev, x, x, initial, op))
	identical(r, "ExclusiveScan in place", x, want[:len(x)])
}

func TestReduceAndScanKeepTheOrder(t *testing.T) {
	onDevices(t, func(r rig) {
		for _, n := range r.lengths(tile, tile*tile+5) {
			checkScans(r, affines(n), affine{3, 5}, thenFunc)
		}
		checkScans(r, bulkies(tile+130), bulky{Map: affine{3, 5}}, thenBulkyFunc)
	})
}

// A stretch of indexes. Joining two that do not touch faults.
type stretch struct{ Lo, Hi int32 }

//shoal:func
func join(a, b stretch) stretch {
	if a.Hi != b.Lo {
		panic("the operation was given something other than neighbours")
	}
	return stretch{a.Lo, b.Hi}
}

func TestAnOperationSeesOnlyNeighbours(t *testing.T) {
	onDevices(t, func(r rig) {
		for _, n := range []int{0, 5, tile + 133} {
			x := make([]stretch, n)
			for i := range x {
				x[i] = stretch{int32(i + 1), int32(i + 2)}
			}
			checkScans(r, x, stretch{-1, 1}, joinFunc)
		}
	})
}

func TestSums(t *testing.T) {
	onDevices(t, func(r rig) {
		x := noise[int16](tile + 9)
		want := make([]int16, len(x)+1)
		for i, v := range x {
			want[i+1] = want[i] + v
		}
		got := make([]int16, len(x))
		r.ok(algo.ExclusiveSum(background, r.dev, got, x))
		identical(r, "ExclusiveSum", got, want[:len(x)])
		r.ok(algo.LaunchInclusiveSum[int16](r.dev, got, upload(r, x)).Wait(background))
		identical(r, "InclusiveSum from a buffer", got, want[1:])
		b := upload(r, got)
		algo.LaunchExclusiveSum[int16](r.dev, b, x)
		identical(r, "ExclusiveSum into a buffer", download(r, b), want[:len(x)])
	})
}
