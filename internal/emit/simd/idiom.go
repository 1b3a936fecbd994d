package simd

import (
	"math"

	"github.com/shoal/shoal/internal/ir"
)

// idiom computes in fewer instructions what in and its operands do together. It
// returns nil if it cannot.
func (l *lowerer) idiom(in *ir.Instr) *value {
	switch in.Op {
	case ir.OpFMA:
		if v := l.newtonStep(in); v != nil {
			return v
		}
		return l.fused(in)
	case ir.OpAdd:
		if roundsLog(in) {
			return l.op(ir.OpAdd, l.roughLog2(l.get(in.Args[0].Arg(0))), l.get(in.Args[1]))
		}
	case ir.OpMul:
		if x, y := in.Args[0], in.Args[1]; x.Op() == ir.OpNeg && x.Type.IsFloat() && y.Op() == ir.OpConst {
			return l.op(ir.OpMul, l.get(x.Arg(0)), l.op(ir.OpNeg, l.get(y)))
		}
	case ir.OpMin, ir.OpMax:
		if in.Result().Type.IsFloat() && in.Args[1].Op() != ir.OpConst && !l.allUniform(in.Args...) {
			return l.op(in.Op, l.byMultiplier(in.Args[0]), l.byMultiplier(in.Args[1]))
		}
	case ir.OpClz:
		if x := in.Args[0]; x.Op() == ir.OpReverse {
			return l.trailingZeros(l.get(x.Arg(0)))
		}
	case ir.OpApprox:
		if isTameReciprocal(in.Result()) {
			return l.reciprocal(l.get(in.Args[0]))
		}
		if l.uses[in.Result().ID] == 0 { // only roundsLog uses it, and its branch would outlive it
			return l.get(in.Args[0])
		}
	case ir.OpSelect:
		switch c, x, y := in.Args[0], l.get(in.Args[1]), l.get(in.Args[2]); {
		case c.Op().IsCompare() && c.Arg(0).Type.IsInteger() && x.t.IsInteger() && allUniform(x, y) && allUniform(l.all(c.Def.Args)...):
			left, right := l.scalarOf(l.get(c.Arg(0))), l.scalarOf(l.get(c.Arg(1)))
			return l.ofScalar(x.t, l.m.Pick(c.Op(), held(c.Arg(0).Type), left, right, l.scalarOf(x), l.scalarOf(y)))
		case l.allUniform(c):
		case !l.m.QuickMasks() && l.increment(in.Args[1], in.Args[2]) != nil:
			return l.op(ir.OpAdd, y, l.choose(l.get(c), l.increment(in.Args[1], in.Args[2]), l.constant(y.t, 0)))
		case !l.m.QuickMasks() && l.increment(in.Args[2], in.Args[1]) != nil:
			return l.op(ir.OpAdd, x, l.choose(l.get(c), l.constant(x.t, 0), l.increment(in.Args[2], in.Args[1])))
		case c.Op() == ir.OpNot:
			return l.choose(l.get(c.Arg(0)), y, x)
		case c.Op() == ir.OpNe:
			return l.choose(l.op(ir.OpEq, l.all(c.Def.Args)...), y, x)
		}
		if x := rsqrtOperand(in.Result()); x != nil {
			return l.reciprocalRoot(l.get(x))
		}
	}
	return nil
}

// increment returns n if sum is the integer x + n, and has no other use. Masking
// n is quicker than choosing between sum and x.
func (l *lowerer) increment(sum, x *ir.Value) *value {
	if sum.Op() != ir.OpAdd || !sum.Type.IsInteger() || sum.Arg(0) != x || l.uses[sum.ID] > 1 || !l.of(sum).varying {
		return nil
	}
	return l.get(sum.Arg(1))
}

// roundsLog reports whether in is a sum that keeps only the integer nearest to an estimated logarithm.
func roundsLog(in *ir.Instr) bool {
	if in.Op != ir.OpAdd || in.Args[0].Op() != ir.OpApprox || ir.Approximation(in.Args[0].Def.Int) != ir.ApproxLog2 {
		return false
	}
	lo, hi := rangeOf(in.Args[1], 0)
	return lo == hi && lo >= 1<<23+256
}

// newtonStep computes t + t×(1 - c×t - a×t), where t estimates 1/(a+c), from a
// rougher t. The step doubles the correct bits, so that is as good.
func (l *lowerer) newtonStep(in *ir.Instr) *value {
	t, outer := in.Args[0], in.Args[1]
	if t != in.Args[2] || !isTameReciprocal(t) || outer.Op() != ir.OpFMA || outer.Arg(1) != t || outer.Arg(0).Op() != ir.OpNeg {
		return nil
	}
	a, sum, inner := outer.Arg(0).Arg(0), t.Arg(0), outer.Arg(2)
	if inner.Op() != ir.OpFMA || inner.Arg(1) != t || !inner.Arg(2).Is(ir.FloatBits(ir.F32, 1)) || sum.Op() != ir.OpAdd || sum.Arg(0) != a {
		return nil
	}
	c, ok := sum.Arg(1).Const()
	if !ok || !inner.Arg(0).Is(c^1<<31) {
		return nil
	}
	rough := l.estimate(ir.ApproxRecip, l.get(sum))
	if rough == nil {
		return nil
	}
	rest := l.op(ir.OpFMA, rough, l.get(inner.Arg(0)), l.get(inner.Arg(2)))
	return l.op(ir.OpFMA, rough, l.op(ir.OpFMA, l.get(outer.Arg(0)), rough, rest), rough)
}

// isTameReciprocal reports whether v estimates the reciprocal of a number far from zero and infinity.
func isTameReciprocal(v *ir.Value) bool {
	if v.Op() != ir.OpApprox || ir.Approximation(v.Def.Int) != ir.ApproxRecip {
		return false
	}
	lo, hi := rangeOf(v.Arg(0), 4)
	return lo > 0x1p-100 && hi < 0x1p100
}

// byMultiplier returns v, computed as x×1 + y if it is a sum with no other use.
// Go's min and max are enough work for the units that add.
func (l *lowerer) byMultiplier(v *ir.Value) *value {
	if v.Op() != ir.OpAdd || l.uses[v.ID] > 1 || l.allUniform(v) || v.Arg(0).Op() == ir.OpApprox {
		return l.get(v)
	}
	return l.op(ir.OpFMA, l.get(v.Arg(0)), l.float(v.Type, 1), l.get(v.Arg(1)))
}

// rangeOf roughly bounds a float that is not NaN, looking so deep into its definition.
func rangeOf(v *ir.Value, depth int) (lo, hi float64) {
	if bits, ok := v.Const(); ok {
		return ir.FloatValue(v.Type, bits), ir.FloatValue(v.Type, bits)
	}
	switch op := v.Op(); {
	case op == ir.OpAbs:
		return 0, math.Inf(1)
	case depth > 0 && (op == ir.OpAdd || op == ir.OpMin || op == ir.OpMax):
		xLo, xHi := rangeOf(v.Arg(0), depth-1)
		yLo, yHi := rangeOf(v.Arg(1), depth-1)
		if op == ir.OpMin {
			return min(xLo, yLo), min(xHi, yHi)
		} else if op == ir.OpMax {
			return max(xLo, yLo), max(xHi, yHi)
		} else if xLo >= 0 && yLo >= 0 { // or rounding could cancel them
			return xLo + yLo, xHi + yHi
		}
	}
	return math.Inf(-1), math.Inf(1)
}

// fused takes negations into a multiply-add.
func (l *lowerer) fused(in *ir.Instr) *value {
	var negated [3]bool
	var args [3]*value
	for i, v := range in.Args {
		if negated[i] = v.Op() == ir.OpNeg; negated[i] {
			v = v.Arg(0)
		}
		args[i] = l.get(v)
	}
	if negated == [3]bool{} || allUniform(args[:]...) {
		return nil
	}
	t, x, y, z := args[0].t, l.vecsOf(args[0]), l.vecsOf(args[1]), l.vecsOf(args[2])
	return l.ofParts(t, func(i int) Vec { return l.m.Fused(t, x[i], y[i], z[i], negated[0] != negated[1], negated[2]) })
}

// scaledIf takes apart "select c (mul x scale) x".
func scaledIf(v *ir.Value, scale float64) (c, x *ir.Value) {
	if v.Type != ir.F32 || v.Op() != ir.OpSelect {
		return nil, nil
	}
	if scaled := v.Arg(1); scaled.Op() == ir.OpMul && scaled.Arg(0) == v.Arg(2) && scaled.Arg(1).Is(ir.FloatBits(ir.F32, scale)) {
		return v.Arg(0), v.Arg(2)
	}
	return nil, nil
}

// rsqrtOperand returns x if v is an estimate of 1/√x with subnormals scaled into
// range and back. The scaling is exact, and reciprocalRoot does not need it.
func rsqrtOperand(v *ir.Value) *ir.Value {
	c, estimate := scaledIf(v, 0x1p12)
	if c == nil || estimate.Op() != ir.OpApprox || ir.Approximation(estimate.Def.Int) != ir.ApproxRsqrt {
		return nil
	}
	if same, x := scaledIf(estimate.Arg(0), 0x1p24); same == c && c.Op() == ir.OpLt && c.Arg(0).Op() == ir.OpAbs &&
		c.Arg(0).Arg(0) == x && c.Arg(1).Is(ir.FloatBits(ir.F32, 0x1p-126)) {
		return x
	}
	return nil
}
