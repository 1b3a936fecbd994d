package amd64

import (
	"math"

	"github.com/shoal/shoal/internal/emit/amd64/x86"
	"github.com/shoal/shoal/internal/emit/regalloc"
	"github.com/shoal/shoal/internal/emit/simd"
	"github.com/shoal/shoal/internal/ir"
)

func sizeOf(t *ir.Type) int { return max(int(t.Size), 4) }

func (m *machine) general(op *x86.Op, size int, imm int64, sources ...reg) reg {
	return m.into(regalloc.General, op, size, imm, sources...)
}

// updated applies an op that overwrites its first operand to a copy of x.
func (m *machine) updated(op *x86.Op, size int, imm int64, x reg, others ...reg) reg {
	x = m.Copy(x)
	m.emit(op, size, imm, append([]reg{x}, others...)...)
	return x
}

// immediate returns r's value if an instruction of this size can hold it.
func (m *machine) immediate(r reg, size int) (int64, bool) {
	n, ok := m.known[r]
	return n, ok && (size == 4 || n == int64(int32(n)))
}

var scalarOps = map[ir.Op][2]*x86.Op{
	ir.OpAdd: {x86.Add, x86.AddImm}, ir.OpSub: {x86.Sub, x86.SubImm}, ir.OpMul: {x86.Imul, x86.ImulImm},
	ir.OpAnd: {x86.And, x86.AndImm}, ir.OpOr: {x86.Or, x86.OrImm}, ir.OpXor: {x86.Xor, x86.XorImm},
}

func (m *machine) Scalar(op ir.Op, t, from *ir.Type, args ...reg) reg {
	x, y, size := args[0], args[len(args)-1], sizeOf(from)
	switch op {
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpAnd, ir.OpOr, ir.OpXor:
		n, ok := m.immediate(y, size)
		if !ok {
			return m.updated(scalarOps[op][0], size, 0, x, y)
		} else if op == ir.OpMul {
			return m.general(x86.ImulImm, size, n, x)
		}
		r := m.updated(scalarOps[op][1], size, n, x)
		if op == ir.OpAnd && 0 <= n && n <= math.MaxInt32 {
			m.masked[r] = n
		}
		return r
	case ir.OpNot:
		return m.updated(x86.XorImm, size, ir.Canonical(t, -1), x)
	case ir.OpEq, ir.OpNe, ir.OpLt, ir.OpLe:
		flag := m.NewReg(regalloc.General)
		m.compare(m.emit(x86.Set, 1, 0, flag), op, from, x, y)
		return m.general(x86.Movzxb, 4, 0, flag)
	case ir.OpMin:
		return m.Pick(ir.OpLt, t, x, y, x, y)
	case ir.OpMax:
		return m.Pick(ir.OpLt, t, x, y, y, x)
	case ir.OpSelect:
		return m.Pick(ir.OpNe, ir.U32, x, m.Constant(0), args[1], y)
	case ir.OpShl, ir.OpShr:
		return m.shift(op, t, x, y)
	case ir.OpDiv:
		return m.divide(t, x, y)
	case ir.OpClz:
		return m.general(x86.Lzcnt, size, 0, x)
	case ir.OpPopcount:
		return m.general(x86.Popcnt, size, 0, x)
	case ir.OpMulHi:
		_, high := m.withRAX(x86.Mul, size, x, m.Constant(0), y)
		return high
	case ir.OpConv:
		return m.convertScalar(t, from, x)
	}
	return 0
}

func (m *machine) LowestBit(x reg) (place, rest reg) {
	return m.general(x86.Tzcnt, 8, 0, x), m.general(x86.Blsr, 8, 0, x)
}

// compare has in start by comparing two integers.
func (m *machine) compare(in *regalloc.Instr, op ir.Op, t *ir.Type, x, y reg) {
	d := dataOf(in)
	in.Regs[comparedAt], d.compare = x, &inst{op: x86.Cmp, size: sizeOf(t)}
	if n, ok := m.immediate(y, sizeOf(t)); ok {
		d.compare.op, d.compare.imm, in.Folds = x86.CmpImm, int32(n), 1<<comparedAt
	} else {
		in.Regs[comparedAt+1], in.Folds = y, 2<<comparedAt
	}
	switch {
	case op == ir.OpEq:
		d.cond = x86.Equal
	case op == ir.OpNe:
		d.cond = x86.NotEqual
	case op == ir.OpLt && t.IsSigned():
		d.cond = x86.Less
	case op == ir.OpLt:
		d.cond = x86.Below
	case t.IsSigned():
		d.cond = x86.NotBigger
	default:
		d.cond = x86.NotAbove
	}
}

func (m *machine) Pick(op ir.Op, t *ir.Type, x, y, yes, no reg) reg {
	r := m.Copy(no)
	m.compare(m.emit(x86.Cmov, 8, 0, r, yes), op, t, x, y)
	return r
}

func (m *machine) Branch(op ir.Op, t *ir.Type, x, y reg, truth bool, l regalloc.Label) {
	in := m.emit(x86.JumpIf, 0, 0)
	in.Kind, in.Label = regalloc.Branch, l
	if m.compare(in, op, t, x, y); !truth {
		dataOf(in).cond ^= 1
	}
}

// shift makes up for the processor's taking the count modulo the width.
func (m *machine) shift(op ir.Op, t *ir.Type, x, count reg) reg {
	size, last := sizeOf(t), m.Constant(int64(t.Bits()-1))
	variable, fixed := x86.Shlx, x86.ShlImm
	if op == ir.OpShr && t.IsSigned() {
		variable, fixed = x86.Sarx, x86.SarImm
	} else if op == ir.OpShr {
		variable, fixed = x86.Shrx, x86.ShrImm
	}
	if n, ok := m.known[count]; ok && n < int64(t.Bits()) {
		return m.updated(fixed, size, n, x)
	}
	if most, ok := m.masked[count]; ok && most < int64(t.Bits()) {
		return m.general(variable, size, 0, x, count)
	}
	if variable == x86.Sarx {
		return m.general(variable, size, 0, x, m.Scalar(ir.OpMin, ir.U32, ir.U32, count, last))
	}
	return m.Pick(ir.OpLe, ir.U32, count, last, m.general(variable, size, 0, x, count), m.Constant(0))
}

// withRAX adds a multiply or a divide, which works on RAX and RDX.
func (m *machine) withRAX(op *x86.Op, size int, low, high, operand reg) (rax, rdx reg) {
	rax, rdx = m.Fixed(regalloc.General, x86.RAX), m.Fixed(regalloc.General, x86.RDX)
	m.Move(rax, low)
	m.Move(rdx, high)
	m.emit(op, size, 0, operand, rax, rdx).Writes = 1<<1 | 1<<2
	return m.Copy(rax), m.Copy(rdx)
}

// divide keeps 0 and -1, which can trap, from the processor.
func (m *machine) divide(t *ir.Type, x, y reg) reg {
	size, zero, one := sizeOf(t), m.Constant(0), m.Constant(1)
	if !t.IsSigned() {
		q, _ := m.withRAX(x86.Div, size, x, zero, m.Pick(ir.OpEq, t, y, zero, one, y))
		return q
	}
	safe := m.Pick(ir.OpLe, t.Unsigned(), m.Scalar(ir.OpAdd, t, t, y, one), one, one, y)
	q, _ := m.withRAX(x86.Idiv, size, x, m.updated(x86.SarImm, size, int64(t.Bits()-1), x), safe)
	return m.Pick(ir.OpEq, t, y, m.Constant(-1), m.Scalar(ir.OpSub, t, t, zero, x), q)
}

func (m *machine) convertScalar(t, from *ir.Type, x reg) reg {
	switch {
	case from == ir.I64 && t.IsFloat():
		return m.First(t, vec{m.into(regalloc.Vector, x86.FromLong[t.Size/8], 16, 0, m.same(t, 0)[0], x)})
	case from.IsFloat() && t == ir.I64:
		d := m.Splat(from, x)
		if from == ir.F32 {
			r := m.vector(x86.FloatToDouble, d[0])
			d = vec{r, r}
		}
		r := m.general(x86.ToLong, 16, 0, d[0])
		over := m.Vector(ir.OpLe, ir.Bool, ir.F64, m.same(ir.F64, ir.FloatBits(ir.F64, 1<<63)), d)
		r = m.Scalar(ir.OpSelect, t, t, m.First(ir.Bool, over), m.Constant(math.MaxInt64), r)
		return m.Scalar(ir.OpSelect, t, t, m.First(ir.Bool, m.Vector(ir.OpEq, ir.Bool, ir.F64, d, d)), r, m.Constant(0))
	case from.IsFloat(), t.IsFloat():
		return 0
	case m.masked[x] > 0: // it is the same number in every width
		return x
	case from.Size == 8:
		return m.Copy(x)
	case from.IsSigned():
		return m.general(x86.Movsxd, 8, 0, x)
	}
	return m.general(x86.Mov, 4, 0, x)
}

var narrowLoads = map[*ir.Type]*x86.Op{ir.I8: x86.Movsxb, ir.U8: x86.Movzxb, ir.I16: x86.Movsxw, ir.U16: x86.Movzxw}

func (m *machine) Load(t *ir.Type, a simd.Addr) reg {
	r, op := m.NewReg(regalloc.General), x86.Mov
	if t.Size < 4 {
		op = narrowLoads[t]
	}
	m.access(op, sizeOf(t), a, r)
	return r
}

func (m *machine) LoadIndex(a simd.Addr) reg {
	r := m.NewReg(regalloc.General)
	m.access(x86.Movsxd, 8, a, r)
	return r
}

func (m *machine) Store(t *ir.Type, a simd.Addr, x reg) {
	op := x86.MovTo
	if t.Size == 1 {
		op = x86.MovByte
	}
	m.access(op, int(t.Size), a, 0, x)
}

func (m *machine) FetchAdd(t *ir.Type, a simd.Addr, x reg) reg {
	x = m.Copy(x)
	m.access(x86.Xadd, sizeOf(t), a, 0, x).Writes = 1 << 1
	return x
}

func (m *machine) CompareAndSwap(t *ir.Type, a simd.Addr, expected, x reg) reg {
	rax := m.Fixed(regalloc.General, x86.RAX)
	m.Move(rax, expected)
	m.access(x86.Cmpxchg, sizeOf(t), a, 0, x, rax).Writes = 1 << 2
	return m.Copy(rax)
}
