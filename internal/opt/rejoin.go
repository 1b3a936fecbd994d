package opt

import (
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// rejoin ends with a barrier what follows a region's last one, its tail:
//
//	barrier; tail   →   barrier; block { tail }; barrier
//
// PoCL gives each edge that leaves a barrier's part of the graph its own copy of the
// rest of the kernel, and then takes the whole group along the first lane's edge. So
// lanes that part in a tail all run the first one's stores, past any guard.
func rejoin(f *ir.Func) *ir.Func {
	tails := map[*ir.Instr][]*ir.Instr{} // by their first
	note := func(r *ir.Region) {
		if tail := openTail(r); tail != nil {
			tails[tail[0]] = tail
		}
	}
	note(f.Body)
	for in := range f.Body.All() {
		for _, r := range in.Regions {
			note(r)
		}
	}
	blocks := map[*ir.Instr]*ir.Instr{} // by the jumps that now leave them
	return rewrite(f, func(c *copier, in *ir.Instr) bool {
		tail := tails[in]
		if tail == nil {
			if blocks[in] != nil {
				c.exit(blocks[in], c.all(in.Args)...)
			}
			return blocks[in] != nil
		}
		delete(tails, in)
		jumps := waysOut(tail)
		args := c.block(ir.TypesOf(jumps[0].Args), func(self *ir.Instr) {
			for _, jump := range jumps {
				blocks[jump] = self
			}
			c.sequence(tail)
		})
		if !c.ended() {
			c.barrier()
			c.leave(jumps[0], args)
		}
		return true
	})
}

// openTail returns the tail of r, if it has effects and a barrier can end it. A loop's
// next turn needs none.
func openTail(r *ir.Region) []*ir.Instr {
	last, tail := tailOf(r)
	if last == nil || scatters(r) {
		return nil
	}
	acts := func(in *ir.Instr) bool { return !in.Op.IsPure() && !in.Op.IsJump() }
	if jumps := waysOut(tail); len(jumps) == 0 || jumps[0].Op == ir.OpContinue || !slices.ContainsFunc(tail, acts) {
		return nil
	}
	return tail
}

// tailOf returns the last instruction of r that waits, if any does, and those after it.
func tailOf(r *ir.Region) (last *ir.Instr, tail []*ir.Instr) {
	for i, in := range slices.Backward(r.Instrs) {
		if waits(in) {
			return in, r.Instrs[i+1:]
		}
	}
	return nil, r.Instrs
}

// scatters reports whether lanes that enter r together may leave it for different
// places. A jump that may skip a barrier, even of a later turn, is taken by all.
func scatters(r *ir.Region) bool {
	last, tail := tailOf(r)
	jumps := waysOut(tail)
	if slices.ContainsFunc(jumps, func(jump *ir.Instr) bool { return jump.Op != jumps[0].Op || jump.Target != jumps[0].Target }) {
		return true
	}
	return last != nil && !last.Op.IsLoop() && len(waysOut([]*ir.Instr{last})) > 0 && slices.ContainsFunc(last.Regions, scatters)
}

// waysOut returns the jumps that leave a run of instructions.
func waysOut(instrs []*ir.Instr) (jumps []*ir.Instr) {
	inside := map[*ir.Instr]bool{}
	for in := range (&ir.Region{Instrs: instrs}).All() {
		if len(in.Regions) > 0 {
			inside[in] = true
		} else if in.Op == ir.OpReturn || in.Target != nil && !inside[in.Target] {
			jumps = append(jumps, in)
		}
	}
	return jumps
}
