package opt

import (
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// refSets says which memories each ref may name, and which each memory may
// hold refs to.
type refSets struct {
	of   map[*ir.Value][]*ir.Mem
	held map[*ir.Mem][]*ir.Mem
}

func pointsTo(f *ir.Func) refSets {
	sets := refSets{map[*ir.Value][]*ir.Mem{}, map[*ir.Mem][]*ir.Mem{}}
	changed := true
	union := func(set, more []*ir.Mem) []*ir.Mem {
		for _, m := range more {
			if !slices.Contains(set, m) {
				set, changed = append(set, m), true
			}
		}
		return set
	}
	flow := func(to []*ir.Value, from ...*ir.Value) {
		for i, v := range to {
			if v.Type == ir.Ref {
				sets.of[v] = union(sets.of[v], sets.of[from[i]])
			}
		}
	}
	for changed {
		changed = false
		for in := range f.Body.All() {
			switch {
			case in.Op == ir.OpMem:
				sets.of[in.Result()] = []*ir.Mem{in.Mem}
			case in.Op == ir.OpSelect:
				flow(in.Results, in.Args[1])
				flow(in.Results, in.Args[2])
			case in.Target != nil:
				flow(Receivers(in), in.Args...)
			case in.Op.IsLoop():
				flow(in.Carried(), in.Inits()...)
				if in.Op == ir.OpFor {
					flow(in.Results, in.Carried()...)
				}
			case in.Op == ir.OpLoad && in.Result().Type == ir.Ref:
				for _, m := range sets.of[in.Args[0]] {
					sets.of[in.Result()] = union(sets.of[in.Result()], sets.held[m])
				}
			case in.Op == ir.OpStore && in.Args[3].Type == ir.Ref:
				for _, m := range sets.of[in.Args[0]] {
					sets.held[m] = union(sets.held[m], sets.of[in.Args[3]])
				}
			}
		}
	}
	return sets
}

// checkLifetimes refuses a pointer that outlives a turn of the loop which
// declares its variable: Go makes a new one for each turn, and a device has no heap.
func (e *expander) checkLifetimes(f *ir.Func, refs refSets) {
	loops, uses := extents(f)
	mems := f.Mems()
	for loop := range f.Body.All() {
		if !loop.Op.IsLoop() {
			continue
		}
		declaredInside := func(m *ir.Mem) bool {
			return m.Space == ir.SpacePrivate && loops[loop].holds(extent{uses[m].first, uses[m].first})
		}
		var kept []*ir.Mem
		for _, v := range loop.Carried() {
			kept = append(kept, refs.of[v]...)
		}
		for _, holder := range mems {
			if uses[holder].first < loops[loop].first {
				kept = append(kept, refs.held[holder]...)
			}
		}
		if i := slices.IndexFunc(kept, declaredInside); i >= 0 {
			panic(e.declared[kept[i]].refusal("a pointer to this variable is kept after the turn of the loop that declares it: " +
				"keep a copy or an index, or declare the variable outside the loop"))
		}
	}
}

// resolve gives each access one memory. Where a ref may name several, each gets
// an access of its own under a guard, since not every target has pointers.
func (e *expander) resolve(f *ir.Func, refs refSets) *ir.Func {
	return rewrite(f, func(c *copier, in *ir.Instr) bool {
		if !in.Op.IsAccess() {
			return false
		}
		whole := c.address(in)
		result := c.zeros(ir.TypesOf(in.Results))
		for _, m := range refs.of[in.Args[0]] {
			if m.ReadOnly && in.Op == ir.OpStore {
				continue // the front end lets no store reach a constant
			}
			a := whole
			a.ref = c.mem(m)
			chosen := c.op(ir.OpEq, whole.ref, a.ref)
			a.guard = c.and(a.guard, chosen)
			var part []*ir.Value
			if in.Op == ir.OpAtomic && (m.Space == ir.SpacePrivate || m.Space == ir.SpaceConst) {
				part = []*ir.Value{c.unsharedAtomic(ir.AtomicOp(in.Int), in.Result().Type, a, c.all(in.Args[3:]))}
			} else {
				part = c.emit(in, append([]*ir.Value{a.ref, a.index, a.guard}, c.all(in.Args[3:])...))
			}
			for i := range result {
				result[i] = c.choose(chosen, part[i], result[i])
			}
		}
		c.bind(in.Results, result...)
		return true
	})
}

// unsharedAtomic is an atomic operation on memory that no other thread writes.
func (b *builder) unsharedAtomic(op ir.AtomicOp, t *ir.Type, a address, operands []*ir.Value) *ir.Value {
	old := b.load(t, a)
	switch {
	case op == ir.AtomicLoad, memOf(a.ref).ReadOnly:
	case op == ir.AtomicSwap:
		b.store(a, 0, operands[0])
	case op == ir.AtomicCAS:
		b.store(a, 0, b.choose(b.op(ir.OpEq, b.bitsOf(old), b.bitsOf(operands[0])), operands[1], old))
	default:
		b.store(a, 0, b.op(op.Arithmetic(), old, operands[0]))
	}
	return old
}

func (b *builder) bitsOf(v *ir.Value) *ir.Value { return b.reinterpret(v.Type.Unsigned(), v) }
