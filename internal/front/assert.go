package front

import (
	"go/ast"
	"go/types"

	"github.com/shoal/shoal/internal/ir"
)

// knownAssertion evaluates the two results of any(x).(T), by which a generic helper
// asks for its type argument. Each instance knows the answer, so no interface is made.
// It returns nil for any other assertion.
func (f *function) knownAssertion(e *ast.TypeAssertExpr) []*ir.Value {
	conversion, ok := ast.Unparen(e.X).(*ast.CallExpr)
	if !ok || !f.info.Types[conversion.Fun].IsType() || !is[*types.Tuple](f.info.TypeOf(e)) || f.info.Types[conversion.Args[0]].IsNil() {
		return nil
	}
	from, to := f.typeOf(conversion.Args[0]), f.typeOf(e.Type)
	if types.IsInterface(from) || types.IsInterface(to) || IsGeneric(from) || IsGeneric(to) {
		return nil
	}
	x := f.eval(conversion.Args[0])
	if !types.Identical(from, to) {
		return []*ir.Value{f.zero(f.irType(to)), f.bool(false)}
	}
	return []*ir.Value{x, f.bool(true)}
}
