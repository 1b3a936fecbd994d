package math32

import "math"

// The functions of this file have no rounding error, or only that of their last step.

// Dim returns the larger of x-y and 0.
func Dim(x, y float32) float32 { return max(x-y, 0) }

// Round returns the integer nearest to x, and the one further from zero at a tie.
func Round(x float32) float32 {
	const justUnderHalf = 0.5 - 0x1p-25
	return Trunc(x + Copysign(justUnderHalf, x))
}

// Modf returns the integer and fractional parts of x, both with its sign.
func Modf(x float32) (integer, fraction float32) {
	integer = Trunc(x)
	return integer, Copysign(x-integer, x)
}

// isOrdinary reports whether x is finite and not zero.
func isOrdinary(x float32) bool { return Abs(x) > 0 && Abs(x) <= math.MaxFloat32 }

// Frexp returns a fraction in [½, 1) and a power of two whose product is x. Zero,
// infinities and NaN are returned as they are, with 0.
func Frexp(x float32) (fraction float32, exp int) {
	if !isOrdinary(x) {
		return x, 0
	}
	if Abs(x) < minNormal {
		x, exp = x*0x1p24, -24
	}
	const halfField = exponentBias - 1
	bits := math.Float32bits(x)
	exp += int(bits&infBits>>fractionBits) - halfField
	return math.Float32frombits(bits&^infBits | halfField<<fractionBits), exp
}

// Ldexp returns fraction × 2^exp.
func Ldexp(fraction float32, exp int) float32 {
	fraction, own := Frexp(fraction)
	total := float32(min(max(min(max(exp, -400), 400)+own, -200), 200))
	half := Trunc(0.5 * total)
	// Only the second product can round.
	return fraction * pow2(half+biasedRounder) * pow2(total-half+biasedRounder)
}

// Ilogb returns the binary exponent of x. It is math.MinInt32 for zero, and
// math.MaxInt32 for infinities and NaN.
func Ilogb(x float32) int {
	switch {
	case x == 0:
		return math.MinInt32
	case !isOrdinary(x):
		return math.MaxInt32
	}
	_, exp := Frexp(x)
	return exp - 1
}

// Logb returns the binary exponent of x.
func Logb(x float32) float32 {
	switch {
	case x == 0:
		return Inf(-1)
	case !isOrdinary(x):
		return Abs(x)
	}
	return float32(Ilogb(x))
}

// Nextafter returns the next float32 after x towards y.
func Nextafter(x, y float32) float32 {
	switch {
	case IsNaN(x) || IsNaN(y):
		return NaN()
	case x == y:
		return x
	case x == 0:
		return Copysign(math.SmallestNonzeroFloat32, y)
	case (y > x) == (x > 0):
		return math.Float32frombits(math.Float32bits(x) + 1)
	}
	return math.Float32frombits(math.Float32bits(x) - 1)
}

// Mod returns the remainder of x/y that has the sign of x.
func Mod(x, y float32) float32 {
	a, b := Abs(x), Abs(y)
	if !(a <= math.MaxFloat32 && b > 0) {
		return NaN()
	}
	// Long division. A digit has few enough bits to be right or one too high,
	// and either way what it leaves is exact.
	const digitBits = 21
	for a >= b {
		divisor := b
		if a > b*(2<<digitBits) {
			divisor = Ldexp(b, Ilogb(a)-Ilogb(b)-digitBits)
		}
		a = FMA(-Trunc(a/divisor), divisor, a)
		if a < 0 {
			a += divisor
		}
	}
	return Copysign(a, x)
}

// Remainder returns the IEEE 754 remainder of x/y.
func Remainder(x, y float32) float32 {
	b := Abs(y)
	r := Mod(Abs(x), 2*b) // so that the quotient is even
	if 2*r > b {
		r -= b
		if 2*r >= b {
			r -= b
		}
	}
	return flipSign(r, math.Float32bits(x))
}
