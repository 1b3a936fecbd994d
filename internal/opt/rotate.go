package opt

import (
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// rotateLoops moves a loop's test to its bottom, where one branch both repeats
// and leaves:
//
//	loop { H; if c {} { exit }; B; continue }   →   H; if c { loop { B; H; if c { continue } { exit } } }
func rotateLoops(f *ir.Func) *ir.Func {
	return rewrite(f, func(c *copier, in *ir.Instr) bool {
		at, staying := testOf(in, c.jumps)
		if at < 0 {
			return false
		}
		body, types := in.Regions[0].Instrs, ir.TypesOf(in.Results)
		header, test, rest, next := body[:at], body[at], body[at+1:len(body)-1], body[len(body)-1]
		live := slices.Clone(in.Carried())
		for _, h := range header {
			live = append(live, h.Results...)
		}
		// try copies the header for these carried values, and calls stay or leaves.
		try := func(carried []*ir.Value, results []*ir.Type, stay, leave func(branch *ir.Instr)) []*ir.Value {
			c.bind(in.Carried(), carried...)
			c.sequence(header)
			values := c.all(live)
			return c.nest(head{op: ir.OpIf, args: c.all(test.Args), results: results}, func(branch *ir.Instr, arm int, _ []*ir.Value) {
				if c.bind(live, values...); arm == staying {
					stay(branch)
				} else {
					leave(branch)
				}
			})
		}
		leaveTo := func(target *ir.Instr) {
			c.targets[in] = target
			c.sequence(test.Regions[1-staying].Instrs)
		}
		c.bind(in.Results, try(c.all(in.Args), types, func(entry *ir.Instr) {
			c.exit(entry, c.nest(headOf(in, c.all(live)), func(loop *ir.Instr, _ int, params []*ir.Value) {
				c.targets[in] = loop
				c.bind(live, params...)
				c.sequence(rest)
				if !c.ended() {
					try(c.all(next.Args), nil,
						func(*ir.Instr) { c.jump(ir.OpContinue, loop, c.all(live)...) },
						func(*ir.Instr) { leaveTo(loop) })
				}
			})...)
		}, leaveTo)...)
		return true
	})
}

// testOf returns the place of the if that ends a loop's short header, and its arm
// that stays in the loop. The place is -1 if there is nothing to rotate.
func testOf(loop *ir.Instr, jumps map[*ir.Instr][]*ir.Instr) (at, staying int) {
	const maxHeader = 16
	if loop.Op != ir.OpLoop {
		return -1, 0
	}
	body := loop.Regions[0]
	at = slices.IndexFunc(body.Instrs, func(in *ir.Instr) bool {
		return !in.Op.IsPure() && in.Op != ir.OpLoad && in.Op != ir.OpCheck
	})
	repeats := func(j *ir.Instr) bool { return j.Op == ir.OpContinue && j.Target == loop }
	test := body.Instrs[at]
	if at > maxHeader || test.Op != ir.OpIf || len(test.Results) > 0 || len(jumps[test]) != 1 || !repeats(body.Last()) ||
		slices.ContainsFunc(jumps[loop], func(j *ir.Instr) bool { return repeats(j) && j != body.Last() }) ||
		slices.ContainsFunc(test.Regions, func(r *ir.Region) bool { return len(r.Instrs) > 1 }) {
		return -1, 0
	}
	return at, slices.IndexFunc(test.Regions, func(r *ir.Region) bool { return r.Last().Target == test })
}
