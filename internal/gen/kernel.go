package gen

import (
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/shoal/shoal/internal/front"
)

// A param is a parameter of fCall, and a field of the struct that holds them.
type param struct {
	name, field string
	typ         string // the field's
	elem        string // of a slice, which is passed as a Mem
	isFunc      bool
}

// An operand is what a kernel is passed after its Thread or Lane.
type operand struct {
	shared string // the type of a shared variable, or else
	param  int    // an index of fCall's parameters
}

// A kernel is an entry with all that its generated code spells out.
type kernel struct {
	*front.Entry
	typeParams, typeArgs []string
	params               []param // the destinations first
	operands             []operand
	decl, args           string // the names of its Decl and its struct
	locals               scope
}

func (w *writer) kernel(e *front.Entry) {
	k := &kernel{Entry: e, decl: w.scope.fresh("shoalDecl_" + e.Name()), args: w.scope.fresh("shoalArgs_" + e.Name())}
	w.use(front.ShoalPath, "shoal")
	k.typeParams, k.typeArgs = w.typeParams(e)
	w.describe(k)
	w.callFunc(k)
	w.printf("\nvar %s = %s\n", k.decl, w.decl(e))
	w.printf("\ntype %s%s struct {\n", k.args, brackets(k.typeParams))
	for _, name := range k.typeArgs {
		w.printf("_ [0]*%s\n", name)
	}
	for _, p := range k.params {
		w.printf("%s %s\n", p.field, p.typ)
	}
	w.printf("}\n")
	w.runMethod(k)
}

// describe fills in k's parameters, and then the scope of its functions.
func (w *writer) describe(k *kernel) {
	own := scope{}
	for v := range k.Signature.Params().Variables() {
		own[v.Name()] = true
	}
	for _, name := range k.typeArgs {
		own[name] = true
	}
	results := k.Signature.Results()
	for i := range results.Len() {
		name := results.At(i).Name()
		if name == "" || name == "_" {
			if name = "out"; results.Len() > 1 {
				name = fmt.Sprint("out", i)
			}
		}
		elem := w.spell(results.At(i).Type())
		k.params = append(k.params, param{name: own.fresh(name), typ: "[]" + elem, elem: elem})
		k.params[i].field = k.params[i].name
	}
	for _, v := range slices.Collect(k.Signature.Params().Variables())[1:] {
		if front.SharedElem(v.Type()) != nil {
			k.operands = append(k.operands, operand{shared: w.spell(front.Under(v.Type()).(*types.Pointer).Elem())})
			continue
		}
		p := param{name: v.Name(), typ: w.spell(v.Type())}
		if p.name == "" || p.name == "_" {
			p.name = own.fresh("arg")
		}
		switch t := front.Under(v.Type()).(type) {
		case *types.Slice:
			if w.canSpell(t.Elem()) { // or else only the slice itself can be given
				p.elem = w.spell(t.Elem())
			}
		case *types.Signature:
			if p.isFunc = true; w.canSpell(t) {
				p.typ = w.funcType(t)
			}
		}
		p.field = p.name
		k.params, k.operands = append(k.params, p), append(k.operands, operand{param: len(k.params)})
	}
	for i := range k.params {
		if k.params[i].field == "Run" { // the struct's method
			k.params[i].field = own.fresh("Run")
		}
	}
	k.locals = maps.Clone(w.scope)
	maps.Copy(k.locals, own)
}

func (w *writer) callFunc(k *kernel) {
	shoal, locals := w.use(front.ShoalPath, "shoal"), maps.Clone(k.locals)
	typeParams := slices.Clone(k.typeParams)
	var params []string
	for _, p := range k.params {
		t := p.typ
		if p.isFunc {
			t = fmt.Sprintf("%s.Func[%s]", shoal, t)
		} else if p.elem != "" {
			initial, _ := utf8.DecodeRuneInString(p.name)
			if initial = unicode.ToUpper(initial); !unicode.IsUpper(initial) {
				initial = 'M'
			}
			t = locals.fresh(string(initial))
			constraint := fmt.Sprintf(" %s.Mem[%s]", shoal, p.elem)
			if last := len(typeParams) - 1; last >= 0 {
				typeParams[last] = strings.TrimSuffix(typeParams[last], constraint) // shared with this one
			}
			typeParams = append(typeParams, t+constraint)
		}
		params = append(params, p.name+" "+t)
	}
	c := locals.fresh("c")
	w.printf("\n// %s binds the kernel %s to its arguments, ready to launch.\n", publicName(k.Entry), k.Name())
	w.printf("func %s%s(%s) %s.Call {\n", publicName(k.Entry), brackets(typeParams), strings.Join(params, ", "), shoal)
	w.printf("%s := %s.NewCall[%s%s](%s)\n", c, w.impl, k.args, brackets(k.typeArgs), k.decl)
	for _, p := range k.params {
		switch {
		case p.isFunc:
			w.printf("%s.SetFunc(%s, &%[2]s.Args.%s, %s)\n", w.impl, c, p.field, p.name)
		case p.elem != "":
			w.printf("%s.SetMem(%s, &%[2]s.Args.%s, %s)\n", w.impl, c, p.field, p.name)
		default:
			w.printf("%s.Args.%s = %s\n", c, p.field, p.name)
		}
	}
	w.printf("return %s.Call()\n}\n", c)
}

// runMethod writes the method by which the go device calls the kernel.
func (w *writer) runMethod(k *kernel) {
	args, work := k.locals.fresh("args"), k.locals.fresh("work")
	w.printf("\nfunc (%s *%s%s) Run(%s *%s.Work) {\n", args, k.args, brackets(k.typeArgs), work, w.impl)
	operands := ""
	for _, operand := range k.operands {
		if operand.shared != "" {
			name := k.locals.fresh("shared")
			w.printf("%s := &%s{}\n", name, operand.shared)
			operands += ", " + name
		} else {
			operands += ", " + args + "." + k.params[operand.param].field
		}
	}
	if k.Signature.Variadic() {
		operands += "..."
	}
	call := func(thread string) string { return k.Name() + brackets(k.typeArgs) + "(" + thread + operands + ")" }
	destinations := func(cell string) string {
		var list []string
		for _, p := range k.params[:k.Signature.Results().Len()] {
			list = append(list, fmt.Sprintf("%s.%s[%s]", args, p.field, cell))
		}
		return strings.Join(list, ", ")
	}

	if k.Group == [3]int{} {
		x, end := k.locals.fresh("x"), k.locals.fresh("end")
		w.printf("for %s, %s := %s.Row(); %[1]s < %[2]s; %[1]s++ {\n", x, end, work)
		if k.Signature.Results().Len() > 0 {
			w.printf("%s = ", destinations(work+".Cell("+x+")"))
		}
		w.printf("%s\n}\n}\n", call(work+".Thread("+x+")"))
		return
	}
	lane, cell := k.locals.fresh("lane"), k.locals.fresh("cell")
	w.printf("%s.Group(func(%s %s.Lane, %s int) {\n", work, lane, w.use(front.ShoalPath, "shoal"), cell)
	var results []string
	for range k.Signature.Results().Len() {
		results = append(results, k.locals.fresh("result"))
	}
	if list := strings.Join(results, ", "); list != "" {
		w.printf("%s := %s\nif %s >= 0 {\n%s = %[1]s\n}\n", list, call(lane), cell, destinations(cell))
	} else {
		w.printf("%s\n", call(lane))
	}
	w.printf("})\n}\n")
}
