package shoal_test

import "github.com/shoal/shoal"

//shoal:kernel
func plusVariable(t shoal.Thread, in []int32, k *int32) int32 { return in[t.X] + *k }

//shoal:kernel
func advance(t shoal.Thread, k *int32) { *k++ }

//shoal:kernel
func cycle(t shoal.Thread, k *int32, n int32) { *k = (*k + 1) % n }

//shoal:kernel
func pick(t shoal.Thread, in []int32, at *int32) int32 { return in[*at] }

//shoal:kernel
func blur(t shoal.Thread, in []int32) int32 {
	return in[max(t.X-1, 0)] - in[t.X] + in[min(t.X+1, len(in)-1)]
}

//shoal:kernel
func triple(t shoal.Thread, dst, src []int32) { dst[t.X] = 3 * src[t.X] }

//shoal:kernel
func gather(t shoal.Thread, in, at []int32) int32 { return in[at[t.X]] }

//shoal:kernel
func divide(t shoal.Thread, in []int32, by []int32) int32 { return in[t.X] / by[t.X] }

type pair struct {
	Small int8
	Sum   float32
	Big   int64
}

//shoal:kernel
func split(t shoal.Thread, in []int32) (pair, int32) {
	v := in[t.X]
	return pair{int8(v), float32(v) * 0.1, int64(v) << 33}, -v
}

//shoal:kernel
func merge(t shoal.Thread, pairs []pair, negated []int32, shift int) int32 {
	p := pairs[(t.X+shift)%len(pairs)]
	return int32(p.Small) + int32(p.Sum+0.3) + int32(p.Big>>32) + negated[t.X]
}

//shoal:kernel
func shade(t shoal.Thread, in []int32, width int) int32 { return 2 * in[t.Y*width+t.X] }

//shoal:kernel
func slope(t shoal.Thread, in []int32) int32 { return in[t.Y*t.Size.X+t.X] + int32(t.X-5*t.Y) }

//shoal:kernel
func edges(t shoal.Thread, in []int32, width int) int32 {
	return in[max(t.Y-1, 0)*width+t.X] - in[t.Y*width+min(t.X+1, width-1)]
}

//shoal:kernel
func product(t shoal.Thread, a, b []int32, n int) (sum int32) {
	for k := range n {
		sum += a[t.Y*n+k] * b[k*n+t.X]
	}
	return sum
}

//shoal:kernel
func digits(t shoal.Thread, in []int32) int32 {
	if t.X < 0 {
		panic("never")
	}
	var seen [8]int32
	for v := uint32(in[t.X]); v > 0; v /= 8 {
		seen[v%8]++
	}
	return seen[t.X&7]
}

//shoal:kernel group=32
func groupTotal(l shoal.Lane, in []int32, total *int32) {
	var v int32
	for i := l.X; i < len(in); i += l.Size.X {
		v += in[i]
	}
	if v = shoal.SubgroupReduce(l, v, func(a, b int32) int32 { return a + b }); l.Local.X == 0 {
		shoal.AtomicAdd(total, v)
	}
}

//shoal:kernel
func lastOf(t shoal.Thread, in []int) int32 { return int32(in[len(in)-1]) }

//shoal:kernel
func plusThree(t shoal.Thread, in []int32, a, b, c int32) int32 { return in[t.X] + a + b + c }

//shoal:kernel
func productPlus(t shoal.Thread, a, b []int32, n int, k int32) int32 { return product(t, a, b, n) + k }

//shoal:kernel
func shadedEdges(t shoal.Thread, in []int32, width int) int32 {
	return 2*in[max(t.Y-1, 0)*width+t.X] - 2*in[t.Y*width+min(t.X+1, width-1)]
}

//shoal:kernel group=32
func maybeAdd(l shoal.Lane, in, extra []int32, add bool) int32 {
	if l.X >= l.Size.X {
		return 0
	}
	if add {
		return in[l.X] + extra[l.X]
	}
	return in[l.X]
}

//shoal:kernel
func flipAndScale(t shoal.Thread, dst, src shoal.View2D[int32]) {
	dst.Set(t.X, t.Y, 3*src.At(src.Width()-1-t.X, t.Y))
}

//shoal:kernel
func fromView(t shoal.Thread, src shoal.View2D[int32]) int32 { return src.At(t.X, t.Y) + int32(t.Y) }

//shoal:kernel
func spread(t shoal.Thread, in []int32) (bytes [64]uint8) {
	for i := range bytes {
		bytes[i] = uint8(in[t.X] * int32(i))
	}
	return bytes
}

//shoal:kernel
func someBytes(t shoal.Thread, in [][64]uint8) int32 {
	return int32(in[t.X][63])<<8 | int32(in[t.X][5])
}
