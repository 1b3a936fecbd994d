package kernels

import "github.com/shoal/shoal"

type settings struct {
	Flip  bool
	empty struct{}
	Sizes [2]int8
	Data  []float32
	Gain  float32
}

//shoal:kernel group=32
func nested(l shoal.Lane, _ *shoal.Shared[int], s settings, p *uint32, größe uint32) (float32, bool) {
	return s.Data[s.Sizes[1]] * s.Gain, s.Flip && *p > 1
}

//shoal:kernel
func apply[T int32 | float64](t shoal.Thread, x []T, op func(T) T) T { return op(x[t.X]) }

//shoal:func
func double[T int32 | float64](x T) T { return x + x }

//shoal:func
func mismatched(x, y bool) bool { return x && y }
