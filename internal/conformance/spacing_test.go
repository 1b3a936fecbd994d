package conformance

import (
	"testing"

	"github.com/shoal/shoal"
)

// spaced reads rows that are near, far, overlapping, backwards and at places that data gives.
//
//shoal:kernel
func spaced[T integer](t shoal.Thread, in []T) (r [7]T) {
	x, last := t.X, len(in)-1
	r[0] = in[2*x] - in[2*x+1] + in[2*x+4]
	r[1] = in[5*x+1] - in[5*x+3] + in[last-x]
	r[2] = in[last-3*x] - in[last-3*x-2]
	for i, v := range in[21*x:][:19] {
		r[3] += v * T(i+1)
	}
	if at := int(uint8(in[x])); x%3 != 1 {
		r[4] = in[at] - in[at+1] + in[at+2]*in[at+5]
		r[5] = in[3*x] - in[3*x+1]
	}
	r[6] = in[min(x+9, t.Size.X)] - in[x/3] + in[uint8(r[0])&15]
	return r
}

// spacedOut writes likewise, and leaves holes.
//
//shoal:kernel
func spacedOut[T integer](t shoal.Thread, near, back, far []T) {
	x := t.X
	near[3*x], near[3*x+2] = T(x), T(x+1)
	back[len(back)-1-2*x], back[len(back)-2-2*x] = T(x), T(3*x)
	if x < 40 || x%5 == 0 {
		for i := range 18 {
			far[19*x+i] = T(x * i)
		}
	}
}

func testSpacing[T integer](t *testing.T) {
	const n = 83
	s, in := start(t), noise[T](21*n)
	c := each(spaced[T], spacedCall[T], in)
	c.Grid.X = n
	s.agree(c)
	near, back, far := noise[T](3*n), noise[T](2*n), noise[T](19*n)
	s.agree(Case{Grid: shoal.Grid(n), Go: spacedOut[T], Call: func(a *Args) shoal.Call {
		return spacedOutCall[T](InOut(a, near), InOut(a, back), InOut(a, far))
	}})
}

func TestSpacedRows(t *testing.T) {
	t.Parallel()
	t.Run("int8", testSpacing[int8])
	t.Run("uint16", testSpacing[uint16])
	t.Run("int32", testSpacing[int32])
	t.Run("uint64", testSpacing[uint64])
}
