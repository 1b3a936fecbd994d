// Package load parses and type-checks the Go code that kernels reach.
//
// Only declarations that a kernel can reach are checked, and only the packages
// that they name are read. So a package's other code may be slow to load, or
// may not compile at all, as when it calls a function not yet generated.
package load

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"strings"
)

// A Program is a set of packages and all that they import.
type Program struct {
	Fset *token.FileSet

	// Roots match the patterns. A package with tests appears up to three times:
	// alone, with its test files, and as its external test package.
	Roots []*Package

	skip    func([]byte) bool
	files   map[string]*File
	byIdent map[types.Object]*Decl
	reach
}

// A Package is one Go package. Types and Info are set by Program.Check if a
// kernel reaches it, and cover only what is reached.
type Package struct {
	Path    string
	Name    string
	Dir     string   // "" if it is not on disk
	Module  string   // "" in the standard library
	ForTest bool     // built for a test
	GoFiles []string // those that the build constraints select
	Types   *types.Package
	Info    *types.Info

	Imports   map[string]*Package // by path
	GoVersion string
	Problem   error // why the go command could not list it

	parsed  bool
	files   []*File
	decls   []*Decl
	byPos   []*Decl            // the same, once one is blamed
	named   map[string][]*Decl // package-level names
	methods map[string][]*Decl // by the name of the receiver's type

	aliasesReached bool
}

// A File is a parsed source file.
type File struct {
	Path   string
	Src    []byte
	Syntax *ast.File
	Err    error // from reading or parsing it
}

// A Decl is a function, a method, or one spec of a type, var or const declaration.
type Decl struct {
	Pkg     *Package
	File    *File
	Node    ast.Node // *ast.FuncDecl, *ast.TypeSpec or *ast.ValueSpec
	Repeats *Decl    // for a constant with no expression, the one whose expression it has
	Errors  []types.Error

	parent  ast.Decl
	group   []*Decl // the constants that it shares an iota with, itself included
	reached bool
}

// NewProgram returns a program with no packages. It leaves out the files whose
// content skip accepts, if that is not nil.
func NewProgram(skip func(src []byte) bool) *Program {
	return &Program{Fset: token.NewFileSet(), skip: skip, files: map[string]*File{}, byIdent: map[types.Object]*Decl{}, reach: newReach()}
}

// AddFile gives pkg a file that is not on disk. Its Path need not be unique.
func (prog *Program) AddFile(pkg *Package, file *File) {
	key := fmt.Sprint("\x00", len(prog.files))
	prog.files[key], pkg.GoFiles = file, append(pkg.GoFiles, key)
}

// Add makes a package of one file that imports nothing, and reaches all of it.
func (prog *Program) Add(path, name string, src []byte) *Package {
	pkg := &Package{Path: path}
	prog.AddFile(pkg, &File{Path: name, Src: src})
	for _, d := range prog.Decls(pkg) {
		prog.Reach(d)
	}
	return pkg
}

// Read returns a file, not yet parsed, or nil if it is to be skipped.
func (prog *Program) Read(path string) *File {
	file, ok := prog.files[path]
	if !ok {
		file = &File{Path: path}
		file.Src, file.Err = os.ReadFile(path)
		if prog.skip != nil && prog.skip(file.Src) {
			file = nil
		}
		prog.files[path] = file
	}
	return file
}

// Parse sets file's Syntax, unless it cannot be read.
func (prog *Program) Parse(file *File) {
	if file.Syntax == nil && file.Err == nil {
		file.Syntax, file.Err = parser.ParseFile(prog.Fset, file.Path, file.Src, parser.ParseComments|parser.SkipObjectResolution)
	}
}

// Siblings returns the Go files in pkg's directory, whatever their build
// constraints, tests included.
func (prog *Program) Siblings(pkg *Package) ([]*File, error) {
	if pkg.Dir == "" {
		return pkg.files, nil
	}
	entries, err := os.ReadDir(pkg.Dir)
	var files []*File
	for _, e := range entries {
		if name := e.Name(); strings.HasSuffix(name, ".go") && name[0] != '.' && name[0] != '_' && !e.IsDir() {
			if file := prog.Read(filepath.Join(pkg.Dir, name)); file != nil {
				files = append(files, file)
			}
		}
	}
	return files, err
}

// Decls parses pkg and returns its declarations in source order.
func (prog *Program) Decls(pkg *Package) []*Decl {
	if pkg.parsed {
		return pkg.decls
	}
	pkg.parsed = true
	pkg.named, pkg.methods = map[string][]*Decl{}, map[string][]*Decl{}
	for _, path := range pkg.GoFiles {
		file := prog.Read(path)
		if file == nil {
			continue
		}
		if prog.Parse(file); file.Err != nil {
			prog.broken = append(prog.broken, file.Err)
			continue
		}
		pkg.Name = file.Syntax.Name.Name
		pkg.files = append(pkg.files, file)
		for _, decl := range file.Syntax.Decls {
			pkg.index(file, decl)
		}
	}
	return pkg.decls
}

func (pkg *Package) index(file *File, decl ast.Decl) {
	group, _ := decl.(*ast.GenDecl)
	if group == nil {
		pkg.add(&Decl{Pkg: pkg, File: file, Node: decl, parent: decl})
		return
	}
	if group.Tok == token.IMPORT {
		return
	}
	first := len(pkg.decls)
	for _, spec := range group.Specs {
		pkg.add(&Decl{Pkg: pkg, File: file, Node: spec, parent: decl})
	}
	if group.Tok == token.CONST {
		var explicit *Decl
		for _, d := range pkg.decls[first:] {
			if d.group = pkg.decls[first:]; d.Node.(*ast.ValueSpec).Values != nil {
				explicit = d
			} else {
				d.Repeats = explicit
			}
		}
	}
}

func (pkg *Package) add(d *Decl) {
	pkg.decls = append(pkg.decls, d)
	if receiver := d.Receiver(); receiver != "" {
		pkg.methods[receiver] = append(pkg.methods[receiver], d)
		return
	}
	for _, id := range d.Names() {
		if id.Name != "_" && id.Name != "init" {
			pkg.named[id.Name] = append(pkg.named[id.Name], d)
		}
	}
}

// Names returns the identifiers that d declares.
func (d *Decl) Names() []*ast.Ident {
	switch n := d.Node.(type) {
	case *ast.FuncDecl:
		return []*ast.Ident{n.Name}
	case *ast.TypeSpec:
		return []*ast.Ident{n.Name}
	}
	return d.Node.(*ast.ValueSpec).Names
}

// Group returns the constants that d shares an iota with, itself included.
func (d *Decl) Group() []*Decl { return d.group }

// IsVariable reports whether d declares variables.
func (d *Decl) IsVariable() bool {
	group, ok := d.parent.(*ast.GenDecl)
	return ok && group.Tok == token.VAR
}

// Receiver returns the name of a method's receiver type, or "".
func (d *Decl) Receiver() string {
	if fn, ok := d.Node.(*ast.FuncDecl); ok && fn.Recv != nil && len(fn.Recv.List) > 0 {
		for n := range ast.Preorder(fn.Recv.List[0].Type) {
			if id, ok := n.(*ast.Ident); ok {
				return id.Name
			}
		}
	}
	return ""
}

// FullName returns "path.Name", or "path.Type.Name" for a method.
func (d *Decl) FullName() string {
	if receiver := d.Receiver(); receiver != "" {
		return fmt.Sprintf("%s.%s.%s", d.Pkg.Path, receiver, d.Names()[0].Name)
	}
	return d.Pkg.Path + "." + d.Names()[0].Name
}

// DeclOf returns the declaration of a package-level object or method, or nil.
func (prog *Program) DeclOf(obj types.Object) *Decl {
	if fn, ok := obj.(*types.Func); ok {
		obj = fn.Origin()
	}
	return prog.byIdent[obj]
}
