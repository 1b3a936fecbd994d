package clc

import (
	"fmt"
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// region prints r. The label next, if any, is where control goes from its end.
func (e *emitter) region(r *ir.Region, next string) {
	for _, in := range r.Instrs {
		switch in.Op {
		case ir.OpBlock, ir.OpIf, ir.OpLoop, ir.OpFor:
			e.compound(in)
		case ir.OpExit:
			e.jump(e.label("end", in.Target), next, in.Target.Results, in.Args)
		case ir.OpContinue:
			e.jump(e.label("turn", in.Target), next, in.Target.Carried(), in.Args)
		case ir.OpReturn:
			e.line("return;")
		case ir.OpUnreachable:
			// A return would look to the compiler like a way past the barriers that follow.
		case ir.OpBarrier:
			if e.globalBarriers[in] {
				e.line("barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);")
			} else {
				e.line("barrier(CLK_LOCAL_MEM_FENCE);")
			}
		case ir.OpLoad:
			e.load(in)
		case ir.OpStore:
			e.store(in)
		case ir.OpAtomic:
			e.atomic(in)
		case ir.OpNative:
			e.callNative(in)
		case ir.OpConst:
			e.names[in.Result().ID] = e.literal(in.Result().Type, in.Int)
		case ir.OpMem:
			e.names[in.Result().ID] = e.literal(ir.Ref, int64(e.mems[in.Mem]))
		default:
			e.define(in.Result(), e.value(in))
		}
	}
}

func (e *emitter) label(kind string, construct *ir.Instr) string {
	return fmt.Sprint(kind, e.labels[construct])
}

func (e *emitter) place(label string) {
	if e.jumped[label] {
		e.line("%s:;", label)
	}
}

func (e *emitter) compound(in *ir.Instr) {
	e.labels[in] = len(e.labels)
	end, body := e.label("end", in), in.Regions[0]
	if in.Op != ir.OpFor {
		for _, v := range in.Results {
			e.define(v, "0")
		}
	}
	switch in.Op {
	case ir.OpBlock:
		e.region(body, end) // without braces, since compilers limit their depth
	case ir.OpIf:
		e.braces("if ("+e.name(in.Args[0])+")", func() { e.region(body, end) })
		if other := in.Regions[1]; other.Instrs[0].Target != in || len(in.Results) > 0 {
			e.braces("else", func() { e.region(other, end) })
		}
	default:
		e.loop(in)
	}
	e.place(end)
}

func (e *emitter) loop(in *ir.Instr) {
	for i, v := range in.Carried() {
		e.define(v, e.name(in.Inits()[i]))
	}
	body, turn, head := in.Regions[0], e.label("turn", in), "for (;;)"
	if in.Op == ir.OpFor {
		counter := body.Params[0]
		e.define(counter, e.name(in.Args[0]))
		head = fmt.Sprintf("for (; %s < %s; %[1]s += %[3]s)", e.name(counter), e.name(in.Args[1]), e.literal(counter.Type, in.Int))
		for i, v := range in.Carried() {
			e.names[in.Results[i].ID] = e.name(v)
		}
	}
	e.braces(head, func() {
		e.region(body, turn)
		e.place(turn)
	})
}

// jump sets all of dsts at once, and goes to a label.
func (e *emitter) jump(label, next string, dsts, srcs []*ir.Value) {
	to, from := e.nameAll(dsts), e.nameAll(srcs)
	for i, src := range from {
		if slices.Contains(to[:i], src) {
			from[i] = e.temp(e.typeName(srcs[i].Type), src)
		}
	}
	for i, src := range from {
		if to[i] != src {
			e.line("%s = %s;", to[i], src)
		}
	}
	if label != next {
		e.jumped[label] = true
		e.line("goto %s;", label)
	}
}
