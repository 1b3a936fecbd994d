package conformance

import (
	"math"
	"testing"

	"github.com/shoal/shoal"
)

type integerResults[T integer] struct {
	Add, Sub, Mul, Quo, Rem, Neg     T
	And, Or, Xor, AndNot, Not        T
	Shl, Shr, ShlMasked, ShrMasked   T
	Min, Max, Mean, Doubled, Updated T
	Eq, Ne, Lt, Le, Gt, Ge, Grows    bool
}

func integerOps[T integer](x, y T) integerResults[T] {
	r := integerResults[T]{
		Add: x + y, Sub: x - y, Mul: x * y, Neg: -x,
		And: x & y, Or: x | y, Xor: x ^ y, AndNot: x &^ y, Not: ^x,
		ShlMasked: x << (y & 31), ShrMasked: x >> (y & 63),
		Min: min(x, y), Max: max(x, y, 2), Mean: (x + y) / 2, Doubled: x * 2 / 2,
		Eq: x == y, Ne: x != y, Lt: x < y, Le: x <= y, Gt: x > y, Ge: x >= y, Grows: x+1 > x,
	}
	if y != 0 {
		r.Quo, r.Rem = x/y, x%y
	}
	if y >= 0 {
		r.Shl, r.Shr = x<<y, x>>y
	}
	x += y
	x *= 3
	x ^= y
	x <<= 2
	x |= 1
	x -= y
	x /= 3
	x &^= 4
	x >>= 1
	x %= 101
	x &= ^y
	x--
	r.Updated = x
	return r
}

//shoal:kernel
func integersFromBuffers[T integer](t shoal.Thread, in []T) integerResults[T] {
	return integerOps(in[t.X], in[t.Y])
}

//shoal:kernel
func integersByScalar[T integer](t shoal.Thread, in []T, y T) integerResults[T] {
	return integerOps(in[t.X], y)
}

// wrap converts v as a variable, so that any constant suits any T.
func wrap[T integer](v int64) T { return T(v) }

//shoal:kernel
func integersAsConstants[T integer](t shoal.Thread) [10]integerResults[T] {
	ops := func(x, y int64) integerResults[T] { return integerOps(T(x), T(y)) }
	return [...]integerResults[T]{
		ops(-7, 3), ops(-1, 768), ops(-7, 2), ops(math.MinInt32, -1), ops(math.MinInt64, -1),
		ops(-8, 40), ops(1, 32), ops(200, 100), ops(-128, -1), ops(math.MaxInt32, 1<<32),
	}
}

// byConstants has the operands that a compiler replaces by shifts and multiplications.
//
//shoal:kernel
func byConstants[T integer](t shoal.Thread, in []T) [12][4]T {
	x := in[t.X]
	by := func(c int64) [4]T {
		y := wrap[T](c) | T(bit(wrap[T](c) == 0))
		return [4]T{x / y, x % y, x * y, x<<(y&127) ^ x>>(y&127)}
	}
	return [...][4]T{by(1), by(-1), by(2), by(3), by(7), by(-8), by(10), by(64), by(641), by(-1000), by(1 << 31), by(math.MinInt64)}
}

// Whoever unrolls the loop learns the counts, and may fold each shift into the product.
//
//shoal:kernel
func shiftedProducts[T integer](t shoal.Thread, in []T) (shifted [5]T) {
	product := in[t.X] * 77
	for i := range 4 {
		shifted[i] = product << (32*i + 1)
	}
	shifted[4] = product << wrap[int](64)
	return shifted
}

type converted struct {
	I8  int8
	I16 int16
	I32 int32
	I64 int64
	U8  uint8
	U16 uint16
	U32 uint32
	U64 uint64
	F32 float32
	F64 float64
}

func convert[T number](x T) converted {
	return converted{int8(x), int16(x), int32(x), int64(x), uint8(x), uint16(x), uint32(x), uint64(x), float32(x), float64(x)}
}

//shoal:kernel
func integerConversions[T integer](t shoal.Thread, in []T) [5]converted {
	x := in[t.X]
	return [...]converted{convert(x), convert(x + 1), convert(int16(int8(x)) * 300), convert(wrap[T](-1)), convert(wrap[T](4e9))}
}

func testIntegers[T integer](t *testing.T) {
	s, edges := start(t), integerEdges[T]()
	s.agree(pairs(integersFromBuffers[T], integersFromBuffersCall[T], edges))
	s.agree(cells(integersAsConstants[T], integersAsConstantsCall[T], 2))
	s.agree(each(byConstants[T], byConstantsCall[T], append(noise[T](40), edges...)))
	s.agree(each(shiftedProducts[T], shiftedProductsCall[T], edges))
	s.agree(each(integerConversions[T], integerConversionsCall[T], append(noise[T](40), edges...)))
	for _, y := range []T{0, 7, wrap[T](-1), wrap[T](1<<40 + 101)} {
		s.agree(Case{Grid: shoal.Grid(len(edges)), Go: integersByScalar[T], Call: func(a *Args) shoal.Call {
			return integersByScalarCall[T](Dest[integerResults[T]](a), In(a, edges), Value(a, y))
		}})
	}
}

type celsius int16

func TestIntegers(t *testing.T) {
	t.Parallel()
	t.Run("int8", testIntegers[int8])
	t.Run("named int16", testIntegers[celsius])
	t.Run("int32", testIntegers[int32])
	t.Run("int", testIntegers[int])
	t.Run("uint8", testIntegers[uint8])
	t.Run("uint16", testIntegers[uint16])
	t.Run("uint32", testIntegers[uint32])
	t.Run("uint64", testIntegers[uint64])
}

func TestOtherWordTypes(t *testing.T) {
	s := start(t)
	s.agree(pairs(integersFromBuffers[int64], integersFromBuffersCall[int64], integerEdges[int64]()))
	s.agree(pairs(integersFromBuffers[uint], integersFromBuffersCall[uint], integerEdges[uint]()))
	s.agree(pairs(integersFromBuffers[uintptr], integersFromBuffersCall[uintptr], integerEdges[uintptr]()))
}

// Each of these has been got wrong by some GPU compiler.
func pitfalls(v [12]int64) [16]int64 {
	minus7, minus1, least, most := int32(v[0]), int32(v[1]), int32(v[2]), int32(v[3])
	one, big := uint32(v[4]), uint64(v[5])
	return [...]int64{
		int64(minus7 % 3), int64(minus1 % 768), int64(minus7 / 2), int64(least / minus1), int64(least % minus1),
		int64(int32(v[6]) >> v[7]), int64(one << v[8]), int64(one << big),
		int64((uint8(v[9]) + 100) / 2), int64(int8(v[10]) / int8(minus1)), int64(uint16(minus1) * uint16(minus1)),
		int64(float32(uint32(v[11]))), int64(uint32(float32(uint32(v[11])))),
		int64(bit(most+1 > most)), int64(most * 2 / 2), int64(-least),
	}
}

func pitfallOperands() [12]int64 {
	return [...]int64{-7, -1, math.MinInt32, math.MaxInt32, 1, 1 << 32, -8, 40, 32, 200, -128, 4e9}
}

//shoal:kernel
func integerPitfalls(t shoal.Thread, in [][12]int64) [2][16]int64 {
	return [...][16]int64{pitfalls(in[t.X]), pitfalls(pitfallOperands())}
}

func TestIntegerPitfalls(t *testing.T) {
	s := start(t)
	want(s, pitfalls(pitfallOperands()), [...]int64{-1, -1, -3, math.MinInt32, 0, -1, 0, 0, 22, -128, 1, 4e9, 4e9, 0, -1, math.MinInt32})
	s.agree(each(integerPitfalls, integerPitfallsCall, [][12]int64{pitfallOperands()}))
}

//shoal:kernel
func mixedShifts(t shoal.Thread, in []uint64) [8]uint64 {
	x, n := in[t.X], in[t.Y]
	const untyped = 1
	var narrow uint8 = untyped << n // the constant takes its type from here
	return [...]uint64{
		uint64(int8(x) >> n), uint64(uint8(x) << n), uint64(int32(x) >> uint8(n)), x << uint16(n),
		uint64(int64(x) >> (n & math.MaxInt64)), uint64(narrow), x<<(n&63) | x>>(-n&63), uint64(uint16(x)>>3 | uint16(x)<<13),
	}
}

func TestMixedShifts(t *testing.T) {
	start(t).agree(pairs(mixedShifts, mixedShiftsCall, integerEdges[uint64]()))
}

// cellArithmetic's values have ranges known at launch, but some do not fit 32 bits.
//
//shoal:kernel
func cellArithmetic(t shoal.Thread, base, step int) [10]int {
	v := base + t.X*step - t.Y
	return [...]int{v, v * v, v >> 3, v / 7, v % 7, int(int32(v)), int(uint32(v)), min(v, 5) * max(v, -5), int(bit(uint(v) < 20)), int(uint8(t.X*9) / 3)}
}

func TestNarrowing(t *testing.T) {
	s := start(t)
	for _, p := range [][2]int{{0, 1}, {-20, 3}, {46330, 1}, {math.MaxInt32 - 20, 1}, {math.MinInt32 + 20, -1}, {0, 1 << 27}, {math.MaxInt64 - 20, 1}, {5, math.MinInt64}} {
		s.agree(Case{Grid: shoal.Grid(37, 3), Go: cellArithmetic, Call: func(a *Args) shoal.Call {
			return cellArithmeticCall(Dest[[10]int](a), Value(a, p[0]), Value(a, p[1]))
		}})
	}
}
