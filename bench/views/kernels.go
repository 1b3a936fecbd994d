// Package views times kernels that take views beside the same kernels indexed by hand.
package views

import "github.com/shoal/shoal"

//go:generate go tool shoal gen

//shoal:kernel
func matmulByHand(t shoal.Thread, a, b []float32, n int) (sum float32) {
	for k := range n {
		sum += a[t.Y*n+k] * b[k*n+t.X]
	}
	return sum
}

//shoal:kernel
func matmul(t shoal.Thread, a, b shoal.View2D[float32]) (sum float32) {
	for k := range a.Width() {
		sum += a.At(k, t.Y) * b.At(t.X, k)
	}
	return sum
}

//shoal:kernel
func stencilByHand(t shoal.Thread, in []float32, w, h int) float32 {
	x, y := t.X, t.Y
	return in[y*w+max(x-1, 0)] + in[y*w+min(x+1, w-1)] + in[max(y-1, 0)*w+x] + in[min(y+1, h-1)*w+x] - 4*in[y*w+x]
}

//shoal:kernel
func stencil(t shoal.Thread, in shoal.View2D[float32]) float32 {
	x, y, w, h := t.X, t.Y, in.Width(), in.Height()
	return in.At(max(x-1, 0), y) + in.At(min(x+1, w-1), y) + in.At(x, max(y-1, 0)) + in.At(x, min(y+1, h-1)) - 4*in.At(x, y)
}

//shoal:kernel
func transposeByHand(t shoal.Thread, in []float32, w int) float32 { return in[t.X*w+t.Y] }

//shoal:kernel
func transpose(t shoal.Thread, in shoal.View2D[float32]) float32 { return in.At(t.Y, t.X) }

//shoal:kernel
func copyView(t shoal.Thread, dst, src shoal.View2D[float32]) { dst.Set(t.X, t.Y, src.At(t.X, t.Y)) }

//shoal:kernel
func gatherByHand(t shoal.Thread, in []float32, w int, at [][2]int32) float32 {
	p := at[t.X]
	return in[int(p[1])*w+int(p[0])]
}

//shoal:kernel
func gather(t shoal.Thread, in shoal.View2D[float32], at [][2]int32) float32 {
	p := at[t.X]
	return in.At(int(p[0]), int(p[1]))
}
