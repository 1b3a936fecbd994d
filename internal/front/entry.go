package front

import (
	"go/token"
	"go/types"
	"maps"
	"slices"

	"github.com/shoal/shoal/internal/front/load"
	"github.com/shoal/shoal/internal/ir"
)

// An Entry is a marked function, compiled.
type Entry struct {
	*Mark
	Signature *types.Signature
	Group     [3]int              // of a Lane kernel; otherwise zero
	Methods   map[string]*ir.Type // of its type parameters that it calls, by ir.Method
	Sources   []*load.Decl        // what it was compiled from
}

// StandIns returns type arguments that e could be given. They are of a size that
// every operation takes, where the constraints allow.
func (e *Entry) StandIns() []*ir.Type {
	var list []*ir.Type
	for p := range e.Signature.TypeParams().TypeParams() {
		standIn := ir.I32
		for i, term := range termsOf(p.Constraint()) {
			if basic, ok := term.(*types.Basic); ok && basicTypes[basic.Kind()] != nil {
				if t := basicTypes[basic.Kind()]; i == 0 || t.Size == 4 || t.Size == 8 && standIn.Size != 4 {
					standIn = t
				}
			}
		}
		list = append(list, standIn)
	}
	return list
}

// BasicType returns the IR's type for a basic type, and nil for any other.
func BasicType(t types.Type) *ir.Type {
	if basic, ok := t.(*types.Basic); ok {
		return basicTypes[basic.Kind()]
	}
	return nil
}

// Refusal returns a refusal that inlining e revealed at a place. calls lead there,
// outermost first.
func (e *Entry) Refusal(s *Session, msg string, at ir.Pos, calls []ir.Pos) Refusal {
	places := []ir.Pos{at}
	for _, call := range slices.Backward(calls) {
		if !slices.Contains(places, call) { // recursion repeats its calls
			places = append(places, call)
		}
	}
	name := e.Decl.Names()[0].Pos()
	r := Refusal{Reason: Linking, Pos: s.prog.Fset.Position(name), Msg: msg}
	// The library has no files on disk, and the entry's own call is not the user's.
	places = slices.DeleteFunc(places, func(p ir.Pos) bool { return s.paths[p.File] == "" || p == s.irPos(e.Decl, name) })
	for i, p := range places {
		pos := token.Position{Filename: s.paths[p.File], Line: int(p.Line), Column: int(p.Col)}
		if i == 0 {
			r.Pos = pos
		} else {
			r.Calls = append(r.Calls, Call{Pos: pos})
		}
	}
	return r
}

// SharedElem returns T if t is *shoal.Shared[T], and otherwise nil.
func SharedElem(t types.Type) types.Type {
	if elem, isPointer := pointee(t); isPointer && shoalType(elem) == "Shared" {
		return types.Unalias(elem).(*types.Named).TypeArgs().At(0)
	}
	return nil
}

// entry lowers a marked function, and the entry that calls it.
func (c *compiler) entry(m *Mark) *Entry {
	e := &Entry{Mark: m}
	if !c.valid(m.Decl) {
		return e
	}
	root := c.newInstance(m.Decl, nil)
	e.Methods = map[string]*ir.Type{}
	e.Signature = root.signature()
	if e.Signature.RecvTypeParams() != nil {
		c.report(m.pos, Directives, "a method of a generic type cannot be marked; give the kernel a func parameter, and mark a generic function")
		return e
	}
	var typeArgs []types.Type
	if m.Instance != nil {
		if e.Signature, typeArgs = c.instanceOf(m); e.Signature == nil {
			return e
		}
	}
	root.typeParams = e.Signature.TypeParams().Len()
	for p := range e.Signature.TypeParams().TypeParams() {
		typeArgs = append(typeArgs, p)
	}
	var named []*load.Decl
	if m.group != "" {
		e.Group, named = c.groupSize(m)
	}

	f := root.newFunction(m.Name(), m.Decl.Names()[0].Pos())
	f.fn.Group = e.Group
	f.try(func() {
		var args []*ir.Value
		for i, p := range paramsOf(e.Signature) {
			f.try(func() { args = append(args, f.entryArgument(e, i, p)) })
		}
		if m.Kernel && e.Signature.Params().Len() == 0 {
			f.try(func() { f.refuse(Signatures, firstParameter) })
		}
		for r := range e.Signature.Results().Variables() {
			f.try(func() { f.fn.Results = append(f.fn.Results, f.entryResult(e, r)) })
		}
		f.pos = m.Decl.Names()[0].Pos()
		in := f.instantiate(m.Decl, typeArgs, token.NoPos)
		call := f.emit(ir.OpCall, f.fn.Results, args...)
		call.Str, call.Types = in.name, ownTypeArgs(in.typeParams)
		f.end(ir.OpReturn, nil, call.Results...)
	})
	e.Sources = c.sources(root, named)
	for in := range root.reached() {
		maps.Copy(e.Methods, in.late)
	}
	return e
}

// instanceOf returns the signature and type arguments of m.Instance, or reports
// what is wrong with it.
func (c *compiler) instanceOf(m *Mark) (*types.Signature, []types.Type) {
	pkg := m.Decl.Pkg
	if err := types.CheckExpr(c.prog.Fset, pkg.Types, m.pos, m.Instance, pkg.Info); err != nil {
		c.report(m.Decl.Names()[0].Pos(), Invalid, "in %s: %s", types.ExprString(m.Instance), err.(types.Error).Msg)
		return nil, nil
	}
	instance := pkg.Info.Instances[funcName(pkg.Info, m.Instance)]
	if instance.Type == nil {
		c.report(m.Decl.Names()[0].Pos(), Invalid, "%s lacks type arguments", types.ExprString(m.Instance))
		return nil, nil
	}
	for _, d := range c.references(pkg, m.Instance) {
		if !c.valid(d) {
			return nil, nil
		}
	}
	return instance.Type.(*types.Signature), slices.Collect(instance.TypeArgs.Types())
}

const firstParameter = "a kernel's first parameter says which thread it is; start with t shoal.Thread, or l shoal.Lane"

// entryArgument returns the value of the i'th parameter of e's function.
func (f *function) entryArgument(e *Entry, i int, p *types.Var) *ir.Value {
	if f.pos = p.Pos(); e.Kernel && i > 0 {
		f.screenParameter(p.Type())
	}
	t := f.irType(p.Type())
	switch {
	case !e.Kernel:
		return f.addParam(t)
	case i == 0:
		return f.thread(e, p.Type())
	case SharedElem(p.Type()) != nil:
		if shoalType(e.Signature.Params().At(0).Type()) != "Lane" {
			f.refuse(Signatures, "only a group has shared memory; take a shoal.Lane, and write //shoal:kernel group=256")
		}
		if t.Elem.HasPointers {
			f.refuse(Signatures, "shared memory cannot hold pointers, slices or strings; use arrays and indexes")
		}
		return f.op(ir.OpShared, t)
	case t.Kind != ir.KindFunc && !crossesToDevice(t):
		f.refuse(Signatures, "%s cannot be sent to a device; pass numbers, arrays, structs, "+
			"and slices of or pointers to data with no pointers, slices or strings in it", f.spell(p.Type()))
	}
	return f.addParam(t)
}

// crossesToDevice reports whether a launch can take an argument of type t.
func crossesToDevice(t *ir.Type) bool {
	switch t.Kind {
	case ir.KindSlice, ir.KindPointer:
		return !t.Elem.HasPointers
	case ir.KindArray:
		return crossesToDevice(t.Elem)
	case ir.KindStruct:
		return !slices.ContainsFunc(t.Fields, func(field *ir.Type) bool { return !crossesToDevice(field) })
	}
	return !t.HasPointers
}

func (f *function) entryResult(e *Entry, r *types.Var) *ir.Type {
	f.pos = r.Pos()
	t := f.irType(r.Type())
	if e.Kernel && t.HasPointers {
		f.refuse(Signatures, "a kernel cannot return %s, which refers to memory; return an array or an index", f.spell(r.Type()))
	}
	return t
}

// thread builds a kernel's first argument.
func (f *function) thread(e *Entry, t types.Type) *ir.Value {
	switch name := shoalType(t); {
	case name != "Thread" && name != "Lane":
		f.refuse(Signatures, firstParameter)
	case name == "Thread" && e.group != "":
		f.refuse(Signatures, "a Thread kernel has no groups; take a shoal.Lane, or remove group= from the directive")
	case name == "Lane" && e.group == "":
		f.refuse(Signatures, "a Lane kernel needs the size of its groups; write //shoal:kernel group=256")
	}
	return f.coordinates(t, ir.OpCell)
}

var dimOps = map[string]ir.Op{"Thread": ir.OpCell, "Size": ir.OpSize, "Local": ir.OpLocal, "Group": ir.OpGroup, "GroupSize": ir.OpConst}

// coordinates builds a Lane, a Thread or a Dim, whose own X, Y and Z come from op.
func (f *function) coordinates(t types.Type, op ir.Op) *ir.Value {
	converted := f.irType(t)
	var parts []*ir.Value
	for field := range t.Underlying().(*types.Struct).Fields() {
		axis := slices.Index([]string{"X", "Y", "Z"}, field.Name())
		switch inner, isDim := dimOps[field.Name()]; {
		case isDim:
			parts = append(parts, f.coordinates(field.Type(), inner))
		case axis < 0:
			parts = append(parts, f.zero(converted.Fields[len(parts)]))
		case op == ir.OpConst:
			parts = append(parts, f.int(int64(f.fn.Group[axis])))
		default:
			parts = append(parts, f.opInt(op, int64(axis), ir.I64))
		}
	}
	return f.op(ir.OpMake, converted, parts...)
}
