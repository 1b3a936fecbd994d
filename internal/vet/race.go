package vet

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"github.com/shoal/shoal/internal/front"
	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/types/typeutil"
)

// An origin says how a value may differ between threads.
type origin uint8

const (
	uniform origin = iota // it does not
	loaded                // by what they load, which several may share
	own                   // in a way that may give each its own: by their coordinates, say
)

// A raceFinder looks in a kernel's own body for an element that threads update
// together. It says nothing when in doubt.
type raceFinder struct {
	info    *types.Info
	params  map[types.Object]bool // that refer to the arguments' memory throughout
	origins map[types.Object]origin
}

func checkRaces(fn *ast.FuncDecl, info *types.Info, report func(analysis.Diagnostic)) {
	obj, ok := info.Defs[fn.Name].(*types.Func)
	if !ok || obj.Signature().Params().Len() == 0 {
		return
	}
	params := obj.Signature().Params()
	r := &raceFinder{info, map[types.Object]bool{}, map[types.Object]origin{params.At(0): own}}
	for p := range params.Variables() {
		r.params[p] = true
	}
	for r.spread(fn.Body) {
	}
	// A kernel that ignores its thread is launched on one cell, and one that compares
	// coordinates for equality may be choosing a thread.
	usesThread, choosesThread := false, token.NoPos
	for n := range ast.Preorder(fn.Body) {
		if id, ok := n.(*ast.Ident); ok && info.Uses[id] == params.At(0) {
			usesThread = true
		}
		if !choosesThread.IsValid() && r.singlesOut(n) {
			choosesThread = n.Pos()
		}
	}
	for n := range ast.Preorder(fn.Body) {
		target, counts := r.update(n)
		if target == nil || !usesThread || choosesThread.IsValid() && choosesThread < n.Pos() {
			continue
		}
		if where, inMemory := r.place(target); inMemory && (where == uniform || where == loaded && counts) {
			report(analysis.Diagnostic{Pos: target.Pos(), End: target.End(), Category: "race", Message: fmt.Sprintf(
				"several threads may update %s at once, and lose each other's updates; use shoal.AtomicAdd or its kin", types.ExprString(target))})
		}
	}
}

// spread passes origins along assignments, and reports whether any changed.
func (r *raceFinder) spread(body *ast.BlockStmt) (changed bool) {
	assign := func(target ast.Expr, from ...ast.Expr) {
		id, whole := ast.Unparen(target).(*ast.Ident)
		if !whole {
			if _, inMemory := r.place(target); inMemory {
				return
			}
			id, from = rootOf(target), append(from, target)
		}
		obj := r.info.ObjectOf(id)
		if obj == nil {
			return
		}
		if o := r.originOf(from...); o > r.origins[obj] || r.params[obj] {
			r.origins[obj], r.params[obj], changed = max(o, r.origins[obj]), false, true
		}
	}
	for n := range ast.Preorder(body) {
		switch n := n.(type) {
		case *ast.AssignStmt:
			for i, target := range n.Lhs {
				assign(target, n.Rhs[min(i, len(n.Rhs)-1)])
			}
		case *ast.ValueSpec:
			for _, id := range n.Names {
				assign(id, n.Values...)
			}
		case *ast.RangeStmt:
			for _, target := range []ast.Expr{n.Key, n.Value} {
				if target != nil {
					assign(target, n.X)
				}
			}
		case *ast.UnaryExpr:
			// Anything may be stored through the address of a variable.
			if obj := r.info.ObjectOf(rootOf(n.X)); n.Op == token.AND && obj != nil && !r.params[obj] && r.origins[obj] != own {
				r.origins[obj], changed = own, true
			}
		case *ast.FuncType: // of a closure, whose arguments are not followed
			for id := range ast.Preorder(n) {
				if id, ok := id.(*ast.Ident); ok && r.info.Defs[id] != nil && r.origins[r.info.Defs[id]] != own {
					r.origins[r.info.Defs[id]], changed = own, true
				}
			}
		}
	}
	return changed
}

// rootOf returns the first name in e.
func rootOf(e ast.Expr) *ast.Ident {
	for n := range ast.Preorder(e) {
		if id, ok := n.(*ast.Ident); ok {
			return id
		}
	}
	return nil
}

func (r *raceFinder) originOf(exprs ...ast.Expr) (o origin) {
	for _, e := range exprs {
		if e == nil {
			continue
		}
		ast.Inspect(e, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.Ident:
				o = max(o, r.origins[r.info.Uses[n]])
			case *ast.IndexExpr:
				if where, inMemory := r.place(n); inMemory {
					o = max(o, min(where, loaded))
					return false
				}
			case *ast.CallExpr:
				if where, isElement := r.viewElement(n, "At"); isElement {
					o = max(o, min(where, loaded))
					return false
				}
				// An atomic gives each thread another answer.
				if fn := typeutil.Callee(r.info, n); fn != nil && fn.Pkg() != nil && (fn.Pkg().Path() == "sync/atomic" || strings.HasPrefix(fn.Name(), "Atomic")) {
					o = own
				}
			}
			return true
		})
	}
	return o
}

// place reports whether e is in the memory of an argument, and how where it is
// differs between threads.
func (r *raceFinder) place(e ast.Expr) (where origin, inMemory bool) {
	for {
		switch x := ast.Unparen(e).(type) {
		case *ast.Ident:
			return where, inMemory && r.params[r.info.Uses[x]]
		case *ast.CallExpr:
			at, isElement := r.viewElement(x, "Ptr")
			return max(where, at), isElement
		case *ast.IndexExpr:
			e, where = x.X, max(where, r.originOf(x.Index))
		case *ast.SelectorExpr:
			e = x.X
		case *ast.StarExpr:
			e = x.X
		default:
			return uniform, false
		}
		if t := r.info.TypeOf(e); t != nil {
			switch front.Under(t).(type) {
			case *types.Slice, *types.Pointer:
				inMemory = true
			}
		}
	}
}

// viewElement reports whether call is the named method of a view among the
// arguments, and how its coordinates differ between threads.
func (r *raceFinder) viewElement(call *ast.CallExpr, method string) (origin, bool) {
	fn, isFunc := typeutil.Callee(r.info, call).(*types.Func)
	selector, isSelector := ast.Unparen(call.Fun).(*ast.SelectorExpr)
	if !isFunc || !isSelector || shoalMethod(fn) != "View2D."+method && shoalMethod(fn) != "View3D."+method {
		return uniform, false
	}
	return max(r.originOf(selector.X), r.originOf(call.Args...)), r.params[r.info.Uses[rootOf(selector.X)]]
}

// singlesOut reports whether n is a test that may hold for just one thread.
func (r *raceFinder) singlesOut(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.SwitchStmt:
		return r.originOf(n.Tag) == own
	case *ast.CallExpr:
		t := r.info.TypeOf(n)
		return t == types.Typ[types.Bool] && r.originOf(n) == own
	case *ast.BinaryExpr:
		switch n.Op {
		case token.EQL, token.NEQ:
			return r.originOf(n) == own
		case token.LSS, token.LEQ, token.GTR, token.GEQ: // with a constant, and not a length
			return r.originOf(n) == own && (r.info.Types[n.X].Value != nil || r.info.Types[n.Y].Value != nil)
		}
	}
	return false
}

// update returns what n reads and then writes, and whether it only counts.
func (r *raceFinder) update(n ast.Node) (target ast.Expr, counts bool) {
	switch n := n.(type) {
	case *ast.IncDecStmt:
		return n.X, true
	case *ast.AssignStmt:
		if n.Tok != token.ASSIGN && n.Tok != token.DEFINE {
			return n.Lhs[0], (n.Tok == token.ADD_ASSIGN || n.Tok == token.SUB_ASSIGN) && r.info.Types[n.Rhs[0]].Value != nil
		}
		if _, isName := n.Lhs[0].(*ast.Ident); len(n.Lhs) == 1 && !isName {
			text := types.ExprString(n.Lhs[0])
			for operand := range ast.Preorder(n.Rhs[0]) {
				if e, ok := operand.(ast.Expr); ok && e.End()-e.Pos() == n.Lhs[0].End()-n.Lhs[0].Pos() && types.ExprString(e) == text {
					return n.Lhs[0], false
				}
			}
		}
	}
	return nil, false
}
