package front

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// typeOf returns e's type in this instance.
func (f *function) typeOf(e ast.Expr) types.Type { return f.subst(types.Default(f.info.TypeOf(e))) }

func (f *function) irTypeOf(e ast.Expr) *ir.Type { return f.irType(f.typeOf(e)) }

// subst replaces the instance's type parameters in t by its type arguments.
func (in *instance) subst(t types.Type) types.Type {
	if len(in.bindings) == 0 {
		return t
	}
	return typeMap{in.mapped, func(p *types.TypeParam) types.Type {
		if arg := in.bindings[p]; arg != nil {
			return arg
		}
		return p
	}}.apply(t)
}

// IsGeneric reports whether t mentions a type parameter.
func IsGeneric(t types.Type) (found bool) {
	typeMap{map[types.Type]types.Type{}, func(p *types.TypeParam) types.Type {
		found = true
		return p
	}}.apply(t)
	return found
}

// A typeMap rewrites the type parameters in types. It leaves alone those types
// that kernels cannot hold.
type typeMap struct {
	done    map[types.Type]types.Type
	replace func(*types.TypeParam) types.Type
}

func (m typeMap) apply(t types.Type) types.Type {
	t = types.Unalias(t)
	if m.done[t] == nil {
		m.done[t] = t // a recursive type stays recursive, to be refused
		m.done[t] = m.rebuild(t)
	}
	return m.done[t]
}

func (m typeMap) rebuild(t types.Type) types.Type {
	changed := false
	apply := func(part types.Type) types.Type {
		mapped := m.apply(part)
		changed = changed || mapped != types.Unalias(part)
		return mapped
	}
	vars := func(list func(func(*types.Var) bool)) (mapped []*types.Var) {
		for v := range list {
			mapped = append(mapped, types.NewField(v.Pos(), v.Pkg(), v.Name(), apply(v.Type()), v.Embedded()))
		}
		return mapped
	}
	result := t
	switch t := t.(type) {
	case *types.TypeParam:
		return m.replace(t)
	case *types.Pointer:
		result = types.NewPointer(apply(t.Elem()))
	case *types.Slice:
		result = types.NewSlice(apply(t.Elem()))
	case *types.Array:
		result = types.NewArray(apply(t.Elem()), t.Len())
	case *types.Struct:
		result = types.NewStruct(vars(t.Fields()), nil)
	case *types.Tuple:
		result = types.NewTuple(vars(t.Variables())...)
	case *types.Signature:
		result = types.NewSignatureType(nil, nil, nil,
			types.NewTuple(vars(t.Params().Variables())...), types.NewTuple(vars(t.Results().Variables())...), t.Variadic())
	case *types.Named:
		var args []types.Type
		for arg := range t.TypeArgs().Types() {
			args = append(args, apply(arg))
		}
		if changed {
			result, _ = types.Instantiate(nil, t.Origin(), args, false)
		}
		// A type declared inside a function has no methods of its own, and may
		// mention that function's type parameters.
		if obj := t.Obj(); obj.Pkg() != nil && obj.Parent() != obj.Pkg().Scope() {
			result = apply(t.Underlying())
		}
	}
	if !changed {
		return t
	}
	return result
}

// Under returns t's underlying type. For a type parameter, that is the one that
// all its types share, or the parameter itself if there is none.
func Under(t types.Type) types.Type {
	p, ok := types.Unalias(t).(*types.TypeParam)
	if !ok {
		return t.Underlying()
	}
	terms := termsOf(p.Constraint())
	if len(terms) == 0 || slices.ContainsFunc(terms, func(u types.Type) bool { return !types.Identical(u, terms[0]) }) {
		return p
	}
	return terms[0]
}

// termsOf returns the underlying types that a constraint allows, or nil for any.
func termsOf(t types.Type) []types.Type {
	var terms []types.Type
	switch t := t.Underlying().(type) {
	case *types.Interface:
		for embedded := range t.EmbeddedTypes() {
			if more := termsOf(embedded); terms == nil {
				terms = more
			} else if more != nil {
				terms = slices.DeleteFunc(terms, func(u types.Type) bool {
					return !slices.ContainsFunc(more, func(v types.Type) bool { return types.Identical(u, v) })
				})
			}
		}
	case *types.Union:
		for term := range t.Terms() {
			more := termsOf(term.Type())
			if more == nil {
				return nil
			}
			terms = append(terms, more...)
		}
	default:
		terms = []types.Type{t}
	}
	return terms
}

// pointee returns what t points to, or t itself if it is no pointer.
func pointee(t types.Type) (elem types.Type, isPointer bool) {
	if p, ok := Under(t).(*types.Pointer); ok {
		return p.Elem(), true
	}
	return t, false
}

func is[T types.Type](t types.Type) bool {
	_, ok := Under(t).(T)
	return ok
}

// shoalType returns the name of t if Shoal's own package declares it.
func shoalType(t types.Type) string {
	if n, ok := types.Unalias(t).(*types.Named); ok && n.Obj().Pkg() != nil && n.Obj().Pkg().Path() == ShoalPath {
		return n.Obj().Name()
	}
	return ""
}

var basicTypes = map[types.BasicKind]*ir.Type{
	types.Bool: ir.Bool, types.String: ir.String,
	types.Int: ir.I64, types.Int8: ir.I8, types.Int16: ir.I16, types.Int32: ir.I32, types.Int64: ir.I64,
	types.Uint: ir.U64, types.Uint8: ir.U8, types.Uint16: ir.U16, types.Uint32: ir.U32, types.Uint64: ir.U64,
	types.Uintptr: ir.U64, types.Float32: ir.F32, types.Float64: ir.F64, types.Complex64: ir.C64, types.Complex128: ir.C128,
}

// irType converts a type of this instance, or refuses it.
func (f *function) irType(t types.Type) *ir.Type {
	t = types.Unalias(t)
	converted, seen := f.irTypes[t]
	if converted != nil {
		return converted
	}
	if f.badTypes[t] {
		panic(abandoned{}) // a function's first use of it has been reported
	}
	if _, isNamed := t.(*types.Named); seen && isNamed {
		f.refuse(RecursiveTypes, "%s refers to itself", f.spell(t))
	}
	f.irTypes[t] = nil
	defer func() {
		if f.irTypes[t] == nil {
			delete(f.irTypes, t)
			f.badTypes[t] = true
		}
	}()
	f.screenType(t)
	converted = f.convertType(t)
	if len(converted.String()) > maxTypeText || converted.Size >= ir.MaxTypeSize {
		f.refuse(Limits, "the type has too many parts, or takes a terabyte; use arrays for repeated fields, and slices for data")
	}
	f.irTypes[t] = converted
	return converted
}

func (f *function) convertType(t types.Type) *ir.Type {
	switch u := Under(t).(type) {
	case *types.Basic:
		if u.Kind() == types.UnsafePointer {
			f.refuse(Unsafe, "a kernel cannot use unsafe.Pointer")
		}
		if basicTypes[u.Kind()] == nil {
			f.refuse(Invalid, "%s is not a type of values", u)
		}
		return basicTypes[u.Kind()]
	case *types.TypeParam:
		return ir.TypeParam(u.Index())
	case *types.Pointer:
		return ir.PointerTo(f.irType(u.Elem()))
	case *types.Slice:
		return ir.SliceOf(f.irType(u.Elem()))
	case *types.Array:
		return ir.ArrayOf(u.Len(), f.irType(u.Elem()))
	case *types.Struct:
		var fields []*ir.Type
		for field := range u.Fields() {
			if isLaneState(u, field) {
				fields = append(fields, ir.StructOf())
			} else {
				fields = append(fields, f.irType(field.Type()))
			}
		}
		return ir.StructOf(fields...)
	case *types.Signature:
		return ir.FuncOf(f.irTuple(u.Params()), f.irTuple(u.Results()))
	case *types.Map:
		f.refuse(Maps, "a kernel cannot use the map type %s", f.spell(t))
	case *types.Chan:
		f.refuse(Concurrency, "a kernel cannot use the channel type %s", f.spell(t))
	}
	f.refuse(Interfaces, "a kernel cannot use the interface type %s", f.spell(t))
	return nil
}

// isLaneState reports whether a field of s is one that Lane keeps for running
// as plain Go.
func isLaneState(s *types.Struct, field *types.Var) bool {
	if field.Exported() || field.Pkg().Path() != ShoalPath {
		return false
	}
	lane := field.Pkg().Scope().Lookup("Lane")
	return lane != nil && lane.Type().Underlying() == s
}

func (f *function) irTuple(tuple *types.Tuple) []*ir.Type {
	var list []*ir.Type
	for v := range tuple.Variables() {
		list = append(list, f.irType(v.Type()))
	}
	return list
}

// spell returns t as the code being lowered would write it.
func (in *instance) spell(t types.Type) string {
	return types.TypeString(t, func(p *types.Package) string {
		if p == in.decl.Pkg.Types {
			return ""
		}
		return p.Name()
	})
}
