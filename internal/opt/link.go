package opt

import (
	"fmt"
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// LinkOptions are what a Program depends on besides its source.
type LinkOptions struct {
	Library Library
	Exact   bool
	// Same gives, for each of the program's Memories, the first one that is the
	// very same range. If it is nil, all are apart.
	Same []int
}

// Link turns a kernel's source IR into one optimised function of kernel IR.
// An error that is the user's to mend is a *Refusal.
func Link(src Source, opts LinkOptions) (p *Program, err error) {
	defer func() {
		switch e := recover().(type) {
		case nil:
		case *Refusal:
			p, err = nil, e
		default:
			panic(e)
		}
	}()
	p = &Program{}
	e := &expander{layouts: layouts{}, program: p, library: opts.Library, exact: opts.Exact, language: src.Language, budget: maxInlined,
		modules: map[*ir.Module]map[string]*ir.Func{}, globals: map[*ir.Global]*ir.Mem{},
		strings: map[string]int64{}, declared: map[*ir.Mem]place{}, doubles: map[*ir.Instr]ir.Pos{},
		text: &ir.Mem{Space: ir.SpaceConst, Align: 16, ReadOnly: true},
		log:  &ir.Mem{Space: ir.SpaceGlobal, Param: ir.ParamLog, Align: 8}}

	f := e.entry(src, opts.Same)
	p.Float64 = e.firstFloat64(f)
	f = e.settle(f)
	refs := pointsTo(f)
	e.checkLifetimes(f, refs)
	f = checked("resolve", e.resolve(f, refs))
	p.noteAccess(f, e.args)
	f = run(linking, f, nil)
	e.checkCollectives(f)
	e.checkPrivateSize(f)
	p.Func, p.text = f, e.text.Data
	return p, nil
}

// entry expands the kernel, its arguments and the stores of its results.
func (e *expander) entry(src Source, same []int) *ir.Func {
	body, fn := e.find(src.function())
	if len(src.Types) != body.TypeParams {
		e.refuse("%s takes %d type arguments, not %d", src.Entry, body.TypeParams, len(src.Types))
	}
	e.builder = newBuilder(body)
	params, results := ir.SubstAll(ir.TypesOf(body.Body.Params), src.Types), ir.SubstAll(body.Results, src.Types)

	p := e.program
	for i, t := range results {
		e.listMemory(Memory{Param: i, Kind: Destination, Elem: t})
	}
	for i, t := range params {
		e.listArgument(t, len(results)+i, 0)
	}
	for i, m := range p.Memories {
		if same != nil && same[i] != i {
			e.args = append(e.args, e.args[same[i]])
		} else {
			e.args = append(e.args, &ir.Mem{Space: ir.SpaceGlobal, Param: p.AddressParam(i), Unit: m.Elem.Size, Align: 1, ReadOnly: m.Kind == Value})
		}
	}

	next := cursor{memory: len(results), funcs: src.Funcs}
	args := mapped(params, func(t *ir.Type) value { return e.argument(t, &next) })
	values := e.call(fn, ir.FuncOf(params, results), args)

	index, inside := e.i64(0), e.yes()
	for axis := 2; axis >= 0; axis-- {
		cell, size := e.coordinate(ir.OpCell, axis), e.coordinate(ir.OpSize, axis)
		index = e.add(e.mul(index, size), cell)
		if body.Group[axis] > 1 {
			inside = e.and(inside, e.less(cell, size))
		}
	}
	e.when(inside, func() {
		for i, t := range results {
			e.write(t, e.advance(t, pointer{e.mem(e.args[i]), e.i64(0)}, index), values[i])
		}
	})
	return checked("expand", e.finish())
}

func (e *expander) listMemory(m Memory) {
	if m.Elem.HasPointers {
		e.refuse("memory shared with the host cannot hold pointers, slices or strings, as %s does: use indexes", m.Elem)
	}
	e.program.Memories = append(e.program.Memories, m)
}

// listArgument lists the scalars and memories of the t at an offset in a parameter.
func (e *expander) listArgument(t *ir.Type, param int, offset int64) {
	switch {
	case t.IsScalar():
		e.program.Scalars = append(e.program.Scalars, Scalar{param, offset, t})
	case t.Kind == ir.KindSlice:
		e.listMemory(Memory{Param: param, Offset: offset, Kind: Slice, Elem: t.Elem})
	case t.Kind == ir.KindPointer:
		e.listMemory(Memory{Param: param, Offset: offset, Kind: Pointer, Elem: t.Elem})
	case t.Kind == ir.KindFunc:
	case t.Kind == ir.KindString:
		e.refuse("a string cannot be an argument: pass a []byte")
	case e.byMemory(t):
		e.listMemory(Memory{Param: param, Offset: offset, Kind: Value, Elem: t})
	case t.Size > 0:
		if t.Parts() > 1<<12 {
			e.refuse("an argument holds more than %d slices or pointers", 1<<12)
		}
		for i := range t.Parts() {
			e.listArgument(t.Part(i), param, offset+partOffset(t, i))
		}
	}
}

func (e *expander) byMemory(t *ir.Type) bool { return e.of(t).large() && !t.HasPointers }

// A cursor walks the lists that listArgument made.
type cursor struct {
	scalar, memory int
	funcs          []Source
}

func (e *expander) argument(t *ir.Type, next *cursor) value {
	switch {
	case t.IsScalar():
		next.scalar++
		return value{e.param(t, ir.ParamArgs+next.scalar-1)}
	case t.Kind == ir.KindFunc:
		if len(next.funcs) == 0 {
			e.refuse("a func argument is missing")
		}
		fn := next.funcs[0]
		next.funcs = next.funcs[1:]
		return e.close(fn.function(), nil, nil)
	case t.Kind == ir.KindSlice, t.Kind == ir.KindPointer, e.byMemory(t):
		length := e.param(ir.I64, e.program.AddressParam(next.memory)+1)
		next.memory++
		return value{e.mem(e.args[next.memory-1]), e.i64(0), length, length}[:len(e.of(t).types())]
	}
	var parts []value
	var types []*ir.Type
	for i := int64(0); i < t.Parts() && t.Size > 0; i++ {
		parts, types = append(parts, e.argument(t.Part(i), next)), append(types, t.Part(i))
	}
	return e.memory(&ir.Instr{Op: ir.OpMake}, t, types, parts)
}

// settle promotes variables and inlines func values in turn, since each can
// uncover work for the other.
func (e *expander) settle(f *ir.Func) *ir.Func {
	for {
		promoted := promote(f)
		known := holds(promoted.Body.All(), func(in *ir.Instr) bool { return in.Op == ir.OpApply && in.Args[0].Op() == ir.OpConst })
		if known {
			promoted = e.inlineKnown(promoted)
		}
		if promoted == f {
			break
		}
		f = checked("promote", simplify(promoted))
	}
	for in := range f.Body.All() {
		if in.Op == ir.OpApply {
			panic(e.places[in.Int].refusal("the function called here is not known at compile time: " +
				"call each candidate in its own branch of an if or switch"))
		}
	}
	return f
}

// noteAccess records which arguments f reads and writes.
func (p *Program) noteAccess(f *ir.Func, args []*ir.Mem) {
	read, written := map[*ir.Mem]bool{}, map[*ir.Mem]bool{}
	for in := range f.Body.All() {
		if in.Op.IsAccess() {
			m := memOf(in.Args[0])
			read[m] = read[m] || in.Op != ir.OpStore
			written[m] = written[m] || in.Op == ir.OpStore || in.Op == ir.OpAtomic && ir.AtomicOp(in.Int) != ir.AtomicLoad
		}
	}
	for i, m := range args {
		use := &p.Memories[i]
		use.Read, use.Written = read[m], written[m] || use.Kind == Destination
		m.ReadOnly = !written[m]
	}
}

// Prints reports whether the program calls println.
func (p *Program) Prints() bool { return len(p.prints) > 0 }

func (e *expander) checkCollectives(f *ir.Func) {
	if f.Group == [3]int{} {
		return
	}
	v := varianceOf(f, func(in *ir.Instr) Axes {
		private := in.Op == ir.OpLoad && memOf(in.Args[0]).Space == ir.SpacePrivate
		if in.Op == ir.OpLocal || in.Op == ir.OpAtomic || in.Op == ir.OpShuffle || private {
			return allAxes
		}
		// A group of several subgroups has several ballots.
		if in.Op == ir.OpBallot && f.Group[0]*f.Group[1]*f.Group[2] > ir.SubgroupSize {
			return allAxes
		}
		return 0
	})
	for outer := range f.Body.All() {
		if v.control[outer] == 0 {
			continue
		}
		for in := range outer.All() {
			if in.Op.IsCollective() {
				panic(e.places[in.Int].refusal("only some lanes of a group may reach this %s: move it out of every "+
					"if and loop that depends on the lane, and let no lane return before it", in.Op))
			}
		}
	}
}

func (e *expander) checkPrivateSize(f *ir.Func) {
	private := slices.DeleteFunc(f.Mems(), func(m *ir.Mem) bool { return m.Space != ir.SpacePrivate })
	var total int64
	for _, m := range private {
		if total += m.Size; total > maxPrivateBytes {
			panic(e.declared[m].refusal("a thread's variables need more than %d bytes: keep large data in a slice argument", maxPrivateBytes))
		}
	}
}

// Verifying makes every pass check its result. Tests set it.
var Verifying bool

func checked(pass string, f *ir.Func) *ir.Func {
	if Verifying {
		if err := ir.VerifyKernel(f); err != nil {
			panic(fmt.Sprintf("opt: after %s: %v\n%s", pass, err, f))
		}
	}
	return f
}
