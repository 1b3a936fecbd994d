package opt

import "github.com/shoal/shoal/internal/ir"

// alignments gives, by ID, a power of two that divides each integer.
type alignments []int64

const maxAlignment = 1 << 10

func (a alignments) of(values ...*ir.Value) int64 {
	n := int64(maxAlignment)
	for _, v := range values {
		n = min(n, max(a[v.ID], 1))
	}
	return n
}

func lowestBit(n int64) int64 { return (n | maxAlignment) & -(n | maxAlignment) }

func alignmentsOf(f *ir.Func) alignments {
	a := make(alignments, f.NumValues())
	for in := range f.Body.All() {
		if in.Op == ir.OpFor {
			a[in.Regions[0].Params[0].ID] = min(a.of(in.Args[0]), lowestBit(in.Int))
		}
		if in.Op.IsPure() {
			a[in.Result().ID] = resultAlignment(in, func(v *ir.Value) int64 { return a.of(v) })
		}
	}
	return a
}

// alignmentDepth is how far back a fold looks for an alignment.
const alignmentDepth = 6

// alignmentOf is like alignments.of, for a value of a function that is still being built.
func alignmentOf(v *ir.Value, depth int) int64 {
	if depth == 0 || !v.Op().IsPure() {
		return 1
	}
	return resultAlignment(v.Def, func(arg *ir.Value) int64 { return alignmentOf(arg, depth-1) })
}

// resultAlignment returns the alignment of a pure op, given that of its operands.
func resultAlignment(in *ir.Instr, of func(*ir.Value) int64) int64 {
	if !in.Result().Type.IsInteger() {
		return 1
	}
	n, args := int64(1), in.Args
	switch in.Op {
	case ir.OpConst:
		n = lowestBit(in.Int)
	case ir.OpAligned:
		n = max(in.Int, of(args[0]))
	case ir.OpNeg, ir.OpConv:
		n = of(args[0])
	case ir.OpAdd, ir.OpSub, ir.OpOr, ir.OpXor, ir.OpMin, ir.OpMax, ir.OpSelect:
		n = min(of(args[len(args)-2]), of(args[len(args)-1]))
	case ir.OpMul:
		n = of(args[0]) * of(args[1])
	case ir.OpAnd:
		n = max(of(args[0]), of(args[1]))
	case ir.OpShl:
		count, _ := args[1].Const()
		n = of(args[0]) << min(count, 10)
	case ir.OpShr:
		if count, ok := args[1].Const(); ok {
			n = max(of(args[0])>>count, 1)
		}
	}
	return min(n, maxAlignment)
}
