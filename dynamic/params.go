package dynamic

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/shoal/shoal/internal/front"
	"github.com/shoal/shoal/internal/savefile"
)

// params describes what a generated fCall would take.
func (b build) params(e *front.Entry) (params []savefile.Param, err error) {
	add := func(v *types.Var, t types.Type, unnamed string) {
		p := savefile.Param{Name: v.Name(), Type: spell(t), Fields: appendFields(nil, t)}
		if p.Name == "" || p.Name == "_" {
			p.Name = unnamed
		}
		params = append(params, p)
	}
	results := e.Signature.Results()
	for r := range results.Variables() {
		if unnamed := "out"; results.Len() == 1 {
			add(r, types.NewSlice(r.Type()), unnamed)
		} else {
			add(r, types.NewSlice(r.Type()), fmt.Sprint(unnamed, len(params)))
		}
	}
	for _, v := range slices.Collect(e.Signature.Params().Variables())[1:] {
		if _, isFunc := v.Type().Underlying().(*types.Signature); isFunc {
			return nil, errorAt(b.position(v.Pos()), "a kernel that is compiled at run time takes no func; call a helper by name, and Replace that")
		}
		if front.SharedElem(v.Type()) == nil {
			add(v, v.Type(), "arg")
		}
	}
	return params, nil
}

// spell writes t for a host, which knows none of the text's own types.
func spell(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Pointer:
		return "*" + spell(t.Elem())
	case *types.Slice:
		return "[]" + spell(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), spell(t.Elem()))
	case *types.Struct:
		var fields []string
		for field := range t.Fields() {
			fields = append(fields, field.Name()+" "+spell(field.Type()))
		}
		return "struct{" + strings.Join(fields, "; ") + "}"
	case *types.Named:
		if t.Obj().Pkg().Path() == "main" {
			return spell(t.Underlying())
		}
		name := t.Obj().Pkg().Name() + "." + t.Obj().Name()
		var args []string
		for arg := range t.TypeArgs().Types() {
			args = append(args, spell(arg))
		}
		if len(args) > 0 {
			name += "[" + strings.Join(args, ", ") + "]"
		}
		return name
	}
	return t.String()
}

func appendFields(names []string, t types.Type) []string {
	switch t := t.Underlying().(type) {
	case interface{ Elem() types.Type }:
		return appendFields(names, t.Elem())
	case *types.Struct:
		for field := range t.Fields() {
			names = append(names, field.Name())
		}
		for field := range t.Fields() {
			names = appendFields(names, field.Type())
		}
	}
	return names
}
