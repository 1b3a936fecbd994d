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

// Erf returns the error function of x.
func Erf(x float32) float32 {
	if Abs(x) < 1 {
		s := x * x
		p := s*7.806903e-05 - 0.0007997853
		p = p*s + 0.005187162
		p = p*s - 0.026853347
		p = p*s + 0.11283579
		p = p*s - 0.37612626
		p = p*s + 0.12837917
		return p*x + x
	}
	return Copysign(1-Erfc(Abs(x)), x)
}

// Erfinv returns the inverse of Erf.
func Erfinv(x float32) float32 { return x * erfinvRatio(FMA(-x, x, 1)) }

// Erfcinv returns the inverse of Erfc, accurately even where x is near zero.
func Erfcinv(x float32) float32 { return (1 - x) * erfinvRatio(x*(2-x)) }

// erfinvRatio returns Erfinv(x)/x, given 1-x².
func erfinvRatio(gap float32) float32 {
	w := -Log(gap)
	if w < 4 {
		return polynomial(w-2,
			1.3772153, 0.24976808, -0.0019685149, -0.0016922684, 0.00021633941, 7.767366e-06,
			-5.014771e-06, 2.311141e-07, 8.338354e-08)
	}
	root := Sqrt(w)
	switch {
	case root < 4:
		return polynomial(root-3,
			2.8329768, 1.0016749, 0.009445455, -0.007636146, 0.005682756, -0.0036008016,
			0.0014997195, -5.748935e-05, -0.00032334923, 0.00012186976)
	case gap == 0:
		return Inf(1)
	}
	return root + polynomial(root-7,
		-0.13098018, 0.00859626, -0.0005132529, 5.394192e-06, 6.4174737e-06, -1.2972664e-06,
		2.3336939e-07, -9.4483504e-08, 1.6111256e-08)
}
