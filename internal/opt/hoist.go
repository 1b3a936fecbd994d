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
