package opt

import (
	"math"

	"github.com/shoal/shoal/internal/ir"
)

// arithmetic expands an op on numbers whose result has type t, or returns nil.
func (e *expander) arithmetic(in *ir.Instr, t *ir.Type, types []*ir.Type, args []value) value {
	switch in.Op {
	case ir.OpConst:
		if t == ir.String {
			return e.stringConstant(in.Str)
		}
		return value{e.constant(t, in.Int)}
	case ir.OpCell, ir.OpSize, ir.OpLocal, ir.OpGroup:
		return value{e.coordinate(in.Op, int(in.Int))}
	case ir.OpEq:
		return value{e.equal(types[0], args[0], args[1])}
	case ir.OpNe:
		return value{e.not(e.equal(types[0], args[0], args[1]))}
	case ir.OpConv:
		return e.convert(t, args[0])
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpNeg, ir.OpMulAdd, ir.OpQuo:
		if t.Kind == ir.KindComplex {
			return e.complexOp(in.Op, args)
		}
	case ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpNot, ir.OpMin, ir.OpMax, ir.OpLt, ir.OpLe, ir.OpMod, ir.OpLsh, ir.OpRsh:
	default:
		return nil
	}
	if !types[0].IsScalar() {
		e.refuse("a kernel cannot apply %s to a %s", in.Op, types[0])
	}
	return value{e.scalarOp(in.Op, mapped(args, func(v value) *ir.Value { return v[0] }))}
}

func (e *expander) coordinate(op ir.Op, axis int) *ir.Value {
	group := int64(e.f.Group[axis])
	switch {
	case op == ir.OpSize:
		return e.param(ir.I64, ir.ParamSize+axis)
	case op == ir.OpCell && group > 0:
		return e.add(e.opN(ir.OpMul, e.coordinate(ir.OpGroup, axis), group), e.coordinate(ir.OpLocal, axis))
	case op != ir.OpCell && group == 0:
		e.refuse("%s needs a Lane kernel", op)
	case op == ir.OpLocal && group == 1:
		return e.i64(0)
	}
	return e.leaf(op, ir.I64, int64(axis))
}

func (e *expander) scalarOp(op ir.Op, args []*ir.Value) *ir.Value {
	x := args[0]
	switch op {
	case ir.OpMulAdd:
		if x.Type.IsFloat() && !e.exact {
			return e.op(ir.OpFMA, args...)
		}
		return e.add(e.mul(x, args[1]), args[2])
	case ir.OpQuo, ir.OpMod:
		if x.Type.IsInteger() {
			e.requireThat(faultDivide, e.opN(ir.OpNe, args[1], 0), e.noRef())
		}
		if op == ir.OpMod {
			return e.op(ir.OpRem, args...)
		}
		return e.op(ir.OpDiv, args...)
	case ir.OpLsh:
		return e.op(ir.OpShl, x, e.shiftCount(args[1]))
	case ir.OpRsh:
		return e.op(ir.OpShr, x, e.shiftCount(args[1]))
	}
	return e.op(op, args...)
}

func (e *expander) shiftCount(n *ir.Value) *ir.Value {
	if n.Type.IsSigned() {
		e.requireThat(faultShift, e.op(ir.OpLe, e.constant(n.Type, 0), n), e.noRef())
	}
	if n.Type.Size == 8 {
		n = e.opN(ir.OpMin, e.conv(ir.U64, n), 64)
	}
	return e.conv(ir.U32, n)
}

func (e *expander) convert(t *ir.Type, x value) value {
	if t.Kind != ir.KindComplex {
		return value{e.conv(t, x[0])}
	}
	if len(x) == 1 { // a real constant given to a type parameter
		return value{e.conv(t.Elem, x[0]), e.constant(t.Elem, 0)}
	}
	return value{e.conv(t.Elem, x[0]), e.conv(t.Elem, x[1])}
}

func (e *expander) complexOp(op ir.Op, args []value) value {
	x := args[0]
	switch op {
	case ir.OpNeg:
		return value{e.op(op, x[0]), e.op(op, x[1])}
	case ir.OpMulAdd:
		return e.complexOp(ir.OpAdd, []value{e.complexOp(ir.OpMul, args[:2]), args[2]})
	case ir.OpQuo:
		// gc divides in complex128, whatever the type.
		t := ir.C128
		if x[0].Type == ir.F32 {
			t = ir.C64
		}
		return e.convert(t, e.complexQuotient(e.convert(ir.C128, x), e.convert(ir.C128, args[1])))
	case ir.OpMul:
		if x[0].Type == ir.F32 && e.exact {
			// gc multiplies in complex128 too, which only an exact device pays for.
			return e.convert(ir.C64, e.complexOp(op, []value{e.convert(ir.C128, x), e.convert(ir.C128, args[1])}))
		}
		y := args[1]
		return value{
			e.scalarOp(ir.OpMulAdd, value{x[0], y[0], e.op(ir.OpNeg, e.mul(x[1], y[1]))}),
			e.scalarOp(ir.OpMulAdd, value{x[0], y[1], e.mul(x[1], y[0])}),
		}
	}
	return value{e.op(op, x[0], args[1][0]), e.op(op, x[1], args[1][1])}
}

// complexQuotient is Smith's division, which scales by the divisor's larger
// part, with the infinities and zeros of C99's annex G, as Go has them.
func (e *expander) complexQuotient(n, m value) value {
	number := func(x float64) *ir.Value { return e.constant(ir.F64, ir.FloatBits(ir.F64, x)) }
	zero, one, inf := number(0), number(1), number(math.Inf(1))
	abs := func(x *ir.Value) *ir.Value { return e.op(ir.OpAbs, x) }
	isInf := func(x *ir.Value) *ir.Value { return e.op(ir.OpEq, abs(x), inf) }
	isNaN := func(x *ir.Value) *ir.Value { return e.op(ir.OpNe, x, x) }
	isFinite := func(z value) *ir.Value { return e.and(e.less(abs(z[0]), inf), e.less(abs(z[1]), inf)) }
	withSign := func(x, sign *ir.Value) *ir.Value {
		return e.choose(e.opN(ir.OpLt, e.pure(ir.OpBitcast, ir.I64, 0, sign), 0), e.op(ir.OpNeg, x), x)
	}
	unit := func(x *ir.Value) *ir.Value { return withSign(e.choose(isInf(x), one, zero), x) }
	scaled := func(scale *ir.Value, n, m value) value { // scale × n × the conjugate of m
		return value{
			e.mul(scale, e.add(e.mul(n[0], m[0]), e.mul(n[1], m[1]))),
			e.mul(scale, e.sub(e.mul(n[1], m[0]), e.mul(n[0], m[1]))),
		}
	}
	pick := func(c *ir.Value, x, y value) value { return value{e.choose(c, x[0], y[0]), e.choose(c, x[1], y[1])} }

	realLarger := e.op(ir.OpLe, abs(m[1]), abs(m[0]))
	bySize := pick(realLarger, m, value{m[1], m[0]})
	ratio := e.op(ir.OpDiv, bySize[1], bySize[0])
	divisor := e.add(bySize[0], e.mul(ratio, bySize[1]))
	q := pick(realLarger,
		value{e.add(n[0], e.mul(n[1], ratio)), e.sub(n[1], e.mul(n[0], ratio))},
		value{e.add(e.mul(n[0], ratio), n[1]), e.sub(e.mul(n[1], ratio), n[0])})
	q = value{e.op(ir.OpDiv, q[0], divisor), e.op(ir.OpDiv, q[1], divisor)}

	return e.either(e.and(isNaN(q[0]), isNaN(q[1])), ir.TypesOf(q), func(undefined bool) []*ir.Value {
		if !undefined {
			return q
		}
		byZero := e.and(e.and(e.op(ir.OpEq, m[0], zero), e.op(ir.OpEq, m[1], zero)), e.not(e.and(isNaN(n[0]), isNaN(n[1]))))
		signed := withSign(inf, m[0])
		r := pick(e.and(e.or(isInf(m[0]), isInf(m[1])), isFinite(n)), scaled(zero, n, mapped(m, unit)), q)
		r = pick(e.and(e.or(isInf(n[0]), isInf(n[1])), isFinite(m)), scaled(inf, mapped(n, unit), m), r)
		return pick(byZero, value{e.mul(signed, n[0]), e.mul(signed, n[1])}, r)
	})
}

// equal compares two values of a comparable type, or a slice or func with zero.
func (e *expander) equal(t *ir.Type, x, y value) *ir.Value {
	switch t.Kind {
	case ir.KindSlice:
		return e.and(e.isNil(x[0], Slice), e.isNil(y[0], Slice))
	case ir.KindFunc:
		return e.op(ir.OpEq, x[0], y[0])
	case ir.KindPointer:
		same := e.and(e.op(ir.OpEq, x[0], y[0]), e.op(ir.OpEq, x[1], y[1]))
		return e.or(same, e.and(e.isNil(x[0], Pointer), e.isNil(y[0], Pointer)))
	case ir.KindString:
		return e.either(e.op(ir.OpEq, x[1], y[1]), []*ir.Type{ir.Bool}, func(sameLength bool) []*ir.Value {
			if !sameLength {
				return value{e.no()}
			}
			return value{e.equalRuns(ir.U8, pointer{e.mem(e.text), x[0]}, pointer{e.mem(e.text), y[0]}, x[1])}
		})[0]
	case ir.KindArray, ir.KindStruct, ir.KindComplex:
		if t.Kind == ir.KindArray && e.of(t).large() {
			return e.equalRuns(t.Elem, pointerOf(x), pointerOf(y), e.i64(t.Len))
		}
		same := e.yes()
		for i := int64(0); i < t.Parts() && t.Size > 0; i++ {
			same = e.and(same, e.equal(t.Part(i), e.extract(t, x, i), e.extract(t, y, i)))
		}
		return same
	}
	return e.op(ir.OpEq, x[0], y[0])
}

func (e *expander) equalRuns(t *ir.Type, p, q pointer, n *ir.Value) *ir.Value {
	return e.repeat(count{lo: e.i64(0), hi: n, step: 1}, value{e.yes()}, func(i *ir.Value, same []*ir.Value) []*ir.Value {
		return value{e.and(same[0], e.equal(t, e.view(t, e.advance(t, p, i)), e.view(t, e.advance(t, q, i))))}
	})[0]
}
