package amd64

import (
	"github.com/shoal/shoal/internal/emit/amd64/x86"
	"github.com/shoal/shoal/internal/emit/regalloc"
	"github.com/shoal/shoal/internal/ir"
)

// classOf returns where lanes of t live. In AVX2, a mask is a vector whose
// 32-bit lanes are all ones or all zeros.
func (m *machine) classOf(t *ir.Type) regalloc.Class {
	if t == ir.Bool && m.isa == AVX512 {
		return regalloc.Mask
	}
	return regalloc.Vector
}

// combine applies to two masks whichever op suits them.
func (m *machine) combine(inVectors, inMasks *x86.Op, x, y vec) vec {
	if m.isa == AVX512 {
		return vec{m.into(regalloc.Mask, inMasks, 32, 0, x[0], y[0])}
	}
	return vec{m.vector(inVectors, x[0], y[0])}
}

var maskOps = map[ir.Op]*x86.Op{ir.OpAnd: x86.AndK, ir.OpOr: x86.OrK, ir.OpXor: x86.XorK}

func (m *machine) logic(op ir.Op, args []vec) vec {
	switch {
	case op != ir.OpNot:
		return m.combine(bitwiseOps[op], maskOps[op], args[0], args[1])
	case m.isa == AVX512:
		return vec{m.into(regalloc.Mask, x86.NotK, 0, 0, args[0][0])}
	}
	return vec{m.vector(x86.XorV, args[0][0], m.same(ir.Bool, 1)[0])}
}

func (m *machine) Without(x, y vec) vec { return m.combine(x86.AndNotV, x86.AndNotK, y, x) }

func (m *machine) Bits(mask vec) reg {
	if m.isa == AVX512 {
		return m.general(x86.KToBits, 0, 0, mask[0])
	}
	return m.general(x86.SignBits, m.size, 0, mask[0])
}

func (m *machine) BranchAny(mask vec, truth bool, l regalloc.Label) {
	in := m.emit(x86.JumpIf, 0, 0)
	in.Kind, in.Label, in.Regs[comparedAt], in.Regs[comparedAt+1] = regalloc.Branch, l, mask[0], mask[0]
	d := dataOf(in)
	if d.compare, d.cond = (&inst{op: x86.TestV, size: m.size}), x86.NotEqual; m.isa == AVX512 {
		d.compare = &inst{op: x86.TestK}
	}
	if !truth {
		d.cond = x86.Equal
	}
}

// maskFor returns a mask for each register of a Vec of t.
func (m *machine) maskFor(t *ir.Type, mask vec) vec {
	switch {
	case t.Size < 8 || mask == vec{}:
		return mask
	case m.isa == AVX512:
		return vec{mask[0], m.into(regalloc.Mask, x86.ShiftK, 0, 8, mask[0])}
	}
	return m.widen(x86.SignExtend32, mask)
}

func (m *machine) choose(t *ir.Type, c, x, y vec) vec {
	if m.classOf(t) == regalloc.Mask {
		return m.logic(ir.OpOr, []vec{m.logic(ir.OpAnd, []vec{x, c}), m.Without(y, c)})
	}
	return halves(t, []vec{y, x, m.maskFor(t, c)}, func(r ...reg) reg {
		switch {
		case m.isa == AVX512:
			return m.vector(x86.BlendK[wide(t)], r...)
		case m.isZero(r[0]):
			return m.vector(x86.AndV, r[2], r[1])
		case m.isZero(r[1]):
			return m.vector(x86.AndNotV, r[2], r[0])
		}
		return m.vector(x86.Blend, r...)
	})
}

func (m *machine) isZero(r reg) bool {
	n, ok := m.known[r]
	return ok && n == 0
}

// predicates serve floats and, in AVX-512, integers.
var predicates = map[ir.Op]int64{ir.OpEq: 0, ir.OpLt: 1, ir.OpLe: 2, ir.OpNe: 4}

func (m *machine) compareLanes(op ir.Op, t *ir.Type, x, y vec) vec {
	compare, negated := x86.CompareF, false
	switch {
	case t.IsFloat():
	case m.isa == AVX512 && t.IsSigned():
		compare = x86.CompareS
	case m.isa == AVX512:
		compare = x86.CompareU
	case op == ir.OpEq, op == ir.OpNe:
		compare, negated = x86.EqualI, op == ir.OpNe
	default:
		if !t.IsSigned() {
			x, y = m.flipSign(t, x), m.flipSign(t, y)
		}
		if compare, negated = x86.GreaterI, op == ir.OpLe; !negated {
			x, y = y, x
		}
	}
	mask := halves(t, []vec{x, y}, func(r ...reg) reg {
		return m.into(m.classOf(ir.Bool), compare[wide(t)], m.size, predicates[op], r...)
	})
	if t.Size == 8 && m.isa == AVX512 {
		mask = vec{m.into(regalloc.Mask, x86.JoinK, 32, 0, mask[1], mask[0])}
	} else if t.Size == 8 {
		mask = m.lowHalves(mask)
	}
	if negated {
		return m.logic(ir.OpNot, []vec{mask})
	}
	return mask
}

// flipSign makes unsigned integers compare as signed ones.
func (m *machine) flipSign(t *ir.Type, x vec) vec {
	sign := int64(1) << (t.Bits() - 1)
	if n, ok := m.known[x[0]]; ok && (t.Size < 8 || x[0] == x[1]) {
		return m.same(t, n^sign)
	}
	return m.lanewise(x86.XorV, 0, t, x, m.same(t, sign))
}
