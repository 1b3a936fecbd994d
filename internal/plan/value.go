package plan

import (
	"cmp"
	"math"
	"math/bits"

	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/opt"
)

var (
	int32s   = interval{math.MinInt32, math.MaxInt32}
	naturals = interval{0, math.MaxInt32}
)

// pure bounds the result of a pure instruction, and returns what that proves of it.
func (p *prover) pure(in *ir.Instr) opt.Fact {
	v := in.Result()
	switch {
	case in.Op == ir.OpSelect:
		return p.selection(in)
	case v.Type.IsFloat():
		if p.follows(v) {
			p.float(in)
		}
		if in.Op == ir.OpConv {
			return p.narrowFact(in.Args...)
		}
		return 0
	case len(in.Args) == 0:
		p.define(v, p.leaf(in))
		return 0
	case v.Type == ir.Bool:
		return p.condition(in)
	case !v.Type.IsInteger():
		return 0
	case !in.Args[0].Type.IsInteger():
		return p.truncation(in)
	case in.Op == ir.OpMin, in.Op == ir.OpMax:
		return p.extreme(in)
	case in.Op == ir.OpDiv, in.Op == ir.OpRem:
		return p.division(in)
	}
	if f, ok := p.linear(in); ok && p.equate(v, f) {
		if in.Op == ir.OpConv {
			p.ranges[v.ID] = p.ranges[v.ID].meet(p.rangeOf(in.Args[0]))
		}
		return 0
	}
	r := p.nonlinear(in)
	if !r.within(rangeOfType(v.Type)) {
		r = rangeOfType(v.Type)
	}
	p.define(v, r)
	if in.Op == ir.OpShr {
		return p.narrowFact(in.Args[0])
	}
	return 0
}

func (p *prover) leaf(in *ir.Instr) interval {
	t := in.Result().Type
	switch in.Op {
	case ir.OpConst:
		return exactly(in.Int)
	case ir.OpParam:
		if p.base.decisive[in.Int] {
			return exactly(ir.Canonical(t, int64(p.params[in.Int])))
		}
	case ir.OpCell:
		p.cells[in.Int] = in.Result()
		return interval{p.box.Lo[in.Int], p.box.Hi[in.Int] - 1}
	case ir.OpLocal:
		return interval{0, int64(p.f.Group[in.Int]) - 1}
	case ir.OpGroup:
		return interval{0, (p.box.Hi[in.Int] - 1) / int64(p.f.Group[in.Int])}
	}
	return rangeOfType(t)
}

// equate says that v is f, unless f may have wrapped.
func (p *prover) equate(v *ir.Value, f form) bool {
	r, ok := p.bounds(f)
	if !ok || !r.within(rangeOfType(v.Type)) {
		return false
	}
	p.forms[v.ID], p.ranges[v.ID] = f, r
	return true
}

func (p *prover) alias(v, same *ir.Value) {
	p.forms[v.ID], p.ranges[v.ID] = p.forms[same.ID], p.rangeOf(same)
}

// linear returns what in computes if nothing wraps.
func (p *prover) linear(in *ir.Instr) (form, bool) {
	x, y := p.forms[in.Args[0].ID], p.forms[in.Args[len(in.Args)-1].ID]
	switch in.Op {
	case ir.OpConv:
		return x, true
	case ir.OpAdd:
		// An unsigned x - 1 has become x plus the largest value.
		if t := in.Result().Type; len(y.terms) == 0 {
			y.constant = ir.Canonical(t.Signed(), y.constant)
		}
		return x.plus(y, 1)
	case ir.OpSub:
		return x.plus(y, -1)
	case ir.OpNeg:
		return x.times(-1)
	case ir.OpNot:
		return form{constant: ir.Canonical(in.Result().Type, -1)}.plus(x, -1)
	case ir.OpMul:
		if len(x.terms) == 0 {
			x, y = y, x
		}
		if len(y.terms) == 0 {
			return x.times(y.constant)
		}
	case ir.OpShl:
		if len(y.terms) == 0 && y.constant < 62 {
			return x.times(1 << y.constant)
		}
	}
	return form{}, false
}

// nonlinear returns the range of what in computes if nothing wraps.
func (p *prover) nonlinear(in *ir.Instr) interval {
	x, y := p.rangeOf(in.Args[0]), p.rangeOf(in.Args[len(in.Args)-1])
	if x.single() && y.single() {
		return exactly(ir.Eval(in, x.lo, y.lo, 0))
	}
	switch in.Op {
	case ir.OpConv:
		return x
	case ir.OpShl:
		if y.hi >= 62 {
			break
		}
		y = interval{1 << y.lo, 1 << y.hi}
		fallthrough
	case ir.OpMul:
		if r, ok := x.times(y); ok {
			return r
		}
	case ir.OpShr:
		if x.lo >= 0 || in.Result().Type.IsSigned() {
			return interval{min(x.lo>>y.lo, x.lo>>y.hi), max(x.hi>>y.lo, x.hi>>y.hi)}
		} else if y.lo > 0 {
			return interval{0, int64(math.MaxUint64 >> uint64(y.lo) & uint64(math.MaxInt64))}
		}
	case ir.OpAnd:
		switch {
		case x.lo >= 0 && y.lo >= 0:
			return interval{0, min(x.hi, y.hi)}
		case x.lo >= 0:
			return interval{0, x.hi}
		case y.lo >= 0:
			return interval{0, y.hi}
		}
	case ir.OpOr, ir.OpXor:
		if x.lo >= 0 && y.lo >= 0 {
			return interval{0, int64(uint64(1)<<bits.Len64(uint64(x.hi|y.hi)) - 1)}
		}
	case ir.OpClz, ir.OpPopcount:
		return interval{0, int64(in.Args[0].Type.Bits())}
	}
	return everything
}

// narrowFact returns Narrow if the values are 64-bit integers that fit 32.
func (p *prover) narrowFact(values ...*ir.Value) opt.Fact {
	for _, v := range values {
		if !v.Type.IsInteger() || v.Type.Size < 8 || !p.ordered(v) || !p.bounds32(v) {
			return 0
		}
	}
	return opt.Narrow
}

// ordered reports whether integers compare as their intervals do, which large u64s do not.
func (p *prover) ordered(values ...*ir.Value) bool {
	for _, v := range values {
		if !v.Type.IsInteger() || v.Type == ir.U64 && p.rangeOf(v).lo < 0 {
			return false
		}
	}
	return true
}

func (p *prover) extreme(in *ir.Instr) opt.Fact {
	v, x, y := in.Result(), in.Args[0], in.Args[1]
	rx, ry := p.rangeOf(x), p.rangeOf(y)
	if delete(p.clamps, v.ID); !p.ordered(x, y) {
		r := everything
		if in.Op == ir.OpMin && ry.lo >= 0 {
			r = interval{0, ry.hi}
		} else if in.Op == ir.OpMin && rx.lo >= 0 {
			r = interval{0, rx.hi}
		}
		p.define(v, r)
		return 0
	}
	d := p.difference(x, y)
	switch isMin := in.Op == ir.OpMin; {
	case d.hi <= 0 && isMin, d.lo >= 0 && !isMin:
		p.alias(v, x)
		return opt.First | p.narrowFact(x, y)
	case d.hi <= 0, d.lo >= 0:
		p.alias(v, y)
		return opt.Second | p.narrowFact(x, y)
	case isMin:
		p.define(v, interval{min(rx.lo, ry.lo), min(rx.hi, ry.hi)})
	default:
		p.define(v, interval{max(rx.lo, ry.lo), max(rx.hi, ry.hi)})
	}
	p.clamps[v.ID] = in
	p.noteEdge(x, y)
	return cmp.Or(p.narrowFact(x, y), p.clampFact(v))
}

func (p *prover) division(in *ir.Instr) opt.Fact {
	v, x, y := in.Result(), in.Args[0], in.Args[1]
	rx, ry := p.rangeOf(x), p.rangeOf(y)
	fact := p.narrowFact(x, y)
	if rx.lo == math.MinInt32 && ry.lo < 0 {
		fact = 0 // its negation does not fit
	}
	switch {
	case ry.lo < 1, !p.ordered(x) && in.Op == ir.OpDiv:
		p.define(v, rangeOfType(v.Type))
		return fact
	case !p.ordered(x):
		p.define(v, interval{0, ry.hi - 1})
		return 0
	case rx.within(naturals) && ry.within(naturals) && v.Type.Size >= 4:
		fact |= opt.Natural
		if in.Op == ir.OpRem && rx.hi/2 < ry.lo {
			fact |= opt.WrapsOnce
		}
	}
	if in.Op == ir.OpDiv {
		p.define(v, interval{min(rx.lo/ry.lo, rx.lo/ry.hi), max(rx.hi/ry.lo, rx.hi/ry.hi)})
		return fact
	}
	d := p.difference(x, y)
	if rx.lo >= 0 && d.hi < 0 {
		p.alias(v, x)
		return fact | opt.First
	}
	if once, ok := p.forms[x.ID].plus(p.forms[y.ID], -1); ok && d.lo >= 0 && d.hi < ry.lo && p.equate(v, once) {
		return fact | opt.Second
	}
	if rx.hi/2 <= ry.lo {
		p.noteEdge(x, y)
		p.noteEdgeAt(p.forms[x.ID].plus(p.forms[y.ID], -2))
	}
	p.define(v, interval{max(min(rx.lo, 0), 1-ry.hi), min(max(rx.hi, 0), ry.hi-1)})
	return fact
}

func (p *prover) selection(in *ir.Instr) opt.Fact {
	v, c := in.Result(), in.Args[0]
	fact := p.decide(c)
	switch {
	case !v.Type.IsInteger() && v.Type != ir.Bool && !p.follows(v):
	case fact == opt.First:
		p.alias(v, in.Args[1])
	case fact == opt.Second:
		p.alias(v, in.Args[2])
	default:
		given := func(truth bool, arm *ir.Value) interval {
			defer p.close(p.open())
			p.assume(c, truth)
			return p.rangeOf(arm)
		}
		p.define(v, given(true, in.Args[1]).join(given(false, in.Args[2])))
	}
	return fact
}

func (p *prover) condition(in *ir.Instr) opt.Fact {
	v := in.Result()
	p.define(v, interval{0, 1})
	fact := p.decide(v)
	if fact != 0 {
		p.define(v, exactly(int64(fact&opt.First)))
	}
	if !in.Op.IsCompare() || !in.Args[0].Type.IsInteger() {
		return 0
	}
	x, y := in.Args[0], in.Args[1]
	if fact == 0 {
		p.noteEdge(x, y)
		if x.Type == ir.U64 {
			p.noteEdgeAt(p.forms[x.ID], true)
		}
	}
	if all := rangeOfType(ir.I32); x.Type.Size == 8 && p.rangeOf(x).within(all) && p.rangeOf(y).within(all) {
		fact |= opt.Narrow
	}
	return fact
}

// decide returns First if c holds here, Second if it fails, and otherwise 0.
func (p *prover) decide(c *ir.Value) opt.Fact { return p.decideWithin(c, 4) }

func verdict(holds, fails bool) opt.Fact {
	switch {
	case holds:
		return opt.First
	case fails:
		return opt.Second
	}
	return 0
}

func opposite(f opt.Fact) opt.Fact { return verdict(f == opt.Second, f == opt.First) }

func (p *prover) decideWithin(c *ir.Value, depth int) opt.Fact {
	if r := p.ranges[c.ID]; r.single() || depth == 0 {
		return verdict(r.lo == 1, r.hi == 0)
	}
	switch op := c.Op(); {
	case op == ir.OpNot:
		return opposite(p.decideWithin(c.Arg(0), depth-1))
	case op == ir.OpAnd, op == ir.OpOr:
		// Either operand only matters when the other does not settle the result.
		settling, both := verdict(op == ir.OpOr, true), true
		for i := range 2 {
			s := p.open()
			both = both && p.decideWithin(c.Arg(i), depth-1) == opposite(settling)
			p.assume(c.Arg(1-i), op == ir.OpAnd)
			fact := p.decideWithin(c.Arg(i), depth-1)
			p.close(s)
			if fact == settling {
				return settling
			}
		}
		if both {
			return opposite(settling)
		}
	case op == ir.OpLt && c.Arg(0).Type == ir.U64 && p.ordered(c.Arg(0)) && p.difference(c.Arg(0), c.Arg(1)).hi < 0:
		return opt.First // a length that an earlier check keeps from being negative
	case op.IsCompare() && p.ordered(c.Def.Args...):
		switch d := p.difference(c.Arg(0), c.Arg(1)); op {
		case ir.OpLt:
			return verdict(d.hi < 0, d.lo >= 0)
		case ir.OpLe:
			return verdict(d.hi <= 0, d.lo > 0)
		case ir.OpEq:
			return verdict(d == exactly(0), d.lo > 0 || d.hi < 0)
		default:
			return verdict(d.lo > 0 || d.hi < 0, d == exactly(0))
		}
	}
	return 0
}

// assume records which way a condition went.
func (p *prover) assume(c *ir.Value, truth bool) {
	opt.Implied(c, truth, p.base.jumps, func(c *ir.Value, truth bool) {
		p.refine(c.ID, exactly(int64(verdict(truth, false))))
		if !c.Op().IsCompare() {
			return
		}
		if !c.Arg(0).Type.IsInteger() {
			p.assumeFloats(c, truth)
			return
		}
		x, y := c.Arg(0), c.Arg(1)
		switch op := c.Op(); {
		case op == ir.OpLt, op == ir.OpLe:
			if !truth {
				x, y = y, x
			}
			if !p.ordered(y) {
				return
			}
			if x.Type == ir.U64 {
				p.refine(x.ID, interval{0, math.MaxInt64})
				p.assumeNatural(p.forms[x.ID])
			}
			p.assumeGap(x, y, int64(verdict((op == ir.OpLt) == truth, false)))
			p.boundRoot(x)
		case (op == ir.OpEq) == truth:
			p.assumeGap(x, y, 0)
			p.assumeGap(y, x, 0)
		default:
			if d := p.difference(x, y); d.lo == 0 {
				p.assumeGap(y, x, 1)
			} else if d.hi == 0 {
				p.assumeGap(x, y, 1)
			}
		}
	})
}

// boundRoot bounds d by what is known of d*d, which is how trial division ends.
func (p *prover) boundRoot(square *ir.Value) {
	if square.Op() != ir.OpMul || square.Arg(0) != square.Arg(1) {
		return
	}
	d := square.Arg(0)
	if all, ok := p.rangeOf(d).times(p.rangeOf(d)); ok && all.within(rangeOfType(d.Type)) {
		root := int64(math.Sqrt(float64(max(p.rangeOf(square).hi, 0)))) + 1 // for rounding
		p.refine(d.ID, interval{-root, root})
	}
}

// loaded returns the range of what a load gives.
func loaded(in *ir.Instr) interval {
	t, m := in.Result().Type, in.Args[0].Def.Mem
	if m.Space != ir.SpaceConst || m.Size > 1<<10 || !t.IsInteger() {
		return rangeOfType(t)
	}
	r := exactly(0) // a load that is not made gives zero
	for at := int64(0); at+t.Size <= m.Size; at += t.Size {
		r = r.join(exactly(ir.Decode(t, m.Data[at:])))
	}
	return r
}

func (p *prover) noteEdge(x, y *ir.Value) { p.noteEdgeAt(p.forms[x.ID].plus(p.forms[y.ID], -1)) }

// noteEdgeAt is told that the sign of d decides something. If only cells near
// an edge of the grid can have it change, it takes them out of the interior.
func (p *prover) noteEdgeAt(d form, ok bool) {
	for axis, cell := range p.cells {
		if !ok || cell == nil || d.scaleOf(cell.ID) == 0 {
			continue
		}
		scale := d.scaleOf(cell.ID)
		others, _ := d.plus(atom(cell), -scale)
		rest, bounded := p.bounds(others)
		const far = 1 << 48
		if !bounded || !rest.within(interval{-far, far}) || scale < -far {
			continue
		}
		if scale < 0 {
			scale, rest = -scale, interval{-rest.hi, -rest.lo}
		}
		first, last := -floorDiv(rest.hi, scale), floorDiv(-rest.lo, scale)
		if size := p.grid[axis]; last < size/4 {
			p.interior.Lo[axis] = max(p.interior.Lo[axis], last+1)
		} else if first >= size-size/4 {
			p.interior.Hi[axis] = min(p.interior.Hi[axis], first)
		}
	}
}
