package opt

import (
	"math"
	"math/bits"

	"github.com/shoal/shoal/internal/ir"
)

// fold returns a simpler value that equals a pure op's result in every bit, or nil.
func (b *builder) fold(op ir.Op, t *ir.Type, n int64, args []*ir.Value) *ir.Value {
	var operands [3]int64
	constant := op != ir.OpApprox // only the hardware knows its own estimate
	for i, a := range args {
		var ok bool
		operands[i], ok = a.Const()
		constant = constant && ok
	}
	if constant {
		in := ir.Instr{Op: op, Int: n, Args: args, Results: []*ir.Value{{Type: t}}}
		return b.constant(t, ir.Eval(&in, operands[0], operands[1], operands[2]))
	}
	x := args[0]
	switch {
	case op == ir.OpSelect:
		return b.foldSelect(b.decided(x), args[1], args[2])
	case op == ir.OpConv:
		return b.foldConv(t, x)
	case op == ir.OpNot && x.Op().IsCompare():
		return b.negated(x)
	case op == ir.OpNot, op == ir.OpNeg, op == ir.OpBitcast:
		if x.Op() == op && x.Arg(0).Type == t {
			return x.Arg(0)
		}
	case x.Type.IsFloat():
		return b.foldFloat(op, args)
	case op.IsCompare():
		return b.foldCompare(op, x, args[1])
	case len(args) == 2:
		return b.foldInteger(op, x, args[1])
	}
	return nil
}

func (b *builder) foldInteger(op ir.Op, x, y *ir.Value) *ir.Value {
	t := x.Type
	if x == y {
		switch op {
		case ir.OpAnd, ir.OpOr, ir.OpMin, ir.OpMax:
			return x
		case ir.OpSub, ir.OpXor:
			return b.constant(t, 0)
		}
	}
	if n, ok := y.Const(); ok {
		return b.foldWithConstant(op, x, n)
	}
	if op != ir.OpAdd && op != ir.OpSub {
		return nil
	}
	// Constants float to the outside of a sum, where they merge or become offsets.
	restX, nx := b.splitConstant(x)
	restY, ny := b.splitConstant(y)
	switch {
	case op == ir.OpAdd && (nx != 0 || ny != 0):
		return b.opN(ir.OpAdd, b.add(restX, restY), nx+ny)
	case op == ir.OpSub && (nx != 0 && !restX.Is(0) || ny != 0):
		return b.opN(ir.OpAdd, b.sub(restX, restY), nx-ny)
	case op == ir.OpSub && x.Op() == ir.OpAdd && x.Arg(0) == y:
		return x.Arg(1)
	case op == ir.OpSub && x.Op() == ir.OpAdd && x.Arg(1) == y:
		return x.Arg(0)
	}
	return nil
}

func (b *builder) foldWithConstant(op ir.Op, x *ir.Value, n int64) *ir.Value {
	t := x.Type
	ones := n == ir.Canonical(t, -1)
	if x.Op() == op && (op == ir.OpAdd || op == ir.OpMul || op == ir.OpAnd) && x.Arg(1).Op() == ir.OpConst {
		return b.op(op, x.Arg(0), b.opN(op, x.Arg(1), n))
	}
	if rest, m := b.splitConstant(x); op == ir.OpMul && m != 0 {
		return b.opN(ir.OpAdd, b.opN(ir.OpMul, rest, n), m*n)
	}
	if op == ir.OpShr || op == ir.OpAnd {
		if high, low := b.splitBits(x); low != 0 {
			return b.add(b.opN(op, high, n), b.opN(op, b.constant(t, low), n))
		}
	}
	switch op {
	case ir.OpSub:
		return b.opN(ir.OpAdd, x, -n)
	case ir.OpAdd, ir.OpShl, ir.OpShr, ir.OpRotl, ir.OpXor, ir.OpOr:
		switch {
		case n == 0:
			return x
		case ones && op == ir.OpOr:
			return b.constant(t, n)
		case ones && op == ir.OpXor:
			return b.not(x)
		}
	case ir.OpMul, ir.OpAnd:
		switch {
		case n == 0, op == ir.OpAnd && 0 < n && n < maxAlignment && n < alignmentOf(x, alignmentDepth):
			return b.constant(t, 0)
		case n == 1 && op == ir.OpMul, ones && op == ir.OpAnd:
			return x
		}
	case ir.OpDiv, ir.OpRem:
		switch {
		case !isPowerOfTwo(n), t.IsSigned() && n != 1:
		case op == ir.OpRem:
			return b.opN(ir.OpAnd, x, n-1)
		default:
			return b.opN(ir.OpShr, x, log2(n))
		}
	}
	return nil
}

// splitBits returns x as high + low, where the constant low is wholly below the
// lowest bit that high can have, or else a low of zero. Shifts and masks then
// treat the parts apart, so the cells of a tile share x/2 and know x%2.
func (b *builder) splitBits(x *ir.Value) (high *ir.Value, low int64) {
	sum := x
	if x.Op() == ir.OpConv && x.Arg(0).Type.IsInteger() && x.Arg(0).Type.Size >= x.Type.Size {
		sum = x.Arg(0)
	}
	rest, n := b.splitConstant(sum)
	if n <= 0 || n != ir.Canonical(x.Type, n) || n >= alignmentOf(rest, alignmentDepth) {
		return nil, 0
	}
	return b.conv(x.Type, rest), n
}

func (b *builder) foldCompare(op ir.Op, x, y *ir.Value) *ir.Value {
	switch {
	case x == y:
		return b.boolean(op == ir.OpEq || op == ir.OpLe)
	case x.Type == ir.Ref && isLeaf(x) && isLeaf(y):
		return b.boolean(op == ir.OpNe)
	case x.Type == ir.Bool && op == ir.OpNe:
		return b.op(ir.OpXor, x, y)
	case x.Type == ir.Bool:
		return b.not(b.op(ir.OpXor, x, y))
	case x.Type.IsSigned():
	case op == ir.OpLe && x.Is(0), op == ir.OpLt && y.Is(0):
		return b.boolean(op == ir.OpLe)
	}
	return nil
}

// negated returns the opposite comparison. Orders of floats have none, for NaN.
func (b *builder) negated(c *ir.Value) *ir.Value {
	x, y := c.Arg(0), c.Arg(1)
	switch op := c.Op(); {
	case op == ir.OpEq:
		return b.op(ir.OpNe, x, y)
	case op == ir.OpNe:
		return b.op(ir.OpEq, x, y)
	case x.Type.IsFloat():
		return nil
	case op == ir.OpLt:
		return b.op(ir.OpLe, y, x)
	}
	return b.less(y, x)
}

func (b *builder) foldSelect(c, x, y *ir.Value) *ir.Value {
	switch {
	case c.Is(1), x == y:
		return x
	case c.Is(0):
		return y
	case c.Op() == ir.OpNot:
		return b.choose(c.Arg(0), y, x)
	case x.Type == ir.Bool && (y.Is(0) || y == c):
		return b.and(c, x)
	case x.Type == ir.Bool && (x.Is(1) || x == c):
		return b.or(c, y)
	case x.Type == ir.Bool && x.Is(0):
		return b.and(b.not(c), y)
	case x.Type == ir.Bool && y.Is(1):
		return b.or(b.not(c), x)
	// Two choices that share an outcome are one, on both conditions.
	case x.Op() == ir.OpSelect && x.Arg(2) == y:
		return b.choose(b.and(c, x.Arg(0)), x.Arg(1), y)
	case x.Op() == ir.OpSelect && x.Arg(1) == y:
		return b.choose(b.and(c, b.not(x.Arg(0))), x.Arg(2), y)
	case y.Op() == ir.OpSelect && y.Arg(1) == x:
		return b.choose(b.or(c, y.Arg(0)), x, y.Arg(2))
	case y.Op() == ir.OpSelect && y.Arg(2) == x:
		return b.choose(b.and(b.not(c), y.Arg(0)), y.Arg(1), x)
	case !x.Type.IsInteger() || c.Op() != ir.OpLt && c.Op() != ir.OpLe:
	case c.Arg(0) == x && c.Arg(1) == y:
		return b.op(ir.OpMin, x, y)
	case c.Arg(0) == y && c.Arg(1) == x:
		return b.op(ir.OpMax, x, y)
	case !c.Arg(0).Type.IsInteger():
	case x.Op() == ir.OpConst:
		return b.foldClamp(c, x, y)
	case y.Op() == ir.OpConst:
		return b.foldClamp(b.not(c), y, x)
	}
	return nil
}

// foldClamp simplifies "if v < bound { limit } else { g(v) }", where limit is g at
// the bound, to g(max(v, bound)), and likewise from above. g is conversions and
// other clamps.
func (b *builder) foldClamp(c, limit, otherwise *ir.Value) *ir.Value {
	v, bound, clamp, outwards := c.Arg(0), c.Arg(1), ir.OpMax, int64(-1)
	if v.Op() == ir.OpConst {
		v, bound, clamp, outwards = bound, v, ir.OpMin, 1
	}
	if bound.Op() != ir.OpConst {
		return nil
	}
	var g func(x, at *ir.Value, depth int) *ir.Value
	g = func(x, at *ir.Value, depth int) *ir.Value {
		if x == v {
			return at
		}
		isClamp := (x.Op() == ir.OpMin || x.Op() == ir.OpMax) && x.Arg(1).Op() == ir.OpConst
		if depth == 0 || !isClamp && x.Op() != ir.OpConv {
			return nil
		}
		inner := g(x.Arg(0), at, depth-1)
		if inner == nil {
			return nil
		}
		return b.pure(x.Op(), x.Type, 0, append([]*ir.Value{inner}, x.Def.Args[1:]...)...)
	}
	// The clamp may be on either side of the place where c changes.
	if c.Op() == ir.OpLe {
		outwards = -outwards
	}
	for _, at := range []*ir.Value{bound, b.opN(ir.OpAdd, bound, outwards)} {
		wrapped := at != bound && b.less(at, bound).Is(1) != (outwards < 0)
		if !wrapped && g(otherwise, at, 3) == limit {
			return g(otherwise, b.op(clamp, v, at), 3)
		}
	}
	return nil
}

func (b *builder) foldConv(t *ir.Type, x *ir.Value) *ir.Value {
	switch {
	case x.Type == t:
		return x
	case t == ir.F32 && x.Type == ir.F64:
		return b.inFloat32(x)
	case x.Op() != ir.OpConv:
		return nil
	}
	from := x.Arg(0).Type
	truncates := t.IsInteger() && x.Type.IsInteger() && from.IsInteger() && t.Size <= x.Type.Size
	if truncates || keepsValue(x.Type, from) {
		return b.conv(t, x.Arg(0))
	}
	return nil
}

// keepsValue reports whether every value of type from is one of type to.
func keepsValue(to, from *ir.Type) bool {
	if to.IsInteger() && from.IsInteger() {
		return to.Size > from.Size && (to.IsSigned() || !from.IsSigned())
	}
	return to == ir.F64 && from == ir.F32
}

// inFloat32 returns float32(x) computed without float64, where one operation on
// float32 values made x: rounding that twice is the same as rounding it once.
func (b *builder) inFloat32(x *ir.Value) *ir.Value {
	switch x.Op() {
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpDiv, ir.OpSqrt, ir.OpMin, ir.OpMax,
		ir.OpNeg, ir.OpAbs, ir.OpFloor, ir.OpCeil, ir.OpTrunc, ir.OpRound:
		args := mapped(x.Def.Args, b.exactFloat32)
		if args[0] != nil && args[len(args)-1] != nil {
			return b.op(x.Op(), args...)
		}
	}
	return b.exactFloat32(x)
}

// exactFloat32 returns the float32 that equals the float64 x, or nil.
func (b *builder) exactFloat32(x *ir.Value) *ir.Value {
	if n, ok := x.Const(); ok {
		if f := ir.FloatValue(ir.F64, n); float64(float32(f)) == f {
			return b.constant(ir.F32, ir.FloatBits(ir.F32, f))
		}
	}
	if x.Op() == ir.OpConv && x.Arg(0).Type == ir.F32 {
		return x.Arg(0)
	}
	return nil
}

func (b *builder) foldFloat(op ir.Op, args []*ir.Value) *ir.Value {
	if len(args) != 2 || args[1].Op() != ir.OpConst {
		return nil
	}
	x, t := args[0], args[0].Type
	y := ir.FloatValue(t, args[1].Def.Int)
	fraction, exponent := math.Frexp(y)
	switch {
	case op == ir.OpMul && y == 1:
		return x
	case op == ir.OpDiv && math.Abs(fraction) == 0.5 && -100 < exponent && exponent < 100:
		return b.opN(ir.OpMul, x, ir.FloatBits(t, 1/y))
	}
	return nil
}

func isPowerOfTwo(n int64) bool { return n > 0 && n&(n-1) == 0 }

func log2(n int64) int64 { return int64(bits.Len64(uint64(n)) - 1) }
