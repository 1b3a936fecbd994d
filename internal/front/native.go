package front

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"
	"unicode"

	"github.com/shoal/shoal/internal/ir"
)

// NativeLine returns the language and the code of a comment such as
// //shoal:wgsl return x, or "" if it is not one.
func NativeLine(comment *ast.Comment) (language, code string) {
	text, ok := strings.CutPrefix(comment.Text, directivePrefix)
	verb := text
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		verb = text[:end]
	}
	if !ok || !slices.Contains(ir.Languages, verb) {
		return "", ""
	}
	return verb, strings.TrimSpace(text[len(verb):])
}

// addNatives gives f the native bodies that stand above its declaration.
func (f *function) addNatives(doc *ast.CommentGroup) {
	if doc == nil {
		return
	}
	for _, language := range ir.Languages {
		var lines []string
		for _, comment := range doc.List {
			if l, code := NativeLine(comment); l == language {
				if lines = append(lines, code); len(lines) == 1 {
					f.pos = comment.Pos()
				}
			}
		}
		if len(lines) > 0 {
			f.try(func() { f.fn.Natives = append(f.fn.Natives, f.native(language, strings.Join(lines, "\n"))) })
		}
	}
}

func (f *function) native(language, body string) ir.Native {
	sig := f.signature()
	switch {
	case sig.Recv() != nil || sig.TypeParams() != nil:
		f.refuse(NativeBodies, "a method or a generic function cannot have a native body; give it to a plain function, and call that")
	case sig.Results().Len() == 0:
		f.refuse(NativeBodies, "a function with a native body does nothing but compute its results; give it one")
	case strings.TrimSpace(body) == "":
		f.refuse(NativeBodies, "the %s body is empty; write it after //shoal:%[1]s, on as many lines as it needs", language)
	}
	n := ir.Native{Language: language, Body: body,
		Params: f.nativeNames(language, sig.Params(), "arg"), Results: f.nativeNames(language, sig.Results(), "result")}
	all := slices.Concat(n.Params, n.Results)
	for i, name := range all {
		if slices.Contains(all[:i], name) {
			f.refuse(NativeBodies, "the native body would know two values as %s; name every parameter and result", name)
		}
	}
	return n
}

// nativeNames returns the names by which a body knows its parameters or its results.
func (f *function) nativeNames(language string, tuple *types.Tuple, unnamed string) (names []string) {
	for v := range tuple.Variables() {
		name := v.Name()
		if name == "" || name == "_" {
			if name = unnamed; tuple.Len() > 1 {
				name = fmt.Sprint(unnamed, len(names))
			}
		}
		if t := f.irType(v.Type()); t == ir.F64 && !ir.NativeTakes(language, t) {
			f.refuse(NativeBodies, "WGSL has no float64; use float32, or leave the Go body to serve there")
		} else if !ir.NativeTakes(language, t) {
			f.refuse(NativeBodies, "a native body takes and returns bools and 32- and 64-bit numbers, and not %s; pass its parts", f.spell(v.Type()))
		} else if !ir.IsNativeName(name) {
			f.refuse(NativeBodies, "a native body cannot spell %s; use ASCII letters and digits", name)
		}
		names = append(names, name)
	}
	return names
}
