package opt

import "github.com/shoal/shoal/internal/ir"

// divide31 returns x / d for u32 values below 2³¹ and d > 0, by multiplication.
// It pays when d is a constant or the same for a whole launch, since the
// multiplier is then computed only once.
func (b *builder) divide31(x, d *ir.Value) *ir.Value {
	if n, ok := d.Const(); ok && isPowerOfTwo(n) {
		return b.op(ir.OpDiv, x, d)
	}
	shift := b.sub(b.constant(ir.U32, 32), b.op(ir.OpClz, b.opN(ir.OpSub, d, 1)))
	wide := b.conv(ir.U64, d)
	scale := b.op(ir.OpShl, b.constant(ir.U64, 1<<31), shift)
	multiplier := b.conv(ir.U32, b.op(ir.OpDiv, b.add(scale, b.opN(ir.OpSub, wide, 1)), wide))
	return b.op(ir.OpShr, b.op(ir.OpMulHi, b.opN(ir.OpShl, x, 1), multiplier), shift)
}

// shareQuotients makes each remainder from its quotient, which is often wanted too.
func shareQuotients(f *ir.Func) *ir.Func {
	return rewrite(f, func(c *copier, in *ir.Instr) bool {
		if in.Op != ir.OpRem {
			return false
		}
		x, y := c.get(in.Args[0]), c.get(in.Args[1])
		c.bind(in.Results, c.sub(x, c.mul(c.op(ir.OpDiv, x, y), y)))
		return true
	})
}

// useReciprocals multiplies where a launch constant divides numbers of any size. A GPU
// has no instruction for that, and the host computes the reciprocal.
func useReciprocals(f *ir.Func) *ir.Func {
	return rewrite(f, func(c *copier, in *ir.Instr) bool {
		if in.Op != ir.OpDiv && in.Op != ir.OpRem {
			return false
		}
		t, x, y := in.Result().Type, c.get(in.Args[0]), c.get(in.Args[1])
		if !t.IsInteger() || t.Size < 4 || y.Op() == ir.OpConst || !isLaunchConstant(y) || isLaunchConstant(x) {
			return false
		}
		u := t.Unsigned()
		negatedIf := func(sign, v *ir.Value) *ir.Value {
			if !t.IsSigned() {
				return v
			}
			return c.choose(c.opN(ir.OpLt, sign, 0), c.op(ir.OpNeg, v), v)
		}
		n, d := c.conv(u, negatedIf(x, x)), c.conv(u, negatedIf(y, y))
		// The estimate is right, or one too small.
		estimate := c.op(ir.OpMulHi, n, c.op(ir.OpDiv, c.constant(u, -1), d))
		rest := c.sub(n, c.mul(estimate, d))
		right, wrong, sign := rest, c.sub(rest, d), x
		if in.Op == ir.OpDiv {
			right, wrong, sign = estimate, c.opN(ir.OpAdd, estimate, 1), c.op(ir.OpXor, x, y)
		}
		c.bind(in.Results, negatedIf(sign, c.conv(t, c.choose(c.less(rest, d), right, wrong))))
		return true
	})
}
