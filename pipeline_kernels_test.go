package shoal_test

import "github.com/shoal/shoal"

//shoal:kernel
func plusVariable(t shoal.Thread, in []int32, k *int32) int32 { return in[t.X] + *k }

//shoal:kernel
func advance(t shoal.Thread, k *int32) { *k++ }

//shoal:kernel
func pick(t shoal.Thread, in []int32, at *int32) int32 { return in[*at] }

//shoal:kernel
func blur(t shoal.Thread, in []int32) int32 {
	return in[max(t.X-1, 0)] - in[t.X] + in[min(t.X+1, len(in)-1)]
}

//shoal:kernel
func triple(t shoal.Thread, dst, src []int32) { dst[t.X] = 3 * src[t.X] }
