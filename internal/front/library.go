package front

import (
	"errors"
	"go/ast"
	"slices"

	"github.com/shoal/shoal/internal/front/load"
	"github.com/shoal/shoal/internal/ir"
)

// fuses reports whether products are fused in pkg. They are not in the standard
// library, whose maths then gives the answers that it does on amd64.
func fuses(pkg *load.Package) bool { return pkg.Module != "" }

// Library compiles the exported functions of prog's root packages and all that
// they call, each to a module of its own, by full name. It leaves out those for
// which needsNoBody is true.
func Library(prog *load.Program, needsNoBody func(name string) bool) (map[string]*ir.Module, error) {
	decls := map[string]*load.Decl{}
	var queue []string
	for _, pkg := range prog.Roots {
		for _, d := range prog.Decls(pkg) {
			if fn, ok := d.Node.(*ast.FuncDecl); ok && fn.Recv == nil && fn.Type.TypeParams == nil {
				prog.Reach(d)
				if decls[d.FullName()] = d; fn.Name.IsExported() {
					queue = append(queue, d.FullName())
				}
			}
		}
	}
	s, err := newSession(prog, true)
	if err != nil {
		return nil, err
	}
	modules := map[string]*ir.Module{}
	for ; len(queue) > 0; queue = queue[1:] {
		name := queue[0]
		if decls[name] == nil || modules[name] != nil || needsNoBody(name) {
			continue
		}
		c := s.newCompiler()
		if c.valid(decls[name]) {
			in := c.newInstance(decls[name], nil)
			in.name = c.unique(name)
			in.lower()
		}
		err = errors.Join(err, c.finish())
		modules[name] = c.module
		for _, fn := range c.module.Funcs {
			for in := range fn.Body.All() {
				if in.Op == ir.OpCall && !slices.Contains(queue, in.Str) {
					queue = append(queue, in.Str)
				}
			}
		}
	}
	return modules, err
}
