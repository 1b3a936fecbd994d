package amd64

import (
	"math"
	"math/bits"

	"github.com/shoal/shoal/internal/emit/amd64/x86"
	"github.com/shoal/shoal/internal/ir"
)

func (m *machine) integer(op ir.Op, t *ir.Type, args []vec) vec {
	pair, ok := unsignedOps[op]
	if t.IsSigned() || !ok {
		pair = signedOps[op]
	}
	chosen := pair[wide(t)]
	switch {
	case op == ir.OpNot:
		return m.lanewise(x86.XorV, 0, t, args[0], m.same(t, -1))
	case bitwiseOps[op] != nil:
		return m.lanewise(bitwiseOps[op], 0, t, args...)
	case op == ir.OpMul && t.Size == 8 && m.isa == AVX2:
		return halves(t, args, m.multiply64)
	case op == ir.OpMulHi:
		return halves(t, args, func(r ...reg) reg { return m.multiplyHigh(t, r[0], r[1]) })
	case op == ir.OpPopcount:
		return m.counts(t, halves(t, args, func(r ...reg) reg { return m.countOnes(t, r[0]) }))
	case op == ir.OpClz && m.isa == AVX512:
		return m.counts(t, m.lanewise(x86.LzcntV[wide(t)], 0, t, args...))
	case op == ir.OpRotl && m.isa == AVX2:
		return m.rotateBytes(t, args[0], args[1])
	case chosen == nil, chosen.Traits&x86.EVEX != 0 && m.isa == AVX2:
		return vec{}
	}
	if n, ok := m.known[args[1][0]]; ok && byConstant[pair][0] != nil {
		return m.lanewise(byConstant[pair][wide(t)], min(n, 255), t, args[0])
	}
	return m.lanewise(chosen, 0, t, args...)
}

// rotateBytes rotates by a constant number of whole bytes.
func (m *machine) rotateBytes(t *ir.Type, x, count vec) vec {
	n, ok := m.known[count[0]]
	if !ok || n%8 != 0 {
		return vec{}
	}
	order := m.Literal(ir.U32, func(word int) (sources int64) {
		for i := range int64(4) {
			to := int64(word%4*4) + i
			sources |= (to&^(t.Size-1) | (to-n/8)&(t.Size-1)) << (8 * i)
		}
		return sources
	})[0]
	return m.lanewise(x86.ShuffleBytes, 0, t, x, vec{order, order})
}

// highHalves moves the upper 32 bits of each 64 down, for MulHalves.
func (m *machine) highHalves(t *ir.Type, x reg) reg {
	switch n, ok := m.known[x]; {
	case !ok:
		return m.vectorImm(x86.ShrVImm[1], 32, x)
	case t.Size == 8:
		return m.same(ir.U64, int64(uint64(n)>>32))[0]
	}
	return x
}

func (m *machine) multiply64(r ...reg) reg {
	cross := m.vector(x86.MulHalves, m.highHalves(ir.U64, r[0]), r[1])
	if n, ok := m.known[r[1]]; !ok || n>>32 != 0 {
		cross = m.vector(x86.AddI[1], cross, m.vector(x86.MulHalves, r[0], m.highHalves(ir.U64, r[1])))
	}
	return m.vector(x86.AddI[1], m.vector(x86.MulHalves, r[0], r[1]), m.vectorImm(x86.ShlVImm[1], 32, cross))
}

func (m *machine) multiplyHigh(t *ir.Type, x, y reg) reg {
	xHigh, yHigh := m.highHalves(t, x), m.highHalves(t, y)
	low, high := m.vector(x86.MulHalves, x, y), m.vector(x86.MulHalves, xHigh, yHigh)
	if t.Size == 4 { // those are the products of the even and of the odd lanes
		return m.Arrange([]reg{low, high}, func(lane int) int { return lane&1*m.Lanes() + (lane | 1) })
	}
	add := func(x, y reg) reg { return m.vector(x86.AddI[1], x, y) }
	one := add(m.vector(x86.MulHalves, xHigh, y), m.highHalves(t, low))
	other := add(m.vector(x86.MulHalves, x, yHigh), m.vector(x86.AndV, one, m.same(t, math.MaxUint32)[0]))
	return add(add(high, m.highHalves(t, one)), m.highHalves(t, other))
}

// counts returns as 32-bit lanes the results of counting bits in a t.
func (m *machine) counts(t *ir.Type, x vec) vec {
	if t.Size == 8 {
		return m.lowHalves(x)
	}
	return x
}

// countOnes looks up each half of each byte, unless it has an instruction.
func (m *machine) countOnes(t *ir.Type, x reg) reg {
	if m.popcount {
		return m.vector(x86.PopcntV[wide(t)], x)
	}
	table := m.Literal(ir.U32, func(lane int) int64 { return 0x02010100 + 0x01010101*int64(bits.OnesCount(uint(lane&3))) })
	nibbles := func(x reg) reg {
		return m.vector(x86.ShuffleBytes, table[0], m.vector(x86.AndV, x, m.same(ir.U32, 0x0f0f0f0f)[0]))
	}
	bytes := m.vector(x86.AddI[0], nibbles(x), nibbles(m.vectorImm(x86.ShrVImm[0], 4, x)))
	if t.Size == 8 {
		return m.vector(x86.SumBytes, bytes, m.same(t, 0)[0])
	}
	return m.vector(x86.DotWords, m.vector(x86.DotBytes, bytes, m.same(t, 0x01010101)[0]), m.same(t, 0x00010001)[0])
}
