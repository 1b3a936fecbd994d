package ptx

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/shoal/shoal/internal/ir"
)

// A memory is what the kernel knows an [ir.Mem] by.
type memory struct {
	ref     int
	space   string
	pointer *ir.Type // the type of its addresses
	base    string   // the register that holds its first
}

// declare gives m a variable, in the module or in the entry, unless it is an argument.
func (e *emitter) declare(m *ir.Mem, module, entry *strings.Builder) {
	mem := memory{ref: len(e.mems) + 1, space: ".global", pointer: ir.I64}
	name := "mem" + number(mem.ref)
	variable := func(size int64) string {
		return fmt.Sprintf("%s .align %d .b8 %s[%d]", mem.space, max(m.Align, ir.MaxVectorBytes), name, max(size, 1))
	}
	switch m.Space {
	case ir.SpaceGlobal:
		mem.base = e.pointerParam(int64(m.Param))
	case ir.SpaceConst:
		// Not .const, which is slow when the lanes of a warp read different places.
		module.WriteString(variable(int64(len(m.Data))) + initializer(m.Data) + ";\n\n")
		mem.base = e.calc(mem.pointer, "mov.u64", name)
	default:
		mem.space, mem.pointer = ".shared", ir.I32
		if m.Space == ir.SpacePrivate {
			mem.space = ".local"
		}
		entry.WriteString("\t" + variable(m.Size) + ";\n")
		mem.base = e.calc(mem.pointer, "mov.u32", name)
	}
	e.mems[m] = mem
}

func initializer(data []byte) string {
	if len(data) == 0 {
		return ""
	}
	var lines []string
	for line := range slices.Chunk(data, 32) {
		lines = append(lines, strings.ReplaceAll(strings.Trim(fmt.Sprint(line), "[]"), " ", ","))
	}
	return " = {\n\t" + strings.Join(lines, ",\n\t") + "\n}"
}

type addressKey struct {
	mem   *ir.Mem
	index *ir.Value
	size  int64
}

func at(base string, offset int64) string {
	if offset == 0 {
		return "[" + base + "]"
	}
	return "[" + base + "+" + number(offset) + "]"
}

func memOf(access *ir.Instr) *ir.Mem { return access.Args[0].Def.Mem }

// address returns the operand for an access, offset scalars past its index.
func (e *emitter) address(in *ir.Instr, offset int64) string {
	t, _ := in.Accessed()
	mem, index := e.mems[memOf(in)], in.Args[1]
	base := mem.base
	if n, ok := index.Const(); ok {
		offset += n
	} else {
		key := addressKey{memOf(in), index, t.Size}
		if e.addresses[key] == "" {
			e.addresses[key] = e.scale(mem, index, t.Size)
			e.computed = append(e.computed, key)
		}
		base = e.addresses[key]
	}
	offset = ir.Canonical(mem.pointer, offset*t.Size)
	// The machine's offsets have 24 bits.
	if offset < -1<<23 || offset >= 1<<23 {
		return at(e.calc(mem.pointer, "add"+typed(mem.pointer), base, immediate(mem.pointer, offset)), 0)
	}
	return at(base, offset)
}

// scale returns the address of the index'th scalar of the given size. The
// assembler makes one instruction of a mul.wide and an add, but four of a mad.wide.
func (e *emitter) scale(mem memory, index *ir.Value, size int64) string {
	return e.calc(mem.pointer, "add"+typed(mem.pointer), mem.base, e.distance(mem.pointer, index, size))
}

func (e *emitter) distance(t *ir.Type, index *ir.Value, size int64) string {
	if t == ir.I64 && size > 1 {
		for _, half := range []*ir.Type{ir.U32, ir.I32} {
			if narrow := e.narrowed(half, index); narrow != "" {
				return e.calc(t, "mul.wide"+typed(half), narrow, number(size))
			}
		}
	}
	return e.calc(t, "shl"+untyped(t), e.convert(t, index), number(bits.TrailingZeros64(uint64(size))))
}

// wordType returns the type of the register that carries a t to and from memory.
func wordType(t *ir.Type) *ir.Type {
	if t == ir.Bool {
		return ir.U8
	}
	return t
}

func (e *emitter) fromWord(t *ir.Type, word string) string {
	if t == ir.Bool {
		return e.compare("ne", ir.U8, word, "0")
	}
	return word
}

// toWord returns a register whose low bytes are v.
func (e *emitter) toWord(v *ir.Value) string {
	if v.Type == ir.Bool {
		return e.choose(ir.U8, e.name(v), "1", "0")
	}
	x := e.register(v)
	return cmp.Or(e.unextended[extension{x, v.Type.Size}], x)
}

// packing says how an access moves its scalars: small ones share words.
func packing(in *ir.Instr) (word *ir.Type, words, perWord int) {
	t, count := in.Accessed()
	switch size := int(t.Size) * count; {
	case count == 1 || t.Size >= 4:
		return wordType(t), count, 1
	case size == 2:
		return ir.U16, 1, count
	default:
		return ir.U32, size / 4, 4 / int(t.Size)
	}
}

// transfer returns the end of the opcode and the operand that move these words.
func transfer(t *ir.Type, words []string) (suffix, operand string) {
	if len(words) == 1 {
		return stored(t), words[0]
	}
	return ".v" + number(len(words)) + stored(t), vector(words...)
}

// guard returns the prefix that makes an instruction depend on an access's guard.
func (e *emitter) guard(in *ir.Instr) string {
	if in.Args[2].Is(1) {
		return ""
	}
	return "@" + e.name(in.Args[2]) + " "
}

func (e *emitter) load(in *ir.Instr) {
	m, guard, address := memOf(in), e.guard(in), e.address(in, in.Int)
	word, count, perWord := packing(in)
	words := make([]string, count)
	for i := range words {
		words[i] = e.temp(word)
		if guard != "" {
			e.move(word, words[i], immediate(word, 0))
		}
	}
	opcode := "ld" + e.mems[m].space
	if m.Space == ir.SpaceConst || m.Space == ir.SpaceGlobal && m.ReadOnly {
		opcode += ".nc"
	}
	suffix, operand := transfer(word, words)
	e.op(guard+opcode+suffix, operand, address)
	for i, v := range in.Results {
		x := words[i/perWord]
		if t := wordType(v.Type); perWord > 1 {
			x = e.calc(t, "bfe"+typed(t), x, number(i%perWord*t.Bits()), number(t.Bits()))
		}
		e.names[v.ID] = e.fromWord(v.Type, x)
	}
}

func (e *emitter) store(in *ir.Instr) {
	word, _, perWord := packing(in)
	var words []string
	for part := range slices.Chunk(in.Args[3:], perWord) {
		words = append(words, e.pack(part))
	}
	suffix, operand := transfer(word, words)
	e.op(e.guard(in)+"st"+e.mems[memOf(in)].space+suffix, e.address(in, in.Int), operand)
}

// pack returns a register whose low bytes are the values', the first lowest.
func (e *emitter) pack(values []*ir.Value) string {
	half := len(values) / 2
	if half == 0 {
		return e.toWord(values[0])
	}
	selector := "0x5410" // two bytes of each operand
	if int64(half)*values[0].Type.Size == 1 {
		selector = "0x0040" // one byte of each
	}
	return e.calc(ir.U32, "prmt.b32", e.pack(values[:half]), e.pack(values[half:]), selector)
}
