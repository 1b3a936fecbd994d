package opt

import (
	"cmp"
	"maps"
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// A slot is one scalar of a private memory.
type slot struct {
	mem    *ir.Mem
	t      *ir.Type
	offset int64
}

// An extent is a range of places in program order.
type extent struct{ first, last int }

func (x extent) holds(y extent) bool { return x.first <= y.first && y.last <= x.last }

// extents returns the places that each construct covers, and those from each
// memory's first access, which declares it, to its last.
func extents(f *ir.Func) (constructs map[*ir.Instr]extent, mems map[*ir.Mem]extent) {
	constructs, mems = map[*ir.Instr]extent{}, map[*ir.Mem]extent{}
	at := 0
	var walk func(r *ir.Region)
	walk = func(r *ir.Region) {
		for _, in := range r.Instrs {
			at++
			first := at
			for _, sub := range in.Regions {
				walk(sub)
				constructs[in] = extent{first, at}
			}
			if in.Op.IsAccess() {
				m := memOf(in.Args[0])
				mems[m] = extent{cmp.Or(mems[m].first, at), at}
			}
		}
	}
	walk(f.Body)
	return constructs, mems
}

// promotable returns the private memories that are only loaded and stored, at
// constant places.
func promotable(f *ir.Func) map[*ir.Mem]bool {
	mems := map[*ir.Mem]bool{}
	for in := range f.Body.All() {
		if in.Op == ir.OpMem && in.Mem.Space == ir.SpacePrivate {
			mems[in.Mem] = true
		}
		for i, arg := range in.Args {
			direct := i == 0 && (in.Op == ir.OpLoad || in.Op == ir.OpStore) && in.Args[1].Is(0) || i == 1 && in.Op == ir.OpCheck
			if !direct && arg.Type == ir.Ref {
				delete(mems, memOf(arg))
			}
		}
	}
	return mems
}

// promote moves variables from private memory into values. Each construct
// gains a result, and each loop a carried value, for the slots that it changes.
// It returns f itself if there is nothing to do.
func promote(f *ir.Func) *ir.Func {
	mems := promotable(f)
	if len(mems) == 0 {
		return f
	}
	slotOf := func(in *ir.Instr) (slot, bool) {
		if !in.Op.IsAccess() || !mems[memOf(in.Args[0])] {
			return slot{}, false
		}
		return slot{memOf(in.Args[0]), scalarOf(in), in.Int}, true
	}
	changed := changedSlots(f, slotOf)

	current := map[slot]*ir.Value{}
	get := func(c *copier, slots ...slot) []*ir.Value {
		return mapped(slots, func(s slot) *ir.Value { return cmp.Or(current[s], c.constant(s.t, 0)) })
	}
	set := func(slots []slot, values []*ir.Value) {
		for i, s := range slots {
			current[s] = values[len(values)-len(slots)+i]
		}
	}
	return rewrite(f, func(c *copier, in *ir.Instr) bool {
		s, isSlot := slotOf(in)
		switch slots := changed[in]; {
		case in.Op == ir.OpMem && mems[in.Mem]:
			c.bind(in.Results, c.noRef())
		case isSlot && in.Op == ir.OpLoad:
			c.bind(in.Results, c.choose(c.get(in.Args[2]), get(c, s)[0], c.constant(s.t, 0)))
		case isSlot:
			current[s] = c.choose(c.get(in.Args[2]), c.get(in.Args[3]), get(c, s)[0])
		case in.Target != nil:
			c.leave(in, append(c.all(in.Args), get(c, changed[in.Target]...)...))
		case len(slots) > 0:
			h, before := headOf(in, c.all(in.Args)), get(c, slots...)
			h.results = append(h.results, ir.TypesOf(before)...)
			if in.Op.IsLoop() {
				h.args = append(h.args, before...)
			}
			results := c.nest(h, func(self *ir.Instr, arm int, params []*ir.Value) {
				c.targets[in] = self
				c.bind(in.Regions[arm].Params, params...)
				set(slots, slices.Concat(before, params))
				c.sequence(in.Regions[arm].Instrs)
			})
			c.bind(in.Results, results...)
			set(slots, results)
		default:
			return false
		}
		return true
	})
}

// changedSlots lists, for each construct, the slots that it stores to and that
// are used outside it too.
func changedSlots(f *ir.Func, slotOf func(*ir.Instr) (slot, bool)) map[*ir.Instr][]slot {
	constructs, mems := extents(f)
	changed := map[*ir.Instr][]slot{}
	order := map[slot]int{}
	var walk func(r *ir.Region, stored map[slot]bool)
	walk = func(r *ir.Region, stored map[slot]bool) {
		for _, in := range r.Instrs {
			if s, ok := slotOf(in); ok && in.Op == ir.OpStore {
				stored[s] = true
				order[s] = cmp.Or(order[s], len(order)+1)
			}
			if len(in.Regions) == 0 {
				continue
			}
			inner := map[slot]bool{}
			for _, sub := range in.Regions {
				walk(sub, inner)
			}
			maps.DeleteFunc(inner, func(s slot, _ bool) bool { return constructs[in].holds(mems[s.mem]) })
			changed[in] = slices.SortedFunc(maps.Keys(inner), func(a, b slot) int { return order[a] - order[b] })
			maps.Copy(stored, inner)
		}
	}
	walk(f.Body, map[slot]bool{})
	return changed
}
