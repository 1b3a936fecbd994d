package clc

import (
	"fmt"
	"math"
	"strings"

	"github.com/shoal/shoal/internal/emit"
	"github.com/shoal/shoal/internal/emit/ptx"
	"github.com/shoal/shoal/internal/ir"
)

var operators = map[ir.Op]string{
	ir.OpAdd: "+", ir.OpSub: "-", ir.OpMul: "*", ir.OpDiv: "/", ir.OpRem: "%", ir.OpAnd: "&", ir.OpOr: "|", ir.OpXor: "^",
	ir.OpEq: "==", ir.OpNe: "!=", ir.OpLt: "<", ir.OpLe: "<=",
}

func infix(op ir.Op, x, y string) string { return x + " " + operators[op] + " " + y }

func choose(condition, x, y string) string { return "(" + condition + " ? " + x + " : " + y + ")" }

// value returns the expression for an instruction that only computes. Assigning it
// to a variable of the result's type completes it.
func (e *emitter) value(in *ir.Instr) string {
	t, args := in.Result().Type, e.nameAll(in.Args)
	switch in.Op {
	case ir.OpParam:
		return e.fromBits(t, e.word(int(in.Int)))
	case ir.OpThreadID:
		return "get_local_id(0)"
	case ir.OpGroupID:
		return fmt.Sprintf("get_group_id(%d)", in.Int)
	case ir.OpAligned:
		return args[0]
	case ir.OpBitcast:
		return e.reinterpret(t, args[0])
	case ir.OpConv:
		if from := in.Args[0].Type; from.IsFloat() && t.IsInteger() {
			return e.saturate(t, from, args[0])
		}
		return e.cast(t, args[0])
	case ir.OpEq, ir.OpNe, ir.OpLt, ir.OpLe:
		return infix(in.Op, args[0], args[1])
	case ir.OpSelect:
		return choose(args[0], args[1], args[2])
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpMin, ir.OpMax:
		return e.arithmetic(in.Op, t, args[0], args[1])
	}
	if t.IsFloat() {
		return e.float(in, args)
	}
	return e.integer(in, args)
}

// fromBits returns the t in the low bytes of an unsigned expression.
func (e *emitter) fromBits(t *ir.Type, x string) string {
	x = e.cast(t.Unsigned(), x)
	if t == ir.Bool {
		return x + " != 0"
	}
	return e.reinterpret(t, x)
}

// wrapping returns the type in which integers of type t are computed: C promotes
// smaller ones to int, and only unsigned ones may overflow.
func wrapping(t *ir.Type) *ir.Type {
	if t.Size == 8 {
		return ir.U64
	}
	return ir.U32
}

// arithmetic prints the binary ops that need no more than their operands' names.
func (e *emitter) arithmetic(op ir.Op, t *ir.Type, x, y string) string {
	switch extreme := op == ir.OpMin || op == ir.OpMax; {
	case extreme && t.IsFloat():
		return e.floatExtreme(op, t, x, y)
	case extreme:
		return fmt.Sprintf("%s(%s, %s)", op, x, y)
	case t.IsInteger():
		return e.cast(t, infix(op, e.cast(wrapping(t), x), e.cast(wrapping(t), y)))
	}
	return infix(op, x, y)
}

// floatExtreme is Go's min or max. It compares the bits as integers, since LLVM takes
// a choice between floats for its own min or max, and loses the sign of a zero.
//
// The greater as a signed integer is the greatest float, or a NaN with no sign. The
// greater as an unsigned one is the least, if it is negative, or a NaN with a sign.
func (e *emitter) floatExtreme(op ir.Op, t *ir.Type, x, y string) string {
	if e.MinNaN && t == ir.F32 {
		return e.assembly(op.String()+".NaN.f32", x, y)
	}
	signed, unsigned := map[*ir.Type]*ir.Type{ir.F32: ir.I32, ir.F64: ir.I64}[t], t.Unsigned()
	extreme := func(op ir.Op, as *ir.Type) string {
		return e.temp(e.typeName(as), e.arithmetic(op, as, e.reinterpret(as, x), e.reinterpret(as, y)))
	}
	float := func(bits string) string { return e.reinterpret(t, bits) }
	high, highBits := extreme(ir.OpMax, signed), extreme(ir.OpMax, unsigned)
	if op == ir.OpMin {
		low := extreme(ir.OpMin, signed)
		return choose(high+" > "+e.literal(signed, ir.FloatBits(t, math.Inf(1))), float(high), choose(low+" < 0", float(highBits), float(low)))
	}
	return choose(highBits+" > "+e.literal(unsigned, ir.FloatBits(t, math.Inf(-1))), float(highBits),
		choose(high+" < 0", float(extreme(ir.OpMin, unsigned)), float(high)))
}

// assembly prints one PTX instruction on float32s, and returns its result.
func (e *emitter) assembly(opcode string, operands ...string) string {
	result, places, inputs := e.temp("float", "0"), "%0", make([]string, len(operands))
	for i, x := range operands {
		places, inputs[i] = fmt.Sprintf("%s, %%%d", places, i+1), `"f"(`+x+")"
	}
	e.line(`__asm__("%s %s;" : "=f"(%s) : %s);`, opcode, places, result, strings.Join(inputs, ", "))
	return result
}

func (e *emitter) signBit(t *ir.Type) string { return e.literal(t.Unsigned(), 1<<(t.Bits()-1)) }

func (e *emitter) float(in *ir.Instr, args []string) string {
	t, x := in.Result().Type, args[0]
	if e.WideDivide && (in.Op == ir.OpDiv || in.Op == ir.OpSqrt) {
		x = e.cast(ir.F64, x)
	}
	// Hardware may give any NaN for the negation or the size of a NaN.
	exact := e.uses[in.Result().ID] == emit.AsBits
	switch in.Op {
	case ir.OpNeg:
		if exact {
			return e.reinterpret(t, e.reinterpret(t.Unsigned(), x)+" ^ "+e.signBit(t))
		}
		return "-" + x
	case ir.OpAbs:
		if exact {
			return e.reinterpret(t, e.reinterpret(t.Unsigned(), x)+" & ~"+e.signBit(t))
		}
		return "fabs(" + x + ")"
	case ir.OpDiv:
		return infix(in.Op, x, args[1])
	case ir.OpFMA:
		return fmt.Sprintf("fma(%s, %s, %s)", x, args[1], args[2])
	case ir.OpSqrt, ir.OpFloor, ir.OpCeil, ir.OpTrunc:
		return in.Op.String() + "(" + x + ")"
	case ir.OpRound:
		return "rint(" + x + ")"
	case ir.OpApprox:
		return e.estimate(ir.Approximation(in.Int), x)
	}
	panic(unexpected(in))
}

func unexpected(in *ir.Instr) string {
	return "clc: " + in.Op.String() + " is not an op of a finished kernel"
}

// estimate does without the native_ functions, whose error has no bound.
func (e *emitter) estimate(f ir.Approximation, x string) string {
	if e.PTX {
		return e.assembly(ptx.Estimate(f), x)
	}
	flush := func(x string) string { return choose("fabs("+x+") < FLT_MIN", "copysign(0.0f, "+x+")", x) }
	switch f {
	case ir.ApproxRsqrt:
		return "rsqrt" + flush(x)
	case ir.ApproxRecip:
		return flush(e.temp("float", "1.0f / "+flush(x)))
	case ir.ApproxExp2:
		return flush(e.temp("float", "exp2("+x+")"))
	}
	return "log2" + flush(x)
}

func (e *emitter) integer(in *ir.Instr, args []string) string {
	t, x := in.Args[0].Type, args[0]
	switch in.Op {
	case ir.OpNeg:
		return e.arithmetic(ir.OpSub, t, "0", x)
	case ir.OpNot:
		if t == ir.Bool {
			return "!" + x
		}
		return "~" + x
	case ir.OpShl, ir.OpShr:
		return e.shift(in)
	case ir.OpDiv, ir.OpRem:
		return e.divide(in)
	case ir.OpMulHi:
		return fmt.Sprintf("mul_hi(%s, %s)", x, args[1])
	case ir.OpRotl:
		return fmt.Sprintf("rotate(%s, %s)", x, e.cast(t, args[1]))
	case ir.OpClz, ir.OpPopcount:
		return in.Op.String() + "(" + x + ")"
	case ir.OpReverse:
		for n := 1; n < t.Bits(); n *= 2 {
			mask := e.literal(t, int64(math.MaxUint64/(uint64(1)<<n+1))) // n ones, n zeros, and so on
			x = e.temp(e.typeName(t), fmt.Sprintf("((%s & %s) << %d) | ((%[1]s >> %[3]d) & %[2]s)", x, mask, n))
		}
		return x
	}
	panic(unexpected(in))
}

// shift handles the counts that OpenCL would take modulo the width.
func (e *emitter) shift(in *ir.Instr) string {
	t, x, n := in.Args[0].Type, e.name(in.Args[0]), e.name(in.Args[1])
	inRange := fmt.Sprintf("%s < %du", n, t.Bits())
	switch {
	case in.Op == ir.OpShl:
		return choose(inRange, e.cast(wrapping(t), x)+" << "+n, "0")
	case t.IsSigned():
		return fmt.Sprintf("%s >> min(%s, %du)", x, n, t.Bits()-1)
	}
	return choose(inRange, x+" >> "+n, "0")
}

// divide never divides by 0 or -1, either of which may trap on a processor.
func (e *emitter) divide(in *ir.Instr) string {
	t, x, y := in.Args[0].Type, e.name(in.Args[0]), e.name(in.Args[1])
	if n, ok := in.Args[1].Const(); ok && n != 0 && n != -1 {
		return infix(in.Op, x, y)
	}
	if !t.IsSigned() {
		return infix(in.Op, x, "max("+y+", "+e.literal(t, 1)+")")
	}
	if in.Op == ir.OpDiv {
		x = choose(y+" == -1", e.arithmetic(ir.OpSub, t, "0", x), x)
	}
	return infix(in.Op, x, choose(fmt.Sprintf("(%s == 0) | (%[1]s == -1)", y), "1", y))
}

// saturate converts a float to an integer.
func (e *emitter) saturate(to, from *ir.Type, x string) string {
	least, most, width := int64(0), ir.Canonical(to, -1), to.Bits()
	if to.IsSigned() {
		width--
		least, most = -1<<width, 1<<width-1
	}
	bound := func(x float64) string { return e.literal(from, ir.FloatBits(from, x)) }
	return choose(x+" >= "+bound(math.Ldexp(1, width)), e.literal(to, most),
		choose(x+" > "+bound(float64(least)), e.cast(to, x),
			choose(x+" == "+x, e.literal(to, least), e.literal(to, 0))))
}
