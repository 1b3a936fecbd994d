package wgsl

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/shoal/shoal/internal/ir"
)

// Forms give an op's expression, in which $x, $y and $z are its operands.
type forms map[ir.Op]string

var (
	boolForms = forms{
		ir.OpAnd: "$x & $y", ir.OpOr: "$x | $y", ir.OpXor: "$x != $y", ir.OpNot: "!$x",
		ir.OpEq: "$x == $y", ir.OpNe: "$x != $y",
	}
	wordForms = forms{
		ir.OpAdd: "$x + $y", ir.OpSub: "$x - $y", ir.OpMul: "$x * $y", ir.OpNeg: "0u - $x",
		ir.OpDiv: "$x / $y", ir.OpRem: "$x % $y",
		ir.OpAnd: "$x & $y", ir.OpOr: "$x | $y", ir.OpXor: "$x ^ $y", ir.OpNot: "~$x",
		ir.OpMin: "min($x, $y)", ir.OpMax: "max($x, $y)",
		ir.OpEq: "$x == $y", ir.OpNe: "$x != $y", ir.OpLt: "$x < $y", ir.OpLe: "$x <= $y",
		ir.OpShl: "select(0u, $x << ($y & 31u), $y < 32u)", ir.OpShr: "select(0u, $x >> ($y & 31u), $y < 32u)",
		ir.OpMulHi: "mulHigh32($x, $y)", ir.OpRotl: "rotate32($x, $y)",
		ir.OpClz: "countLeadingZeros($x)", ir.OpPopcount: "countOneBits($x)", ir.OpReverse: "reverseBits($x)",
	}
	signedWordForms = forms{
		ir.OpDiv: "u32(i32($x) / i32($y))", ir.OpRem: "signedRemainder32($x, $y)",
		ir.OpMin: "u32(min(i32($x), i32($y)))", ir.OpMax: "u32(max(i32($x), i32($y)))",
		ir.OpLt: "i32($x) < i32($y)", ir.OpLe: "i32($x) <= i32($y)",
		ir.OpShr: "u32(i32($x) >> min($y, 31u))",
	}
	pairForms = forms{
		ir.OpAdd: "add64($x, $y)", ir.OpSub: "sub64($x, $y)", ir.OpMul: "mul64($x, $y)", ir.OpNeg: "sub64(vec2u(), $x)",
		ir.OpDiv: "divide64($x, $y).xy", ir.OpRem: "divide64($x, $y).zw",
		ir.OpAnd: "$x & $y", ir.OpOr: "$x | $y", ir.OpXor: "$x ^ $y", ir.OpNot: "~$x",
		ir.OpMin: "select($y, $x, below64($x, $y))", ir.OpMax: "select($x, $y, below64($x, $y))",
		ir.OpEq: "all($x == $y)", ir.OpNe: "any($x != $y)", ir.OpLt: "below64($x, $y)", ir.OpLe: "!below64($y, $x)",
		ir.OpShl: "shiftLeft64($x, $y)", ir.OpShr: "shiftRight64($x, $y)",
		ir.OpMulHi: "mulHigh64($x, $y)", ir.OpRotl: "rotate64($x, $y)", ir.OpClz: "leadingZeros64($x)",
		ir.OpPopcount: "countOneBits($x.x) + countOneBits($x.y)", ir.OpReverse: "reverseBits($x.yx)",
	}
	signedPairForms = forms{
		ir.OpDiv: "divideSigned64($x, $y).xy", ir.OpRem: "divideSigned64($x, $y).zw",
		ir.OpMin: "select($y, $x, less64($x, $y))", ir.OpMax: "select($x, $y, less64($x, $y))",
		ir.OpLt: "less64($x, $y)", ir.OpLe: "!less64($y, $x)",
		ir.OpShr: "shiftSigned64($x, $y)",
	}

	// The adapter's own arithmetic, on floats instead of their bits.
	hardwareForms = forms{
		ir.OpAdd: "$x + $y", ir.OpSub: "$x - $y", ir.OpMul: "$x * $y", ir.OpDiv: "$x / $y",
		ir.OpFMA: "fma($x, $y, $z)", ir.OpSqrt: "sqrt($x)",
		ir.OpEq: "$x == $y", ir.OpNe: "!($x == $y)", ir.OpLt: "$x < $y", ir.OpLe: "$x <= $y",
		ir.OpFloor: "floor($x)", ir.OpCeil: "ceil($x)", ir.OpTrunc: "trunc($x)", ir.OpRound: "round($x)",
	}
	estimates = [...]string{ir.ApproxRsqrt: "inverseSqrt($x)", ir.ApproxRecip: "1.0f / $x", ir.ApproxExp2: "exp2($x)", ir.ApproxLog2: "log2($x)"}

	singleForms = forms{
		ir.OpNeg: "$x ^ SIGN", ir.OpAbs: "$x & SIZE", ir.OpMin: "minFloat($x, $y)", ir.OpMax: "maxFloat($x, $y)",
	}
	exactSingleForms = forms{
		ir.OpAdd: "addFloat($x, $y)", ir.OpSub: "addFloat($x, $y ^ SIGN)", ir.OpMul: "mulFloat($x, $y)", ir.OpDiv: "divFloat($x, $y)",
		ir.OpFMA: "fmaFloat($x, $y, $z)", ir.OpSqrt: "sqrtFloat($x)",
		ir.OpEq: "equalFloat($x, $y)", ir.OpNe: "!equalFloat($x, $y)",
		ir.OpLt: "lessFloat($x, $y)", ir.OpLe: "lessFloat($x, $y) | equalFloat($x, $y)",
		ir.OpFloor: "afterRounding($x, floor(forRounding($x)))", ir.OpCeil: "afterRounding($x, ceil(forRounding($x)))",
		ir.OpTrunc: "afterRounding($x, trunc(forRounding($x)))", ir.OpRound: "afterRounding($x, round(forRounding($x)))",
	}
	signForms = forms{ir.OpNeg: "negateDouble($x)", ir.OpAbs: "sizeOfDouble($x)"}

	// These are on a u64 instead of a pair.
	doubleForms = forms{
		ir.OpMin: "minDouble($x, $y)", ir.OpMax: "maxDouble($x, $y)",
		ir.OpRound: "roundDouble($x, 2u, 2u)", // lavapipe's own is wrong
	}
	exactDoubleForms = forms{
		ir.OpAdd: "addDouble($x, $y)", ir.OpSub: "addDouble($x, $y ^ SIGN64)", ir.OpMul: "mulDouble($x, $y)", ir.OpDiv: "divDouble($x, $y)",
		ir.OpFMA: "fmaDouble($x, $y, $z)", ir.OpSqrt: "sqrtDouble($x)",
		ir.OpEq: "equalDouble($x, $y)", ir.OpNe: "!equalDouble($x, $y)",
		ir.OpLt: "lessDouble($x, $y)", ir.OpLe: "lessDouble($x, $y) | equalDouble($x, $y)",
		ir.OpFloor: "roundDouble($x, 4u, 1u)", ir.OpCeil: "roundDouble($x, 1u, 4u)", ir.OpTrunc: "roundDouble($x, 4u, 4u)",
	}
)

func fill(form string, operands ...string) string {
	for i, operand := range operands {
		form = strings.ReplaceAll(form, [...]string{"$x", "$y", "$z"}[i], operand)
	}
	return form
}

// value returns the expression of a pure instruction.
func (e *emitter) value(in *ir.Instr) string {
	t, args := in.Result().Type, names(in.Args)
	switch in.Op {
	case ir.OpConst:
		if t.IsFloat() && !e.options.Exact && !isFinite(ir.FloatValue(t, in.Int)) {
			return opaque(t, literal(t, in.Int)) // a compiler may assume that there are none
		}
		return literal(t, in.Int)
	case ir.OpParam:
		return e.param(t, in.Int)
	case ir.OpMem:
		return word(int64(e.places[in.Mem].number))
	case ir.OpThreadID:
		return "lane"
	case ir.OpGroupID:
		return [...]string{"group", "id.z"}[in.Int]
	case ir.OpAligned, ir.OpBitcast:
		return args[0]
	case ir.OpSelect:
		return fill("select($z, $y, $x)", args...)
	case ir.OpConv:
		return e.convert(t, in.Args[0].Type, args[0])
	case ir.OpApprox:
		return fromFloat(t, fill(estimates[in.Int], asFloat(t, args[0])))
	case ir.OpMin, ir.OpMax:
		if t == ir.F32 && !e.options.Exact && !e.strict[in.Result().ID] {
			return fromFloat(t, fill(wordForms[in.Op], asFloat(t, args[0]), asFloat(t, args[1])))
		}
		if bits, ok := in.Args[1].Const(); ok && t == ir.F32 && !math.IsNaN(ir.FloatValue(t, bits)) {
			if negative := math.Signbit(ir.FloatValue(t, bits)); negative == (in.Op == ir.OpMax) {
				return fill("limitSize($x, $y)", args...)
			}
			return fill("raiseSize($x, $y)", args...)
		}
	case ir.OpShl, ir.OpShr:
		if n, ok := in.Args[1].Const(); ok && n < 32 && t.Size < 8 && (in.Op == ir.OpShl || !t.IsSigned()) {
			return extend(t, args[0]+map[ir.Op]string{ir.OpShl: " << ", ir.OpShr: " >> "}[in.Op]+word(n))
		}
	}
	for i, v := range in.Args {
		if v.Type.IsFloat() && e.mayMerge(in, i) {
			args[i] = opaque(v.Type, args[i])
		} else if v.Type == ir.F32 && v.Op() == ir.OpNeg && !e.options.Exact && (in.Op == ir.OpMul || in.Op == ir.OpFMA && i < 2) {
			args[i] = fromFloat(t, "-"+asFloat(t, name(v.Arg(0)))) // which is part of a GPU's multiply
		}
	}
	return e.arithmetic(in.Op, in.Args[0].Type, args...)
}

// arithmetic returns the expression of an op on operands of type t.
func (e *emitter) arithmetic(op ir.Op, t *ir.Type, args ...string) string {
	var form string
	switch {
	case t == ir.Bool:
		form = boolForms[op]
	case t.IsFloat():
		return e.floating(op, t, args)
	case t.Size == 8:
		if form = pairForms[op]; t.IsSigned() && signedPairForms[op] != "" {
			form = signedPairForms[op]
		}
	default:
		if form = wordForms[op]; t.IsSigned() && signedWordForms[op] != "" {
			form = signedWordForms[op]
		}
		switch op {
		case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpNeg, ir.OpNot, ir.OpDiv, ir.OpShl:
			form = extend(t, form)
		}
	}
	return fill(form, args...)
}

func (e *emitter) floating(op ir.Op, t *ir.Type, args []string) string {
	e.doubles = e.doubles || t == ir.F64
	form, unwrap, wrap := hardwareForms[op], asFloat, fromFloat
	switch {
	case t == ir.F32 && singleForms[op] != "":
		return fill(singleForms[op], args...)
	case t == ir.F32 && e.options.Exact:
		return fill(exactSingleForms[op], args...)
	case signForms[op] != "":
		return fill(signForms[op], args...)
	case t == ir.F64 && (doubleForms[op] != "" || e.options.Exact):
		form, unwrap, wrap = cmp.Or(doubleForms[op], exactDoubleForms[op]), joined, parted
	}
	operands := make([]string, len(args))
	for i, arg := range args {
		operands[i] = unwrap(t, arg)
	}
	if op.IsCompare() {
		return fill(form, operands...)
	}
	return wrap(t, fill(form, operands...))
}

// joined returns the bits of x as one integer, and parted as a value's words.
func joined(t *ir.Type, x string) string {
	if t.Size == 8 {
		return "joined(" + x + ")"
	}
	return x
}

func parted(t *ir.Type, x string) string {
	if t.Size == 8 {
		return "parted(" + x + ")"
	}
	return x
}

func asFloat(t *ir.Type, bits string) string {
	return fmt.Sprintf("bitcast<f%d>(%s)", t.Bits(), joined(t, bits))
}

func fromFloat(t *ir.Type, x string) string {
	return parted(t, fmt.Sprintf("bitcast<u%d>(%s)", t.Bits(), x))
}

// extend returns the value of type t that is in the low bytes of a word.
func extend(t *ir.Type, x string) string {
	switch spare := 32 - t.Bits(); {
	case t == ir.Bool:
		return "((" + x + ") & 255u) != 0u"
	case spare <= 0:
		return x
	case t.IsSigned():
		return fmt.Sprintf("u32(i32((%s) << %du) >> %du)", x, spare, spare)
	default:
		return fmt.Sprintf("((%s) & %s)", x, word(1<<t.Bits()-1))
	}
}

// wide returns the integer x of type t as 64 bits.
func wide(t *ir.Type, x string) string {
	switch {
	case t.Size == 8:
		return x
	case t.IsSigned():
		return "widen(" + x + ")"
	}
	return pair(x, "0u")
}

func low(t *ir.Type, x string) string {
	if t.Size == 8 {
		return x + ".x"
	}
	return x
}

// fromIntegers convert to a float without the adapter's help: from a word or a pair,
// which is signed or not.
var fromIntegers = map[*ir.Type][2]map[bool]string{
	ir.F32: {
		{false: "nearest(0u, $x, 0)", true: "signedWordToFloat($x)"},
		{false: "nearest64(0u, $x, 0)", true: "signedPairToFloat($x)"},
	},
	ir.F64: {
		{false: "wordToDouble(0u, $x, 0)", true: "signedWordToDouble($x)"},
		{false: "pairToDouble(0u, $x)", true: "signedPairToDouble($x)"},
	},
}

func (e *emitter) convert(to, from *ir.Type, x string) string {
	switch hardware := !e.options.Exact && (e.options.Float64 || to != ir.F64 && from != ir.F64); {
	case to == from:
		return x
	case to.IsFloat() && from.IsFloat() && hardware:
		return fromFloat(to, fmt.Sprintf("f%d(%s)", to.Bits(), asFloat(from, x)))
	case to == ir.F64 && from == ir.F32:
		return "floatToDouble(" + x + ")"
	case to == ir.F32 && from == ir.F64:
		return "doubleToFloat(" + x + ")"
	case from.IsFloat():
		return saturate(to, from, x)
	case to.IsFloat() && from.Size < 8 && hardware:
		if from.IsSigned() {
			x = "i32(" + x + ")"
		}
		return fromFloat(to, fmt.Sprintf("f%d(%s)", to.Bits(), x))
	case to.IsFloat():
		return fill(fromIntegers[to][from.Size/8][from.IsSigned()], x)
	case to.Size == 8:
		return wide(from, x)
	}
	return extend(to, low(from, x))
}

func saturate(to, from *ir.Type, x string) string {
	below, above := int64(0), ir.Canonical(to, -1)
	if to.IsSigned() {
		below = 1 << (to.Bits() - 1)
		above = below - 1
	}
	if from == ir.F32 && to.Size < 8 {
		return fill("floatToWord($x, $y, $z)", x, word(below), word(above))
	}
	form := map[*ir.Type]string{ir.F32: "floatToInteger($x, $y, $z)", ir.F64: "doubleToInteger($x, $y, $z)"}[from]
	if x = fill(form, x, literal(ir.U64, below), literal(ir.U64, above)); to.Size < 8 {
		return x + ".x"
	}
	return x
}
