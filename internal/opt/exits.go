package opt

import "github.com/shoal/shoal/internal/ir"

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

// maxNesting is the depth past which early exits stay as they are. Walks of a deep
// nest take time in the square of its depth, and drivers' compilers refuse one.
const maxNesting = 48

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
	if len(in.Regions) == 0 || in.Op == ir.OpFor || c.depth >= maxNesting {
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
