package opt

import (
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// checkRanges tests once, before an innermost for, the checks whose index
// rises with its counter:
//
//	for i in [lo, hi) { check i+k < n; B }   →   if [lo+k, hi+k) lies in [0, n) { for { B } } else { as it was }
func checkRanges(f *ir.Func) *ir.Func {
	ps := polynomials{}
	var dropped []*ir.Instr
	return rewrite(f, func(c *copier, in *ir.Instr) bool {
		if in.Op == ir.OpCheck {
			return slices.Contains(dropped, in)
		}
		if in.Op != ir.OpFor || in.Hints&ir.Settled != 0 || weightOf(in) > 400 || holds(in.Regions[0].All(), shapesGroup) {
			return false
		}
		args, changing, counter := c.all(in.Args), definedIn(in), in.Regions[0].Params[0]
		inRange := c.yes()
		var covered []*ir.Instr
		for check := range in.All() {
			if check.Op != ir.OpCheck || check.Args[0].Op() != ir.OpLt {
				continue
			}
			index, limit := check.Args[0].Arg(0), check.Args[0].Arg(1)
			t := index.Type
			if t.Kind != ir.KindUint || t.Size < max(counter.Type.Size, 4) || changing[limit] {
				continue
			}
			p := ps.of(index, t.Signed())
			if strideAlong(p, counter, func(v *ir.Value) bool { return changing[v] }, c.alignments()).scale != 1 {
				continue
			}
			first := c.sum(p.terms, p.constant, t, func(v *ir.Value) *ir.Value {
				if v == counter {
					return args[0]
				}
				return c.get(v)
			})
			length := c.conv(t, c.conv(counter.Type.Unsigned(), c.sub(args[1], args[0])))
			n := c.get(limit)
			inRange = c.and(inRange, c.and(c.less(first, n), c.op(ir.OpLe, length, c.sub(n, first))))
			covered = append(covered, check)
		}
		if len(covered) == 0 {
			return false
		}
		c.bind(in.Results, c.either(inRange, ir.TypesOf(in.Results), func(safe bool) []*ir.Value {
			h := headOf(in, args)
			if dropped = covered; !safe {
				dropped, h.hints = nil, h.hints|ir.Settled
			}
			c.construct(in, h)
			dropped = nil
			return c.all(in.Results)
		})...)
		return true
	})
}

// shapesGroup reports whether in is a loop, or something that lanes must reach together.
func shapesGroup(in *ir.Instr) bool { return in.Op.IsLoop() || in.Op.IsCollective() }
