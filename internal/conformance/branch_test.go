package conformance

import (
	"math"
	"testing"

	"github.com/shoal/shoal"
)

// scan is a state machine whose arms load, store and leave the loop in every way.
//
//shoal:kernel
func scan(t shoal.Thread, text, marks []uint8, weights []int32, width int) (score int32) {
	quoted := false
	for i := range width {
		at := t.X*width + i
		c := text[at]
		switch {
		case c == 0:
			return -score
		case c < 4:
			quoted = !quoted
			continue
		case quoted && c&1 == 0:
			score += weights[c>>1]
			marks[at] = 1
		case quoted:
			score -= weights[c>>2]
			marks[at] = c
		case c > 60:
			score *= 3
		}
		if c == 17 {
			break
		}
		score++
	}
	return score
}

func TestBranchyLoops(t *testing.T) {
	const width = 70
	s := start(t)
	defer s.reached("flat")
	s.shapes([][]int{{64}, {101}}, func(grid shoal.Dim, short int) Case {
		text, marks, weights := below[uint8](grid.X*width, 64), make([]uint8, grid.X*width), noise[int32](32-short)
		return Case{Go: scan, Call: func(a *Args) shoal.Call {
			return scanCall(Dest[int32](a), In(a, text), InOut(a, marks), In(a, weights), Value(a, width))
		}}
	})
}

// mergeRuns reads one of two places in each turn, and the other may be out of range.
//
//shoal:kernel
func mergeRuns(t shoal.Thread, out, in []int16, run int) {
	i, j, end := 2*t.X*run, (2*t.X+1)*run, (2*t.X+2)*run
	for k, middle := i, j; k < end; k++ {
		if j == end || i < middle && in[i] <= in[j] {
			out[k] = in[i]
			i++
		} else {
			out[k] = in[j]
			j++
		}
	}
}

func TestTwinAccesses(t *testing.T) {
	const run = 9
	start(t).shapes([][]int{{32}, {45}}, func(grid shoal.Dim, short int) Case {
		out, in := make([]int16, 2*run*grid.X), noise[int16](2*run*grid.X-short)
		return Case{Go: mergeRuns, Call: func(a *Args) shoal.Call { return mergeRunsCall(InOut(a, out), In(a, in), Value(a, run)) }}
	})
}

type node struct {
	Threshold   float32
	Feature     int32
	Left, Right uint32
}

// descend loads structs whose fields differ in type, and clamps with ifs.
//
//shoal:kernel
func descend(t shoal.Thread, tree []node, samples []float32) (node, uint8) {
	n := tree[0]
	for n.Left != 0 {
		if samples[t.X*4+int(n.Feature)] < n.Threshold {
			n = tree[n.Left]
		} else {
			n = tree[n.Right]
		}
	}
	switch level := int(n.Threshold * 100); {
	case level < 0:
		return n, 0
	case level > 255:
		return n, 255
	default:
		return n, uint8(level)
	}
}

func TestTreeDescent(t *testing.T) {
	start(t).shapes([][]int{{128}, {77}}, func(grid shoal.Dim, short int) Case {
		thresholds, samples := reals[float32](31), reals[float32](4*grid.X)
		tree := generate(31, func(i int) node {
			return node{thresholds[i], int32(i % 4), uint32(bit(i < 15)) * uint32(2*i+1), uint32(2*i + 2)}
		})
		samples = samples[:len(samples)-4*short]
		return Case{Go: descend, Call: func(a *Args) shoal.Call {
			return descendCall(Dest[node](a), Dest[uint8](a), In(a, tree), In(a, samples))
		}}
	})
}

// loopsAtLimits has counters that wrap, or nearly, before they reach their limits.
//
//shoal:kernel
func loopsAtLimits[T integer](t shoal.Thread, base T, span int) (h [5]uint64) {
	const fuel = 12
	from := base + T(t.X)
	up, down := from+T(span), from-T(span)
	for i, n := from, 0; i <= up && n < fuel; i, n = i+1, n+1 {
		h[0] = mix(h[0]+1, i/3)
	}
	for i, n := from, 0; i < up && n < fuel; i, n = i+3, n+1 {
		h[1] = mix(h[1]+1, i>>1)
	}
	for i, n := from, 0; i >= down && n < fuel; i, n = i-1, n+1 {
		h[2] = mix(h[2]+1, i%5)
	}
	for i, n := from, 0; i > down && n < fuel; i, n = i-2, n+1 {
		h[3] = mix(h[3]+1, min(i, base))
	}
	for i := from; i < up; i++ {
		h[4] = mix(h[4]+1, i)
	}
	return h
}

func testLimits[T integer](t *testing.T, limits ...T) {
	s := start(t)
	for _, limit := range limits {
		for _, base := range []T{limit - 10, limit - 4} {
			s.agree(Case{Grid: shoal.Grid(7), Go: loopsAtLimits[T], Call: func(a *Args) shoal.Call {
				return loopsAtLimitsCall[T](Dest[[5]uint64](a), Value(a, base), Value(a, 4))
			}})
		}
	}
}

func TestLoopsAtLimits(t *testing.T) {
	t.Parallel()
	t.Run("int8", func(t *testing.T) { testLimits[int8](t, math.MaxInt8) })
	t.Run("int32", func(t *testing.T) { testLimits[int32](t, math.MaxInt32, math.MinInt32+7) })
	t.Run("uint32", func(t *testing.T) { testLimits[uint32](t, math.MaxUint32, math.MaxInt32) })
	t.Run("int", func(t *testing.T) { testLimits[int](t, math.MaxInt64, math.MaxInt32, math.MinInt32+7) })
	t.Run("uint64", func(t *testing.T) { testLimits[uint64](t, math.MaxUint64, math.MaxInt64, 7) })
}
