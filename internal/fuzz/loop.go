package fuzz

import (
	"fmt"
	"strings"
)

// bounds returns where a loop starts and ends, and the most turns that it can take.
func (g *generator) bounds() (from, to ranged, turns int) {
	from, to = g.number(0), g.uniform()
	switch g.IntN(12) {
	case 0:
		from = g.number(g.IntN(5) - 2)
	case 1:
		from, to = minus(g.number(0), g.m()), plus(g.m(), g.number(1))
	case 2:
		from, to = g.number(-1), g.number(2)
	case 3:
		from = g.varying()
		return from, plus(from, g.m()), g.m().most()
	case 4:
		to = g.varying()
	case 5:
		from = g.varying()
	case 6:
		to = g.number(7)
		to.node, to.lo = code("(int($)&7)", g.expr(g.integerType(), 1, safe)), [launchCount]int{}
	case 7:
		// A bad index may make this loop empty, but not endless.
		from = g.fromData()
		to = g.number(9)
		from.node = code("max($, -1)", from.node)
	}
	return from, to, max(1, minus(to, from).most())
}

// counted returns a loop around what body makes, or nil if that would be too much work.
func (g *generator) counted(plain bool, body func(enter func()) *node) *node {
	from, to, turns := g.bounds()
	if g.turns*turns > workLimit {
		return nil
	}
	label, i := g.name("L"), g.name("v")
	forms := []string{"for # := $; # < $; #++", "for # := $; # <= $-1; #++", "for # := $; # < $; # += 2", "for # := $; # < $; # += m"}
	form := forms[0]
	if !plain || g.chance(4) {
		form = pick(g, forms...)
	}
	header := code(form, from.node, to.node)
	switch {
	case from.text == "(0)" && !g.chance(3):
		header = code("for # := range $", to.node)
	case g.chance(8):
		header = code("for # := $ - 1; # >= $; #--", to.node, from.node)
	case !plain && g.chance(8):
		header = code("for # := range batch.Count($, $)", from.node, to.node)
	}
	header.text = strings.ReplaceAll(header.text, "#", i)

	counter := ranged{code(i), from.lo, minus(to, g.number(1)).hi}
	for l := range launchCount {
		counter.hi[l] = max(counter.hi[l], counter.lo[l])
	}
	return code(label+":\n$ {\n_ = "+i+"\n$}", header, body(func() {
		g.counters, g.exits, g.turns = append(g.counters, counter), append(g.exits, exit{label, true}), g.turns*turns
	})).declaring(label, i)
}

func (g *generator) loop() *node {
	if !g.canNest() || g.turns*maxWhileTurns > workLimit {
		return nil
	}
	label, v := g.name("L"), g.name("v")
	enter := func(turns int) { g.exits, g.turns = append(g.exits, exit{label, true}), g.turns*turns }
	switch choice := g.IntN(6); {
	case choice == 0:
		text := fmt.Sprintf("%s:\nfor %s := 0; $ && %[2]s < %d; %[2]s++ {\n$}", label, v, maxWhileTurns)
		return code(text, g.expr(boolType, 2, safe), g.nested(func() { enter(maxWhileTurns) })).declaring(label, v)
	case choice == 1:
		text := fmt.Sprintf("%s:\nfor %s := uint8($) >> 3; ; %[2]s >>= 1 {\nif %[2]s == 0 {\nbreak\n}\n$}", label, v)
		return code(text, g.expr(g.integerType(), 1, anywhere), g.nested(func() { enter(maxWhileTurns) })).declaring(label, v)
	case choice == 2 && len(g.arrays) > 0:
		a := pick(g, g.arrays...)
		if g.turns*a.length > workLimit {
			return nil
		}
		return code(label+":\nfor _, "+v+" := range "+a.name+" {\n_ = "+v+"\n$}", g.nested(func() {
			enter(a.length)
			g.places = append(g.places, place{v, a.elem})
		})).declaring(label, v)
	}
	return g.counted(false, g.nested)
}

// typedLoop has a counter of any type and value, which may wrap or never reach its limit.
func (g *generator) typedLoop() *node {
	if !g.canNest() || g.turns*maxWhileTurns > workLimit {
		return nil
	}
	label, from, fuel, i, t := g.name("L"), g.name("v"), g.name("v"), g.name("v"), g.integerType()
	form := pick(g, [2]string{"<", "+"}, [2]string{"<=", "+"}, [2]string{">", "-"}, [2]string{">=", "-"}, [2]string{"!=", "+"})
	limit := pick(g, g.operand(t, 1, safe), t.expr(fmt.Sprint(from, form[1], g.IntN(9))))
	text := fmt.Sprintf("%s, %s := $, 0\n%s:\n", from, fuel, label) +
		fmt.Sprintf("for k, end := %s, $; k %s end; k %s= %d {\n", from, form[0], form[1], 1+g.IntN(3)) +
		fmt.Sprintf("if %s++; %[1]s > %d {\nbreak\n}\n%s := k\n_ = %[3]s\n$}", fuel, maxWhileTurns, i)
	return code(text, g.operand(t, 1, safe), limit, g.nested(func() {
		g.places, g.exits, g.turns = append(g.places, place{i, t}), append(g.exits, exit{label, true}), g.turns*maxWhileTurns
	})).declaring(label, from, fuel, i)
}

// maxWhileTurns bounds the loops that are not counted.
const maxWhileTurns = 5

// reduction returns loops that fold elements into p, as in matrix products and stencils.
func (g *generator) reduction(p place) *node {
	body := func(enter func()) *node {
		outer := g.scope
		defer func() { g.scope = outer }()
		enter()
		statements := list(pick(g, g.accumulate, g.accumulate, g.accumulate, g.reduction)(p))
		if g.canNest() && g.chance(5) {
			statements.kids = append(statements.kids, g.statement())
			if g.chance(2) {
				return list(statements.kids[1], statements.kids[0])
			}
		}
		return statements
	}
	if !g.chance(6) {
		if loop := g.counted(true, body); loop != nil {
			return loop
		}
	}
	return g.accumulate(p)
}

func (g *generator) accumulate(p place) *node {
	load := func() *node { return g.convertLoad(p.typ, inPlace, func(r risk) *node { return g.load(1, r) }) }
	switch t := p.typ; {
	case t.kind == boolean:
		return code(p.text+" = "+p.text+" != $", load())
	case t.kind == complexKind || g.chance(4):
		return code(p.text+" += $", load())
	case g.chance(4):
		return code(p.text+" = "+pick(g, "min", "max")+"("+p.text+", $)", t.expr("($ + $)", load(), load()))
	case t.kind == floating:
		return fusedUpdate(p, load(), load())
	}
	return code(p.text+" = "+p.text+pick(g, "", "*3")+" + $", p.typ.expr(pick(g, "($ * $)", "($ ^ $)"), load(), load()))
}
