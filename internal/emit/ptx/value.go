package ptx

import (
	"math"

	"github.com/shoal/shoal/internal/emit"
	"github.com/shoal/shoal/internal/ir"
)

// allLanes is the member mask of a whole warp. Lanes that have exited, or that a
// small block lacks, are not waited for.
const allLanes = "0xffffffff"

// value prints an instruction that only computes, and returns its result.
func (e *emitter) value(in *ir.Instr) string {
	t, args := in.Result().Type, e.nameAll(in.Args)
	switch in.Op {
	case ir.OpConst:
		return immediate(t, in.Int)
	case ir.OpMem:
		return number(e.mems[in.Mem].ref)
	case ir.OpParam:
		return e.param(t, in.Int)
	case ir.OpThreadID:
		return e.calc(t, "mov.u32", "%tid.x")
	case ir.OpGroupID:
		return e.calc(t, "mov.u32", [...]string{"%ctaid.x", "%ctaid.y"}[in.Int])
	case ir.OpAligned:
		return args[0]
	case ir.OpBitcast:
		return e.register(in.Args[0])
	case ir.OpConv:
		return e.convert(t, in.Args[0])
	case ir.OpShuffle:
		return e.shuffle(in.Args[0], e.convert(ir.U32, in.Args[1]))
	case ir.OpBallot:
		return e.calc(t, "vote.sync.ballot.b32", args[0], allLanes)
	case ir.OpEq, ir.OpNe, ir.OpLt, ir.OpLe:
		return e.relation(in.Op, in.Args[0].Type, args[0], args[1])
	case ir.OpSelect:
		if t == ir.Bool {
			otherwise := e.calc(t, "and.pred", e.calc(t, "not.pred", args[0]), args[2])
			return e.calc(t, "or.pred", e.calc(t, "and.pred", args[0], args[1]), otherwise)
		}
		if isAbs(in) {
			return e.calc(t, "abs"+typed(t), args[2])
		}
		return e.choose(t, args[0], args[1], args[2])
	}
	if t.IsFloat() {
		return e.float(in, args)
	}
	return e.integer(in, args)
}

// isAbs reports whether a select is "if x < 0 { x = -x }" on an i32.
func isAbs(in *ir.Instr) bool {
	c, negated, x := in.Args[0], in.Args[1], in.Args[2]
	return x.Type == ir.I32 && negated.Op() == ir.OpNeg && negated.Arg(0) == x && c.Op() == ir.OpLt && c.Arg(0) == x && c.Arg(1).Is(0)
}

func (e *emitter) relation(op ir.Op, t *ir.Type, x, y string) string {
	switch {
	case t == ir.Bool && op == ir.OpNe:
		return e.calc(t, "xor.pred", x, y)
	case t == ir.Bool:
		return e.calc(t, "not.pred", e.relation(ir.OpNe, t, x, y))
	case t.IsFloat() && op == ir.OpNe:
		return e.compare("neu", t, x, y)
	}
	return e.compare(op.String(), t, x, y)
}

// arithmetic prints the ops that atomics also have.
func (e *emitter) arithmetic(op ir.Op, t *ir.Type, x, y string) string {
	switch {
	case op == ir.OpAnd, op == ir.OpOr, op == ir.OpXor:
		return e.calc(t, op.String()+untyped(t), x, y)
	case op == ir.OpAdd && t.IsFloat():
		return e.calc(t, "add.rn"+typed(t), x, y)
	case op == ir.OpAdd:
		return e.normalize(t, e.calc(t, "add"+typed(t), x, y))
	case t == ir.F32 && e.sm >= smMinNaN:
		return e.calc(t, op.String()+".NaN.f32", x, y)
	}
	extreme := e.calc(t, op.String()+typed(t), x, y)
	if t.IsFloat() { // PTX orders the zeros as Go does, but drops a NaN
		return e.choose(t, e.compare("nan", t, x, y), immediate(t, ir.FloatBits(t, math.NaN())), extreme)
	}
	return extreme
}

var floatOpcodes = map[ir.Op]string{
	// An explicit rounding keeps the assembler from fusing.
	ir.OpSub: "sub.rn", ir.OpMul: "mul.rn", ir.OpDiv: "div.rn", ir.OpFMA: "fma.rn", ir.OpSqrt: "sqrt.rn",
	ir.OpNeg: "neg", ir.OpAbs: "abs",
}

var roundings = map[ir.Op]string{ir.OpFloor: ".rmi", ir.OpCeil: ".rpi", ir.OpTrunc: ".rzi", ir.OpRound: ".rni"}

// Estimate returns the opcode of an approximation.
func Estimate(f ir.Approximation) string {
	return [...]string{ir.ApproxRsqrt: "rsqrt", ir.ApproxRecip: "rcp", ir.ApproxExp2: "ex2", ir.ApproxLog2: "lg2"}[f] + ".approx.ftz.f32"
}

func (e *emitter) float(in *ir.Instr, args []string) string {
	t := in.Result().Type
	switch in.Op {
	case ir.OpAdd, ir.OpMin, ir.OpMax:
		return e.arithmetic(in.Op, t, args[0], args[1])
	case ir.OpFloor, ir.OpCeil, ir.OpTrunc, ir.OpRound:
		return e.calc(t, "cvt"+roundings[in.Op]+typed(t)+typed(t), e.register(in.Args[0]))
	case ir.OpApprox:
		return e.calc(t, Estimate(ir.Approximation(in.Int)), args[0])
	case ir.OpDiv:
		if in.Args[0].Is(ir.FloatBits(t, 1)) {
			return e.calc(t, "rcp.rn"+typed(t), args[1])
		}
		if in.Args[1].Op() == ir.OpConst { // the assembler refuses a literal zero
			args[1] = e.register(in.Args[1])
		}
	case ir.OpNeg, ir.OpAbs:
		// PTX's own neg and abs are free as part of the next instruction, but give
		// any NaN for a NaN.
		if e.uses[in.Result().ID] == emit.AsBits {
			opcode, mask := "xor", int64(1)<<(t.Bits()-1)
			if in.Op == ir.OpAbs {
				opcode, mask = "and", mask-1
			}
			return e.calc(t, opcode+untyped(t), e.register(in.Args[0]), immediate(t.Unsigned(), mask))
		}
	}
	return e.calc(t, floatOpcodes[in.Op]+typed(t), args...)
}

func (e *emitter) integer(in *ir.Instr, args []string) string {
	t := in.Result().Type
	switch in.Op {
	case ir.OpAdd, ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpMin, ir.OpMax:
		return e.arithmetic(in.Op, t, args[0], args[1])
	case ir.OpSub:
		return e.normalize(t, e.calc(t, "sub"+typed(t), args...))
	case ir.OpMul:
		return e.multiply(in.Args[0], in.Args[1])
	case ir.OpNeg:
		return e.normalize(t, e.negate(t, args[0]))
	case ir.OpNot:
		return e.normalize(t, e.calc(t, "not"+untyped(t), args...))
	case ir.OpShl:
		return e.normalize(t, e.shiftLeft(in.Args[0], in.Args[1]))
	case ir.OpShr: // PTX clamps a shift's count to the width
		return e.calc(t, "shr"+typed(t), args...)
	case ir.OpDiv, ir.OpRem:
		return e.normalize(t, e.divide(in.Op, in.Args[0], in.Args[1]))
	case ir.OpMulHi:
		return e.calc(t, "mul.hi"+typed(t), args...)
	case ir.OpRotl:
		return e.rotate(in.Args[0], args[1])
	case ir.OpClz:
		return e.calc(t, "clz"+untyped(in.Args[0].Type), args...)
	case ir.OpPopcount:
		return e.calc(t, "popc"+untyped(in.Args[0].Type), args...)
	case ir.OpReverse:
		return e.calc(t, "brev"+untyped(t), args...)
	}
	panic("ptx: " + in.Op.String() + " is not an op of a finished kernel")
}

// shiftLeft does not count on PTX to clamp. Where the assembler finds the count to be a
// constant, it folds the shift into a product before it, and takes that count modulo 64.
func (e *emitter) shiftLeft(x, count *ir.Value) string {
	t, bound := x.Type, count
	shifted := e.calc(t, "shl"+untyped(t), e.name(x), e.name(count))
	if bound.Op() == ir.OpConv && bound.Arg(0).Type.IsInteger() {
		bound = bound.Arg(0)
	}
	if bound.Op() == ir.OpAnd {
		bound = bound.Arg(1)
	}
	if n, ok := bound.Const(); ok && 0 <= n && n < 64 {
		return shifted
	}
	return e.choose(t, e.compare("lt", ir.U32, e.register(count), "64"), shifted, "0")
}

// normalize extends the low bits of the register x, if t is a small integer.
func (e *emitter) normalize(t *ir.Type, x string) (extended string) {
	switch {
	case !t.IsInteger() || t.Size >= 4:
		return x
	case t.IsSigned():
		extended = e.calc(t, "cvt.s32"+stored(t), x)
	default:
		extended = e.calc(t, "and.b32", x, number(ir.Canonical(t, -1)))
	}
	e.unextended[extension{extended, t.Size}] = x
	return extended
}

func (e *emitter) negate(t *ir.Type, x string) string { return e.calc(t, "neg"+typed(t.Signed()), x) }

func (e *emitter) multiply(x, y *ir.Value) string {
	t := x.Type
	if t.Size == 8 {
		for _, half := range []*ir.Type{ir.U32, ir.I32} {
			if a, b := e.narrowed(half, x), e.narrowed(half, y); a != "" && b != "" {
				return e.calc(t, "mul.wide"+typed(half), a, b)
			}
		}
	}
	return e.normalize(t, e.calc(t, "mul.lo"+typed(t), e.name(x), e.name(y)))
}

// narrowed returns the operand of type half that has v's value, if there is one.
func (e *emitter) narrowed(half *ir.Type, v *ir.Value) string {
	if v.Type == half {
		return e.name(v)
	}
	if n, ok := v.Const(); ok && n == ir.Canonical(half, n) {
		return number(n)
	}
	if v.Type.Size == 8 && v.Op() == ir.OpConv && v.Arg(0).Type == half {
		return e.name(v.Arg(0))
	}
	return ""
}

func (e *emitter) rotate(v *ir.Value, n string) string {
	x := e.register(v)
	funnel := func(lo, hi string) string { return e.calc(ir.U32, "shf.l.wrap.b32", lo, hi, n) }
	if v.Type == ir.U32 {
		return funnel(x, x)
	}
	lo, hi := e.halves(x)
	swap := e.compare("ne", ir.U32, e.calc(ir.U32, "and.b32", n, "32"), "0")
	lo, hi = e.choose(ir.U32, swap, hi, lo), e.choose(ir.U32, swap, lo, hi)
	return e.calc(ir.U64, "mov.b64", vector(funnel(hi, lo), funnel(lo, hi)))
}

func (e *emitter) shuffle(v *ir.Value, lane string) string {
	word := func(x string) string { return e.calc(ir.U32, "shfl.sync.idx.b32", x, lane, "31", allLanes) }
	if v.Type.Size < 8 { // a lane that is gone gives any bits, and proofs rely on the type's range
		return e.normalize(v.Type, word(e.register(v)))
	}
	lo, hi := e.halves(e.register(v))
	return e.calc(v.Type, "mov.b64", vector(word(lo), word(hi)))
}

func (e *emitter) convert(to *ir.Type, v *ir.Value) string {
	from := v.Type
	if n, ok := v.Const(); ok && from.IsInteger() && to.IsInteger() {
		return immediate(to, ir.Canonical(to, n))
	}
	x := e.register(v)
	switch {
	case from == to:
		return x
	case from == ir.F32 && to == ir.F64:
		return e.calc(to, "cvt.f64.f32", x)
	case to.IsFloat():
		return e.calc(to, "cvt.rn"+typed(to)+typed(from), x)
	case from.IsFloat():
		return e.saturate(to, from, x)
	case to.Size == 8 && from.Size < 8:
		return e.calc(to, "cvt"+sized(from, 64)+typed(from), x)
	case to.Size < 8 && from.Size == 8:
		x = e.calc(to, "cvt.u32.u64", x)
	case from.Size < to.Size && !from.IsSigned():
		return x
	}
	return e.normalize(to, x)
}

// saturate converts a float to an integer.
func (e *emitter) saturate(to, from *ir.Type, x string) string {
	n := e.calc(to, "cvt.rzi"+typed(to)+typed(from), x)
	if to.Size == 8 || from.Size == 8 { // only the 32-bit conversions take NaN to 0
		n = e.choose(to, e.compare("nan", from, x, x), "0", n)
	}
	if to.Size >= 4 {
		return n
	}
	most := ir.Canonical(to.Unsigned(), -1)
	if to.IsSigned() {
		most /= 2
		n = e.calc(to, "max.s32", n, number(-most-1))
	}
	return e.calc(to, "min"+typed(to), n, number(most))
}
