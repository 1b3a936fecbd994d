package simd

import (
	"math"
	"math/bits"
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// op applies an op whose result has the type of its first operand, or is a bool.
func (l *lowerer) op(op ir.Op, args ...*value) *value {
	if op.IsCompare() {
		return l.apply(op, ir.Bool, args...)
	}
	return l.apply(op, args[0].t, args...)
}

func (l *lowerer) opN(op ir.Op, x *value, n int64) *value { return l.op(op, x, l.constant(x.t, n)) }

func (l *lowerer) shift(op ir.Op, x *value, n int64) *value {
	return l.op(op, x, l.constant(ir.U32, n))
}

func (l *lowerer) choose(c, x, y *value) *value { return l.apply(ir.OpSelect, x.t, c, x, y) }

func (l *lowerer) conv(t *ir.Type, x *value) *value { return l.apply(ir.OpConv, t, x) }

// apply gives what ir.Eval does, in each lane. The result is uniform if the operands are.
func (l *lowerer) apply(op ir.Op, t *ir.Type, args ...*value) *value {
	if op.IsCommutative() && args[0].constant {
		args = []*value{args[1], args[0]}
	}
	x, y := args[0], args[len(args)-1]
	switch {
	case !slices.ContainsFunc(args, func(v *value) bool { return !v.constant }):
		in := &ir.Instr{Op: op, Args: []*ir.Value{{Type: x.t}}, Results: []*ir.Value{{Type: t}}}
		return l.constant(t, ir.Eval(in, x.bits, args[min(1, len(args)-1)].bits, y.bits))
	case op == ir.OpAligned, op == ir.OpBitcast:
		return l.as(t, x)
	case op == ir.OpConv:
		return l.convert(t, x)
	case op == ir.OpSelect && t == ir.Bool && args[1].is(1):
		return l.op(ir.OpOr, x, y)
	case op == ir.OpSelect && t == ir.Bool && args[1].is(0) && x.varying:
		return l.without(y, x)
	case op == ir.OpSelect:
		return l.as(t, l.native(op, held(t), held(t), args...))
	case t.IsInteger() && (y.is(0) && slices.Contains(zeroIsNeutral, op) || y.is(1) && op == ir.OpMul):
		return x
	case op == ir.OpMul && t.IsInteger() && y.constant && y.bits > 0 && y.bits&(y.bits-1) == 0:
		return l.shift(ir.OpShl, x, int64(bits.TrailingZeros64(uint64(y.bits))))
	case x.t != held(x.t):
		wide := make([]*value, len(args))
		for i, v := range args {
			wide[i] = l.as(held(v.t), v)
		}
		return l.wrap(t, l.apply(op, held(t), wide...))
	case x.t == ir.Bool && op == ir.OpNe:
		return l.op(ir.OpXor, x, y)
	case x.t == ir.Bool && op == ir.OpEq:
		return l.op(ir.OpNot, l.op(ir.OpXor, x, y))
	case op == ir.OpRem:
		return l.op(ir.OpSub, x, l.op(ir.OpMul, l.op(ir.OpDiv, x, y), y))
	case op == ir.OpDiv && t.IsInteger():
		return l.divide(x, y)
	case op == ir.OpRotl && t.Size == 8:
		if v := l.native(op, t, t, x, l.conv(t, y)); v != nil {
			return v
		}
		return l.expand(op, t, args)
	case (op == ir.OpShl || op == ir.OpShr) && t.Size == 8:
		args = []*value{x, l.conv(ir.U64, y)}
	}
	if v := l.native(op, t, x.t, args...); v != nil {
		return v
	}
	return l.expand(op, t, args)
}

var zeroIsNeutral = []ir.Op{ir.OpAdd, ir.OpSub, ir.OpOr, ir.OpXor, ir.OpShl, ir.OpShr}

func allUniform(values ...*value) bool {
	return !slices.ContainsFunc(values, func(v *value) bool { return v.shape != uniform })
}

// native uses the machine's own instructions, and returns nil if it has none.
// Floats live in vectors even when they are uniform.
func (l *lowerer) native(op ir.Op, t, from *ir.Type, args ...*value) *value {
	same := allUniform(args...)
	if same && (!t.IsFloat() && !from.IsFloat() || t.IsInteger() && t.Size == 8 || from.IsInteger() && from.Size == 8) {
		regs := make([]Reg, len(args))
		for i, v := range args {
			regs[i] = l.scalarOf(v)
		}
		if r := l.m.Scalar(op, t, from, regs...); r != 0 {
			return l.ofScalar(t, r)
		}
		return nil
	}
	all := make([][]Vec, len(args))
	for i, v := range args {
		all[i] = l.vecsOf(v)
	}
	return l.spread(t, same, func(i int) Vec {
		vecs := make([]Vec, len(args))
		for n := range args {
			vecs[n] = all[n][i]
		}
		return l.m.Vector(op, t, from, vecs...)
	})
}

// spread is ofParts for parts that may all be the same. It returns nil if the
// machine has no instructions for them.
func (l *lowerer) spread(t *ir.Type, same bool, part func(i int) Vec) *value {
	first := part(0)
	switch {
	case first == Vec{}:
		return nil
	case same:
		return l.ofSplat(t, first)
	}
	return l.ofParts(t, func(i int) Vec {
		if i == 0 {
			return first
		}
		return part(i)
	})
}

// byLane applies an op to one lane at a time.
func (l *lowerer) byLane(op ir.Op, t *ir.Type, args ...*value) *value {
	return l.eachLane(t, l.mask, args, func(args []*value) *value { return l.apply(op, t, args...) })
}

// wrap cuts a 32-bit integer down to a t.
func (l *lowerer) wrap(t *ir.Type, x *value) *value {
	switch spare := int64(32 - t.Bits()); {
	case t == held(t), t == ir.Ref:
	case t.IsSigned():
		x = l.shift(ir.OpShr, l.shift(ir.OpShl, l.as(ir.I32, x), spare), spare)
	default:
		x = l.opN(ir.OpAnd, x, 1<<t.Bits()-1)
	}
	return l.as(t, x)
}

func (l *lowerer) convert(t *ir.Type, x *value) *value {
	if x.t == t {
		return x
	}
	if x.t.Size < 4 {
		x = l.as(ir.I32, x)
	}
	from := x.t
	switch {
	case !from.IsFloat() && !t.IsFloat():
		if from.Size != held(t).Size {
			x = l.native(ir.OpConv, held(t), from, x)
		}
		return l.wrap(t, x)
	case t.Size < 4:
		lo, hi := int64(0), int64(1)<<t.Bits()-1
		if t.IsSigned() {
			lo, hi = ^(hi >> 1), hi>>1
		}
		return l.as(t, l.opN(ir.OpMin, l.opN(ir.OpMax, l.conv(ir.I32, x), lo), hi))
	}
	if v := l.native(ir.OpConv, t, from, x); v != nil {
		return v
	}
	slow := func() *value { return l.byLane(ir.OpConv, t, x) }
	switch {
	case from == ir.U32 && t == ir.F32: // both halves are exact, so only their sum rounds
		high, low := l.as(ir.I32, l.shift(ir.OpShr, x, 16)), l.as(ir.I32, l.opN(ir.OpAnd, x, 0xffff))
		return l.op(ir.OpFMA, l.conv(t, high), l.float(t, 1<<16), l.conv(t, low))
	case from == ir.U32:
		return l.op(ir.OpAdd, l.conv(t, l.as(ir.I32, l.opN(ir.OpXor, x, 1<<31))), l.float(t, 1<<31))
	case t == ir.U32:
		limit := l.float(from, 1<<31)
		low := l.as(t, l.opN(ir.OpMax, l.conv(ir.I32, x), 0))
		high := l.opN(ir.OpAdd, l.as(t, l.conv(ir.I32, l.op(ir.OpSub, x, limit))), 1<<31)
		return l.choose(l.op(ir.OpLe, limit, x), high, low)
	case allUniform(x):
		return l.convertUnsigned(t, x)
	case t.IsFloat():
		return l.mostly(t, l.isSmall(x), func() *value { return l.conv(t, l.conv(ir.I32, x)) }, slow)
	}
	return l.mostly(t, l.op(ir.OpLt, l.op(ir.OpAbs, x), l.float(from, 1<<31)), func() *value {
		n := l.conv(ir.I32, x)
		if !t.IsSigned() {
			n = l.opN(ir.OpMax, n, 0)
		}
		return l.conv(t, n)
	}, slow)
}

// isSmall reports whether a 64-bit integer is also an i32.
func (l *lowerer) isSmall(x *value) *value {
	if x.t.IsSigned() {
		x = l.as(ir.U64, l.opN(ir.OpAdd, x, 1<<31))
		return l.opN(ir.OpEq, l.shift(ir.OpShr, x, 32), 0)
	}
	return l.opN(ir.OpEq, l.shift(ir.OpShr, x, 31), 0)
}

// convertUnsigned converts from or to a u64 by way of an i64.
func (l *lowerer) convertUnsigned(t *ir.Type, x *value) *value {
	if t.IsFloat() {
		signed := l.as(ir.I64, x)
		half := l.conv(t, l.as(ir.I64, l.op(ir.OpOr, l.shift(ir.OpShr, x, 1), l.opN(ir.OpAnd, x, 1))))
		return l.choose(l.opN(ir.OpLt, signed, 0), l.op(ir.OpAdd, half, half), l.conv(t, signed))
	}
	limit := l.float(x.t, 1<<63)
	low := l.as(t, l.opN(ir.OpMax, l.conv(ir.I64, x), 0))
	high := l.opN(ir.OpAdd, l.as(t, l.conv(ir.I64, l.op(ir.OpSub, x, limit))), math.MinInt64)
	return l.choose(l.op(ir.OpLe, limit, x), high, low)
}

// expand builds from simpler ops one that the machine lacks.
func (l *lowerer) expand(op ir.Op, t *ir.Type, args []*value) *value {
	x, y := args[0], args[len(args)-1]
	width := int64(x.t.Bits())
	// halves returns the lower and the upper half of each field of 2n bits.
	halves := func(x *value, n int64) (low, high *value) {
		fields := int64(math.MaxUint64 / (uint64(1)<<n + 1))
		return l.opN(ir.OpAnd, x, fields), l.opN(ir.OpAnd, l.shift(ir.OpShr, x, n), fields)
	}
	switch op {
	case ir.OpNeg:
		return l.op(ir.OpSub, l.constant(t, 0), x)
	case ir.OpMin:
		return l.choose(l.op(ir.OpLt, x, y), x, y)
	case ir.OpMax:
		return l.choose(l.op(ir.OpLt, x, y), y, x)
	case ir.OpShr: // of a signed integer
		sign := l.choose(l.opN(ir.OpLt, x, 0), l.constant(t, -1), l.constant(t, 0))
		return l.op(ir.OpXor, l.as(t, l.op(ir.OpShr, l.as(t.Unsigned(), l.op(ir.OpXor, x, sign)), y)), sign)
	case ir.OpRotl:
		n := l.opN(ir.OpAnd, y, width-1)
		return l.op(ir.OpOr, l.op(ir.OpShl, x, n), l.op(ir.OpShr, x, l.op(ir.OpSub, l.constant(ir.U32, width), n)))
	case ir.OpClz:
		for n := int64(1); n < width; n *= 2 {
			x = l.op(ir.OpOr, x, l.shift(ir.OpShr, x, n))
		}
		return l.apply(ir.OpPopcount, t, l.op(ir.OpNot, x))
	case ir.OpReverse:
		for n := int64(1); n < width; n *= 2 {
			low, high := halves(x, n)
			x = l.op(ir.OpOr, l.shift(ir.OpShl, low, n), high)
		}
		return x
	}
	panic("simd: no way to compute " + op.String() + " of " + x.t.String())
}
