package wgsl

import (
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// A flow says how a function's control must be printed.
//
// WGSL allows a barrier only where its own analysis shows that all lanes arrive,
// and that analysis trusts nothing loaded from memory. Where it would doubt a
// condition that decides whether a barrier is reached, the lanes agree on it first.
type flow struct {
	leftEarly map[*ir.Instr]bool // an exit to the construct does not end one of its own regions
	decisive  map[*ir.Instr]bool // the construct or jump decides whether a barrier is reached
	doubted   []bool             // by value ID
}

func analyze(f *ir.Func) *flow {
	fl := &flow{leftEarly: map[*ir.Instr]bool{}, decisive: map[*ir.Instr]bool{}, doubted: make([]bool, f.NumValues())}
	fl.survey(f.Body, nil)
	for changed := len(fl.decisive) > 0; changed; {
		changed = false
		for in := range f.Body.All() {
			changed = fl.spreadDoubt(in) || changed
		}
	}
	return fl
}

// A level is a region that is being surveyed.
type level struct {
	owner *ir.Instr // nil for the function's body
	ahead bool      // a barrier lies ahead in it, or in its next turn
}

func holdsBarrier(in *ir.Instr) bool {
	for inner := range in.All() {
		if inner.Op == ir.OpBarrier {
			return true
		}
	}
	return false
}

func (fl *flow) survey(r *ir.Region, around []level) {
	if around == nil {
		around = []level{{}}
	}
	last := -1
	for i, in := range r.Instrs {
		if holdsBarrier(in) {
			last, fl.decisive[in] = i, true
		}
	}
	here := &around[len(around)-1]
	for i, in := range r.Instrs {
		here.ahead = i < last || last >= 0 && here.owner != nil && here.owner.Op.IsLoop()
		for _, sub := range in.Regions {
			fl.survey(sub, append(slices.Clip(around), level{owner: in}))
		}
	}
	jump := r.Last()
	if jump.Op == ir.OpUnreachable {
		return
	}
	if jump.Op == ir.OpExit && jump.Target != here.owner {
		fl.leftEarly[jump.Target] = true
	}
	left := around[slices.IndexFunc(around, func(l level) bool { return l.owner == jump.Target }):]
	if slices.ContainsFunc(left, func(l level) bool { return l.ahead }) {
		for _, l := range left {
			fl.decisive[l.owner] = true
		}
	}
	fl.decisive[jump] = !slices.ContainsFunc(left, func(l level) bool { return !fl.decisive[l.owner] })
}

// spreadDoubt doubts the values that in gives, if it should, and reports whether any is new.
func (fl *flow) spreadDoubt(in *ir.Instr) (changed bool) {
	doubt := func(v *ir.Value, doubted bool) {
		if doubted && !fl.doubted[v.ID] {
			fl.doubted[v.ID], changed = true, true
		}
	}
	if passOn(in, func(to, from *ir.Value) { doubt(to, in.Target != nil && !fl.decisive[in] || fl.doubted[from.ID]) }) {
		return changed
	}
	doubted := !in.Op.IsPure() || in.Op == ir.OpThreadID || slices.ContainsFunc(in.Args, func(v *ir.Value) bool { return fl.doubted[v.ID] })
	for _, v := range in.Results {
		doubt(v, doubted)
	}
	return changed
}

// passOn reports whether in is a jump or a construct, and calls f for each value that it hands on.
func passOn(in *ir.Instr, f func(to, from *ir.Value)) bool {
	switch {
	case in.Target != nil:
		receivers := in.Target.Results
		if in.Op == ir.OpContinue {
			receivers = in.Target.Carried()
		}
		for i, v := range receivers {
			f(v, in.Args[i])
		}
	case in.Op.IsLoop():
		for i, v := range in.Carried() {
			if f(v, in.Inits()[i]); in.Op == ir.OpFor {
				f(in.Results[i], v)
			}
		}
	}
	return in.Target != nil || len(in.Regions) > 0
}

// control returns v as the condition or bound of a construct.
func (e *emitter) control(construct *ir.Instr, v *ir.Value) string {
	switch {
	case !e.decisive[construct] || !e.doubted[v.ID]:
		return name(v)
	case v.Type == ir.Bool:
		return e.temp("agreed(lane, vec2u(u32(%s))).x != 0u", name(v))
	case v.Type.Size == 8:
		return e.temp("agreed(lane, %s)", name(v))
	}
	return e.temp("agreed(lane, vec2u(%s)).x", name(v))
}
