package rand

import (
	"math"
	"math/bits"
)

// Normal values come from the Box–Muller transform: a point at a uniform angle and
// at the radius √(−2 ln u). The library's logarithms and sines differ in their last
// bits between devices, so these are series in the operations that IEEE 754 fixes.
// Each product is converted, which stops it from being fused. Any change here
// changes users' streams.

type float interface{ float32 | float64 }

// normalPair32 takes u to be (radius|1)/2³², and the angle from the other word.
func normalPair32(radius, angle uint32) (x, y float32) {
	zeros := bits.LeadingZeros32(radius | 1)
	// u is 2^-halvings × (1+offset). The offset is found in integers, so that it
	// keeps its precision as u nears 1.
	scaled := (radius | 1) << zeros
	offset, halvings := -float32(float32(-scaled)*0x1p-32), int32(zeros)
	if scaled < 0xB504F334 { // √½
		offset, halvings = float32(float32(scaled<<1)*0x1p-32), halvings+1
	}
	length := float32(math.Sqrt(float64(squaredRadius(offset, float32(halvings), 5))))
	x, y = direction(float32(angle<<3|4)*(math.Pi/4*0x1p-32), angle>>29, 5)
	return float32(length * x), float32(length * y)
}

// normalPair64 is normalPair32 with twice the bits.
func normalPair64(radius, angle uint64) (x, y float64) {
	zeros := bits.LeadingZeros64(radius | 1)
	scaled := (radius | 1) << zeros
	offset, halvings := -float64(float64(-scaled)*0x1p-64), int32(zeros)
	if scaled < 0xB504F334<<32 {
		offset, halvings = float64(float64(scaled<<1)*0x1p-64), halvings+1
	}
	length := math.Sqrt(squaredRadius(offset, float64(halvings), 11))
	x, y = direction(float64(angle<<3|4)*(math.Pi/4*0x1p-64), uint32(angle>>61), 9)
	return float64(length * x), float64(length * y)
}

// squaredRadius returns −2 ln(2^-halvings × (1+offset)), by so many terms of
// ln(1+offset) = 2 atanh(s) = 2(s + s³/3 + s⁵/5 + …).
func squaredRadius[F float](offset, halvings F, terms int) F {
	s := offset / (2 + offset)
	var sum F
	for i := range terms {
		sum = F(sum*F(s*s)) + 1/F(2*(terms-i)-1)
	}
	return F(halvings*(2*math.Ln2)) - F(F(4*s)*sum)
}

// direction returns the cosine and sine of an angle up to π/4, by so many terms of
// their series, reflected into one of the eight octants.
func direction[F float](angle F, octant uint32, terms int) (x, y F) {
	square := F(angle * angle)
	x, y = 1, 1
	for i := range terms {
		n := 2 * (terms - i)
		x = 1 - F(x*F(square*(1/F(n*(n-1)))))
		y = 1 - F(y*F(square*(1/F(n*(n+1)))))
	}
	y = F(y * angle)
	if octant&1 != 0 {
		x, y = y, x
	}
	if octant&2 != 0 {
		x = -x
	}
	if octant&4 != 0 {
		y = -y
	}
	return x, y
}
