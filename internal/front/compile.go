// Package front lowers Go to source IR.
//
// It works from the syntax tree, so that loops and branches keep their shape.
// Each generic helper is lowered once for each list of type arguments, so the
// only type parameters left in the IR are those of the kernel itself.
package front

import (
	_ "embed"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shoal/shoal/internal/front/load"
	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/library"
	"golang.org/x/tools/go/types/typeutil"
)

// The limits past which code is refused, to keep time and memory in bounds.
const (
	maxNesting   = 400     // regions inside one another; a loop takes up to three
	maxInstances = 10000   // functions in one generated file
	maxTypeText  = 1 << 16 // bytes to spell a type out
	maxConstant  = 1 << 24 // bytes of one package variable
	maxGroupSize = ir.MaxGroupSize
)

// ShoalPath is the import path of the package that kernels use.
const ShoalPath = "github.com/shoal/shoal"

//go:embed support/support.go
var supportSource []byte

// A Session compiles the kernels of one program.
type Session struct {
	prog    *load.Program
	support *load.Package
	library bool // the library itself is being compiled

	usage     map[*load.Decl]*usage
	variables map[*types.Var]string // why each is not constant, or ""
	mentions  map[*load.Package]mentions
	paths     map[string]string // from an ir.Pos's file to the one on disk
}

// NewSession type-checks what marks reach. They must be all that the session
// will compile.
func NewSession(prog *load.Program, marks []*Mark) (*Session, error) {
	for _, m := range marks {
		m.reach(prog)
	}
	return newSession(prog, false)
}

func newSession(prog *load.Program, library bool) (*Session, error) {
	s := &Session{
		prog:      prog,
		support:   prog.Add("support", "support.go", supportSource),
		library:   library,
		usage:     map[*load.Decl]*usage{},
		variables: map[*types.Var]string{},
		mentions:  map[*load.Package]mentions{},
		paths:     map[string]string{},
	}
	return s, prog.Check(func(d *load.Decl) bool { return !library && s.opaque(d) })
}

// opaque reports whether calls to d need no body from this session.
func (s *Session) opaque(d *load.Decl) bool { return intrinsicFor(d) != nil || s.linked(d) }

// Opaque reports whether compiling a kernel never needs d's body.
func Opaque(d *load.Decl) bool { return new(Session).opaque(d) }

// linked reports whether d is found by name at run time.
func (s *Session) linked(d *load.Decl) bool {
	fn, ok := d.Node.(*ast.FuncDecl)
	return ok && fn.Recv == nil && fn.Type.TypeParams == nil &&
		slices.Contains(library.Packages, d.Pkg.Path) && (s.library || fn.Name.IsExported())
}

// FileName returns the name that positions in the IR give to d's file.
func FileName(d *load.Decl) string {
	path := d.Pkg.Path
	if d.Pkg.Name == "main" && d.Pkg.Dir == "" {
		return d.File.Path // text that was given at run time
	} else if d.Pkg.Name == "main" {
		path = "main"
	}
	return path + "/" + filepath.Base(d.File.Path)
}

func (s *Session) irPos(d *load.Decl, pos token.Pos) ir.Pos {
	p := s.prog.Fset.PositionFor(pos, false)
	name := FileName(d)
	s.paths[name] = d.File.Path
	return ir.Pos{File: name, Line: int32(p.Line), Col: int32(p.Column)}
}

// A compiler builds one module.
type compiler struct {
	*Session
	module    *ir.Module
	refusals  Refusals
	instances map[*load.Decl]*typeutil.Map // by a tuple of type arguments
	count     int
	stack     []*instance // being lowered, the kernel first
	names     map[string]int
	globals   map[any]*ir.Global
	irTypes   map[types.Type]*ir.Type
	validity  map[*load.Decl]bool
}

func (s *Session) newCompiler() *compiler {
	return &compiler{
		Session:   s,
		module:    &ir.Module{},
		instances: map[*load.Decl]*typeutil.Map{},
		names:     map[string]int{},
		globals:   map[any]*ir.Global{},
		irTypes:   map[types.Type]*ir.Type{},
		validity:  map[*load.Decl]bool{},
	}
}

// Compile returns a module with an entry for each mark, under its function's
// bare name. The error is a Refusals, unless the compiler is at fault.
func (s *Session) Compile(marks []*Mark) (*ir.Module, []*Entry, error) {
	c := s.newCompiler()
	var entries []*Entry
	for _, m := range marks {
		entries = append(entries, c.entry(m))
	}
	return c.module, entries, c.finish()
}

func (c *compiler) finish() error {
	if len(c.refusals) > 0 {
		return c.refusals.Sorted()
	}
	if err := ir.Verify(c.module); err != nil {
		return fmt.Errorf("internal compiler error: %w", err)
	}
	return nil
}

// unique returns name, numbered if the module has used it already.
func (c *compiler) unique(name string) string {
	if c.names[name]++; c.names[name] > 1 {
		return fmt.Sprintf("%s#%d", name, c.names[name])
	}
	return name
}

// An instance is a declared function with its type arguments, which may mention
// the type parameters of a kernel.
type instance struct {
	*compiler
	decl       *load.Decl
	info       *types.Info
	name       string
	bindings   map[*types.TypeParam]types.Type
	typeParams int // the kernel's, or 0 if its type arguments mention none
	calledAt   token.Pos
	callees    []*instance
	late       map[string]*ir.Type // the methods of a kernel's type parameters that it calls
	refusal    *Refusal            // the first, in a function of the standard library
	badTypes   map[types.Type]bool
	vars       map[*types.Var]variable
	visited    map[ast.Stmt]bool
	hoisted    map[ast.Expr][]*ir.Value
	mapped     map[types.Type]types.Type
}

func (in *instance) shortName() string {
	return in.decl.Pkg.Name + strings.TrimPrefix(in.decl.FullName(), in.decl.Pkg.Path)
}

func (c *compiler) newInstance(d *load.Decl, typeArgs []types.Type) *instance {
	in := &instance{
		compiler: c, decl: d, info: d.Pkg.Info,
		late:     map[string]*ir.Type{},
		bindings: map[*types.TypeParam]types.Type{},
		vars:     map[*types.Var]variable{},
		badTypes: map[types.Type]bool{},
		visited:  map[ast.Stmt]bool{},
		hoisted:  map[ast.Expr][]*ir.Value{},
		mapped:   map[types.Type]types.Type{},
	}
	for i, t := range typeArgs {
		in.bindings[typeParamsOf(in.signature()).At(i)] = t
	}
	return in
}

func (in *instance) signature() *types.Signature {
	return in.info.Defs[in.decl.Names()[0]].Type().(*types.Signature)
}

func typeParamsOf(sig *types.Signature) *types.TypeParamList {
	if sig.Recv() != nil {
		return sig.RecvTypeParams()
	}
	return sig.TypeParams()
}

// instantiate returns d for typeArgs, which it lowers on first use.
func (f *function) instantiate(d *load.Decl, typeArgs []types.Type, calledAt token.Pos) *instance {
	c := f.compiler
	var vars []*types.Var
	for _, t := range typeArgs {
		vars = append(vars, types.NewParam(token.NoPos, nil, "", t))
	}
	key := types.NewTuple(vars...)
	if c.instances[d] == nil {
		c.instances[d] = new(typeutil.Map)
	}
	if in, ok := c.instances[d].At(key).(*instance); ok {
		if slices.Contains(c.stack, in) {
			f.refuse(Recursion, "%s calls itself, and a kernel has no call stack", in.shortName())
		}
		f.callees = append(f.callees, in)
		f.passOn(in, calledAt)
		return in
	}
	if d.Node.(*ast.FuncDecl).Body == nil {
		f.refuse(Assembly, "%s has no Go body", d.FullName())
	}
	if c.count++; c.count == maxInstances+1 {
		f.refuse(Limits, "these kernels reach more than %d functions, counting each instantiation; split the package", maxInstances)
	}
	if c.count > maxInstances || !c.valid(d) {
		panic(abandoned{})
	}
	in := c.newInstance(d, typeArgs)
	in.name, in.calledAt = c.unique(d.FullName()), calledAt
	if slices.ContainsFunc(typeArgs, IsGeneric) {
		in.typeParams = f.typeParams
	}
	c.instances[d].Set(key, in)
	f.callees = append(f.callees, in)
	in.lower()
	f.passOn(in, calledAt)
	return in
}

func (in *instance) lower() {
	in.stack = append(in.stack, in)
	decl := in.decl.Node.(*ast.FuncDecl)
	f := in.newFunction(in.name, decl.Name.Pos())
	f.addNatives(decl.Doc)
	f.lowerBody(in.signature(), decl.Body)
	in.stack = in.stack[:len(in.stack)-1]
}

// references returns the declarations that node names in d's package. It leaves
// out what lies behind Shoal's own operations.
func (c *compiler) references(pkg *load.Package, node ast.Node) []*load.Decl {
	var refs []*load.Decl
	for n := range ast.Preorder(node) {
		if id, ok := n.(*ast.Ident); ok {
			if ref := c.prog.DeclOf(pkg.Info.Uses[id]); ref != nil && !c.opaque(ref) && ref.FullName() != ShoalPath+".Lane" {
				refs = append(refs, ref)
			}
		}
	}
	return refs
}

func (c *compiler) dependencies(d *load.Decl) []*load.Decl {
	refs := c.references(d.Pkg, d.Node)
	if d.Repeats != nil {
		refs = append(refs, c.references(d.Pkg, d.Repeats.Node)...)
	}
	return refs
}

// valid reports the type errors in d and all that it names, and whether there
// were none.
func (c *compiler) valid(d *load.Decl) bool {
	ok, known := c.validity[d]
	if known || d.Pkg.Module == "" {
		return ok || !known
	}
	c.validity[d] = true // for cycles
	if c.usesAlgo(d) {
		c.validity[d] = false
		return false
	}
	ok = len(d.Errors) == 0
	for _, err := range d.Errors {
		if err.Msg == "undefined: C" {
			c.report(err.Pos, Assembly, "a kernel cannot use cgo")
		} else {
			c.report(err.Pos, Invalid, "%s", err.Msg)
		}
	}
	for _, ref := range c.dependencies(d) {
		ok = c.valid(ref) && ok
	}
	c.validity[d] = ok
	return ok
}

// reached yields in and all that it calls, each once and before its callees.
func (in *instance) reached() iter.Seq[*instance] {
	return func(yield func(*instance) bool) {
		seen := map[*instance]bool{}
		var visit func(*instance) bool
		visit = func(in *instance) bool {
			if seen[in] {
				return true
			}
			seen[in] = true
			return yield(in) && !slices.ContainsFunc(in.callees, func(callee *instance) bool { return !visit(callee) })
		}
		visit(in)
	}
}

// sources returns the declarations that root's code depends on, starting with
// extra. It leaves out those of Go and of Shoal, which users do not edit.
func (c *compiler) sources(root *instance, extra []*load.Decl) []*load.Decl {
	var list []*load.Decl
	seen := map[*load.Decl]bool{}
	var addDecl func(*load.Decl)
	addDecl = func(d *load.Decl) {
		if module := d.Pkg.Module; seen[d] || module != root.decl.Pkg.Module && (module == "" || module == ShoalPath) {
			return
		}
		seen[d] = true
		list = append(list, d)
		for _, ref := range c.dependencies(d) {
			addDecl(ref)
		}
	}
	for in := range root.reached() {
		addDecl(in.decl)
	}
	for _, d := range extra {
		addDecl(d)
	}
	return list
}
