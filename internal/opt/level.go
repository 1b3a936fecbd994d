package opt

import "github.com/shoal/shoal/internal/ir"

// An NVIDIA GPU has a register for each place where a warp is due to gather again. Past
// twelve of them, its assembler has made code that gives wrong results and stray addresses.
// maxGatherings leaves some for guarded loads, divisions and polls.
const maxGatherings = 9

// levelNests replaces branches that nest too deeply by a sequence of guarded stretches:
//
//	if c { A; if d { B }; C }   →   if c { A }; if c && d { B }; if c { C }
func levelNests(f *ir.Func) *ir.Func {
	l := &leveller{heights: map[*ir.Instr]int{}, fixed: map[*ir.Instr]bool{}, deep: map[*ir.Instr]bool{}, ways: map[*ir.Instr][]way{}}
	if l.survey(f.Body) <= maxGatherings {
		return f
	}
	l.order = Order(f)
	for _, in := range f.Body.Instrs {
		l.fix(in)
	}
	l.choose(f.Body, 0)
	l.lastUse = make([]int, f.NumValues())
	for in, place := range l.order {
		for _, v := range in.Args {
			l.lastUse[v.ID] = max(l.lastUse[v.ID], place)
		}
	}
	return rewrite(f, func(c *copier, in *ir.Instr) bool {
		if l.deep[in] {
			l.construct(c, in, c.yes())
		}
		return l.deep[in]
	})
}

type leveller struct {
	heights map[*ir.Instr]int  // the most gatherings that are due at once inside a construct, with its own
	fixed   map[*ir.Instr]bool // it must stay a construct
	deep    map[*ir.Instr]bool // it is to be levelled

	order   map[*ir.Instr]int
	lastUse []int               // by ID, in that order
	ways    map[*ir.Instr][]way // out of each construct that is being levelled
}

// gatherings returns how many the i'th instruction of r has of its own. A loop has one
// for each turn and one at its end. A branch that only an exit follows shares that one's.
func gatherings(r *ir.Region, i int) int {
	switch {
	case r.Instrs[i].Op.IsLoop():
		return 2
	case i == len(r.Instrs)-2 && r.Last().Op == ir.OpExit:
		return 0
	}
	return 1
}

func (l *leveller) survey(r *ir.Region) (height int) {
	for i, in := range r.Instrs {
		for _, sub := range in.Regions {
			l.heights[in] = max(l.heights[in], gatherings(r, i)+l.survey(sub))
		}
		height = max(height, l.heights[in])
	}
	return height
}

// fix notes the constructs that must stay, among top and those inside it: loops, what
// lanes must go through together, and what an exit from any of these leads out of.
func (l *leveller) fix(top *ir.Instr) {
	for _, r := range top.Regions {
		for _, in := range r.Instrs {
			l.fix(in)
		}
	}
	if l.fixed[top] || top.Op.IsLoop() || holds(top.All(), func(in *ir.Instr) bool { return in.Op.IsCollective() }) {
		l.fixed[top] = true
		for in := range top.All() {
			if in.Target != nil && l.order[in.Target] < l.order[top] {
				l.fixed[in.Target] = true
			}
		}
	}
}

// choose marks the constructs that are on a path with too many gatherings.
func (l *leveller) choose(r *ir.Region, due int) {
	for i, in := range r.Instrs {
		if len(in.Regions) == 0 || due+l.heights[in] <= maxGatherings {
			continue
		}
		l.deep[in] = !l.fixed[in] && l.heights[in] > 1
		for _, sub := range in.Regions {
			l.choose(sub, due+gatherings(r, i))
		}
	}
}

// construct copies a block or an if that is reached when reached holds, and returns when
// what follows it is reached.
func (l *leveller) construct(c *copier, in *ir.Instr, reached *ir.Value) *ir.Value {
	l.ways[in] = []way{}
	for arm, r := range in.Regions {
		taken := reached
		if arm == 1 {
			taken = c.and(reached, c.not(c.get(in.Args[0])))
		} else if in.Op == ir.OpIf {
			taken = c.and(reached, c.get(in.Args[0]))
		}
		l.region(c, r, taken)
	}
	results, arrived := c.zeros(ir.TypesOf(in.Results)), c.no()
	for _, w := range l.ways[in] {
		for i, v := range w.args {
			results[i] = c.choose(w.taken, v, results[i])
		}
		arrived = c.or(arrived, w.taken)
	}
	delete(l.ways, in)
	c.bind(in.Results, results...)
	return arrived
}

// leaves reports whether top holds an exit from a construct that is being levelled.
func (l *leveller) leaves(top *ir.Instr) bool {
	return holds(top.All(), func(in *ir.Instr) bool { return l.ways[in.Target] != nil })
}

func (l *leveller) region(c *copier, r *ir.Region, reached *ir.Value) {
	start := 0
	for i, in := range r.Instrs {
		if !l.deep[in] && !l.leaves(in) {
			continue
		}
		l.stretch(c, r.Instrs[start:i], l.order[in], reached)
		if start = i + 1; in.Target != nil {
			l.ways[in.Target] = append(l.ways[in.Target], way{reached, in, c.all(in.Args)})
		} else {
			reached = l.construct(c, in, reached)
		}
	}
	l.stretch(c, r.Instrs[start:], len(l.order), reached)
}

// stretch copies instrs under a guard, and brings out what is used from a place on.
func (l *leveller) stretch(c *copier, instrs []*ir.Instr, place int, guard *ir.Value) {
	var live []*ir.Value
	for _, in := range instrs {
		for _, v := range in.Results {
			if l.lastUse[v.ID] >= place {
				live = append(live, v)
			}
		}
	}
	types := ir.TypesOf(live)
	c.bind(live, c.either(guard, types, func(taken bool) []*ir.Value {
		if taken {
			c.sequence(instrs)
		}
		if !taken || c.ended() {
			return c.zeros(types)
		}
		return c.all(live)
	})...)
}
