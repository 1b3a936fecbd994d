package plan

import (
	"math"
	"slices"

	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/opt"
)

// A proof is what holds for every cell of a box, in one launch.
type proof struct {
	facts    opt.Facts
	work     float64 // instructions for a cell, roughly
	sure     float64 // and those that no poll in a loop would cut short
	interior opt.Box // a box in which more could be proved

	mayOverrun bool // some load is not known to be inside its memory, checks aside

	turns map[*ir.Instr]float64 // of each loop, roughly

	// By index in Memories:
	strays  []bool // some access is not to the cell's own element
	covered []bool // every cell stores the whole of its own element
}

// A prover runs a kernel on ranges instead of numbers. It uses the conditions
// of branches and never those of checks, so any check may be delayed.
type prover struct {
	knowledge
	proof
	base   *base
	f      *ir.Func
	params []uint64
	grid   [3]int64
	box    opt.Box
	cells  [3]*ir.Value

	defined []interval       // by ID: ranges before anything is assumed of them
	numbers []bool           // by ID: the floats that are never NaN; nil if floats have no ranges
	limits  map[int]interval // by ID: what limitsOf made of an earlier run

	clamps   map[int]*ir.Instr      // by ID: the mins and maxes whose operands compare as their forms do
	totals   map[*ir.Value]interval // how far a for's result is from its first value
	wides    map[*ir.Value]*wide
	arrivals map[*ir.Instr]*arrival
	passes   map[*ir.Instr]*arrival // of continues
	doubts   int                    // how many branches and loops may skip this point
	steps    int
}

// An arrival gathers the jumps to one place.
type arrival struct {
	jump   *ir.Instr // if there is only one
	ranges []interval
	steps  []interval // how much each carried value grows in a turn
}

const (
	// Loops are gone through several times each; past this many steps, once.
	maxSteps = 100_000
	// A loop of more instructions than this polls.
	longWork = 1 << 22
	// A loop of unknown length counts as this many turns.
	guessedTurns = 64
)

// prove gives floats ranges only if they follow IEEE 754.
func prove(b *base, params []uint64, box opt.Box, ieee bool) proof {
	p := newProver(b, params, box, ieee, nil)
	cost := p.region(b.Func.Body)
	if limits := limitsOf(b.Func, p.defined, cost.worst); len(limits) > 0 {
		p = newProver(b, params, box, ieee, limits)
		cost = p.region(b.Func.Body)
	}
	p.narrowWides()
	p.work, p.sure = cost.usual, cost.sure
	return p.proof
}

func newProver(b *base, params []uint64, box opt.Box, ieee bool, limits map[int]interval) *prover {
	n, mems := b.Func.NumValues(), len(b.Memories)
	grid, _ := b.Grid(params)
	var numbers []bool
	if ieee && b.floats != nil {
		numbers = make([]bool, n)
	}
	return &prover{numbers: numbers, base: b, f: b.Func, grid: grid, params: params, box: box, limits: limits, defined: make([]interval, n),
		knowledge: knowledge{forms: make([]form, n), ranges: make([]interval, n)},
		proof:     proof{facts: make(opt.Facts, len(b.order)), interior: box, turns: map[*ir.Instr]float64{}, strays: make([]bool, mems), covered: make([]bool, mems)},
		wides:     map[*ir.Value]*wide{}, clamps: map[int]*ir.Instr{},
		totals: map[*ir.Value]interval{}, arrivals: map[*ir.Instr]*arrival{}, passes: map[*ir.Instr]*arrival{}}
}

// limited returns as much of r as v can be.
func (p *prover) limited(v *ir.Value, r interval) interval {
	if limit, ok := p.limits[v.ID]; ok {
		return r.meet(limit)
	}
	return r
}

// record notes the ranges of values that have just been defined.
func (p *prover) record(values []*ir.Value) {
	for _, v := range values {
		p.defined[v.ID] = p.ranges[v.ID]
	}
}

// effort counts instructions: at worst, and as proof's work and sure do.
type effort struct{ worst, usual, sure float64 }

func (e effort) plus(f effort) effort {
	return effort{e.worst + f.worst, e.usual + f.usual, e.sure + f.sure}
}

func (e effort) or(f effort) effort {
	return effort{max(e.worst, f.worst), max(e.usual, f.usual), max(e.sure, f.sure)}
}

func (p *prover) region(r *ir.Region) (total effort) {
	p.record(r.Params)
	for _, in := range r.Instrs {
		if p.steps++; len(p.wides) > 0 {
			p.noteWideUses(in)
		}
		var fact opt.Fact
		w := float64(opt.Weight(in))
		cost, goesOn := effort{w, w, w}, true
		switch {
		case in.Op.IsPure():
			fact = p.pure(in)
		case in.Target != nil:
			p.jump(in)
		case in.Op.IsLoop():
			fact, cost = p.loop(in)
			goesOn = in.Op == ir.OpFor || p.arrive(in)
		case len(in.Regions) > 0:
			fact, cost = p.branch(in)
			goesOn = p.arrive(in)
		case in.Op == ir.OpCheck:
			fact = p.decide(in.Args[0]) & opt.First
		default:
			p.effect(in)
		}
		p.facts[p.base.order[in]] = fact
		p.record(in.Results)
		total = total.plus(cost)
		if !goesOn {
			break
		}
	}
	return total
}

func (p *prover) effect(in *ir.Instr) {
	for _, v := range in.Results {
		if in.Op == ir.OpLoad {
			p.define(v, p.limited(v, loaded(in)))
		} else {
			p.define(v, rangeOfType(v.Type))
		}
	}
	if !in.Op.IsAccess() {
		return
	}
	m := in.Args[0].Def.Mem
	i, bytes := p.base.MemoryIndex(m), m.Size
	if i >= 0 {
		bytes = int64(p.params[p.base.AddressParam(i)+1]) * p.base.Memories[i].Elem.Size
	}
	scalar, _ := in.Accessed()
	if in.Op == ir.OpLoad && !p.rangeOf(in.Args[1]).within(interval{-in.Int, bytes/scalar.Size - 1 - in.Int}) {
		p.mayOverrun = true
	}
	if i < 0 {
		return
	}
	scalars := p.base.Memories[i].Elem.Size / scalar.Size
	// What is left of the index once the cell's own element is taken away.
	rest, ok := p.forms[in.Args[1].ID], in.Op != ir.OpAtomic && p.f.Group == [3]int{}
	stride := scalars
	for axis, cell := range p.cells {
		if size := p.grid[axis]; size > 1 && ok {
			if ok = cell != nil; ok {
				rest, ok = rest.plus(p.forms[cell.ID], -stride)
			}
			stride *= size
		}
	}
	r, bounded := p.bounds(rest)
	own := ok && bounded && r.within(interval{-in.Int, scalars - 1 - in.Int})
	p.strays[i] = p.strays[i] || !own
	if own && in.Op == ir.OpStore && scalars == 1 && p.doubts == 0 && in.Args[2].Is(1) {
		p.covered[i] = true
	}
}

func (p *prover) jump(in *ir.Instr) {
	table := p.arrivals
	if in.Op == ir.OpContinue {
		table = p.passes
	}
	a := &arrival{jump: in, ranges: make([]interval, len(in.Args)), steps: make([]interval, len(in.Args))}
	for i, v := range in.Args {
		a.ranges[i] = p.rangeOf(v)
		if in.Op == ir.OpContinue && v.Type.IsInteger() {
			a.steps[i] = p.growth(v, in.Target.Carried()[i], 3)
		}
	}
	if earlier := table[in.Target]; earlier != nil {
		a.jump = nil
		for i := range in.Args {
			a.ranges[i], a.steps[i] = a.ranges[i].join(earlier.ranges[i]), a.steps[i].join(earlier.steps[i])
		}
	}
	table[in.Target] = a
}

// growth returns the range of next - v.
func (p *prover) growth(next, v *ir.Value, depth int) interval {
	if next.Op() == ir.OpSelect && depth > 0 {
		return p.growth(next.Arg(1), v, depth-1).join(p.growth(next.Arg(2), v, depth-1))
	}
	d := p.difference(next, v)
	if total, summed := p.totals[next]; summed && depth > 0 {
		before := p.growth(next.Def.Inits()[slices.Index(next.Def.Results, next)], v, depth-1)
		if sum, ok := before.plus(total); ok {
			return d.meet(sum)
		}
	}
	return d
}

// arrive defines the results of a construct from its exits, and reports whether there was one.
func (p *prover) arrive(in *ir.Instr) bool {
	a := p.arrivals[in]
	delete(p.arrivals, in)
	if a == nil {
		return false
	}
	for i, v := range in.Results {
		p.define(v, a.ranges[i])
		if a.jump != nil && in.Op != ir.OpLoop {
			p.forms[v.ID] = p.forms[a.jump.Args[i].ID]
		}
	}
	return true
}

func (p *prover) branch(in *ir.Instr) (fact opt.Fact, cost effort) {
	if in.Op == ir.OpIf {
		fact = p.decide(in.Args[0])
	}
	doubts := p.doubts
	if fact == 0 {
		p.doubts++
	}
	var exits [2]bool
	for arm, r := range in.Regions {
		if fact == verdict(arm == 1, true) {
			continue
		}
		before, s := p.arrivals[in], p.open()
		if in.Op == ir.OpIf {
			p.assume(in.Args[0], arm == 0)
		}
		e := p.region(r)
		p.close(s)
		cost, exits[arm] = cost.or(e), p.arrivals[in] != before
	}
	if in.Op == ir.OpIf && exits[0] != exits[1] {
		p.assume(in.Args[0], exits[0])
	}
	// Only a jump that leaves this construct can skip what follows it.
	if !p.base.leaves[in] {
		p.doubts = doubts
	}
	return fact, cost
}

// loop guesses the ranges of the carried values, and widens them until a turn keeps them.
func (p *prover) loop(in *ir.Instr) (opt.Fact, effort) {
	carried, body := in.Carried(), in.Regions[0]
	first := make([]interval, len(carried))
	for i, v := range in.Inits() {
		first[i] = p.rangeOf(v)
	}
	fact, turns := opt.Fact(0), int64(math.MaxInt64)
	if in.Op == ir.OpFor {
		fact, turns = p.turnsOf(in)
	}
	guess, results := slices.Clone(first), slices.Clone(first)
	var cost effort
	var tightened bool
	p.doubts++
	for round, stable := 0, turns == 0; !stable; round++ {
		s := p.open()
		for i, v := range carried {
			if round > 5 || p.steps > maxSteps || !v.Type.IsInteger() {
				guess[i] = rangeOfType(v.Type)
			}
			p.define(v, p.limited(v, guess[i]))
		}
		if in.Op == ir.OpFor {
			p.enterFor(in)
		}
		delete(p.passes, in)
		cost = p.region(body)
		p.close(s)

		stable = true
		next, tight := p.passes[in], slices.Clone(guess)
		for i := 0; next != nil && i < len(carried); i++ {
			results[i] = first[i].join(next.ranges[i])
			needed := results[i]
			reach, bounded := reachOf(first[i], next.steps[i], turns)
			if bounded {
				needed = needed.meet(reach)
			}
			if needed.within(guess[i]) {
				if carried[i].Type.IsInteger() {
					tight[i] = needed
				}
				continue
			}
			stable = false
			// A running minimum would keep any guess that it was given, however wide.
			keeps := next.jump != nil && (next.jump.Args[i].Op() == ir.OpMin || next.jump.Args[i].Op() == ir.OpMax) && !reach.within(int32s)
			if all := rangeOfType(carried[i].Type); bounded && round == 0 && reach.within(all) && !keeps {
				guess[i] = reach
			} else {
				guess[i] = widened(guess[i], needed).meet(all)
			}
		}
		// Widening overshoots. One more turn can start from what was really needed.
		if stable && !tightened && round < 4 && p.steps < maxSteps/4 && !slices.Equal(tight, guess) {
			guess, tightened, stable = tight, true, false
		}
	}
	if !p.base.leaves[in] {
		p.doubts--
	}
	if in.Op == ir.OpFor {
		fact |= p.leaveFor(in, results, turns)
	}
	usual, varies := float64(turns), in.Op == ir.OpLoop || !p.rangeOf(in.Args[1]).single()
	if in.Op == ir.OpLoop || varies && turns > 1<<20 {
		usual = guessedTurns
	}
	p.turns[in] = usual
	cost = effort{float64(turns) * (cost.worst + 1), usual * (cost.usual + 1), usual * (cost.sure + 1)}
	// A poll as each thread starts is dear if the threads turn out to be brief. So a loop
	// that only may make the launch long polls for itself.
	if varies && turns > guessedTurns && cost.worst*float64(opt.Box{Hi: p.grid}.Cells()) > longLaunch {
		cost.sure *= guessedTurns / usual
	} else if cost.worst <= longWork {
		fact |= opt.Short
	}
	return fact, cost
}

// leaveFor defines the results of a for of at most so many turns.
func (p *prover) leaveFor(in *ir.Instr, results []interval, turns int64) opt.Fact {
	fact := opt.SmallResults
	for i, v := range in.Results {
		p.define(v, results[i])
		if v.Type == ir.I64 && !results[i].within(int32s) {
			fact = 0
		}
		delete(p.totals, v)
		if next := p.passes[in]; next != nil && v.Type.IsInteger() && 0 < turns && turns < math.MaxInt64-1 {
			if total, ok := reachOf(exactly(0), next.steps[i], turns+1); ok {
				p.totals[v] = total
			}
		}
	}
	return fact
}

// turnsOf returns the most turns of a for.
func (p *prover) turnsOf(in *ir.Instr) (opt.Fact, int64) {
	lo, hi := in.Args[0], in.Args[1]
	if !p.ordered(lo, hi) {
		return 0, math.MaxInt64
	}
	length := p.difference(hi, lo)
	if span, ok := p.forms[hi.ID].plus(p.forms[lo.ID], -1); ok {
		length = length.meet(interval{math.MinInt64, p.highestUnclamped(span, 2)})
	}
	fact := verdict(length.lo > 0, length.hi <= 0)
	if p.rangeOf(hi).hi <= math.MaxInt32-in.Int {
		fact |= p.narrowFact(lo, hi)
	}
	if length.within(interval{0, 1 << 30}) && lo.Type.Size >= 4 {
		fact |= opt.Natural
	}
	if length.hi == math.MaxInt64 {
		return fact, length.hi
	}
	return fact, -floorDiv(-max(length.hi, 0), in.Int)
}

// highestUnclamped returns an upper bound of f. Up to depth times, it puts an operand in
// the place of a min or a max, which shows how short a window is that the edges clip.
func (p *prover) highestUnclamped(f form, depth int) int64 {
	r, _ := p.bounds(f)
	for _, t := range f.terms {
		clamp := p.clamps[t.atom]
		if depth == 0 || clamp == nil || (clamp.Op == ir.OpMin) != (t.scale > 0) {
			continue
		}
		rest, fits := f.plus(atom(clamp.Result()), -t.scale)
		for _, x := range clamp.Args {
			if g, ok := rest.plus(p.forms[x.ID], t.scale); ok && fits {
				r.hi = min(r.hi, p.highestUnclamped(g, depth-1))
			}
		}
	}
	return r.hi
}

func (p *prover) enterFor(in *ir.Instr) {
	i, lo, hi := in.Regions[0].Params[0], in.Args[0], in.Args[1]
	if !p.ordered(hi) {
		p.define(i, everything)
		return
	}
	from, to := p.rangeOf(lo), p.rangeOf(hi)
	r := interval{from.lo, max(from.lo, saturatingSub(to.hi, 1))}
	if i.Type == ir.U64 && from.lo < 0 {
		r = interval{0, max(0, to.hi-1)}
	} else if from.single() {
		r.hi -= int64(uint64(r.hi-r.lo) % uint64(in.Int))
	}
	p.define(i, r)
	p.assumeGap(lo, i, 0)
	p.assumeGap(i, hi, 1)
}

// reachOf returns where a value may be at the start of any turn, given its step.
func reachOf(first, step interval, turns int64) (interval, bool) {
	if turns == math.MaxInt64 || step.lo == math.MinInt64 || step.hi == math.MaxInt64 {
		return everything, false
	}
	moved, ok := step.times(interval{0, turns - 1})
	c := checked{overflow: !ok}
	reach := interval{c.add(first.lo, moved.lo), c.add(first.hi, moved.hi)}
	return reach, !c.overflow
}

// widened moves each end of guess that is too tight out to the next round number.
func widened(guess, needed interval) interval {
	stops := []int64{math.MinInt64, -1 << 30, -1, 0, 1 << 30, math.MaxInt64}
	if needed.lo < guess.lo {
		i, exact := slices.BinarySearch(stops, needed.lo)
		if !exact {
			i--
		}
		guess.lo = stops[i]
	}
	if needed.hi > guess.hi {
		i, _ := slices.BinarySearch(stops, needed.hi)
		guess.hi = stops[i]
	}
	return guess
}
