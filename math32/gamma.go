package math32

import "math"

// Gamma returns the gamma function of x.
func Gamma(x float32) float32 {
	n := RoundToEven(x)
	z := x - n
	switch {
	case x == 0:
		return 1 / x
	case x > 36:
		return Inf(1)
	case IsNaN(z) || x < 0 && z == 0:
		return NaN()
	case x < -44:
		return Copysign(0, sinPi(x))
	}

	// Step from Γ(1+z) to Γ(n+z). Every factor is exact.
	recip := polynomial(z,
		1.0, 0.5772157, -0.6558782, -0.042003676, 0.16654193, -0.042178307,
		-0.009652044, 0.007102726, -0.0010585613)
	scale := float32(1)
	if Abs(n) > 20 { // the product would overflow while the result is still in range
		scale = 0x1p-64
	}
	product := scale
	if n > 0 {
		for k := float32(1); k < n; k++ {
			product *= z + k
		}
		return product / (scale * recip)
	}
	for k := n; k <= 0; k++ {
		product *= z + k
	}
	return scale / (product * recip)
}

// sinPi returns Sin(π×x).
func sinPi(x float32) float32 {
	halves := RoundToEven(2 * x)
	quadrant := uint32(halves - 4*Floor(halves*0.25))
	return sinInQuadrant((x-0.5*halves)*math.Pi, quadrant)
}

// Lgamma returns the natural logarithm of |Gamma(x)|, and the sign of Gamma(x).
func Lgamma(x float32) (lgamma float32, sign int) {
	switch {
	case IsNaN(x) || IsInf(x, 0):
		return x, 1
	case x <= 0 && x == Trunc(x):
		return Inf(1), 1
	}
	lgamma, sign = lgammaPositive(Abs(x)), 1
	if x > 0 {
		return lgamma, sign
	}
	if x > -0x1p-24 {
		return lgamma, -1
	}
	sin := sinPi(x)
	if sin < 0 {
		sign = -1
	}
	return -Log(Abs(x*sin)*(1/math.Pi)) - lgamma, sign
}

func lgammaPositive(x float32) float32 {
	switch {
	case x < 0.5:
		return lgammaNear1(x) - Log(x)
	case x < 0.75:
		return lgammaNear2(x-1) - Log(x)
	case x < 1.5:
		return lgammaNear1(x - 1)
	case x < 8:
		product := float32(1)
		for ; x >= 3; x-- {
			product *= x - 1
		}
		return lgammaNear2(x-2) + Log(product)
	}
	// Stirling's series.
	const halfLn2Pi = 0.918938533204672742
	r := 1 / x
	return FMA(x-0.5, Log(x)-1, halfLn2Pi-0.5+r*(1.0/12-r*r*(1.0/360)))
}

// lgammaNear1 returns ln Γ(1+z) for z in [-¼, ½]. Adding zero makes ln Γ(1) = +0.
func lgammaNear1(z float32) float32 {
	return 0 + z*polynomial(z,
		-0.5772157, 0.822467, -0.4006828, 0.2705761, -0.2075729, 0.1701028,
		-0.14039397, 0.109529644, -0.12036353, 0.23216616, -0.30515653, 0.15696684)
}

// lgammaNear2 returns ln Γ(2+z) for z in [-½, 1].
func lgammaNear2(z float32) float32 {
	return z * polynomial(z,
		0.42278433, 0.32246703, -0.06735166, 0.020580906, -0.007395508, 0.002894409,
		-0.0011408533, 0.0004627639, -0.0003061445, 0.00022374257, -7.182167e-05)
}
