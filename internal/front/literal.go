package front

import (
	"go/ast"
	"go/constant"
	"go/types"
	"iter"
	"math"

	"github.com/shoal/shoal/internal/ir"
)

// An array literal with more elements than this is a table in constant memory,
// or is filled in one element at a time, and not built whole.
const smallArray = 16

// constant returns c as a value of type t.
func (f *function) constant(c constant.Value, t *ir.Type) *ir.Value {
	switch t.Kind {
	case ir.KindString:
		return f.string(constant.StringVal(c))
	case ir.KindComplex:
		return f.op(ir.OpMake, t, f.constant(constant.Real(c), t.Elem), f.constant(constant.Imag(c), t.Elem))
	case ir.KindParam:
		if c.Kind() == constant.Bool || c.Kind() == constant.String {
			f.refuse(Signatures, "a constant of a kernel's type parameter must be a number; use the type itself")
		}
		for _, wide := range []*ir.Type{ir.I64, ir.U64, ir.F64, ir.C128} {
			if representable(c, wide) {
				return f.op(ir.OpConv, t, f.constant(c, wide))
			}
		}
	}
	return f.opInt(ir.OpConst, constantBits(c, t), t)
}

// representable reports whether converting c to t needs only rounding.
func representable(c constant.Value, t *ir.Type) bool {
	switch whole := constant.ToInt(c); {
	case t.IsFloat():
		return constant.ToFloat(c).Kind() != constant.Unknown
	case !t.IsInteger():
		return true
	case whole.Kind() != constant.Int:
		return false
	case t.IsSigned():
		n, exact := constant.Int64Val(whole)
		return exact && n == ir.Canonical(t, n)
	default:
		return constant.Sign(whole) >= 0 && constant.BitLen(whole) <= t.Bits()
	}
}

// constantBits returns the bits of c as a scalar of type t.
func constantBits(c constant.Value, t *ir.Type) int64 {
	switch {
	case t == ir.Bool && constant.BoolVal(c):
		return 1
	case t == ir.Bool:
		return 0
	case t.IsFloat():
		x, _ := constant.Float64Val(constant.ToFloat(c))
		if t == ir.F32 {
			narrow, _ := constant.Float32Val(constant.ToFloat(c))
			x = float64(narrow)
		}
		if x == 0 {
			x = math.Abs(x) // a constant is never -0
		}
		return ir.FloatBits(t, x)
	case t.IsSigned():
		n, _ := constant.Int64Val(constant.ToInt(c))
		return n
	}
	n, _ := constant.Uint64Val(constant.ToInt(c))
	return int64(n)
}

// elements yields the parts of a struct, array or slice literal with their indexes.
func elements(info *types.Info, e *ast.CompositeLit) iter.Seq2[int64, ast.Expr] {
	return func(yield func(int64, ast.Expr) bool) {
		t, _ := pointee(info.TypeOf(e))
		i := int64(0)
		for _, part := range e.Elts {
			if kv, ok := part.(*ast.KeyValueExpr); ok {
				if s, ok := Under(t).(*types.Struct); ok {
					for i = 0; s.Field(int(i)).Name() != kv.Key.(*ast.Ident).Name; {
						i++
					}
				} else {
					i = constantBits(info.Types[kv.Key].Value, ir.I64)
				}
				part = kv.Value
			}
			if !yield(i, part) {
				return
			}
			i++
		}
	}
}

// backing returns the array that a literal of the slice type t fills.
func backing(info *types.Info, e *ast.CompositeLit, t *ir.Type) *ir.Type {
	n := int64(0)
	for i := range elements(info, e) {
		n = max(n, i+1)
	}
	return ir.ArrayOf(n, t.Elem)
}

func (f *function) literal(e *ast.CompositeLit) *ir.Value {
	t := f.irTypeOf(e)
	if t.Kind == ir.KindPointer { // &T is left out inside another literal
		return f.spill(f.composite(e, t.Elem))
	}
	return f.composite(e, t)
}

func (f *function) composite(e *ast.CompositeLit, t *ir.Type) *ir.Value {
	switch {
	case t.Kind == ir.KindSlice:
		return f.whole(f.spill(f.composite(e, backing(f.info, e, t))))
	case len(e.Elts) == 0:
		return f.zero(t)
	case t.Kind == ir.KindArray && t.Len > smallArray:
		if len(e.Elts) > smallArray && !t.HasPointers && !t.Generic && t.Size <= maxConstant && isConstant(f.info, e) {
			return f.get(f.global(e, f.fn.Name+".table", t, f.info, e))
		}
		p := f.newVar(t)
		for i, part := range elements(f.info, e) {
			v := f.valueAs(part, t.Elem)
			f.set(f.index(at(p), f.int(i)).v, v)
		}
		return f.get(p)
	}
	parts := make([]*ir.Value, t.Parts())
	for i, part := range elements(f.info, e) {
		parts[i] = f.valueAs(part, t.Part(i))
	}
	for i, part := range parts {
		if part == nil {
			parts[i] = f.zero(t.Part(int64(i)))
		}
	}
	return f.op(ir.OpMake, t, parts...)
}

// isConstant reports whether e is a constant, or a literal made of them.
func isConstant(info *types.Info, e ast.Expr) bool {
	lit, ok := ast.Unparen(e).(*ast.CompositeLit)
	if !ok {
		return info.Types[e].Value != nil || info.Types[e].IsNil()
	}
	for _, part := range elements(info, lit) {
		if !isConstant(info, part) {
			return false
		}
	}
	return true
}

// global returns the address of constant data of type t, with the value of e,
// or zero if e is nil. Data with the same key and type is stored once.
func (f *function) global(key any, name string, t *ir.Type, info *types.Info, e ast.Expr) *ir.Value {
	key = [2]any{key, t}
	g := f.globals[key]
	if g == nil {
		if t.Size > maxConstant {
			f.refuse(Limits, "%s takes more than %d bytes; pass it as an argument", name, maxConstant)
		}
		g = &ir.Global{Name: f.unique(name), Type: t, Data: make([]byte, t.Size)}
		if e != nil {
			encode(g.Data, t, info, e)
		}
		f.globals[key] = g
		f.module.Globals = append(f.module.Globals, g)
	}
	p := f.op(ir.OpGlobal, ir.PointerTo(t))
	p.Def.Str = g.Name
	return p
}

func encode(data []byte, t *ir.Type, info *types.Info, e ast.Expr) {
	lit, _ := ast.Unparen(e).(*ast.CompositeLit)
	switch c := info.Types[e].Value; {
	case lit != nil:
		for i, part := range elements(info, lit) {
			if t.Kind == ir.KindStruct {
				encode(data[t.Offsets[i]:], t.Fields[i], info, part)
			} else {
				encode(data[i*t.Elem.Size:], t.Elem, info, part)
			}
		}
	case t.Kind == ir.KindComplex:
		ir.Encode(t.Elem, data, constantBits(constant.Real(c), t.Elem))
		ir.Encode(t.Elem, data[t.Elem.Size:], constantBits(constant.Imag(c), t.Elem))
	default:
		ir.Encode(t, data, constantBits(c, t))
	}
}
