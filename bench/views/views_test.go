package views

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/shoal/shoal"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// BenchmarkViews runs on the device that SHOAL_DEVICE names, or the fastest.
func BenchmarkViews(b *testing.B) {
	dev := must(shoal.Open(shoal.CacheDir("")))
	defer dev.Close()
	for _, n := range []int{32, 200, 1000} {
		random := rand.New(rand.NewPCG(1, 2))
		numbers, places := make([]float32, n*n), make([][2]int32, n*n)
		for i := range numbers {
			numbers[i], places[i] = random.Float32(), [2]int32{random.Int32N(int32(n)), random.Int32N(int32(n))}
		}
		x, y, at := must(shoal.Upload(dev, numbers)), must(shoal.Upload(dev, numbers)), must(shoal.Upload(dev, places))
		out := must(shoal.Make[float32](dev, n*n))
		view := func(b *shoal.Buffer[float32]) shoal.View2D[float32] { return must(shoal.NewView2D[float32](b, n, n)) }
		square, line := shoal.Grid(n, n), shoal.Grid(n*n)
		for _, c := range []struct {
			name string
			grid shoal.Dim
			call shoal.Call
		}{
			{"matmul/hand", square, matmulByHandCall(out, x, y, n)},
			{"matmul/view", square, matmulCall(out, view(x), view(y))},
			{"stencil/hand", square, stencilByHandCall(out, x, n, n)},
			{"stencil/view", square, stencilCall(out, view(x))},
			{"transpose/hand", square, transposeByHandCall(out, x, n)},
			{"transpose/view", square, transposeCall(out, view(x))},
			{"transpose/copy", square, copyViewCall(view(out), view(x).Transpose())},
			{"gather/hand", line, gatherByHandCall(out, x, n, at)},
			{"gather/view", line, gatherCall(out, view(x), at)},
		} {
			b.Run(fmt.Sprint(n, "/", c.name), func(b *testing.B) {
				run := func() {
					if err := dev.Run(b.Context(), c.grid, c.call); err != nil {
						b.Fatal(err)
					}
				}
				for range 64 { // tuning is over by then
					run()
				}
				for b.Loop() {
					run()
				}
			})
		}
	}
}

// BenchmarkWindow times making a call and running it, for a small window that moves
// over a large matrix.
func BenchmarkWindow(b *testing.B) {
	const side, window = 2048, 16
	dev := must(shoal.Open(shoal.CacheDir("")))
	defer dev.Close()
	plain, out := make([]float32, side*side), must(shoal.Make[float32](dev, window*window))
	resident := must(shoal.Upload(dev, plain))
	for _, c := range []struct {
		name string
		call func(x, y int) shoal.Call
	}{
		{"slice/hand", func(x, y int) shoal.Call { return transposeByHandCall(out, plain[y*side+x:][:window*side], side) }},
		{"slice/view", func(x, y int) shoal.Call {
			return transposeCall(out, must(shoal.NewView2D[float32](plain, side, side)).Sub(x, y, window, window))
		}},
		{"buffer/hand", func(x, y int) shoal.Call {
			return transposeByHandCall(out, must(resident.Slice(y*side+x, (y+window)*side+x)), side)
		}},
		{"buffer/view", func(x, y int) shoal.Call {
			return transposeCall(out, must(shoal.NewView2D[float32](resident, side, side)).Sub(x, y, window, window))
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if err := dev.Run(b.Context(), shoal.Grid(window, window), c.call(i%2000, i/2000%2000)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
