package inspect

import (
	"fmt"
	"go/types"
	"slices"

	"github.com/shoal/shoal/internal/front"
	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/plan"
)

// A param is a parameter of a kernel's Call function, or a part of one.
type param struct {
	name     string
	declared types.Type
	t        *ir.Type
}

// paramsOf lists a kernel's destinations, and then its own parameters.
func paramsOf(src plan.Source, e *front.Entry) []param {
	entry := src.Module.Funcs[slices.IndexFunc(src.Module.Funcs, func(f *ir.Func) bool { return f.Name == src.Entry })]
	var params []param
	for _, t := range entry.Results {
		params = append(params, param{t: ir.SliceOf(t)})
	}
	values := entry.Body.Params
	for _, v := range slices.Collect(e.Signature.Params().Variables())[1:] {
		if front.SharedElem(v.Type()) == nil {
			params, values = append(params, param{v.Name(), v.Type(), values[0].Type.Subst(src.Types)}), values[1:]
		}
	}
	return params
}

// nameAt returns the Go expression for the scalar or slice at an offset in p.
func (p param) nameAt(offset int64) string {
	switch declared := front.Under(p.declared).(type) {
	case *types.Struct:
		i := len(p.t.Offsets) - 1
		for p.t.Offsets[i] > offset {
			i--
		}
		field := declared.Field(i)
		return param{p.name + "." + field.Name(), field.Type(), p.t.Fields[i]}.nameAt(offset - p.t.Offsets[i])
	case *types.Array:
		size := p.t.Elem.Size
		return param{fmt.Sprintf("%s[%d]", p.name, offset/size), declared.Elem(), p.t.Elem}.nameAt(offset % size)
	}
	return p.name
}

// typeArgument returns the predeclared type of this name, or nil if p cannot be it.
func typeArgument(p *types.TypeParam, name string) *ir.Type {
	named, ok := types.Universe.Lookup(name).(*types.TypeName)
	if !ok || !types.Satisfies(named.Type(), p.Underlying().(*types.Interface)) {
		return nil
	}
	return front.BasicType(named.Type())
}
