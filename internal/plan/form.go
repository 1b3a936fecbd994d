package plan

import (
	"math"
	"math/bits"

	"github.com/shoal/shoal/internal/ir"
)

// An interval bounds an integer, both ends included. A u64 is read as the i64
// with the same bits, and a bool as 0 or 1.
type interval struct{ lo, hi int64 }

var everything = interval{math.MinInt64, math.MaxInt64}

func exactly(n int64) interval { return interval{n, n} }

// rangeOfType returns every value of an integer or bool type.
func rangeOfType(t *ir.Type) interval {
	switch {
	case t == ir.Bool:
		return interval{0, 1}
	case t.Size == 8 || !t.IsInteger():
		return everything
	case t.IsSigned():
		return interval{-1 << (t.Bits() - 1), 1<<(t.Bits()-1) - 1}
	}
	return interval{0, 1<<t.Bits() - 1}
}

func (a interval) join(b interval) interval { return interval{min(a.lo, b.lo), max(a.hi, b.hi)} }
func (a interval) within(b interval) bool   { return b.lo <= a.lo && a.hi <= b.hi }
func (a interval) single() bool             { return a.lo == a.hi }

// meet returns what a and b share. If that is nothing, control cannot be here,
// and any answer will do.
func (a interval) meet(b interval) interval {
	if m := (interval{max(a.lo, b.lo), min(a.hi, b.hi)}); m.lo <= m.hi {
		return m
	}
	return a
}

// plus fails if either is unbounded, or the sum is.
func (a interval) plus(b interval) (interval, bool) {
	var c checked
	sum := interval{c.add(a.lo, b.lo), c.add(a.hi, b.hi)}
	return sum, !c.overflow && a.join(b).within(interval{math.MinInt64 + 1, math.MaxInt64 - 1})
}

func (a interval) times(b interval) (interval, bool) {
	var c checked
	p, q, r, s := c.mul(a.lo, b.lo), c.mul(a.lo, b.hi), c.mul(a.hi, b.lo), c.mul(a.hi, b.hi)
	return interval{min(p, q, r, s), max(p, q, r, s)}, !c.overflow
}

// checked does arithmetic and remembers whether any of it overflowed.
type checked struct{ overflow bool }

func (c *checked) add(x, y int64) int64 {
	sum := x + y
	c.overflow = c.overflow || (sum^x)&(sum^y) < 0
	return sum
}

func (c *checked) mul(x, y int64) int64 {
	hi, lo := bits.Mul64(uint64(x), uint64(y))
	signedHi := int64(hi) - (x >> 63 & y) - (y >> 63 & x)
	c.overflow = c.overflow || signedHi != int64(lo)>>63
	return int64(lo)
}

// A form is a constant plus multiples of values, in unbounded integers.
type form struct {
	constant int64
	terms    []term // in order of atom
}

type term struct {
	atom  int // a value's ID
	scale int64
}

const maxTerms = 8

func atom(v *ir.Value) form { return form{terms: []term{{v.ID, 1}}} }

// plus returns f + scale×g, unless that overflows or has too many terms.
func (f form) plus(g form, scale int64) (form, bool) { return f.plusIn(nil, g, scale) }

// plusIn is plus, with room for the terms of a sum that will not be kept.
func (f form) plusIn(room []term, g form, scale int64) (form, bool) {
	var c checked
	sum := form{constant: c.add(f.constant, c.mul(g.constant, scale)), terms: f.terms}
	if len(g.terms) == 0 || scale == 0 {
		return sum, !c.overflow
	}
	if sum.terms = room[:0]; room == nil {
		sum.terms = make([]term, 0, len(f.terms)+len(g.terms))
	}
	rest := f.terms
	for _, t := range g.terms {
		for len(rest) > 0 && rest[0].atom < t.atom {
			sum.terms, rest = append(sum.terms, rest[0]), rest[1:]
		}
		t.scale = c.mul(t.scale, scale)
		if len(rest) > 0 && rest[0].atom == t.atom {
			t.scale, rest = c.add(t.scale, rest[0].scale), rest[1:]
		}
		if t.scale != 0 {
			sum.terms = append(sum.terms, t)
		}
	}
	sum.terms = append(sum.terms, rest...)
	return sum, !c.overflow && len(sum.terms) <= maxTerms
}

func (f form) times(scale int64) (form, bool) { return form{}.plus(f, scale) }

func (f form) scaleOf(atom int) int64 {
	for _, t := range f.terms {
		if t.atom == atom {
			return t.scale
		}
	}
	return 0
}

// knowledge is what holds at one point of a kernel.
type knowledge struct {
	forms  []form     // by ID
	ranges []interval // by ID

	relations []form // each is at least zero
	refined   []refinement
}

type refinement struct {
	id  int
	was interval
}

// A scope undoes what has been assumed since it was opened.
type scope struct{ relations, refined int }

func (k *knowledge) open() scope { return scope{len(k.relations), len(k.refined)} }

func (k *knowledge) close(s scope) {
	for i := len(k.refined) - 1; i >= s.refined; i-- {
		k.ranges[k.refined[i].id] = k.refined[i].was
	}
	k.relations, k.refined = k.relations[:s.relations], k.refined[:s.refined]
}

func (k *knowledge) refine(id int, r interval) {
	if r = k.ranges[id].meet(r); r != k.ranges[id] {
		k.refined = append(k.refined, refinement{id, k.ranges[id]})
		k.ranges[id] = r
	}
}

// define makes v an atom.
func (k *knowledge) define(v *ir.Value, r interval) {
	k.ranges[v.ID] = r
	if r.single() {
		k.forms[v.ID] = form{constant: r.lo}
	} else {
		k.forms[v.ID] = atom(v)
	}
}

// lowest returns a lower bound of f, if there is one in 64 bits. Up to depth
// times, it takes a relation away from f to cancel a term.
func (k *knowledge) lowest(f form, depth int) (bound int64, ok bool) {
	var c checked
	bound = f.constant
	for _, t := range f.terms {
		if r := k.ranges[t.atom]; t.scale > 0 {
			bound = c.add(bound, c.mul(t.scale, r.lo))
		} else {
			bound = c.add(bound, c.mul(t.scale, r.hi))
		}
	}
	ok = !c.overflow
	if depth == 0 || len(f.terms) == 0 {
		return bound, ok
	}
	const recent = 12
	var room [maxTerms]term
	for _, relation := range k.relations[max(0, len(k.relations)-recent):] {
		// The last term is the innermost value, which is what a relation is about.
		t := relation.terms[len(relation.terms)-1]
		scale := f.scaleOf(t.atom)
		if scale == 0 || scale == math.MinInt64 || scale%t.scale != 0 || scale/t.scale < 0 {
			continue
		}
		if rest, fits := f.plusIn(room[:], relation, -scale/t.scale); fits {
			if n, found := k.lowest(rest, depth-1); found && (!ok || n > bound) {
				bound, ok = n, true
			}
		}
	}
	return bound, ok
}

// bounds returns the range of f, and whether both its ends are known.
func (k *knowledge) bounds(f form) (interval, bool) {
	if len(f.terms) == 0 {
		return exactly(f.constant), true
	}
	const depth = 2
	r := everything
	lo, hasLo := k.lowest(f, depth)
	if hasLo {
		r.lo = lo
	}
	var room [maxTerms]term
	opposite, hasHi := form{}.plusIn(room[:], f, -1)
	if hasHi {
		var n int64
		n, hasHi = k.lowest(opposite, depth)
		if hasHi = hasHi && n != math.MinInt64; hasHi {
			r.hi = max(-n, r.lo)
		}
	}
	return r, hasLo && hasHi
}

// rangeOf returns the range of v here.
func (k *knowledge) rangeOf(v *ir.Value) interval {
	r, _ := k.bounds(k.forms[v.ID])
	return k.ranges[v.ID].meet(r)
}

// difference returns the range of x - y, with its ends cut to 64 bits.
func (k *knowledge) difference(x, y *ir.Value) interval {
	d := everything
	var room [maxTerms]term
	if f, ok := k.forms[x.ID].plusIn(room[:], k.forms[y.ID], -1); ok {
		d, _ = k.bounds(f)
	}
	rx, ry := k.rangeOf(x), k.rangeOf(y)
	return d.meet(interval{saturatingSub(rx.lo, ry.hi), saturatingSub(rx.hi, ry.lo)})
}

func saturatingSub(x, y int64) int64 {
	d := x - y
	if (x^y)&(x^d) < 0 {
		return x>>63 ^ math.MaxInt64
	}
	return d
}

// assumeGap records that x + gap <= y, for a gap of 0 or 1.
func (k *knowledge) assumeGap(x, y *ir.Value, gap int64) {
	rx, ry := k.rangeOf(x), k.rangeOf(y)
	k.refine(x.ID, interval{math.MinInt64, saturatingSub(ry.hi, gap)})
	k.refine(y.ID, interval{saturatingSub(rx.lo, -gap), math.MaxInt64})
	if f, ok := k.forms[y.ID].plus(k.forms[x.ID], -1); ok && f.constant != math.MinInt64 {
		f.constant -= gap
		k.assumeNatural(f)
	}
}

// assumeNatural records that f >= 0.
func (k *knowledge) assumeNatural(f form) {
	switch {
	case len(f.terms) > 1:
		k.relations = append(k.relations, f)
	case len(f.terms) == 0, f.constant == math.MinInt64, f.terms[0].scale == math.MinInt64:
	case f.terms[0].scale > 0:
		k.refine(f.terms[0].atom, interval{-floorDiv(f.constant, f.terms[0].scale), math.MaxInt64})
	default:
		k.refine(f.terms[0].atom, interval{math.MinInt64, floorDiv(f.constant, -f.terms[0].scale)})
	}
}

func floorDiv(n, d int64) int64 {
	if n%d < 0 {
		return n/d - 1
	}
	return n / d
}
