package opt

import (
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// A flattening says which ifs become straight-line code.
type flattening struct {
	limit   int  // the most weight of both arms together
	effects bool // accesses and checks come along, under guards
	jumps   bool // so do ways out, which are taken after the rest
}

var (
	// Until the proofs have used the branches, only selects are made.
	toSelects = flattening{limit: 6}
	toGuards  = flattening{limit: 16, effects: true}
	// Where neighbouring cells take different arms, all the arms run anyway.
	toFlat = flattening{limit: 128, effects: true, jumps: true}
)

// flattenBranches replaces short ifs by selects and guards. An access that both
// arms make is made once, at a selected place.
func flattenBranches(f *ir.Func, how flattening) *ir.Func {
	return rewrite(f, func(c *copier, in *ir.Instr) bool {
		// A lone guard is as flat as it gets.
		if in.Op != ir.OpIf || len(in.Results) == 0 && len(in.Regions[0].Instrs)+len(in.Regions[1].Instrs) == 2 && escapes(in) {
			return false
		}
		if how.cost(in, how.limit, nil) > how.limit {
			return false
		}
		fl := &flattener{copier: c}
		fl.branch(in, c.yes())
		for _, way := range fl.ways {
			c.when(way.taken, func() { c.leave(way.jump, way.args) })
		}
		return true
	})
}

// cost returns the weight of both arms, or more than the budget if they cannot be flat.
func (how flattening) cost(branch *ir.Instr, budget int, around []*ir.Instr) int {
	total := -2 * len(twins(branch))
	for _, r := range branch.Regions {
		for _, in := range r.Instrs {
			switch {
			case total > budget:
				return total
			case in.Op == ir.OpIf:
				total += 1 + how.cost(in, budget-total-1, append(around, branch))
			case in.Op.IsPure(), how.effects && (in.Op == ir.OpLoad || in.Op == ir.OpStore || in.Op == ir.OpCheck):
				total += Weight(in)
			case in.Target == branch:
			case how.jumps && in.Target != nil && !slices.Contains(around, in.Target):
				total += 2
			default: // also a panic, on which later proofs may rest
				return budget + 1
			}
		}
	}
	return total
}

// twins pairs the accesses of an if's two arms that differ only in their
// operands, in order.
func twins(branch *ir.Instr) (pairs [][2]int) {
	then, otherwise := branch.Regions[0].Instrs, branch.Regions[1].Instrs
	if len(then) > 256 || len(otherwise) > 256 {
		return nil
	}
	next := 0
	for i, x := range then {
		if x.Op != ir.OpLoad && x.Op != ir.OpStore {
			continue
		}
		j := slices.IndexFunc(otherwise[next:], func(y *ir.Instr) bool {
			return y.Op == x.Op && y.Args[0] == x.Args[0] && y.Int == x.Int && scalarOf(y) == scalarOf(x) && y.Args[1].Type == x.Args[1].Type
		})
		if j >= 0 {
			pairs, next = append(pairs, [2]int{i, next + j}), next+j+1
		}
	}
	return pairs
}

type flattener struct {
	*copier
	ways []way
}

// A way is a jump out of flattened code.
type way struct {
	taken *ir.Value
	jump  *ir.Instr
	args  []*ir.Value
}

// branch copies both arms of an if that is reached when reached holds, and
// returns when what follows it is reached.
func (fl *flattener) branch(branch *ir.Instr, reached *ir.Value) *ir.Value {
	cond, ways := fl.get(branch.Args[0]), len(fl.ways)
	guards := [2]*ir.Value{fl.and(reached, cond), fl.and(reached, fl.not(cond))}
	var done [2]int
	advance := func(arm, to int) {
		for _, in := range branch.Regions[arm].Instrs[done[arm]:to] {
			guards[arm] = fl.guarded(in, branch, guards[arm])
		}
		done[arm] = to + 1
	}
	for _, pair := range twins(branch) {
		advance(0, pair[0])
		advance(1, pair[1])
		x, y := branch.Regions[0].Instrs[pair[0]], branch.Regions[1].Instrs[pair[1]]
		args := fl.choices(cond, x.Args, y.Args)
		either := reached
		if len(fl.ways) > ways {
			either = fl.or(guards[0], guards[1])
		}
		args[2] = fl.and(args[2], either)
		results := fl.emit(x, args)
		fl.bind(x.Results, results...)
		fl.bind(y.Results, results...)
	}
	var exits []*ir.Instr
	for arm, r := range branch.Regions {
		advance(arm, len(r.Instrs))
		if r.Last().Target == branch {
			exits = append(exits, r.Last())
		}
	}
	if len(exits) == 0 {
		fl.bind(branch.Results, fl.zeros(ir.TypesOf(branch.Results))...)
	} else {
		fl.bind(branch.Results, fl.choices(cond, exits[0].Args, exits[len(exits)-1].Args)...)
	}
	for _, w := range fl.ways[ways:] {
		reached = fl.and(reached, fl.not(w.taken))
	}
	return reached
}

func (fl *flattener) choices(cond *ir.Value, x, y []*ir.Value) []*ir.Value {
	chosen := make([]*ir.Value, len(x))
	for i := range x {
		chosen[i] = fl.choose(cond, fl.get(x[i]), fl.get(y[i]))
	}
	return chosen
}

// guarded copies one instruction of an arm, and returns the guard of the next.
func (fl *flattener) guarded(in, branch *ir.Instr, guard *ir.Value) *ir.Value {
	args := fl.all(in.Args)
	switch {
	case in.Target == branch:
		return guard
	case in.Target != nil:
		fl.ways = append(fl.ways, way{guard, in, args})
		return fl.no()
	case in.Op == ir.OpIf:
		return fl.branch(in, guard)
	case in.Op.IsAccess():
		args[2] = fl.and(args[2], guard)
	case in.Op == ir.OpCheck:
		args[0] = fl.or(args[0], fl.not(guard))
	}
	fl.bind(in.Results, fl.emit(in, args)...)
	return guard
}

// hasBranchyLoop reports whether flattening all that it may would change a loop
// in which cells take different arms.
func hasBranchyLoop(f *ir.Func, v *variance) bool {
	return holds(f.Body.All(), func(loop *ir.Instr) bool {
		return loop.Op.IsLoop() && holds(loop.All(), func(in *ir.Instr) bool {
			if in.Op != ir.OpIf || v.control[in] == 0 {
				return false
			}
			cost := toFlat.cost(in, toFlat.limit, nil)
			return 4 < cost && cost <= toFlat.limit
		})
	})
}
