package ptx

import (
	"cmp"

	"github.com/shoal/shoal/internal/emit"
	"github.com/shoal/shoal/internal/ir"
)

var scopes = [...]string{emit.GroupFence: ".cta", emit.DeviceFence: ".gpu"}

// fence prints a fence. Only a sequential one keeps a load behind a store, as membar always does.
func (e *emitter) fence(scope emit.Scope, sequential bool) {
	switch {
	case scope == emit.NoFence:
	case e.sm >= smFence && sequential:
		e.op("fence.sc" + scopes[scope])
	case e.sm >= smFence:
		e.op("fence.acq_rel" + scopes[scope])
	case scope == emit.DeviceFence:
		e.op("membar.gl")
	default:
		e.op("membar.cta")
	}
}

// An update is an atomic instruction with its operands named.
type update struct {
	op             ir.AtomicOp
	t              *ir.Type
	space, address string
	old            string
	operands       []string
	observed       bool   // old is used
	order          string // the qualifiers that make it acquire, if it does
}

// fenceBefore prints the fence that an atomic needs ahead of it, unless that is done.
func (e *emitter) fenceBefore(atomic *ir.Instr) {
	if atomic != e.awaited {
		e.fence(emit.FenceBefore(atomic), atomic.Hints&ir.Sequenced != 0)
	}
}

// awaitedIn returns a loop's only access, if that is an atomic load of the same element
// in every turn. Such loads keep their order, so one fence before the loop does for all.
func awaitedIn(loop *ir.Instr) (load *ir.Instr) {
	inside := map[*ir.Value]bool{}
	for in := range loop.All() {
		for _, v := range in.Results {
			inside[v] = true
		}
		for _, r := range in.Regions {
			for _, v := range r.Params {
				inside[v] = true
			}
		}
		switch {
		case !in.Op.IsAccess() && !in.Op.IsCollective():
		case load == nil && in.Op == ir.OpAtomic && ir.AtomicOp(in.Int) == ir.AtomicLoad && !inside[in.Args[1]]:
			load = in
		default:
			return nil
		}
	}
	return load
}

func (e *emitter) atomic(in *ir.Instr) {
	m, result := memOf(in), in.Result()
	u := update{op: ir.AtomicOp(in.Int), t: result.Type, space: e.mems[m].space, address: e.address(in, 0),
		old: e.name(result), observed: e.uses[result.ID] != emit.Unused}
	for _, v := range in.Args[3:] {
		u.operands = append(u.operands, e.register(v))
	}
	done := e.newLabel()
	if e.guard(in) != "" {
		e.move(u.t, u.old, immediate(u.t, 0))
		e.branchIf("!"+e.name(in.Args[2]), done)
	}
	e.fenceBefore(in)
	// An instruction that acquires need not wait for earlier stores, as a fence does.
	after := emit.FenceAfter(in)
	if after != emit.NoFence && e.sm >= smFence {
		after, u.order = emit.NoFence, ".acquire.gpu"
		if m.Space == ir.SpaceShared {
			u.order = ".acquire.cta"
		}
	}
	switch extreme := u.op == ir.AtomicMin || u.op == ir.AtomicMax; {
	case m.Space == ir.SpacePrivate:
		e.updatePrivate(u)
	case u.op == ir.AtomicLoad:
		e.peek(u)
	case u.t.IsFloat() && extreme, u.t == ir.F64 && u.op == ir.AtomicAdd && e.sm < smAtomicAdd64:
		e.updateByLoop(u)
	case u.t == ir.F32 && u.op == ir.AtomicAdd && m.Space == ir.SpaceGlobal:
		e.addGlobalFloat(u)
	default:
		e.updateNatively(u)
	}
	e.fence(after, false)
	e.place(done)
}

func (e *emitter) peek(u update) {
	if e.sm >= smFence {
		e.op("ld"+cmp.Or(u.order, ".relaxed.gpu")+u.space+stored(u.t), u.old, u.address)
	} else {
		e.op("ld.volatile"+u.space+stored(u.t), u.old, u.address)
	}
}

func (e *emitter) updateNatively(u update) {
	name, suffix := u.op.Arithmetic().String(), untyped(u.t)
	switch u.op {
	case ir.AtomicSwap:
		name = "exch"
	case ir.AtomicCAS:
		name = "cas"
	case ir.AtomicAdd, ir.AtomicMin, ir.AtomicMax:
		suffix = typed(u.t)
		if u.op == ir.AtomicAdd && u.t == ir.I64 {
			suffix = ".u64" // there is no signed form
		}
	}
	opcode, operands := u.space+"."+name+suffix, append([]string{u.old, u.address}, u.operands...)
	if u.observed || u.order != "" || u.op.Arithmetic() == ir.OpInvalid {
		e.op("atom"+u.order+opcode, operands...)
	} else {
		e.op("red"+opcode, operands[1:]...)
	}
}

// addGlobalFloat works around the hardware's flushing of subnormals. An addend of
// 2⁻¹⁰⁰ or more absorbs a subnormal, and no sum with it is one.
func (e *emitter) addGlobalFloat(u update) {
	tiny, done := e.newLabel(), e.newLabel()
	size := e.calc(u.t, "abs.f32", u.operands[0])
	e.branchIf(e.compare("lt", u.t, size, immediate(u.t, ir.FloatBits(u.t, 0x1p-100))), tiny)
	e.updateNatively(u)
	e.op("bra", done)
	e.place(tiny)
	e.updateByLoop(u)
	e.place(done)
}

// updateByLoop retries a compare-and-swap, and writes nothing if nothing changes.
func (e *emitter) updateByLoop(u update) {
	again, done, bits := e.newLabel(), e.newLabel(), u.t.Unsigned()
	e.peek(u)
	e.place(again)
	expected := e.copyOf(u.t, u.old)
	wanted := e.arithmetic(u.op.Arithmetic(), u.t, expected, u.operands[0])
	e.branchIf(e.compare("eq", bits, wanted, expected), done)
	e.op("atom"+u.order+u.space+".cas"+untyped(u.t), u.old, u.address, expected, wanted)
	e.branchIf(e.compare("ne", bits, u.old, expected), again)
	e.place(done)
}

// updatePrivate needs no atomic instruction, and PTX has none for local memory.
func (e *emitter) updatePrivate(u update) {
	e.op("ld.local"+stored(u.t), u.old, u.address)
	var wanted string
	switch u.op {
	case ir.AtomicLoad:
		return
	case ir.AtomicSwap:
		wanted = u.operands[0]
	case ir.AtomicCAS:
		wanted = e.choose(u.t, e.compare("eq", u.t.Unsigned(), u.old, u.operands[0]), u.operands[1], u.old)
	default:
		wanted = e.arithmetic(u.op.Arithmetic(), u.t, u.old, u.operands[0])
	}
	e.op("st.local"+stored(u.t), u.address, wanted)
}
