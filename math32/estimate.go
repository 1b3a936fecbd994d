package math32

import "math"

// The compiler replaces a call to one of the four estimates with a GPU's
// approximate instruction, unless the device is exact. Those instructions take
// subnormal operands and results for zero. So do these bodies, which lets tests
// on the host find a caller that forgets it.

func rsqrtEstimate(x float32) float32 { return 1 / Sqrt(flush(x)) }

func recipEstimate(x float32) float32 { return flush(1 / flush(x)) }

func exp2Estimate(x float32) float32 {
	x = min(max(x, -127), 128)
	n := (x + rounder) - rounder
	f := x - n

	// 2^f on [-½, ½], to 2⁻²⁸.
	p := f*0.00015326461 + 0.0013390806
	p = p*f + 0.009618506
	p = p*f + 0.0555036
	p = p*f + 0.24022648
	p = p*f + 0.6931472
	p = p*f + 1

	// 2ⁿ need not be a normal number, but each of two factors is.
	half := n*0.5 + rounder - rounder
	return flush(p * pow2(half+biasedRounder) * pow2(n-half+biasedRounder))
}

func log2Estimate(x float32) float32 {
	const sqrtHalfBits = 0x3f3504f3
	bits := math.Float32bits(x)
	e := int32(bits-sqrtHalfBits) >> fractionBits
	m := math.Float32frombits(bits - uint32(e)<<fractionBits)
	y := log1pSmall(m-1)*math.Log2E + float32(e)
	switch {
	case Abs(x) < minNormal:
		y = Inf(-1)
	case x < 0:
		y = NaN()
	case !(x <= math.MaxFloat32):
		y = x
	}
	return y
}

// flush returns x, or zero of the same sign if x is subnormal.
func flush(x float32) float32 {
	if Abs(x) < minNormal {
		x = Copysign(0, x)
	}
	return x
}

// Rsqrt returns 1/Sqrt(x). On a GPU it is several times faster than that
// expression.
func Rsqrt(x float32) float32 {
	subnormal := Abs(x) < minNormal
	if subnormal {
		x *= 0x1p24
	}
	y := rsqrtEstimate(x)
	if subnormal {
		y *= 0x1p12
	}
	return y
}
