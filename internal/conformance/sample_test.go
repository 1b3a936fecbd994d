package conformance

import (
	"math"
	"testing"

	"github.com/shoal/shoal"
)

// whole is int(x) as Shoal defines it, for a kernel and for plain Go.
type whole func(x float32) int

func asShoal(x float32) int { return saturate[int](float64(x), math.MinInt, math.MaxInt) }

func direct(x float32) int { return int(x) }

func resampleWith(convert whole, t shoal.Thread, in []int32, scale, shift float32) int32 {
	return in[convert(float32(float32(t.X)*scale)+shift)]
}

//shoal:kernel
func resample(t shoal.Thread, in []int32, scale, shift float32) int32 {
	return resampleWith(direct, t, in, scale, shift)
}

// Neighbouring scales may share a proof, which must then hold for both.
func TestIndexesFromFloatParameters(t *testing.T) {
	s, in := start(t), noise[int32](100)
	inf, nan := float32(math.Inf(1)), float32(math.NaN())
	for _, c := range []struct {
		scale, shift float32
		faults       bool
	}{
		{0.5, 0, false}, {0.5, 0.5, true}, {0.5, -0.99, false}, {0.5, -1, true}, {0.501, 0, false}, {0.503, 0, true},
		{-0.5, 99.5, false}, {-0.501, 99, false}, {-0.503, 99, true}, {nan, 0, false}, {inf, 0, true}, {0, 1 << 32, true},
	} {
		launch := Case{Grid: shoal.Grid(200), Sharp: true, Compiled: true,
			Go: func(t shoal.Thread, in []int32, scale, shift float32) int32 {
				return resampleWith(asShoal, t, in, scale, shift)
			},
			Call: func(a *Args) shoal.Call {
				return resampleCall(Dest[int32](a), In(a, in), Value(a, c.scale), Value(a, c.shift))
			}}
		if c.faults {
			s.fault(launch)
		} else {
			s.agree(launch)
		}
	}
}

func guardedWith(convert whole, x float32, table []int32, limit float32) (out [10]int) {
	n := len(table)
	if x >= 1 && x < float32(n) {
		out[0] = int(table[convert(x)-1])
	}
	if !(x < 2) && !(x > 50) { // which NaN passes
		out[1] = max(convert(x)-2, -5)
	}
	if !(x > limit) && !(x < -limit) { // and anything does, if the limit is NaN
		out[2] = convert(x) / 3
	}
	out[3] = int(table[min(max(convert(x), 0), n-1)])
	out[4] = int(table[convert(min(max(x, 3), float32(n)-0.5))]) + max(convert(max(x, 3)), 1)
	out[5] = min(max(convert(x), -1<<40), 7)
	out[6] = min(convert(float32(math.Abs(float64(x)))), n)
	// Each of these is a conversion of its own, which only its own uses keep wide.
	if i := convert(x * 2); i >= 0 && uint(i) < uint(n) {
		out[7] = int(table[i]) + i
	}
	if i := convert(x * 4); i == math.MaxInt32 || i <= math.MinInt32 {
		out[8] = 1
	}
	if i := convert(x * 8); i > 5 {
		out[9] = i
	}
	return out
}

//shoal:kernel
func guarded(t shoal.Thread, in []float32, table []int32, limit float32) [10]int {
	return guardedWith(direct, in[t.X], table, limit)
}

func TestIndexesFromGuardedFloats(t *testing.T) {
	s, table := start(t), noise[int32](64)
	inf, nan := float32(math.Inf(1)), float32(math.NaN())
	in := []float32{nan, inf, -inf, 0, 0.99, 1, 2, 50, 63.9, 64, -0.5, -1, 1 << 31, -1 << 31, 1 << 33, -1 << 35, 1e30, -1e30}
	for _, limit := range []float32{1000, 1 << 31, nan, inf} {
		s.agree(Case{Grid: shoal.Grid(len(in)), Sharp: true, Compiled: true,
			Go: func(t shoal.Thread, in []float32, table []int32, limit float32) [10]int {
				return guardedWith(asShoal, in[t.X], table, limit)
			},
			Call: func(a *Args) shoal.Call {
				return guardedCall(Dest[[10]int](a), In(a, in), In(a, table), Value(a, limit))
			}})
	}
}

//shoal:kernel
func nestedSums(t shoal.Thread, in []int32, rows, columns, scale int) (best int) {
	best = math.MinInt
	for range 2 {
		sum := 0
		for y := range rows {
			for x := range columns {
				sum += int(uint8(in[t.X+y+x])) * scale
			}
		}
		best = max(best, sum/3)
	}
	return best
}

// The largest of these sums just fits 32 bits, and then just does not.
func TestNestedSums(t *testing.T) {
	s, in := start(t), with(with(with(with(noise[int32](20), 0, 255), 1, 255), 2, 255), 3, 255)
	for _, scale := range []int{1, math.MaxInt32 / 255 / 6, math.MaxInt32/255/6 + 1, math.MinInt32/255/6 - 1} {
		s.agree(Case{Grid: shoal.Grid(9), Go: nestedSums, Call: func(a *Args) shoal.Call {
			return nestedSumsCall(Dest[int](a), In(a, in), Value(a, 2), Value(a, 3), Value(a, scale))
		}})
	}
}

//shoal:kernel
func pairwise(t shoal.Thread, a, b []int16, depth int) (distance int32) {
	for k := range depth {
		d := int32(a[t.Y*depth+k]) - int32(b[t.X*depth+k])
		if d < 0 {
			d = -d
		}
		distance += d
	}
	return distance
}

func TestShortProducts(t *testing.T) {
	s := start(t)
	defer s.reached("rolled")
	for _, c := range []struct{ width, height, depth int }{{64, 16, 16}, {35, 19, 11}} {
		a, b := noise[int16](c.height*c.depth), noise[int16](c.width*c.depth)
		s.agree(Case{Grid: shoal.Grid(c.width, c.height), Go: pairwise, Call: func(args *Args) shoal.Call {
			return pairwiseCall(Dest[int32](args), In(args, a), In(args, b), Value(args, c.depth))
		}})
	}
}

//shoal:kernel
func steppedBits(t shoal.Thread) (float32, float64) {
	return math.Float32frombits(uint32(0x3f800000 + 5*t.X)), math.Float64frombits(uint64(0x3ff<<52 + 3*t.X))
}

func TestFloatsFromBitsThatStep(t *testing.T) {
	start(t).agree(Case{Grid: shoal.Grid(100), Go: steppedBits, Call: func(a *Args) shoal.Call {
		return steppedBitsCall(Dest[float32](a), Dest[float64](a))
	}})
}
