package math32

import "math"

// asinReduced returns Asin(a) if a ≤ ½, and otherwise half of Acos(a).
func asinReduced(a float32) float32 {
	s := a * a
	if a > 0.5 {
		s = 0.5 - 0.5*a
		a = Sqrt(s)
	}
	p := s*0.042211797 + 0.024152093
	p = p*s + 0.04547604
	p = p*s + 0.07495252
	p = p*s + 0.16666754
	return p*s*a + a
}

// complement returns π/2 - angle.
func complement(angle float32) float32 { return halfPiHi - (angle - halfPiMid) }

// Asin returns the arcsine of x, in radians.
func Asin(x float32) float32 {
	y := asinReduced(Abs(x))
	if Abs(x) > 0.5 {
		y = halfPiHi - 2*y + halfPiMid
	}
	return Copysign(y, x)
}

// Acos returns the arccosine of x, in radians.
func Acos(x float32) float32 {
	reduced := asinReduced(Abs(x))
	y := complement(Copysign(reduced, x))
	if x > 0.5 {
		y = 2 * reduced
	}
	if x < -0.5 {
		y = 2 * complement(reduced)
	}
	return y
}

// atanSmall returns the arctangent of an a in [0, 1].
func atanSmall(a float32) float32 {
	s := a * a
	p := s*0.0029203598 - 0.01636652
	p = p*s + 0.043209426
	p = p*s - 0.075519934
	p = p*s + 0.10665893
	p = p*s - 0.14211024
	p = p*s + 0.19993769
	p = p*s - 0.33333153
	return p*s*a + a
}

// Atan returns the arctangent of x, in radians.
func Atan(x float32) float32 {
	a := Abs(x)
	steep := a > 1
	if steep {
		a = recipEstimate(a)
	}
	y := atanSmall(a)
	if steep {
		y = complement(y)
	}
	return Copysign(y, x)
}

// Atan2 returns the arctangent of y/x, in the quadrant that their signs give.
func Atan2(y, x float32) float32 {
	small, large := min(Abs(x), Abs(y)), max(Abs(x), Abs(y))
	slope := small / large
	if large == 0 {
		slope = 0
	}
	if small > math.MaxFloat32 {
		slope = 1
	}
	angle := atanSmall(slope)
	if Abs(y) > Abs(x) {
		angle = complement(angle)
	}
	if Signbit(x) {
		angle = 2 * complement(0.5*angle)
	}
	return Copysign(angle, y)
}
