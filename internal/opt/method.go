package opt

import "github.com/shoal/shoal/internal/ir"

// callMethod expands a call of a method of one of the entry's type parameters.
func (e *expander) callMethod(fn function, signature *ir.Type, args []value) []value {
	src, ok := fn.methods[fn.name]
	if !ok || len(args) == 0 {
		name, _ := ir.MethodName(fn.name)
		e.refuse("the type argument has no device code for its method %s: write //shoal:func above that method, and run shoal gen", name)
	}
	// A pointer has the methods of what it points to.
	body, method := e.find(src.function())
	if receiver := signature.Fields[0]; len(body.Body.Params) > 0 && receiver == ir.PointerTo(body.Body.Params[0].Type) {
		args = append([]value{e.read(receiver.Elem, e.deref(args[0]))}, args[1:]...)
		signature = ir.FuncOf(append([]*ir.Type{receiver.Elem}, signature.Fields[1:]...), signature.Results)
	}
	return e.call(method, signature, args)
}
