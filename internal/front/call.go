package front

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/shoal/shoal/internal/front/load"
	"github.com/shoal/shoal/internal/ir"
)

// A callee is a declared function or method, with its type arguments.
type callee struct {
	decl     *load.Decl
	typeArgs []types.Type
	late     string // in place of both, a method that is known only at launch
}

// funcName returns the identifier in e, if e names a function and no method.
func funcName(info *types.Info, e ast.Expr) *ast.Ident {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		if _, ok := info.Uses[e].(*types.Func); ok {
			return e
		}
	case *ast.SelectorExpr:
		if info.Selections[e] == nil {
			return funcName(info, e.Sel)
		}
	case *ast.IndexExpr:
		return funcName(info, e.X)
	case *ast.IndexListExpr:
		return funcName(info, e.X)
	}
	return nil
}

func (f *function) named(id *ast.Ident) callee {
	c := callee{decl: f.prog.DeclOf(f.info.Uses[id])}
	for t := range f.info.Instances[id].TypeArgs.Types() {
		c.typeArgs = append(c.typeArgs, f.subst(t))
	}
	return c
}

// method finds the method that e selects from base, of type t, and returns it
// with its receiver. It looks again in each instance, since the source may
// know only a constraint.
func (f *function) method(e *ast.SelectorExpr, base operand, t types.Type) (callee, *ir.Value) {
	f.pos = e.Sel.Pos()
	obj, path, _ := types.LookupFieldOrMethod(t, true, f.info.Uses[e.Sel].Pkg(), e.Sel.Name)
	d := f.prog.DeclOf(obj)
	if p, ok := types.Unalias(t).(*types.TypeParam); ok {
		return callee{late: ir.Method(p.Index(), e.Sel.Name)}, f.load(base)
	} else if d == nil {
		f.irType(t) // which names the interface, if it is still one
		f.refuse(Interfaces, "a kernel cannot call %s through an interface", e.Sel.Name)
	}
	holder, t := f.fields(fixed(base), t, path[:len(path)-1], f.pos, now)
	receiver := holder()
	t, isPointer := pointee(t)
	if isPointer {
		receiver = at(f.load(receiver))
	}
	c := callee{decl: d, typeArgs: slices.Collect(types.Unalias(t).(*types.Named).TypeArgs().Types())}
	if wantsPointer(obj) {
		return c, f.address(receiver)
	}
	return c, f.load(receiver)
}

// screen refuses, before their arguments are looked at, the calls that have a
// better answer than the one for interfaces.
func (f *function) screen(e *ast.CallExpr) {
	f.pos = e.Pos()
	if builtinName(f.info, e) == "panic" && !f.library {
		f.message(e.Args[0], "panic")
	}
	id := funcName(f.info, e.Fun)
	if id == nil {
		return
	}
	if pkg := f.info.Uses[id].Pkg().Path(); pkg == "fmt" || pkg == "log" {
		f.refuse(Printing, "a kernel cannot call %s.%s; use the built-in println, or panic with a constant string", pkg, id.Name)
	}
	f.screenFunction(f.info.Uses[id].Pkg().Path(), id.Name)
}

// call evaluates a call whose operands' own calls have been hoisted.
func (f *function) call(e *ast.CallExpr) []*ir.Value {
	f.pos = e.Pos()
	if name := builtinName(f.info, e); name != "" {
		return f.builtin(name, e)
	}
	t := f.irTypeOf(e.Fun)
	var target callee
	var first []*ir.Value // the receiver, or the func value
	if id := funcName(f.info, e.Fun); id != nil {
		target = f.named(id)
	} else if sel, ok := ast.Unparen(e.Fun).(*ast.SelectorExpr); ok && f.selects(sel, types.MethodVal) {
		first = make([]*ir.Value, 1)
		target, first[0] = f.method(sel, f.operand(sel.X), f.typeOf(sel.X))
	} else {
		first = []*ir.Value{f.value(e.Fun)}
	}
	args := append(first, f.arguments(e, t.Fields)...)
	f.pos = e.Lparen
	if target.decl == nil && target.late == "" {
		return f.emit(ir.OpApply, t.Results, args...).Results
	}
	return f.invoke(target, e.Pos(), args, t.Results)
}

func (f *function) selects(e *ast.SelectorExpr, kind types.SelectionKind) bool {
	sel := f.info.Selections[e]
	return sel != nil && sel.Kind() == kind
}

func (f *function) arguments(e *ast.CallExpr, params []*ir.Type) []*ir.Value {
	if !Under(f.typeOf(e.Fun)).(*types.Signature).Variadic() || e.Ellipsis.IsValid() {
		return f.values(e.Args, func(i int) *ir.Type { return params[i] })
	}
	last := len(params) - 1
	args := f.values(e.Args, func(i int) *ir.Type {
		if i < last {
			return params[i]
		}
		return params[last].Elem
	})
	rest := slices.Clone(args[last:])
	if len(rest) == 0 {
		return append(args, f.zero(params[last]))
	}
	f.pos = e.Lparen
	array := f.op(ir.OpMake, ir.ArrayOf(int64(len(rest)), params[last].Elem), rest...)
	return append(args[:last:last], f.whole(f.spill(array)))
}

// invoke calls a declared function. A refusal in it names the call as being at from.
func (f *function) invoke(c callee, from token.Pos, args []*ir.Value, results []*ir.Type) []*ir.Value {
	if c.late != "" {
		in := f.emit(ir.OpCall, results, args...)
		in.Str, f.late[c.late] = c.late, ir.FuncOf(ir.TypesOf(args), results)
		return in.Results
	}
	if lower := intrinsicFor(c.decl); lower != nil {
		if v := lower(f, args); len(results) > 0 {
			return []*ir.Value{v}
		}
		return nil
	}
	name, typeArgs := f.link(c, from)
	in := f.emit(ir.OpCall, results, args...)
	in.Str, in.Types = name, typeArgs
	return in.Results
}

// link returns the name and type arguments by which the IR refers to c.
func (f *function) link(c callee, from token.Pos) (string, []*ir.Type) {
	if f.linked(c.decl) {
		return c.decl.FullName(), nil
	}
	in := f.instantiate(c.decl, c.typeArgs, from)
	return in.name, ownTypeArgs(in.typeParams)
}

// callSupport calls a function of package support.
func (f *function) callSupport(name string, typeArgs []types.Type, args ...*ir.Value) []*ir.Value {
	fn := f.support.Types.Scope().Lookup(name).(*types.Func)
	return f.invoke(callee{decl: f.prog.DeclOf(fn), typeArgs: typeArgs}, f.pos, args, f.irTuple(fn.Signature().Results()))
}

// funcValue evaluates a function's name, a method value or a method expression.
func (f *function) funcValue(e ast.Expr) *ir.Value {
	if id := funcName(f.info, e); id != nil {
		t := f.info.Uses[id].Type()
		if instance, ok := f.info.Instances[id]; ok {
			t = instance.Type
		}
		return f.bindCallee(f.named(id), f.irType(f.subst(t)))
	}
	sel, t := e.(*ast.SelectorExpr), f.irTypeOf(e)
	if f.selects(sel, types.MethodVal) {
		c, receiver := f.method(sel, f.operand(sel.X), f.typeOf(sel.X))
		return f.bindCallee(c, t, receiver)
	}
	return f.wrapper(t, func(g *function, args []*ir.Value) []*ir.Value {
		c, receiver := g.method(sel, operand{v: args[0]}, f.typeOf(sel.X))
		return g.invoke(c, e.Pos(), append([]*ir.Value{receiver}, args[1:]...), t.Results)
	})
}

// bindCallee returns c as a func value of type t, with its first arguments bound.
func (f *function) bindCallee(c callee, t *ir.Type, bound ...*ir.Value) *ir.Value {
	if c.late != "" || f.opaque(c.decl) {
		return f.wrapper(t, func(g *function, args []*ir.Value) []*ir.Value {
			var all []*ir.Value
			for _, v := range bound {
				all = append(all, g.captured(f, v))
			}
			return g.invoke(c, f.pos, append(all, args...), t.Results)
		})
	}
	name, typeArgs := f.link(c, f.pos)
	v := f.op(ir.OpClosure, t, bound...)
	v.Def.Str, v.Def.Types = name, typeArgs
	return v
}
