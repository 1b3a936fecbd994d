package shoal_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/shoal/shoal"
)

//shoal:kernel
func addInto[T shoal.Number](t shoal.Thread, dst, src shoal.View2D[T]) {
	*dst.Ptr(t.X, t.Y) += src.At(t.X, t.Y)
}

type matrix shoal.View2D[int32]

type layers struct {
	weight int32
	under  matrix
	over   [2]shoal.View3D[int32]
}

//shoal:kernel
func flattenLayers(t shoal.Thread, l layers) int32 {
	return l.weight*shoal.View2D[int32](l.under).At(t.X, t.Y) + l.over[t.X%2].At(t.X, t.Y, 1)
}

func rowsAre(t *testing.T, v shoal.View2D[int32], want string) {
	t.Helper()
	if got := fmt.Sprint(must(v.Rows())); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestViewShapes(t *testing.T) {
	rowsAre(t, must(shoal.NewView2D[int32](count(0, 6), 3, 2)).Transpose(), "[[0 3] [1 4] [2 5]]")
	rowsAre(t, must(shoal.NewStridedView2D[int32](count(0, 7), 2, 2, -1, 5)), "[[1 0] [6 5]]")
	rowsAre(t, must(shoal.NewStridedView2D[int32](count(0, 2), 2, 3, 1, 0)), "[[0 1] [0 1] [0 1]]")
	rowsAre(t, must(shoal.FromRows([][]int32{{1, 2, 3}, {4, 5, 6}})).Sub(1, 1, 2, 1), "[[5 6]]")
	rowsAre(t, must(shoal.FromRows([][]int32{{}, {}})), "[[] []]")
	rowsAre(t, must(shoal.FromPlanes([][][]int32{{{1, 2}}, {{3, 4}}, {{5, 6}}})).Permute(1, 2, 0).Plane(1), "[[2] [4] [6]]")
	rowsAre(t, must(shoal.NewView3D[int32](count(0, 24), 4, 3, 2)).Sub(1, 1, 1, 2, 2, 1).Plane(0), "[[17 18] [21 22]]")
	rowsAre(t, shoal.View2D[int32]{}, "[]")

	six := count(0, 6)
	v := must(shoal.NewView2D[int32](six, 3, 2)).Transpose().Sub(1, 1, 1, 2)
	if data, buffer, offset := v.Data(); &data[0] != &six[0] || buffer != nil || offset != 4 || v.Strides() != (shoal.Dim{X: 3, Y: 1}) {
		t.Errorf("got data %v, buffer %v, offset %d and strides %v", data, buffer, offset, v.Strides())
	}
	for _, err := range []error{
		errOf(shoal.NewView2D[int32](six, 2, 2)),
		errOf(shoal.NewView2D[int32](six, -2, -3)),
		errOf(shoal.NewView2D[int32](six[:0], math.MaxInt/2+1, 4)),
		errOf(shoal.NewView3D[int32](six, 2, 2, 2)),
		errOf(shoal.NewStridedView2D[int32](six, 2, 2, 1, 5)),
		errOf(shoal.NewStridedView2D[int32](six, 2, 2, 1, -5)),
		errOf(shoal.NewStridedView2D[int32](six, 0, -1, 1, 1)),
		errOf(shoal.NewStridedView2D[int32](six, 3, 1, math.MinInt, 1)),
		errOf(shoal.NewStridedView2D[int32](six[:0], 1, 1, 0, 0)),
		errOf(shoal.NewStridedView3D[int32](six, 2, 2, 2, math.MaxInt, math.MaxInt, 2)),
		errOf(shoal.FromRows([][]int32{{1, 2}, {3}, {4, 5, 6}})),
		errOf(shoal.FromPlanes([][][]int32{{{1}}, {{2}, {3}}})),
		errOf(shoal.FromPlanes([][][]int32{{{1}}, {{2, 3}}})),
	} {
		wantErr(t, err, shoal.ErrRange)
	}
	wantErr(t, errOf(shoal.NewView2D[int32]((*shoal.Buffer[int32])(nil), 0, 0)), shoal.ErrClosed)
}

func TestViewsOnTheHost(t *testing.T) {
	data := count(0, 24)
	v := must(shoal.NewView3D[int32](data, 4, 3, 2))
	v.Set(3, 1, 1, -v.At(1, 2, 0))
	*v.Ptr(0, 0, 1)++
	equal(t, []int32{data[19], data[12]}, -9, 13)
	equal(t, []shoal.Dim{v.Size(), {X: v.Width(), Y: v.Height(), Z: v.Depth()}, v.Strides()}, shoal.Grid(4, 3, 2), shoal.Grid(4, 3, 2), shoal.Grid(1, 4, 12))

	far := must(shoal.NewView3D[int32](must(shoal.Upload(open(t, shoal.Use("go")), data)), 4, 3, 2))
	for _, c := range []struct {
		use  func()
		want string
	}{
		{func() { v.At(4, 3, 2) }, "[4] with width 4"},
		{func() { v.At(0, -1, 2) }, "[-1] with height 3"},
		{func() { v.Set(0, 0, 2, 0) }, "[2] with depth 2"},
		{func() { v.Plane(0).Ptr(0, 3) }, "[3] with height 3"},
		{func() { far.At(0, 0, 0) }, "are on its device"},
		{func() { far.Plane(1).At(0, 0) }, "are on its device"},
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, c.want) {
					t.Errorf("got the panic %q, want %q", got, c.want)
				}
			}()
			c.use()
		}()
	}
}

// Random windows of plain slices and buffers, against index arithmetic done by hand.
func TestViewWindows(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		const side = 12
		r := rand.New(rand.NewPCG(1, 2))
		for turn := range 24 {
			data, other := count(0, side*side), count(1000, side*side)
			dst, src := must(shoal.NewView2D[int32](data, side, side)), must(shoal.NewStridedView2D[int32](other, side, side, side, -1))
			if turn%2 == 1 {
				dst = must(shoal.NewView2D[int32](must(shoal.Upload(dev, data)), side, side))
			}
			w, h := r.IntN(side), r.IntN(side)
			dx, dy, sx, sy := r.IntN(side-w), r.IntN(side-h), r.IntN(side-w), r.IntN(side-h)
			want := slices.Clone(data)
			for y := range h {
				for x := range w {
					want[(dy+y)*side+dx+x] += other[(sx+x)*side+side-1-sy-y]
				}
			}
			call := addIntoCall(dst.Sub(dx, dy, w, h), src.Sub(sx, sy, w, h))
			runtime.GC()
			ok(t, dev.Run(ctx, shoal.Grid(w, h), call))
			equal(t, slices.Concat(must(dst.Rows())...), want...)
		}
	})
}

func TestViewsOfOneSlice(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		data := count(0, 8)
		v := must(shoal.NewView2D[int32](data, 4, 2))
		ok(t, dev.Run(ctx, shoal.Grid(2, 2), addIntoCall(v.Sub(0, 0, 2, 2), v.Sub(2, 0, 2, 2))))
		equal(t, data, 2, 4, 2, 3, 10, 12, 6, 7)
		ok(t, dev.Run(ctx, shoal.Grid(4), addIntoCall(v.Sub(0, 1, 4, 1), v.Sub(0, 0, 4, 1))))
		equal(t, data, 2, 4, 2, 3, 12, 16, 8, 10)
		shifted := must(shoal.NewView2D[int32](data[1:5], 4, 1))
		wantErr(t, dev.Run(ctx, shoal.Grid(4), addIntoCall(shifted, v)), shoal.ErrOverlap)
	})
}

//shoal:kernel
func tile(t shoal.Thread, v shoal.View2D[int32]) int32 { return v.At(t.X%v.Width(), 0) }

func TestViewsOfOneBuffer(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		b, plain := must(shoal.Upload(dev, count(0, 8))), count(0, 8)
		v := must(shoal.NewView2D[int32](must(b.Retain()), 4, 2))
		ok(t, dev.Run(ctx, shoal.Grid(2, 2), addIntoCall(v.Sub(0, 0, 2, 2), v.Sub(2, 0, 2, 2))))
		holds(t, b, 2, 4, 2, 3, 10, 12, 6, 7)

		// A part of the destination is an input.
		ok(t, dev.Run(ctx, shoal.Grid(8), tileCall(b, v.Sub(1, 1, 2, 1))))
		holds(t, b, 12, 6, 12, 6, 12, 6, 12, 6)
		ok(t, dev.Run(ctx, shoal.Grid(8), tileCall(plain, must(shoal.NewView2D[int32](plain, 4, 2)).Sub(1, 1, 2, 1))))
		equal(t, plain, 5, 6, 5, 6, 5, 6, 5, 6)

		// The second row does not wait for the first, in a pipeline either.
		p := must(dev.Record(func(r *shoal.Recorder) { r.Launch(shoal.Grid(2), addIntoCall(v.Sub(0, 1, 2, 1), v.Sub(2, 1, 2, 1))) }))
		release := block(t, must(b.Slice(0, 4)))
		ok(t, p.Run(ctx))
		release()
		holds(t, b, 12, 6, 12, 6, 24, 12, 12, 6)
	})
}

// A launch must not write back the elements between a view's rows.
func TestViewsSideBySide(t *testing.T) {
	if raceDetector() {
		t.Skip("an upload reads the elements between rows, though nothing uses them")
	}
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		const w, h, turns = 4, 50, 40
		data := make([]int32, w*h)
		v, ones := must(shoal.NewView2D[int32](data, w, h)), must(shoal.NewStridedView2D[int32]([]int32{1}, 1, h, 0, 0))
		var columns sync.WaitGroup
		for x := range w {
			columns.Go(func() {
				q := dev.NewQueue()
				defer q.Close()
				for range turns {
					if err := q.Run(ctx, ones.Size(), addIntoCall(v.Sub(x, 0, 1, h), ones)); err != nil {
						t.Error(err)
					}
				}
			})
		}
		columns.Wait()
		equal(t, data, repeat[int32](turns, w*h)...)
	})
}

func TestViewsInStructs(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		under, over := must(shoal.Upload(dev, count(1, 4))), must(shoal.Upload(dev, count(10, 8)))
		l := layers{100, matrix(must(shoal.NewView2D[int32](under, 2, 2))),
			[2]shoal.View3D[int32]{must(shoal.NewView3D[int32](over, 2, 2, 2)), must(shoal.NewView3D[int32](count(20, 8), 2, 2, 2))}}
		out := make([]int32, 4)
		ok(t, dev.Run(ctx, shoal.Grid(2, 2), flattenLayersCall(out, l)))
		equal(t, out, 114, 225, 316, 427)
		over.Close()
		wantErr(t, dev.Run(ctx, shoal.Grid(2, 2), flattenLayersCall(out, l)), shoal.ErrClosed)
		wantErr(t, errOf(l.over[0].Plane(0).Rows()), shoal.ErrClosed)
	})
}

func TestViewWithSwappedAxes(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		wide, tall := must(shoal.NewView2D[int32](count(0, 6), 3, 2)), must(shoal.NewView2D[int32](count(0, 6), 2, 3))
		f := wantFault(t, dev.Run(ctx, wide.Size(), addIntoCall(wide, tall)))
		if f.Msg != "index out of range [2] with width 2" || path.Base(f.File) != "view_test.go" || f.Thread.X != 2 {
			t.Errorf("got %v", f)
		}
		locked := must(shoal.NewView2D[int32](must(shoal.Make[int32](dev, 6, shoal.KernelAccess(shoal.ReadOnly))), 3, 2))
		wantErr(t, dev.Run(ctx, wide.Size(), addIntoCall(locked, wide)), shoal.ErrAccess)
		defer func() {
			if cause := fmt.Sprint(recover()); !strings.Contains(cause, "use Rows") {
				t.Errorf("At on the host gave %s", cause)
			}
		}()
		locked.At(0, 0)
	})
}

func ExampleView2D() {
	dev, err := shoal.Open()
	if err != nil {
		panic(err)
	}
	defer dev.Close()

	v, err := shoal.NewView2D[int32]([]int32{
		1, 2, 30, 40,
		5, 6, 70, 80,
	}, 4, 2)
	if err != nil {
		panic(err)
	}
	left, right := v.Sub(0, 0, 2, 2), v.Sub(2, 0, 2, 2)
	// The kernel is: *dst.Ptr(t.X, t.Y) += src.At(t.X, t.Y)
	if err := dev.Run(ctx, left.Size(), addIntoCall(left, right.Transpose())); err != nil {
		panic(err)
	}
	fmt.Println(v.Rows())
	// Output: [[31 72 30 40] [45 86 70 80]] <nil>
}
