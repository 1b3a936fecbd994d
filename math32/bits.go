package math32

import "math"

// The layout of a float32.
const (
	signBit      = 1 << 31
	fractionBits = 23
	fractionMask = 1<<fractionBits - 1
	exponentBias = 127
	infBits      = 0x7f800000
	nanBits      = 0x7fc00000
	minNormal    = 0x1p-126
)

// Adding rounder to a number below 2²² in magnitude rounds it to an integer and
// leaves that integer, in two's complement, in the sum's low bits. That is much
// faster on a GPU than a conversion each way.
const rounder = 0x1.8p23

// Inf returns positive infinity if sign >= 0, and negative infinity otherwise.
func Inf(sign int) float32 {
	bits := uint32(infBits)
	if sign < 0 {
		bits |= signBit
	}
	return math.Float32frombits(bits)
}

// NaN returns a quiet "not a number".
func NaN() float32 { return math.Float32frombits(nanBits) }

// IsNaN reports whether x is "not a number".
func IsNaN(x float32) bool { return x != x }

// IsInf reports whether x is positive infinity (sign > 0), negative infinity
// (sign < 0) or either (sign == 0).
func IsInf(x float32, sign int) bool {
	return sign >= 0 && x > math.MaxFloat32 || sign <= 0 && x < -math.MaxFloat32
}

// Signbit reports whether x is negative or negative zero.
func Signbit(x float32) bool { return math.Float32bits(x)&signBit != 0 }

// Abs returns the absolute value of x.
func Abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ signBit) }

// Copysign returns the magnitude of x with the sign of sign.
func Copysign(x, sign float32) float32 {
	return math.Float32frombits(math.Float32bits(x)&^signBit | math.Float32bits(sign)&signBit)
}

// flipSign returns -x if the top bit of bits is set, and x otherwise.
func flipSign(x float32, bits uint32) float32 {
	return math.Float32frombits(math.Float32bits(x) ^ bits&signBit)
}

// Max returns the larger of x and y. It differs from the built-in max, which is
// faster, only in that +Inf wins over NaN.
func Max(x, y float32) float32 {
	larger := max(x, y)
	if IsInf(x, 1) || IsInf(y, 1) {
		larger = Inf(1)
	}
	return larger
}

// Min returns the smaller of x and y. It differs from the built-in min, which is
// faster, only in that -Inf wins over NaN.
func Min(x, y float32) float32 {
	smaller := min(x, y)
	if IsInf(x, -1) || IsInf(y, -1) {
		smaller = Inf(-1)
	}
	return smaller
}
