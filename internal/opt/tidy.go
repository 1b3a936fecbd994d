package opt

import (
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// A destination is where a jump goes.
type destination struct {
	op     ir.Op
	target *ir.Instr
}

func destinationOf(jump *ir.Instr) destination { return destination{jump.Op, jump.Target} }

// nestExits turns early returns and continues into two-armed ifs, which
// diverge less and can become selects:
//
//	if c { A; exit ^L x }; B; exit ^L y   →   r = if c { A; exit x } { B; exit y }; exit ^L r
func nestExits(f *ir.Func) *ir.Func {
	n := &nester{ways: map[*ir.Instr]map[destination]int{}, inLoop: map[*ir.Instr]bool{},
		follow: map[*ir.Instr][]*ir.Instr{}, redirect: map[destination]func([]*ir.Value){}}
	n.survey(f.Body, map[destination]int{}, 0, map[*ir.Instr]int{})
	return rewrite(f, n.rule)
}

type nester struct {
	ways     map[*ir.Instr]map[destination]int // how many jumps leave a construct for each place
	inLoop   map[*ir.Instr]bool                // an exit to the construct lies in a loop inside it
	follow   map[*ir.Instr][]*ir.Instr         // the rest of a construct's region
	redirect map[destination]func(args []*ir.Value)
}

func (n *nester) survey(r *ir.Region, ways map[destination]int, loops int, loopsAt map[*ir.Instr]int) {
	for i, in := range r.Instrs {
		if in.Target != nil {
			ways[destinationOf(in)]++
			n.inLoop[in.Target] = n.inLoop[in.Target] || loops > loopsAt[in.Target]
		}
		if len(in.Regions) == 0 {
			continue
		}
		n.ways[in], n.follow[in], loopsAt[in] = map[destination]int{}, r.Instrs[i+1:], loops
		for _, sub := range in.Regions {
			if in.Op.IsLoop() {
				n.survey(sub, n.ways[in], loops+1, loopsAt)
			} else {
				n.survey(sub, n.ways[in], loops, loopsAt)
			}
		}
		for d, count := range n.ways[in] {
			if d.target != in {
				ways[d] += count
			}
		}
	}
}

func (n *nester) rule(c *copier, in *ir.Instr) bool {
	if to := n.redirect[destinationOf(in)]; to != nil {
		to(c.all(in.Args))
		return true
	}
	if len(in.Regions) == 0 || in.Op == ir.OpFor {
		return false
	}
	rest, own := n.follow[in], destination{ir.OpExit, in}
	last := rest[len(rest)-1]
	outer := destinationOf(last)
	if last.Target == nil || n.ways[in][outer] == 0 || len(rest) > 1 && (n.ways[in][own] > 1 || n.inLoop[in]) {
		return false
	}
	h := headOf(in, c.all(in.Args))
	h.results = ir.TypesOf(last.Args)
	before := n.redirect[outer]
	results := c.nest(h, func(self *ir.Instr, arm int, params []*ir.Value) {
		c.targets[in] = self
		n.redirect[outer] = func(args []*ir.Value) { c.exit(self, args...) }
		n.redirect[own] = func(args []*ir.Value) {
			c.bind(in.Results, args...)
			c.sequence(rest)
		}
		c.bind(in.Regions[arm].Params, params...)
		c.sequence(in.Regions[arm].Instrs)
	})
	n.redirect[outer], n.redirect[own] = before, nil
	if before != nil {
		before(results)
	} else {
		c.leave(last, results)
	}
	return true
}

// flattenBranches replaces short ifs by selects. With guards, their accesses and
// checks come along, which is only worth it once the proofs have used the branch.
func flattenBranches(f *ir.Func, guards bool) *ir.Func {
	limit := 6
	if guards {
		limit = 16
	}
	// cost returns what running both arms costs, or more than the limit.
	var cost func(branch *ir.Instr, budget int) int
	cost = func(branch *ir.Instr, budget int) int {
		total := 0
		for _, r := range branch.Regions {
			for _, in := range r.Instrs {
				switch {
				case total > budget:
					return total
				case in.Op == ir.OpIf:
					total += 1 + cost(in, budget-total-1)
				case in.Op.IsPure(), guards && slices.Contains([]ir.Op{ir.OpLoad, ir.OpStore, ir.OpCheck}, in.Op):
					total += Weight(in)
				case in.Target != branch: // also a panic, on which later proofs may rest
					return budget + 1
				}
			}
		}
		return total
	}
	var flatten func(c *copier, branch *ir.Instr, taken *ir.Value)
	flatten = func(c *copier, branch *ir.Instr, taken *ir.Value) {
		cond := c.get(branch.Args[0])
		for arm, guard := range []*ir.Value{c.and(taken, cond), c.and(taken, c.not(cond))} {
			for _, in := range branch.Regions[arm].Instrs {
				args := c.all(in.Args)
				switch {
				case in.Op.IsJump():
					continue
				case in.Op == ir.OpIf:
					flatten(c, in, guard)
					continue
				case in.Op.IsAccess():
					args[2] = c.and(args[2], guard)
				case in.Op == ir.OpCheck:
					args[0] = c.or(args[0], c.not(guard))
				}
				c.bind(in.Results, c.emit(in, args)...)
			}
		}
		then, otherwise := c.all(branch.Regions[0].Last().Args), c.all(branch.Regions[1].Last().Args)
		for i, v := range branch.Results {
			c.values[v.ID] = c.choose(cond, then[i], otherwise[i])
		}
	}
	return rewrite(f, func(c *copier, in *ir.Instr) bool {
		if in.Op != ir.OpIf || cost(in, limit) > limit {
			return false
		}
		flatten(c, in, c.yes())
		return true
	})
}

// Weight estimates the machine instructions of in itself.
func Weight(in *ir.Instr) int {
	switch {
	case in.Op.IsPure() && len(in.Args) == 0, in.Op == ir.OpAligned, in.Op == ir.OpBitcast, in.Op == ir.OpBlock, in.Op.IsJump():
		return 0
	case in.Op == ir.OpConv && in.Args[0].Type.IsInteger() && in.Result().Type.IsInteger() && in.Result().Type.Size >= 4:
		return 0
	case in.Op == ir.OpDiv, in.Op == ir.OpRem, in.Op == ir.OpSqrt:
		return 3 * int(max(in.Result().Type.Size, 4))
	case in.Op.IsAccess(), in.Op == ir.OpApprox:
		return 2
	}
	return 1
}

// weightOf sums the weights of in and all that it holds.
func weightOf(in *ir.Instr) int {
	total := 0
	for sub := range in.All() {
		total += Weight(sub)
	}
	return total
}
