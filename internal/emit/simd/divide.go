package simd

import (
	"math/bits"

	"github.com/shoal/shoal/internal/ir"
)

func (l *lowerer) divide(x, y *value) *value {
	t := x.t
	if y.constant && y.bits > 0 && y.bits&(y.bits-1) == 0 {
		if t.IsSigned() { // round towards zero
			x = l.op(ir.OpAdd, x, l.opN(ir.OpAnd, l.shift(ir.OpShr, x, int64(t.Bits()-1)), y.bits-1))
		}
		return l.shift(ir.OpShr, x, int64(bits.TrailingZeros64(uint64(y.bits))))
	}
	if allUniform(x, y) {
		return l.native(ir.OpDiv, t, t, x, y)
	}
	if t.Size == 8 {
		return l.divideLong(x, y)
	}
	if allUniform(y) {
		return l.divideAll(x, y)
	}
	// A float64 quotient of 32-bit integers is never rounded up to the next integer.
	q := l.conv(t, l.op(ir.OpDiv, l.conv(ir.F64, x), l.conv(ir.F64, y)))
	if t.IsSigned() {
		q = l.choose(l.opN(ir.OpEq, y, -1), l.op(ir.OpNeg, x), q) // which wraps
	}
	return q
}

// once runs prepare where y is defined, if that is outside the pack's code.
func (l *lowerer) once(y *value, prepare func()) {
	if y.constant || y.born != 0 {
		prepare()
	} else {
		l.At(y.at, prepare)
	}
}

// divideLong divides 64-bit integers, in floats if they are well within a float64's digits.
func (l *lowerer) divideLong(x, y *value) *value {
	// The low bits of a float64 near this are an integer.
	const rounder, roundersBits = 0x1.8p52, 0x4338 << 48
	t := x.t
	number := func(x float64) *value { return l.float(ir.F64, x) }
	toFloat := func(v *value) *value {
		return l.op(ir.OpSub, l.as(ir.F64, l.opN(ir.OpOr, v, roundersBits)), number(rounder))
	}
	toNearest := func(v *value) *value {
		return l.opN(ir.OpSub, l.as(t, l.op(ir.OpAdd, v, number(rounder))), roundersBits)
	}
	small := l.opN(ir.OpEq, l.shift(ir.OpShr, l.as(ir.U64, l.op(ir.OpOr, x, y)), 48), 0)
	if !allUniform(y) {
		return l.either(t, small,
			func() *value { return toNearest(l.op(ir.OpFloor, l.op(ir.OpDiv, toFloat(x), toFloat(y)))) },
			func() *value { return l.byLane(ir.OpDiv, t, x, y) })
	}
	// (x + ½)/y - ½ is nearer to the quotient than to any other integer, by more than it can err.
	var reciprocal, offset *value
	l.once(y, func() {
		reciprocal = l.op(ir.OpDiv, number(1), toFloat(y))
		offset = l.op(ir.OpFMA, reciprocal, number(0.5), number(-0.5))
	})
	return l.either(t, small,
		func() *value { return toNearest(l.op(ir.OpFMA, toFloat(x), reciprocal, offset)) },
		func() *value { return l.divideAll(x, y) })
}

// divideAll divides every lane by one number, whose reciprocal gives a quotient
// that is at most one too small.
func (l *lowerer) divideAll(x, y *value) *value {
	t, u := x.t, x.t.Unsigned()
	magnitude := func(v *value) *value {
		if t.IsSigned() {
			v = l.op(ir.OpMax, v, l.op(ir.OpNeg, v))
		}
		return l.as(u, v)
	}
	var d, reciprocal *value
	l.once(y, func() {
		d = magnitude(y)
		reciprocal = l.op(ir.OpDiv, l.constant(u, -1), d)
	})
	n := magnitude(x)
	q := l.op(ir.OpMulHi, n, reciprocal)
	q = l.as(t, l.choose(l.op(ir.OpLt, l.op(ir.OpSub, n, l.op(ir.OpMul, q, d)), d), q, l.opN(ir.OpAdd, q, 1)))
	if t.IsSigned() {
		q = l.choose(l.opN(ir.OpLt, l.op(ir.OpXor, x, y), 0), l.op(ir.OpNeg, q), q)
	}
	return q
}
