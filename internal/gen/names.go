package gen

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/shoal/shoal/internal/front/load"
)

// A scope hands out names that hide none of those in use.
type scope map[string]bool

func (s scope) fresh(name string) string {
	fresh := name
	for n := 2; s[fresh] || token.IsKeyword(fresh) || types.Universe.Lookup(fresh) != nil; n++ {
		fresh = name + strconv.Itoa(n)
	}
	s[fresh] = true
	return fresh
}

// packageNames returns where each of pkg's package-level names is declared, in
// any build and in its tests.
func packageNames(prog *load.Program, pkg *load.Package) (map[string]token.Pos, error) {
	files, err := prog.Siblings(pkg)
	names := map[string]token.Pos{}
	for _, file := range files {
		if prog.Parse(file); file.Syntax == nil || file.Syntax.Name.Name != pkg.Name {
			continue
		}
		ast.Inspect(file.Syntax, func(n ast.Node) bool {
			var declared []*ast.Ident
			switch n := n.(type) {
			case *ast.File, *ast.GenDecl:
				return true
			case *ast.FuncDecl:
				if n.Recv == nil {
					declared = []*ast.Ident{n.Name}
				}
			case *ast.TypeSpec:
				declared = []*ast.Ident{n.Name}
			case *ast.ValueSpec:
				declared = n.Names
			}
			for _, id := range declared {
				names[id.Name] = id.Pos()
			}
			return false
		})
	}
	return names, err
}

// imports names the packages that a generated file uses.
type imports struct {
	self  *types.Package
	scope scope
	names map[string]string // by path
	usual map[string]string // the name that each has for itself
}

// use returns the name of the package at path, which it imports.
func (im *imports) use(path, name string) string {
	if im.names[path] == "" {
		im.names[path], im.usual[path] = im.scope.fresh(name), name
	}
	return im.names[path]
}

// spell returns t as the generated file writes it.
func (im *imports) spell(t types.Type) string {
	return types.TypeString(t, func(p *types.Package) string {
		if p == im.self {
			return ""
		}
		return im.use(p.Path(), p.Name())
	})
}

// canSpell reports whether the generated file may write t. The parts of a type that
// a kernel names can be private to another package.
func (im *imports) canSpell(t types.Type) bool {
	visible := func(obj types.Object) bool {
		if obj.Pkg() == nil || obj.Pkg() == im.self {
			return true
		}
		path := "/" + obj.Pkg().Path() + "/"
		i := strings.LastIndex(path, "/internal/")
		return obj.Exported() && (i < 0 || strings.HasPrefix("/"+strings.TrimSuffix(im.self.Path(), "_test")+"/", path[:i+1]))
	}
	var parts []types.Type
	switch t := t.(type) {
	case interface {
		Obj() *types.TypeName
		TypeArgs() *types.TypeList
	}:
		if !visible(t.Obj()) {
			return false
		}
		parts = slices.Collect(t.TypeArgs().Types())
	case interface{ Elem() types.Type }:
		parts = []types.Type{t.Elem()}
	case *types.Struct:
		for field := range t.Fields() {
			if parts = append(parts, field.Type()); !field.Exported() && field.Pkg() != im.self {
				return false
			}
		}
	case *types.Signature:
		for _, v := range slices.Concat(slices.Collect(t.Params().Variables()), slices.Collect(t.Results().Variables())) {
			parts = append(parts, v.Type())
		}
	}
	return !slices.ContainsFunc(parts, func(part types.Type) bool { return !im.canSpell(part) })
}

// declaration returns the import declaration, with the standard library first.
func (im *imports) declaration() string {
	var std, others strings.Builder
	for _, path := range slices.Sorted(maps.Keys(im.names)) {
		group := &std
		if first, _, _ := strings.Cut(path, "/"); strings.Contains(first, ".") {
			group = &others
		}
		if im.names[path] != im.usual[path] {
			group.WriteString(im.names[path] + " ")
		}
		fmt.Fprintf(group, "%q\n", path)
	}
	return "import (\n" + std.String() + "\n" + others.String() + ")\n"
}
