package opt

import "github.com/shoal/shoal/internal/ir"

// insertPolls opens each long loop with a poll. It changes f in place.
func insertPolls(f *ir.Func) *ir.Func {
	for in := range f.Body.All() {
		if !in.Op.IsLoop() || in.Hints&ir.Long == 0 {
			continue
		}
		body := in.Regions[0]
		work := int64(min(1+weightOf(in)/32, ir.PollInterval))
		if holds(body.All(), isOp(ir.OpFor, ir.OpLoop)) {
			work = max(work, ir.PollInterval/16)
		}
		body.Instrs = append([]*ir.Instr{{Op: ir.OpPoll, Int: work}}, body.Instrs...)
	}
	return f
}
