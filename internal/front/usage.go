package front

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// usage says how a declaration treats its local variables.
type usage struct {
	changes map[*types.Var][]token.Pos // where each is assigned again, or has its address taken
	escapes map[*types.Var][]token.Pos // where its address is taken, or a function literal names it
}

func (in *instance) uses() *usage {
	u := in.usage[in.decl]
	if u == nil {
		u = findUsage(in.info, in.decl.Node)
		in.usage[in.decl] = u
	}
	return u
}

func findUsage(info *types.Info, root ast.Node) *usage {
	u := &usage{changes: map[*types.Var][]token.Pos{}, escapes: map[*types.Var][]token.Pos{}}
	assigned := func(e ast.Expr) *types.Var {
		v := holder(info, e)
		if v != nil {
			u.changes[v] = append(u.changes[v], e.Pos())
		}
		return v
	}
	addressed := func(e ast.Expr) {
		if v := assigned(e); v != nil {
			u.escapes[v] = append(u.escapes[v], e.Pos())
		}
	}
	var literal *ast.FuncLit // the innermost one
	var visit func(ast.Node) bool
	visit = func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.AssignStmt:
			for _, e := range n.Lhs {
				assigned(e)
			}
		case *ast.IncDecStmt:
			assigned(n.X)
		case *ast.RangeStmt:
			assigned(n.Key)
			assigned(n.Value)
		case *ast.UnaryExpr:
			if n.Op == token.AND {
				addressed(n.X)
			}
		case *ast.SliceExpr:
			if is[*types.Array](info.TypeOf(n.X)) {
				addressed(n.X)
			}
		case *ast.SelectorExpr:
			if sel := info.Selections[n]; sel != nil && sel.Kind() == types.MethodVal &&
				wantsPointer(sel.Obj()) && !is[*types.Pointer](sel.Recv()) {
				addressed(n.X)
			}
		case *ast.FuncLit:
			outer := literal
			literal = n
			ast.Inspect(n.Body, visit)
			literal = outer
			return false
		case *ast.Ident:
			if v, ok := info.Uses[n].(*types.Var); ok && literal != nil && v.Pos() < literal.Pos() {
				u.escapes[v] = append(u.escapes[v], n.Pos())
			}
		}
		return true
	}
	ast.Inspect(root, visit)
	return u
}

// holder returns the variable, declared earlier, whose storage e is a part of.
func holder(info *types.Info, e ast.Expr) *types.Var {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		v, _ := info.Uses[e].(*types.Var)
		return v
	case *ast.SelectorExpr:
		if sel := info.Selections[e]; sel != nil && !sel.Indirect() {
			return holder(info, e.X)
		}
	case *ast.IndexExpr:
		if is[*types.Array](info.TypeOf(e.X)) {
			return holder(info, e.X)
		}
	}
	return nil
}

func wantsPointer(method types.Object) bool {
	return is[*types.Pointer](method.(*types.Func).Signature().Recv().Type())
}

// anyIn reports whether one of places lies in node.
func anyIn(places []token.Pos, node ast.Node) bool {
	return slices.ContainsFunc(places, func(p token.Pos) bool { return node.Pos() <= p && p < node.End() })
}

// keepsArrays reports whether running body is sure to change no array.
func keepsArrays(info *types.Info, body ast.Node) bool {
	isScalar := func(e ast.Expr) bool {
		id, ok := e.(*ast.Ident)
		return e == nil || ok && (id.Name == "_" || info.Defs[id] != nil || is[*types.Basic](info.TypeOf(id)))
	}
	for n := range ast.Preorder(body) {
		var changed []ast.Expr
		switch n := n.(type) {
		case *ast.AssignStmt:
			changed = n.Lhs
		case *ast.IncDecStmt:
			changed = []ast.Expr{n.X}
		case *ast.RangeStmt:
			if is[*types.Signature](info.TypeOf(n.X)) {
				return false
			}
			changed = []ast.Expr{n.Key, n.Value}
		case *ast.CallExpr:
			name := builtinName(info, n)
			if !info.Types[n.Fun].IsType() && (name == "" || name == "copy" || name == "clear") {
				return false
			}
		}
		if slices.ContainsFunc(changed, func(e ast.Expr) bool { return !isScalar(e) }) {
			return false
		}
	}
	return true
}
