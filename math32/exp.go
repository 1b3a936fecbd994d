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

// expReduce returns f and a normal power of two such that eˣ = 2^f × scale.
// Usually |f| ≤ ½. Where eˣ is not normal f takes the excess, so that the last
// product overflows or underflows by itself and no caller has a special case.
func expReduce(x float32) (f, scale float32) {
	biased := min(max(x*log2EHi+biasedRounder, biasedRounder-126), biasedRounder+127)
	f = FMA(x, log2EHi, biasedRounder-biased)
	return x*log2ELo + f, pow2(biased)
}

// Exp returns eˣ.
func Exp(x float32) float32 {
	f, scale := expReduce(x)
	return exp2Estimate(f) * scale
}
