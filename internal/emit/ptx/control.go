package ptx

import (
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// region prints r. The label next, if any, is placed right after it.
func (e *emitter) region(r *ir.Region, next string) {
	outer := len(e.computed)
	for _, in := range r.Instrs {
		e.instr(in, next)
	}
	for _, key := range e.computed[outer:] {
		delete(e.addresses, key)
	}
	e.computed = e.computed[:outer]
}

func (e *emitter) instr(in *ir.Instr, next string) {
	switch in.Op {
	case ir.OpBlock, ir.OpIf, ir.OpLoop, ir.OpFor:
		e.exits[in] = e.newLabel()
		e.compound(in, e.exits[in])
	case ir.OpExit:
		e.jump(e.exits[in.Target], next, in.Target.Results, in.Args)
	case ir.OpContinue:
		e.jump(e.turns[in.Target], next, in.Target.Carried(), in.Args)
	case ir.OpReturn, ir.OpUnreachable:
		e.op("ret")
	case ir.OpBarrier:
		e.op("bar.sync", "0")
	case ir.OpLoad:
		e.load(in)
	case ir.OpStore:
		e.store(in)
	case ir.OpAtomic:
		e.atomic(in)
	case ir.OpCheck:
		e.branchIf("!"+e.name(in.Args[0]), e.fail(in))
	case ir.OpPoll:
		e.poll(in.Int)
	default:
		e.names[in.Result().ID] = e.value(in)
	}
}

func (e *emitter) compound(in *ir.Instr, end string) {
	body := in.Regions[0]
	switch in.Op {
	case ir.OpBlock:
		e.region(body, end)
	case ir.OpIf:
		e.branch(e.name(in.Args[0]), body, in.Regions[1], end)
	case ir.OpLoop:
		e.turns[in] = e.newLabel()
		e.assign(body.Params, in.Args)
		e.place(e.turns[in])
		e.region(body, end)
	case ir.OpFor:
		e.counted(in, end)
	}
	e.place(end)
}

func (e *emitter) branch(condition string, then, otherwise *ir.Region, end string) {
	if onlyFails(then) || e.bareJump(then) != "" && e.bareJump(otherwise) == "" && !onlyFails(otherwise) {
		then, otherwise = otherwise, then
	} else {
		condition = "!" + condition
	}
	label := e.bareJump(otherwise)
	if onlyFails(otherwise) {
		label = e.fail(otherwise.Instrs[:len(otherwise.Instrs)-1]...)
	}
	if label != "" {
		e.branchIf(condition, label)
		e.region(then, end)
		return
	}
	label = e.newLabel()
	e.branchIf(condition, label)
	e.region(then, "")
	e.place(label)
	e.region(otherwise, end)
}

// counted prints a for with its test at the bottom.
func (e *emitter) counted(in *ir.Instr, end string) {
	body, t := in.Regions[0], in.Args[0].Type
	counter, limit, head := e.name(body.Params[0]), e.name(in.Args[1]), e.newLabel()
	e.turns[in] = e.newLabel()
	e.move(t, counter, e.name(in.Args[0]))
	e.assign(in.Carried(), in.Inits())
	if in.Hints&ir.NonEmpty == 0 {
		e.branchIf(e.compare("ge", t, counter, limit), end)
	}
	e.place(head)
	e.region(body, e.turns[in])
	e.place(e.turns[in])
	e.op("add"+typed(t), counter, counter, immediate(t, in.Int))
	e.branchIf(e.compare("lt", t, counter, limit), head)
	for i, v := range in.Carried() {
		e.names[in.Results[i].ID] = e.name(v)
	}
}

// bareJump returns the label that r goes to, if that is all it does.
func (e *emitter) bareJump(r *ir.Region) string {
	switch in := r.Instrs[0]; {
	case len(in.Args) > 0:
	case in.Op == ir.OpExit:
		return e.exits[in.Target]
	case in.Op == ir.OpContinue:
		return e.turns[in.Target]
	}
	return ""
}

func (e *emitter) jump(label, next string, dsts, srcs []*ir.Value) {
	e.assign(dsts, srcs)
	if label != next {
		e.op("bra", label)
	}
}

// assign sets all of dsts at once.
func (e *emitter) assign(dsts, srcs []*ir.Value) {
	to, from := e.nameAll(dsts), e.nameAll(srcs)
	for i, src := range from {
		if slices.Contains(to[:i], src) {
			from[i] = e.copyOf(srcs[i].Type, src)
		}
	}
	for i, src := range from {
		if to[i] != src {
			e.move(dsts[i].Type, to[i], src)
		}
	}
}
