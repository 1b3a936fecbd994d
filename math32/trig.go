package math32

import "math"

// π/2 in three float32s. All are positive, which keeps the sign of a zero angle.
const (
	halfPiHi  = 0x1.921fb4p0
	halfPiMid = 0x1.4442dp-24
	halfPiLo  = 0x1.846988p-48
)

// trigReduce returns r, at most a little over π/4 in magnitude, such that
// x = r + quadrant×π/2 modulo 2π. Only quadrant's low two bits count.
func trigReduce(x float32) (r float32, quadrant uint32) {
	rounded := x*(2/math.Pi) + rounder
	n := rounded - rounder
	r = FMA(n, -halfPiHi, x)
	r = FMA(n, -halfPiMid, r)
	r = FMA(n, -halfPiLo, r)
	quadrant = math.Float32bits(rounded)
	if Abs(x) >= 0x1p16 {
		r, quadrant = trigReduceLarge(x)
	}
	return r, quadrant
}

// twoOverPi is 2/π in binary, with the point after the first word.
var twoOverPi = [8]uint32{0, 0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab}

// trigReduceLarge is trigReduce for |x| ≥ 1, after Payne and Hanek: of x × 2/π
// it computes only the 64 bits that start two places before the point.
func trigReduceLarge(x float32) (r float32, quadrant uint32) {
	xBits := math.Float32bits(x)
	m := uint64(xBits&fractionMask | 1<<fractionBits)

	// Earlier bits of 2/π than these add only whole turns.
	first := xBits>>fractionBits&0xff - (exponentBias + fractionBits + 2 - 32)
	word, shift := first/32, first%32
	turns := m*twoOverPiAt(word, shift)<<32 + m*twoOverPiAt(word+1, shift) + m*twoOverPiAt(word+2, shift)>>32

	quadrant = uint32((turns + 1<<61) >> 62)
	fraction := int64(turns << 2)
	hi := float32(fraction >> 1) // halved, so that rounding up cannot overflow
	lo := float32(fraction>>1 - int64(hi))
	r = FMA(hi, halfPiHi, hi*halfPiMid+lo*halfPiHi) * 0x1p-63
	if x < 0 {
		r, quadrant = -r, -quadrant
	}
	return r + (x - x), quadrant // NaN if x is infinite
}

// twoOverPiAt returns the 32 bits of twoOverPi that start shift bits into a word.
func twoOverPiAt(word, shift uint32) uint64 {
	pair := uint64(twoOverPi[word%8])<<32 | uint64(twoOverPi[(word+1)%8])
	return pair << shift >> 32
}

// sincosSmall returns the sine and cosine of an r in [-0.795, 0.795].
func sincosSmall(r float32) (sin, cos float32) {
	s := r * r
	p := s*-0.00019506796 + 0.008332102
	p = p*s - 0.16666654
	cube := s*r + 0 // never -0, or the sine of -0 would be +0
	q := s*2.4429422e-05 - 0.0013887294
	q = q*s + 0.041666646
	q = q*s - 0.5
	return p*cube + r, q*s + 1
}

// sinInQuadrant returns the sine of r + quadrant×π/2.
func sinInQuadrant(r float32, quadrant uint32) float32 {
	y, cos := sincosSmall(r)
	if quadrant&1 != 0 {
		y = cos
	}
	return flipSign(y, quadrant<<30)
}

// Sin returns the sine of x radians.
func Sin(x float32) float32 { return sinInQuadrant(trigReduce(x)) }

// Cos returns the cosine of x radians.
func Cos(x float32) float32 {
	r, quadrant := trigReduce(x)
	return sinInQuadrant(r, quadrant+1)
}

// Sincos returns Sin(x) and Cos(x), in little more time than one of them.
func Sincos(x float32) (sin, cos float32) {
	r, quadrant := trigReduce(x)
	sin, cos = sincosSmall(r)
	if quadrant&1 != 0 {
		sin, cos = cos, -sin
	}
	return flipSign(sin, quadrant<<30), flipSign(cos, quadrant<<30)
}

// Tan returns the tangent of x radians.
func Tan(x float32) float32 {
	r, quadrant := trigReduce(x)
	s := r * r
	p := s*0.00963978 + 0.002692012
	p = p*s + 0.024695601
	p = p*s + 0.0533373
	p = p*s + 0.13339688
	p = p*s + 0.33333123
	y := p*s*r + r
	if quadrant&1 != 0 {
		y = recipEstimate(-y)
	}
	return y
}
