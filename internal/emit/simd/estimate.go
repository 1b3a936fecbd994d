package simd

import (
	"math"

	"github.com/shoal/shoal/internal/ir"
)

// approximate is at least as accurate as a GPU's instruction.
func (l *lowerer) approximate(f ir.Approximation, x *value) *value {
	number := func(x float64) *value { return l.float(ir.F32, x) }
	flush := func(x *value) *value {
		return l.choose(l.isTiny(x), l.as(ir.F32, l.opN(ir.OpAnd, l.as(ir.U32, x), 1<<31)), x)
	}
	polynomial := func(x *value, coefficients ...float64) *value {
		sum := number(coefficients[0])
		for _, c := range coefficients[1:] {
			sum = l.op(ir.OpFMA, sum, x, number(c))
		}
		return sum
	}
	switch f {
	case ir.ApproxRsqrt:
		return l.reciprocalRoot(flush(x))
	case ir.ApproxRecip:
		return flush(l.op(ir.OpDiv, number(1), flush(x)))
	case ir.ApproxExp2:
		powerOf := func(fraction *value) *value {
			return polynomial(fraction, 0.00015326461, 0.0013390806, 0.009618506, 0.0555036, 0.24022648, 0.6931472, 1)
		}
		orZero := func(power *value) *value { return l.choose(l.op(ir.OpLt, x, number(-126)), number(0), power) }
		if fraction := l.mapParts(x, x, func(x, _ Vec) Vec { return l.m.Fraction(x) }); fraction != nil {
			return orZero(l.mapParts(powerOf(fraction), l.op(ir.OpSub, x, fraction), l.m.Scale))
		}
		anywhere := func() *value {
			// Adding this leaves the nearest integer in the low bits.
			const rounder = 0x1.8p23
			x := l.op(ir.OpMin, x, number(128))
			rounded := l.op(ir.OpAdd, x, number(rounder))
			power := powerOf(l.op(ir.OpSub, x, l.op(ir.OpSub, rounded, number(rounder))))
			scaled := l.as(ir.F32, l.op(ir.OpAdd, l.as(ir.U32, power), l.shift(ir.OpShl, l.as(ir.U32, rounded), 23)))
			return orZero(l.op(ir.OpFMA, x, number(0), scaled)) // which keeps a NaN
		}
		if allUniform(x) {
			return anywhere()
		}
		// Package math32 has nearly always taken the integer off already.
		return l.mostly(ir.F32, l.op(ir.OpLe, l.op(ir.OpAbs, x), number(0.5)), func() *value { return powerOf(x) }, anywhere)
	}
	// x is m×2^e with m within √2 of 1, and log m is 2 atanh((m-1)/(m+1)).
	const sqrtHalfBits, c = 0x3f3504f3, 2 * math.Log2E
	word := l.as(ir.I32, x)
	e := l.shift(ir.OpShr, l.opN(ir.OpSub, word, sqrtHalfBits), 23)
	m := l.as(ir.F32, l.op(ir.OpSub, word, l.shift(ir.OpShl, e, 23)))
	s := l.op(ir.OpDiv, l.op(ir.OpSub, m, number(1)), l.op(ir.OpAdd, m, number(1)))
	y := l.op(ir.OpFMA, s, polynomial(l.op(ir.OpMul, s, s), c/9, c/7, c/5, c/3, c), l.conv(ir.F32, e))
	return l.logOfSpecials(x, y)
}

func (l *lowerer) estimate(f ir.Approximation, x *value) *value {
	return l.mapParts(x, x, func(x, _ Vec) Vec { return l.m.Estimate(f, x) })
}

// shortfall returns 1 - x×y.
func (l *lowerer) shortfall(x, y *value) *value {
	one := l.vecsOf(l.float(ir.F32, 1))[0]
	return l.mapParts(x, y, func(x, y Vec) Vec { return l.m.Fused(ir.F32, x, y, one, true, false) })
}

// reciprocal is for an x far from zero and infinity. One step of Newton's method
// is quicker than the divider.
func (l *lowerer) reciprocal(x *value) *value {
	y := l.estimate(ir.ApproxRecip, x)
	if y == nil {
		return l.op(ir.OpDiv, l.float(ir.F32, 1), x)
	}
	return l.op(ir.OpFMA, y, l.shortfall(x, y), y)
}

func (l *lowerer) reciprocalRoot(x *value) *value {
	y := l.estimate(ir.ApproxRsqrt, x)
	if y == nil {
		return l.op(ir.OpDiv, l.float(ir.F32, 1), l.op(ir.OpSqrt, x))
	}
	refined := l.op(ir.OpFMA, l.op(ir.OpMul, y, l.float(ir.F32, 0.5)), l.shortfall(l.op(ir.OpMul, x, y), y), y)
	return l.choose(l.op(ir.OpEq, refined, refined), refined, y) // zero and infinity make a NaN
}

// roughLog2 is log2 to within a tenth, and nearest to the same integer.
func (l *lowerer) roughLog2(x *value) *value {
	// The bits of a float are its logarithm, with straight lines between powers of two.
	const sqrt2 = 0x3fb504f3
	y := l.op(ir.OpFMA, l.conv(ir.F32, l.opN(ir.OpSub, l.as(ir.I32, x), sqrt2)), l.float(ir.F32, 0x1p-23), l.float(ir.F32, 0.5))
	return l.logOfSpecials(x, y)
}

// logOfSpecials replaces y unless x is positive, normal and finite.
func (l *lowerer) logOfSpecials(x, y *value) *value {
	const leastNormal, infinity = 0x00800000, 0x7f800000
	usual := l.opN(ir.OpLt, l.opN(ir.OpSub, l.as(ir.U32, x), leastNormal), infinity-leastNormal)
	replaced := func() *value {
		y := l.choose(l.op(ir.OpLe, x, l.float(ir.F32, math.MaxFloat32)), y, x)
		y = l.choose(l.op(ir.OpLt, x, l.float(ir.F32, 0)), l.float(ir.F32, math.NaN()), y)
		return l.choose(l.isTiny(x), l.float(ir.F32, math.Inf(-1)), y)
	}
	if allUniform(x) {
		return replaced()
	}
	return l.mostly(ir.F32, usual, func() *value { return y }, replaced)
}

func (l *lowerer) isTiny(x *value) *value {
	return l.op(ir.OpLt, l.op(ir.OpAbs, x), l.float(ir.F32, 0x1p-126))
}

// mapParts applies f to each Vec of values that have 32 bits, or once if they are
// uniform. It returns nil if f has no instructions.
func (l *lowerer) mapParts(x, y *value, f func(x, y Vec) Vec) *value {
	xs, ys := l.vecsOf(x), l.vecsOf(y)
	return l.spread(x.t, allUniform(x, y), func(i int) Vec { return f(xs[i], ys[i]) })
}
