package conformance

import (
	"math"
	"testing"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/math32"
)

type floatResults[T float] struct {
	Add, Sub, Mul, Quo, Neg, Min, Max           T
	PlusZero, FromZero, TimesZero, TimesOne     T
	LessSelf, OverSelf, Half, Third, Reciprocal T
	Eq, Ne, Lt, Le, Gt, Ge, NotLt, NotGe, IsNaN bool
	Smaller                                     T
	F32                                         float32
	F64                                         float64
}

func floatOps[T float](x, y T) floatResults[T] {
	smaller := y
	if x < y {
		smaller = x
	}
	twin := x
	return floatResults[T]{
		x + y, x - y, x * y, x / y, -x, min(x, y), max(x, y),
		x + 0, 0 - x, x * 0, x * 1,
		x - twin, x / twin, x / 2, x / 3, 1 / x,
		x == y, x != y, x < y, x <= y, x > y, x >= y, !(x < y), !(x >= y), x != twin,
		smaller, float32(x), float64(x),
	}
}

//shoal:kernel
func floatsFromBuffers[T float](t shoal.Thread, in []T) floatResults[T] {
	return floatOps(in[t.X], in[t.Y])
}

//shoal:kernel
func floatsAsConstants[T float](t shoal.Thread, in []T) [12]floatResults[T] {
	var zero T
	inf, nan, x := 1/zero, zero/zero, in[t.X]
	return [...]floatResults[T]{
		floatOps(nan, 1), floatOps(1, nan), floatOps(zero, -zero), floatOps(-zero, zero), floatOps(inf, zero), floatOps[T](0.1, 3),
		floatOps(T(math.Float32frombits(0x00800000)), 2),
		floatOps(x, zero), floatOps(x, -zero), floatOps(x, nan), floatOps(-inf, x), floatOps(x, -1),
	}
}

func testFloats[T float](t *testing.T) {
	s, edges := start(t), floatEdges[T]()
	s.agree(pairs(floatsFromBuffers[T], floatsFromBuffersCall[T], append(reals[T](9), edges...)))
	s.agree(each(floatsAsConstants[T], floatsAsConstantsCall[T], edges))

	limits := []T{127.9, 128, 129, 255.9, 256, 32767.5, 32769, 65536, 0x1p31 - 128, 0x1p31, 4e9, 0x1p32, 0x1p63, 0x1p63 + 0x1p40, 0x1p64}
	for _, v := range limits {
		edges = append(edges, v, -v)
	}
	c := each(floatConversions[T], floatConversionsCall[T], edges)
	c.Compiled = true
	c.Go = func(t shoal.Thread, in []T) [4]converted {
		return [...]converted{saturated(in[t.X]), saturated(T(math.NaN())), saturated[T](-1e30), saturated[T](4e9)}
	}
	s.agree(c)
}

func TestFloats(t *testing.T) {
	type metres float64
	t.Parallel()
	t.Run("float32", testFloats[float32])
	t.Run("named float64", testFloats[metres])
}

//shoal:kernel
func floatConversions[T float](t shoal.Thread, in []T) [4]converted {
	var zero T
	return [...]converted{convert(in[t.X]), convert(zero / zero), convert[T](-1e30), convert[T](4e9)}
}

// saturated is convert as Shoal defines it, where Go leaves it to the machine.
func saturated[T float](v T) converted {
	x := float64(v)
	return converted{
		saturate[int8](x, math.MinInt8, math.MaxInt8), saturate[int16](x, math.MinInt16, math.MaxInt16),
		saturate[int32](x, math.MinInt32, math.MaxInt32), saturate[int64](x, math.MinInt64, math.MaxInt64),
		saturate[uint8](x, 0, math.MaxUint8), saturate[uint16](x, 0, math.MaxUint16),
		saturate[uint32](x, 0, math.MaxUint32), saturate[uint64](x, 0, math.MaxUint64),
		float32(v), x,
	}
}

func saturate[T integer](x float64, least, most T) T {
	switch {
	case math.IsNaN(x):
		return 0
	case x <= float64(least):
		return least
	case x >= float64(most):
		return most
	}
	return T(x)
}

//shoal:kernel
func fusedProducts[T float](t shoal.Thread, in [][3]T) [7]T {
	x, y, z := in[t.X][0], in[t.X][1], in[t.X][2]
	sum, difference := z, -z
	sum += x * y
	difference -= x * y
	var a, c T = 1 + 0x1p-12, -(1 + 0x1p-11)
	return [...]T{x*y + z, z + (x * y), x*y - -z, -z - x*y, sum, difference, a*a + c}
}

func fma[T float](x, y, z T) T {
	if _, ok := any(x).(float32); ok {
		return T(math32.FMA(float32(x), float32(y), float32(z)))
	}
	return T(math.FMA(float64(x), float64(y), float64(z)))
}

func product[T float](x, y T) T { return x * y }

// unfusedProducts has a conversion, an assignment or a call after each product.
//
//shoal:kernel
func unfusedProducts[T float](t shoal.Thread, in [][3]T) [4]T {
	x, y, z := in[t.X][0], in[t.X][1], in[t.X][2]
	assigned := x * y
	var a, c T = 1 + 0x1p-12, -(1 + 0x1p-11)
	return [...]T{T(x*y) + z, assigned + z, product(x, y) + z, T(a*a) + c}
}

func testFusion[T float](t *testing.T) {
	s, r := start(t), reals[T](200)
	// Each sum cancels all but the product's rounding error.
	in := generate(100, func(i int) [3]T { return [3]T{r[i], r[100+i], -(r[i] * r[100+i])} })
	var a, c T = 1 + 0x1p-12, -(1 + 0x1p-11)

	fused := each(fusedProducts[T], fusedProductsCall[T], in)
	fused.Fuses = true
	fused.Fused = func(t shoal.Thread, in [][3]T) [7]T {
		x, y, z := in[t.X][0], in[t.X][1], in[t.X][2]
		sum, difference := fma(x, y, z), fma(-x, y, -z)
		return [...]T{sum, sum, sum, difference, sum, difference, fma(a, a, c)}
	}
	s.agree(fused)

	unfused := each(unfusedProducts[T], unfusedProductsCall[T], in)
	unfused.Compiled = true // gc may fuse across assignments and calls
	unfused.Go = func(shoal.Thread, [][3]T) [4]T { return [4]T{3: T(a*a) + c} }
	s.agree(unfused)
}

func TestFusion(t *testing.T) {
	t.Parallel()
	t.Run("float32", testFusion[float32])
	t.Run("float64", testFusion[float64])
}

type complexResults struct {
	Sum, Difference, Negated, Swapped complex128
	Narrow                            complex64
	Eq, Ne                            bool
}

//shoal:kernel
func complexSums(t shoal.Thread, in []complex128) complexResults {
	x, y := in[t.X], in[t.Y]
	narrow := complex64(x) - complex(float32(imag(y)), 2)
	narrow += 1.5i
	narrow++
	return complexResults{x + y, x - y + complex128(narrow), -x, complex(imag(x), real(y)), narrow, x == y, narrow != complex64(y)}
}

//shoal:kernel
func complexProducts[T complex64 | complex128](t shoal.Thread, in []T) [4]T {
	x, y := in[t.X], in[t.Y]
	z := x
	z *= 2 - 3i
	return [...]T{x * y, x / y, z, x / 4}
}

func complexes(n int) []complex128 {
	r := reals[float64](2 * n)
	return generate(n, func(i int) complex128 { return complex(r[i], r[n+i]) })
}

func TestComplex(t *testing.T) {
	s := start(t)
	s.agree(pairs(complexSums, complexSumsCall, append(complexes(9), 0, complex(math.NaN(), 0), complex(1, math.Inf(-1)))))

	wide := append(complexes(20), 0, 1, 1i)
	c := pairs(complexProducts[complex128], complexProductsCall[complex128], append(wide, 1e150+1e150i))
	c.Fuses, c.Within = true, Tolerance{Relative: 0x1p-50}
	s.agree(c)
	c = pairs(complexProducts[complex64], complexProductsCall[complex64], generate(len(wide), func(i int) complex64 { return complex64(wide[i]) }))
	c.Fuses, c.Within = true, Tolerance{Relative: 0x1p-21}
	s.agree(c)
}
