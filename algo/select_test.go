package algo_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/shoal/shoal/algo"
	"github.com/shoal/shoal/internal/knobs"
)

//shoal:func
func isOdd(v int32) bool { return v&1 != 0 }

func TestCompactFunc(t *testing.T) {
	onDevices(t, func(r rig) {
		for _, n := range r.lengths(tile, 1_000_003) {
			x := noise[int32](n)
			want := slices.DeleteFunc(slices.Clone(x), func(v int32) bool { return !isOdd(v) })
			got, err := algo.CompactFunc(background, r.dev, x, isOddFunc)
			r.ok(err)
			identical(r, "CompactFunc", got, want)

			dst, count := upload(r, slices.Repeat([]int32{-2}, n+3)), []int{-1}
			r.ok(algo.LaunchCompactFunc(r.dev, dst, count, upload(r, x), isOddFunc).Wait(background))
			identical(r, "the count", count, []int{len(want)})
			identical(r, "LaunchCompactFunc", download(r, dst), append(want, slices.Repeat([]int32{-2}, n+3-len(want))...))
		}
	})
}

func TestCompact(t *testing.T) {
	onDevices(t, func(r rig) {
		x := affines(2*tile + 9)
		for _, share := range []float64{0, 0.0003, 0.9, 1} {
			keep := generate(len(x), func(random *rand.Rand) bool { return random.Float64() < share })
			var want []affine
			for i, v := range x {
				if keep[i] {
					want = append(want, v)
				}
			}
			got, err := algo.Compact(background, r.dev, x, keep)
			r.ok(err)
			identical(r, "Compact", got, want)
		}
	})
}

func checkHistogram[T any](r rig, x []T, bins int, bin func(T) int, histogram func() ([]int, error)) {
	r.Helper()
	want := make([]int, bins)
	for _, v := range x {
		if i := bin(v); 0 <= i && i < bins {
			want[i]++
		}
	}
	got, err := histogram()
	r.ok(err)
	identical(r, "a histogram", got, want)
}

func checkValues[T algo.Integer](r rig, x []T, bins int) {
	r.Helper()
	checkHistogram(r, x, bins, func(v T) int { return int(v) }, func() ([]int, error) { return algo.Histogram(background, r.dev, x, bins) })
}

//shoal:func
func topOfShift(f affine) int { return int(int32(f.Shift) >> 24) }

func TestHistograms(t *testing.T) {
	onDevices(t, func(r rig) {
		for _, n := range r.lengths(tile, 3_000_001) {
			checkValues(r, noise[uint8](n), 256)
		}
		for _, bins := range []int{0, 100, 70_000} {
			checkValues(r, noise[int16](5000), bins)
		}
		checkValues(r, []int64{1 << 32, 1, -1 << 32, 1<<32 + 1}, 2)

		maps := affines(5000)
		checkHistogram(r, maps, 99, topOfShift, func() ([]int, error) { return algo.HistogramFunc(background, r.dev, maps, 99, topOfShiftFunc) })

		x := slices.Concat(noise[float32](5000), oddities[float32](100), []float32{-7, 42, 0, 7, 14, math.Nextafter32(42, 43)})
		checkHistogram(r, x, 7, func(v float32) int {
			if -7 <= v && v <= 42 {
				return min(int((v+7)/7), 6)
			}
			return -1
		}, func() ([]int, error) { return algo.HistogramRange(background, r.dev, x, 7, -7, 42) })

		defer func(old int) { knobs.HistogramBatch = old }(knobs.HistogramBatch)
		knobs.HistogramBatch = 999
		bytes, counts := noise[uint8](5000), slices.Repeat([]int{7}, 256)
		checkValues(r, bytes, 256)
		checkHistogram(r, bytes, 256, func(v uint8) int { return int(v) }, func() ([]int, error) {
			return counts, algo.LaunchHistogram[uint8](r.dev, counts, upload(r, bytes)).Wait(background)
		})
	})
}
