package load

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"sort"
	"strconv"
)

// reach finds, by names alone, a set of declarations that is closed under
// reference. It may hold too many, when a local shadows a package-level name.
type reach struct {
	queue     []*Decl
	touched   []*Package
	mentioned map[string]bool    // names that could select a method
	waiting   map[string][]*Decl // methods of reached types, until they are mentioned
	imported  map[importUse]*Package
	broken    []error
}

type importUse struct {
	pkg  *Package
	spec *ast.ImportSpec
}

func newReach() reach {
	return reach{mentioned: map[string]bool{"Error": true}, waiting: map[string][]*Decl{}, imported: map[importUse]*Package{}}
}

// Reach asks Check to cover d and all that it refers to.
func (prog *Program) Reach(d *Decl) {
	if d.reached {
		return
	}
	d.reached = true
	prog.queue = append(prog.queue, d)
	if !slices.Contains(prog.touched, d.Pkg) {
		prog.touched = append(prog.touched, d.Pkg)
	}
	if len(d.group) > 0 && !d.group[0].reached {
		prog.Reach(d.group[0])
	} else if len(d.group) > 0 && d == d.group[0] {
		for _, sibling := range d.group {
			prog.Reach(sibling)
		}
	}
	if spec, ok := d.Node.(*ast.TypeSpec); ok {
		for _, method := range d.Pkg.methods[spec.Name.Name] {
			if name := method.Names()[0].Name; prog.mentioned[name] {
				prog.Reach(method)
			} else {
				prog.waiting[name] = append(prog.waiting[name], method)
			}
		}
		// Methods may be declared on an alias of the type.
		prog.reachAliases(d.Pkg)
	}
}

// reachAliases reaches those of pkg's aliases that have methods.
func (prog *Program) reachAliases(pkg *Package) {
	if pkg.aliasesReached {
		return
	}
	pkg.aliasesReached = true
	for receiver := range pkg.methods {
		for _, alias := range pkg.named[receiver] {
			if spec, ok := alias.Node.(*ast.TypeSpec); ok && spec.Assign.IsValid() {
				prog.Reach(alias)
			}
		}
	}
}

// ReachFrom asks Check to cover all that node would refer to if it stood in d.
func (prog *Program) ReachFrom(d *Decl, node ast.Node) {
	ast.Inspect(node, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			prog.mention(n.Sel.Name)
			if id, ok := n.X.(*ast.Ident); ok {
				prog.reachImported(d, id.Name, n.Sel.Name)
			}
			prog.ReachFrom(d, n.X)
			return false
		case *ast.InterfaceType:
			for _, method := range n.Methods.List {
				for _, id := range method.Names {
					prog.mention(id.Name)
				}
			}
		case *ast.Field: // its names are declared, not used
			prog.ReachFrom(d, n.Type)
			return false
		case *ast.Ident:
			for _, target := range d.Pkg.named[n.Name] {
				prog.Reach(target)
			}
			if n.IsExported() {
				prog.reachImported(d, ".", n.Name)
			}
		}
		return true
	})
}

func (prog *Program) mention(name string) {
	prog.mentioned[name] = true
	methods := prog.waiting[name]
	delete(prog.waiting, name)
	for _, method := range methods {
		prog.Reach(method)
	}
}

// reachImported reaches name in the package that d's file imports as qualifier.
func (prog *Program) reachImported(d *Decl, qualifier, name string) {
	for _, spec := range d.File.Syntax.Imports {
		path, _ := strconv.Unquote(spec.Path.Value)
		dep := d.Pkg.Imports[path]
		if dep == nil {
			continue
		}
		local := dep.Name
		if spec.Name != nil {
			local = spec.Name.Name
		}
		// A package that is missing has no name, and may be the one that is meant.
		if local != qualifier && local != "" {
			continue
		}
		prog.imported[importUse{d.Pkg, spec}] = dep
		if path != "unsafe" {
			prog.Decls(dep)
			for _, target := range dep.named[name] {
				prog.Reach(target)
			}
		}
	}
}

// Check type-checks what has been reached, leaving out the bodies of opaque
// functions. It returns syntax errors and missing packages. Type errors are
// left in their Decl, since they matter only if it is really used.
func (prog *Program) Check(opaque func(*Decl) bool) error {
	kept := map[*Decl]ast.Node{}
	for ; len(prog.queue) > 0; prog.queue = prog.queue[1:] {
		d := prog.queue[0]
		kept[d] = d.Node
		if fn, ok := d.Node.(*ast.FuncDecl); ok && opaque(d) {
			kept[d] = &ast.FuncDecl{Recv: fn.Recv, Name: fn.Name, Type: fn.Type}
		}
		prog.ReachFrom(d, kept[d])
	}
	for _, pkg := range prog.touched {
		prog.check(pkg, kept)
	}
	return errors.Join(prog.broken...)
}

type importerFunc func(path string) (*types.Package, error)

func (f importerFunc) Import(path string) (*types.Package, error) { return f(path) }

func (prog *Program) check(pkg *Package, kept map[*Decl]ast.Node) {
	if pkg.Info != nil {
		return
	}
	pkg.Info = &types.Info{
		Types:        map[ast.Expr]types.TypeAndValue{},
		Defs:         map[*ast.Ident]types.Object{},
		Uses:         map[*ast.Ident]types.Object{},
		Selections:   map[*ast.SelectorExpr]*types.Selection{},
		Instances:    map[*ast.Ident]types.Instance{},
		FileVersions: map[*ast.File]string{},
	}
	config := types.Config{
		GoVersion: pkg.GoVersion,
		Sizes:     types.SizesFor("gc", "amd64"),
		Error:     func(err error) { pkg.blame(err.(types.Error)) },
		Importer: importerFunc(func(path string) (*types.Package, error) {
			dep := pkg.Imports[path]
			if path == "unsafe" {
				return types.Unsafe, nil
			}
			if prog.check(dep, kept); dep.Types == nil {
				dep.Problem = fmt.Errorf("import cycle through %s", path)
			}
			if dep.Problem != nil {
				prog.broken = append(prog.broken, dep.Problem)
				return nil, dep.Problem
			}
			return dep.Types, nil
		}),
	}
	files := prog.prune(pkg, kept)
	pkg.Types, _ = config.Check(pkg.Path, prog.Fset, files, pkg.Info)
	for i, file := range pkg.files {
		pkg.Info.FileVersions[file.Syntax] = pkg.Info.FileVersions[files[i]]
	}
	for _, d := range pkg.decls {
		for _, id := range d.Names() {
			if obj := pkg.Info.Defs[id]; obj != nil {
				prog.byIdent[obj] = d
			}
		}
	}
}

// prune returns copies of pkg's files with only what is reached.
func (prog *Program) prune(pkg *Package, kept map[*Decl]ast.Node) []*ast.File {
	var files []*ast.File
	copies := map[*File]*ast.File{}
	for _, file := range pkg.files {
		imports := &ast.GenDecl{Tok: token.IMPORT}
		for _, spec := range file.Syntax.Imports {
			if prog.imported[importUse{pkg, spec}] != nil {
				imports.Specs = append(imports.Specs, spec)
			}
		}
		pruned := *file.Syntax
		pruned.Decls = nil
		if len(imports.Specs) > 0 {
			pruned.Decls = []ast.Decl{imports}
		}
		copies[file] = &pruned
		files = append(files, &pruned)
	}
	for _, d := range pkg.decls {
		file := copies[d.File]
		switch node := kept[d].(type) {
		case ast.Decl:
			file.Decls = append(file.Decls, node)
		case ast.Spec:
			if group := d.parent.(*ast.GenDecl); d.group == nil {
				file.Decls = append(file.Decls, &ast.GenDecl{TokPos: group.TokPos, Tok: group.Tok, Specs: []ast.Spec{node}})
			} else if d == d.group[0] {
				file.Decls = append(file.Decls, group)
			}
		}
	}
	return files
}

// blame files a type error under its declaration. The line that continues an
// error is dropped.
func (pkg *Package) blame(err types.Error) {
	// Declarations are in order within a file, and files may have been parsed in any.
	if pkg.byPos == nil {
		pkg.byPos = slices.SortedFunc(slices.Values(pkg.decls), func(a, b *Decl) int { return cmp.Compare(a.Node.Pos(), b.Node.Pos()) })
	}
	i := sort.Search(len(pkg.byPos), func(i int) bool { return err.Pos < pkg.byPos[i].Node.End() })
	if i < len(pkg.byPos) && pkg.byPos[i].Node.Pos() <= err.Pos && err.Msg[0] != '\t' {
		pkg.byPos[i].Errors = append(pkg.byPos[i].Errors, err)
	}
}
