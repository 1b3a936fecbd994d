package opt

import (
	"fmt"

	"github.com/shoal/shoal/internal/ir"
)

// An intrinsic is a library function that hardware has an instruction for.
type intrinsic struct {
	signature *ir.Type
	emit      func(b *builder, args []*ir.Value) []*ir.Value
	estimate  bool // its bits differ from its Go body's, so an exact device uses the body
}

var intrinsics = func() map[string]intrinsic {
	const math32 = "github.com/shoal/shoal/math32."
	table := map[string]intrinsic{}
	define := func(name string, result *ir.Type, params []*ir.Type, emit func(*builder, []*ir.Value) *ir.Value) {
		table[name] = intrinsic{signature: ir.FuncOf(params, []*ir.Type{result}),
			emit: func(b *builder, args []*ir.Value) []*ir.Value { return []*ir.Value{emit(b, args)} }}
	}
	direct := func(name string, op ir.Op, result *ir.Type, params ...*ir.Type) {
		define(name, result, params, func(b *builder, args []*ir.Value) *ir.Value { return b.pure(op, result, 0, args...) })
	}

	for pkg, t := range map[string]*ir.Type{"math.": ir.F64, math32: ir.F32} {
		for name, op := range map[string]ir.Op{"Sqrt": ir.OpSqrt, "Abs": ir.OpAbs, "Floor": ir.OpFloor,
			"Ceil": ir.OpCeil, "Trunc": ir.OpTrunc, "RoundToEven": ir.OpRound} {
			direct(pkg+name, op, t, t)
		}
		direct(pkg+"FMA", ir.OpFMA, t, t, t, t)
		direct(fmt.Sprintf("math.Float%dbits", t.Bits()), ir.OpBitcast, t.Unsigned(), t)
		direct(fmt.Sprintf("math.Float%dfrombits", t.Bits()), ir.OpBitcast, t, t.Unsigned())
	}
	for name, f := range map[string]ir.Approximation{"rsqrt": ir.ApproxRsqrt, "recip": ir.ApproxRecip,
		"exp2": ir.ApproxExp2, "log2": ir.ApproxLog2} {
		table[math32+name+"Estimate"] = intrinsic{ir.FuncOf([]*ir.Type{ir.F32}, []*ir.Type{ir.F32}),
			func(b *builder, args []*ir.Value) []*ir.Value {
				return []*ir.Value{b.pure(ir.OpApprox, ir.F32, int64(f), args...)}
			}, true}
	}

	for _, t := range []*ir.Type{ir.U32, ir.U64} {
		name := func(s string) string { return fmt.Sprintf("math/bits.%s%d", s, t.Bits()) }
		counter := func(s string, count func(b *builder, x *ir.Value) *ir.Value) {
			define(name(s), ir.I64, []*ir.Type{t}, func(b *builder, args []*ir.Value) *ir.Value { return b.conv(ir.I64, count(b, args[0])) })
		}
		counter("LeadingZeros", func(b *builder, x *ir.Value) *ir.Value { return b.op(ir.OpClz, x) })
		counter("TrailingZeros", func(b *builder, x *ir.Value) *ir.Value { return b.op(ir.OpClz, b.op(ir.OpReverse, x)) })
		counter("OnesCount", func(b *builder, x *ir.Value) *ir.Value { return b.op(ir.OpPopcount, x) })
		counter("Len", func(b *builder, x *ir.Value) *ir.Value {
			return b.sub(b.constant(ir.U32, int64(t.Bits())), b.op(ir.OpClz, x))
		})
		direct(name("Reverse"), ir.OpReverse, t, t)
		define(name("RotateLeft"), t, []*ir.Type{t, ir.I64}, func(b *builder, args []*ir.Value) *ir.Value {
			return b.op(ir.OpRotl, args[0], b.conv(ir.U32, args[1]))
		})
	}
	pair := []*ir.Type{ir.U64, ir.U64}
	table["math/bits.Mul64"] = intrinsic{signature: ir.FuncOf(pair, pair), emit: func(b *builder, args []*ir.Value) []*ir.Value {
		return []*ir.Value{b.op(ir.OpMulHi, args...), b.op(ir.OpMul, args...)}
	}}
	return table
}()

// IsIntrinsic reports whether a call to the named function never needs its body.
func IsIntrinsic(name string) bool {
	in, ok := intrinsics[name]
	return ok && !in.estimate
}

func (e *expander) intrinsic(name string, signature *ir.Type, args []value) ([]value, bool) {
	in, ok := intrinsics[name]
	if !ok || in.signature != signature || in.estimate && e.exact {
		return nil, false
	}
	return e.split(signature.Results, in.emit(e.builder, mapped(args, func(v value) *ir.Value { return v[0] }))), true
}
