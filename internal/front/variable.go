package front

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shoal/shoal/internal/front/load"
	"github.com/shoal/shoal/internal/ir"
)

// packageVar returns a package variable, which must be as good as a constant.
func (f *function) packageVar(v *types.Var) operand {
	t := f.irType(v.Type())
	if t.Size == 0 { // such as binary.LittleEndian
		return operand{v: f.zero(t)}
	}
	d := f.prog.DeclOf(v)
	why, known := f.variables[v]
	if !known {
		why = f.whyVariable(d, v)
		f.variables[v] = why
	}
	if why != "" {
		f.refuse(Variables, "a kernel cannot use the package variable %s, since %s", v.Name(), why)
	}
	name, init, info := d.Pkg.Path+"."+v.Name(), initialiser(d, v), d.Pkg.Info
	lit, _ := ast.Unparen(init).(*ast.CompositeLit)
	switch {
	case !t.HasPointers:
		return at(f.global(v, name, t, info, init))
	case init == nil:
		return operand{v: f.zero(t)}
	case t.Kind == ir.KindSlice && !t.Elem.HasPointers && lit != nil:
		return operand{v: f.whole(f.global(v, name, backing(info, lit, t), info, lit))}
	}
	// Constant memory holds no strings or slices, so the value is built in place.
	outer, pos := f.instance, f.pos
	defer func() { f.instance, f.pos = outer, pos }()
	f.instance = f.newInstance(d, nil)
	return operand{v: f.valueAs(init, t)}
}

// initialiser returns the expression that gives v its value, or nil.
func initialiser(d *load.Decl, v *types.Var) ast.Expr {
	spec := d.Node.(*ast.ValueSpec)
	if len(spec.Values) == 0 {
		return nil
	}
	i := slices.IndexFunc(spec.Names, func(id *ast.Ident) bool { return id.Name == v.Name() })
	return spec.Values[min(i, len(spec.Values)-1)]
}

// whyVariable returns what keeps v from being a constant, or "".
func (s *Session) whyVariable(d *load.Decl, v *types.Var) string {
	init := initialiser(d, v)
	switch {
	case init != nil && !isConstant(d.Pkg.Info, init):
		return "its initialiser is not constant"
	case s.library:
		return "" // the library takes its tables' addresses, but only reads them
	case init == nil && d.Pkg.Module == "", bytes.Contains(d.File.Src, []byte("//go:linkname "+v.Name())):
		return "the runtime may set it"
	case init == nil && bytes.Contains(d.File.Src, []byte("//go:embed")):
		return "the go command may set it"
	case v.Exported() && d.Pkg.Name != "main" && !strings.HasSuffix(d.File.Path, "_test.go"):
		return "it is exported, so any package can assign it"
	}
	m, err := s.mentionsIn(d.Pkg)
	if err != nil {
		return err.Error()
	}
	if pos, how := s.findChange(v, m); pos.IsValid() {
		p := s.prog.Fset.Position(pos)
		return fmt.Sprintf("%s:%d:%d %s", filepath.Base(p.Filename), p.Line, p.Column, how)
	}
	return ""
}

// mentions lists, by name, where the files of any build of a package use one of
// its package variables.
type mentions map[string][]mention

type mention struct {
	id      *ast.Ident
	around  *ancestor
	outside bool // in the external test package
}

type ancestor struct {
	ast.Node
	parent *ancestor
}

func (s *Session) mentionsIn(pkg *load.Package) (mentions, error) {
	if m := s.mentions[pkg]; m != nil {
		return m, nil
	}
	files, err := s.prog.Siblings(pkg)
	if err != nil {
		return nil, err
	}
	var own, external []*ast.File
	for _, file := range files {
		if s.prog.Parse(file); file.Syntax != nil && file.Syntax.Name.Name == pkg.Name {
			own = append(own, file.Syntax)
		} else if file.Syntax != nil && file.Syntax.Name.Name == pkg.Name+"_test" {
			external = append(external, file.Syntax)
		}
	}
	// The files may not belong in one build, and their imports are not loaded.
	// Checking them still tells which names are local.
	info := &types.Info{Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}}
	config := types.Config{Error: func(error) {}}
	checked, _ := config.Check(pkg.Path, s.prog.Fset, own, info)
	m := mentions{}
	for i, file := range slices.Concat(external, own) {
		var around *ancestor
		ast.Inspect(file, func(n ast.Node) bool {
			id, _ := n.(*ast.Ident)
			switch outside := i < len(external); {
			case n == nil:
				around = around.parent
			case id == nil:
				around = &ancestor{n, around}
			case outside && id.IsExported(), !outside && info.Defs[id] == nil && (info.Uses[id] == nil || info.Uses[id].Parent() == checked.Scope()):
				m[id.Name] = append(m[id.Name], mention{id, around, outside})
			}
			return id == nil
		})
	}
	s.mentions[pkg] = m
	return m, nil
}

// findChange looks for code that could change v.
func (s *Session) findChange(v *types.Var, m mentions) (pos token.Pos, how string) {
	for _, use := range m[v.Name()] {
		if use.outside {
			return use.id.Pos(), "may change it from outside the package"
		} else if how := s.change(v, use.id, use.around); how != "" {
			return use.id.Pos(), how
		}
	}
	return token.NoPos, ""
}

// change says how a use of v, in the nodes around it, could change it.
func (s *Session) change(v *types.Var, e ast.Expr, around *ancestor) string {
	const assigns, aliases = "assigns it", "makes an alias of it"
	t := v.Type()
	for ; around != nil; around = around.parent {
		switch parent := around.Node.(type) {
		case *ast.ParenExpr:
			e = parent
			continue
		case *ast.StarExpr:
			e = parent
			t, _ = pointee(t)
			continue
		case *ast.IndexExpr:
			if parent.X == e {
				e, t = parent, elementType(t)
				continue
			}
		case *ast.SliceExpr:
			if parent.X == e {
				if e = parent; !is[*types.Basic](t) {
					t = types.NewSlice(elementType(t))
				}
				continue
			}
		case *ast.SelectorExpr:
			if parent.X != e {
				return "" // a field or method of the same name
			}
			obj, _, _ := types.LookupFieldOrMethod(t, false, v.Pkg(), parent.Sel.Name)
			if field, ok := obj.(*types.Var); ok {
				e, t = parent, field.Type()
				continue
			}
			if obj == nil && !s.hasValueMethod(t, parent.Sel.Name) {
				return aliases
			}
		case *ast.AssignStmt:
			if slices.Contains(parent.Lhs, e) {
				return assigns
			}
		case *ast.IncDecStmt:
			return assigns
		case *ast.RangeStmt:
			if parent.X != e {
				return assigns
			}
			if parent.Value == nil {
				return ""
			}
			t = elementType(t)
		case *ast.UnaryExpr:
			if parent.Op == token.AND {
				return aliases
			}
		case *ast.BinaryExpr:
			return ""
		case *ast.KeyValueExpr:
			if parent.Key == e {
				return ""
			}
		case *ast.CallExpr:
			if id, ok := parent.Fun.(*ast.Ident); ok && (id.Name == "len" || id.Name == "cap") {
				return ""
			} else if ok && (id.Name == "copy" || id.Name == "append" && parent.Ellipsis.IsValid()) &&
				len(parent.Args) == 2 && parent.Args[1] == e {
				t = elementType(t)
			}
		}
		break
	}
	if sharesMemory(t) {
		return aliases
	}
	return ""
}

// hasValueMethod reports whether t declares a method with a value receiver. The
// type checker has seen only the methods that kernels reach.
func (s *Session) hasValueMethod(t types.Type, name string) bool {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok {
		return false
	}
	return slices.ContainsFunc(s.prog.Decls(s.prog.DeclOf(named.Obj()).Pkg), func(d *load.Decl) bool {
		if d.Receiver() != named.Obj().Name() || d.Names()[0].Name != name {
			return false
		}
		_, isPointer := ast.Unparen(d.Node.(*ast.FuncDecl).Recv.List[0].Type).(*ast.StarExpr)
		return !isPointer
	})
}

// elementType returns the type of an element of an array, slice or string.
func elementType(t types.Type) types.Type {
	t, _ = pointee(t)
	if container, ok := Under(t).(interface{ Elem() types.Type }); ok {
		return container.Elem()
	}
	return types.Typ[types.Byte]
}

// sharesMemory reports whether a copy of a value of type t can change the original.
func sharesMemory(t types.Type) bool {
	switch t := Under(t).(type) {
	case *types.Basic:
		return false
	case *types.Array:
		return sharesMemory(t.Elem())
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(f *types.Var) bool { return sharesMemory(f.Type()) })
	}
	return true
}
