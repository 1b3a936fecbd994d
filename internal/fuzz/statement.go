package fuzz

import (
	"fmt"
	"slices"

	"github.com/shoal/shoal/internal/fuzz/batch"
)

// chooseStatements picks the kinds of statement that the program may have.
func (g *generator) chooseStatements(regular bool) {
	g.statements = []func() *node{g.assign, g.assign}
	if g.bounded {
		g.statements = append(g.statements, g.ifElse, g.guardedLoad, g.typedLoop, g.loop, g.jump, g.clamp, g.tally)
	}
	optional := []func() *node{
		func() *node { return g.reduction(pick(g, g.places...)) },
		g.ifElse, g.guardedLoad, g.storeOwn, g.updateBins, g.jump, g.multiplyAdd, g.declareSlice,
		g.clamp, g.twins, g.sparseRow, g.tally,
	}
	if !regular {
		optional = append(optional,
			func() *node { return g.declareScalar(pick(g, g.types...)) },
			g.ifElse, g.loop, g.loop, g.jump, g.switchCases, g.swap, g.declareArray, g.storeArray, g.storeArray,
			g.declareRecord, g.declarePointer, g.declareSlice, g.declareTable, g.moveWhole, g.typedLoop, g.closure, g.helper)
	}
	for _, kind := range optional {
		if !g.chance(3) {
			g.statements = append(g.statements, kind)
		}
	}
}

// statement returns a statement. A kind that does not suit the scope gives nil.
func (g *generator) statement() *node {
	g.budget--
	for {
		if s := pick(g, g.statements...)(); s != nil {
			return s
		}
	}
}

// nested returns a few statements in a scope of their own, which enter may add to.
func (g *generator) nested(enter func()) *node {
	outer := g.scope
	defer func() { g.scope = outer }()
	enter()
	body := list(g.statement())
	for g.budget > 0 && !g.chance(3) {
		body.kids = append(body.kids, g.statement())
	}
	for _, p := range g.places[min(len(outer.places), len(g.places)):] {
		body.kids = append(body.kids, hash(p))
	}
	return body
}

func (g *generator) block() *node { return g.nested(func() {}) }

// canNest reports whether there is room for a statement that holds others.
func (g *generator) canNest() bool { return g.budget >= 0 }

func (g *generator) value(t *scalar) *node { return g.operand(t, 1+g.IntN(3), anywhere) }

func hash(p place) *node {
	text := [...]string{boolean: "uint64(batch.Bit($))", signed: "uint64($)", unsigned: "uint64($)", floating: "batch.Bits($)", complexKind: "batch.ComplexBits(complex128($))"}
	return code("h = h*31 + "+text[p.typ.kind], code(p.text))
}

// hashAll folds every variable in scope into h.
func (g *generator) hashAll() (statements []*node) {
	for _, p := range g.places {
		statements = append(statements, hash(p))
	}
	for _, a := range g.arrays {
		statements = append(statements, code("for _, e := range "+a.name+" {\n$\n}", hash(place{"e", a.elem})))
	}
	return statements
}

func declare(name, text string, kids ...*node) *node {
	return code(name+" := "+text+"\n_ = "+name, kids...).declaring(name)
}

func (g *generator) declareScalar(t *scalar) *node {
	name := g.name("v")
	s := declare(name, "$", g.operand(t, g.IntN(2), anywhere))
	g.places = append(g.places, place{name, t})
	return s
}

func (g *generator) declareArray() *node {
	a := array{g.name("v"), pick(g, g.types...), pick(g, 1, 2, 3, 4, 7, 8, 20, 70), true}
	s := declare(a.name, fmt.Sprintf("[%d]%s{%d: $}", a.length, a.elem.name, g.IntN(a.length)), g.value(a.elem))
	g.arrays = append(g.arrays, a)
	return s
}

func (g *generator) declareRecord() *node {
	name := g.name("v")
	e, t := g.element(1, inPlace)
	if t != nil {
		e = code("batch.Record{B: $, C: $}", g.operand(uint32Type, 1, safe), g.operand(float32Type, 1, safe))
	}
	for range 3 {
		field := pick(g, recordFields...)
		g.places = append(g.places, place{name + field.selector, field.typ})
	}
	if g.chance(2) {
		g.arrays = append(g.arrays, array{name + ".D", int16Type, len(batch.Record{}.D), true})
	}
	return declare(name, pick(g, "$", "$.Turned()", "new($)"), e)
}

// address returns the address of something of type t.
func (g *generator) address(t *scalar) *node {
	if t == g.own && g.chance(3) {
		return code("&$", g.ownElement())
	}
	if a, ok := g.writableArray(); ok && a.elem == t && g.chance(2) {
		return code("&$", g.arrayElement(a, 1, safe))
	}
	if p := g.place(t); p.typ == t {
		return code("&" + p.text)
	}
	return code("new(" + t.name + ")")
}

func (g *generator) declarePointer() *node {
	name, t := g.name("v"), pick(g, g.places...).typ
	s := code("$\n$", declare(name, "$", g.address(t)), list(code("if $ {\n"+name+" = $\n}", g.expr(boolType, 1, anywhere), g.address(t))))
	g.places = append(g.places, place{"(*" + name + ")", t})
	return s
}

// declareTable keeps pointers in memory, and picks one.
func (g *generator) declareTable() *node {
	name, t := g.name("v"), pick(g, g.places...).typ
	s := declare(name, "[...]*"+t.name+"{$, $, $}[uint($)%3]", g.address(t), g.address(t), g.address(t), g.expr(g.integerType(), 1, safe))
	g.places = append(g.places, place{"(*" + name + ")", t})
	return s
}

// moveWhole uses an array as a value, which a later store must not change.
func (g *generator) moveWhole() *node {
	a, ok := g.writableArray()
	if !ok {
		return nil
	}
	whole := fmt.Sprintf("*(*[%d]%s)(%s[:])", a.length, a.elem.name, a.name)
	return code("{\nold := "+whole+"\n$\nif old == "+whole+" {\nh++\n} else if $ {\n"+whole+" = old\n}\n}", list(g.storeInto(a)), g.expr(boolType, 1, safe))
}

func (g *generator) declareSlice() *node {
	view := array{name: g.name("v"), length: pick(g, 1+g.IntN(4), 8, 16)}
	var s *node
	if a, ok := g.writableArray(); ok && g.chance(2) {
		view.elem, view.length, view.writable = a.elem, min(view.length, a.length), true
		s = declare(view.name, fmt.Sprintf("%s[uint($)%%%d:]", a.name, a.length-view.length+1), g.expr(g.integerType(), 1, safe))
	} else {
		slot := g.IntN(inputCount)
		if view.elem = g.inputs[slot]; view.elem == nil {
			return nil
		}
		s = declare(view.name, fmt.Sprintf("%s[$:][:%d]", sliceNames[slot], view.length), g.index(slot, view.length, inPlace))
	}
	g.arrays = append(g.arrays, view)
	return s
}

func (g *generator) writableArray() (array, bool) {
	if len(g.arrays) == 0 {
		return array{}, false
	}
	a := pick(g, g.arrays...)
	return a, a.writable
}

func (g *generator) assignment(t *scalar) string {
	switch {
	case t.kind == boolean || g.chance(3):
		return " = "
	case t.isInteger():
		return pick(g, " += ", " += ", " -= ", " ^= ", " *= ", " |= ", " &^= ")
	}
	return pick(g, " += ", " -= ")
}

func (g *generator) assign() *node {
	p := pick(g, g.places...)
	return code(p.text+g.assignment(p.typ)+"$", g.value(p.typ))
}

func (g *generator) swap() *node {
	p, q := pick(g, g.places...), pick(g, g.places...)
	return code(p.text+", "+q.text+" = $, $", g.convert(q.typ.expr(q.text), p.typ), g.expr(q.typ, 2, safe))
}

func (g *generator) multiplyAdd() *node {
	t := pick(g, g.types...)
	if p := g.place(t); p.typ.kind == floating {
		return fusedUpdate(p, g.expr(p.typ, 1, inPlace), g.operand(p.typ, 1, inPlace))
	}
	return nil
}

func fusedUpdate(p place, x, y *node) *node {
	return code(fmt.Sprintf("%s = fma%d($, $, %[1]s)", p.text, p.typ.bits), x, y)
}

func (g *generator) storeArray() *node {
	a, ok := g.writableArray()
	if !ok {
		return nil
	}
	return g.storeInto(a)
}

func (g *generator) storeInto(a array) *node {
	switch from := pick(g, g.arrays...); {
	case from.elem == a.elem && g.chance(4):
		return code(fmt.Sprintf("copy(%s[%d:], %s[:])", a.name, g.IntN(a.length), from.name))
	case g.chance(12):
		return code(fmt.Sprintf("clear(%s[:%d])", a.name, 1+g.IntN(a.length)))
	case g.chance(3):
		return code("$"+g.assignment(a.elem)+"$", g.arrayElement(a, 1, inPlace), g.operand(a.elem, 2, safe))
	}
	return code("$"+g.assignment(a.elem)+"$", g.arrayElement(a, 1, safe), g.value(a.elem))
}

func (g *generator) storeOwn() *node {
	if g.chance(4) {
		p := g.place(g.own)
		return code(p.text+g.assignment(p.typ)+"$", g.convert(g.own.expr("$", g.ownElement()), p.typ))
	}
	return code("{\ne := $\n$"+g.assignment(g.own)+"e\n}", g.value(g.own), g.ownElement())
}

func (g *generator) updateBins() *node {
	at := g.between("", func(*batch.Launch) (int, int) { return 0, 7 })
	at.node = code("(int($)&7)", g.expr(g.integerType(), 1, inPlace))
	return code("shoal."+g.atomic+"(&bins[$], $)", g.fit(batch.Bins, pick(g, at, g.varying()), 1), g.operand(g.bins, 1, safe))
}

func (g *generator) ifElse() *node {
	if !g.canNest() {
		return nil
	}
	if g.chance(2) {
		return code("if $ {\n$}", g.expr(boolType, 2, anywhere), g.block())
	}
	return code("if $ {\n$} else {\n$}", g.expr(boolType, 2, anywhere), g.block(), g.block())
}

// guardedLoad reads an element whose index only a condition keeps in range, or nearly so.
func (g *generator) guardedLoad() *node {
	slot, p := g.IntN(inputCount), pick(g, g.places...)
	if g.inputs[slot] == nil {
		return nil
	}
	name := sliceNames[slot]
	guard := pick(g, "i >= 0 && i < len(%s)", "uint(i) < uint(len(%s))", "!(i < 0 || len(%s) <= i)", "i > -1 && i <= len(%s)-1")
	if g.hazards && g.chance(2) {
		guard = pick(g, "i >= 0 && i <= len(%s)", "i < len(%s)", "i >= -1 && i < len(%s)")
	}
	at := pick(g, minus(g.varying(), g.varying()).node, plus(times(g.varying(), g.uniform()), g.number(-2)).node, g.expr(intType, 1, safe))
	return code("if i := $; "+fmt.Sprintf(guard, name)+" {\n"+p.text+g.assignment(p.typ)+"$\n}", at, g.convert(g.inputs[slot].expr(name+"[i]"), p.typ))
}

func (g *generator) switchCases() *node {
	if !g.canNest() {
		return nil
	}
	label, tagged := g.name("L"), g.chance(2)
	s := code(label + ":\nswitch {\n").declaring(label)
	if tagged {
		s.text, s.kids = label+":\nswitch $ & 7 {\n", []*node{g.expr(g.integerType(), 2, anywhere)}
	}
	values, cases := g.Perm(8), 1+g.IntN(3)
	fallback := g.IntN(cases + 2)
	for i := range cases {
		switch {
		case i == fallback:
			s.text += "default:\n$"
		case tagged:
			s.text += fmt.Sprintf("case %d, %d:\n$", values[2*i], values[2*i+1])
		default:
			s.text, s.kids = s.text+"case $:\n$", append(s.kids, g.expr(boolType, 1, anywhere))
		}
		s.kids = append(s.kids, g.nested(func() { g.exits = append(g.exits, exit{label, false}) }))
		if i < cases-1 && g.chance(4) {
			s.text += "fallthrough\n"
		}
	}
	s.text += "}"
	return s
}

func (g *generator) jump() *node {
	var s *node
	switch {
	case g.hazards && g.chance(4):
		return code("if $ && $ {\npanic("+pick(g, `"no"`, "t.X")+")\n}", g.expr(boolType, 1, safe), g.expr(boolType, 2, safe))
	case len(g.exits) == 0 || g.chance(6):
		s = g.giveUp()
	default:
		i := g.IntN(len(g.exits))
		target, inner := g.exits[i], g.exits[i+1:]
		s = code("break")
		if target.loop && g.chance(2) {
			s.text, inner = "continue", slices.DeleteFunc(slices.Clone(inner), func(e exit) bool { return !e.loop })
		}
		if s.leaves = target.label; len(inner) > 0 || g.chance(4) {
			s.text += " " + target.label
		}
	}
	return code("if $ {\n$\n}", g.expr(boolType, 1+g.IntN(2), anywhere), s)
}

// function returns the body of a function with a parameter x, which returns a t.
// It is called up to twice.
func (g *generator) function(x place, t *scalar, enter func()) *node {
	var result *node
	body := g.nested(func() {
		enter()
		g.places, g.exits, g.turns = append(g.places, x), nil, 2*g.turns
		g.giveUp = func() *node { return code("return $", g.expr(t, 1, safe)) }
		result = g.expr(t, 2, anywhere)
	})
	return code("$return $\n", body, result)
}

// calls returns statements that store what call gives for an argument of type t.
func (g *generator) calls(to place, call string, t *scalar) *node {
	calls := list()
	for range 1 + g.IntN(2) {
		calls.kids = append(calls.kids, code("{\ne := "+call+"\n"+to.text+g.assignment(to.typ)+"e\n}", g.operand(t, 1, safe)))
	}
	return calls
}

func (g *generator) closure() *node {
	if !g.canNest() {
		return nil
	}
	name, x, to := g.name("v"), place{g.name("v"), pick(g, g.types...)}, pick(g, g.places...)
	literal := code("func("+x.text+" "+x.typ.name+") "+to.typ.name+" {\n$}", g.function(x, to.typ, func() {})).declaring(x.text)
	return code("$\n$", declare(name, "$", literal), g.calls(to, name+"($)", x.typ))
}

func (g *generator) helper() *node {
	if !g.canNest() {
		return nil
	}
	name, pointer, x, to := g.name("helper"), g.name("v"), place{g.name("v"), pick(g, g.types...)}, pick(g, g.places...)
	target := pick(g, g.places...).typ
	body := g.function(x, to.typ, func() { g.places, g.arrays, g.counters = []place{{"(*" + pointer + ")", target}}, nil, nil })
	g.helpers.kids = append(g.helpers.kids, code(fmt.Sprintf("func %s%s(%s, %s, %s %s, %s *%s) %s {\nvar h uint64\n_ = h\n$}\n",
		name, idMark, g.parameters(), fmaParameters, x.text, x.typ.name, pointer, target.name, to.typ.name), body).declaring(name, pointer, x.text))
	argument := g.name("v")
	call := name + idMark + "(" + arguments + ", fma32, fma64, $, " + argument + ")"
	return code("$\n$", declare(argument, "$", g.address(target)), g.calls(to, call, x.typ))
}
