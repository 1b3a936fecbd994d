package front

import (
	"go/ast"
	"go/types"
	"strings"

	"github.com/shoal/shoal/internal/front/load"
)

// screenParameter refuses the kernel parameters that newcomers reach for, which
// have a better answer than the general one.
func (f *function) screenParameter(t types.Type) {
	instead := ""
	elem, isPointer := pointee(t)
	switch {
	case isPointer && strings.HasPrefix(shoalType(elem), "View"):
		instead = "take the view by value, which refers to its elements as a slice does"
	case types.Identical(Under(t), types.Typ[types.String]):
		instead = "take a []byte"
	case is[*types.Slice](t) && is[*types.Slice](Under(t).(*types.Slice).Elem()):
		instead = "take a shoal.View2D, which shoal.FromRows makes, or one slice and the offsets of its rows"
	default:
		return
	}
	f.refuse(Signatures, "%s cannot be sent to a device; %s", f.spell(t), instead)
}

// screenType does the same for a buffer, wherever it stands.
func (f *function) screenType(t types.Type) {
	if shoalType(t) == "Buffer" {
		f.refuse(Signatures, "a kernel cannot use %s; take a []%s, for which callers can pass a buffer, or a view",
			f.spell(t), f.spell(t.(*types.Named).TypeArgs().At(0)))
	}
}

// screenFunction does the same for calls of functions that only the host has.
func (f *function) screenFunction(pkg, name string) {
	switch {
	case (pkg == "math/rand" || pkg == "math/rand/v2") && !strings.HasPrefix(name, "New"):
		f.refuse(Invalid, "a kernel cannot call %s.%s, whose state all threads would share; use package %s/rand", pkg, name, ShoalPath)
	case pkg == ShoalPath && (strings.HasPrefix(name, "New") && strings.Contains(name, "View") || name == "FromRows" || name == "FromPlanes"):
		f.refuse(Invalid, "a kernel cannot call shoal.%s; make the view on the host, and pass it as an argument", name)
	}
}

// usesAlgo refuses d if it names a function of package algo. That would otherwise
// show only as type errors in algo, whose generated file the front end does not read.
func (c *compiler) usesAlgo(d *load.Decl) (uses bool) {
	const algo = ShoalPath + "/algo"
	if d.Pkg.Path == algo {
		return false
	}
	for n := range ast.Preorder(d.Node) {
		id, _ := n.(*ast.Ident)
		if fn, ok := d.Pkg.Info.Uses[id].(*types.Func); ok && fn.Pkg() != nil && fn.Pkg().Path() == algo {
			c.report(id.Pos(), Invalid, "a kernel cannot call algo.%s, which launches kernels; call it on the host, or write a loop", fn.Name())
			uses = true
		}
	}
	return uses
}
