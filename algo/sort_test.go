package algo_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/shoal/shoal/algo"
	"github.com/shoal/shoal/internal/knobs"
)

func checkSort[T algo.Real](r rig, x []T) {
	r.Helper()
	if !computes[T](r) {
		return
	}
	want := slices.Clone(x)
	slices.SortStableFunc(want, cmp.Compare)
	r.ok(algo.Sort(background, r.dev, x))
	identical(r, "Sort", x, want)
}

// several is a length that takes several groups.
func (r rig) several() int {
	if r.dev.Info().HostMemory && knobs.SharedBytes == 0 {
		return 40_001
	}
	return tile + 301
}

type celsius float32

func TestSort(t *testing.T) {
	onDevices(t, func(r rig) {
		for _, n := range r.lengths(tile, 300_007) {
			checkSort(r, noise[uint32](n))
		}
		for _, n := range []int{700, r.several()} {
			checkSort(r, append(noise[celsius](n/2), oddities[celsius](n-n/2)...))
			checkSort(r, noise[int8](n))
			checkSort(r, noise[int](n))
		}
		checkSort(r, append(noise[float64](500), oddities[float64](500)...))
		checkSort(r, noise[int16](700))
		checkSort(r, noise[int32](700))
		checkSort(r, noise[uint8](700))
		checkSort(r, noise[uint64](700))
	})
}

// Keys of every size, with many repeats, make a CPU cut its buckets again and again.
func TestSortOfClusteredKeys(t *testing.T) {
	onDevices(t, func(r rig) {
		if !r.fast() && !r.dev.Info().HostMemory {
			r.Skip("a GPU's sort is the same for any keys")
		}
		for _, n := range []int{3000, r.several()} {
			keys := generate(n, func(random *rand.Rand) int { return (random.IntN(200) - 100) << random.IntN(64) })
			checkPairs(r, keys, noise[uint8](n))
		}
	})
}

// These let a sort skip some passes or all, or nearly do.
func TestSortOfOrderlyKeys(t *testing.T) {
	onDevices(t, func(r rig) {
		n := r.several()
		for _, mask := range []uint32{0, 0xff00, 1 << 16} {
			checkSort(r, generate(n, func(random *rand.Rand) uint32 { return random.Uint32()&mask | 1 }))
		}
		checkSort(r, generate(n, func(random *rand.Rand) int { return random.Int() & (1 << 47) }))
		sorted := slices.Sorted(slices.Values(noise[uint32](n)))
		checkSort(r, sorted)
		// One descent, where a span starts.
		for at := tile; at < n; at += 4 * tile {
			checkSort(r, slices.Concat(sorted[n-at:], sorted[:n-at]))
		}
	})
}

func checkPairs[K algo.Real, V any](r rig, keys []K, values []V) {
	r.Helper()
	order := make([]int, len(keys))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(keys[i], keys[j]) })
	wantKeys, wantValues := make([]K, len(keys)), make([]V, len(keys))
	for to, from := range order {
		wantKeys[to], wantValues[to] = keys[from], values[from]
	}
	r.ok(algo.SortPairs(background, r.dev, keys, values))
	identical(r, "the keys", keys, wantKeys)
	identical(r, "the values", values, wantValues)
}

//shoal:func
func descendingByTop(f affine) int16 { return ^int16(f.Shift >> 20) }

func TestSortsAreStable(t *testing.T) {
	onDevices(t, func(r rig) {
		for _, n := range []int{0, 700, r.several()} {
			checkPairs(r, oddities[float32](n), noise[uint32](n))
			checkPairs(r, noise[int8](n), bulkies(n))

			x := affines(n)
			want := slices.Clone(x)
			slices.SortStableFunc(want, func(f, g affine) int { return cmp.Compare(descendingByTop(f), descendingByTop(g)) })
			r.ok(algo.SortBy(background, r.dev, x, descendingByTopFunc))
			identical(r, "SortBy", x, want)
		}
	})
}

// Each span has several tiles here, as in a large sort, and is ranked both ways.
func TestSortOfLongSpans(t *testing.T) {
	spans, ballots := knobs.SortSpans, knobs.SortBallots
	defer func() { knobs.SortSpans, knobs.SortBallots = spans, ballots }()
	onDevices(t, func(r rig) {
		for _, ballots := range []bool{false, true} {
			knobs.SortSpans, knobs.SortBallots = 1, func(string) bool { return ballots }
			n := 2*r.dev.Info().Units*tile + 77
			checkPairs(r, noise[uint16](n), noise[uint8](n))
			checkPairs(r, noise[uint16](500), noise[uint8](500))
			checkPairs(r, noise[uint8](n), noise[uint64](n))
		}
	})
}
