package amd64

import (
	"github.com/shoal/shoal/internal/emit/amd64/x86"
	"github.com/shoal/shoal/internal/emit/regalloc"
	"github.com/shoal/shoal/internal/emit/simd"
	"github.com/shoal/shoal/internal/ir"
)

func (m *machine) Masks(t *ir.Type) bool { return t.Size >= 4 || m.isa == AVX512 }

func (m *machine) QuickMasks() bool { return m.isa == AVX512 }

func (m *machine) LoadSplat(t *ir.Type, a simd.Addr) vec {
	r := m.NewReg(regalloc.Vector)
	m.access(x86.Broadcast[wide(t)], m.size, a, r)
	return vec{r, r * reg(wide(t))}
}

var extendingLoads = map[*ir.Type]*x86.Op{ir.I8: x86.SignExtend8, ir.U8: x86.ZeroExtend8, ir.I16: x86.SignExtend16, ir.U16: x86.ZeroExtend16}

func (m *machine) LoadVector(t *ir.Type, a simd.Addr, mask vec) vec {
	v, masks, op := m.NewVec(t), m.maskFor(t, mask), x86.Load[wide(t)]
	if t.Size < 4 {
		op = extendingLoads[t]
	}
	for half := range 1 + wide(t) {
		if masks[half] != 0 && m.isa == AVX2 {
			m.access(x86.MaskedLoad[wide(t)], m.size, a, v[half], masks[half])
		} else {
			dataOf(m.access(op, m.size, a, v[half], 0, 0, masks[half])).zeroing = true
		}
		a.Offset += int64(m.size)
	}
	return v
}

func (m *machine) StoreVector(t *ir.Type, a simd.Addr, v, mask vec) {
	masks, op := m.maskFor(t, mask), x86.Store[wide(t)]
	switch {
	case t.Size < 4 && m.isa == AVX2:
		m.storeNarrow(t, a, v[0])
		return
	case t.Size == 1:
		op = x86.Truncate8
	case t.Size == 2:
		op = x86.Truncate16
	}
	for half := range 1 + wide(t) {
		if masks[half] != 0 && m.isa == AVX2 {
			m.access(x86.MaskedStore[wide(t)], m.size, a, 0, masks[half], v[half])
		} else {
			m.access(op, m.size, a, 0, v[half], 0, masks[half])
		}
		a.Offset += int64(m.size)
	}
}

func (m *machine) StorePast(t *ir.Type, a simd.Addr, v vec) {
	for half := range 1 + wide(t) {
		m.access(x86.StorePast, m.size, a, 0, v[half])
		a.Offset += int64(m.size)
	}
}

func (m *machine) Address(a simd.Addr) reg {
	r := m.NewReg(regalloc.General)
	m.access(x86.Lea, 8, a, r)
	return r
}

// storeNarrow packs each half of a register, and then joins the halves.
func (m *machine) storeNarrow(t *ir.Type, a simd.Addr, r reg) {
	if t.Size == 2 {
		r = m.vector(x86.ShuffleBytes, r, m.Literal(ir.U32, func(i int) int64 { return 0x05040100 + int64(i&1)*0x08080808 })[0])
		m.access(x86.Store[0], 16, a, 0, m.vectorImm(x86.PermuteQuads, 0b10_00, r))
		return
	}
	r = m.vector(x86.ShuffleBytes, r, m.same(ir.U32, 0x0c080400)[0])
	m.access(x86.ToGeneral[1], 16, a, 0, m.into(regalloc.Vector, x86.UnpackLow, 16, 0, r, m.upper(r)))
}

func (m *machine) Gather(t *ir.Type, a simd.Addr, index, mask vec) (v vec) {
	masks := m.maskFor(t, mask)
	if mask == (vec{}) {
		masks[0] = m.same(ir.Bool, 1)[0]
		masks[1] = masks[0]
	}
	a.Index = index[0]
	for half := range 1 + wide(t) {
		if half == 1 {
			a.Index = m.upper(index[0])
		}
		// The instruction uses up its mask.
		v[half] = m.Copy(m.same(t, 0)[0])
		if left := m.Copy(masks[half]); m.isa == AVX512 {
			m.access(x86.GatherK[wide(t)], m.size, a, v[half], 0, 0, left).Writes |= 1 << maskAt
		} else {
			m.access(x86.Gather[wide(t)], m.size, a, v[half], 0, left).Writes |= 1 << 2
		}
	}
	return v
}
