package clc

import (
	"fmt"
	"strings"

	"github.com/shoal/shoal/internal/emit"
	"github.com/shoal/shoal/internal/ir"
)

// An update is an atomic instruction with its operands named.
type update struct {
	op       ir.AtomicOp
	t        *ir.Type
	integer  *ir.Type // what memory is accessed as
	pointer  string
	old      string
	operands []string
}

func (e *emitter) atomic(in *ir.Instr) {
	m, result := memOf(in), in.Result()
	e.define(result, "0")
	u := update{op: ir.AtomicOp(in.Int), t: result.Type, integer: result.Type, old: e.name(result), operands: e.nameAll(in.Args[3:])}
	if u.t.IsFloat() {
		u.integer = u.t.Unsigned()
	}
	e.guarded(in, func() {
		pointerType := e.pointerTo(m, e.typeName(u.integer), m.Space != ir.SpacePrivate)
		u.pointer = e.temp(pointerType, "("+pointerType+")"+e.address(in, 0))
		e.fence(emit.FenceBefore(in))
		// Every thread reads the stop word, and atomics on one word would take turns.
		isStopWord := m.Space == ir.SpaceGlobal && m.Param == ir.ParamStop
		switch {
		case u.op == ir.AtomicLoad && (m.ReadOnly || m.Space == ir.SpacePrivate || isStopWord):
			e.setOld(u, "*"+u.pointer)
		case u.op == ir.AtomicLoad:
			e.setOld(u, e.peek(u))
		case m.Space == ir.SpacePrivate:
			e.setOld(u, "*"+u.pointer)
			e.line("*%s = %s;", u.pointer, e.updated(u))
		case u.t.IsFloat() && u.op.Arithmetic() != ir.OpInvalid:
			e.updateByLoop(u)
		default:
			for i, x := range u.operands {
				u.operands[i] = e.reinterpret(u.integer, x)
			}
			e.setOld(u, e.native(u, u.op, u.operands...))
		}
		e.fence(emit.FenceAfter(in))
	})
}

func (e *emitter) fence(scope emit.Scope) {
	switch {
	case scope == emit.DeviceFence && e.PTX:
		e.line(`__asm__ volatile("membar.gl;" ::: "memory");`)
	case scope != emit.NoFence:
		e.line("mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);")
	}
}

func (e *emitter) setOld(u update, bits string) { e.line("%s = %s;", u.old, e.reinterpret(u.t, bits)) }

// updated returns the bits that u leaves in memory, once its old value is known.
func (e *emitter) updated(u update) string {
	bits := func(x string) string { return e.reinterpret(u.integer, x) }
	switch u.op {
	case ir.AtomicSwap:
		return bits(u.operands[0])
	case ir.AtomicCAS:
		return bits(choose(bits(u.old)+" == "+bits(u.operands[0]), u.operands[1], u.old))
	}
	return bits(e.arithmetic(u.op.Arithmetic(), u.t, u.old, u.operands[0]))
}

// native returns a call of one of OpenCL's atomic functions.
func (e *emitter) native(u update, op ir.AtomicOp, operands ...string) string {
	prefix, name, extension := "atomic_", op.Arithmetic().String(), "cl_khr_int64_base_atomics"
	switch op {
	case ir.AtomicSwap:
		name = "xchg"
	case ir.AtomicCAS:
		name = "cmpxchg"
	case ir.AtomicAdd:
	default:
		extension = "cl_khr_int64_extended_atomics"
	}
	if u.t.Size == 8 {
		prefix, e.extensions[extension] = "atom_", true
	}
	return fmt.Sprintf("%s%s(%s, %s)", prefix, name, u.pointer, strings.Join(operands, ", "))
}

// peek stands in for the atomic load that OpenCL 1.2 lacks.
func (e *emitter) peek(u update) string { return e.native(u, ir.AtomicAdd, e.literal(u.integer, 0)) }

// updateByLoop retries a compare-and-swap, and writes nothing if nothing changes.
func (e *emitter) updateByLoop(u update) {
	integer := e.typeName(u.integer)
	seen := e.temp(integer, e.peek(u))
	e.braces("for (;;)", func() {
		e.setOld(u, seen)
		expected, wanted := e.temp(integer, seen), e.temp(integer, e.updated(u))
		e.line("if (%s == %s) break;", wanted, expected)
		e.line("%s = %s;", seen, e.native(u, ir.AtomicCAS, expected, wanted))
		e.line("if (%s == %s) break;", seen, expected)
	})
}
