package ir

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// Canonical returns the bits of a constant of type t whose low bits are n's.
func Canonical(t *Type, n int64) int64 {
	spare := 64 - t.Bits()
	switch t.Kind {
	case KindBool:
		return boolBits(uint8(n) != 0)
	case KindInt:
		return n << spare >> spare
	}
	return int64(uint64(n) << spare >> spare)
}

// FloatBits returns the bits of x rounded to the float type t.
func FloatBits(t *Type, x float64) int64 {
	if t == F32 {
		return int64(math.Float32bits(float32(x)))
	}
	return int64(math.Float64bits(x))
}

// FloatValue returns the float of type t that has these bits.
func FloatValue(t *Type, n int64) float64 {
	if t == F32 {
		return float64(math.Float32frombits(uint32(n)))
	}
	return math.Float64frombits(uint64(n))
}

// Decode reads a scalar of type t from the start of data.
func Decode(t *Type, data []byte) int64 {
	if t.Size == 4 { // the commonest, without a call to copy
		return Canonical(t, int64(binary.LittleEndian.Uint32(data)))
	}
	var word [8]byte
	copy(word[:], data[:t.Size])
	return Canonical(t, int64(binary.LittleEndian.Uint64(word[:])))
}

// Encode writes a scalar of type t at the start of data.
func Encode(t *Type, data []byte, n int64) {
	if t.Size == 4 {
		binary.LittleEndian.PutUint32(data, uint32(n))
		return
	}
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], uint64(n))
	copy(data[:t.Size], word[:])
}

// Eval gives the meaning of a pure kernel instruction that has operands, whose
// bits are x, y and z. Folding and the interpreter both use it.
func Eval(in *Instr, x, y, z int64) int64 {
	t, from := in.Results[0].Type, in.Args[0].Type
	switch {
	case in.Op == OpSelect:
		if x != 0 {
			return y
		}
		return z
	case in.Op == OpBitcast, in.Op == OpAligned:
		return Canonical(t, x)
	case in.Op == OpConv:
		return convert(t, from, x)
	case from.IsFloat():
		return evalFloat(in, from, x, y, z)
	case in.Op == OpNot && t == Bool:
		return x ^ 1
	}
	return Canonical(t, evalInteger(in.Op, from, x, y))
}

func evalInteger(op Op, t *Type, x, y int64) int64 {
	ux, uy := uint64(x), uint64(y)
	less := ux < uy
	if t.IsSigned() {
		less = x < y
	}
	switch op {
	case OpAdd:
		return x + y
	case OpSub:
		return x - y
	case OpMul:
		return x * y
	case OpNeg:
		return -x
	case OpAnd:
		return x & y
	case OpOr:
		return x | y
	case OpXor:
		return x ^ y
	case OpNot:
		return ^x
	case OpMin, OpMax:
		if less == (op == OpMin) {
			return x
		}
		return y
	case OpEq:
		return boolBits(x == y)
	case OpNe:
		return boolBits(x != y)
	case OpLt:
		return boolBits(less)
	case OpLe:
		return boolBits(less || x == y)
	case OpDiv:
		switch {
		case y == 0:
			return -1
		case t.IsSigned():
			return x / y
		}
		return int64(ux / uy)
	case OpRem:
		return x - evalInteger(OpDiv, t, x, y)*y
	case OpShl:
		return x << uy
	case OpShr:
		if t.IsSigned() {
			return x >> uy
		}
		return int64(ux >> uy)
	case OpMulHi:
		hi, lo := bits.Mul64(ux, uy)
		if t == U32 {
			hi = lo >> 32
		}
		return int64(hi)
	case OpRotl:
		width := uint64(t.Bits())
		return int64(ux<<(uy%width) | ux>>(width-uy%width))
	case OpClz:
		return int64(t.Bits() - bits.Len64(ux))
	case OpPopcount:
		return int64(bits.OnesCount64(ux))
	case OpReverse:
		return int64(bits.Reverse64(ux) >> (64 - t.Bits()))
	}
	panic("ir: cannot evaluate " + op.String() + " of " + t.String())
}

// evalFloat computes in float64: for these ops, rounding that again to float32
// gives the correctly rounded result.
func evalFloat(in *Instr, t *Type, xBits, yBits, zBits int64) int64 {
	x, y := FloatValue(t, xBits), FloatValue(t, yBits)
	sign := int64(1) << (t.Bits() - 1)
	var r float64
	switch in.Op {
	case OpEq:
		return boolBits(x == y)
	case OpNe:
		return boolBits(x != y)
	case OpLt:
		return boolBits(x < y)
	case OpLe:
		return boolBits(x <= y)
	case OpNeg:
		return xBits ^ sign
	case OpAbs:
		return xBits &^ sign
	case OpAdd:
		r = x + y
	case OpSub:
		r = x - y
	case OpMul:
		r = x * y
	case OpDiv:
		r = x / y
	case OpMin:
		r = min(x, y)
	case OpMax:
		r = max(x, y)
	case OpFMA:
		if z := FloatValue(t, zBits); t == F32 {
			r = sumToOdd(float64(x*y), z)
		} else {
			r = math.FMA(x, y, z)
		}
	case OpSqrt:
		r = math.Sqrt(x)
	case OpFloor:
		r = math.Floor(x)
	case OpCeil:
		r = math.Ceil(x)
	case OpTrunc:
		r = math.Trunc(x)
	case OpRound:
		r = math.RoundToEven(x)
	case OpApprox:
		r = flush(approximate(Approximation(in.Int), flush(x)))
	default:
		panic("ir: cannot evaluate " + in.Op.String() + " of " + t.String())
	}
	return FloatBits(t, r)
}

// sumToOdd returns x+y with its last bit set if it is inexact, so that a second
// rounding to a narrower type is as good as the only one.
func sumToOdd(x, y float64) float64 {
	sum := x + y
	part := sum - x
	lost := (x - (sum - part)) + (y - part)
	if lost == 0 || math.IsNaN(lost) || math.Float64bits(sum)&1 == 1 {
		return sum
	}
	return math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
}

func approximate(f Approximation, x float64) float64 {
	switch f {
	case ApproxRsqrt:
		return 1 / math.Sqrt(x)
	case ApproxRecip:
		return 1 / x
	case ApproxExp2:
		return math.Exp2(x)
	}
	return math.Log2(x)
}

func flush(x float64) float64 {
	if math.Abs(x) < 0x1p-126 {
		return math.Copysign(0, x)
	}
	return x
}

func convert(to, from *Type, n int64) int64 {
	switch {
	case from.IsFloat() && to.IsFloat():
		return FloatBits(to, FloatValue(from, n))
	case from.IsFloat():
		return saturate(to, FloatValue(from, n))
	case to == F32 && from.IsSigned():
		return int64(math.Float32bits(float32(n)))
	case to == F32:
		return int64(math.Float32bits(float32(uint64(n))))
	case to == F64 && from.IsSigned():
		return FloatBits(to, float64(n))
	case to == F64:
		return FloatBits(to, float64(uint64(n)))
	}
	return Canonical(to, n)
}

func saturate(t *Type, x float64) int64 {
	width := t.Bits()
	switch {
	case math.IsNaN(x):
		return 0
	case !t.IsSigned() && x >= math.Ldexp(1, width):
		return Canonical(t, -1)
	case !t.IsSigned():
		return int64(uint64(max(x, 0)))
	case x >= math.Ldexp(1, width-1):
		return 1<<(width-1) - 1
	}
	return int64(max(x, -math.Ldexp(1, width-1)))
}

func boolBits(b bool) int64 {
	if b {
		return 1
	}
	return 0
}
