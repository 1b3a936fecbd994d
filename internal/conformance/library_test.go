package conformance

import (
	"math"
	"math/bits"
	"math/cmplx"
	"testing"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/math32"
)

func bitCounts(x uint64) [25]uint8 {
	x8, x16, x32 := uint8(x), uint16(x), uint32(x)
	var r [25]uint8
	for i, v := range [...]int{
		bits.LeadingZeros8(x8), bits.LeadingZeros16(x16), bits.LeadingZeros32(x32), bits.LeadingZeros64(x), bits.LeadingZeros(uint(x)),
		bits.TrailingZeros8(x8), bits.TrailingZeros16(x16), bits.TrailingZeros32(x32), bits.TrailingZeros64(x), bits.TrailingZeros(uint(x)),
		bits.Len8(x8), bits.Len16(x16), bits.Len32(x32), bits.Len64(x), bits.Len(uint(x)),
		bits.OnesCount8(x8), bits.OnesCount16(x16), bits.OnesCount32(x32), bits.OnesCount64(x), bits.OnesCount(uint(x)),
	} {
		r[i] = uint8(v)
	}
	return r
}

func bitMoves(x, y uint64) (r [27]uint64) {
	x8, x16, x32, y32, n := uint8(x), uint16(x), uint32(x), uint32(y), int(y)
	r = [27]uint64{
		uint64(bits.RotateLeft8(x8, n)), uint64(bits.RotateLeft16(x16, n)), uint64(bits.RotateLeft32(x32, n)), bits.RotateLeft64(x, n),
		uint64(bits.RotateLeft32(x32, -7)), bits.RotateLeft64(x, 45),
		uint64(bits.Reverse8(x8)), uint64(bits.Reverse16(x16)), uint64(bits.Reverse32(x32)), bits.Reverse64(x),
		uint64(bits.ReverseBytes16(x16)), uint64(bits.ReverseBytes32(x32)), bits.ReverseBytes64(x),
	}
	r[13], r[14] = bits.Mul64(x, y)
	r[15], r[16] = bits.Add64(x, y, x&1)
	r[17], r[18] = bits.Sub64(x, y, y&1)
	hi, lo := bits.Mul32(x32, y32)
	total, carry := bits.Add32(x32, y32, 1)
	r[19], r[20], r[21], r[22] = uint64(hi), uint64(lo), uint64(total), uint64(carry)
	if y32 != 0 {
		r[23], r[24] = bits.Div64(x%y, ^x, y)
		r[25], r[26] = bits.Rem64(x, x+1, y), uint64(bits.Rem32(x32, 5, y32))
	}
	return r
}

type bitResults struct {
	Counts [25]uint8
	Moves  [27]uint64
}

//shoal:kernel
func bitsFromBuffers(t shoal.Thread, in []uint64) bitResults {
	return bitResults{bitCounts(in[t.X]), bitMoves(in[t.X], in[t.Y])}
}

//shoal:kernel
func bitsAsConstants(t shoal.Thread) [2]bitResults {
	return [...]bitResults{{bitCounts(0), bitMoves(1<<63, 1<<64-1)}, {bitCounts(0x1234_0000_8f00), bitMoves(0x1234_5678_9abc_def1, 37)}}
}

func TestBits(t *testing.T) {
	s := start(t)
	c := pairs(bitsFromBuffers, bitsFromBuffersCall, append(noise[uint64](3), integerEdges[uint64]()...))
	c.Grid.Y = 20
	s.agree(c)
	s.agree(cells(bitsAsConstants, bitsAsConstantsCall, 1))
}

//shoal:kernel
func exactMath(t shoal.Thread, in []float64) [24]float64 {
	x, y := in[t.X], in[t.Y]
	fraction, exponent := math.Frexp(x)
	whole, part := math.Modf(x)
	sign := math.Copysign(x, y)
	if math.IsNaN(y) {
		sign = 0 // a NaN's sign is not promised
	}
	return [...]float64{
		math.Sqrt(x), math.Abs(x), math.Floor(x), math.Ceil(x), math.Trunc(x), math.Round(x), math.RoundToEven(x), math.FMA(x, y, -x),
		math.Min(x, y), math.Max(x, y), math.Dim(x, y), math.Nextafter(x, y), math.Ldexp(x, t.Y*70-1100), math.Logb(x),
		fraction, float64(exponent), whole, part, sign, float64(bit(math.IsInf(x, t.Y%3-1))),
		float64(float32(math.Sqrt(float64(float32(x))))), float64(float32(math.Floor(float64(float32(x))))),
		math.Float64frombits(math.Float64bits(x) ^ 1<<63), math.Sqrt(2) + math.Floor(-0.5),
	}
}

//shoal:kernel
func remainders(t shoal.Thread, in []float64) [2]float64 {
	return [...]float64{math.Mod(in[t.X], in[t.Y]), math.Remainder(in[t.X], in[t.Y])}
}

func TestExactMath(t *testing.T) {
	s := start(t)
	s.agree(pairs(exactMath, exactMathCall, floatEdges[float64]()))
	s.agree(pairs(remainders, remaindersCall, append(reals[float64](12), 0, 1, 2.5, math.Inf(1), math.NaN())))
}

//shoal:kernel
func exponentials(t shoal.Thread, in []float64) [14]float64 {
	x := in[t.X]
	return [...]float64{
		math.Exp(x), math.Exp2(x), math.Expm1(x), math.Log(x), math.Log2(x), math.Log10(x), math.Log1p(x),
		math.Pow(x, 2.5), math.Pow(1.5, x), math.Pow10(t.X - 20), math.Cbrt(x), math.Hypot(x, 3), math.Sinh(x), math.Tanh(x),
	}
}

//shoal:kernel
func trigonometry(t shoal.Thread, in []float64) [9]float64 {
	x := in[t.X]
	sin, cos := math.Sincos(x)
	return [...]float64{math.Sin(x), math.Cos(x), math.Tan(x), sin, cos, math.Asin(x), math.Acos(x), math.Atan(x), math.Atan2(x, -2)}
}

//shoal:kernel
func specialFunctions(t shoal.Thread, in []float64) [10]float64 {
	x := in[t.X]
	logGamma, _ := math.Lgamma(x)
	return [...]float64{math.Erf(x), math.Erfc(x), math.Erfinv(x), math.Gamma(x), logGamma, math.J0(x), math.Y1(x), math.Asinh(x), math.Acosh(x), math.Atanh(x)}
}

//shoal:kernel
func complexFunctions(t shoal.Thread, in []complex128) [10]complex128 {
	z := in[t.X]
	r, θ := cmplx.Polar(z)
	return [...]complex128{
		complex(cmplx.Abs(z), cmplx.Phase(z)), cmplx.Conj(z), cmplx.Rect(r, θ), cmplx.Sqrt(z), cmplx.Exp(z), cmplx.Log(z),
		cmplx.Pow(z, 1.5+1i), cmplx.Sin(z), cmplx.Tanh(z), complex(float64(bit(cmplx.IsNaN(z))), float64(bit(cmplx.IsInf(z)))),
	}
}

// roughly marks a case of functions that gc may run as assembly, or a device fuse.
func roughly(c Case, within Tolerance) Case {
	c.Fuses, c.Within = true, within
	return c
}

var float64Bound = Tolerance{Relative: 1e-13, Absolute: 1e-15}

func mathOperands() []float64 {
	return append(reals[float64](50), 0, math.Copysign(0, -1), 1, -1, 0.5, 100.25, -700.5, 1e-300, 1e10, 1e300, math.Inf(1), math.Inf(-1), math.NaN())
}

func TestExponentials(t *testing.T) {
	start(t).agree(roughly(each(exponentials, exponentialsCall, mathOperands()), Tolerance{Relative: 1e-13}))
}

func TestTrigonometry(t *testing.T) {
	start(t).agree(roughly(each(trigonometry, trigonometryCall, mathOperands()), float64Bound))
}

func TestSpecialFunctions(t *testing.T) {
	start(t).agree(roughly(each(specialFunctions, specialFunctionsCall, mathOperands()), float64Bound))
}

func TestCmplx(t *testing.T) {
	start(t).agree(roughly(each(complexFunctions, complexFunctionsCall, append(complexes(30), 1, -1, 1i)), float64Bound))
}

//shoal:kernel
func exactMath32(t shoal.Thread, in []float32) [8]float32 {
	x, y := in[t.X], in[t.Y]
	return [...]float32{math32.Sqrt(x), math32.Abs(x), math32.Floor(x), math32.Ceil(x), math32.Trunc(x), math32.Round(x), math32.RoundToEven(x), math32.FMA(x, y, -x)}
}

//shoal:kernel
func functions32(t shoal.Thread, in []float32) [12]float32 {
	x := in[t.X]
	return [...]float32{
		math32.Rsqrt(x), math32.Exp(x), math32.Exp2(x), math32.Log(x), math32.Log2(x), math32.Pow(x, 2.5),
		math32.Sin(x), math32.Cos(x), math32.Atan2(x, -2), math32.Tanh(x), math32.Erf(x), math32.Erfc(x),
	}
}

func TestMath32(t *testing.T) {
	s := start(t)
	s.agree(pairs(exactMath32, exactMath32Call, floatEdges[float32]()))
	s.agree(roughly(each(functions32, functions32Call, append(reals[float32](60), floatEdges[float32]()...)), Tolerance{Relative: 0x1p-20, Absolute: 0x1p-147}))
}
