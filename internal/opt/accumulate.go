package opt

import (
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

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
