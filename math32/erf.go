package math32

import "math"

// Erfc returns the complementary error function of x.
func Erfc(x float32) float32 {
	a := min(Abs(x), 10.1) // beyond, the result rounds to zero
	square := a * a
	f, scale := expReduce(-square)
	f += FMA(a, -a, square) * math.Log2E
	y := scaledErfc(a) * exp2Estimate(f) * scale
	if x < 0 {
		y = 2 - y
	}
	return y
}

// scaledErfc returns exp(a²) × erfc(a) for a in [0, 10.1].
func scaledErfc(a float32) float32 {
	// One Newton step for t = 1/(a+2) also undoes the rounding of that sum.
	t := recipEstimate(a + 2)
	t += t * FMA(-a, t, 1-2*t)
	q := a * t

	// (a+2) × the result, to 2⁻²⁷.
	p := q*0.069577396 - 0.32466614
	p = p*q + 0.5270102
	p = p*q - 0.33598548
	p = p*q + 0.17862521
	p = p*q - 0.2449919
	p = p*q - 0.18711475
	p = p*q + 0.42220852
	p = p*q + 0.97303057
	p = p*q - 2.5135179
	p = p*q + 2
	return p * t
}
