package wgsl

import (
	"fmt"

	"github.com/shoal/shoal/internal/emit"
	"github.com/shoal/shoal/internal/ir"
)

// needLocks returns the memories whose 64-bit atomics need a lock.
//
// WGSL's atomics have 32 bits. Sums and bitwise updates whose results nobody looks
// at are right in the end if they are made a word at a time.
func needLocks(f *ir.Func, uses []emit.Use) map[*ir.Mem]bool {
	locked, kinds := map[*ir.Mem]bool{}, map[*ir.Mem]ir.AtomicOp{}
	for in := range f.Body.All() {
		if in.Op != ir.OpAtomic || in.Result().Type.Size < 8 || memOf(in).ReadOnly || memOf(in).Space == ir.SpacePrivate {
			continue
		}
		m, op := memOf(in), ir.AtomicOp(in.Int)
		kind, seen := kinds[m]
		if uses[in.Result().ID] != emit.Unused || in.Result().Type.IsFloat() || op != ir.AtomicAdd && op < ir.AtomicAnd || seen && kind != op {
			locked[m] = true
		}
		kinds[m] = op
	}
	return locked
}

var atomicFunctions = [...]string{
	ir.AtomicSwap: "atomicExchange", ir.AtomicAdd: "atomicAdd", ir.AtomicMin: "atomicMin", ir.AtomicMax: "atomicMax",
	ir.AtomicAnd: "atomicAnd", ir.AtomicOr: "atomicOr", ir.AtomicXor: "atomicXor",
}

// An update is an atomic instruction with its operands named.
type update struct {
	target
	space    ir.Space
	op       ir.AtomicOp
	t        *ir.Type
	operands []string
}

func (e *emitter) atomic(in *ir.Instr) {
	e.guarded(in, func(at target) []string {
		u := update{at, memOf(in).Space, ir.AtomicOp(in.Int), in.Result().Type, names(in.Args[3:])}
		extreme := u.op == ir.AtomicMin || u.op == ir.AtomicMax
		switch {
		case e.locked[memOf(in)] && u.t.Size == 8:
			return []string{e.updateUnderLock(u)}
		case !at.atomic || u.op == ir.AtomicLoad:
			return []string{e.updateAlone(u)}
		case u.t.Size == 8:
			e.updateByWords(u)
			return []string{"vec2u()"}
		case u.op == ir.AtomicCAS, u.t.IsFloat() && u.op != ir.AtomicSwap, u.t.IsSigned() && extreme:
			return []string{e.updateByLoop(u)}
		}
		return []string{fmt.Sprintf("%s(&%s, %s)", atomicFunctions[u.op], u.element(0), u.operands[0])}
	})
}

// next returns what u leaves in memory.
func (e *emitter) next(u update, old string) string {
	switch u.op {
	case ir.AtomicLoad:
		return old
	case ir.AtomicSwap:
		return u.operands[0]
	case ir.AtomicCAS:
		return e.temp("select(%s, %s, %s)", old, u.operands[1], e.arithmetic(ir.OpEq, u.t.Unsigned(), old, u.operands[0]))
	}
	return e.temp("%s", e.arithmetic(u.op.Arithmetic(), u.t, old, u.operands[0]))
}

func (e *emitter) current(u update) string {
	words := e.read(u.target)
	if len(words) == 2 {
		return e.temp("%s", pair(words[0], words[1]))
	}
	return words[0]
}

// updateAlone is for a load, and for memory that no other thread has.
func (e *emitter) updateAlone(u update) string {
	old := e.current(u)
	if next := e.next(u, old); u.op != ir.AtomicLoad && u.words == 2 {
		e.write(u.target, []string{next + ".x", next + ".y"})
	} else if u.op != ir.AtomicLoad {
		e.write(u.target, []string{next})
	}
	return old
}

func (e *emitter) updateByWords(u update) {
	x, function := u.operands[0], atomicFunctions[u.op]
	old, high := e.temp("%s(&%s, %s.x)", function, u.element(0), x), x+".y"
	if u.op != ir.AtomicAdd {
		e.line("%s(&%s, %s);", function, u.element(1), high)
		return
	}
	high = e.temp("add64(%s, %s).y", pair(old, "0u"), x)
	e.line("if (%s != 0u) { atomicAdd(&%s, %[1]s); }", high, u.element(1))
}

// updateByLoop retries a compare-and-swap, and writes nothing if nothing changes.
func (e *emitter) updateByLoop(u update) string {
	first := e.current(u)
	old := first + "old"
	e.line("var %s = %s;", old, first)
	e.braces("loop", func() {
		next := e.next(u, old)
		e.line("if (%s == %s) { break; }", next, old)
		attempt := e.temp("atomicCompareExchangeWeak(&%s, %s, %s)", u.element(0), old, next)
		e.line("if (%s.exchanged) { break; }", attempt)
		e.line("%s = %s.old_value;", old, attempt)
	})
	return old
}

// updateUnderLock takes one of the launch's locks, chosen by the address.
//
// A lane unlocks in the turn in which it locked, so that lanes which run in step
// cannot wait for each other. WGSL has no fence: instead each access is made to
// depend on the result of the one before.
func (e *emitter) updateUnderLock(u update) string {
	key := fmt.Sprintf("((%s + %s) >> 1u)", u.index, word(u.offset))
	if u.space == ir.SpaceShared {
		key = "(" + key + " + group * 17u)"
	}
	table := e.places[lockTable]
	lock := e.temp("&%s[(%s >> 2u) + (%s & %s)]", table.name, table.base, key, word(locks-1))
	result, done := lock+"old", lock+"done"
	e.line("var %s = vec2u();", result)
	e.braces(fmt.Sprintf("for (var %s = 0u; %[1]s == 0u;)", done), func() {
		e.braces(fmt.Sprintf("if (atomicExchange(%s, 1u) == 0u)", lock), func() {
			old := e.temp("vec2u(atomicOr(&%s, zero), atomicOr(&%s, zero))", u.element(0), u.element(1))
			next := e.next(u, old)
			stored := e.temp("atomicExchange(&%s, %s.x) | atomicExchange(&%s, %[2]s.y)", u.element(0), next, u.element(1))
			e.line("%s = %s;", result, old)
			e.line("%s = atomicExchange(%s, %s & zero);", done, lock, stored)
		})
	})
	return result
}
