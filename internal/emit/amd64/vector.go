package amd64

import (
	"math"

	"github.com/shoal/shoal/internal/emit/amd64/x86"
	"github.com/shoal/shoal/internal/emit/regalloc"
	"github.com/shoal/shoal/internal/emit/simd"
	"github.com/shoal/shoal/internal/ir"
)

// wide is 1 for a type of 64 bits, and so chooses from an x86.Pair.
func wide(t *ir.Type) int { return int(t.Size / 8) }

func (m *machine) vector(op *x86.Op, sources ...reg) reg { return m.vectorImm(op, 0, sources...) }

func (m *machine) vectorImm(op *x86.Op, imm int64, sources ...reg) reg {
	return m.into(regalloc.Vector, op, m.size, imm, sources...)
}

// halves applies f to each register of operands of type t, once if they are the same.
func halves(t *ir.Type, args []vec, f func(r ...reg) reg) (out vec) {
	var operands [2][3]reg
	for i, v := range args {
		operands[0][i], operands[1][i] = v[0], v[1]
	}
	switch out[0] = f(operands[0][:len(args)]...); {
	case t.Size < 8:
	case operands[0] == operands[1]:
		out[1] = out[0]
	default:
		out[1] = f(operands[1][:len(args)]...)
	}
	return out
}

func (m *machine) NewVec(t *ir.Type) (v vec) {
	for i := range 1 + wide(t) {
		v[i] = m.NewReg(m.classOf(t))
	}
	return v
}

func (m *machine) Literal(t *ir.Type, lane func(int) int64) (v vec) {
	element := t
	if t == ir.Bool {
		element = ir.I32
	}
	count := m.size / int(element.Size)
	for half := range 1 + wide(t) {
		data, same, bits := make([]byte, m.size), true, int64(0)
		for i := range count {
			n := lane(half*count + i)
			if same = same && n == lane(0); t == ir.Bool {
				bits, n = bits|n<<i, -n
			}
			ir.Encode(element, data[i*int(element.Size):], n)
		}
		if m.classOf(t) == regalloc.Mask {
			data = []byte{byte(bits), byte(bits >> 8)}
		}
		key := literal{t, string(data)}
		if m.literals[key] == 0 {
			home := m.intern(data)
			r := m.Resident(m.classOf(t), home)
			if m.literals[key] = r; m.classOf(t) == regalloc.Vector { // it may have a register that is left over
				m.At(m.top, func() { m.access(x86.Load[0], m.size, simd.Addr{Offset: int64(home.Offset)}, r) })
			}
		}
		if v[half] = m.literals[key]; same {
			m.known[v[half]] = ir.Canonical(t, lane(0))
		}
	}
	return v
}

func (m *machine) same(t *ir.Type, bits int64) vec {
	return m.Literal(t, func(int) int64 { return bits })
}

func (m *machine) Splat(t *ir.Type, x reg) vec {
	if t == ir.Bool {
		if x = m.Scalar(ir.OpSub, ir.I32, ir.I32, m.Constant(0), x); m.isa == AVX512 {
			return vec{m.into(regalloc.Mask, x86.KFromBits, 0, 0, x)}
		}
	}
	r := m.vector(x86.Broadcast[wide(t)], m.into(regalloc.Vector, x86.FromGeneral[wide(t)], 16, 0, x))
	return vec{r, r * reg(wide(t))}
}

func (m *machine) First(t *ir.Type, v vec) reg {
	if t == ir.Bool {
		return m.updated(x86.AndImm, 4, 1, m.Bits(v))
	}
	return m.general(x86.ToGeneral[wide(t)], 16, 0, v[0])
}

var (
	bitwiseOps  = map[ir.Op]*x86.Op{ir.OpAnd: x86.AndV, ir.OpOr: x86.OrV, ir.OpXor: x86.XorV}
	floatOps    = map[ir.Op]x86.Pair{ir.OpAdd: x86.AddF, ir.OpSub: x86.SubF, ir.OpMul: x86.MulF, ir.OpDiv: x86.DivF, ir.OpSqrt: x86.Sqrt}
	signedOps   = map[ir.Op]x86.Pair{ir.OpAdd: x86.AddI, ir.OpSub: x86.SubI, ir.OpMul: x86.MulI, ir.OpMin: x86.MinS, ir.OpMax: x86.MaxS, ir.OpShl: x86.ShlV, ir.OpShr: x86.SarV, ir.OpRotl: x86.RotlV}
	unsignedOps = map[ir.Op]x86.Pair{ir.OpMin: x86.MinU, ir.OpMax: x86.MaxU, ir.OpShr: x86.ShrV}
	byConstant  = map[x86.Pair]x86.Pair{x86.ShlV: x86.ShlVImm, x86.ShrV: x86.ShrVImm, x86.SarV: x86.SarVImm}
	// The top bit keeps inexact results from being flagged.
	roundings = map[ir.Op]int64{ir.OpRound: 8, ir.OpFloor: 9, ir.OpCeil: 10, ir.OpTrunc: 11}
)

func (m *machine) Vector(op ir.Op, t, from *ir.Type, args ...vec) vec {
	switch {
	case op == ir.OpSelect:
		return m.choose(t, args[0], args[1], args[2])
	case op.IsCompare():
		return m.compareLanes(op, from, args[0], args[1])
	case op == ir.OpConv:
		return m.convert(t, from, args[0])
	case t == ir.Bool:
		return m.logic(op, args)
	case t.IsFloat():
		return m.float(op, t, args)
	}
	return m.integer(op, from, args)
}

func (m *machine) lanewise(op *x86.Op, imm int64, t *ir.Type, args ...vec) vec {
	return halves(t, args, func(r ...reg) reg { return m.vectorImm(op, imm, r...) })
}

func (m *machine) float(op ir.Op, t *ir.Type, args []vec) vec {
	w, sign := wide(t), int64(1)<<(t.Bits()-1)
	switch op {
	case ir.OpNeg:
		return m.lanewise(x86.XorV, 0, t, args[0], m.same(t, sign))
	case ir.OpAbs:
		return m.lanewise(x86.AndV, 0, t, args[0], m.same(t, sign-1))
	case ir.OpRound, ir.OpFloor, ir.OpCeil, ir.OpTrunc:
		return m.lanewise(x86.Round[w], roundings[op], t, args[0])
	case ir.OpMin, ir.OpMax:
		return halves(t, args, func(r ...reg) reg { return m.extreme(op, t, r[0], r[1]) })
	case ir.OpFMA:
		return m.Fused(t, args[0], args[1], args[2], false, false)
	}
	return m.lanewise(floatOps[op][w], 0, t, args...)
}

func (m *machine) Fused(t *ir.Type, x, y, z vec, minusProduct, minusZ bool) vec {
	signs := 0
	if minusProduct {
		signs += 2
	}
	if minusZ {
		signs++
	}
	return halves(t, []vec{x, y, z}, func(r ...reg) reg {
		if _, constant := m.known[r[2]]; constant {
			sum := m.Copy(r[0])
			in := m.emit(x86.FMA213[signs][wide(t)], m.size, 0, sum, r[1], r[2])
			in.Commutes, dataOf(in).twin = true, x86.FMA132[signs][wide(t)]
			return sum
		}
		return m.updated(x86.FMA231[signs][wide(t)], m.size, 0, r[2], r[0], r[1])
	})
}

// extreme is Go's min or max. The processor's gives its second operand if they
// are equal or either is NaN, so both orders are combined.
func (m *machine) extreme(op ir.Op, t *ir.Type, x, y reg) reg {
	native := x86.MinF[wide(t)]
	if op == ir.OpMax {
		native = x86.MaxF[wide(t)]
	}
	if bits, ok := m.known[y]; ok && math.Abs(ir.FloatValue(t, bits)) > 0 {
		return m.vector(native, y, x)
	}
	one, other := m.vector(native, x, y), m.vector(native, y, x)
	either := m.vector(x86.OrV, one, other)
	if op == ir.OpMin {
		return either
	}
	// Only zeros and NaNs differ in sign.
	return m.vector(x86.XorV, either, m.vector(x86.AndV, m.vector(x86.XorV, one, other), m.same(t, 1<<(t.Bits()-1))[0]))
}

func (m *machine) Fraction(x vec) vec {
	if m.isa != AVX512 {
		return vec{}
	}
	return vec{m.vectorImm(x86.Reduce, roundings[ir.OpRound], x[0])}
}

func (m *machine) Scale(x, n vec) vec { return vec{m.vector(x86.Scale, x[0], n[0])} }

var estimates = map[ir.Approximation]*x86.Op{ir.ApproxRecip: x86.Recip14, ir.ApproxRsqrt: x86.Rsqrt14}

func (m *machine) Estimate(f ir.Approximation, x vec) vec {
	if m.isa != AVX512 {
		return vec{}
	}
	return vec{m.vector(estimates[f], x[0])}
}
