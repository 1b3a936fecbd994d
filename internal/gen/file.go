package gen

import (
	"fmt"
	"go/format"
	"go/types"
	"path/filepath"
	"strings"

	"github.com/shoal/shoal/internal/front"
	"github.com/shoal/shoal/internal/front/load"
	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/stale"
)

// A writer builds one generated file.
type writer struct {
	imports
	prog     *load.Program
	body     strings.Builder
	dir      string
	impl     string // the name of package shoalimpl
	file     string // the variable that holds the IR
	manifest stale.Manifest
}

func (w *writer) printf(format string, args ...any) { fmt.Fprintf(&w.body, format, args...) }

// generate compiles out's kernels and returns its content.
func generate(prog *load.Program, session *front.Session, out *output) ([]byte, error) {
	module, entries, err := compile(session, out.marks)
	if err != nil {
		return nil, err
	}
	declared, err := packageNames(prog, out.pkg)
	if err != nil {
		return nil, err
	}
	var refusals front.Refusals
	for _, e := range entries {
		if pos := declared[publicName(e)]; pos.IsValid() {
			refusals = append(refusals, front.Refusal{Reason: front.Directives, Pos: prog.Fset.Position(pos),
				Msg: fmt.Sprintf("%s is the name that shoal gen gives to %s; rename one of them", publicName(e), e.Name())})
		}
	}
	if len(refusals) > 0 {
		return nil, refusals
	}

	w := &writer{prog: prog, dir: filepath.Dir(out.path)}
	w.imports = imports{self: out.pkg.Types, scope: scope{}, names: map[string]string{}, usual: map[string]string{}}
	for name := range declared {
		w.scope[name] = true
	}
	for _, e := range entries {
		w.reserve(e)
	}
	return w.write(out, module, entries)
}

// publicName returns the name that e's users call.
func publicName(e *front.Entry) string {
	if e.Kernel {
		return e.Name() + "Call"
	}
	return e.Name() + "Func"
}

// reserve keeps the generated file's own names clear of e's.
func (w *writer) reserve(e *front.Entry) {
	w.scope[publicName(e)] = true
	for p := range e.Signature.Params().Variables() {
		w.scope[p.Name()] = true
	}
	for r := range e.Signature.Results().Variables() {
		w.scope[r.Name()] = true
	}
	for p := range e.Signature.TypeParams().TypeParams() {
		w.scope[p.Obj().Name()] = true
	}
}

func (w *writer) write(out *output, module *ir.Module, entries []*front.Entry) ([]byte, error) {
	w.impl = w.use(front.ShoalPath+"/shoalimpl", "shoalimpl")
	// A package's generated files must not share a name for their IR.
	if w.file = "shoalFile"; filepath.Base(out.path) != stem+".go" {
		w.file += "_" + strings.ReplaceAll(entries[0].Name(), ".", "_")
	}
	w.file = w.scope.fresh(w.file)

	for _, e := range entries {
		if e.Kernel {
			w.kernel(e)
		} else if receiver := e.Signature.Recv(); receiver != nil {
			w.printf("\n// Generic kernels may call %s.\n", e.Name())
			w.printf("var _ = %s.NewMethod[%s](%s, %q)\n", w.impl, w.spell(receiver.Type()), w.decl(e), e.Decl.Names()[0].Name)
		} else {
			w.deviceFunc(e)
		}
	}
	w.layouts(entries)
	version := module.Version()
	w.printf("\n// This file needs a release of Shoal that runs version %d.\nconst (\n", version)
	w.printf("_ = %[1]s.EnforceVersion(%[2]d - %[1]s.MinVersion)\n_ = %[1]s.EnforceVersion(%[1]s.MaxVersion - %[2]d)\n)\n", w.impl, version)
	w.printf("\nvar %s = %s.NewFile(%s, %s)\n", w.file, w.impl, raw(ir.Print(module)), raw(w.manifest.String()))

	src := fmt.Sprintf("%s\n\n%s\n\npackage %s\n\n%s%s", header, out.build, out.pkg.Name, w.declaration(), &w.body)
	formatted, err := format.Source([]byte(src))
	if err != nil {
		return nil, fmt.Errorf("internal compiler error: %s: %w", out.path, err)
	}
	return formatted, nil
}

// raw returns text as a raw string. The text has backquotes only inside its own
// quoted strings, where an escape means the same.
func raw(text string) string { return "`" + strings.ReplaceAll(text, "`", `\x60`) + "`" }

// decl returns the expression for e's shoalimpl.Decl.
func (w *writer) decl(e *front.Entry) string {
	var sources []stale.Source
	for _, d := range e.Sources {
		path := "" // where another module lies differs between machines
		if d.Pkg.Module == e.Decl.Pkg.Module {
			path, _ = filepath.Rel(w.dir, d.File.Path)
		}
		source := stale.Source{File: front.FileName(d), Path: filepath.ToSlash(path), Src: d.File.Src}
		if d.IsVariable() {
			siblings, _ := w.prog.Siblings(d.Pkg) // compiling the variable has read them
			for _, file := range siblings {
				source.Package = append(source.Package, file.Src)
			}
		}
		for _, id := range d.Names() {
			if source.Name = strings.TrimPrefix(d.Receiver()+"."+id.Name, "."); id.Name != "_" {
				sources = append(sources, source)
			}
		}
	}
	return fmt.Sprintf("%s.Decl(%q, %[2]q, %q)", w.file, e.Name(), w.manifest.Add(sources))
}

// typeParams returns e's type parameters as they are declared, and their names.
func (w *writer) typeParams(e *front.Entry) (declared, names []string) {
	for p := range e.Signature.TypeParams().TypeParams() {
		name := p.Obj().Name()
		if name == "_" {
			name = w.scope.fresh("T")
		}
		declared, names = append(declared, name+" "+w.spell(p.Constraint())), append(names, name)
	}
	return declared, names
}

// brackets returns a list of type parameters or arguments, which may be empty.
func brackets(list []string) string {
	if len(list) == 0 {
		return ""
	}
	return "[" + strings.Join(list, ", ") + ",]" // gofmt keeps the comma only where it is needed
}

// funcType returns sig without its parameters' names and its type parameters.
func (w *writer) funcType(sig *types.Signature) string {
	unnamed := func(tuple *types.Tuple) *types.Tuple {
		var vars []*types.Var
		for v := range tuple.Variables() {
			vars = append(vars, types.NewParam(v.Pos(), v.Pkg(), "", v.Type()))
		}
		return types.NewTuple(vars...)
	}
	return w.spell(types.NewSignatureType(nil, nil, nil, unnamed(sig.Params()), unnamed(sig.Results()), sig.Variadic()))
}

func (w *writer) deviceFunc(e *front.Entry) {
	declared, names := w.typeParams(e)
	w.printf("\n// %s is %s as a device function, for a kernel's func parameter.\n", publicName(e), e.Name())
	if len(names) == 0 {
		w.printf("var %s = %s.NewFunc(%s, %s)\n", publicName(e), w.impl, w.decl(e), e.Name())
		return
	}
	decl := w.scope.fresh("shoalDecl_" + e.Name())
	w.printf("func %s%s() %s.Func[%s] {\n", publicName(e), brackets(declared), w.use(front.ShoalPath, "shoal"), w.funcType(e.Signature))
	w.printf("return %s.NewFunc(%s, %s%s", w.impl, decl, e.Name(), brackets(names))
	for _, name := range names {
		w.printf(", %s.TypeFor[%s]()", w.use("reflect", "reflect"), name)
	}
	w.printf(")\n}\n\nvar %s = %s\n", decl, w.decl(e))
}
