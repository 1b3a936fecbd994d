package front

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/shoal/shoal/internal/ir"
)

// builtinName returns the name of the built-in function that e calls, or "".
func builtinName(info *types.Info, e *ast.CallExpr) string {
	fun := ast.Unparen(e.Fun)
	if sel, ok := fun.(*ast.SelectorExpr); ok {
		fun = sel.Sel
	}
	if id, ok := fun.(*ast.Ident); ok {
		if b, ok := info.Uses[id].(*types.Builtin); ok {
			return b.Name()
		}
	}
	return ""
}

func (f *function) builtin(name string, e *ast.CallExpr) []*ir.Value {
	switch name {
	case "len", "cap":
		return []*ir.Value{f.length(name, e.Args[0])}
	case "new":
		if f.info.Types[e.Args[0]].IsType() {
			return []*ir.Value{f.newVar(f.irTypeOf(e.Args[0]))}
		}
		return []*ir.Value{f.spill(f.value(e.Args[0]))}
	case "make":
		return []*ir.Value{f.makeSlice(e)}
	case "panic":
		f.panicCall(e)
		return nil
	case "println":
		f.println(e)
		return nil
	case "print":
		f.refuse(Printing, "a kernel prints whole lines; use println")
	case "append":
		f.refuse(Allocation, "a kernel cannot append")
	case "recover":
		f.refuse(Defer, "a kernel cannot recover")
	case "copy", "clear", "close", "delete", "min", "max", "complex", "real", "imag":
		args := f.values(e.Args, func(i int) *ir.Type { return f.irTypeOf(e.Args[i]) })
		f.pos = e.Lparen
		return f.builtinOn(name, e, args)
	}
	f.refuse(Unsafe, "a kernel cannot call unsafe.%s", name)
	return nil
}

// builtinOn is builtin for those whose arguments are all plain values.
func (f *function) builtinOn(name string, e *ast.CallExpr, args []*ir.Value) []*ir.Value {
	v := args[0]
	switch name {
	case "clear":
		return f.callSupport("Clear", []types.Type{elementType(f.argumentTypes(e)[0])}, v)
	case "copy":
		v = f.op(ir.OpCopy, ir.I64, args...)
	case "complex":
		v = f.op(ir.OpMake, f.irTypeOf(e), args...)
	case "real":
		v = f.extract(v, 0)
	case "imag":
		v = f.extract(v, 1)
	case "min", "max":
		for _, arg := range args[1:] {
			v = f.extreme(name == "min", v, arg)
		}
	}
	return []*ir.Value{v}
}

// argumentTypes returns the types of e's arguments, which may be one call's results.
func (f *function) argumentTypes(e *ast.CallExpr) []types.Type {
	var list []types.Type
	for _, arg := range e.Args {
		list = append(list, f.resultTypes(arg)...)
	}
	return list
}

func (f *function) resultTypes(e ast.Expr) []types.Type {
	tuple, ok := f.typeOf(e).(*types.Tuple)
	if !ok {
		return []types.Type{f.typeOf(e)}
	}
	var list []types.Type
	for v := range tuple.Variables() {
		list = append(list, v.Type())
	}
	return list
}

func (f *function) extreme(least bool, x, y *ir.Value) *ir.Value {
	op, better := ir.OpMax, token.GTR
	if least {
		op, better = ir.OpMin, token.LSS
	}
	if x.Type != ir.String {
		return f.op(op, x.Type, x, y)
	}
	return f.choose(f.compare(better, types.Typ[types.String], y, x), ir.String,
		func() *ir.Value { return y }, func() *ir.Value { return x })
}

func (f *function) length(name string, arg ast.Expr) *ir.Value {
	switch t := f.shaped(arg); {
	case t.Kind == ir.KindArray:
		f.operand(arg)
		return f.int(t.Len)
	case t.Kind == ir.KindPointer:
		f.operand(arg)
		return f.int(t.Elem.Len)
	case name == "cap":
		return f.op(ir.OpCap, ir.I64, f.value(arg))
	}
	return f.op(ir.OpLen, ir.I64, f.value(arg))
}

// makeSlice lowers make([]T, n) and make([]T, len, n), for a constant n.
func (f *function) makeSlice(e *ast.CallExpr) *ir.Value {
	t := f.irTypeOf(e)
	size := f.info.Types[e.Args[len(e.Args)-1]].Value
	if size == nil {
		f.refuse(Allocation, "in a kernel, make needs a constant size")
	}
	array := f.newVar(f.irType(types.NewArray(elementType(f.typeOf(e)), constantBits(size, ir.I64))))
	if len(e.Args) == 2 {
		return f.whole(array)
	}
	n := f.integer(e.Args[1])
	f.pos = e.Lparen
	if n.Op() != ir.OpConst {
		n = f.op(ir.OpConv, ir.I64, n)
		f.branch(f.op(ir.OpLt, ir.Bool, n, f.int(0)), func() { f.fault(f.string("makeslice: len out of range")) }, nil)
		f.branch(f.op(ir.OpLt, ir.Bool, f.constant(size, ir.I64), n), func() { f.fault(f.string("makeslice: cap out of range")) }, nil)
	}
	const highGiven = 2
	return f.opInt(ir.OpSlice, highGiven, t, array, n)
}

// message refuses an argument of println or panic that the host cannot be told.
func (f *function) message(arg ast.Expr, builtin string) {
	for _, t := range f.resultTypes(arg) {
		basic, ok := Under(t).(*types.Basic)
		if ok && basic.Info()&types.IsConstType != 0 || is[*types.TypeParam](t) {
			continue
		}
		f.pos = arg.Pos()
		f.refuse(Printing, "in a kernel, %s takes a constant string, a number or a bool, and not %s; pass one of those", builtin, f.spell(t))
	}
}

// runtimeErrors are the messages of the runtime's errors that math/bits panics with.
var runtimeErrors = map[string]string{"overflowError": "integer overflow", "divideError": "integer divide by zero"}

func (f *function) panicCall(e *ast.CallExpr) {
	var message *ir.Value
	if text := runtimeErrors[types.ExprString(e.Args[0])]; f.library && text != "" {
		message = f.string(text)
	} else {
		message = f.value(e.Args[0])
	}
	f.pos = e.Lparen
	f.fault(message)
}

func (f *function) println(e *ast.CallExpr) {
	for _, arg := range e.Args {
		f.message(arg, "println")
	}
	args := f.values(e.Args, func(i int) *ir.Type { return f.irTypeOf(e.Args[i]) })
	words := slices.Repeat([]string{"%v"}, len(args))
	var operands []*ir.Value
	for i, arg := range args {
		if c := f.info.Types[e.Args[min(i, len(e.Args)-1)]].Value; c != nil && c.Kind() == constant.String {
			words[i] = strings.ReplaceAll(constant.StringVal(c), "%", "%%")
		} else {
			operands = append(operands, arg)
		}
	}
	f.pos = e.Lparen
	f.emit(ir.OpPrint, nil, operands...).Str = strings.Join(words, " ")
}
