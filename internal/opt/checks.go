package opt

import "github.com/shoal/shoal/internal/ir"

// sinkChecks takes the branches of checks out from between loads, so that the
// loads overlap. Each load is guarded by the checks that protect its memory,
// and one branch before the next effect finds the first that failed:
//
//	check a; x = load; check b; y = load; store   →
//	x = load if a; y = load if b; if !(a && b) { check a; check b }; store
func sinkChecks(f *ir.Func) *ir.Func {
	if !holds(f.Body.All(), isOp(ir.OpCheck)) {
		return f
	}
	// Each waiting check keeps its operands in registers.
	const maxWaiting = 32
	var waiting []*ir.Instr
	settle := func(c *copier) {
		checks := waiting
		waiting = nil
		if len(checks) == 1 {
			c.copy(checks[0])
			return
		}
		// Memory by memory, so that the guards of the loads have done most of the work.
		var refs []*ir.Value
		safe := map[*ir.Value]*ir.Value{}
		for _, check := range checks {
			ref := check.Args[1]
			if safe[ref] == nil {
				refs, safe[ref] = append(refs, ref), c.yes()
			}
			safe[ref] = c.and(safe[ref], c.get(check.Args[0]))
		}
		ok := c.yes()
		for _, ref := range refs {
			ok = c.and(ok, safe[ref])
		}
		c.when(c.not(ok), func() {
			for _, check := range checks {
				c.copy(check)
			}
			c.jump(ir.OpUnreachable, nil)
		})
	}
	c := newCopier(newBuilder(f), f, func(c *copier, in *ir.Instr) bool {
		switch {
		case in.Op == ir.OpCheck:
			if len(waiting) == maxWaiting {
				settle(c)
			}
			waiting = append(waiting, in)
			return true
		case in.Op == ir.OpLoad:
			args := c.all(in.Args)
			for _, check := range waiting {
				if protects(check.Args[1], in) {
					args[2] = c.and(args[2], c.get(check.Args[0]))
				}
			}
			c.bind(in.Results, c.emit(in, args)...)
			return true
		case !in.Op.IsPure() && len(waiting) > 0:
			settle(c)
		}
		return false
	})
	c.body(f)
	settle(c)
	return c.finish()
}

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
