package fuzz

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/shoal/shoal/internal/fuzz/batch"
)

// A ranged is an int expression with its bounds in each launch. They let every
// slice be exactly long enough, so that proofs are tried at their limits.
type ranged struct {
	*node
	lo, hi [launchCount]int
}

// lengthLimit bounds a slice's length.
const lengthLimit = 30_000

var sliceNames = [...]string{"a", "b", "c", batch.Ix: "ix", batch.Own: "own", batch.Bins: "bins"}

func (r ranged) most() int  { return slices.Max(r.hi[:]) }
func (r ranged) least() int { return slices.Min(r.lo[:]) }

func (g *generator) between(text string, bounds func(l *batch.Launch) (lo, hi int)) ranged {
	r := ranged{node: code(text)}
	for i := range g.launches {
		r.lo[i], r.hi[i] = bounds(&g.launches[i])
	}
	return r
}

func (g *generator) number(v int) ranged {
	return g.between(fmt.Sprintf("(%d)", v), func(*batch.Launch) (int, int) { return v, v })
}

// combine applies an operation that is monotonic in each operand.
func combine(text string, x, y ranged, op func(x, y int) int) ranged {
	r := ranged{node: code(text, x.node, y.node)}
	for i := range launchCount {
		corners := []int{op(x.lo[i], y.lo[i]), op(x.lo[i], y.hi[i]), op(x.hi[i], y.lo[i]), op(x.hi[i], y.hi[i])}
		r.lo[i], r.hi[i] = slices.Min(corners), slices.Max(corners)
	}
	return r
}

func plus(x, y ranged) ranged  { return combine("($+$)", x, y, func(x, y int) int { return x + y }) }
func minus(x, y ranged) ranged { return combine("($-$)", x, y, func(x, y int) int { return x - y }) }
func times(x, y ranged) ranged { return combine("($*$)", x, y, func(x, y int) int { return x * y }) }

func extent(l *batch.Launch, axis int) int { return [...]int{l.Grid.X, l.Grid.Y, l.Grid.Z}[axis] }

func (g *generator) cell(axis int) ranged {
	return g.between("t."+"XYZ"[axis:axis+1], func(l *batch.Launch) (int, int) { return 0, extent(l, axis) - 1 })
}

func (g *generator) size(axis int) ranged {
	return g.between("t.Size."+"XYZ"[axis:axis+1], func(l *batch.Launch) (int, int) { return extent(l, axis), extent(l, axis) })
}

func (g *generator) n() ranged {
	return g.between("n", func(l *batch.Launch) (int, int) { return l.N, l.N })
}

func (g *generator) m() ranged {
	return g.between("m", func(l *batch.Launch) (int, int) { return l.M, l.M })
}

func (g *generator) axis() int {
	axis := pick(g, 0, 0, 0, 1, 1, 2)
	for axis > 0 && g.size(axis).most() == 1 {
		axis--
	}
	return axis
}

// uniform returns a positive number that all threads share.
func (g *generator) uniform() ranged {
	return pick(g, g.n(), g.n(), g.m(), g.size(g.axis()), g.number(pick(g, 2, 3, 4, 8)))
}

// varying returns a coordinate or a loop's counter.
func (g *generator) varying() ranged {
	if len(g.counters) > 0 && !g.chance(3) {
		return pick(g, g.counters...)
	}
	return g.cell(g.axis())
}

// coordinate returns a term of an index, and the size of the dimension that it indexes.
func (g *generator) coordinate(r risk) (at, size ranged) {
	axis := g.axis()
	at, size = g.cell(axis), g.size(axis)
	shifted := plus(at, g.number(g.IntN(5)-2))
	if len(g.counters) > 0 {
		shifted = plus(at, pick(g, g.counters...))
	}
	last := minus(size, g.number(1))
	switch g.IntN(18) {
	case 0, 1:
		above := combine("max($, $)", shifted, g.number(0), func(x, y int) int { return max(x, y) })
		at = combine("min($, $)", above, last, func(x, y int) int { return min(x, y) })
	case 2:
		at.node = code("(($)%$)", plus(shifted, times(size, g.number(max(0, -shifted.least())))).node, size.node)
	case 3:
		at = minus(last, at)
	case 4:
		at = combine("($/$)", at, g.uniform(), func(x, y int) int { return x / y })
	case 5:
		size = g.uniform()
		at = ranged{node: code("($%$)", at.node, size.node), hi: minus(size, g.number(1)).hi}
	case 6:
		if r != safe {
			at, size = g.fromData(), g.number(batch.IndexLimit)
		}
	case 7:
		at = shifted
	case 11:
		at = combine("($>>$)", plus(at, g.number(g.IntN(3))), g.number(1+g.IntN(2)), func(x, y int) int { return x >> y })
	case 12:
		size = g.number(pick(g, 2, 4, 8))
		at = ranged{node: code("($&($-1))", shifted.node, size.node), hi: minus(size, g.number(1)).hi}
	case 13, 14:
		at = g.throughFloat(shifted)
	case 8, 9, 10:
		at, size = g.varying(), g.uniform()
	}
	return at, size
}

// throughFloat resamples a number, as kernels for images do.
func (g *generator) throughFloat(at ranged) ranged {
	offset, by := pick(g, 0, 0.5, -0.3, 1.75), g.uniform()
	round, name := math.Trunc, ""
	if g.chance(3) {
		round, name = math.Floor, "math.Floor"
	}
	if g.chance(2) && !g.single {
		return combine(fmt.Sprintf("int(%s(float64($)/float64($)+(%v)))", name, offset), at, by,
			func(x, y int) int { return int(round(float64(x)/float64(y) + offset)) })
	}
	scale := pick[float32](g, 0.1, 0.5, 1.1, -0.7)
	wide := "float64"
	if g.single {
		name, wide = strings.Replace(name, "math", "math32", 1), ""
	}
	return combine(fmt.Sprintf("int(%s(%s(float32(float32($)*(%v))+float32($))))", name, wide, scale), at, by,
		func(x, y int) int { return int(round(float64(float32(float32(x)*scale) + float32(y)))) })
}

// fromData returns an element of ix.
func (g *generator) fromData() ranged {
	r := g.between("", func(*batch.Launch) (int, int) { return 0, batch.IndexLimit - 1 })
	r.node = code("int(ix[$])", g.fit(batch.Ix, g.varying(), 1))
	return r
}

// index returns an index into the slot'th slice that leaves room for count elements.
func (g *generator) index(slot, count int, r risk) *node {
	for {
		at, _ := g.coordinate(r)
		for range pick(g, 0, 1, 1, 1, 2) {
			inner, size := g.coordinate(r)
			at = plus(times(at, size), inner)
		}
		if g.chance(8) {
			at = plus(times(at, g.number(pick(g, 1, 2, 3, 4, -1))), g.number(g.IntN(4)))
		}
		if at.most()-min(at.least(), 0) < lengthLimit {
			return g.fit(slot, at, count)
		}
	}
}

// fit makes the slot'th slice long enough for count elements at an index, which
// it moves up if it could be negative.
func (g *generator) fit(slot int, at ranged, count int) *node {
	if least := at.least(); least < 0 && !(g.hazards && g.chance(4)) {
		at = plus(at, g.number(-least))
	}
	for i := range g.launches {
		length := &g.launches[i].Lengths[slot]
		*length = max(*length, at.hi[i]+count)
	}
	if g.chance(10) {
		return code(pick(g, "int32($)", "uint32($)", "uint($)"), at.node)
	}
	return at.node
}

// element returns an element of an input, and its type, which is nil for a batch.Record.
func (g *generator) element(depth int, r risk) (*node, *scalar) {
	slot := g.IntN(inputCount)
	name := sliceNames[slot]
	if r == safe || g.chance(12) {
		return code(name+"[uint($)%uint(len("+name+"))]", g.expr(g.integerType(), depth-1, r.operand())), g.inputs[slot]
	}
	if g.bounded && g.hazards && g.chance(3) {
		g.fit(slot, g.number(pick(g, 7, 127, 255, 1000)), 1)
		return code(name+"[$]", g.expr(g.integerType(), depth-1, safe)), g.inputs[slot]
	}
	return code(name+"[$]", g.index(slot, 1, r)), g.inputs[slot]
}

// load returns a scalar from an input.
func (g *generator) load(depth int, r risk) *node {
	e, t := g.element(depth, r)
	if t != nil {
		return t.expr("$", e)
	}
	field := pick(g, recordFields...)
	return field.typ.expr("$"+field.selector, e)
}

// ownElement returns one of the thread's own elements.
func (g *generator) ownElement() *node {
	at := g.number(g.IntN(g.ownCount)).node
	if g.ownCount > 1 && g.chance(2) {
		at = code(fmt.Sprintf("(int($)&%d)", g.ownCount-1), g.expr(g.integerType(), 1, safe))
	}
	return code("own[$]", code(g.ownIndex, at))
}

// arrayElement returns an element of a local array or slice.
func (g *generator) arrayElement(a array, depth int, r risk) *node {
	if g.chance(3) {
		return code(fmt.Sprintf("%s[%d]", a.name, g.IntN(a.length)))
	}
	if r != safe && a.length >= batch.IndexLimit && g.chance(2) {
		return code(a.name+"[$]", g.fromData().node)
	}
	limit := a.length
	if r != safe && g.hazards && g.chance(6) {
		limit++
	}
	return code(fmt.Sprintf("%s[uint($)%%%d]", a.name, limit), g.expr(g.integerType(), depth-1, safe))
}
