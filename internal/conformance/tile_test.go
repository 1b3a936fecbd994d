package conformance

import (
	"context"
	"slices"
	"testing"

	"github.com/shoal/shoal"
)

// shapes checks the case that build makes for each size: aligned, unaligned,
// and then, for the last size, with its input one element short.
func (s suite) shapes(sizes [][]int, build func(grid shoal.Dim, short int) Case) {
	s.Helper()
	for i, size := range sizes {
		grid := shoal.Grid(size...)
		if i == len(sizes)-1 {
			c := build(grid, 1)
			c.Grid = grid
			s.fault(c)
		}
		c := build(grid, 0)
		c.Grid = grid
		s.agree(c)
		if i == 0 {
			c.Skew = 1
			s.agree(c)
		}
	}
}

// The first of each list fills whole tiles, and the others leave ragged edges.
var (
	lines   = [][]int{{4096}, {3}, {4096 + 37}}
	planes  = [][]int{{128, 32}, {1, 9}, {36, 70}, {131, 19}}
	volumes = [][]int{{32, 8, 8}, {2, 1, 3}, {19, 6, 11}}
)

func volume(d shoal.Dim) int { return d.X * d.Y * d.Z }

//shoal:kernel
func saxpy(t shoal.Thread, alpha float32, x, y []float32) { y[t.X] += alpha * at(x, t.X) }

func TestSaxpy(t *testing.T) {
	start(t).shapes(lines, func(grid shoal.Dim, short int) Case {
		x, y := reals[float32](grid.X-short), reals[float32](grid.X+5)
		return Case{
			Go: saxpy, Fuses: true,
			Fused: func(t shoal.Thread, alpha float32, x, y []float32) { y[t.X] = fma(alpha, at(x, t.X), y[t.X]) },
			Call:  func(a *Args) shoal.Call { return saxpyCall(Value[float32](a, 1.7), In(a, x), InOut(a, y)) },
		}
	})
}

//shoal:kernel
func brighten[T integer](t shoal.Thread, in []T, by int) T { return T(min(int(in[t.X])+by, 120)) }

func testVectors[T integer](t *testing.T) {
	start(t).shapes(lines, func(grid shoal.Dim, short int) Case {
		in := noise[T](grid.X - short)
		return Case{Go: brighten[T], Call: func(a *Args) shoal.Call { return brightenCall[T](Dest[T](a), In(a, in), Value(a, 40)) }}
	})
}

func TestVectors(t *testing.T) {
	t.Parallel()
	t.Run("uint8", testVectors[uint8])
	t.Run("int8", testVectors[int8])
	t.Run("int16", testVectors[int16])
	t.Run("int64", testVectors[int64])
}

type rgb struct{ R, G, B uint8 }

// mixedWidths has elements of 3, 1, 2 and 8 bytes, read forwards, backwards, offset and strided.
//
//shoal:kernel
func mixedWidths(t shoal.Thread, pixels []rgb, gains []uint16, offset int) (rgb, bool, float64) {
	p := pixels[t.X]
	gain := gains[t.X+offset] ^ gains[t.Size.X-1-t.X] ^ gains[2*t.X+1] ^ gains[t.X/2]
	return rgb{p.B, p.G + uint8(gain), p.R}, p.R > p.G, float64(gain)
}

func TestMixedWidths(t *testing.T) {
	start(t).shapes([][]int{{1024}, {1001}}, func(grid shoal.Dim, short int) Case {
		r, gains := noise[uint32](grid.X), noise[uint16](2*grid.X-short)
		pixels := generate(grid.X, func(i int) rgb { return rgb{uint8(r[i]), uint8(r[i] >> 8), uint8(r[i] >> 16)} })
		return Case{Go: mixedWidths, Call: func(a *Args) shoal.Call {
			return mixedWidthsCall(Dest[rgb](a), Dest[bool](a), Dest[float64](a), In(a, pixels), In(a, gains), Value(a, grid.X%8+4))
		}}
	})
}

// sparseStores must leave alone the bytes between those that it writes.
//
//shoal:kernel
func sparseStores(t shoal.Thread, out, in []uint8) {
	if t.X >= len(out)/2 {
		return
	}
	if v := in[t.X]; v&3 != 0 {
		out[t.X] = v
	} else if t.X&1 == 0 {
		out[len(out)-1-t.X] = 0
	}
}

func TestSparseStores(t *testing.T) {
	start(t).shapes(lines, func(grid shoal.Dim, short int) Case {
		out, in := noise[uint8](2*grid.X-4), noise[uint8](grid.X-2-short)
		return Case{Go: sparseStores, Call: func(a *Args) shoal.Call { return sparseStoresCall(InOut(a, out), In(a, in)) }}
	})
}

//shoal:kernel
func fillBelow(t shoal.Thread, out []int32, limit, turns int) {
	for range turns {
		if t.X < limit {
			out[t.X] = 7
		}
	}
}

// A plain slice need not be uploaded if all of it is written, but only then.
func TestPartlyWrittenPlainSlices(t *testing.T) {
	start(t).eachDevice(func(t *testing.T, dev *shoal.Device) {
		for _, c := range []struct{ cells, limit, turns, filled int }{{100, 100, 1, 100}, {100, 99, 1, 99}, {99, 100, 1, 99}, {100, 100, 0, 0}} {
			out := count[int32](100)
			if err := dev.Run(context.Background(), shoal.Grid(c.cells), fillBelowCall(out, c.limit, c.turns)); err != nil {
				t.Fatal(err)
			}
			if want := append(slices.Repeat([]int32{7}, c.filled), count[int32](100)[c.filled:]...); !slices.Equal(out, want) {
				t.Errorf("%+v: got %v", c, out)
			}
		}
	})
}

//shoal:kernel
func transpose[T any](t shoal.Thread, in []T) T { return in[t.X*t.Size.Y+t.Y] }

func testTranspose[T integer](t *testing.T) {
	start(t).shapes(planes, func(grid shoal.Dim, short int) Case {
		in := noise[T](volume(grid) - short)
		return Case{Go: transpose[T], Call: func(a *Args) shoal.Call { return transposeCall[T](Dest[T](a), In(a, in)) }}
	})
}

func TestTranspose(t *testing.T) {
	t.Parallel()
	t.Run("uint8", testTranspose[uint8])
	t.Run("int32", testTranspose[int32])
}

//shoal:kernel
func broadcast(t shoal.Thread, xs, ys, zs, all []int32) int32 {
	return xs[t.X]*ys[t.Y] - zs[t.Z] + all[0] + all[(t.X*t.Size.Z+t.Z)*t.Size.Y+t.Y]
}

func TestBroadcast(t *testing.T) {
	start(t).shapes(volumes, func(grid shoal.Dim, short int) Case {
		xs, ys, zs, all := noise[int32](grid.X), noise[int32](grid.Y-short), noise[int32](grid.Z), noise[int32](volume(grid))
		return Case{Go: broadcast, Call: func(a *Args) shoal.Call {
			return broadcastCall(Dest[int32](a), In(a, xs), In(a, ys), In(a, zs), In(a, all))
		}}
	})
}

//shoal:kernel
func flatTranspose(t shoal.Thread, in []int32, width int) int32 {
	x, y := t.X%width, t.X/width
	return in[x*(t.Size.X/width)+y] + int32((t.X-500)/width*1000+(t.X-500)%width)
}

func TestQuotientAndRemainder(t *testing.T) {
	s := start(t)
	for _, width := range []int{1, 7, 64, 1000} {
		s.shapes([][]int{{2000 / width * width}}, func(grid shoal.Dim, short int) Case {
			in := noise[int32](grid.X - short)
			return Case{Go: flatTranspose, Call: func(a *Args) shoal.Call { return flatTransposeCall(Dest[int32](a), In(a, in), Value(a, width)) }}
		})
	}
	for _, width := range []int{0, -3} {
		in := noise[int32](20)
		s.fault(Case{Grid: shoal.Grid(20), Go: flatTranspose, Call: func(a *Args) shoal.Call {
			return flatTransposeCall(Dest[int32](a), In(a, in), Value(a, width))
		}})
	}
}

//shoal:kernel
func escapeTime(t shoal.Thread, limit int) int32 {
	cx, cy := float32(t.X)/float32(t.Size.X)*3-2, float32(t.Y)/float32(t.Size.Y)*2-1
	var x, y float32
	for i := range limit {
		if x*x+y*y > 4 {
			return int32(i)
		}
		x, y = x*x-y*y+cx, 2*x*y+cy
	}
	return -1
}

func TestDivergentLoops(t *testing.T) {
	s := start(t)
	for _, limit := range []int{0, 5, 70} {
		s.agree(Case{Grid: shoal.Grid(45, 21), Go: escapeTime, Fuses: true, Sharp: true, Call: func(a *Args) shoal.Call {
			return escapeTimeCall(Dest[int32](a), Value(a, limit))
		}})
	}
}

// median unrolls into branches that are nested 24 deep, and that lanes leave at every depth.
//
//shoal:kernel
func median(t shoal.Thread, in []uint8) uint8 {
	var sorted [25]uint8
	for n := range sorted {
		v, i := in[min(max(t.X+n-12, 0), len(in)-1)], n
		for ; i > 0 && sorted[i-1] > v; i-- {
			sorted[i] = sorted[i-1]
		}
		sorted[i] = v
	}
	return sorted[12]
}

func TestInsertionSort(t *testing.T) {
	s := start(t)
	s.agree(each(median, medianCall, noise[uint8](700)))
	// Warps that gather wrongly show it only now and then.
	s.eachDevice(func(t *testing.T, dev *shoal.Device) {
		if !dev.Info().GPU {
			return
		}
		in, out := noise[uint8](1<<20), make([]uint8, 1<<20)
		if err := dev.Run(t.Context(), shoal.Grid(len(in)), medianCall(out, in)); err != nil {
			t.Fatal(err)
		}
		for i, got := range out {
			if want := median(shoal.Thread{X: i}, in); got != want {
				t.Fatalf("cell %d is %d, want %d", i, got, want)
			}
		}
	})
}

// A descent is one level of branches, with work before and after the next.
func descent(in []uint8, at int, x *uint32, next func()) {
	if v := in[at%len(in)]; v > 20 {
		*x = *x*3 + uint32(v)
		if next(); *x%7 == 0 {
			return
		}
		*x ^= *x>>3 + uint32(in[*x&3])
	}
}

//shoal:kernel
func deepBranches(t shoal.Thread, in []uint8) (x uint32) {
	four := func(at int, next func()) {
		descent(in, at, &x, func() {
			descent(in, at+1, &x, func() { descent(in, at+2, &x, func() { descent(in, at+3, &x, next) }) })
		})
	}
	four(t.X, func() {
		four(t.X+4, func() { four(t.X+8, func() { four(t.X+12, func() { x += uint32(in[t.X/2]) }) }) })
	})
	return x
}

func TestDeepBranches(t *testing.T) {
	start(t).agree(each(deepBranches, deepBranchesCall, noise[uint8](700)))
}

//shoal:kernel
func interpolate(t shoal.Thread, places []float32) (sum float32) {
	i, j := int(places[t.X]), int(places[t.X]/2)
	if i >= 0 && i+1 < len(places) && j >= 0 && j+2 <= len(places) {
		sum = places[i+1] - places[j+1]
	}
	return sum + float32(i>>40)
}

func TestTestsPastATruncation(t *testing.T) {
	places := []float32{0, 1.5, -0.5, -1, 8.9, 9, 1 << 30, -1 << 30, 3e9, -1e18}
	start(t).agree(each(interpolate, interpolateCall, places))
}
