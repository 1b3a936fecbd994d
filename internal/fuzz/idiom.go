package fuzz

import "fmt"

// The optimiser recognises these shapes, which chance alone would seldom make.
// Each comes out right and slightly wrong.

// clamp limits a number with ifs.
func (g *generator) clamp() *node {
	t, p := g.integerType(), pick(g, g.places...)
	arm := func(order string, bound int) *node {
		limit := bound + pick(g, 0, 0, 0, 1, -1)
		if t.kind == unsigned {
			limit = max(limit, 0)
		}
		return code(fmt.Sprintf("if e %s %d {\n%s = $\n}", order+pick(g, "", "="), bound, p.text), g.convert(t.expr(fmt.Sprintf("batch.Same[@](%d)", limit)), p.typ))
	}
	return code("{\ne := $\n$ else $ else {\n"+p.text+" = $\n}\n}",
		g.expr(t, 2, anywhere), arm("<", g.IntN(3)), arm(">", pick(g, 1, 9, 126)), g.convert(t.expr("e"), p.typ))
}

// twins has two arms that access the same memories at other places.
func (g *generator) twins() *node {
	slot, p := g.IntN(inputCount), pick(g, g.places...)
	if g.inputs[slot] == nil {
		return nil
	}
	arm := func() *node {
		load := g.inputs[slot].expr(sliceNames[slot]+"[$]", g.index(slot, 1, inPlace))
		statements := []*node{
			code(p.text+g.assignment(p.typ)+"$", g.convert(load, p.typ)),
			code("$ = $", g.ownElement(), g.operand(g.own, 1, safe)),
			pick(g, g.jump, g.assign)(),
		}
		g.Shuffle(len(statements), func(i, j int) { statements[i], statements[j] = statements[j], statements[i] })
		return list(statements[:2+g.IntN(2)]...)
	}
	return code("if $ {\n$} else {\n$}", g.expr(boolType, 1, anywhere), arm(), arm())
}

// sparseRow walks a run of an input whose ends come from data.
func (g *generator) sparseRow() *node {
	const scale = 5
	slot, p, t := g.IntN(inputCount), pick(g, g.places...), pick(g, intType, int32Type, uint32Type)
	from, to := g.fromData(), times(g.fromData(), g.number(scale))
	if g.inputs[slot] == nil || g.turns*to.most() > workLimit {
		return nil
	}
	offset := g.IntN(3)
	g.fit(slot, to, offset)
	load := g.convert(g.inputs[slot].expr(fmt.Sprintf("%s[k+%d]", sliceNames[slot], offset)), p.typ)
	load.typ = nil // a bad index must end the loop with a fault, so the load stays
	return code(fmt.Sprintf("for k, end := %s($), %[1]s($); k < end; k++ {\n%s%s$\n}", t.name, p.text, g.assignment(p.typ)), from.node, to.node, load)
}

// tally moves an integer by small steps, as counts and dynamic programming do.
func (g *generator) tally() *node {
	p, q := pick(g, g.places...), pick(g, g.places...)
	if !p.typ.isInteger() || q.typ != p.typ {
		return nil
	}
	step := pick(g, "1", "1", "100", fmt.Sprint(1<<(min(p.typ.bits, 32)-3)))
	next := fmt.Sprintf(pick(g, "%[1]s + %[3]s", "%[2]s - %[3]s", "max(%s, %s + %s)", "min(%s + 1, %s - %s)"), p.text, q.text, step)
	return code("if $ {\n"+p.text+" = "+next+"\n}", g.expr(boolType, 1, anywhere))
}
