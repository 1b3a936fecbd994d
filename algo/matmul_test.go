package algo_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/algo"
)

// matrix returns small whole numbers, whose products and sums are exact, inside a
// border that a product must leave alone. all is the whole slice.
func matrix[T algo.Real](r rig, rows, columns int, transposed bool) (m shoal.View2D[T], all []T) {
	if transposed {
		m, all = matrix[T](r, columns, rows, false)
		return m.Transpose(), all
	}
	all = generate((rows+2)*(columns+3), func(random *rand.Rand) T { return T(random.IntN(17) - 8) })
	m, err := shoal.NewView2D[T](all, columns+3, rows+2)
	r.ok(err)
	return m.Sub(1, 1, columns, rows), all
}

func plainProduct[T algo.Number](c, a, b shoal.View2D[T]) {
	for y := range c.Height() {
		for x := range c.Width() {
			var sum T
			for k := range a.Width() {
				sum += a.At(k, y) * b.At(x, k)
			}
			c.Set(x, y, sum)
		}
	}
}

func checkMatMul[T algo.Real](r rig, m, n, k, transposes int) {
	a, _ := matrix[T](r, m, k, transposes&1 != 0)
	b, _ := matrix[T](r, k, n, transposes&2 != 0)
	c, got := matrix[T](r, m, n, transposes&4 != 0)
	plain, want := matrix[T](r, m, n, transposes&4 != 0)
	plainProduct(plain, a, b)
	r.ok(algo.MatMul(background, r.dev, c, a, b))
	identical(r, "MatMul", got, want)
}

func TestMatMul(t *testing.T) {
	onDevices(t, func(r rig) {
		for transposes := range 8 {
			checkMatMul[float32](r, 13, 21, 9, transposes)
			if r.fast() {
				checkMatMul[float32](r, 131, 203, 301, transposes)
			}
		}
		for _, size := range [][3]int{{0, 3, 2}, {3, 0, 2}, {3, 2, 0}, {1, 1, 1}, {1, 70, 5}, {70, 1, 5}} {
			checkMatMul[int32](r, size[0], size[1], size[2], 0)
		}
	})
}

func TestMatMulInPlace(t *testing.T) {
	onDevices(t, func(r rig) {
		const n = 40
		x, want := noise[int32](n*n), make([]int32, n*n)
		view := func(m shoal.View2D[int32], err error) shoal.View2D[int32] {
			r.ok(err)
			return m
		}
		plain := view(shoal.NewView2D[int32](x, n, n))
		plainProduct(view(shoal.NewView2D[int32](want, n, n)), plain, plain.Transpose())

		b := upload(r, slices.Clone(x))
		m := view(shoal.NewView2D[int32](b, n, n))
		algo.LaunchMatMul(r.dev, m, m, m.Transpose())
		identical(r, "LaunchMatMul", download(r, b), want)
		r.ok(algo.MatMul(background, r.dev, plain, plain, plain.Transpose()))
		identical(r, "MatMul", x, want)
	})
}
