package plan

import (
	"math"
	"math/bits"
	"slices"

	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/opt"
)

// Images are sampled and tables looked up at int(f), so the floats that lead there
// have ranges too. A float's interval holds keys, which are in the order of the
// numbers, and it holds unless the float is NaN.

func keyOf(t *ir.Type, floatBits int64) int64 {
	magnitude := floatBits & (math.MaxInt64 >> (64 - t.Bits()))
	if math.Signbit(ir.FloatValue(t, floatBits)) {
		return -magnitude
	}
	return magnitude
}

func infinityKey(t *ir.Type) int64 { return keyOf(t, ir.FloatBits(t, math.Inf(1))) }

func bitsOfKey(t *ir.Type, key int64) int64 {
	key = max(min(key, infinityKey(t)), -infinityKey(t))
	return ir.FloatBits(t, math.Copysign(ir.FloatValue(t, max(key, -key)), float64(key)))
}

// floatParam returns all that proofs may know of a float parameter, and so all that is
// in a signature. One that changes at every launch then seldom asks for a new proof.
func floatParam(t *ir.Type, param uint64) interval {
	const exactBits, roughBits = 16, 4 // of the fraction
	fraction := 23
	if t == ir.F64 {
		fraction = 52
	}
	value := ir.Canonical(t, int64(param))
	key := keyOf(t, value)
	switch rest := int64(1)<<(fraction-roughBits) - 1; {
	case math.IsNaN(ir.FloatValue(t, value)):
		return everything
	case bits.TrailingZeros64(uint64(key)) < fraction-exactBits:
		return interval{key &^ rest, key | rest}
	}
	return exactly(key)
}

// boundedFloats marks, by ID, the values that decide the range of an index or a 64-bit
// integer that is converted from a float. It is nil if there is none.
func boundedFloats(f *ir.Func, inIndex []bool) []bool {
	var work []*ir.Value
	var comparisons []*ir.Instr
	for in := range f.Body.All() {
		switch {
		case in.Op.IsCompare() && in.Args[0].Type.IsFloat():
			comparisons = append(comparisons, in)
		case fromFloat(in) && (inIndex[in.Result().ID] || in.Result().Type.Size == 8):
			work = append(work, in.Args[0])
		}
	}
	if work == nil {
		return nil
	}
	marked, sources := make([]bool, f.NumValues()), opt.Sources(f)
	mark := func() {
		for len(work) > 0 {
			v := work[len(work)-1]
			if work = work[:len(work)-1]; marked[v.ID] {
				continue
			}
			if marked[v.ID] = true; v.Type.IsFloat() && hasFloatRange(v.Op()) {
				work = append(work, v.Def.Args...)
			} else if v.Type.IsFloat() {
				work = append(work, sources[v.ID]...)
			}
		}
	}
	mark()
	for _, in := range comparisons {
		if marked[in.Args[0].ID] || marked[in.Args[1].ID] {
			work = append(work, in.Args...)
		}
	}
	mark()
	return marked
}

func fromFloat(in *ir.Instr) bool {
	return in.Op == ir.OpConv && in.Args[0].Type.IsFloat() && in.Result().Type.IsInteger()
}

// hasFloatRange reports whether an op's result is extreme where its operands are.
func hasFloatRange(op ir.Op) bool {
	switch op {
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpDiv, ir.OpFMA, ir.OpNeg, ir.OpAbs, ir.OpSqrt, ir.OpMin, ir.OpMax,
		ir.OpFloor, ir.OpCeil, ir.OpTrunc, ir.OpRound, ir.OpConv, ir.OpSelect:
		return true
	}
	return false
}

func (p *prover) bounds32(v *ir.Value) bool { return p.rangeOf(v).within(int32s) }

// follows reports whether v is a float that has a range.
func (p *prover) follows(v *ir.Value) bool {
	return p.numbers != nil && v.Type.IsFloat() && p.base.floats[v.ID]
}

// float bounds the result of a pure instruction other than a select.
func (p *prover) float(in *ir.Instr) {
	v, t := in.Result(), in.Result().Type
	r, number := everything, false
	switch {
	case in.Op == ir.OpConst:
		r, number = exactly(keyOf(t, in.Int)), !math.IsNaN(ir.FloatValue(t, in.Int))
	case in.Op == ir.OpParam && p.base.bounding[in.Int]:
		r = floatParam(t, p.params[in.Int])
		number = r != everything
	case hasFloatRange(in.Op):
		r, number = p.corners(in)
	}
	p.define(v, r)
	p.numbers[v.ID] = number
}

// corners evaluates an instruction at the ends of its operands' ranges. Rounding keeps
// order, so those bound its result. It also reports whether that cannot be NaN.
func (p *prover) corners(in *ir.Instr) (r interval, number bool) {
	var ends [3][2]int64
	number = true
	for i, v := range in.Args {
		x := p.rangeOf(v)
		if v.Type.IsInteger() {
			if !p.ordered(v) {
				return everything, true
			}
			ends[i] = [2]int64{x.lo, x.hi}
			continue
		}
		// Infinities can meet inside the ranges, as in 0 × ∞.
		number = number && p.numbers[v.ID] && x.within(interval{1 - infinityKey(v.Type), infinityKey(v.Type) - 1})
		switch {
		case in.Op == ir.OpDiv && i == 1 && x.lo <= 0 && x.hi >= 0:
			return everything, false
		case in.Op == ir.OpSqrt && x.lo < 0:
			x, number = interval{0, max(x.hi, 0)}, false
		case in.Op == ir.OpAbs && x.lo < 0 && x.hi > 0:
			x = interval{0, max(saturatingSub(0, x.lo), x.hi)}
		}
		ends[i] = [2]int64{bitsOfKey(v.Type, x.lo), bitsOfKey(v.Type, x.hi)}
	}
	t := in.Result().Type
	for corner := range 1 << len(in.Args) {
		at := ir.Eval(in, ends[0][corner&1], ends[1][corner>>1&1], ends[2][corner>>2])
		if t.IsFloat() {
			if math.IsNaN(ir.FloatValue(t, at)) {
				return everything, false
			}
			at = keyOf(t, at)
		} else if t == ir.U64 && at < 0 {
			return everything, false
		}
		if corner == 0 {
			r = exactly(at)
		}
		r = r.join(exactly(at))
	}
	return r, number
}

// truncation bounds a conversion to an integer, which takes NaN to 0.
func (p *prover) truncation(in *ir.Instr) opt.Fact {
	v, x := in.Result(), in.Args[0]
	if in.Op == ir.OpConv && v.Type == ir.I64 && p.wides[v] == nil {
		p.wides[v] = &wide{comparisons: map[*ir.Instr]bool{}}
	}
	if in.Op != ir.OpConv || !p.follows(x) {
		p.define(v, rangeOfType(v.Type))
		return 0
	}
	r, _ := p.corners(in)
	if !p.numbers[x.ID] {
		r = r.join(exactly(0))
	}
	p.define(v, r)
	if !v.Type.IsSigned() && p.rangeOf(x).lo < 0 {
		return 0 // an i32 would not stop at zero
	}
	return p.narrowFact(v)
}

// assumeFloats records which way x < y or x <= y went. If it failed, either may be NaN.
func (p *prover) assumeFloats(c *ir.Value, truth bool) {
	x, y := c.Arg(0), c.Arg(1)
	if op := c.Op(); op != ir.OpLt && op != ir.OpLe || !p.follows(x) || !p.follows(y) {
		return
	}
	if !truth {
		x, y = y, x
	}
	gap, rx, ry := int64(verdict((c.Op() == ir.OpLt) == truth, false)), p.rangeOf(x), p.rangeOf(y)
	if truth || p.numbers[y.ID] {
		p.refine(x.ID, interval{math.MinInt64, saturatingSub(ry.hi, gap)})
	}
	if truth || p.numbers[x.ID] {
		p.refine(y.ID, interval{saturatingSub(rx.lo, -gap), math.MaxInt64})
	}
}

// clampFact returns Clamps if v fits 32 bits, and is conversions from floats that only
// min and max have met, with integers that fit too.
func (p *prover) clampFact(v *ir.Value) opt.Fact {
	converted, others := opt.Clamped(v)
	if v.Type != ir.I64 || !converted || !p.bounds32(v) || slices.ContainsFunc(others, func(x *ir.Value) bool { return !p.bounds32(x) }) {
		return 0
	}
	return opt.Clamps
}

// An i64 from a float of any size may still be converted in 32 bits, if it is only
// compared with smaller numbers until it is known to be small itself:
//
//	if i := int(f); 0 <= i && i < n { … s[i] … }

// A wide is such a conversion.
type wide struct {
	comparisons map[*ir.Instr]bool // that saturating to 32 bits would not change
	needed      bool               // some other use may need all of it
}

// insideInt32s leaves out the values that saturating gives.
var insideInt32s = interval{math.MinInt32 + 1, math.MaxInt32 - 1}

func (p *prover) noteWideUses(in *ir.Instr) {
	for i, v := range in.Args {
		w := p.wides[opt.Unconverted(v)]
		switch {
		case w == nil:
		case p.bounds32(v):
			delete(w.comparisons, in) // of an earlier round of a loop
		case in.Op == ir.OpConv && opt.Unconverted(in.Result()) == v:
		case in.Op.IsCompare() && p.ordered(in.Args[1-i]) && p.rangeOf(in.Args[1-i]).within(insideInt32s) && p.wides[opt.Unconverted(in.Args[1-i])] == nil:
			w.comparisons[in] = true
		default:
			w.needed = true
		}
	}
}

// narrowWides adds the facts, once every use has been seen.
func (p *prover) narrowWides() {
	for v, w := range p.wides {
		if w.needed {
			continue
		}
		p.facts[p.base.order[v.Def]] |= opt.Narrow
		for in := range w.comparisons {
			p.facts[p.base.order[in]] |= opt.Narrow
		}
	}
}
