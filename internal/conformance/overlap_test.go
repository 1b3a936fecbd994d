package conformance

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/shoal/shoal"
)

//shoal:kernel
func addPairs(t shoal.Thread, a, b []int32) int32 { return a[t.X] + 2*b[t.X] }

//shoal:kernel
func swapPairs(t shoal.Thread, a, b []int32) (int32, int32) { return b[t.X], a[t.X] }

//shoal:kernel
func nextDifference(t shoal.Thread, in []int32) int32 { return in[min(t.X+1, len(in)-1)] - in[t.X] }

// Results behave as if stored after every thread has finished.
func TestDestinationOverInput(t *testing.T) {
	s := start(t)
	x, y := noise[int32](1031), count[int32](1031)
	grid := shoal.Grid(len(x))
	s.agree(Case{Grid: grid, Go: addPairs, Call: func(a *Args) shoal.Call { return addPairsCall(DestOver(a, x), In(a, x), In(a, y)) }})
	s.agree(Case{Grid: grid, Go: addPairs, Skew: 1, Call: func(a *Args) shoal.Call { return addPairsCall(DestOver(a, x), In(a, x), In(a, x)) }})
	s.agree(Case{Grid: grid, Go: swapPairs, Call: func(a *Args) shoal.Call {
		return swapPairsCall(DestOver(a, x), DestOver(a, y), In(a, x), In(a, y))
	}})
	s.agree(Case{Grid: grid, Go: reversed[int32], Call: func(a *Args) shoal.Call { return reversedCall[int32](DestOver(a, x), In(a, x)) }})
	s.agree(Case{Grid: grid, Go: nextDifference, Call: func(a *Args) shoal.Call { return nextDifferenceCall(DestOver(a, x), In(a, x)) }})
	square := x[:32*32]
	s.agree(Case{Grid: shoal.Grid(32, 32), Go: transpose[int32], Call: func(a *Args) shoal.Call {
		return transposeCall[int32](DestOver(a, square), In(a, square))
	}})
}

// storeThenLoad gives other answers when to and from are the same memory.
//
//shoal:kernel
func storeThenLoad(t shoal.Thread, to, from []int32, turns int) int32 {
	before := from[t.X]
	to[t.X] = before + 1
	for range turns {
		to[t.X] += from[t.X]
	}
	return from[t.X] - before
}

func TestSameRangeTwice(t *testing.T) {
	s := start(t)
	x, y := noise[int32](203), count[int32](203)
	for _, from := range [][]int32{y, x, y} {
		s.agree(Case{Grid: shoal.Grid(len(x)), Go: storeThenLoad, Call: func(a *Args) shoal.Call {
			return storeThenLoadCall(Dest[int32](a), InOut(a, x), In(a, from), Value(a, 3))
		}})
	}
}

func TestOverlapOfPlainSlices(t *testing.T) {
	start(t).eachDevice(func(t *testing.T, dev *shoal.Device) {
		ctx, s := context.Background(), count[int32](6)
		if err := dev.Run(ctx, shoal.Grid(5), addPairsCall(s[1:], s[:5], s[:5])); !errors.Is(err, shoal.ErrOverlap) {
			t.Errorf("a destination one element on from its input: got %v, want ErrOverlap", err)
		}
		out := make([]int32, 5)
		if err := dev.Run(ctx, shoal.Grid(5), addPairsCall(out, s[:5], s[1:])); err != nil || !slices.Equal(out, []int32{2, 5, 8, 11, 14}) {
			t.Errorf("inputs that overlap: got %v, %v", out, err)
		}
		if err := dev.Run(ctx, shoal.Grid(6), reversedCall[int32](s, s)); err != nil || !slices.Equal(s, []int32{5, 4, 3, 2, 1, 0}) {
			t.Errorf("reversing in place: got %v, %v", s, err)
		}
	})
}
