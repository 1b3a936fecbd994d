package math32

import "math"

// halfExps returns eᵃ/2 and e⁻ᵃ/2 for a ≥ 0. The first overflows later than eᵃ.
func halfExps(a float32) (rising, falling float32) {
	f, scale := expReduce(a)
	rising = exp2Estimate(f) * (0.5 * scale)
	return rising, 0.25 * recipEstimate(rising)
}

// Sinh returns the hyperbolic sine of x.
func Sinh(x float32) float32 {
	rising, falling := halfExps(Abs(x))
	y := Copysign(rising-falling, x)
	if Abs(x) < 1 {
		s := x * x
		p := s*2.783925e-06 + 0.00019842635
		p = p*s + 0.008333311
		p = p*s + 0.16666667
		y = p*s*x + x
	}
	return y
}

// Cosh returns the hyperbolic cosine of x.
func Cosh(x float32) float32 {
	rising, falling := halfExps(Abs(x))
	return max(rising+falling, 1)
}

// Tanh returns the hyperbolic tangent of x.
func Tanh(x float32) float32 {
	a := Abs(x)
	y := 1 - 2*recipEstimate(Exp(2*a)+1)
	if a < 0.625 {
		s := a * a
		p := s*-0.005715443 + 0.020649062
		p = p*s - 0.053742997
		p = p*s + 0.13331485
		p = p*s - 0.33333284
		y = p*s*a + a
	}
	return Copysign(y, x)
}

// Past hugeArc, the inverse hyperbolic sine and cosine of a are both ln(2a).
const hugeArc = 0x1p26

// Asinh returns the inverse hyperbolic sine of x.
func Asinh(x float32) float32 {
	a, extra := Abs(x), float32(math.Ln2)
	if a < hugeArc {
		a, extra = a+a*(a/(1+Sqrt(a*a+1))), 0
	}
	return Copysign(Log1p(a)+extra, x)
}

// Acosh returns the inverse hyperbolic cosine of x.
func Acosh(x float32) float32 {
	t, extra := x-1, float32(math.Ln2)
	if t < hugeArc {
		t, extra = t+Sqrt(t*t+2*t), 0
	}
	if x < 1 {
		t = NaN()
	}
	return Log1p(t) + extra
}

// Atanh returns the inverse hyperbolic tangent of x.
func Atanh(x float32) float32 {
	a := Abs(x)
	ratio := 2 * a / (1 - a)
	if a < 0.5 { // where 1-a is inexact, it should only scale a small term
		ratio = a*ratio + 2*a
	}
	return Copysign(0.5*Log1p(ratio), x)
}
