package simd

import "github.com/shoal/shoal/internal/ir"

// idiom computes in fewer instructions what in and its operands do together. It
// returns nil if it cannot.
func (l *lowerer) idiom(in *ir.Instr) *value {
	switch in.Op {
	case ir.OpFMA:
		return l.fused(in)
	case ir.OpSelect:
		if x := rsqrtOperand(in.Result()); x != nil {
			return l.op(ir.OpDiv, l.float(ir.F32, 1), l.op(ir.OpSqrt, l.get(x)))
		}
	}
	return nil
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
// range and back. The scaling is exact, and a true square root does not need it.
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
