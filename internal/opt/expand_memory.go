package opt

import (
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// A pointer is a memory and an offset, in units of the pointee's alignment.
type pointer struct{ ref, offset *ir.Value }

func pointerOf(v value) pointer { return pointer{v[0], v[1]} }

func (p pointer) value() value { return value{p.ref, p.offset} }

// A span is what can be indexed and sliced.
type span struct {
	pointer
	elem     *ir.Type
	len, cap *ir.Value
}

// memory expands an op on aggregates, pointers or slices whose result has type t.
func (e *expander) memory(in *ir.Instr, t *ir.Type, types []*ir.Type, args []value) value {
	switch in.Op {
	case ir.OpZero:
		return e.zeros(e.of(t).types())
	case ir.OpMake:
		if !e.of(t).large() {
			return slices.Concat(args...)
		}
		p := e.variable(t)
		for i, v := range args {
			e.write(types[i], e.part(t, p, int64(i)), v)
		}
		return p.value()
	case ir.OpExtract:
		return e.extract(types[0], args[0], in.Int)
	case ir.OpElem:
		return e.view(t, e.element(e.spanOf(types[0], args[0]), args[1][0]))
	case ir.OpVar:
		p := e.variable(t.Elem)
		e.write(t.Elem, p, e.zeros(e.of(t.Elem).types()))
		return p.value()
	case ir.OpShared:
		return e.shared(t.Elem).value()
	case ir.OpGlobal:
		return value{e.mem(e.global(in.Str)), e.i64(0)}
	case ir.OpGet:
		return e.read(t, e.deref(args[0]))
	case ir.OpField:
		return e.part(types[0].Elem, e.deref(args[0]), in.Int).value()
	case ir.OpIndex:
		return e.element(e.spanOf(types[0], args[0]), args[1][0]).value()
	case ir.OpLen:
		return value{e.spanOf(types[0], args[0]).len}
	case ir.OpCap:
		return value{e.spanOf(types[0], args[0]).cap}
	case ir.OpSlice:
		return e.slice(types[0], args[0], in.Int, slices.Concat(args[1:]...))
	case ir.OpArrayPtr:
		s, n := e.spanOf(types[0], args[0]), e.i64(t.Elem.Len)
		e.require(faultShort, ir.I64, e.op(ir.OpLe, n, s.len), s.ref, n, s.len)
		return s.value()
	case ir.OpCopy:
		dst, src := e.spanOf(types[0], args[0]), e.spanOf(types[1], args[1])
		n := e.op(ir.OpMin, dst.len, src.len)
		e.move(dst.elem, dst.pointer, src.pointer, n)
		return value{n}
	case ir.OpSync:
		if t.Size < 4 || !t.IsScalar() {
			e.refuse("atomic operations take 32- and 64-bit numbers, not %s", t)
		}
		p := e.deref(args[0])
		return value{e.atomic(ir.AtomicOp(in.Int), t, address{ref: p.ref, index: p.offset, guard: e.yes()}, slices.Concat(args[1:]...)...)}
	}
	panic("opt: cannot expand " + in.Op.String())
}

// variable returns a pointer to a new private memory, which the caller fills.
func (e *expander) variable(t *ir.Type) pointer {
	m := &ir.Mem{Space: ir.SpacePrivate, Size: e.of(t).stored.Size, Align: 16}
	e.declared[m] = e.here()
	return pointer{e.mem(m), e.i64(0)}
}

// shared returns a pointer to a new shared memory, which the group zeroes together.
func (e *expander) shared(t *ir.Type) pointer {
	if t.HasPointers || e.f.Group == [3]int{} {
		e.refuse("shared memory needs a Lane kernel and a type without pointers")
	}
	ref := e.mem(&ir.Mem{Space: ir.SpaceShared, Size: (t.Size + 3) / 4 * 4, Align: 16})
	lane, lanes := e.i64(0), int64(1)
	for axis, size := range e.f.Group {
		lane = e.add(lane, e.opN(ir.OpMul, e.coordinate(ir.OpLocal, axis), lanes))
		lanes *= int64(size)
	}
	e.fill(ref, e.constant(ir.U32, 0), lane, lanes)
	e.places = append(e.places, e.here())
	e.effect(ir.OpBarrier, nil, int64(len(e.places)-1))
	return pointer{ref, e.i64(0)}
}

// fill has the threads of a group store v throughout a shared memory.
func (b *builder) fill(ref, v, thread *ir.Value, threads int64) {
	b.stride(b.constant(thread.Type, memOf(ref).Size/v.Type.Size), thread, threads, func(i, inside *ir.Value) {
		b.store(address{ref: ref, index: i, guard: inside}, 0, v)
	})
}

// stride shares [0, n) out among the threads of a group.
func (b *builder) stride(n, thread *ir.Value, threads int64, body func(i, inside *ir.Value)) {
	b.repeat(count{lo: b.constant(n.Type, 0), hi: n, step: threads}, nil, func(start *ir.Value, _ []*ir.Value) []*ir.Value {
		i := b.add(start, thread)
		if size, ok := n.Const(); ok && size%threads == 0 {
			body(i, b.yes())
		} else {
			body(i, b.less(i, n))
		}
		return nil
	})
}

func (e *expander) global(name string) *ir.Mem {
	globals := e.frame.module.Globals
	g := globals[slices.IndexFunc(globals, func(g *ir.Global) bool { return g.Name == name })]
	if e.globals[g] == nil {
		e.globals[g] = &ir.Mem{Space: ir.SpaceConst, Size: g.Type.Size, Data: g.Data, Align: 16, ReadOnly: true}
	}
	return e.globals[g]
}

func (e *expander) stringConstant(s string) value {
	at, ok := e.strings[s]
	if !ok {
		at = e.text.Size
		e.strings[s] = at
		e.text.Data = append(e.text.Data, s...)
		e.text.Size += int64(len(s))
	}
	return value{e.i64(at), e.i64(int64(len(s)))}
}

// isNil tests the ref of a slice or pointer. An argument always has a memory,
// and is nil if that has no address (a slice) or no length (a pointer).
func (e *expander) isNil(ref *ir.Value, kind MemoryKind) *ir.Value {
	isNil := e.op(ir.OpEq, ref, e.noRef())
	for i, m := range e.program.Memories {
		if m.Kind == kind {
			param := e.program.AddressParam(i)
			if kind == Pointer {
				param++
			}
			isNil = e.or(isNil, e.and(e.op(ir.OpEq, ref, e.mem(e.args[i])), e.opN(ir.OpEq, e.param(ir.I64, param), 0)))
		}
	}
	return isNil
}

// deref checks that a pointer is not nil.
func (e *expander) deref(v value) pointer {
	e.requireThat(faultNil, e.not(e.isNil(v[0], Pointer)), v[0])
	return pointerOf(v)
}

// part returns a pointer to the i'th part of the t at p.
func (e *expander) part(t *ir.Type, p pointer, i int64) pointer {
	whole := e.of(t).stored
	unit := whole.Part(i).Align
	return pointer{p.ref, e.opN(ir.OpAdd, e.opN(ir.OpMul, p.offset, whole.Align/unit), partOffset(whole, i)/unit)}
}

// advance moves p by n elements of type t.
func (e *expander) advance(t *ir.Type, p pointer, n *ir.Value) pointer {
	stored := e.of(t).stored
	return pointer{p.ref, e.add(p.offset, e.opN(ir.OpMul, n, stored.Size/stored.Align))}
}

func (e *expander) leafAddress(l *layout, p pointer, f leaf) address {
	index := e.opN(ir.OpMul, p.offset, l.stored.Align/f.t.Size)
	return address{ref: p.ref, index: index, guard: e.yes(), offset: f.offset / f.t.Size}
}

// view returns the t at p, where it stays unchanged while the value is in use.
func (e *expander) view(t *ir.Type, p pointer) value {
	l := e.of(t)
	if l.large() {
		return p.value()
	}
	return mapped(l.leaves, func(f leaf) *ir.Value { return e.load(f.t, e.leafAddress(l, p, f)) })
}

// read returns the t at p.
func (e *expander) read(t *ir.Type, p pointer) value {
	if m := memOf(p.ref); e.of(t).large() && (m == nil || !m.ReadOnly) {
		snapshot := e.variable(t)
		e.write(t, snapshot, p.value())
		p = snapshot
	}
	return e.view(t, p)
}

// write stores the value v of type t at p.
func (e *expander) write(t *ir.Type, p pointer, v value) {
	switch l := e.of(t); {
	case !l.large():
		for i, f := range l.leaves {
			e.store(e.leafAddress(l, p, f), 0, v[i])
		}
	case t.Kind == ir.KindArray:
		e.each(e.i64(t.Len), func(i *ir.Value) {
			e.write(t.Elem, e.advance(t.Elem, p, i), e.view(t.Elem, e.advance(t.Elem, pointerOf(v), i)))
		})
	default:
		for i, field := range t.Fields {
			e.write(field, e.part(t, p, int64(i)), e.extract(t, v, int64(i)))
		}
	}
}

func (e *expander) extract(t *ir.Type, v value, i int64) value {
	if e.of(t).large() {
		return e.view(t.Part(i), e.part(t, pointerOf(v), i))
	}
	n := e.of(t.Part(i)).count
	start := i * n
	if t.Kind == ir.KindStruct {
		start = int64(len(e.flatten(t.Fields[:i])))
	}
	return v[start : start+n : start+n]
}

// move copies n elements, backwards if that is what overlap needs.
func (e *expander) move(t *ir.Type, dst, src pointer, n *ir.Value) {
	backwards := e.and(e.op(ir.OpEq, dst.ref, src.ref), e.less(src.offset, dst.offset))
	e.either(backwards, nil, func(backwards bool) []*ir.Value {
		e.each(n, func(i *ir.Value) {
			if backwards {
				i = e.opN(ir.OpSub, e.sub(n, i), 1)
			}
			e.write(t, e.advance(t, dst, i), e.view(t, e.advance(t, src, i)))
		})
		return nil
	})
}

func (e *expander) spanOf(t *ir.Type, v value) span {
	switch t.Kind {
	case ir.KindSlice:
		return span{pointerOf(v), t.Elem, v[2], v[3]}
	case ir.KindString:
		return span{pointer{e.mem(e.text), v[0]}, ir.U8, v[1], v[1]}
	case ir.KindPointer:
		return span{e.deref(v), t.Elem.Elem, e.i64(t.Elem.Len), e.i64(t.Elem.Len)}
	}
	// An array in registers has to be in memory to be indexed.
	if !e.of(t).large() {
		p := e.variable(t)
		e.write(t, p, v)
		v = p.value()
	}
	return span{pointerOf(v), t.Elem, e.i64(t.Len), e.i64(t.Len)}
}

// bound checks, with one unsigned comparison, that 0 <= i < limit (or <=), and
// returns i as an i64.
func (e *expander) bound(message faultMessage, op ir.Op, ref, i, limit *ir.Value) *ir.Value {
	wide := e.conv(ir.I64, i)
	e.require(message, i.Type, e.op(op, e.conv(ir.U64, wide), e.conv(ir.U64, limit)), ref, i, limit)
	return wide
}

func (e *expander) element(s span, i *ir.Value) pointer {
	return e.advance(s.elem, s.pointer, e.bound(faultIndex, ir.OpLt, s.ref, i, s.len))
}

// slice checks the bounds from the last to the first, as gc does.
func (e *expander) slice(t *ir.Type, v value, given int64, bounds []*ir.Value) value {
	s := e.spanOf(t, v)
	parts := [3]*ir.Value{e.i64(0), s.len, s.cap}
	messages := [3]faultMessage{faultLow, faultHighLen}
	switch {
	case given&4 != 0 && t.Kind == ir.KindSlice:
		messages = [3]faultMessage{faultLowOfMax, faultHighOfMax, faultMaxCap}
	case given&4 != 0:
		messages = [3]faultMessage{faultLowOfMax, faultHighOfMax, faultMaxLen}
	case t.Kind == ir.KindSlice:
		messages[1] = faultHighCap
	}
	limit := s.cap
	for i := 2; i >= 0; i-- {
		if given>>i&1 != 0 {
			parts[i] = e.bound(messages[i], ir.OpLe, s.ref, bounds[len(bounds)-1], limit)
			bounds = bounds[:len(bounds)-1]
		}
		limit = parts[i]
	}
	start := e.advance(s.elem, s.pointer, parts[0])
	if t == ir.String {
		return value{start.offset, e.sub(parts[1], parts[0])}
	}
	return value{start.ref, start.offset, e.sub(parts[1], parts[0]), e.sub(parts[2], parts[0])}
}
