// Package amd64 turns finished kernel IR into AVX2 or AVX-512 machine code.
//
// The code is called with a frame in RBP: at Program.Start or, to go on after a
// pause, at its first byte. It returns with the frame that it stopped in there.
// It may change every other register but RSP,
// and uses one word of the stack. It may be put at any multiple of 64.
package amd64

import (
	"encoding/binary"
	"strings"

	"github.com/shoal/shoal/internal/emit/amd64/x86"
	"github.com/shoal/shoal/internal/emit/regalloc"
	"github.com/shoal/shoal/internal/emit/simd"
	"github.com/shoal/shoal/internal/ir"
)

// An ISA is an instruction set, numbered by the bytes in its vectors.
type ISA int

// The instruction sets. Both include FMA, BMI1, BMI2, LZCNT and POPCNT.
const (
	AVX2   ISA = 32
	AVX512 ISA = 64 // F, BW, CD, DQ and VL
)

func (isa ISA) String() string {
	if isa == AVX512 {
		return "AVX-512"
	}
	return "AVX2"
}

// Lanes returns the 32-bit numbers in a vector.
func (isa ISA) Lanes() int { return int(isa) / 4 }

// Registers returns the number of vector registers.
func (isa ISA) Registers() int { return int(isa) / 2 }

// A Program is a kernel's machine code.
type Program struct {
	Code  []byte // the instructions, then their constants
	Start int    // where in Code a new frame resumes
	simd.Layout
}

// A Processor says which instructions the code may use.
type Processor struct {
	ISA      ISA
	Popcount bool // AVX-512's VPOPCNTDQ
}

// Emit returns the code for f.
func Emit(f *ir.Func, packing simd.Packing, p Processor) *Program {
	isa := p.ISA
	m := &machine{Code: regalloc.NewCode(), isa: isa, popcount: p.Popcount && isa == AVX512, size: int(isa), pooled: map[string]int32{},
		constants: map[int64]reg{}, literals: map[literal]reg{}, known: map[reg]int64{}, masked: map[reg]int64{}}
	m.frame = m.Fixed(regalloc.General, x86.RBP)
	m.top = m.Here()
	layout := simd.Lower(f, packing, m.Code, m)

	var file regalloc.File
	file.Free[regalloc.General], file.Bytes[regalloc.General] = 0xffff&^(1<<x86.RSP|1<<x86.RBP), 8
	file.Free[regalloc.Vector], file.Bytes[regalloc.Vector] = uint32(uint64(1)<<isa.Registers()-1), int32(isa)
	file.Free[regalloc.Mask], file.Bytes[regalloc.Mask] = 0xfe, 2
	w := newWriter(m, int32(layout.FrameBytes))
	start := len(w.code)
	spills := m.Allocate(file, w)
	layout.FrameBytes += (int64(spills) + simd.FrameAlign - 1) &^ (simd.FrameAlign - 1)
	return &Program{w.finish(), start, layout}
}

type (
	reg = regalloc.Reg
	vec = simd.Vec
)

// machine implements simd.Machine.
type machine struct {
	*regalloc.Code
	isa      ISA
	popcount bool
	size     int // of a vector
	frame    reg
	top      regalloc.Anchor

	pool      []byte
	pooled    map[string]int32
	constants map[int64]reg
	literals  map[literal]reg
	known     map[reg]int64 // constants, and literals that are the same in every lane
	masked    map[reg]int64 // scalars that an and has bounded, and their largest values
}

type literal struct {
	t    *ir.Type
	data string
}

// An inst is what the writer needs of an instruction besides its registers.
// Those are the op's operands, then at these places:
const (
	comparedAt = 2 // two
	maskAt     = 3
	baseAt     = 4
	indexAt    = 5
)

type inst struct {
	op      *x86.Op
	twin    *x86.Op // takes its place if the operands are swapped
	size    int
	imm     int32
	zeroing bool

	memory bool // M is an address; with no base, in the pool
	scale  int8
	disp   int32

	compare *inst // comes first, and sets the condition
	cond    x86.Cond
	calls   routine
}

func dataOf(in *regalloc.Instr) *inst { return in.Data.(*inst) }

// emit adds op with its operands in Intel's order.
func (m *machine) emit(op *x86.Op, size int, imm int64, operands ...reg) *regalloc.Instr {
	in := &regalloc.Instr{Reads: 1<<regalloc.MaxOperands - 1, Commutes: op.Traits&x86.Commutes != 0,
		Data: &inst{op: op, size: size, imm: int32(imm)}}
	copy(in.Regs[:], operands)
	switch {
	case op.Traits&x86.Updates != 0:
		in.Writes = 1
	case op.Traits&x86.Tests == 0 && in.Regs[0] != 0:
		in.Reads, in.Writes = in.Reads&^1, 1
	}
	if i := strings.IndexByte(op.Form, 'M'); i >= 0 && op.Traits&x86.NoMemory == 0 {
		in.Folds = 1 << i &^ in.Writes
	}
	m.Add(in)
	return in
}

// access adds op with an address for M, whose operand is zero.
func (m *machine) access(op *x86.Op, size int, a simd.Addr, operands ...reg) *regalloc.Instr {
	in := m.emit(op, size, 0, operands...)
	in.Regs[baseAt], in.Regs[indexAt], in.Commutes, in.Effect = a.Base, a.Index, false, op.Form[0] == 'M'
	d := dataOf(in)
	if d.memory, d.disp = true, int32(a.Offset); a.Index != 0 {
		d.scale = int8(a.Scale)
	}
	return in
}

// into adds op with a new register of a class as its first operand, and returns that.
func (m *machine) into(class regalloc.Class, op *x86.Op, size int, imm int64, sources ...reg) reg {
	operands := [regalloc.MaxOperands]reg{m.NewReg(class)}
	copy(operands[1:], sources)
	m.emit(op, size, imm, operands[:]...)
	return operands[0]
}

// intern puts data in the pool.
func (m *machine) intern(data []byte) regalloc.Home {
	at, ok := m.pooled[string(data)]
	if !ok {
		align := 8
		if len(data) > align {
			align = m.size
		}
		m.pool = append(m.pool, make([]byte, -len(m.pool)&(align-1))...)
		at = int32(len(m.pool))
		m.pool, m.pooled[string(data)] = append(m.pool, data...), at
	}
	return regalloc.Home{Area: regalloc.Pool, Offset: at}
}

func (m *machine) Lanes() int { return m.isa.Lanes() }
func (m *machine) Frame() reg { return m.frame }

func (m *machine) Constant(n int64) reg {
	if m.constants[n] == 0 {
		r := m.Resident(regalloc.General, m.intern(binary.LittleEndian.AppendUint64(nil, uint64(n))))
		m.constants[n], m.known[r] = r, n
	}
	return m.constants[n]
}

func (m *machine) Data(data []byte) reg {
	r := m.NewReg(regalloc.General)
	m.access(x86.Lea, 8, simd.Addr{Offset: int64(m.intern(data).Offset)}, r)
	return r
}

func (m *machine) Param(offset int64) reg {
	r := m.Resident(regalloc.General, regalloc.Home{Area: regalloc.Frame, Offset: int32(offset)})
	m.access(x86.Mov, 8, simd.Addr{Base: m.frame, Offset: offset}, r)
	return r
}

func (m *machine) Pause()  { m.Add(&regalloc.Instr{Effect: true, Data: &inst{calls: pause}}) }
func (m *machine) Return() { m.Add(&regalloc.Instr{Kind: regalloc.Stop}) }

// Switch need not save the resident registers, which are the same in every frame.
func (m *machine) Switch() {
	m.Add(&regalloc.Instr{Effect: true, Held: new(regalloc.Set), Data: &inst{calls: switchFrames}})
}
