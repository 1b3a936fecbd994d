package conformance

import (
	"testing"

	"github.com/shoal/shoal"
)

func clamp(v, n int) int { return min(max(v, 0), n-1) }

//shoal:kernel
func convolve(t shoal.Thread, image, weights []float32, radius int) (sum float32) {
	w, h := t.Size.X, t.Size.Y
	for dy := -radius; dy <= radius; dy++ {
		for dx := -radius; dx <= radius; dx++ {
			sum += image[clamp(t.Y+dy, h)*w+clamp(t.X+dx, w)] * weights[(dy+radius)*(2*radius+1)+dx+radius]
		}
	}
	return sum
}

func testConvolution(t *testing.T, radius int, sizes ...[]int) {
	start(t).shapes(sizes, func(grid shoal.Dim, short int) Case {
		image, weights := reals[float32](volume(grid)-short), reals[float32]((2*radius+1)*(2*radius+1))
		return Case{Go: convolve, Fuses: true, Call: func(a *Args) shoal.Call {
			return convolveCall(Dest[float32](a), In(a, image), In(a, weights), Value(a, radius))
		}}
	})
}

func TestClampedConvolution(t *testing.T) {
	t.Parallel()
	t.Run("radius 0", func(t *testing.T) { testConvolution(t, 0, []int{33, 5}) })
	t.Run("radius 1", func(t *testing.T) { testConvolution(t, 1, planes...) })
	t.Run("radius 3", func(t *testing.T) { testConvolution(t, 3, []int{40, 28}, []int{2, 3}, []int{27, 13}) })
}

//shoal:kernel
func life(t shoal.Thread, board []uint8) uint8 {
	w, h := t.Size.X, t.Size.Y
	var alive uint8
	for dy := -1; dy < 2; dy++ {
		for dx := -1; dx < 2; dx++ {
			alive += board[(t.Y+dy+h)%h*w+(t.X+dx+w)%w]
		}
	}
	return bit(alive == 3 || alive == 4 && board[t.Y*w+t.X] == 1)
}

func TestWrappedStencil(t *testing.T) {
	s := start(t)
	defer s.reached("edges apart")
	s.shapes(planes, func(grid shoal.Dim, short int) Case {
		board := below[uint8](volume(grid)-short, 2)
		return Case{Go: life, Call: func(a *Args) shoal.Call { return lifeCall(Dest[uint8](a), In(a, board)) }}
	})
}

//shoal:kernel
func heat(t shoal.Thread, u []float64, rate float64) float64 {
	w, i := t.Size.X, cellIndex(t)
	if t.X == 0 || t.Y == 0 || t.X == w-1 || t.Y == t.Size.Y-1 {
		return u[i]
	}
	return u[i] + rate*(u[i-1]+u[i+1]+u[i-w]+u[i+w]-4*u[i])
}

func TestStencilWithFixedEdges(t *testing.T) {
	start(t).shapes(planes, func(grid shoal.Dim, short int) Case {
		u := reals[float64](volume(grid) - short)
		return Case{Go: heat, Fuses: true, Call: func(a *Args) shoal.Call { return heatCall(Dest[float64](a), In(a, u), Value(a, 0.2)) }}
	})
}

var faces = [...]shoal.Dim{{X: -1}, {X: 1}, {Y: -1}, {Y: 1}, {Z: -1}, {Z: 1}}

//shoal:kernel
func neighbours(t shoal.Thread, v []int16) (sum int16) {
	for _, d := range faces {
		x, y, z := t.X+d.X, t.Y+d.Y, t.Z+d.Z
		if x < 0 || x >= t.Size.X || uint(y) >= uint(t.Size.Y) || z < 0 || z > t.Size.Z-1 {
			continue
		}
		sum = sum*3 + v[(z*t.Size.Y+y)*t.Size.X+x]
	}
	return sum
}

func TestStencilThatSkipsEdges(t *testing.T) {
	start(t).shapes(volumes, func(grid shoal.Dim, short int) Case {
		v := noise[int16](volume(grid) - short)
		return Case{Go: neighbours, Call: func(a *Args) shoal.Call { return neighboursCall(Dest[int16](a), In(a, v)) }}
	})
}

// window mirrors at the left edge, and shortens its loop at the right.
//
//shoal:kernel
func window(t shoal.Thread, in []int32, radius int) (sum int32) {
	for i := t.X - radius; i < min(t.X+radius+1, t.Size.X); i++ {
		j := i
		if j < 0 {
			j = min(-j, t.Size.X-1)
		}
		sum = sum*5 + in[j]
	}
	return sum
}

func TestMirroredWindow(t *testing.T) {
	s := start(t)
	for _, radius := range []int{2, 40} {
		s.shapes([][]int{{1024 / radius * 2}, {3}, {211}}, func(grid shoal.Dim, short int) Case {
			in := noise[int32](grid.X - short)
			return Case{Go: window, Call: func(a *Args) shoal.Call { return windowCall(Dest[int32](a), In(a, in), Value(a, radius)) }}
		})
	}
}

// A device left to itself specialises, tunes and changes its mind between
// launches. None of that may show.
func TestRepeatedLaunches(t *testing.T) {
	s, in := start(t), noise[int32](3000)
	for launch := range 120 {
		radius, n := 2, len(in)
		if launch >= 30 {
			radius, n = launch%7, len(in)-launch*23
		}
		c := Case{Grid: shoal.Grid(n), Skew: launch / 40, Go: window, Call: func(a *Args) shoal.Call {
			return windowCall(Dest[int32](a), In(a, in[:n-int(bit(launch%13 == 12))]), Value(a, radius))
		}}
		if err := s.rig.CheckTuned(&c); err != nil {
			t.Fatalf("launch %d: %v", launch, err)
		}
	}
}
