package ptx

import (
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// region prints r. The label next, if any, is placed right after it.
func (e *emitter) region(r *ir.Region, next string) {
	outer := len(e.computed)
	instrs := r.Instrs
	if n := len(instrs); n > 1 && r.Last().Op == ir.OpExit && (instrs[n-2].Op == ir.OpIf || instrs[n-2].Op == ir.OpBlock) {
		e.sequels[instrs[n-2]], instrs = r.Last(), instrs[:n-1]
	}
	for _, in := range instrs {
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
		if e.sequels[in] != nil {
			e.compound(in, next)
			break
		}
		e.exits[in] = e.newLabel()
		e.compound(in, e.exits[in])
		e.place(e.exits[in])
	case ir.OpExit:
		target, args := e.destination(in)
		e.jump(e.exits[target], next, target.Results, args)
	case ir.OpContinue:
		if l := e.loops[in.Target]; l != nil {
			e.again(l, "%true", in.Args)
		} else {
			e.jump(e.turns[in.Target], next, in.Target.Carried(), in.Args)
		}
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
	case ir.OpNative:
		e.native(in)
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
		e.repeat(in)
	case ir.OpFor:
		e.counted(in, end)
	}
}

// destination returns where an exit leads in the end, and with what. It passes over the
// constructs that only another exit follows. The assembler would gather a warp at each, and
// a chain of more than twelve, as an unrolled loop with a break makes, can then go astray.
func (e *emitter) destination(exit *ir.Instr) (target *ir.Instr, args []*ir.Value) {
	for target, args = exit.Target, exit.Args; e.sequels[target] != nil; target = e.sequels[target].Target {
		given := args
		args = slices.Clone(e.sequels[target].Args)
		for i, v := range args {
			if at := slices.Index(target.Results, v); at >= 0 {
				args[i] = given[at]
			}
		}
	}
	return target, args
}

func (e *emitter) branch(condition string, then, otherwise *ir.Region, end string) {
	negated := e.calc(ir.Bool, "not.pred", condition)
	if e.brevity(then) > e.brevity(otherwise) {
		condition, negated, then, otherwise = negated, condition, otherwise, then
	}
	switch last := otherwise.Last(); e.brevity(otherwise) {
	case fails:
		e.branchIf(negated, e.fail(otherwise.Instrs[:len(otherwise.Instrs)-1]...))
	case repeats:
		e.again(e.loops[last.Target], negated, last.Args)
	case jumps:
		e.branchIf(negated, e.bareJump(otherwise))
	default:
		label := e.newLabel()
		e.branchIf(negated, label)
		e.region(then, "")
		e.place(label)
		e.region(otherwise, end)
		return
	}
	e.region(then, end)
}

// A brevity says whether an arm of an if can be a single conditional branch.
type brevity int

const (
	works brevity = iota
	jumps
	repeats
	fails
)

func (e *emitter) brevity(r *ir.Region) brevity {
	switch first := r.Instrs[0]; {
	case onlyFails(r):
		return fails
	case first.Op == ir.OpContinue && first.Target.Op == ir.OpLoop:
		return repeats
	case e.bareJump(r) != "":
		return jumps
	}
	return works
}

// bareJump returns the label that r goes to, if that is all it does.
func (e *emitter) bareJump(r *ir.Region) string {
	switch in := r.Instrs[0]; {
	case in.Op == ir.OpExit:
		if target, args := e.destination(in); len(args) == 0 {
			return e.exits[target]
		}
	case in.Op == ir.OpContinue && len(in.Args) == 0:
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
