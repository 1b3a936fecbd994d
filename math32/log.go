package math32

import "math"

// logReduce returns f and an integer e such that x = (1+f) × 2ᵉ, with 1+f in
// about [√½, √2]. Unless x is positive and finite, e is Log(x) and f is such
// that adding log1pSmall(f) keeps it so.
func logReduce(x float32) (f, e float32) {
	offset := float32(rounder)
	if x < minNormal {
		x *= 0x1p24
		offset += 24
	}
	rounded := log2Estimate(x) + rounder
	m := math.Float32frombits(math.Float32bits(x) - math.Float32bits(rounded)<<fractionBits)
	return m - 1, rounded - offset
}

// log1pSmall returns ln(1+f) for f in [-0.2935, 0.415], and +Inf for +Inf.
func log1pSmall(f float32) float32 {
	p := f*0.067507006 - 0.11676166
	p = p*f + 0.11886059
	p = p*f - 0.12405588
	p = p*f + 0.14220022
	p = p*f - 0.16668004
	p = p*f + 0.20002082
	p = p*f - 0.2500001
	p = p*f + 0.33333313
	p = p*f - 0.5
	p *= f
	return p*f + f
}

// Log returns the natural logarithm of x.
func Log(x float32) float32 {
	f, e := logReduce(x)
	return e*math.Ln2 + log1pSmall(f)
}

// Log2 returns the binary logarithm of x. It is exact at powers of two.
func Log2(x float32) float32 {
	f, e := logReduce(x)
	return log1pSmall(f)*math.Log2E + e
}

// Log10 returns the decimal logarithm of x.
func Log10(x float32) float32 {
	// hi is short enough for e×hi to be exact.
	const hi = 0x1.344p-2
	f, e := logReduce(x)
	return e*hi + FMA(log1pSmall(f), math.Log10E, e*(math.Ln2/math.Ln10-hi))
}

// Log1p returns the natural logarithm of 1+x, accurately even where x is near zero.
func Log1p(x float32) float32 {
	sum := 1 + x
	lost := (x - (sum - 1)) * recipEstimate(sum)
	if IsNaN(lost) { // sum is zero or infinite
		lost = 0
	}
	f, e := logReduce(sum)
	y := e*math.Ln2 + (log1pSmall(f) + lost)
	if Abs(x) < 0x1p-24 {
		y = x
	}
	return y
}
