package front

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/shoal/shoal/internal/ir"
)

// An operand is a value, or the address of one. Parts are selected from the
// address where there is one, so that a[i].x reads x alone.
type operand struct {
	v        *ir.Value
	indirect bool
}

func at(pointer *ir.Value) operand { return operand{pointer, true} }

func (f *function) load(op operand) *ir.Value {
	if op.indirect {
		return f.get(op.v)
	}
	return op.v
}

func (f *function) address(op operand) *ir.Value {
	if op.indirect {
		return op.v
	}
	return f.spill(op.v)
}

// A place is an operand whose indexes and pointers have been evaluated, but
// perhaps not yet checked. A tuple assignment does the two apart.
type place func() operand

func fixed(op operand) place { return func() operand { return op } }

// A timing says when a place's checks are made.
type timing bool

const (
	now   timing = false
	later timing = true
)

// step returns the place that check gives, at pos.
func (f *function) step(when timing, pos token.Pos, check place) place {
	positioned := func() operand {
		f.pos = pos
		return check()
	}
	if when == later {
		return positioned
	}
	return fixed(positioned())
}

// operand evaluates e, whose calls have been hoisted.
func (f *function) operand(e ast.Expr) operand { return f.place(e, now)() }

func (f *function) place(e ast.Expr, when timing) place {
	e = ast.Unparen(e)
	f.pos = e.Pos()
	if f.info.Types[e].Value != nil {
		return fixed(operand{v: f.compute(e)})
	}
	switch e := e.(type) {
	case *ast.Ident:
		if v, ok := f.info.ObjectOf(e).(*types.Var); ok {
			if v.Kind() == types.PackageVar {
				return fixed(f.packageVar(v))
			}
			return fixed(f.lookup(v))
		}
	case *ast.StarExpr:
		p := f.value(e.X)
		return f.step(when, e.Star, fixed(at(p)))
	case *ast.SelectorExpr:
		sel := f.info.Selections[e]
		if sel == nil {
			return f.place(e.Sel, when)
		}
		if sel.Kind() == types.FieldVal {
			field, _ := f.fields(f.place(e.X, when), f.typeOf(e.X), sel.Index(), e.Sel.Pos(), when)
			return field
		}
	case *ast.IndexExpr:
		if !is[*types.Signature](f.info.TypeOf(e.X)) {
			return f.element(e, when)
		}
	}
	return fixed(operand{v: f.compute(e)})
}

// fields follows a path of fields from base, of type t, through any pointers.
func (f *function) fields(base place, t types.Type, path []int, pos token.Pos, when timing) (place, types.Type) {
	for _, i := range path {
		outer := base
		if elem, isPointer := pointee(t); isPointer {
			outer, t = fixed(at(f.load(base()))), elem
		}
		base = f.step(when, pos, func() operand {
			op := outer()
			if op.indirect {
				return at(f.opInt(ir.OpField, int64(i), ir.PointerTo(op.v.Type.Elem.Fields[i]), op.v))
			}
			return operand{v: f.extract(op.v, i)}
		})
		t = Under(t).(*types.Struct).Field(i).Type()
	}
	return base, t
}

func (f *function) element(e *ast.IndexExpr, when timing) place {
	base := f.place(e.X, when)
	switch f.shaped(e.X).Kind {
	case ir.KindSlice, ir.KindPointer:
		base = fixed(at(f.load(base())))
	case ir.KindString:
		base = fixed(operand{v: f.load(base())})
	}
	i := f.integer(e.Index)
	return f.step(when, e.Lbrack, func() operand {
		op := base()
		f.pos = e.Lbrack
		return f.index(op, i)
	})
}

// index returns an element of an array or string. An indirect operand may hold a
// slice in place of the array's address.
func (f *function) index(op operand, i *ir.Value) operand {
	switch t := op.v.Type; {
	case t == ir.String:
		return operand{v: f.op(ir.OpElem, ir.U8, op.v, i)}
	case !op.indirect:
		return operand{v: f.op(ir.OpElem, t.Elem, op.v, i)}
	case t.Kind == ir.KindSlice:
		return at(f.op(ir.OpIndex, ir.PointerTo(t.Elem), op.v, i))
	default:
		return at(f.op(ir.OpIndex, ir.PointerTo(t.Elem.Elem), op.v, i))
	}
}

// shaped returns the type of e, which is to be indexed, sliced or measured.
func (f *function) shaped(e ast.Expr) *ir.Type {
	t := f.irTypeOf(e)
	if t.Kind == ir.KindParam {
		f.refuse(Signatures, "the types that %s may have are laid out differently; take a slice of the elements", f.spell(f.typeOf(e)))
	}
	return t
}

func (f *function) sliceExpr(e *ast.SliceExpr) *ir.Value {
	var base *ir.Value
	if f.shaped(e.X).Kind == ir.KindArray {
		base = f.address(f.operand(e.X))
	} else {
		base = f.value(e.X)
	}
	args, given := []*ir.Value{base}, int64(0)
	for bit, bound := range []ast.Expr{e.Low, e.High, e.Max} {
		if bound != nil {
			args, given = append(args, f.integer(bound)), given|1<<bit
		}
	}
	f.pos = e.Lbrack
	return f.opInt(ir.OpSlice, given, f.irTypeOf(e), args...)
}

// whole returns the slice of all the array that p points to.
func (f *function) whole(p *ir.Value) *ir.Value {
	return f.op(ir.OpSlice, ir.SliceOf(p.Type.Elem.Elem), p)
}
