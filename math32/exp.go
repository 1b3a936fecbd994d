package math32

import "math"

// A constant c is split as cHi + cLo, where cHi is a float32.
const (
	log2EHi = 0x1.715476p0
	log2ELo = math.Log2E - log2EHi
)

// biasedRounder is like rounder, but leaves a float32's exponent field.
const biasedRounder = rounder + exponentBias

// pow2 returns 2ⁿ, given n + biasedRounder for an n in [-126, 127].
func pow2(biased float32) float32 {
	return math.Float32frombits(math.Float32bits(biased) << fractionBits)
}

// clampExponent brings n + biasedRounder into pow2's range.
func clampExponent(biased float32) float32 {
	return min(max(biased, biasedRounder-126), biasedRounder+127)
}

// expReduce returns f and a normal power of two such that eˣ = 2^f × scale.
// Usually |f| ≤ ½. Where eˣ is not normal f takes the excess, so that the last
// product overflows or underflows by itself and no caller has a special case.
func expReduce(x float32) (f, scale float32) {
	biased := clampExponent(x*log2EHi + biasedRounder)
	f = FMA(x, log2EHi, biasedRounder-biased)
	return x*log2ELo + f, pow2(biased)
}

// Exp returns eˣ.
func Exp(x float32) float32 {
	f, scale := expReduce(x)
	return exp2Estimate(f) * scale
}

// Exp2 returns 2ˣ.
func Exp2(x float32) float32 { return exp2Sum(x, 0) }

// exp2Sum returns 2 to the power hi+lo, for a tiny lo. It splits hi as expReduce does.
func exp2Sum(hi, lo float32) float32 {
	biased := clampExponent(hi + biasedRounder)
	return exp2Estimate(hi+(biasedRounder-biased)+lo) * pow2(biased)
}

// Expm1 returns eˣ - 1, accurately even where x is near zero.
func Expm1(x float32) float32 {
	const ln2Hi = 0x1.62e43p-1
	clamped := min(max(x, -20), 89) // beyond, the result is -1 or overflows
	biased := clamped*math.Log2E + biasedRounder
	n := biased - biasedRounder
	r := FMA(n, -ln2Hi, clamped) - n*(math.Ln2-ln2Hi)

	// (eʳ - 1 - r) / r² for |r| ≤ ln(2)/2.
	p := r*0.00019764414 + 0.0013932381
	p = p*r + 0.008333543
	p = p*r + 0.041666493
	p = p*r + 0.16666666
	p = p*r + 0.5
	p = p*r*r + r

	half := pow2(biased - 1) // 2ⁿ itself can overflow
	y := 2 * (half*p + (half - 0.5))
	if Abs(x) < 0x1p-25 {
		y = x
	}
	return y
}
