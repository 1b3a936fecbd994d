package math32

import "math"

// Pow returns x to the power y. Unlike math.Pow it need not be exact where the
// result is an integer, unless x is a power of two or y is 0, 1 or 2.
func Pow(x, y float32) float32 {
	hi, lo := log2Extended(Abs(x))
	product := y * hi
	rest := y*lo + FMA(y, hi, -product)
	if !(Abs(product) < 256) { // the result is 0, Inf or NaN, and rest may be NaN
		rest = 0
	}
	power := exp2Sum(product, rest)

	integer := Trunc(y) == y
	if integer && Trunc(y*0.5) != y*0.5 {
		power = Copysign(power, x)
	}
	if !integer && x < 0 && !IsInf(x, -1) {
		power = NaN()
	}
	if y == 0 || x == 1 || x == -1 && IsInf(y, 0) {
		power = 1
	}
	if y == 1 {
		power = x
	}
	if y == 2 {
		power = x * x
	}
	return power
}

// log2Extended returns the binary logarithm of x as hi+lo, good to about 30 bits.
func log2Extended(x float32) (hi, lo float32) {
	// log₂(1+f) is 2 log₂(e) atanh(s), where s + sLo = f/(2+f).
	f, e := logReduce(x)
	recip := recipEstimate(2 + f)
	s := f * recip
	sLo := FMA(-s, f, f-2*s) * recip
	square := s * s
	p := square*0.33678082 + 0.41191515
	p = p*square + 0.57707894
	p = p*square + 0.9617967

	linear := FMA(s, 2*log2EHi, e)
	rest := FMA(s, 2*log2EHi, e-linear) + s*(2*log2ELo) + sLo*(square+1)*(2*log2EHi)
	rest = FMA(p*square, s, rest)
	hi = linear + rest
	lo = linear - hi + rest
	if IsInf(e, 0) {
		hi = e
	}
	return hi, lo
}

const minPow10 = -45

var powersOf10 = [...]float32{
	1e-45, 1e-44, 1e-43, 1e-42, 1e-41, 1e-40, 1e-39, 1e-38, 1e-37, 1e-36, 1e-35, 1e-34,
	1e-33, 1e-32, 1e-31, 1e-30, 1e-29, 1e-28, 1e-27, 1e-26, 1e-25, 1e-24, 1e-23, 1e-22,
	1e-21, 1e-20, 1e-19, 1e-18, 1e-17, 1e-16, 1e-15, 1e-14, 1e-13, 1e-12, 1e-11, 1e-10,
	1e-9, 1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1, 1e0, 1e1, 1e2,
	1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14,
	1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22, 1e23, 1e24, 1e25, 1e26,
	1e27, 1e28, 1e29, 1e30, 1e31, 1e32, 1e33, 1e34, 1e35, 1e36, 1e37, 1e38,
}

// Pow10 returns 10ⁿ, correctly rounded.
func Pow10(n int) float32 {
	switch {
	case n < minPow10:
		return 0
	case n >= minPow10+len(powersOf10):
		return Inf(1)
	}
	return powersOf10[n-minPow10]
}

// Cbrt returns the cube root of x.
func Cbrt(x float32) float32 {
	a, scale := Abs(x), float32(1)
	if a < 0x1p-90 { // the residual below must be a normal number
		a, scale = a*0x1p60, 0x1p-20
	}
	y := exp2Estimate(log2Estimate(a) * (1.0 / 3))
	square := y * y
	y += FMA(-square, y, a) * recipEstimate(3*square)
	y = Copysign(y*scale, x)
	if x == 0 || IsInf(x, 0) {
		y = x
	}
	return y
}

// Hypot returns Sqrt(p*p + q*q), without needless overflow or underflow.
func Hypot(p, q float32) float32 {
	large, small := max(Abs(p), Abs(q)), min(Abs(p), Abs(q))
	var scale, unscale float32 = 1, 1
	if large > 0x1p50 {
		scale, unscale = 0x1p-70, 0x1p70
	}
	if large < 0x1p-50 {
		scale, unscale = 0x1p100, 0x1p-100
	}
	large, small = large*scale, small*scale
	y := Sqrt(FMA(large, large, small*small)) * unscale
	if Abs(p) > math.MaxFloat32 || Abs(q) > math.MaxFloat32 {
		y = Inf(1)
	}
	return y
}
