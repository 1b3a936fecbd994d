package opt

import (
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// leaveTogether spells out checks and polls, so that no thread ends while others
// may wait for it at a barrier.
//
// A group runs in step through its barriers and the constructs that lead to them.
// Between those lie stretches that each thread runs alone. A thread that stops in
// one skips the rest of it and raises a flag, and the group looks at the flag
// before its next step:
//
//	block ^done { block ^stopped { the stretch; exit ^done }; record the fault; flag = 1 }
//	barrier; if flag { return }
//
// So nothing is ever decided by what a stopped thread failed to compute. Where the
// next step is a barrier, that one serves; past the last barrier a thread just returns.
func leaveTogether(f *ir.Func) *ir.Func {
	variable := func(space ir.Space, size int64) *ir.Mem {
		return &ir.Mem{Space: space, Size: size, Align: ir.MaxVectorBytes}
	}
	l := &leaver{
		stop:   &ir.Mem{Space: ir.SpaceGlobal, Param: ir.ParamStop, Align: 4},
		record: &ir.Mem{Space: ir.SpaceGlobal, Param: ir.ParamRecord, Align: 8},
		flags:  variable(ir.SpaceShared, 8), turn: variable(ir.SpacePrivate, 4), budget: variable(ir.SpacePrivate, 4),
	}
	l.copier = newCopier(newBuilder(f), f, l.rule)
	if holds(f.Body.All(), isOp(ir.OpPoll)) {
		l.store(l.word(l.budget), 0, l.constant(ir.I32, ir.PollInterval))
	}
	if stopsBeforeBarrier(f) {
		first := l.word(l.flags)
		first.guard = l.opN(ir.OpEq, l.leaf(ir.OpThreadID, ir.I32, 0), 0)
		zero := l.constant(ir.I32, 0)
		l.store(first, 0, zero, zero)
		l.store(l.word(l.turn), 0, zero)
		l.barrier()
	}
	l.block(nil, func(self *ir.Instr) {
		l.end = self
		l.alone(func() { l.inStep(f.Body.Instrs, false) })
		l.exit(self)
	})
	return l.finish()
}

type leaver struct {
	*copier
	stop, record *ir.Mem

	// Looks alternate between two flags. A thread that raises one can then not be
	// seen by a slower thread that is still at the look before.
	flags, turn *ir.Mem
	budget      *ir.Mem // the work left until the next look at the stop word

	end     *ir.Instr // the block around everything
	stopped *ir.Instr // the block that a thread leaves when it stops
}

func mayStop(in *ir.Instr) bool { return in.Op == ir.OpCheck || in.Op == ir.OpPoll }

func waits(in *ir.Instr) bool {
	return holds(in.All(), func(in *ir.Instr) bool { return in.Op.IsCollective() })
}

// stopsBeforeBarrier reports whether a barrier may follow a check or poll.
func stopsBeforeBarrier(f *ir.Func) bool {
	stops := false
	return holds(f.Body.All(), func(in *ir.Instr) bool {
		stops = stops || mayStop(in) || in.Op.IsLoop() && waits(in) && holds(in.All(), mayStop)
		return stops && in.Op.IsCollective()
	})
}

func (l *leaver) word(m *ir.Mem) address { return l.element(m, l.constant(ir.I32, 0)) }

// inStep copies instructions that the whole group reaches together. later says
// whether a barrier may follow them.
func (l *leaver) inStep(instrs []*ir.Instr, later bool) {
	// A jump that may skip a barrier is taken by all or by none: Link sees to that.
	isStep := func(in *ir.Instr) bool { return in.Op.IsJump() || escapes(in) || waits(in) }
	lastWait := len(instrs) - 1
	for lastWait >= 0 && !waits(instrs[lastWait]) {
		lastWait--
	}
	for i := 0; i < len(instrs) && !l.ended(); i++ {
		if i > lastWait && !later {
			l.sequence(instrs[i:])
			return
		}
		n := slices.IndexFunc(instrs[i:], isStep)
		stretch, step := instrs[i:i+n], instrs[i+n]
		i += n
		if holds((&ir.Region{Instrs: stretch}).All(), mayStop) {
			l.stretch(stretch)
			if l.look(); step.Op == ir.OpBarrier {
				continue
			}
		} else {
			l.sequence(stretch)
		}
		if len(step.Regions) == 0 {
			l.sequence(instrs[i : i+1])
			continue
		}
		l.bind(step.Results, l.nest(headOf(step, l.all(step.Args)), func(self *ir.Instr, arm int, params []*ir.Value) {
			l.targets[step] = self
			l.bind(step.Regions[arm].Params, params...)
			l.inStep(step.Regions[arm].Instrs, later || i < lastWait || step.Op.IsLoop())
		})...)
	}
}

// stretch copies instructions that no jump leaves. Their results are zero in a
// thread that stops.
func (l *leaver) stretch(instrs []*ir.Instr) {
	var results []*ir.Value
	for _, in := range instrs {
		if len(in.Results) > 0 && isLeaf(in.Result()) {
			l.copy(in)
		} else {
			results = append(results, in.Results...)
		}
	}
	types := ir.TypesOf(results)
	l.bind(results, l.block(types, func(done *ir.Instr) {
		l.alone(func() {
			if l.sequence(instrs); !l.ended() {
				l.exit(done, l.all(results)...)
			}
		})
		l.atomic(ir.AtomicSwap, ir.I32, l.flag(), l.constant(ir.I32, 1))
		l.exit(done, l.zeros(types)...)
	})...)
}

func (l *leaver) flag() address { return l.element(l.flags, l.load(ir.I32, l.word(l.turn))) }

// look is a barrier, after which the group returns if any of it has stopped.
func (l *leaver) look() {
	l.barrier()
	flag := l.flag()
	l.when(l.opN(ir.OpNe, l.load(ir.I32, flag), 0), func() { l.exit(l.end) })
	l.store(l.word(l.turn), 0, l.opN(ir.OpXor, flag.index, 1))
}

// alone builds body, which ends in a jump. What follows runs only in a thread that
// stopped there, once it has recorded its fault.
func (l *leaver) alone(body func()) {
	outer := l.stopped
	words := l.block(slices.Repeat([]*ir.Type{ir.I64}, ir.RecordWords), func(self *ir.Instr) {
		l.stopped = self
		body()
	})
	l.stopped = outer
	l.when(l.opN(ir.OpNe, words[ir.RecordSite], 0), func() {
		id := l.param(ir.U32, ir.ParamID)
		l.when(l.op(ir.OpNe, l.atomic(ir.AtomicSwap, ir.U32, l.word(l.stop), id), id), func() {
			for i, word := range words {
				l.store(l.element(l.record, l.constant(ir.I32, int64(i))), 0, word)
			}
		})
	})
}

func (l *leaver) rule(_ *copier, in *ir.Instr) bool {
	if in.Op == ir.OpReturn {
		l.exit(l.end)
		return true
	} else if !mayStop(in) {
		return false
	}
	record := slices.Repeat([]*ir.Value{l.i64(0)}, ir.RecordWords)
	if in.Op == ir.OpCheck {
		l.when(l.not(l.get(in.Args[0])), func() {
			record[ir.RecordSite] = l.i64(in.Int + 1)
			for i, v := range in.Args[2:] {
				record[ir.RecordOperands+i] = l.conv(ir.I64, l.get(v))
			}
			l.exit(l.stopped, record...)
		})
		return true
	}
	due := l.yes()
	if in.Int < ir.PollInterval {
		left := l.opN(ir.OpSub, l.load(ir.I32, l.word(l.budget)), in.Int)
		l.store(l.word(l.budget), 0, left)
		due = l.opN(ir.OpLe, left, 0)
	}
	l.when(due, func() {
		l.store(l.word(l.budget), 0, l.constant(ir.I32, ir.PollInterval))
		stop := l.atomic(ir.AtomicLoad, ir.U32, l.word(l.stop))
		l.when(l.op(ir.OpEq, stop, l.param(ir.U32, ir.ParamID)), func() { l.exit(l.stopped, record...) })
	})
	return true
}
