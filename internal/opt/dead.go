package opt

import (
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// removeDead deletes, in place, the instructions, results and carried values
// that no effect depends on. A loop counts as an effect, as it may never end.
func removeDead(f *ir.Func) {
	flow := flowOf(f)
	parent := map[*ir.Instr]*ir.Instr{}
	usedValue := make([]bool, f.NumValues())
	usedInstr := map[*ir.Instr]bool{}
	var work []*ir.Value
	var useInstr func(in *ir.Instr)
	useInstr = func(in *ir.Instr) {
		if in == nil || usedInstr[in] {
			return
		}
		usedInstr[in] = true
		work = append(work, controls(in)...)
		useInstr(parent[in])
		for _, jump := range flow.jumps[in] {
			useInstr(parent[jump])
		}
	}

	var effects []*ir.Instr
	var survey func(r *ir.Region, owner *ir.Instr)
	survey = func(r *ir.Region, owner *ir.Instr) {
		for _, in := range r.Instrs {
			if in.Op.IsPure() {
				continue // whatever uses it is nested at least as deeply
			}
			parent[in] = owner
			if hasEffect(in.Op) {
				effects = append(effects, in)
			}
			for _, sub := range in.Regions {
				survey(sub, in)
			}
		}
	}
	survey(f.Body, nil)
	for _, in := range effects {
		useInstr(in)
	}
	for len(work) > 0 {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		if usedValue[v.ID] {
			continue
		}
		usedValue[v.ID] = true
		if v.Op().IsPure() {
			work = append(work, v.Def.Args...)
			continue
		}
		useInstr(flow.owner(v))
		work = append(work, flow.sources[v.ID]...)
		if twin := flow.twins[v]; twin != nil {
			work = append(work, twin)
		}
	}
	sweep(f.Body, flow.jumps, usedValue, usedInstr)
}

func hasEffect(op ir.Op) bool {
	switch op {
	case ir.OpStore, ir.OpAtomic, ir.OpCheck, ir.OpApply, ir.OpBarrier, ir.OpLoop, ir.OpPoll:
		return true
	}
	return false
}

// controls returns the operands that in needs even if no result of it is used.
func controls(in *ir.Instr) []*ir.Value {
	switch in.Op {
	case ir.OpLoop:
		return nil
	case ir.OpFor:
		return in.Args[:2]
	}
	return in.Args
}

func sweep(r *ir.Region, jumps map[*ir.Instr][]*ir.Instr, usedValue []bool, usedInstr map[*ir.Instr]bool) {
	r.Instrs = slices.DeleteFunc(r.Instrs, func(in *ir.Instr) bool {
		if in.Op.IsPure() {
			return !usedValue[in.Result().ID]
		}
		return !in.Op.IsJump() && !usedInstr[in]
	})
	// keep returns those of values whose counterpart in like is used.
	keep := func(values, like []*ir.Value) []*ir.Value {
		lead := len(values) - len(like)
		kept := slices.Clone(values[:lead])
		for i, v := range like {
			if usedValue[v.ID] {
				kept = append(kept, values[lead+i])
			}
		}
		return kept
	}
	for _, in := range r.Instrs {
		if len(in.Regions) == 0 {
			continue
		}
		for _, jump := range jumps[in] {
			jump.Args = keep(jump.Args, Receivers(jump))
		}
		in.Results = keep(in.Results, in.Results)
		if in.Op.IsLoop() {
			in.Args = keep(in.Args, in.Carried())
			in.Regions[0].Params = keep(in.Regions[0].Params, in.Carried())
		}
		for _, sub := range in.Regions {
			sweep(sub, jumps, usedValue, usedInstr)
		}
	}
}
