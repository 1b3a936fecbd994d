package opt

import (
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// callNative expands a call to a native instruction, if the function has a body
// for the device. An exact device must give Go's bits, and so runs Go's body.
func (e *expander) callNative(f *ir.Func, args []value) ([]value, bool) {
	i := slices.IndexFunc(f.Natives, func(n ir.Native) bool { return n.Suits(e.language) })
	if i < 0 || e.exact {
		return nil, false
	}
	return e.split(f.Results, e.native(f.Natives[i].Operand(), f.Results, slices.Concat(args...))), true
}

func (b *builder) native(operand string, results []*ir.Type, args []*ir.Value) []*ir.Value {
	values := b.effect(ir.OpNative, results, 0, args...)
	values[0].Def.Str = operand
	return values
}
