package gen

import (
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/shoal/shoal/internal/front"
	"golang.org/x/tools/go/types/typeutil"
)

var sizes = types.SizesFor("gc", "amd64")

// A layoutWriter asserts the sizes and offsets that the IR assumes.
type layoutWriter struct {
	*writer
	text       strings.Builder
	seen       typeutil.Map
	same, wide string // the names of an array of one element, and of 1 on 64-bit machines
	v          string // of the variable that is measured
}

// layouts makes the generated file fail to compile once a type that crosses to
// the device has changed shape.
func (w *writer) layouts(entries []*front.Entry) {
	locals := maps.Clone(w.scope)
	l := &layoutWriter{writer: w, same: locals.fresh("same"), wide: locals.fresh("is64Bit"), v: locals.fresh("v")}
	for _, e := range entries {
		for i := range e.Signature.Params().Len() {
			if t := e.Signature.Params().At(i).Type(); front.SharedElem(t) == nil && (i > 0 || !e.Kernel) {
				l.root(t)
			}
		}
		for r := range e.Signature.Results().Variables() {
			l.root(r.Type())
		}
	}
	if l.text.Len() > 0 {
		w.printf("\n// An index out of range below means that a type has changed: run go generate.\nfunc _() {\n")
		w.printf("var %s [1]struct{}\nconst %s = int(%s.Sizeof(uintptr(0))) / 8\n%s}\n", l.same, l.wide, w.use("unsafe", "unsafe"), &l.text)
	}
}

// root asserts the layout of a type that a signature spells out.
func (l *layoutWriter) root(t types.Type) {
	switch t := t.(type) {
	case interface{ Elem() types.Type }:
		l.root(t.Elem())
	case *types.Named, *types.Alias, *types.Struct:
		if _, isBasic := types.Unalias(t).(*types.Basic); !isBasic && !front.IsGeneric(t) && l.seen.At(t) == nil {
			fmt.Fprintf(&l.text, "{\nvar %s %s\n", l.v, l.spell(t))
			l.value(l.v, t)
			l.text.WriteString("}\n")
		}
	}
}

// value asserts the layout of expr and its parts. The names of their types may be
// private to another package.
func (l *layoutWriter) value(expr string, t types.Type) {
	if _, isBasic := types.Unalias(t).(*types.Basic); isBasic || l.seen.Set(t, true) != nil {
		return
	}
	l.assert("Sizeof", expr, sizes.Sizeof(t))
	switch t := t.Underlying().(type) {
	case *types.Pointer:
		l.value("(*"+expr+")", t.Elem())
	case *types.Slice:
		l.value(expr+"[0]", t.Elem())
	case *types.Array:
		if t.Len() > 0 {
			l.value(expr+"[0]", t.Elem())
		}
	case *types.Struct:
		fields := slices.Collect(t.Fields())
		for i, offset := range sizes.Offsetsof(fields) {
			if f := fields[i]; f.Name() != "_" && (f.Exported() || f.Pkg() == l.self) {
				l.assert("Offsetof", expr+"."+f.Name(), offset)
				l.value(expr+"."+f.Name(), f.Type())
			}
		}
	}
}

func (l *layoutWriter) assert(measure, expr string, want int64) {
	fmt.Fprintf(&l.text, "_ = %s[%s*(int(%s.%s(%s))-%d)]\n", l.same, l.wide, l.use("unsafe", "unsafe"), measure, expr, want)
}
