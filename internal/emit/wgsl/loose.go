package wgsl

import (
	"math"
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// This file says how far the adapter's own floats may be trusted, and used.

func isFinite(x float64) bool { return !math.IsInf(x, 0) && !math.IsNaN(x) }

// strictFloats returns, by value ID, the float32s whose NaNs, zeros and subnormals must
// be kept. The others come only from the adapter's arithmetic, which promises nothing of
// those, and from ordinary constants. Its min and max will do for them: one instruction
// for six.
func strictFloats(f *ir.Func) []bool {
	strict := make([]bool, f.NumValues())
	isStrict := func(v *ir.Value) bool { return strict[v.ID] }
	for changed := true; changed; {
		changed = false
		mark := func(v *ir.Value, is bool) {
			if is && v.Type == ir.F32 && !strict[v.ID] {
				strict[v.ID], changed = true, true
			}
		}
		for in := range f.Body.All() {
			if passOn(in, func(to, from *ir.Value) { mark(to, isStrict(from)) }) {
				continue
			}
			for _, v := range in.Results {
				switch in.Op {
				case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpDiv, ir.OpFMA, ir.OpSqrt, ir.OpApprox:
				case ir.OpConst:
					mark(v, v.Type == ir.F32 && !(math.Abs(ir.FloatValue(ir.F32, in.Int)) >= 0x1p-126))
				case ir.OpMin, ir.OpMax, ir.OpSelect, ir.OpNeg, ir.OpAbs:
					mark(v, slices.ContainsFunc(in.Args, isStrict))
				default:
					mark(v, true)
				}
			}
		}
	}
	return strict
}

// mayMerge reports whether an adapter's compiler could do harm by looking through
// the i'th operand of in. They take x-x and x*0 for zero whatever x is, and (x+y)-y for
// x, which undoes compensated sums and rounding by a large constant.
func (e *emitter) mayMerge(in *ir.Instr, i int) bool {
	v := in.Args[i]
	bits, known := v.Const()
	switch x := ir.FloatValue(v.Type, bits); {
	case e.options.Exact, hardwareForms[in.Op] == "":
		return false
	case known:
		return x == 0 && !in.Op.IsCompare()
	case i == 1 && v == in.Args[0]:
		return in.Op == ir.OpSub || in.Op == ir.OpDiv || in.Op.IsCompare()
	case in.Op != ir.OpAdd && in.Op != ir.OpSub:
		return false
	}
	constant := in.Args[0].Op() == ir.OpConst || in.Args[1].Op() == ir.OpConst
	return v.Op() == ir.OpSub || v.Op() == ir.OpAdd && (in.Op == ir.OpSub || constant) || v.Op() == ir.OpFMA && constant
}

// opaque returns x in a form that says nothing of where it came from.
func opaque(t *ir.Type, x string) string {
	if t.Size == 8 {
		return "(" + x + " ^ vec2u(zero))"
	}
	return "(" + x + " ^ zero)"
}
