package native_test

//go:generate go tool shoal gen

import (
	"math/bits"

	"github.com/shoal/shoal"
)

// language says which of its bodies ran.
//
//shoal:ptx mov.b32 %result, 1;
//shoal:opencl return 2;
//shoal:wgsl return 3;
func language() int32 { return 0 }

// newest runs as PTX only from compute capability 9.0.
//
//shoal:ptx .version 8.0
//shoal:ptx .target sm_90
//shoal:ptx .reg .b32 %pair;
//shoal:ptx add.u16x2 %pair, %x, %x;
//shoal:ptx and.b32 %result, %pair, 0xffff;
func newest(x uint32) uint32 { return (x + x) & 0xffff }

// The parameters have the names of the emitters' own variables.
//
//shoal:ptx mul.hi.u32 %hi, %r1, %v1;
//shoal:ptx mul.lo.u32 %lo, %r1, %v1;
//shoal:opencl hi = mul_hi(r1, v1);
//shoal:opencl lo = r1 * v1; // a comment ends with its line
//shoal:wgsl let a = vec2(r1 & 0xffffu, r1 >> 16u);
//shoal:wgsl let b = vec2(v1 & 0xffffu, v1 >> 16u);
//shoal:wgsl let middle = a.y * b.x + ((a.x * b.x) >> 16u);
//shoal:wgsl hi = a.y * b.y + (middle >> 16u) + ((a.x * b.y + (middle & 0xffffu)) >> 16u);
//shoal:wgsl lo = r1 * v1;
func product(r1, v1 uint32) (hi, lo uint32) { return bits.Mul32(r1, v1) }

//shoal:ptx .reg .b32 %whole;
//shoal:ptx mov.b64 %wide, %n;
//shoal:ptx @!%flip bra done;
//shoal:ptx neg.f32 %x, %x;
//shoal:ptx not.b64 %wide, %n;
//shoal:ptx done: cvt.rzi.s32.f32 %whole, %x;
//shoal:ptx setp.lt.s32 %less, %whole, %i;
//shoal:ptx mov.b32 %y, %x;
//shoal:opencl y = flip ? -x : x; wide = flip ? ~n : n; less = (int)y < i;
//shoal:wgsl y = select(x, -x, flip); wide = select(n, ~n, flip); less = i32(y) < i;
func mixed(flip bool, x float32, i int32, n int64) (y float32, less bool, wide int64) {
	if flip {
		x, n = -x, ^n
	}
	return x, int32(x) < i, n
}

type outcome struct {
	Hash uint32
	Y    float32
	Wide int64
	Less bool
}

//shoal:kernel
func useAll(t shoal.Thread, in []uint32, turns int) (o outcome) {
	o.Hash = newest(in[t.X])
	for i := range turns {
		hi, lo := product(o.Hash+in[t.X], in[i]|1)
		o.Hash = hi ^ lo
	}
	o.Y, _, _ = mixed(true, float32(t.X), 0, 0)
	_, o.Less, o.Wide = mixed(t.X%3 == 0, o.Y, -5, int64(t.X)<<33)
	return o
}

//shoal:kernel
func which(t shoal.Thread) int32 { return language() }

// A proof that rested on the Go body would drop this check.
//
//shoal:kernel
func index(t shoal.Thread, x []int32) int32 { return x[language()] }

//shoal:kernel
func double(t shoal.Thread, x []float32) float32 { return 2 * x[t.X] }
