package opt

import (
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// hoist moves what a loop does not change out of it: pure ops from anywhere,
// and the loads and checks that its first turn is sure to reach.
func hoist(f *ir.Func) *ir.Func {
	moved := map[*ir.Instr]bool{}
	return rewrite(f, func(c *copier, in *ir.Instr) bool {
		if moved[in] || !in.Op.IsLoop() {
			return moved[in]
		}
		entered := c.entered(in)
		for _, early := range invariants(in, moved) {
			args := c.all(early.Args)
			switch early.Op {
			case ir.OpLoad:
				args[2] = c.and(args[2], entered)
			case ir.OpCheck:
				args[0] = c.or(args[0], c.not(entered))
			}
			c.bind(early.Results, c.emit(early, args)...)
			moved[early] = true
		}
		return false
	})
}

// entered returns whether a loop runs at all.
func (c *copier) entered(loop *ir.Instr) *ir.Value {
	if loop.Op == ir.OpLoop || loop.Hints&ir.NonEmpty != 0 {
		return c.yes()
	}
	return c.less(c.get(loop.Args[0]), c.get(loop.Args[1]))
}

// invariants lists what can move out of a loop and has not yet moved further.
func invariants(loop *ir.Instr, moved map[*ir.Instr]bool) []*ir.Instr {
	changing := definedIn(loop)
	written := writesOf(loop)
	var list []*ir.Instr
	ready := func(in *ir.Instr) bool {
		return !slices.ContainsFunc(in.Args, func(v *ir.Value) bool { return changing[v] && !moved[v.Def] })
	}
	take := func(in *ir.Instr) {
		list = append(list, in)
		for _, v := range in.Results {
			changing[v] = false
		}
	}
	var passed obstacles
	for _, top := range loop.Regions[0].Instrs {
		switch {
		case moved[top]:
		case top.Op == ir.OpLoad && ready(top) && !written.touches(top) && passed.allowLoad(top),
			top.Op == ir.OpCheck && ready(top) && !passed.any:
			take(top)
		default:
			passed.add(top)
			for in := range top.All() {
				// What costs much stays in a branch that may never run.
				if in.Op.IsPure() && !moved[in] && ready(in) && (in == top || Weight(in) <= 2) {
					take(in)
				}
			}
		}
	}
	return list
}

// obstacles summarises the instructions that a load or a check would move across.
type obstacles struct {
	any     bool // an effect, or a way out
	leaves  bool
	checked []*ir.Value // the refs of checks
}

func (o *obstacles) add(top *ir.Instr) {
	o.leaves = o.leaves || escapes(top)
	for in := range top.All() {
		o.any = o.any || o.leaves || hasEffect(in.Op)
		// A loop that ends is evidence too: proofs use the condition that ended it.
		o.leaves = o.leaves || in.Op == ir.OpUnreachable || in.Op == ir.OpLoop
		if in.Op == ir.OpCheck {
			o.checked = append(o.checked, in.Args[1])
		}
	}
}

func (o *obstacles) allowLoad(load *ir.Instr) bool {
	return !o.leaves && !slices.ContainsFunc(o.checked, func(ref *ir.Value) bool { return protects(ref, load) })
}

// protects reports whether an access may be out of bounds if a check with this ref fails.
func protects(ref *ir.Value, access *ir.Instr) bool { return ref == access.Args[0] || !isLeaf(ref) }

// writes summarises how a construct may change memory.
type writes struct {
	stored map[*ir.Mem]bool
	fence  bool // it may see other threads' stores
}

func writesOf(top *ir.Instr) writes {
	w := writes{stored: map[*ir.Mem]bool{}}
	for in := range top.All() {
		if in.Op == ir.OpStore {
			w.stored[memOf(in.Args[0])] = true
		}
		w.fence = w.fence || in.Op == ir.OpAtomic || in.Op == ir.OpBarrier
	}
	return w
}

func (w writes) touches(load *ir.Instr) bool {
	m := memOf(load.Args[0])
	return w.stored[m] || w.fence && !m.ReadOnly
}

// keepInRegisters carries an element that a for updates in every turn, as in
// "c[i] += x", and stores it once at the end.
func keepInRegisters(f *ir.Func) *ir.Func {
	type element struct {
		store *ir.Instr
		value *ir.Value
	}
	held := map[*ir.Instr]*element{}
	return rewrite(f, func(c *copier, in *ir.Instr) bool {
		if e := held[in]; e != nil {
			if in.Op == ir.OpStore {
				e.value = c.get(in.Args[3])
			}
			c.bind(in.Results, e.value)
			return true
		}
		if in.Op != ir.OpFor || len(c.jumps[in]) != 1 || in.Regions[0].Last().Target != in {
			return false
		}
		var elements []*element
		for _, accesses := range accumulators(in) {
			e := &element{store: accesses[slices.IndexFunc(accesses, isOp(ir.OpStore))]}
			elements = append(elements, e)
			for _, access := range accesses {
				held[access] = e
			}
		}
		if len(elements) == 0 {
			return false
		}
		place := func(e *element) address {
			a := c.address(e.store)
			a.guard = c.entered(in)
			return a
		}
		args, n := c.all(in.Args), len(in.Results)
		inits := append(args[2:], mapped(elements, func(e *element) *ir.Value { return c.load(e.store.Args[3].Type, place(e)) })...)
		results := c.repeat(countOf(in, args), inits, func(i *ir.Value, carried []*ir.Value) []*ir.Value {
			for j, e := range elements {
				e.value = carried[n+j]
			}
			next := c.turn(in, i, carried[:n])
			return slices.Concat(next, mapped(elements, func(e *element) *ir.Value { return e.value }))
		})
		c.bind(in.Results, results...)
		for j, e := range elements {
			c.store(place(e), 0, results[n+j])
		}
		return true
	})
}

// accumulators returns the accesses of each element that a for can keep in a
// register: every access of its memory is to a fixed place, in every turn.
func accumulators(loop *ir.Instr) [][]*ir.Instr {
	var passed obstacles
	passed.add(loop)
	if passed.leaves || writesOf(loop).fence {
		return nil
	}
	changing, body := definedIn(loop), loop.Regions[0].Instrs
	first, unfit := map[*ir.Value]*ir.Instr{}, map[*ir.Value]bool{}
	var groups [][]*ir.Instr
	for _, top := range body {
		for in := range top.All() {
			if !in.Op.IsAccess() {
				continue
			}
			a := addressOf(in)
			if first[a.ref] == nil {
				first[a.ref] = in
			}
			if in != top || changing[a.index] || !a.guard.Is(1) || !passed.allowLoad(in) ||
				a.index != first[a.ref].Args[1] || scalarOf(in) != scalarOf(first[a.ref]) {
				unfit[a.ref] = true
			}
			if i := slices.IndexFunc(groups, func(g []*ir.Instr) bool { return addressOf(g[0]) == a }); i >= 0 {
				groups[i] = append(groups[i], in)
			} else {
				groups = append(groups, []*ir.Instr{in})
			}
		}
	}
	return slices.DeleteFunc(groups, func(g []*ir.Instr) bool {
		return unfit[g[0].Args[0]] || !slices.ContainsFunc(g, isOp(ir.OpStore))
	})
}
