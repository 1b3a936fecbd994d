package opt

import (
	"fmt"
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// An expander turns source IR into kernel IR in one walk: it links, gives type
// parameters their arguments, inlines every call, splits values into scalars
// and makes each check explicit.
type expander struct {
	*builder
	layouts
	program  *Program
	library  Library
	exact    bool
	language ir.Language
	loops    int // around the instruction being expanded
	budget   int

	frame    *frame
	at       ir.Pos
	modules  map[*ir.Module]map[string]*ir.Func
	globals  map[*ir.Global]*ir.Mem
	strings  map[string]int64
	text     *ir.Mem
	log      *ir.Mem
	args     []*ir.Mem // by index in Memories
	closures []closure
	places   []place // of applies and collectives, by their Int
	declared map[*ir.Mem]place
	doubles  map[*ir.Instr]ir.Pos // of arithmetic on float64
}

// A Library returns the module that holds a function which generated files
// link by name, or nil.
type Library func(name string) (*ir.Module, error)

// A value is the scalars that stand for a value of source IR.
type value = []*ir.Value

// A function is a source function with its type arguments.
type function struct {
	name    string
	module  *ir.Module
	types   []*ir.Type
	methods map[string]Source // of its entry's type arguments
}

// A closure is what a func value's number means.
type closure struct {
	function
	bound *ir.Type // a struct
}

// A frame is one inlined call.
type frame struct {
	function
	body    *ir.Func
	caller  place
	depth   int
	values  []value
	targets map[*ir.Instr]*ir.Instr
	leave   *ir.Instr
}

// A place is a point in an inlined call.
type place struct {
	frame     *frame
	pos       ir.Pos
	signature *ir.Type // of the func applied there
}

func (p place) refusal(format string, args ...any) *Refusal {
	r := &Refusal{Pos: p.pos, Msg: fmt.Sprintf(format, args...)}
	for f := p.frame; f != nil; f = f.caller.frame {
		switch pos := f.caller.pos; {
		case pos.File == "":
		case r.Pos.File == "":
			r.Pos = pos
		default:
			r.Calls = append(r.Calls, pos)
		}
	}
	slices.Reverse(r.Calls)
	return r
}

func (e *expander) here() place { return place{frame: e.frame, pos: e.at} }

// refuse ends the expansion. Link recovers.
func (e *expander) refuse(format string, args ...any) { panic(e.here().refusal(format, args...)) }

func (e *expander) typeOf(v *ir.Value) *ir.Type { return v.Type.Subst(e.frame.types) }

func (e *expander) typesOf(values []*ir.Value) []*ir.Type { return mapped(values, e.typeOf) }

func (e *expander) operands(values []*ir.Value) []value {
	return mapped(values, func(v *ir.Value) value { return e.frame.values[v.ID] })
}

func (e *expander) define(old []*ir.Value, values []value) {
	for i, v := range old {
		e.frame.values[v.ID] = values[i]
	}
}

// find returns fn's body, and fn in the module that holds it.
func (e *expander) find(fn function) (*ir.Func, function) {
	if body := e.index(fn.module)[fn.name]; body != nil {
		return body, fn
	}
	module, err := e.library(fn.name)
	if err != nil {
		e.refuse("linking %s: %v", fn.name, err)
	}
	if module == nil || e.index(module)[fn.name] == nil {
		e.refuse("this release of Shoal has no function %s: upgrade it, or run shoal gen again", fn.name)
	}
	fn.module = module
	return e.index(module)[fn.name], fn
}

func (e *expander) index(m *ir.Module) map[string]*ir.Func {
	if e.modules[m] == nil {
		e.modules[m] = map[string]*ir.Func{}
		for _, f := range m.Funcs {
			e.modules[m][f.Name] = f
		}
	}
	return e.modules[m]
}

// call inlines fn as a block that each return leaves.
func (e *expander) call(fn function, signature *ir.Type, args []value) []value {
	if _, ok := ir.MethodName(fn.name); ok {
		return e.callMethod(fn, signature, args)
	}
	if results, ok := e.intrinsic(fn.name, signature, args); ok {
		return results
	}
	if results, ok := e.viewHelper(fn.name, signature, args); ok {
		return results
	}
	body, fn := e.find(fn)
	if !body.Accepts(fn.types, signature.Fields, signature.Results) {
		e.refuse("%s is not a %s", fn.name, signature)
	}
	if results, ok := e.callNative(body, args); ok {
		return results
	}
	f := &frame{function: fn, body: body, caller: e.here(),
		values: make([]value, body.NumValues()), targets: map[*ir.Instr]*ir.Instr{}}
	if e.frame != nil {
		f.depth = e.frame.depth + 1
	}
	// A helper may rightly be reached again through a func value, so recursion shows only as depth.
	if f.depth > maxCallDepth {
		e.refuse("calls nest more than %d deep: a kernel cannot recurse, so write a loop with its own stack", maxCallDepth)
	}
	e.frame = f
	e.define(body.Body.Params, args)
	results := e.block(e.flatten(signature.Results), func(self *ir.Instr) {
		f.leave = self
		e.sequence(body.Body)
	})
	e.frame, e.at = f.caller.frame, f.caller.pos
	return e.split(signature.Results, results)
}

func (e *expander) sequence(r *ir.Region) {
	for _, in := range r.Instrs {
		if e.ended() {
			return
		}
		if e.at = in.Pos; isViewMethod(e.frame.name) {
			e.at = e.frame.caller.pos
		}
		if e.budget--; e.budget < 0 {
			e.refuse("the kernel has more than %d instructions once its calls are inlined: "+
				"call a large helper from one place in a loop, or split the kernel", maxInlined)
		}
		region, before := e.region, len(e.region.Instrs)
		e.define(in.Results, e.instr(in, e.operands(in.Args)))
		if len(in.Regions) == 0 {
			e.noteFloat64(region.Instrs[before:])
		}
	}
}

func (e *expander) instr(in *ir.Instr, args []value) []value {
	types, results := e.typesOf(in.Args), e.typesOf(in.Results)
	switch in.Op {
	case ir.OpBlock, ir.OpIf, ir.OpLoop, ir.OpFor:
		if in.Op.IsLoop() {
			e.loops++
			defer func() { e.loops-- }()
		}
		// Several passes look through all that a construct holds.
		if e.depth > maxDepth || e.loops > maxLoopDepth {
			e.refuse("once its calls are inlined, the kernel nests more than %d loops, or %d levels in all: flatten it, or split it", maxLoopDepth, maxDepth)
		}
		h := head{op: in.Op, args: slices.Concat(args...), results: e.flatten(results), step: in.Int}
		return e.split(results, e.nest(h, func(self *ir.Instr, arm int, params []*ir.Value) {
			r := in.Regions[arm]
			e.frame.targets[in] = self
			e.define(r.Params, e.split(e.typesOf(r.Params), params))
			e.sequence(r)
		}))
	case ir.OpExit, ir.OpContinue, ir.OpUnreachable:
		if in.Op == ir.OpUnreachable && e.frame.module.Untrusted {
			e.requireThat(faultUnreachable, e.no(), e.noRef())
		}
		e.jump(in.Op, e.frame.targets[in.Target], slices.Concat(args...)...)
	case ir.OpReturn:
		e.exit(e.frame.leave, slices.Concat(args...)...)
	case ir.OpCall:
		return e.call(e.callee(in), ir.FuncOf(types, results), args)
	case ir.OpClosure:
		return []value{e.close(e.callee(in), types, args)}
	case ir.OpApply:
		return e.apply(types[0], args[0], args[1:])
	case ir.OpBarrier, ir.OpShuffle, ir.OpBallot:
		if e.f.Group == [3]int{} {
			e.refuse("%s needs a Lane kernel", in.Op)
		}
		e.places = append(e.places, e.here())
		return e.split(results, e.effect(in.Op, results, int64(len(e.places)-1), slices.Concat(args...)...))
	case ir.OpSet:
		e.write(types[1], e.deref(args[0]), args[1])
	case ir.OpPrint:
		e.print(in.Str, types, args)
	case ir.OpPanic:
		words := append(e.words(args[0]), e.i64(0))
		e.require(faultPanic, types[0], e.no(), e.noRef(), words[0], words[1])
	default:
		if v := e.arithmetic(in, results[0], types, args); v != nil {
			return []value{v}
		}
		return []value{e.memory(in, results[0], types, args)}
	}
	return nil
}

func (e *expander) callee(in *ir.Instr) function {
	return function{in.Str, e.frame.module, ir.SubstAll(in.Types, e.frame.types), e.frame.methods}
}

// close makes a func value. What it binds goes to a variable, which promotion
// removes once the call has been inlined.
func (e *expander) close(fn function, types []*ir.Type, bound []value) value {
	c := closure{fn, ir.StructOf(types...)}
	e.closures = append(e.closures, c)
	p := e.variable(c.bound)
	for i, v := range bound {
		e.write(types[i], e.part(c.bound, p, int64(i)), v)
	}
	return value{e.constant(ir.I32, int64(len(e.closures))), p.ref}
}

// apply inlines a func value's target, or leaves the call for when that is known.
func (e *expander) apply(signature *ir.Type, fn value, args []value) []value {
	number, known := fn[0].Const()
	if !known {
		e.places = append(e.places, place{e.frame, e.at, signature})
		operands := slices.Concat(fn, slices.Concat(args...))
		return e.split(signature.Results, e.effect(ir.OpApply, e.flatten(signature.Results), int64(len(e.places)-1), operands...))
	}
	if number == 0 {
		e.requireThat(faultNil, e.no(), e.noRef())
		return e.split(signature.Results, e.zeros(e.flatten(signature.Results)))
	}
	c := e.closures[number-1]
	var bound []value
	for i, t := range c.bound.Fields {
		bound = append(bound, e.read(t, e.part(c.bound, pointer{fn[1], e.i64(0)}, int64(i))))
	}
	whole := ir.FuncOf(slices.Concat(c.bound.Fields, signature.Fields), signature.Results)
	return e.call(c.function, whole, append(bound, args...))
}

// inlineKnown inlines the applies of f whose target has become known.
func (e *expander) inlineKnown(f *ir.Func) *ir.Func {
	return rewrite(f, func(c *copier, in *ir.Instr) bool {
		if in.Op != ir.OpApply || c.get(in.Args[0]).Op() != ir.OpConst {
			return false
		}
		at, args := e.places[in.Int], c.all(in.Args)
		e.builder, e.frame, e.at = c.builder, at.frame, at.pos
		c.bind(in.Results, slices.Concat(e.apply(at.signature, args[:2], e.split(at.signature.Fields, args[2:]))...)...)
		return true
	})
}

// require emits a check whose message has the numbers x, of type t, and y.
func (e *expander) require(message faultMessage, t *ir.Type, ok, ref, x, y *ir.Value) {
	if !e.decided(ok).Is(1) {
		e.program.Sites = append(e.program.Sites, Site{e.at, message, t})
		e.check(int64(len(e.program.Sites)-1), ok, ref, x, y)
	}
}

func (e *expander) requireThat(message faultMessage, ok, ref *ir.Value) {
	e.require(message, ir.I64, ok, ref, e.i64(0), e.i64(0))
}

// words returns leaves as the 64-bit words that Messages reads.
func (e *expander) words(leaves value) []*ir.Value {
	return mapped(leaves, func(v *ir.Value) *ir.Value {
		switch {
		case v.Type == ir.Bool:
			v = e.choose(v, e.i64(1), e.i64(0))
		case v.Type.IsFloat():
			v = e.pure(ir.OpBitcast, v.Type.Unsigned(), 0, v)
		}
		return e.conv(ir.I64, v)
	})
}

// print reserves words of the log and fills those that fit.
func (e *expander) print(format string, types []*ir.Type, args []value) {
	words := append([]*ir.Value{e.i64(int64(len(e.program.prints)))}, e.words(slices.Concat(args...))...)
	e.program.prints = append(e.program.prints, printSite{format, types})
	log := e.mem(e.log)
	start := e.atomic(ir.AtomicAdd, ir.I64, address{ref: log, index: e.i64(0), guard: e.yes()}, e.i64(int64(len(words))))
	for i, word := range words {
		fits := e.opN(ir.OpLt, start, int64(logWords-i))
		e.store(address{ref: log, index: start, guard: fits, offset: int64(1 + i)}, 0, word)
	}
}
