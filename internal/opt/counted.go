package opt

import (
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// A counter is a carried integer that steps by a constant towards a fixed bound.
type counter struct {
	index     int // among the carried values
	step      int64
	bound     *ir.Value
	inclusive bool
	test      *ir.Value // the comparison with the bound
	stays     bool      // its value while the loop goes on

	lastTurn []*ir.Instr // what runs once the test fails: the header, then the guard's way out
}

// countLoops turns three-clause loops into fors:
//
//	loop (i) { H; if i < n {} { exit }; B; continue i+1 }   →   for i in [i₀, n) { H; B }; H; exit
//
// If the counter could wrap past its bound, as under i <= n, the loop stays for
// that case, which the proofs then remove.
func countLoops(f *ir.Func) *ir.Func {
	forced := map[*ir.Value]bool{}
	redirect := map[destination]*ir.Instr{}
	fallbacks := 0
	return rewrite(f, func(c *copier, in *ir.Instr) bool {
		if target := redirect[destinationOf(in)]; target != nil {
			c.exit(target, c.all(in.Args)...)
			return true
		}
		if len(in.Results) == 1 {
			if truth, ok := forced[in.Result()]; ok {
				c.bind(in.Results, c.boolean(truth))
				return true
			}
		}
		if in.Op != ir.OpLoop || in.Hints&ir.Settled != 0 {
			return false
		}
		k, ok := counterOf(in, c.jumps)
		settled := headOf(in, c.all(in.Args))
		settled.hints |= ir.Settled
		if !ok || fallbacks > 0 {
			c.construct(in, settled)
			return true
		}

		inits := c.all(in.Args)
		// A falling counter is the complement of a rising one.
		rising := func(v *ir.Value) *ir.Value { return v }
		if k.step < 0 {
			rising = func(v *ir.Value) *ir.Value { return c.sub(c.constant(v.Type, -1), v) }
		}
		span := count{lo: rising(inits[k.index]), hi: rising(c.get(k.bound)), step: max(k.step, -k.step)}
		t, margin := span.hi.Type, span.step-1
		if k.inclusive {
			margin++
		}
		largest := ir.Canonical(t, -1)
		if t.IsSigned() {
			largest = 1<<(t.Bits()-1) - 1
		}
		safe := c.yes()
		if margin > 0 {
			safe = c.opN(ir.OpLe, span.hi, largest-margin)
		}
		if k.inclusive {
			span.hi = c.opN(ir.OpAdd, span.hi, 1)
		}

		h := head{op: ir.OpIf, args: []*ir.Value{safe}, results: ir.TypesOf(in.Results)}
		results := c.nest(h, func(self *ir.Instr, arm int, _ []*ir.Value) {
			if arm == 1 {
				fallbacks++
				c.construct(in, settled)
				fallbacks--
				c.exit(self, c.all(in.Results)...)
				return
			}
			leave := destination{ir.OpExit, in}
			redirect[leave], forced[k.test] = self, k.stays
			counted := head{op: ir.OpFor, args: append([]*ir.Value{span.lo, span.hi}, inits...), step: span.step}
			last := c.nest(counted, func(loop *ir.Instr, _ int, params []*ir.Value) {
				c.targets[in] = loop
				c.bind(in.Carried(), params[1:]...)
				c.values[in.Carried()[k.index].ID] = rising(params[0])
				c.sequence(in.Regions[0].Instrs)
			})
			forced[k.test] = !k.stays
			c.bind(in.Carried(), last...)
			c.sequence(k.lastTurn)
			delete(forced, k.test)
			delete(redirect, leave)
		})
		c.bind(in.Results, results...)
		return true
	})
}

func counterOf(loop *ir.Instr, jumps map[*ir.Instr][]*ir.Instr) (k counter, found bool) {
	// The header, which is copied again after the loop, runs up to the first way out.
	body := loop.Regions[0].Instrs
	at := slices.IndexFunc(body, escapes)
	if at < 0 || body[at].Op != ir.OpIf {
		return k, false
	}
	guard, header := body[at], &ir.Region{Instrs: body[:at+1]}
	staying := slices.IndexFunc(guard.Regions, func(r *ir.Region) bool { return r.Instrs[0].Target == guard })
	repeats := func(in *ir.Instr) bool { return in.Op.IsLoop() || in.Op == ir.OpContinue && in.Target == loop }
	if staying < 0 || len(jumps[guard]) != 1 || holds(header.All(), repeats) {
		return k, false
	}
	changing, lastTurn := definedIn(loop), slices.Concat(body[:at], guard.Regions[1-staying].Instrs)
	Implied(guard.Args[0], staying == 0, jumps, func(test *ir.Value, stays bool) {
		if found || test.Op() != ir.OpLt && test.Op() != ir.OpLe || !test.Arg(0).Type.IsInteger() {
			return
		}
		for side, v := range test.Def.Args {
			index, bound := slices.Index(loop.Carried(), v), test.Arg(1-side)
			if index < 0 || changing[bound] {
				continue
			}
			step, below := stepOf(loop, index, jumps), (side == 0) == stays
			if below && step > 0 || !below && step < 0 && v.Type.IsSigned() {
				k, found = counter{index, step, bound, (test.Op() == ir.OpLe) == stays, test, stays, lastTurn}, true
			}
		}
	})
	return k, found
}

// stepOf returns the small constant that every turn adds to a carried value, or 0.
func stepOf(loop *ir.Instr, index int, jumps map[*ir.Instr][]*ir.Instr) (step int64) {
	v := loop.Carried()[index]
	for _, jump := range jumps[loop] {
		if jump.Op != ir.OpContinue {
			continue
		}
		next := jump.Args[index]
		if next.Op() != ir.OpAdd || next.Arg(0) != v {
			return 0
		}
		n, _ := next.Arg(1).Const()
		if limit := int64(1) << min(v.Type.Bits()-2, 24); n == 0 || n <= -limit || n >= limit || step != 0 && n != step {
			return 0
		}
		step = n
	}
	return step
}
