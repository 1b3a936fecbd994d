package fuzz

import (
	"fmt"
	"math"
)

// A risk says where in an expression a fault may happen. gc evaluates calls,
// && and || ahead of the operators around them, which the specification allows
// and does not require, so faults inside and outside them are kept apart.
type risk int

const (
	safe     risk = iota // nowhere
	inPlace              // in operators and their operands, from left to right
	anywhere             // the expression is all that its statement evaluates
)

// operand is the risk allowed to an operator's operands.
func (r risk) operand() risk { return min(r, inPlace) }

// argument is the risk allowed to one argument of a call.
func (r risk) argument() risk {
	if r == anywhere {
		return inPlace
	}
	return safe
}

func (g *generator) integerType() *scalar {
	if t := pick(g, g.types...); t.isInteger() {
		return t
	}
	return pick(g, intType, intType, pick(g, integerTypes...))
}

// expr returns an expression of type t that is not a constant.
func (g *generator) expr(t *scalar, depth int, r risk) *node {
	if depth <= 0 || g.chance(6) {
		return g.leaf(t, depth, r)
	}
	if g.chance(8) {
		return g.convert(g.expr(pick(g, g.types...), depth-1, r.argument()), t)
	}
	switch t.kind {
	case boolean:
		return g.condition(depth, r)
	case floating:
		return g.floatExpr(t, depth, r)
	case complexKind:
		if g.chance(2) {
			return t.expr("complex($, $)", g.expr(t.part(), depth-1, r.argument()), g.operand(t.part(), depth-1, safe))
		}
		return g.binary(t, pick(g, "($ + $)", "($ - $)", "(-$ + $)"), depth, r)
	}
	return g.integerExpr(t, depth, r)
}

// operand returns an expression that may be a constant.
func (g *generator) operand(t *scalar, depth int, r risk) *node {
	if g.chance(3) {
		return g.constant(t)
	}
	return g.expr(t, depth, r)
}

func (g *generator) operands(t *scalar, depth int, first, second risk) []*node {
	x, y := g.expr(t, depth-1, first), g.operand(t, depth-1, second)
	if g.chance(3) {
		x, y = y, x
	}
	return []*node{x, y}
}

func (g *generator) binary(t *scalar, text string, depth int, r risk) *node {
	return t.expr(text, g.operands(t, depth, r.operand(), r.operand())...)
}

func (g *generator) leaf(t *scalar, depth int, r risk) *node {
	switch choice := g.IntN(12); {
	case choice < 5 && len(g.places) > 0:
		p := g.place(t)
		return g.convert(p.typ.expr(p.text), t)
	case g.bounded && choice < 7 && t.isInteger():
		// Close to where the type wraps, or where it stops fitting a narrower one.
		return t.expr(pick(g, "($ + $)", "($ - $)", "($ * $)"), g.constant(t), g.convert(intType.expr("$", g.varying().node), t))
	case choice < 8 && depth >= 0:
		return g.convertLoad(t, r, func(r risk) *node { return g.load(depth, r) })
	case choice == 8 && len(g.arrays) > 0 && depth >= 0:
		a := pick(g, g.arrays...)
		return g.convertLoad(t, r, func(r risk) *node { return a.elem.expr("$", g.arrayElement(a, depth, r)) })
	case choice == 9:
		return g.convert(g.scalar.expr("s"), t)
	}
	v := g.varying()
	if g.chance(3) {
		v = plus(times(v, g.uniform()), pick(g, g.varying(), g.number(-g.IntN(20))))
	}
	return g.convert(intType.expr("$", v.node), t)
}

// convertLoad converts what load makes, which must be safe if the conversion is a call.
func (g *generator) convertLoad(t *scalar, r risk, load func(risk) *node) *node {
	e := load(r.operand())
	if r == inPlace && conversionIsCall(e.typ, t) {
		e = load(safe)
	}
	return g.convert(e, t)
}

// place returns a place, of type t if there is one. There must be some place.
func (g *generator) place(t *scalar) place {
	for _, i := range g.Perm(len(g.places)) {
		if g.places[i].typ == t && !g.chance(8) {
			return g.places[i]
		}
	}
	return pick(g, g.places...)
}

func conversionIsCall(from, to *scalar) bool {
	return from != to && (from.kind == boolean || from.kind == complexKind || to.kind == complexKind || from.kind == floating && to.isInteger())
}

func (g *generator) convert(e *node, to *scalar) *node {
	switch from := e.typ; {
	case from == to:
		return e
	case from.kind == boolean:
		return g.convert(int8Type.expr("batch.Bit($)", e), to)
	case from.kind == complexKind && to.kind != complexKind:
		return g.convert(from.part().expr(pick(g, "real($)", "imag($)"), e), to)
	case to.kind == complexKind && from.kind != complexKind:
		return to.expr("complex($, 1)", g.convert(e, to.part()))
	case to.kind == boolean:
		return to.expr("($ > 2)", e)
	case from.kind == floating && to.isInteger():
		return g.convert(int32Type.expr("batch.ToInt($)", e), to)
	}
	return to.expr("@($)", e)
}

func (g *generator) constant(t *scalar) *node {
	var text string
	switch t.kind {
	case boolean:
		text = fmt.Sprint(g.chance(2))
	case floating:
		text = pick(g, "0", "1", "-1", "2", "0.5", "0.1", "3", "-7.25", "1e-40", "1e30", "16777217")
	case complexKind:
		text = pick(g, "0", "1i", "2.5-3i")
	default:
		shift := 64 - t.bits
		v := pick(g, g.Int64N(5), g.Int64N(20)-10, 1<<g.IntN(t.bits), 1<<g.IntN(t.bits)-1, math.MinInt64>>shift, math.MaxInt64>>shift, g.Int64(),
			pick[int64](g, math.MaxInt32, math.MinInt32, math.MaxUint32, math.MaxInt64>>shift)+g.Int64N(41)-20)
		if text = fmt.Sprint(v << shift >> shift); t.kind == unsigned {
			text = fmt.Sprint(uint64(v) << shift >> shift)
		}
	}
	e := t.expr("@(" + text + ")")
	e.constant = true
	return e
}

func (g *generator) divisor(t *scalar) *node {
	for {
		if e := g.constant(t); e.text != t.name+"(0)" {
			return e
		}
	}
}

func (g *generator) integerExpr(t *scalar, depth int, r risk) *node {
	x := func() *node { return g.expr(t, depth-1, r.operand()) }
	hazard := r != safe && g.hazards && g.chance(4)
	switch g.IntN(12) {
	case 0:
		return t.expr(pick(g, "(-$)", "(^$)"), x())
	case 1:
		return t.expr(pick(g, "min($, $)", "max($, $)"), g.operands(t, depth, r.argument(), safe)...)
	case 2:
		return t.expr(pick(g, "($ / $)", "($ % $)"), x(), g.divisor(t))
	case 3:
		if hazard {
			return t.expr(pick(g, "($ / $)", "($ % $)"), x(), x())
		}
		return t.expr(pick(g, "($ / ($ | 1))", "($ % ($ | 1))", "($ / ($&7 + 1))"), x(), x())
	case 4:
		return t.expr(fmt.Sprintf("($ %s %d)", pick(g, "<<", ">>"), pick(g, 1, 2, g.IntN(t.bits), t.bits-1, t.bits)), x())
	case 5:
		count := pick(g, "($ & 7)", "($ & 63)", "uint8($)", "uint64($)")
		if hazard {
			count = "$"
		}
		return t.expr("($ "+pick(g, "<<", ">>")+" "+count+")", g.operand(t, depth-1, r.operand()), g.expr(g.integerType(), depth-1, r.operand()))
	case 6:
		width := pick(g, "32", "64")
		call := pick(g, "OnesCount", "LeadingZeros", "TrailingZeros", "Len", "Reverse", "RotateLeft")
		if call == "RotateLeft" {
			return t.expr("@(bits.RotateLeft"+width+"(uint"+width+"($), int($)))", g.expr(t, depth-1, safe), g.expr(t, depth-1, safe))
		}
		return t.expr("@(bits."+call+width+"(uint"+width+"($)))", g.expr(t, depth-1, r.argument()))
	case 7:
		return t.expr("@($)", g.expr(pick(g, integerTypes...), depth-1, r.operand()))
	}
	return g.binary(t, "($ "+pick(g, "+", "+", "-", "-", "*", "*", "&", "|", "^", "&^")+" $)", depth, r)
}

func (g *generator) floatExpr(t *scalar, depth int, r risk) *node {
	switch g.IntN(10) {
	case 0:
		return t.expr("(-$)", g.expr(t, depth-1, r.operand()))
	case 1:
		return t.expr(pick(g, "min($, $)", "max($, $)"), g.operands(t, depth, r.argument(), safe)...)
	case 2:
		return t.expr("@($ / $)", g.expr(t, depth-1, r.operand()), pick(g, g.divisor(t), g.expr(t, depth-1, r.operand())))
	case 3:
		function := pick(g, "Sqrt", "Abs", "Floor", "Ceil", "Trunc", "RoundToEven")
		if g.single {
			return t.expr("math32."+function+"($)", g.expr(t, depth-1, r.argument()))
		}
		return t.expr("@(math."+function+"(float64($)))", g.expr(t, depth-1, r.argument()))
	}
	return g.binary(t, pick(g, "($ + $)", "($ - $)", "@($ * $)"), depth, r)
}

func (g *generator) condition(depth int, r risk) *node {
	order := pick(g, "<", "<=", ">", ">=", "==", "!=")
	switch g.IntN(8) {
	case 0:
		return boolType.expr("!$", g.expr(boolType, depth-1, r))
	case 1, 2:
		return boolType.expr(pick(g, "($ && $)", "($ || $)"), g.expr(boolType, depth-1, r.argument()), g.expr(boolType, depth-1, r.argument()))
	case 3, 4:
		// The kind of comparison that proofs and edge splitting work from.
		limit := pick(g, g.uniform(), g.varying(), g.number(g.IntN(3)), minus(g.size(g.axis()), g.number(1+g.IntN(2))))
		return boolType.expr("($ "+order+" $)", plus(g.varying(), g.number(g.IntN(3)-1)).node, limit.node)
	}
	t := pick(g, g.types...)
	if t.kind == boolean || t.kind == complexKind {
		order = pick(g, "==", "!=")
	}
	return boolType.expr("($ "+order+" $)", g.operands(t, depth, r.operand(), r.operand())...)
}
