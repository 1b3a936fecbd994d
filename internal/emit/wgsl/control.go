package wgsl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shoal/shoal/internal/ir"
)

// A destination is where a jump goes.
type destination struct {
	op     ir.Op
	target *ir.Instr
}

// A breakable is an open loop or switch. WGSL can leave only the innermost, so a
// jump that goes further sets a flag, which is looked at after each that it leaves.
type breakable struct {
	construct *ir.Instr
	broken    bool
	passing   []destination
}

// region prints r. Control that falls off its end goes to next.
func (e *emitter) region(r *ir.Region, next destination) {
	for _, in := range r.Instrs {
		switch in.Op {
		case ir.OpBlock, ir.OpIf:
			e.branch(in)
		case ir.OpLoop, ir.OpFor:
			e.loop(in)
		case ir.OpExit:
			e.assign(names(in.Target.Results), in.Args)
			e.leave(destination{in.Op, in.Target}, next)
		case ir.OpContinue:
			e.assign(carriers(in.Target), in.Args)
			e.leave(destination{in.Op, in.Target}, next)
		case ir.OpReturn:
			e.leave(destination{op: in.Op}, next)
		case ir.OpUnreachable:
		case ir.OpBarrier:
			if e.globalBarriers[in] {
				e.line("storageBarrier();")
			}
			e.line("workgroupBarrier();")
		case ir.OpLoad:
			e.load(in)
		case ir.OpStore:
			e.store(in)
		case ir.OpAtomic:
			e.atomic(in)
		case ir.OpNative:
			e.callNative(in)
		default:
			// Constants too are named, since WGSL refuses some expressions of literals.
			e.line("let %s = %s;", name(in.Result()), e.value(in))
		}
	}
}

func (e *emitter) assign(variables []string, values []*ir.Value) {
	for i, v := range values {
		e.line("%s = %s;", variables[i], name(v))
	}
}

// variables declares values that start as zero and are assigned later.
func (e *emitter) variables(values []*ir.Value) {
	for _, v := range values {
		e.line("var %s = %s;", name(v), literal(v.Type, 0))
	}
}

// carriers names the variables that take a loop's values from one turn to the next.
func carriers(loop *ir.Instr) []string {
	list := names(loop.Carried())
	for i := range list {
		list[i] += "next"
	}
	return list
}

func (e *emitter) leave(to, next destination) {
	switch {
	case to == next:
	case to.op == ir.OpReturn:
		e.line("return;")
	default:
		statement, arrives := e.stepTowards(to)
		if !arrives {
			if e.flags[to] == "" {
				e.flags[to] = fmt.Sprint("jump", len(e.flags))
			}
			e.line("%s = true;", e.flags[to])
		}
		e.line("%s;", statement)
	}
}

// stepTowards returns the statement that goes as far towards a destination as one can.
func (e *emitter) stepTowards(to destination) (statement string, arrives bool) {
	if to.op == ir.OpContinue {
		for _, b := range slices.Backward(e.breakables) {
			if b.construct == to.target {
				return "continue", true
			} else if b.construct.Op.IsLoop() {
				break
			}
		}
	}
	inner := e.breakables[len(e.breakables)-1]
	inner.broken = true
	if arrives = inner.construct == to.target; !arrives && !slices.Contains(inner.passing, to) {
		inner.passing = append(inner.passing, to)
	}
	return "break", arrives
}

// withFlag declares the flag of a destination ahead of what body prints, if that needs one.
func (e *emitter) withFlag(to destination, body func()) {
	at := len(e.lines)
	e.lines = append(e.lines, "")
	body()
	if flag := e.flags[to]; flag != "" {
		e.lines[at] = strings.Repeat("\t", e.depth) + "var " + flag + " = false;\n"
	}
}

// enclose prints a loop or switch, and passes on the jumps that go beyond it.
func (e *emitter) enclose(in *ir.Instr, header string, body func(*breakable)) {
	b := &breakable{construct: in}
	e.breakables = append(e.breakables, b)
	e.withFlag(destination{ir.OpExit, in}, func() { e.braces(header, func() { body(b) }) })
	e.breakables = e.breakables[:len(e.breakables)-1]
	for _, to := range b.passing {
		statement, _ := e.stepTowards(to)
		e.line("if (%s) { %s; }", e.flags[to], statement)
	}
}

func (e *emitter) branch(in *ir.Instr) {
	e.variables(in.Results)
	end := destination{ir.OpExit, in}
	body := func() {
		if in.Op == ir.OpBlock {
			e.region(in.Regions[0], end)
			return
		}
		e.braces("if ("+e.control(in, in.Args[0])+")", func() { e.region(in.Regions[0], end) })
		if first := in.Regions[1].Instrs[0]; first.Target != in || len(first.Args) > 0 {
			e.braces("else", func() { e.region(in.Regions[1], end) })
		}
	}
	if !e.leftEarly[in] {
		body()
		return
	}
	e.enclose(in, "switch (0u)", func(*breakable) { e.braces("default:", body) })
}

func (e *emitter) loop(in *ir.Instr) {
	body, next, turn := in.Regions[0], carriers(in), destination{ir.OpContinue, in}
	for i, v := range in.Inits() {
		e.line("var %s = %s;", next[i], name(v))
	}
	header := "loop"
	if in.Op == ir.OpFor {
		t, counter := in.Args[0].Type, name(body.Params[0])
		header = fmt.Sprintf("for (var %s = %s; %s; %s = %s)", counter, e.control(in, in.Args[0]),
			e.arithmetic(ir.OpLt, t, counter, e.control(in, in.Args[1])), counter, e.arithmetic(ir.OpAdd, t, counter, literal(t, in.Int)))
	} else {
		e.variables(in.Results)
	}
	e.enclose(in, header, func(b *breakable) {
		for i, v := range in.Carried() {
			e.line("let %s = %s;", name(v), next[i])
		}
		at := len(e.lines)
		e.lines = append(e.lines, "")
		e.withFlag(turn, func() { e.region(body, turn) })
		if in.Op == ir.OpLoop && !b.broken { // WGSL refuses a loop that plainly never ends
			e.lines[at] = strings.Repeat("\t", e.depth) + "if (zero != 0u) { break; }\n"
		}
	})
	if in.Op == ir.OpFor {
		for i, v := range in.Results {
			e.line("let %s = %s;", name(v), next[i])
		}
	}
}
