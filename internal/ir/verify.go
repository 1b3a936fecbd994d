package ir

import (
	"fmt"
	"slices"
)

// Verify checks that m is well-formed source IR. What depends on type arguments
// or on a library function's signature is checked when a kernel is linked.
func Verify(m *Module) error {
	v := &verifier{dialect: inSource, untrusted: m.Untrusted, valid: map[*Type]bool{}, funcs: map[string]*Func{}, globals: map[string]*Global{}}
	for _, g := range m.Globals {
		if g.Type.Generic || !v.validType(g.Type) || g.Type.HasPointers || int64(len(g.Data)) != g.Type.Size {
			return fmt.Errorf("global %q: %d bytes are no constant of type %s", g.Name, len(g.Data), g.Type)
		}
		if v.globals[g.Name] != nil {
			return fmt.Errorf("global %q is defined twice", g.Name)
		}
		v.globals[g.Name] = g
	}
	for _, f := range m.Funcs {
		if v.funcs[f.Name] != nil {
			return fmt.Errorf("func %q is defined twice", f.Name)
		}
		v.funcs[f.Name] = f
	}
	for _, f := range m.Funcs {
		if err := v.function(f); err != nil {
			return err
		}
	}
	return nil
}

// VerifyKernel checks that f is well-formed kernel IR.
func VerifyKernel(f *Func) error { return (&verifier{dialect: inKernel}).function(f) }

type verifier struct {
	dialect   opFlags
	untrusted bool
	valid     map[*Type]bool // in any function
	funcs     map[string]*Func
	globals   map[string]*Global

	f         *Func
	visible   map[*Value]bool
	enclosing map[*Instr]bool
}

func (v *verifier) function(f *Func) error {
	v.f, v.visible, v.enclosing = f, map[*Value]bool{}, map[*Instr]bool{}
	if !v.validTypes(f.Results) {
		return fmt.Errorf("func %q: bad result type", f.Name)
	}
	for _, n := range f.Natives {
		if !n.fits(TypesOf(f.Body.Params), f.Results) {
			return fmt.Errorf("func %q: its %q body does not fit its signature", f.Name, n.Language)
		}
	}
	if err := v.region(f.Body); err != nil {
		return fmt.Errorf("func %q: %w", f.Name, err)
	}
	return nil
}

func (v *verifier) region(r *Region) error {
	if len(r.Instrs) == 0 || !v.validTypes(TypesOf(r.Params)) {
		return fmt.Errorf("a region is empty or has a bad parameter")
	}
	defined := slices.Clone(r.Params)
	for _, p := range r.Params {
		v.visible[p] = true
	}
	for i, in := range r.Instrs {
		if problem := v.instr(in, i == len(r.Instrs)-1); problem != "" {
			return fmt.Errorf("(%s) = %s #%d %q (%s) @%s: %s", typeList(TypesOf(in.Results)),
				in.Op, in.Int, in.Str, typeList(TypesOf(in.Args)), in.Pos, problem)
		}
		v.enclosing[in] = true
		for _, sub := range in.Regions {
			if err := v.region(sub); err != nil {
				return err
			}
		}
		delete(v.enclosing, in)
		for _, result := range in.Results {
			v.visible[result] = true
		}
		defined = append(defined, in.Results...)
	}
	for _, value := range defined {
		delete(v.visible, value)
	}
	return nil
}

// instr returns what is wrong with in, if anything.
func (v *verifier) instr(in *Instr, last bool) string {
	info := opTable[in.Op]
	regions := 0
	switch in.Op {
	case OpIf:
		regions = 2
	case OpBlock, OpLoop, OpFor:
		regions = 1
	}
	switch {
	case info.flags&v.dialect == 0, in.Hints != 0 && v.dialect == inSource:
		return "not an op of this dialect"
	case in.Op.IsJump() != last:
		return "a region must end in a jump, and hold no other"
	case info.args != variadic && len(in.Args) != info.args:
		return "wrong number of operands"
	case len(in.Regions) != regions:
		return "wrong number of regions"
	case slices.ContainsFunc(in.Args, func(a *Value) bool { return !v.visible[a] }):
		return "an operand is not visible here"
	case slices.ContainsFunc(in.Results, func(r *Value) bool { return r.Def != in || v.visible[r] }):
		return "a result belongs to another instruction"
	case (in.Op == OpExit || in.Op == OpContinue) && !v.enclosing[in.Target]:
		return "the target does not enclose the jump"
	case in.Target != nil && in.Op != OpExit && in.Op != OpContinue, in.Mem != nil && in.Op != OpMem:
		return "the op takes no target or memory"
	case !v.validTypes(TypesOf(in.Results)) || !v.validTypes(in.Types):
		return "a type is not allowed here"
	case !v.wellTyped(in, TypesOf(in.Args), TypesOf(in.Results)):
		return "the types do not fit the op"
	}
	return ""
}

func (v *verifier) validTypes(list []*Type) bool {
	return !slices.ContainsFunc(list, func(t *Type) bool { return !v.validType(t) })
}

func (v *verifier) validType(t *Type) bool {
	switch {
	case v.dialect == inKernel:
		return t.IsScalar()
	case t.Kind == KindParam:
		return t.Len < int64(v.f.TypeParams)
	case v.valid[t]:
		return true
	case t == Ref, v.untrusted && t.Size >= maxUntrustedSize,
		t.Elem != nil && !v.validType(t.Elem), !v.validTypes(t.Fields), !v.validTypes(t.Results):
		return false
	}
	if v.valid != nil {
		v.valid[t] = !t.Generic
	}
	return true
}
