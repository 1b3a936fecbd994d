package math32

import "math"

// The compiler replaces a call to an exported function of this file with one
// instruction, so these bodies run only on the host and may use float64.

// Sqrt returns the square root of x, correctly rounded.
func Sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }

// Floor returns the greatest integer that is at most x.
func Floor(x float32) float32 { return float32(math.Floor(float64(x))) }

// Ceil returns the least integer that is at least x.
func Ceil(x float32) float32 { return float32(math.Ceil(float64(x))) }

// Trunc returns the integer part of x.
func Trunc(x float32) float32 { return float32(math.Trunc(float64(x))) }

// RoundToEven returns the integer nearest to x, and the even one at a tie.
func RoundToEven(x float32) float32 { return float32(math.RoundToEven(float64(x))) }

// FMA returns x*y + z, rounded once.
func FMA(x, y, z float32) float32 {
	product := float64(x) * float64(y) // exact
	sum := product + float64(z)
	// Rounding twice goes wrong only if sum is halfway between two float32s,
	// normal or not, and every such number ends in 28 zero bits.
	if math.Float64bits(sum)&(1<<28-1) == 0 {
		sum = breakTie(product, float64(z), sum)
	}
	return float32(sum)
}

// breakTie moves sum, the rounded a+b, one step towards the true a+b.
func breakTie(a, b, sum float64) float64 {
	bPart := sum - a
	lost := (a - (sum - bPart)) + (b - bPart) // NaN if sum is not finite
	switch {
	case lost > 0:
		return math.Nextafter(sum, math.MaxFloat64)
	case lost < 0:
		return math.Nextafter(sum, -math.MaxFloat64)
	}
	return sum
}
