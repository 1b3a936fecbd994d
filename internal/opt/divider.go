package opt

import (
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// A CPU has one divider, which works while its other units do. But it looks only a
// little way ahead for what does not need the quotient.

const (
	// dividerTime is how many other instructions take as long as a division or a root.
	dividerTime = 12
	// maxReordered bounds the time spent on one run of instructions.
	maxReordered = 512
)

func usesDivider(in *ir.Instr) bool {
	return (in.Op == ir.OpDiv || in.Op == ir.OpSqrt) && in.Result().Type.IsFloat()
}

// overlapDivisions reorders each run of pure instructions so that independent work follows a division.
func overlapDivisions(f *ir.Func) *ir.Func {
	if !holds(f.Body.All(), usesDivider) {
		return f
	}
	f = simplify(f)
	var walk func(r *ir.Region)
	walk = func(r *ir.Region) {
		start := 0
		for end, in := range r.Instrs {
			if in.Op.IsPure() {
				continue
			}
			for run := range slices.Chunk(r.Instrs[start:end], maxReordered) {
				if slices.ContainsFunc(run, usesDivider) {
					feedDivider(run)
				}
			}
			for _, sub := range in.Regions {
				walk(sub)
			}
			start = end + 1
		}
	}
	walk(f.Body)
	return f
}

// feedDivider keeps the order of a run, except that it starts a division whenever
// one can start, that with the longest chain after it, and passes over what waits for one.
func feedDivider(run []*ir.Instr) {
	chain, pending := map[*ir.Value]int{}, map[*ir.Value]bool{}
	for _, in := range slices.Backward(run) {
		pending[in.Result()] = true
		for _, v := range in.Args {
			chain[v] = max(chain[v], chain[in.Result()]+1)
		}
	}
	var dividing *ir.Value
	for done, busy := 0, 0; done < len(run); {
		if busy <= 0 {
			dividing = nil
		}
		next := -1
		for i := done; i < len(run); i++ {
			switch in := run[i]; {
			case slices.ContainsFunc(in.Args, func(v *ir.Value) bool { return pending[v] || v == dividing }):
			case !usesDivider(in):
				if next < 0 {
					next = i
				}
			case dividing == nil && (next < 0 || !usesDivider(run[next]) || chain[in.Result()] > chain[run[next].Result()]):
				next = i
			}
		}
		if next < 0 {
			busy = 0
			continue
		}
		in := run[next]
		copy(run[done+1:next+1], run[done:next])
		run[done], done, busy = in, done+1, busy-Weight(in)
		if delete(pending, in.Result()); usesDivider(in) {
			dividing, busy = in.Result(), dividerTime
		}
	}
}
