package front

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

func (f *function) stmts(list []ast.Stmt) {
	for _, s := range list {
		f.stmt(s)
	}
}

// stmt lowers s, unless it is nil or control cannot reach it.
func (f *function) stmt(s ast.Stmt) {
	if s == nil || f.region == nil {
		return
	}
	f.visited[s] = true
	if !f.try(func() { f.labelled(s, "") }) && f.depth < maxNesting-3 {
		f.salvage(s)
	}
}

func (f *function) labelled(s ast.Stmt, label string) {
	f.pos = s.Pos()
	switch s := s.(type) {
	case *ast.LabeledStmt:
		f.labelled(s.Stmt, s.Label.Name)
	case *ast.BlockStmt:
		f.stmts(s.List)
	case *ast.ExprStmt:
		f.hoist(s.X)
		if _, isCall := ast.Unparen(s.X).(*ast.CallExpr); !isCall {
			f.value(s.X)
		}
	case *ast.DeclStmt:
		f.declStmt(s.Decl.(*ast.GenDecl))
	case *ast.AssignStmt:
		f.assignStmt(s)
	case *ast.IncDecStmt:
		f.incDec(s)
	case *ast.ReturnStmt:
		f.returnStmt(s)
	case *ast.BranchStmt:
		f.branchStmt(s)
	case *ast.IfStmt:
		f.ifStmt(s)
	case *ast.SwitchStmt:
		f.switchStmt(s, label)
	case *ast.ForStmt:
		f.forStmt(s, label)
	case *ast.RangeStmt:
		f.rangeStmt(s, label)
	case *ast.TypeSwitchStmt:
		f.refuse(Interfaces, "a kernel cannot switch on a type")
	case *ast.DeferStmt:
		f.refuse(Defer, "a kernel cannot defer a call")
	case *ast.GoStmt:
		f.refuse(Concurrency, "a kernel cannot start a goroutine")
	case *ast.SelectStmt, *ast.SendStmt:
		f.refuse(Concurrency, "a kernel cannot use channels")
	}
}

func (f *function) declStmt(decl *ast.GenDecl) {
	if decl.Tok != token.VAR {
		return
	}
	for _, spec := range decl.Specs {
		spec := spec.(*ast.ValueSpec)
		var names []ast.Expr
		for _, id := range spec.Names {
			names = append(names, id)
			if f.pos = id.Pos(); spec.Values == nil && id.Name != "_" {
				f.declare(f.info.Defs[id].(*types.Var), f.zero(f.irTypeOf(id)))
			}
		}
		if spec.Values != nil {
			f.assign(names, spec.Values)
		}
	}
}

func (f *function) assignStmt(s *ast.AssignStmt) {
	if s.Tok == token.ASSIGN || s.Tok == token.DEFINE {
		f.assign(s.Lhs, s.Rhs)
		return
	}
	f.hoist(s.Lhs[0], s.Rhs[0])
	p := f.address(f.operand(s.Lhs[0]))
	v := f.arithmetic(s.Tok-token.ADD_ASSIGN+token.ADD, s.TokPos, f.get(p), s.Rhs[0])
	f.pos = s.TokPos
	f.set(p, v)
}

func (f *function) incDec(s *ast.IncDecStmt) {
	f.hoist(s.X)
	p, op := f.address(f.operand(s.X)), ir.OpAdd
	if s.Tok == token.DEC {
		op = ir.OpSub
	}
	f.set(p, f.op(op, p.Type.Elem, f.get(p), f.constant(constant.MakeInt64(1), p.Type.Elem)))
}

func isBlank(e ast.Expr) bool {
	id, ok := ast.Unparen(e).(*ast.Ident)
	return e == nil || ok && id.Name == "_"
}

// assign lowers lhs = rhs, where the left side may declare variables.
func (f *function) assign(lhs, rhs []ast.Expr) {
	f.hoist(lhs...)
	f.hoist(rhs...)
	f.store(lhs, func() []*ir.Value {
		return f.values(rhs, func(i int) *ir.Type {
			if f.pos = rhs[i].Pos(); isBlank(lhs[i]) && !f.info.Types[rhs[i]].IsNil() {
				return f.irTypeOf(rhs[i])
			}
			return f.irTypeOf(lhs[i])
		})
	})
}

// store assigns to lhs, whose calls have been hoisted. Like gc, it evaluates a
// lone right side before its left side, and a list after.
func (f *function) store(lhs []ast.Expr, rhs func() []*ir.Value) {
	var values []*ir.Value
	when := later
	if len(lhs) == 1 {
		values, when = rhs(), now
	}
	places := make([]place, len(lhs))
	for i, e := range lhs {
		if !isBlank(e) && f.defined(e) == nil {
			places[i] = f.place(e, when)
		}
	}
	if when == later {
		values = rhs()
	}
	for i, e := range lhs {
		switch {
		case isBlank(e):
		case places[i] == nil:
			f.pos = e.Pos()
			f.declare(f.defined(e), values[i])
		default:
			f.pos = e.Pos()
			f.set(f.address(places[i]()), values[i])
		}
	}
}

// defined returns the variable that e declares, or nil.
func (f *function) defined(e ast.Expr) *types.Var {
	id, _ := e.(*ast.Ident)
	v, _ := f.info.Defs[id].(*types.Var)
	return v
}

// An arm is one choice of an if or a switch.
type arm struct {
	cond func() *ir.Value
	body func()
}

// A chain with more arms than this is a sequence, and not a nest, of ifs.
const longChain = 16

// chain runs the body of the first arm whose condition holds, or else otherwise.
// An arm that a constant rules out is not lowered, so it may hold any Go.
func (f *function) chain(arms []arm, otherwise func()) {
	switch {
	case f.region == nil:
	case len(arms) == 0:
		otherwise()
	case len(arms) > longChain:
		f.block(func(end *destination) {
			for _, a := range arms {
				f.chain([]arm{{a.cond, func() { a.body(); f.jump(end) }}}, func() {})
			}
			f.chain(nil, otherwise)
		})
	default:
		switch cond := arms[0].cond(); {
		case f.region == nil:
		case cond.Is(1):
			arms[0].body()
		case cond.Is(0):
			f.chain(arms[1:], otherwise)
		default:
			f.branch(cond, arms[0].body, func() { f.chain(arms[1:], otherwise) })
		}
	}
}

func (f *function) ifStmt(s *ast.IfStmt) {
	var arms []arm
	var rest ast.Stmt = s
	for link, ok := s, true; ok; link, ok = rest.(*ast.IfStmt) {
		arms = append(arms, arm{func() *ir.Value {
			if f.stmt(link.Init); f.region == nil {
				return nil
			}
			cond := f.eval(link.Cond)
			f.pos = link.If
			return cond
		}, func() { f.stmt(link.Body) }})
		rest = link.Else
	}
	f.chain(arms, func() { f.stmt(rest) })
}

func (f *function) switchStmt(s *ast.SwitchStmt, label string) {
	if f.stmt(s.Init); f.region == nil {
		return
	}
	matches := f.eval
	if s.Tag != nil {
		tag := f.eval(s.Tag)
		matches = func(e ast.Expr) *ir.Value {
			f.hoist(e)
			if a, b := f.info.Types[s.Tag].Value, f.info.Types[e].Value; a != nil && b != nil {
				return f.bool(constant.Compare(a, token.EQL, b))
			}
			return f.compare(token.EQL, f.typeOf(s.Tag), tag, f.valueAs(e, tag.Type))
		}
	}
	var clauses []*ast.CaseClause
	for _, c := range s.Body.List {
		clauses = append(clauses, c.(*ast.CaseClause))
	}
	dispatch := func(run func(clause int)) {
		var arms []arm
		otherwise := func() {}
		for i, c := range clauses {
			if body := func() { run(i) }; c.List == nil {
				otherwise = body
			} else {
				arms = append(arms, arm{func() *ir.Value { return f.anyOf(c.List, matches) }, body})
			}
		}
		f.chain(arms, otherwise)
	}
	f.block(func(end *destination) {
		f.within(scope{label: label, end: end}, func() {
			if !slices.ContainsFunc(clauses, fallsThrough) {
				dispatch(func(i int) { f.stmts(clauses[i].Body) })
				return
			}
			// Clauses are numbered from 1, and each runs if it is the chosen one.
			chosen := f.newVar(ir.I64)
			choose := func(i int) { f.set(chosen, f.int(int64(i+1))) }
			dispatch(choose)
			for i, c := range clauses {
				f.branch(f.op(ir.OpEq, ir.Bool, f.get(chosen), f.int(int64(i+1))), func() {
					if f.stmts(c.Body); fallsThrough(c) && f.region != nil {
						choose(i + 1)
					}
				}, nil)
			}
		})
	})
}

// anyOf returns whether one of list matches, trying no more than it must.
func (f *function) anyOf(list []ast.Expr, matches func(ast.Expr) *ir.Value) *ir.Value {
	found := matches(list[0])
	for _, e := range list[1:] {
		if f.info.Types[e].Value != nil {
			found = f.op(ir.OpOr, ir.Bool, found, matches(e))
		} else {
			found = f.choose(found, ir.Bool, func() *ir.Value { return found }, func() *ir.Value { return matches(e) })
		}
	}
	return found
}

func fallsThrough(c *ast.CaseClause) bool {
	for _, s := range slices.Backward(c.Body) {
		for inner, ok := s.(*ast.LabeledStmt); ok; inner, ok = s.(*ast.LabeledStmt) {
			s = inner.Stmt
		}
		if _, isEmpty := s.(*ast.EmptyStmt); !isEmpty {
			branch, ok := s.(*ast.BranchStmt)
			return ok && branch.Tok == token.FALLTHROUGH
		}
	}
	return false
}
