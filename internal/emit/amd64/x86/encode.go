// Package x86 encodes the amd64 instructions that kernels need.
package x86

import (
	"encoding/binary"
	"math/bits"
	"strconv"
	"strings"
)

// An Op is one encoding of an instruction.
type Op struct {
	// Name is Intel's, or several with slashes between if it depends on the size or on EVEX.
	Name string
	// Form has a letter for each operand, in Intel's order: R is ModRM's reg, M
	// its r/m, V the prefix's vvvv, and X the top of a last byte.
	Form string
	Traits

	prefix, table, opcode byte
	digit                 int8 // in place of R
	immBytes              int
}

// Traits are facts about an Op.
type Traits uint32

// The traits. An op with neither Legacy, VEX nor EVEX has both of the last two.
const (
	Legacy   Traits = 1 << iota // Size is that of its operands
	VEX                         // it has no EVEX form
	EVEX                        // it has no VEX form
	NoMemory                    // M is a register
	OnlyMemory
	Updates  // the first operand is read as well as written
	Tests    // the first operand is only read
	Commutes // the second and third operands may change places
	Gathers  // the index is a vector

	wide      // W is set
	wideEVEX  // W is set under EVEX
	wideSize  // W is set if Size is 8
	locked    // it has the lock prefix
	bytes     // it names the low byte of a register
	condition // Inst.Cond is added to the opcode
)

var traitNames = map[string]Traits{"legacy": Legacy | wideSize, "vex": VEX, "evex": EVEX, "reg": NoMemory, "mem": OnlyMemory,
	"updates": Updates, "tests": Tests, "commutes": Commutes, "vsib": Gathers | OnlyMemory | Updates,
	"W1": wide, "Wq": wideEVEX, "Ws": wideSize, "lock": locked, "bytes": bytes, "+cc": condition}

var all []*Op

// define reads an encoding in the manner of Intel's manual: a prefix, a table, an opcode and traits.
func define(name, form, encoding string) *Op {
	op := &Op{Name: name, Form: form}
	for word := range strings.FieldsSeq(encoding) {
		switch word {
		case "66:", "F3:", "F2:":
			op.prefix = byte(strings.Index("...66:F3:F2:", word) / 3)
		case "0F":
			op.table = 1
		case "0F38":
			op.table = 2
		case "0F3A":
			op.table = 3
		case "ib":
			op.immBytes = 1
		case "id":
			op.immBytes = 4
		default:
			if trait, ok := traitNames[word]; ok {
				op.Traits |= trait
			} else if word[0] == '/' {
				op.digit = int8(word[1] - '0')
			} else if n, err := strconv.ParseUint(word, 16, 8); err == nil {
				op.opcode = byte(n)
			} else {
				panic("x86: " + word + " in the encoding of " + name)
			}
		}
	}
	all = append(all, op)
	return op
}

// Trailing returns the number of bytes that follow a displacement.
func (op *Op) Trailing() int { return op.immBytes }

// The general registers that have a special use.
const (
	RAX = 0
	RDX = 2
	RSP = 4
	RBP = 5
	// RIP, as a base, is the end of the instruction.
	RIP = -1
)

// A Mem is the address Base + Index×Scale + Disp. It has no index if Scale is zero.
type Mem struct {
	Base, Index, Scale int8
	Disp               int32
}

// A Cond is a condition code.
type Cond uint8

// The conditions. Flipping the low bit negates one.
const (
	Below     Cond = 0x2
	Equal     Cond = 0x4
	NotEqual  Cond = 0x5
	NotAbove  Cond = 0x6
	Less      Cond = 0xc
	NotBigger Cond = 0xe
)

// An Inst is an Op with its operands.
type Inst struct {
	Op   *Op
	Size int     // in bytes: of a general register, or of the widest vector
	Regs [4]int8 // as in Op.Form
	Mem  *Mem    // in place of M
	Imm  int32
	Cond Cond

	EVEX    bool // if the op has both forms
	Mask    int8
	Zeroing bool
}

// Append appends the instruction's bytes.
func (in *Inst) Append(code []byte) []byte {
	op := in.Op
	reg, rm, v, imm := op.digit, int8(0), int8(0), in.Imm
	for i, slot := range op.Form {
		switch slot {
		case 'R':
			reg = in.Regs[i]
		case 'M':
			rm = in.Regs[i]
		case 'V':
			v = in.Regs[i]
		case 'X':
			imm = int32(in.Regs[i]) << 4
		}
	}
	bit := func(r int8, n int) byte { return byte(r>>n) & 1 }
	r, x, b, highV := bit(reg, 3), bit(rm, 4), bit(rm, 3), bit(v, 4)
	if m := in.Mem; m != nil {
		x, b = bit(m.Index, 3), bit(max(m.Base, 0), 3)
		if op.Traits&Gathers != 0 {
			highV = bit(m.Index, 4)
		}
	}
	evex := op.Traits&EVEX != 0 || in.EVEX && op.Traits&(Legacy|VEX) == 0
	var w byte
	if op.Traits&wide != 0 || op.Traits&wideEVEX != 0 && evex || op.Traits&wideSize != 0 && in.Size == 8 {
		w = 1
	}
	length, middle := byte(in.Size/32), w<<7|^byte(v)&15<<3|op.prefix
	switch {
	case op.Traits&Legacy != 0:
		code = in.appendLegacy(code, w<<3|r<<2|x<<1|b)
	case evex:
		last := length<<5 | (highV^1)<<3 | byte(in.Mask)
		if in.Zeroing {
			last |= 0x80
		}
		code = append(code, 0x62, (r<<7|x<<6|b<<5|bit(reg, 4)<<4)^0xf0|op.table, middle|4, last)
	case x|b|w == 0 && op.table == 1:
		code = append(code, 0xc5, (r^1)<<7|middle|length<<2)
	default:
		code = append(code, 0xc4, (r<<7|x<<6|b<<5)^0xe0|op.table, middle|length<<2)
	}
	if code = append(code, op.opcode); op.Traits&condition != 0 {
		code[len(code)-1] += byte(in.Cond)
	}
	if in.Mem != nil {
		code = in.Mem.append(code, byte(reg&7<<3), evex)
	} else if op.Form != "" {
		code = append(code, 0xc0|byte(reg&7<<3|rm&7))
	}
	return binary.LittleEndian.AppendUint32(code, uint32(imm))[:len(code)+op.immBytes]
}

func (in *Inst) appendLegacy(code []byte, rex byte) []byte {
	op := in.Op
	if op.Traits&locked != 0 {
		code = append(code, 0xf0)
	}
	if in.Size == 2 {
		code = append(code, 0x66)
	}
	if op.prefix != 0 {
		code = append(code, [...]byte{1: 0x66, 0xf3, 0xf2}[op.prefix])
	}
	if rex != 0 || op.Traits&bytes != 0 {
		code = append(code, 0x40|rex)
	}
	if op.table != 0 {
		code = append(code, 0x0f)
	}
	return code
}

// append appends ModRM, SIB and the displacement. EVEX scales a short
// displacement in a way that depends on the op, so it gets a long one.
func (m *Mem) append(code []byte, reg byte, evex bool) []byte {
	if m.Base == RIP {
		return binary.LittleEndian.AppendUint32(append(code, reg|RBP), uint32(m.Disp))
	}
	base, mode, dispBytes := byte(m.Base&7), byte(0x80), 4
	if m.Disp == 0 && base != RBP {
		mode, dispBytes = 0, 0
	} else if m.Disp == int32(int8(m.Disp)) && !evex {
		mode, dispBytes = 0x40, 1
	}
	switch {
	case m.Scale != 0:
		code = append(code, mode|reg|RSP, byte(bits.TrailingZeros8(uint8(m.Scale)))<<6|byte(m.Index&7)<<3|base)
	case base == RSP:
		code = append(code, mode|reg|RSP, RSP<<3|base)
	default:
		code = append(code, mode|reg|base)
	}
	return binary.LittleEndian.AppendUint32(code, uint32(m.Disp))[:len(code)+dispBytes]
}
