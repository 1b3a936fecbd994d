package amd64

import (
	"math"

	"github.com/shoal/shoal/internal/emit/amd64/x86"
	"github.com/shoal/shoal/internal/ir"
)

// upper returns the upper half of a register.
func (m *machine) upper(r reg) reg {
	if m.isa == AVX512 {
		return m.vectorImm(x86.Extract256, 1, r)
	}
	return m.vectorImm(x86.Extract128, 1, r)
}

// widen applies an op that makes a whole register from the lower half of one.
func (m *machine) widen(op *x86.Op, x vec) vec {
	return vec{m.vector(op, x[0]), m.vector(op, m.upper(x[0]))}
}

// narrow applies an op that makes half a register from a whole one.
func (m *machine) narrow(op *x86.Op, x vec) vec {
	insert := x86.Insert128
	if m.isa == AVX512 {
		insert = x86.Insert256
	}
	parts := m.lanewise(op, 0, ir.U64, x)
	return vec{m.vectorImm(insert, 1, parts[0], parts[1])}
}

// lowHalves cuts 64-bit lanes down to 32.
func (m *machine) lowHalves(x vec) vec {
	if m.isa == AVX512 {
		return vec{m.Arrange(x[:], func(lane int) int { return 2 * lane })}
	}
	return vec{m.vectorImm(x86.PermuteQuads, 0b11_01_10_00, m.vectorImm(x86.Shuffle, 0b10_00_10_00, x[0], x[1]))}
}

func (m *machine) convert(t, from *ir.Type, x vec) vec {
	switch {
	case from.IsInteger() && t.IsInteger() && from.Size == 8:
		return m.lowHalves(x)
	case from == ir.I32 && t.IsInteger():
		return m.widen(x86.SignExtend32, x)
	case from == ir.U32 && t.IsInteger():
		return m.widen(x86.ZeroExtend32, x)
	case from == ir.I32 && t == ir.F32:
		return vec{m.vector(x86.IntToFloat, x[0])}
	case from == ir.I32:
		return m.widen(x86.IntToDouble, x)
	case m.isa == AVX512 && from.IsFloat() != t.IsFloat() && t != ir.I32:
		return m.convertWide(t, from, x)
	case from == ir.F32 && t == ir.F64:
		return m.widen(x86.FloatToDouble, x)
	case from == ir.F64 && t == ir.F32:
		return m.narrow(x86.DoubleToFloat, x)
	case !from.IsFloat() || t != ir.I32:
		return vec{}
	}
	// The processor gives the least integer for whatever is out of range.
	var n vec
	if from == ir.F64 {
		n = m.narrow(x86.DoubleToInt, m.float(ir.OpMin, from, []vec{x, m.same(from, ir.FloatBits(from, math.MaxInt32))}))
	} else {
		over := m.compareLanes(ir.OpLe, from, m.same(from, ir.FloatBits(from, 1<<31)), x)
		n = m.choose(t, over, m.same(t, math.MaxInt32), vec{m.vector(x86.FloatToInt, x[0])})
	}
	return m.choose(t, m.compareLanes(ir.OpEq, from, x, x), n, m.same(t, 0))
}

// convertWide converts between floats and the integers that only AVX-512 knows.
func (m *machine) convertWide(t, from *ir.Type, x vec) vec {
	switch {
	case from == ir.U32 && t == ir.F32:
		return vec{m.vector(x86.UintToFloat, x[0])}
	case from == ir.U32:
		return m.widen(x86.UintToDouble, x)
	case from.IsInteger():
		op := x86.FromUlongs
		if from.IsSigned() {
			op = x86.FromLongs
		}
		if t == ir.F32 {
			return m.narrow(op[0], x)
		}
		return m.lanewise(op[1], 0, t, x)
	case t == ir.U32:
		return vec{}
	case from == ir.F32:
		x = m.widen(x86.FloatToDouble, x)
	}
	if t == ir.U64 { // The maximum makes a NaN zero, and what is too large gives all ones.
		return m.lanewise(x86.ToUlongs, 0, t, m.lanewise(x86.MaxF[1], 0, t, x, m.same(ir.F64, 0)))
	}
	over := m.compareLanes(ir.OpLe, ir.F64, m.same(ir.F64, ir.FloatBits(ir.F64, 1<<63)), x)
	n := m.choose(t, over, m.same(t, math.MaxInt64), m.lanewise(x86.ToLongs, 0, t, x))
	return m.choose(t, m.compareLanes(ir.OpEq, ir.F64, x, x), n, m.same(t, 0))
}
