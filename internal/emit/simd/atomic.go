package simd

import (
	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/opt"
)

func (l *lowerer) atomic(in *ir.Instr) *value {
	a, op := l.accessOf(in), ir.AtomicOp(in.Int)
	t, word := a.t, a.t.Unsigned()
	// A group never leaves its core, so only the launch's arguments need locks.
	locked := in.Args[0].Def.Mem.Space == ir.SpaceGlobal
	one := func(args []*value) *value {
		addr, x := l.at(a, args[0]), args[len(args)-1]
		updated := func(old *value) *value {
			switch op {
			case ir.AtomicSwap:
				return x
			case ir.AtomicCAS:
				return l.choose(l.op(ir.OpEq, l.as(word, old), l.as(word, args[1])), x, old)
			}
			return l.op(op.Arithmetic(), old, x)
		}
		if locked && op == ir.AtomicAdd && t.IsInteger() {
			return l.ofScalar(t, l.m.FetchAdd(t, addr, l.scalarOf(x)))
		}
		retry, done := l.NewLabel(), l.NewLabel()
		l.Place(retry)
		old := l.ofScalar(t, l.m.Load(t, addr))
		if !locked {
			old = l.loadUniform(t, addr)
		}
		switch {
		case op == ir.AtomicLoad:
		case locked:
			next := l.scalarOf(updated(old))
			if op == ir.AtomicMin || op == ir.AtomicMax { // which seldom change anything
				l.m.Branch(ir.OpEq, word, next, old.scalar, true, done)
			}
			l.m.Branch(ir.OpEq, word, l.m.CompareAndSwap(word, addr, old.scalar, next), old.scalar, false, retry)
			l.Place(done)
		default:
			l.m.Store(t, addr, l.scalarOf(updated(old)))
		}
		return old
	}
	operands, wanted := l.all(in.Args[3:]), l.uses[in.Result().ID] > 0
	return l.guarded(in, a, func() []*value {
		switch arithmetic := op.Arithmetic(); {
		case l.single:
			return []*value{one(append([]*value{a.index}, operands...))}
		case arithmetic == ir.OpInvalid:
		case !locked && a.isContiguous():
			old := l.loadOne(a)
			l.storeOne(a, l.op(arithmetic, old, operands[0]))
			return []*value{old}
		case allUniform(a.index) && !(wanted && t.IsFloat()):
			// The lanes make one update between them, as if they came one after another.
			neutral := l.constant(t, opt.Identity(op, t))
			x := operands[0]
			if a.mask != nil {
				x = l.choose(a.mask, x, neutral)
			}
			if !wanted {
				one([]*value{a.index, l.reduce(arithmetic, x)})
				return []*value{neutral}
			}
			before, total := l.scan(arithmetic, x, neutral)
			return []*value{l.zeroIdle(a, l.op(arithmetic, one([]*value{a.index, total}), before))}
		}
		if !wanted {
			each := func(a access) []*value {
				l.eachLane(nil, a.mask, append([]*value{a.index}, operands...), one)
				return nil
			}
			l.ifFull(a, each, each)
			return []*value{l.constant(t, 0)}
		}
		return []*value{l.eachLane(t, a.mask, append([]*value{a.index}, operands...), one)}
	})[0]
}

// ofVec returns a value that has v in every part.
func (l *lowerer) ofVec(t *ir.Type, v Vec) *value { return l.ofParts(t, func(int) Vec { return v }) }

// combine applies an op to two Vecs. What it makes for the other parts goes unused.
func (l *lowerer) combine(op ir.Op, t *ir.Type, x, y Vec) Vec {
	return l.op(op, l.ofVec(t, x), l.ofVec(t, y)).vecs[0]
}

// reduce combines all the lanes of x.
func (l *lowerer) reduce(op ir.Op, x *value) *value {
	t, parts := x.t, l.vecsOf(x)
	all := parts[0]
	for _, part := range parts[1:] {
		all = l.combine(op, t, all, part)
	}
	for distance := l.m.Lanes() / 2; distance > 0; distance /= 2 {
		all = l.combine(op, t, all, l.arrange(t, []Vec{all}, func(lane int) int { return lane&(distance-1) + distance }))
	}
	return l.ofScalar(t, l.m.First(t, all))
}

// scan combines, for each lane, those of x before it.
func (l *lowerer) scan(op ir.Op, x, neutral *value) (before, total *value) {
	t, parts, lanes, none := x.t, l.vecsOf(x), l.m.Lanes(), l.vecsOf(neutral)[0]
	carry := none
	before = l.ofParts(t, func(i int) Vec {
		upTo := parts[i]
		for distance := 1; distance < lanes; distance *= 2 {
			upTo = l.combine(op, t, upTo, l.arrange(t, []Vec{none, upTo}, func(lane int) int { return lanes + lane - distance }))
		}
		upTo = l.combine(op, t, upTo, carry)
		before := l.arrange(t, []Vec{carry, upTo}, func(lane int) int { return lanes + lane - 1 })
		carry = l.arrange(t, []Vec{upTo}, func(int) int { return lanes - 1 })
		return before
	})
	return before, l.ofScalar(t, l.m.First(t, carry))
}
