package dynamic

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/shoal/shoal/dynamic/saved"
	"github.com/shoal/shoal/internal/builtin"
	"github.com/shoal/shoal/internal/front"
	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/opt"
	"github.com/shoal/shoal/internal/savefile"
)

// A Kernel is a compiled kernel. Its Save method gives what [saved.Load] takes, in
// a program that need not import this package.
type Kernel = saved.Kernel

// ErrArgument is the error of Kernel.Call for arguments that do not fit.
var ErrArgument = saved.ErrArgument

// ErrNoKernel is the error for a name that picks out no kernel of a program.
var ErrNoKernel = errors.New("no such kernel")

// Packages lists the import paths that text can use.
func Packages() []string { return slices.Clone(builtin.Paths) }

// Compile compiles a text that holds one kernel, and whatever that uses. Errors and
// faults call the text "kernel.go".
func Compile(text string) (*Kernel, error) {
	var p Program
	if err := p.Add("kernel.go", text); err != nil {
		return nil, err
	}
	return p.Compile("")
}

// Compile compiles the kernel with this name, or the only one if the name is empty.
// A generic kernel's name has its type arguments, as in "add[float32]". The error
// is [Errors] or [ErrNoKernel].
func (p *Program) Compile(name string) (k *Kernel, err error) {
	defer func() {
		if r := recover(); r != nil {
			k, err = nil, fmt.Errorf("shoal: compiling %q: internal error, please report it: %v", name, r)
		}
	}()
	b := newBuild()
	if err := b.load(p.snapshot()); err != nil {
		return nil, err
	}
	mark, err := b.find(name)
	if err != nil {
		return nil, err
	}
	session, err := front.NewSession(b.prog, []*front.Mark{mark})
	if err != nil {
		return nil, err
	}
	module, entries, err := session.Compile([]*front.Mark{mark})
	if refusals, ok := errors.AsType[front.Refusals](err); ok {
		return nil, fromRefusals(b.explainImports(refusals))
	} else if err != nil {
		return nil, fmt.Errorf("shoal: compiling %s: %w", mark.Name(), err)
	}
	file := savefile.Kernel{Name: mark.Name(), Entry: mark.Name(), IR: ir.Print(module)}
	if mark.Instance != nil {
		file.Name = types.ExprString(mark.Instance)
	}
	if file.Params, err = b.params(entries[0]); err != nil {
		return nil, err
	}
	// Every kernel goes through its saved form, so saving one can lose nothing.
	k, err = saved.Load(file.Encode(), saved.AllowNative()) // Add has seen to that
	if r, ok := errors.AsType[*opt.Refusal](err); ok {
		return nil, fromRefusals(front.Refusals{entries[0].Refusal(session, r.Msg, r.Pos, r.Calls)})
	}
	return k, err
}

func (b build) load(sources []*source, names map[string]*declared) error {
	var files []*ast.File
	for _, s := range sources {
		file, err := b.parse(s)
		if err != nil {
			return err
		}
		if files = append(files, file.Syntax); s.bare {
			importAll(file.Syntax, names)
		}
	}
	return b.checkExpansion(files)
}

func importName(spec *ast.ImportSpec) string {
	if spec.Name != nil {
		return spec.Name.Name
	}
	imported, _ := strconv.Unquote(spec.Path.Value) // it has been parsed
	return path.Base(imported)
}

// importAll has a file import each built-in package whose name is free.
func importAll(file *ast.File, names map[string]*declared) {
	for _, imported := range builtin.Paths {
		name := path.Base(imported)
		if names[name] == nil && !slices.ContainsFunc(file.Imports, func(spec *ast.ImportSpec) bool { return importName(spec) == name }) {
			file.Imports = append(file.Imports, &ast.ImportSpec{Path: &ast.BasicLit{ValuePos: file.Package, Kind: token.STRING, Value: strconv.Quote(imported)}})
		}
	}
}

// explainImports rewords the errors that come of importing a package which is not
// built in. As with shoal gen, that matters only where a kernel reaches it.
func (b build) explainImports(refusals front.Refusals) front.Refusals {
	absent := map[string]string{}
	for _, key := range b.pkg.GoFiles {
		for _, spec := range b.prog.Read(key).Syntax.Imports {
			if imported, _ := strconv.Unquote(spec.Path.Value); b.pkg.Imports[imported] == nil {
				absent["undefined: "+importName(spec)] = imported
			}
		}
	}
	for i, r := range refusals {
		if imported, ok := absent[r.Msg]; ok {
			refusals[i].Msg = fmt.Sprintf("the package %s is not built in; add the text of what you need from it, or use %s", imported, strings.Join(builtin.Paths, ", "))
		}
	}
	return refusals
}

// find returns the kernel that a name given to Compile stands for.
func (b build) find(name string) (*front.Mark, error) {
	marks, err := b.marks()
	if err != nil {
		return nil, err
	}
	marks = slices.DeleteFunc(marks, func(m *front.Mark) bool { return !m.Kernel })
	var names []string
	for _, m := range marks {
		names = append(names, m.Name())
	}
	bare, _, instantiated := strings.Cut(name, "[")
	i := slices.Index(names, bare)
	switch {
	case len(marks) == 0:
		return nil, fmt.Errorf("shoal: %w: no function has //shoal:kernel directly above it", ErrNoKernel)
	case name == "" && len(marks) == 1:
		i = 0
	case i < 0:
		return nil, fmt.Errorf("shoal: %w: %q is not one of %s", ErrNoKernel, name, strings.Join(names, ", "))
	}
	m := marks[i]
	if instantiated && len(name) <= maxDepth {
		e, err := parser.ParseExprFrom(b.prog.Fset, "", name, parser.SkipObjectResolution)
		if err == nil && instantiates(e) {
			m.Instance = e
		}
	}
	if m.Instance == nil && instantiated {
		return nil, fmt.Errorf("shoal: %w: %q is not a name with type arguments", ErrNoKernel, name)
	} else if m.Instance == nil && m.Decl.Node.(*ast.FuncDecl).Type.TypeParams != nil {
		return nil, fmt.Errorf("shoal: %w: %s is generic: give its type arguments, as in \"%[2]s[float32]\"", ErrNoKernel, m.Name())
	}
	return m, nil
}

// instantiates reports whether e is a name and one list in brackets.
func instantiates(e ast.Expr) bool {
	var generic ast.Expr
	switch e := e.(type) {
	case *ast.IndexExpr:
		generic = e.X
	case *ast.IndexListExpr:
		generic = e.X
	}
	_, ok := generic.(*ast.Ident)
	return ok
}
