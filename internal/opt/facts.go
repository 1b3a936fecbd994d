package opt

import (
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// A Fact is a set of things proved about one instruction, for every cell of a box.
type Fact uint8

// The facts. Fewer are always safe.
const (
	// First: the condition of an if, select or check holds, or a comparison does;
	// a min or max gives its first operand; a for runs; a rem's quotient is 0.
	First Fact = 1 << iota
	// Second: the condition fails; a min or max gives its second operand; a for
	// does not run; a rem's quotient is 1.
	Second
	// Narrow: the operands of a comparison, min, max, div, rem, shr or conv to
	// float fit an i32, or a for's counter or a conv from float does. An i64
	// from a float may also saturate, where that changes nothing.
	Narrow
	// Natural: a div or rem has operands below 2³¹, and neither is negative nor
	// the second zero; or a for's bounds are in order and less than 2³⁰ apart.
	Natural
	// WrapsOnce: a Natural rem's quotient is 0 or 1.
	WrapsOnce
	// Short: a loop ends soon enough to need no poll.
	Short
	// Clamps: a min or max fits an i32, and so do the others of Clamped.
	Clamps
	// SmallResults: each i64 result of a for fits an i32.
	SmallResults
)

// Facts has a Fact for each instruction of a Program, in program order.
type Facts []Fact

// Order numbers the instructions of f, as Facts does.
func Order(f *ir.Func) map[*ir.Instr]int {
	order := map[*ir.Instr]int{}
	for in := range f.Body.All() {
		order[in] = len(order)
	}
	return order
}

// applyFacts removes what is proved and marks what fits 32 bits by truncating
// it, for narrow to finish.
func applyFacts(p *Program, known Knowledge, facts Facts) *ir.Func {
	order := Order(p.Func)
	return rewrite(p.Func, func(c *copier, in *ir.Instr) bool {
		if in.Op.IsJump() {
			return false
		}
		fact, args := facts[order[in]], c.all(in.Args)
		if fact&(First|Second) != 0 && (in.Op == ir.OpIf || in.Op == ir.OpSelect || in.Op == ir.OpCheck) {
			args[0] = c.boolean(fact&First != 0)
		}
		switch {
		case in.Op == ir.OpFor:
			c.provedFor(in, args, fact)
			for _, v := range in.Results {
				// A use that needs all 64 bits then leaves the loop in 32.
				if fact&SmallResults != 0 && v.Type == ir.I64 && !c.ended() {
					c.values[v.ID] = c.conv(ir.I64, c.conv(ir.I32, c.get(v)))
				}
			}
			return true
		case len(in.Regions) > 0:
			h := headOf(in, args)
			if in.Op == ir.OpLoop {
				h.hints |= ir.Long
			}
			c.construct(in, h)
			return true
		case in.Op.IsAccess() && !memOf(args[0]).Huge:
			args[1] = c.conv(ir.I32, args[1])
		case in.Op == ir.OpCheck && in.Args[0].Op().IsCompare() && facts[order[in.Args[0].Def]]&Narrow != 0:
			// The numbers in the message are those compared, unless the check is a hoisted one.
			for i := 2; i < 4; i++ {
				if args[i].Type.Size == 8 && slices.Contains(mapped(in.Args[0].Def.Args, Unconverted), Unconverted(in.Args[i])) {
					args[i] = c.conv(ir.I32, args[i])
				}
			}
		case fact&Clamps != 0:
			c.bind(in.Results, c.conv(ir.I64, c.saturated(in.Result(), clampDepth)))
			return true
		case in.Op.IsPure():
			v := c.knownLeaf(in, p, known)
			if v == nil {
				v = c.proved(in, args, fact)
			}
			if v != nil {
				c.bind(in.Results, v)
				return true
			}
		}
		c.bind(in.Results, c.emit(in, args)...)
		return true
	})
}

// clampDepth is enough for a lower and an upper bound.
const clampDepth = 2

// Clamped takes v apart at its mins and maxes. It reports whether a part is converted
// from a float, and returns the other parts.
func Clamped(v *ir.Value) (converted bool, others []*ir.Value) {
	var walk func(v *ir.Value, depth int)
	walk = func(v *ir.Value, depth int) {
		switch op := v.Op(); {
		case op == ir.OpConv && v.Arg(0).Type.IsFloat():
			converted = true
		case depth > 0 && (op == ir.OpMin || op == ir.OpMax):
			walk(v.Arg(0), depth-1)
			walk(v.Arg(1), depth-1)
		default:
			others = append(others, v)
		}
	}
	walk(v, clampDepth)
	return converted, others
}

// saturated computes what Clamped took apart in 32 bits. Conversions saturate, which keeps order.
func (c *copier) saturated(v *ir.Value, depth int) *ir.Value {
	switch op := v.Op(); {
	case op == ir.OpConv && v.Arg(0).Type.IsFloat():
		return c.conv(ir.I32, c.get(v.Arg(0)))
	case depth > 0 && (op == ir.OpMin || op == ir.OpMax):
		return c.op(op, c.saturated(v.Arg(0), depth-1), c.saturated(v.Arg(1), depth-1))
	}
	return c.conv(ir.I32, c.get(v))
}

// Unconverted looks through a change of sign.
func Unconverted(v *ir.Value) *ir.Value {
	if v.Op() == ir.OpConv && v.Arg(0).Type.IsInteger() && v.Arg(0).Type.Size == v.Type.Size {
		return v.Arg(0)
	}
	return v
}

func (b *builder) knownLeaf(in *ir.Instr, p *Program, known Knowledge) *ir.Value {
	t := in.Result().Type
	switch in.Op {
	case ir.OpCell:
		if int(in.Int) >= known.Rank {
			return b.i64(0)
		}
	case ir.OpMem:
		if i := p.MemoryIndex(in.Mem); i >= 0 {
			m, fact := *in.Mem, known.Mems[i]
			m.Align, m.Skew, m.Huge = fact.Align, fact.Skew, fact.Huge
			return b.mem(&m)
		}
	case ir.OpParam:
		if axis := int(in.Int) - ir.ParamSize; known.Rank <= axis && axis < 3 {
			return b.i64(1)
		}
		for _, fact := range known.Params {
			if fact.Param == int(in.Int) && fact.Multiple {
				return b.aligned(b.param(t, fact.Param), fact.Value)
			} else if fact.Param == int(in.Int) {
				return b.constant(t, fact.Value)
			}
		}
	}
	return nil
}

// proved returns the value of a pure op under a fact, or nil if that is no help.
func (b *builder) proved(in *ir.Instr, args []*ir.Value, fact Fact) *ir.Value {
	t, decided := in.Result().Type, fact&(First|Second) != 0
	truncated := func(to *ir.Type) []*ir.Value {
		return mapped(args, func(v *ir.Value) *ir.Value {
			if whole := Unconverted(v); in.Op.IsCompare() && whole.Op() == ir.OpConv && whole.Type == ir.I64 && whole.Arg(0).Type.IsFloat() {
				v = b.conv(ir.I32, whole.Arg(0))
			}
			return b.conv(to, v)
		})
	}
	switch {
	case in.Op == ir.OpSelect, fact == 0:
		return nil
	case decided && in.Op.IsCompare():
		return b.boolean(fact&First != 0)
	case fact&First != 0:
		return args[0]
	case decided && in.Op == ir.OpRem:
		return b.sub(args[0], args[1])
	case decided:
		return args[1]
	case fact&Natural != 0:
		u := truncated(ir.U32)
		if n, ok := u[1].Const(); ok && isPowerOfTwo(n) {
			return b.conv(t, b.op(in.Op, u...))
		}
		if fact&WrapsOnce != 0 {
			// A difference that should not be taken wraps, and is the larger.
			return b.conv(t, b.op(ir.OpMin, u[0], b.sub(u[0], u[1])))
		}
		if !isLaunchConstant(u[1]) {
			return b.conv(t, b.op(in.Op, u...))
		}
		quotient := b.divide31(u[0], u[1])
		if in.Op == ir.OpDiv {
			return b.conv(t, quotient)
		}
		return b.conv(t, b.sub(u[0], b.mul(quotient, u[1])))
	case in.Op == ir.OpConv:
		return b.conv(t, b.conv(ir.I32, args[0]))
	case in.Op == ir.OpShr:
		return b.conv(t, b.op(ir.OpShr, b.conv(ir.I32, args[0]), args[1]))
	case in.Op.IsCompare() && !args[0].Type.IsSigned():
		// Extending by sign keeps the unsigned order too.
		return b.op(in.Op, truncated(ir.U32)...)
	}
	return b.conv(t, b.op(in.Op, truncated(ir.I32)...))
}

func (c *copier) provedFor(in *ir.Instr, args []*ir.Value, fact Fact) {
	span, t := countOf(in, args), args[0].Type
	if fact&Second != 0 {
		c.bind(in.Results, args[2:]...)
		return
	}
	if fact&First != 0 {
		span.hints |= ir.NonEmpty
	}
	if fact&Short == 0 {
		span.hints |= ir.Long
	}
	if fact&Narrow != 0 {
		span.lo, span.hi = c.conv(ir.I32, span.lo), c.conv(ir.I32, span.hi)
	}
	// Cells that take equally many turns from different starts can take them together.
	start := c.constant(span.lo.Type, 0)
	if length, ok := (polynomials{}).cancelled(span.hi, span.lo); ok && fact&Natural != 0 {
		start, span.lo = span.lo, start
		span.hi = c.sum(length.terms, length.constant, start.Type, func(v *ir.Value) *ir.Value { return v })
	}
	c.bind(in.Results, c.repeat(span, args[2:], func(i *ir.Value, carried []*ir.Value) []*ir.Value {
		return c.turn(in, c.conv(t, c.add(start, i)), carried)
	})...)
}
