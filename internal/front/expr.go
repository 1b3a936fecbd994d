package front

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"

	"github.com/shoal/shoal/internal/ir"
)

// hoist evaluates the calls, slice expressions and logical operators in a
// statement's expressions, left to right. gc does these first, and only then
// reads variables and elements, so x + f() sees what f stores in x.
func (f *function) hoist(list ...ast.Expr) {
	for _, e := range list {
		if tv := f.info.Types[e]; e == nil || tv.Value != nil || tv.IsType() {
			continue
		}
		switch e := e.(type) {
		case *ast.ParenExpr:
			f.hoist(e.X)
		case *ast.StarExpr:
			f.hoist(e.X)
		case *ast.UnaryExpr:
			f.hoist(e.X)
		case *ast.SelectorExpr:
			f.hoist(e.X)
		case *ast.IndexExpr:
			f.hoist(e.X, e.Index)
		case *ast.KeyValueExpr:
			f.hoist(e.Value)
		case *ast.CompositeLit:
			f.hoist(e.Elts...)
		case *ast.TypeAssertExpr:
			f.hoisted[e] = f.knownAssertion(e)
		case *ast.SliceExpr:
			// gc reads each bound before it makes the calls in the next.
			f.hoist(e.X)
			for _, bound := range []ast.Expr{e.Low, e.High, e.Max} {
				f.hoist(bound)
				if _, isName := ast.Unparen(bound).(*ast.Ident); bound != nil && !isName {
					f.hoisted[ast.Unparen(bound)] = []*ir.Value{f.integer(bound)}
				}
			}
			f.hoisted[e] = []*ir.Value{f.sliceExpr(e)}
		case *ast.BinaryExpr:
			if e.Op == token.LAND || e.Op == token.LOR {
				f.hoisted[e] = []*ir.Value{f.logical(e)}
			} else {
				f.hoist(e.X, e.Y)
			}
		case *ast.CallExpr:
			f.screen(e)
			f.hoist(e.Fun)
			f.hoist(e.Args...)
			if !f.info.Types[e.Fun].IsType() {
				f.hoisted[e] = f.call(e)
			}
		}
	}
}

// eval evaluates an expression that stands alone.
func (f *function) eval(e ast.Expr) *ir.Value {
	f.hoist(e)
	return f.value(e)
}

// value evaluates e, whose calls have been hoisted.
func (f *function) value(e ast.Expr) *ir.Value {
	if values := f.hoisted[ast.Unparen(e)]; values != nil {
		return values[0]
	}
	return f.load(f.operand(e))
}

// valueAs is value where e is assigned to type t, and so may be nil.
func (f *function) valueAs(e ast.Expr, t *ir.Type) *ir.Value {
	if f.info.Types[e].IsNil() {
		return f.zero(t)
	}
	return f.value(e)
}

// values evaluates a list, or a call with several results, for assignment to
// the types that typeAt gives.
func (f *function) values(list []ast.Expr, typeAt func(i int) *ir.Type) []*ir.Value {
	if len(list) == 1 && is[*types.Tuple](f.info.TypeOf(list[0])) {
		if _, isCall := ast.Unparen(list[0]).(*ast.CallExpr); !isCall {
			f.value(list[0]) // every comma-ok form is refused
		}
		return f.hoisted[ast.Unparen(list[0])]
	}
	values := make([]*ir.Value, len(list))
	for i, e := range list {
		values[i] = f.valueAs(e, typeAt(i))
	}
	return values
}

// integer evaluates an index or a shift count, which may be an untyped constant.
func (f *function) integer(e ast.Expr) *ir.Value {
	if c := f.info.Types[e].Value; c != nil {
		if _, fits := constant.Int64Val(constant.ToInt(c)); !fits {
			return f.constant(c, ir.U64)
		}
		return f.constant(c, ir.I64)
	}
	return f.value(e)
}

// compute evaluates an expression that is no variable, nor part of one.
func (f *function) compute(e ast.Expr) *ir.Value {
	if c := f.info.Types[e].Value; c != nil {
		return f.constant(c, f.irTypeOf(e))
	}
	if values := f.hoisted[e]; values != nil {
		return values[0]
	}
	switch e := e.(type) {
	case *ast.UnaryExpr:
		return f.unary(e)
	case *ast.BinaryExpr:
		return f.binary(e)
	case *ast.CallExpr:
		return f.conversion(e)
	case *ast.CompositeLit:
		return f.literal(e)
	case *ast.FuncLit:
		f.irTypeOf(e)
		return f.closure(func(g *function) { g.lowerBody(f.info.TypeOf(e).(*types.Signature), e.Body) })
	case *ast.TypeAssertExpr:
		f.refuse(Interfaces, "a kernel cannot assert a type")
	}
	return f.funcValue(e)
}

func (f *function) unary(e *ast.UnaryExpr) *ir.Value {
	switch e.Op {
	case token.AND:
		op := f.operand(e.X)
		if _, isDeref := ast.Unparen(e.X).(*ast.StarExpr); isDeref {
			f.load(op) // &*p faults on nil
		}
		return f.address(op)
	case token.ARROW:
		f.refuse(Concurrency, "a kernel cannot receive from a channel")
	}
	x := f.value(e.X)
	switch e.Op {
	case token.ADD:
		return x
	case token.SUB:
		return f.op(ir.OpNeg, x.Type, x)
	}
	return f.op(ir.OpNot, x.Type, x)
}

func (f *function) logical(e *ast.BinaryExpr) *ir.Value {
	x := f.eval(e.X)
	left, right := func() *ir.Value { return x }, func() *ir.Value { return f.eval(e.Y) }
	if e.Op == token.LOR {
		left, right = right, left
	}
	f.pos = e.OpPos
	switch {
	case x.Is(1):
		return right()
	case x.Is(0):
		return left()
	}
	return f.choose(x, ir.Bool, right, left)
}

func (f *function) binary(e *ast.BinaryExpr) *ir.Value {
	switch e.Op {
	case token.EQL, token.NEQ, token.LSS, token.LEQ, token.GTR, token.GEQ:
		t := f.typeOf(e.X)
		if f.info.Types[e.X].IsNil() {
			t = f.typeOf(e.Y)
		}
		x := f.valueAs(e.X, f.irType(t))
		y := f.valueAs(e.Y, x.Type)
		f.pos = e.OpPos
		return f.compare(e.Op, t, x, y)
	case token.ADD, token.SUB:
		// x*y ± z
		if product := f.fusable(e.X); product != nil {
			x, y, z := f.value(product.X), f.value(product.Y), f.value(e.Y)
			return f.op(ir.OpMulAdd, x.Type, x, y, f.signed(e.Op, z))
		}
	}
	return f.arithmetic(e.Op, e.OpPos, f.value(e.X), e.Y)
}

// fusable returns e if it is a product that may be fused with a sum.
func (f *function) fusable(e ast.Expr) *ast.BinaryExpr {
	product, ok := ast.Unparen(e).(*ast.BinaryExpr)
	if !ok || product.Op != token.MUL || f.info.Types[e].Value != nil || !fuses(f.decl.Pkg) {
		return nil
	}
	if t := f.irTypeOf(e); !t.IsFloat() && t.Kind != ir.KindParam {
		return nil
	}
	return product
}

func (f *function) signed(op token.Token, x *ir.Value) *ir.Value {
	if op == token.SUB {
		return f.op(ir.OpNeg, x.Type, x)
	}
	return x
}

var arithmeticOps = map[token.Token]ir.Op{
	token.ADD: ir.OpAdd, token.SUB: ir.OpSub, token.MUL: ir.OpMul, token.QUO: ir.OpQuo, token.REM: ir.OpMod,
	token.AND: ir.OpAnd, token.AND_NOT: ir.OpAnd, token.OR: ir.OpOr, token.XOR: ir.OpXor,
	token.SHL: ir.OpLsh, token.SHR: ir.OpRsh,
}

// arithmetic evaluates right, and returns x op right.
func (f *function) arithmetic(op token.Token, pos token.Pos, x *ir.Value, right ast.Expr) *ir.Value {
	var y *ir.Value
	switch op {
	case token.ADD, token.SUB:
		if x.Type == ir.String {
			f.pos = pos
			f.refuse(StringBuilding, "a kernel cannot join strings")
		}
		// x ± a*b
		if product := f.fusable(right); product != nil {
			a, b := f.value(product.X), f.value(product.Y)
			return f.op(ir.OpMulAdd, x.Type, f.signed(op, a), b, x)
		}
		y = f.value(right)
	case token.SHL, token.SHR:
		y = f.integer(right)
	case token.AND_NOT:
		y = f.op(ir.OpNot, x.Type, f.value(right))
	default:
		y = f.value(right)
	}
	f.pos = pos
	return f.op(arithmeticOps[op], x.Type, x, y)
}

// compare returns x op y for two values of type t.
func (f *function) compare(op token.Token, t types.Type, x, y *ir.Value) *ir.Value {
	if x.Type == ir.String {
		x, y = f.callSupport("Compare", nil, x, y)[0], f.int(0)
	} else if !comparesWhole(t) {
		equal := f.equalParts(t, x, y)
		if op == token.NEQ {
			return f.op(ir.OpNot, ir.Bool, equal)
		}
		return equal
	}
	switch op {
	case token.EQL:
		return f.op(ir.OpEq, ir.Bool, x, y)
	case token.NEQ:
		return f.op(ir.OpNe, ir.Bool, x, y)
	case token.LSS:
		return f.op(ir.OpLt, ir.Bool, x, y)
	case token.LEQ:
		return f.op(ir.OpLe, ir.Bool, x, y)
	case token.GTR:
		return f.op(ir.OpLt, ir.Bool, y, x)
	}
	return f.op(ir.OpLe, ir.Bool, y, x)
}

// comparesWhole reports whether the IR's eq is Go's == for t. It cannot compare
// strings, and does not know that blank fields are skipped.
func comparesWhole(t types.Type) bool {
	switch t := Under(t).(type) {
	case *types.Basic:
		return t.Info()&types.IsString == 0
	case *types.Array:
		return comparesWhole(t.Elem())
	case *types.Struct:
		for field := range t.Fields() {
			if field.Name() == "_" || !comparesWhole(field.Type()) {
				return false
			}
		}
	}
	return true
}

func (f *function) equalParts(t types.Type, x, y *ir.Value) *ir.Value {
	equal := f.spill(f.bool(true))
	also := func(t types.Type, x, y *ir.Value) {
		f.set(equal, f.op(ir.OpAnd, ir.Bool, f.get(equal), f.compare(token.EQL, t, x, y)))
	}
	switch t := Under(t).(type) {
	case *types.Array:
		f.count(f.int(t.Len()), func(i *ir.Value) {
			also(t.Elem(), f.index(operand{v: x}, i).v, f.index(operand{v: y}, i).v)
		})
	case *types.Struct:
		for i := range t.NumFields() {
			if t.Field(i).Name() != "_" {
				also(t.Field(i).Type(), f.extract(x, i), f.extract(y, i))
			}
		}
	}
	return f.get(equal)
}

func (f *function) conversion(e *ast.CallExpr) *ir.Value {
	to, arg := f.irTypeOf(e), e.Args[0]
	if c := f.info.Types[arg].Value; c != nil {
		switch {
		case c.Kind() == constant.String && to == ir.SliceOf(ir.U8):
			bytes := f.whole(f.newVar(ir.ArrayOf(int64(len(constant.StringVal(c))), ir.U8)))
			f.op(ir.OpCopy, ir.I64, bytes, f.value(arg))
			return bytes
		case to.Kind != ir.KindSlice && to != ir.String && representable(c, to):
			return f.constant(c, to) // to is a type parameter in the source
		}
	}
	x := f.valueAs(arg, to)
	f.pos = e.Lparen
	switch from := x.Type; {
	case from == to:
		return x
	case from == ir.String || to == ir.String:
		f.refuse(StringBuilding, "a kernel cannot convert %s to %s", f.spell(f.typeOf(arg)), f.spell(f.typeOf(e)))
	case to.Kind == ir.KindPointer:
		return f.op(ir.OpArrayPtr, to, x)
	case to.Kind == ir.KindArray && to.Len == 0:
		return f.zero(to)
	case to.Kind == ir.KindArray:
		return f.get(f.op(ir.OpArrayPtr, ir.PointerTo(to), x))
	}
	return f.op(ir.OpConv, to, x)
}
