package opt

import (
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// noteFloat64 remembers where those of instrs came from that compute with float64,
// so that a device without it can name the line. In a library that is the call's.
func (e *expander) noteFloat64(instrs []*ir.Instr) {
	for _, in := range instrs {
		computes := in.Op == ir.OpAtomic || in.Op.IsPure() && in.Op != ir.OpSelect && in.Op != ir.OpBitcast && in.Op != ir.OpConv
		if !computes || !slices.ContainsFunc(in.Args, func(v *ir.Value) bool { return v.Type == ir.F64 }) || e.doubles[in].File != "" {
			continue
		}
		entry := e.frame
		for entry.caller.frame != nil {
			entry = entry.caller.frame
		}
		at := e.here()
		for at.frame.module != entry.module {
			at = at.frame.caller
		}
		e.doubles[in] = at.pos
	}
}

// firstFloat64 returns where the first such instruction that is left in f came from.
func (e *expander) firstFloat64(f *ir.Func) ir.Pos {
	for in := range f.Body.All() {
		if pos := e.doubles[in]; pos.File != "" {
			return pos
		}
	}
	return ir.Pos{}
}
