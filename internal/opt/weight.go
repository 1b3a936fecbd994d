package opt

import "github.com/shoal/shoal/internal/ir"

// Weight estimates the machine instructions of in itself.
func Weight(in *ir.Instr) int {
	switch {
	case in.Op.IsPure() && len(in.Args) == 0, in.Op == ir.OpAligned, in.Op == ir.OpBitcast, in.Op == ir.OpBlock, in.Op.IsJump():
		return 0
	case in.Op == ir.OpConv && in.Args[0].Type.IsInteger() && in.Result().Type.IsInteger() && in.Result().Type.Size >= 4:
		return 0
	case in.Op == ir.OpDiv, in.Op == ir.OpRem, in.Op == ir.OpSqrt:
		return 3 * int(max(in.Result().Type.Size, 4))
	case in.Op.IsAccess(), in.Op == ir.OpApprox:
		return 2
	}
	return 1
}

// weightOf sums the weights of in and all that it holds.
func weightOf(in *ir.Instr) int {
	total := 0
	for sub := range in.All() {
		total += Weight(sub)
	}
	return total
}

// softFloatWeight is about that of a float sum or product that is computed with integers.
const softFloatWeight = 60

// IsMostlySoftFloats reports whether such operations would outweigh all else in f.
func IsMostlySoftFloats(f *ir.Func) bool {
	balance := 0
	for in := range f.Body.All() {
		switch in.Op {
		case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpDiv, ir.OpFMA, ir.OpSqrt:
			if in.Result().Type.IsFloat() {
				balance += softFloatWeight
			}
		}
		balance -= Weight(in)
	}
	return balance > 0
}
