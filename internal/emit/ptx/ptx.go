// Package ptx prints finished kernel IR as NVIDIA's PTX. The driver's assembler
// allocates registers and schedules; this package's job is to keep the meaning
// that [ir.Eval] gives each op, in forms that the assembler turns into good code.
//
// Bools live in predicates and other values in untyped registers of 32 or 64
// bits. An 8- or 16-bit integer is always extended to 32 by its own signedness.
package ptx

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/shoal/shoal/internal/emit"
	"github.com/shoal/shoal/internal/ir"
)

// Emit returns a module for a device of compute capability sm (10×major + minor).
// Its entry is named "kernel" and runs in blocks of groupSize×1×1 threads. Its
// one parameter is the array of the launch's parameters, up to the last it uses.
func Emit(f *ir.Func, groupSize, sm int) string {
	e := &emitter{
		sm: sm, out: new(strings.Builder), params: ir.ParamArgs,
		names: make([]string, f.NumValues()), uses: emit.Uses(f), unextended: map[extension]string{},
		mems: map[*ir.Mem]memory{}, addresses: map[addressKey]string{},
		exits: map[*ir.Instr]string{}, turns: map[*ir.Instr]string{}, sequels: map[*ir.Instr]*ir.Instr{}, loops: map[*ir.Instr]*loop{},
	}
	e.op("mov.pred", "%true", "1")
	e.op("mov.pred", "%false", "0")
	e.op("mov.b32", "%budget", number(ir.PollInterval))
	var globals, locals strings.Builder
	for _, m := range f.Mems() {
		e.declare(m, &globals, &locals)
	}
	e.region(f.Body, "")
	e.coldEnd()
	if e.looks {
		globals.WriteString(lookFunction)
	}
	if len(e.failures) > 0 {
		globals.WriteString(faultFunction())
	}

	var text strings.Builder
	version, target := dialect(sm)
	version, target = max(version, e.nativeVersion), max(target, e.nativeSM)
	fmt.Fprintf(&text, ".version %d.%d\n.target sm_%d\n.address_size 64\n\n%s", version/10, version%10, target, &globals)
	fmt.Fprintf(&text, ".visible .entry kernel(.param .align 8 .b8 params[%d])\n.maxntid %d, 1, 1\n", 8*e.params, groupSize)
	if f.Resident > 0 {
		fmt.Fprintf(&text, ".minnctapersm %d\n", f.Resident)
	}
	text.WriteString("{\n\t.reg .pred %true, %false;\n\t.reg .b32 %budget;\n")
	for c, class := range classes {
		if e.registers[c] > 0 {
			fmt.Fprintf(&text, "\t.reg .%s %s<%d>;\n", class.suffix, class.prefix, e.registers[c])
		}
	}
	fmt.Fprintf(&text, "%s\n%s}\n", &locals, e.out)
	return text.String()
}

// OldestSM is the lowest compute capability that Emit serves.
const OldestSM = 52

// The compute capabilities that brought something that this package uses.
const (
	smAtomicAdd64 = 60
	smFence       = 70 // and threads that are scheduled independently
	smMinNaN      = 80
)

// dialect returns the oldest PTX version and target with all that sm offers us,
// so that old drivers and future devices both accept the module. Both count
// 10×major + minor.
func dialect(sm int) (version, target int) {
	switch {
	case sm >= smMinNaN:
		return 70, smMinNaN
	case sm >= smFence:
		return 60, smFence
	case sm >= smAtomicAdd64:
		return 60, smAtomicAdd64
	}
	return 60, OldestSM
}

type emitter struct {
	sm        int
	out       *strings.Builder
	params    int64 // how many the kernel takes
	registers [len(classes)]int
	labels    int
	names     []string   // by value ID
	uses      []emit.Use // by value ID

	unextended map[extension]string // what each was made from, which is all that a store needs

	mems      map[*ir.Mem]memory
	addresses map[addressKey]string // those computed on every path to here
	computed  []addressKey          // the same, oldest first

	exits, turns map[*ir.Instr]string
	sequels      map[*ir.Instr]*ir.Instr // the exit that is all that follows an if or a block
	loops        map[*ir.Instr]*loop
	awaited      *ir.Instr // the atomic whose fence is before the present loop
	failures     []failure
	looks        bool // at the stop word

	nativeVersion, nativeSM int // that native bodies ask for
}

// An extension is a register that holds an integer of fewer bytes.
type extension struct {
	register string
	size     int64
}

var classes = [...]struct{ prefix, suffix string }{{"%p", "pred"}, {"%r", "b32"}, {"%d", "b64"}}

func classOf(t *ir.Type) int {
	switch {
	case t == ir.Bool:
		return 0
	case t.Size < 8:
		return 1
	}
	return 2
}

// untyped returns the suffix for moving a register of type t.
func untyped(t *ir.Type) string { return "." + classes[classOf(t)].suffix }

// typed returns the suffix for computing with a register of type t.
func typed(t *ir.Type) string {
	if t == ir.Bool {
		return ".pred"
	}
	return sized(t, max(t.Bits(), 32))
}

// stored returns the suffix for a scalar of type t in memory.
func stored(t *ir.Type) string { return sized(t, t.Bits()) }

func sized(t *ir.Type, bits int) string {
	switch {
	case t.IsFloat():
		return ".f" + strconv.Itoa(bits)
	case t.IsSigned():
		return ".s" + strconv.Itoa(bits)
	}
	return ".u" + strconv.Itoa(bits)
}

func number[N int | int64](n N) string { return strconv.FormatInt(int64(n), 10) }

// immediate returns the operand for the constant of type t with these bits.
func immediate(t *ir.Type, bits int64) string {
	switch {
	case t == ir.Bool:
		return "%" + strconv.FormatBool(bits != 0)
	case t == ir.F32:
		return fmt.Sprintf("0f%08X", bits)
	case t == ir.F64:
		return fmt.Sprintf("0d%016X", uint64(bits))
	case t.Size == 8 && bits != int64(int32(bits)):
		return fmt.Sprintf("0x%X", uint64(bits))
	}
	return number(bits)
}

// temp returns a new register for a value of type t.
func (e *emitter) temp(t *ir.Type) string {
	c := classOf(t)
	e.registers[c]++
	return classes[c].prefix + strconv.Itoa(e.registers[c]-1)
}

// name returns v's register, or its immediate if it is a constant.
func (e *emitter) name(v *ir.Value) string {
	if e.names[v.ID] == "" {
		e.names[v.ID] = e.temp(v.Type)
	}
	return e.names[v.ID]
}

func (e *emitter) nameAll(values []*ir.Value) []string {
	names := make([]string, len(values))
	for i, v := range values {
		names[i] = e.name(v)
	}
	return names
}

// register is name for the instructions that take no immediate.
func (e *emitter) register(v *ir.Value) string {
	name := e.name(v)
	if name[0] == '%' {
		return name
	}
	return e.copyOf(v.Type, name)
}

func (e *emitter) copyOf(t *ir.Type, x string) string { return e.calc(t, "mov"+typed(t), x) }

func (e *emitter) move(t *ir.Type, dst, src string) { e.op("mov"+typed(t), dst, src) }

// op prints an instruction.
func (e *emitter) op(opcode string, operands ...string) {
	e.out.WriteByte('\t')
	e.out.WriteString(opcode)
	separator := " "
	for _, operand := range operands {
		e.out.WriteString(separator)
		e.out.WriteString(operand)
		separator = ", "
	}
	e.out.WriteString(";\n")
}

// calc prints an instruction whose result has type t, and returns its register.
func (e *emitter) calc(t *ir.Type, opcode string, operands ...string) string {
	dst := e.temp(t)
	e.op(opcode, append([]string{dst}, operands...)...)
	return dst
}

func (e *emitter) compare(relation string, t *ir.Type, x, y string) string {
	return e.calc(ir.Bool, "setp."+relation+typed(t), x, y)
}

func (e *emitter) choose(t *ir.Type, condition, x, y string) string {
	return e.calc(t, "selp"+typed(t), x, y, condition)
}

// halves splits a 64-bit register.
func (e *emitter) halves(x string) (lo, hi string) {
	lo, hi = e.temp(ir.U32), e.temp(ir.U32)
	e.op("mov.b64", vector(lo, hi), x)
	return lo, hi
}

func vector(registers ...string) string { return "{" + strings.Join(registers, ", ") + "}" }

func (e *emitter) newLabel() string {
	e.labels++
	return "$L" + strconv.Itoa(e.labels)
}

func (e *emitter) place(label string) { e.out.WriteString(label + ":\n") }

func (e *emitter) branchIf(condition, label string) {
	if condition == "%true" {
		e.op("bra", label)
	} else {
		e.op("@"+condition+" bra", label)
	}
}

// param reads the low bytes of one of the launch's parameters.
func (e *emitter) param(t *ir.Type, i int64) string {
	e.params = max(e.params, i+1)
	return e.fromWord(t, e.calc(wordType(t), "ld.param"+stored(t), "[params+"+number(8*i)+"]"))
}

// pointerParam reads a parameter that is an address in global memory.
func (e *emitter) pointerParam(i int64) string {
	return e.calc(ir.U64, "cvta.to.global.u64", e.param(ir.U64, i))
}
