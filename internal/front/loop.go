package front

import (
	"go/ast"
	"go/token"
	"go/types"
	"go/version"
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// loop emits a loop whose turns body fills in.
func (f *function) loop(body func(end *destination)) {
	in := f.emit(ir.OpLoop, nil)
	f.nestStmts(in, ir.OpContinue, func() { body(&destination{f, func() { f.end(ir.OpExit, in) }}) })
}

// turn lowers a loop's body, which a continue leaves.
func (f *function) turn(body *ast.BlockStmt, label string, end *destination) {
	f.block(func(next *destination) {
		f.within(scope{label, end, next}, func() { f.stmts(body.List) })
	})
}

// sharesLoopVars reports whether the code is from before Go 1.22, when all the
// turns of a loop had the same variables.
func (f *function) sharesLoopVars() bool {
	v := f.info.FileVersions[f.decl.File.Syntax]
	return v != "" && version.Compare(v, "go1.22") < 0
}

// forStmt lowers
//
//	init; loop { if cond {} { exit }; block { body }; post; continue }
//
// A variable gets a copy for each turn only where that could be seen, which
// takes a pointer to it or a closure.
func (f *function) forStmt(s *ast.ForStmt, label string) {
	if f.stmt(s.Init); f.region == nil {
		return
	}
	var escaping []*types.Var
	inHeader := false
	if init, ok := s.Init.(*ast.AssignStmt); ok && !f.sharesLoopVars() {
		for _, e := range init.Lhs {
			if v := f.defined(e); v != nil && len(f.uses().escapes[v]) > 0 && f.lookup(v).indirect {
				escaping = append(escaping, v)
				inHeader = inHeader || f.uses().escapes[v][0] < s.Body.Pos()
			}
		}
	}
	test := func(end *destination) {
		if s.Cond != nil && f.region != nil {
			cond := f.eval(s.Cond)
			f.pos = s.For
			f.branch(cond, nil, func() { f.jump(end) })
		}
	}
	f.pos = s.For
	if !inHeader {
		f.loop(func(end *destination) {
			test(end)
			f.withCopies(escaping, s.Body, func() { f.turn(s.Body, label, end) })
			f.stmt(s.Post)
		})
		return
	}
	// The post statement belongs to the next turn's copies, so it moves to the top.
	started := f.newVar(ir.Bool)
	f.loop(func(end *destination) {
		f.withCopies(escaping, s, func() {
			f.branch(f.get(started), func() { f.stmt(s.Post) }, nil)
			f.set(started, f.bool(true))
			test(end)
			f.turn(s.Body, label, end)
		})
	})
}

// withCopies lowers node, by calling body, with new copies of vars.
func (f *function) withCopies(vars []*types.Var, node ast.Node, body func()) {
	var originals []variable
	for _, v := range vars {
		originals = append(originals, f.vars[v])
		f.bind(v, f.load(f.lookup(v)), anyIn(f.uses().changes[v], node))
	}
	body()
	for i, v := range vars {
		if last := f.lookup(v); last.indirect && f.region != nil {
			f.set(originals[i].v, f.load(last))
		}
		f.vars[v] = originals[i]
	}
}

func (f *function) rangeStmt(s *ast.RangeStmt, label string) {
	f.hoist(s.X)
	f.pos = s.X.Pos()
	t := f.irTypeOf(s.X)
	if s.Tok == token.DEFINE && f.sharesLoopVars() {
		for _, e := range []ast.Expr{s.Key, s.Value} {
			if !isBlank(e) {
				f.bind(f.defined(e), f.zero(f.irTypeOf(e)), true)
			}
		}
	}
	switch t.Kind {
	case ir.KindFunc:
		f.rangeFunc(s, label)
		return
	case ir.KindString:
		f.rangeString(s, label)
		return
	}
	n, elements := f.rangeOperand(s, t)
	f.pos = s.For
	f.block(func(end *destination) {
		f.count(n, func(i *ir.Value) {
			values := []*ir.Value{i}
			if !isBlank(s.Value) {
				values = append(values, f.load(f.index(elements, i)))
			}
			f.rangeVars(s, values)
			f.turn(s.Body, label, end)
		})
	})
}

// rangeOperand returns the number of turns, and where the elements are.
func (f *function) rangeOperand(s *ast.RangeStmt, t *ir.Type) (n *ir.Value, elements operand) {
	switch t.Kind {
	case ir.KindSlice:
		slice := f.value(s.X)
		return f.op(ir.OpLen, ir.I64, slice), at(slice)
	case ir.KindPointer:
		if !isBlank(s.Value) {
			elements = at(f.value(s.X))
		}
		return f.int(t.Elem.Len), elements
	case ir.KindArray:
		if !isBlank(s.Value) {
			// The loop sees the array as it was, which needs a copy only if it changes.
			elements = f.operand(s.X)
			if elements.v.Op() != ir.OpGlobal && (s.Tok != token.DEFINE || !keepsArrays(f.info, s.Body)) {
				elements = operand{v: f.load(elements)}
			}
		}
		return f.int(t.Len), elements
	}
	return f.value(s.X), elements
}

// rangeVars gives a turn's values to the loop's variables.
func (f *function) rangeVars(s *ast.RangeStmt, values []*ir.Value) {
	lhs := []ast.Expr{s.Key, s.Value}[:len(values)]
	if s.Tok == token.DEFINE && f.sharesLoopVars() {
		for i, e := range lhs {
			if !isBlank(e) {
				f.set(f.lookup(f.defined(e)).v, values[i])
			}
		}
		return
	}
	f.hoist(lhs...)
	f.store(lhs, func() []*ir.Value { return values })
}

func (f *function) rangeString(s *ast.RangeStmt, label string) {
	text, next := f.value(s.X), f.newVar(ir.I64)
	f.pos = s.For
	f.loop(func(end *destination) {
		i := f.get(next)
		f.branch(f.op(ir.OpLt, ir.Bool, i, f.op(ir.OpLen, ir.I64, text)), nil, func() { f.jump(end) })
		decoded := f.callSupport("DecodeRune", nil, text, i)
		f.set(next, decoded[1])
		f.rangeVars(s, []*ir.Value{i, decoded[0]})
		f.turn(s.Body, label, end)
	})
}

// A rangeBody is the body of a range over a function, as a yield function.
type rangeBody struct {
	state *ir.Value      // the address of 0 while the loop runs, and then of 1 + an index into exits
	exits []*destination // where the body goes when it leaves the loop
}

// loopEnded is the state once the iterator has returned.
const loopEnded = -1

func (b *rangeBody) exitState(d *destination) int64 {
	if !slices.Contains(b.exits, d) {
		b.exits = append(b.exits, d)
	}
	return int64(1 + slices.Index(b.exits, d))
}

// rangeFunc lowers
//
//	iterator(func(vars) bool { if state != 0 { panic }; body; return true })
//	if state == 1 { the first jump out of body }; …
func (f *function) rangeFunc(s *ast.RangeStmt, label string) {
	iterator := f.value(s.X)
	f.pos = s.For
	body := &rangeBody{state: f.newVar(ir.I64)}
	end := &destination{owner: f}
	yield := f.closure(func(g *function) {
		g.source, g.scopes, g.yield = f.source, f.scopes, body
		g.fn.Results = []*ir.Type{ir.Bool}
		var values []*ir.Value
		for _, t := range iterator.Type.Fields[0].Fields {
			values = append(values, g.addParam(t))
		}
		state := g.get(g.captured(f, body.state))
		g.branch(g.op(ir.OpEq, ir.Bool, state, g.int(0)), nil, func() {
			const message = "range function continued iteration after "
			g.branch(g.op(ir.OpEq, ir.Bool, state, g.int(loopEnded)), func() { g.fault(g.string(message + "whole loop exit")) }, nil)
			g.fault(g.string(message + "function for loop body returned false"))
		})
		g.rangeVars(s, values)
		if g.turn(s.Body, label, end); g.region != nil {
			g.end(ir.OpReturn, nil, g.bool(true))
		}
	})
	f.emit(ir.OpApply, nil, iterator, yield)
	state := f.get(body.state)
	f.set(body.state, f.int(loopEnded))
	for _, d := range body.exits {
		if d != end {
			f.branch(f.op(ir.OpEq, ir.Bool, state, f.int(body.exitState(d))), func() { f.jump(d) }, nil)
		}
	}
}
