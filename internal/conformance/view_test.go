package conformance

import (
	"testing"

	"github.com/shoal/shoal"
)

// A layout is how a view lies in its data: sizes, then strides.
type layout struct{ w, h, d, sx, sy, sz int }

// viewIn binds a view of s, as In and InOut bind slices.
func viewIn[T any](a *Args, bind func(*Args, []T) *shoal.Buffer[T], s []T, l layout) (v shoal.View3D[T]) {
	if b := bind(a, s); b != nil {
		v, a.err = shoal.NewStridedView3D[T](b, l.w, l.h, l.d, l.sx, l.sy, l.sz)
	}
	return v
}

func viewOf[T any](s []T, l layout) shoal.View3D[T] {
	v, err := shoal.NewStridedView3D[T](s, l.w, l.h, l.d, l.sx, l.sy, l.sz)
	if err != nil {
		panic(err)
	}
	return v
}

//shoal:kernel
func viewProduct(t shoal.Thread, a, b shoal.View2D[int32]) (sum int32) {
	for k := range a.Width() {
		sum += a.At(k, t.Y) * b.At(t.X, k)
	}
	return sum
}

func TestViewProduct(t *testing.T) {
	s := start(t)
	const w, h, n = 20, 18, 67
	x, y := noise[int32](2*h*n), noise[int32](w*n)
	// Rows with gaps, against columns that run backwards.
	lx, ly := layout{n, h, 1, 1, 2 * n, 0}, layout{w, n, 1, n, -1, 0}
	s.agree(Case{Grid: shoal.Grid(w, h),
		Go: func(t shoal.Thread, x, y []int32) int32 {
			return viewProduct(t, viewOf(x, lx).Plane(0), viewOf(y, ly).Plane(0))
		},
		Call: func(a *Args) shoal.Call {
			out, vx, vy := Dest[int32](a), viewIn(a, In, x, lx), viewIn(a, In, y, ly)
			if out == nil {
				return shoal.Call{}
			}
			return viewProductCall(out, vx.Plane(0), vy.Plane(0))
		}})
	s.reached("staged")
}

// viewWindow takes every number that shapes its view from memory, so no check is proved.
//
//shoal:kernel
func viewWindow(t shoal.Thread, v, marks shoal.View3D[int16], steps [][8]int64) int16 {
	p := steps[t.X]
	part := v.Sub(int(p[0]), 1, 0, int(p[1]), 3, 2).Permute(int(p[2]), 0, 1)
	if t.X%2 == 1 {
		part = marks.Sub(0, 0, 1, 2, 4, 3)
	}
	plane := part.Plane(int(p[3])).Transpose().Sub(0, int(p[4]), 2, int(p[5]))
	*marks.Ptr(t.X%2, t.X/2, 0) += 1
	return plane.At(int(p[6]), int(p[7]))
}

func TestViewChecks(t *testing.T) {
	s := start(t)
	data, marks := noise[int16](6*5*4), noise[int16](2*4*4)
	ld, lm := layout{5, 5, 2, 1, 6, 60}, layout{2, 4, 4, 1, 2, 8}
	with := func(field int, value int64) Case {
		steps := generate(8, func(i int) [8]int64 {
			return [8]int64{int64(i % 3), 2, 2, int64(i % 3), 0, 2, int64(i / 4), int64(i / 2 % 2)}
		})
		steps[4][field] = value
		return Case{Grid: shoal.Grid(8),
			Go: func(t shoal.Thread, v, marks []int16, steps [][8]int64) int16 {
				return viewWindow(t, viewOf(v, ld), viewOf(marks, lm), steps)
			},
			Call: func(a *Args) shoal.Call {
				return viewWindowCall(Dest[int16](a), viewIn(a, In, data, ld), viewIn(a, InOut, marks, lm), In(a, steps))
			}}
	}
	s.agree(with(0, 3))
	for _, bad := range [][2]int64{{0, 4}, {0, -1}, {1, -1}, {1, 1<<63 - 1}, {2, 1}, {3, 3}, {4, 1 << 40}, {5, 3}, {6, 2}, {6, -1}, {7, 2}, {7, 1 << 32}} {
		s.fault(with(int(bad[0]), bad[1]))
	}
}
