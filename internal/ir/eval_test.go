package ir_test

import (
	"math"
	"math/big"
	"math/bits"
	"math/rand/v2"
	"testing"

	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/ir/irtest"
)

func eval(op ir.Op, result, operand *ir.Type, x, y, z int64) int64 {
	f := &ir.Func{}
	return ir.Eval(f.NewInstr(op, []*ir.Type{result}, f.NewValue(operand)), x, y, z)
}

type integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

func checkComparisons[T integer | float32 | float64](t *testing.T, typ *ir.Type, x, y T, xBits, yBits int64) {
	for op, want := range map[ir.Op]bool{ir.OpEq: x == y, ir.OpNe: x != y, ir.OpLt: x < y, ir.OpLe: x <= y} {
		if got := eval(op, ir.Bool, typ, xBits, yBits, 0); got>>1 != 0 || (got == 1) != want {
			t.Errorf("%s %s %v %v = %d", op, typ, x, y, got)
		}
	}
}

func checkIntegers[T integer](t *testing.T, typ *ir.Type) {
	for _, a := range irtest.Edges(typ) {
		x := T(a)
		check := func(op ir.Op, result *ir.Type, b, want int64) {
			if got := eval(op, result, typ, a, b, 0); got != want {
				t.Errorf("%s = %s %s %v %d gives %#x, want %#x", result, op, typ, x, b, got, want)
			}
		}
		for _, b := range irtest.Edges(typ) {
			y := T(b)
			wants := map[ir.Op]T{ir.OpAdd: x + y, ir.OpSub: x - y, ir.OpMul: x * y, ir.OpNeg: -x, ir.OpAnd: x & y,
				ir.OpOr: x | y, ir.OpXor: x ^ y, ir.OpNot: ^x, ir.OpMin: min(x, y), ir.OpMax: max(x, y)}
			if y != 0 {
				wants[ir.OpDiv], wants[ir.OpRem] = x/y, x%y
			}
			for op, want := range wants {
				check(op, typ, b, int64(want))
			}
			checkComparisons(t, typ, x, y, a, b)
		}
		for _, n := range irtest.Edges(ir.U32) {
			check(ir.OpShl, typ, n, int64(x<<n))
			check(ir.OpShr, typ, n, int64(x>>n))
		}
		for to, want := range map[*ir.Type]int64{
			ir.I8: int64(int8(x)), ir.I16: int64(int16(x)), ir.I32: int64(int32(x)), ir.I64: int64(x),
			ir.U8: int64(uint8(x)), ir.U16: int64(uint16(x)), ir.U32: int64(uint32(x)), ir.U64: int64(uint64(x)),
			ir.F32: int64(math.Float32bits(float32(x))), ir.F64: int64(math.Float64bits(float64(x))),
		} {
			check(ir.OpConv, to, 0, want)
		}
	}
}

func TestEvalIntegers(t *testing.T) {
	checkIntegers[int8](t, ir.I8)
	checkIntegers[int16](t, ir.I16)
	checkIntegers[int32](t, ir.I32)
	checkIntegers[int64](t, ir.I64)
	checkIntegers[uint8](t, ir.U8)
	checkIntegers[uint16](t, ir.U16)
	checkIntegers[uint32](t, ir.U32)
	checkIntegers[uint64](t, ir.U64)
}

func TestEvalBits(t *testing.T) {
	for _, a := range irtest.Edges(ir.U64) {
		for _, b := range irtest.Edges(ir.U64) {
			x, y, x32, y32 := uint64(a), uint64(b), uint32(a), uint32(b)
			hi, _ := bits.Mul64(x, y)
			hi32, _ := bits.Mul32(x32, y32)
			for op, want := range map[ir.Op][2]uint64{
				ir.OpMulHi:    {hi, uint64(hi32)},
				ir.OpRotl:     {bits.RotateLeft64(x, int(y32)), uint64(bits.RotateLeft32(x32, int(y32)))},
				ir.OpClz:      {uint64(bits.LeadingZeros64(x)), uint64(bits.LeadingZeros32(x32))},
				ir.OpPopcount: {uint64(bits.OnesCount64(x)), uint64(bits.OnesCount32(x32))},
				ir.OpReverse:  {bits.Reverse64(x), uint64(bits.Reverse32(x32))},
			} {
				got := [2]uint64{uint64(eval(op, ir.U64, ir.U64, a, b, 0)), uint64(eval(op, ir.U32, ir.U32, int64(x32), int64(y32), 0))}
				if got != want {
					t.Errorf("%s %#x %#x = %#x, want %#x", op, x, y, got, want)
				}
			}
		}
	}
}

func checkFloats[T float32 | float64](t *testing.T, typ *ir.Type) {
	for _, a := range irtest.Edges(typ) {
		wide := ir.FloatValue(typ, a)
		x := T(wide)
		for _, b := range irtest.Edges(typ) {
			y := T(ir.FloatValue(typ, b))
			for op, want := range map[ir.Op]T{ir.OpAdd: x + y, ir.OpSub: x - y, ir.OpMul: x * y, ir.OpDiv: x / y, ir.OpNeg: -x,
				ir.OpMin: min(x, y), ir.OpMax: max(x, y), ir.OpAbs: T(math.Abs(wide)), ir.OpSqrt: T(math.Sqrt(wide)),
				ir.OpFloor: T(math.Floor(wide)), ir.OpCeil: T(math.Ceil(wide)), ir.OpTrunc: T(math.Trunc(wide)),
				ir.OpRound: T(math.RoundToEven(wide))} {
				if got := eval(op, typ, typ, a, b, 0); !irtest.Same(typ, got, ir.FloatBits(typ, float64(want))) {
					t.Errorf("%s %s %v %v = %v, want %v", op, typ, x, y, ir.FloatValue(typ, got), want)
				}
			}
			checkComparisons(t, typ, x, y, a, b)
		}
	}
}

func TestEvalFloats(t *testing.T) {
	checkFloats[float32](t, ir.F32)
	checkFloats[float64](t, ir.F64)
}

func TestEvalSaturates(t *testing.T) {
	for _, c := range []struct {
		x    float64
		to   *ir.Type
		want int64
	}{
		{-1.9, ir.I8, -1}, {127.9, ir.I8, 127}, {128, ir.I8, 127}, {-129, ir.I8, -128}, {-1, ir.U8, 0}, {256, ir.U8, 255},
		{1 << 31, ir.I32, math.MaxInt32}, {1 << 31, ir.U32, 1 << 31}, {1 << 32, ir.U32, math.MaxUint32},
		{1 << 63, ir.I64, math.MaxInt64}, {math.Inf(-1), ir.I64, math.MinInt64}, {1 << 63, ir.U64, math.MinInt64},
		{1 << 64, ir.U64, -1}, {math.NaN(), ir.I32, 0}, {math.NaN(), ir.U64, 0},
	} {
		for _, from := range []*ir.Type{ir.F32, ir.F64} {
			if got := eval(ir.OpConv, c.to, from, ir.FloatBits(from, c.x), 0, 0); got != c.want {
				t.Errorf("%s(%s %v) = %d, want %d", c.to, from, c.x, got, c.want)
			}
		}
	}
}

// The products lie halfway between two float32s, so that the tiny addend decides.
func TestEvalFMARoundsOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		x, y := float64(1<<12+random.IntN(1<<10)|1), float64(1<<12+random.IntN(1<<10)|1)
		z := float64(float32(math.Ldexp(random.Float64()-0.5, -random.IntN(60))))
		want, _ := new(big.Float).SetPrec(200).Add(big.NewFloat(x*y), big.NewFloat(z)).Float32()
		got := eval(ir.OpFMA, ir.F32, ir.F32, ir.FloatBits(ir.F32, x), ir.FloatBits(ir.F32, y), ir.FloatBits(ir.F32, z))
		if got != int64(math.Float32bits(want)) {
			t.Fatalf("fma %v %v %v = %v, want %v", x, y, z, ir.FloatValue(ir.F32, got), want)
		}
	}
}
