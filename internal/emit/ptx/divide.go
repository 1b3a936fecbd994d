package ptx

import (
	"math/big"
	"math/bits"

	"github.com/shoal/shoal/internal/ir"
)

// divide prints a div or rem. PTX leaves the remainder of a negative number and
// the quotient that overflows to the machine, so signs are handled here.
func (e *emitter) divide(op ir.Op, dividend, divisor *ir.Value) string {
	t, x := dividend.Type, e.register(dividend)
	if n, ok := divisor.Const(); ok && n != 0 {
		quotient := e.divideByConstant(t, x, n)
		if op == ir.OpDiv {
			return quotient
		}
		return e.calc(t, "sub"+typed(t), x, e.calc(t, "mul.lo"+typed(t), quotient, e.name(divisor)))
	}
	y := e.register(divisor)
	if !t.IsSigned() {
		return e.divideUnsigned(op, t, x, y)
	}
	size := e.divideUnsigned(op, t.Unsigned(), e.calc(t, "abs"+typed(t), x), e.calc(t, "abs"+typed(t), y))
	sign := x
	if op == ir.OpDiv {
		sign = e.calc(t, "xor"+untyped(t), x, y)
	}
	return e.choose(t, e.compare("lt", t, sign, "0"), e.negate(t, size), size)
}

// divideUnsigned skips the long 64-bit routine when both operands are small.
func (e *emitter) divideUnsigned(op ir.Op, t *ir.Type, x, y string) string {
	if t.Size < 8 {
		return e.calc(t, op.String()+".u32", x, y)
	}
	result, long, done := e.temp(t), e.newLabel(), e.newLabel()
	xLo, xHi := e.halves(x)
	yLo, yHi := e.halves(y)
	e.branchIf(e.compare("ne", ir.U32, e.calc(ir.U32, "or.b32", xHi, yHi), "0"), long)
	e.op("cvt.u64.u32", result, e.divideUnsigned(op, ir.U32, xLo, yLo))
	e.op("bra", done)
	e.place(long)
	e.op(op.String()+".u64", result, x, y)
	e.place(done)
	return result
}

// divideByConstant multiplies and shifts, which the assembler would not do.
func (e *emitter) divideByConstant(t *ir.Type, x string, n int64) string {
	if t.Size < 4 {
		t = ir.I32 // which holds every small integer
	}
	if t.IsSigned() && n < 0 {
		return e.negate(t, e.divideByPositive(t, x, -uint64(n)))
	}
	return e.divideByPositive(t, x, uint64(n))
}

func (e *emitter) divideByPositive(t *ir.Type, x string, d uint64) string {
	add := func(x, y string) string { return e.calc(t, "add"+typed(t), x, y) }
	shift := func(as *ir.Type, x string, n int) string { return e.calc(t, "shr"+typed(as), x, number(n)) }
	if d&(d-1) == 0 {
		n := bits.TrailingZeros64(d)
		if t.IsSigned() { // add d-1 to a negative x, to round towards zero
			x = add(x, shift(t.Unsigned(), shift(t, x, t.Bits()-1), t.Bits()-n))
		}
		return shift(t, x, n)
	}
	r := reciprocalOf(t, d)
	high := e.calc(t, "mul.hi"+typed(t), x, immediate(t, r.factor))
	switch {
	case t.IsSigned():
		if r.wrapped {
			high = add(high, x)
		}
		return add(shift(t, high, r.shift), shift(t.Unsigned(), x, t.Bits()-1))
	case r.wrapped: // (x + high) / 2, without overflow
		return shift(t, add(shift(t, e.calc(t, "sub"+typed(t), x, high), 1), high), r.shift-1)
	}
	return shift(t, high, r.shift)
}

// A reciprocal is 2^(width+shift) / d, rounded up.
type reciprocal struct {
	factor  int64
	wrapped bool // it is too large for its type, and factor is 2^width less
	shift   int
}

// reciprocalOf returns the smallest reciprocal whose error, times any number of
// type t, stays below one. d is no power of two.
func reciprocalOf(t *ir.Type, d uint64) reciprocal {
	magnitude := t.Bits()
	if t.IsSigned() {
		magnitude--
	}
	one := big.NewInt(1)
	for shift := 0; ; shift++ {
		scale := t.Bits() + shift
		factor, rest := new(big.Int).QuoRem(new(big.Int).Lsh(one, uint(scale)), new(big.Int).SetUint64(d), new(big.Int))
		if excess := d - rest.Uint64(); bits.Len64(excess-1) <= scale-magnitude {
			wrapped := factor.Add(factor, one).BitLen() > magnitude
			low := factor.SetBit(factor, t.Bits(), 0).Uint64()
			return reciprocal{ir.Canonical(t, int64(low)), wrapped, shift}
		}
	}
}
