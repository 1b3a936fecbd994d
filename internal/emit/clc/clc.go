// Package clc prints finished kernel IR as OpenCL C 1.2. It keeps the meaning that
// [ir.Eval] gives each op, and so steers clear of all that C leaves undefined.
//
// The function must have been through opt.Emulate for a device that lacks Exits
// and Subgroups.
package clc

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/shoal/shoal/internal/emit"
	"github.com/shoal/shoal/internal/ir"
)

// Entry is the name of the kernel function.
const Entry = "shoal"

// A Dialect says what the text depends on in a device.
type Dialect struct {
	// OffsetBits is how many low bits of an address are its offset in a buffer.
	OffsetBits int
	// WideDivide computes float32 quotients and square roots in float64, for a
	// device that does not round them correctly itself.
	WideDivide bool
	// PTX is for NVIDIA's compiler, which takes inline assembly, and whose mem_fence
	// need not reach past the group.
	PTX bool
	// MinNaN says that this assembly has a min and a max that keep a NaN.
	MinNaN bool
	// Reloads is for a compiler that may repeat a load after a barrier, unless it is volatile.
	Reloads bool
}

// A Kernel is a program's text, and what its entry takes: a struct of 64-bit Words,
// then each of Buffers, then a buffer that holds Constants if there are any.
type Kernel struct {
	Source     string
	Words      []int     // launch parameters
	Buffers    []*ir.Mem // each is passed as the buffer that its address lies in
	Constants  []byte
	Extensions []string // that the device must have

	SharedBytes, PrivateBytes int64
}

// Emit returns the kernel for groups of groupSize×1×1 threads.
func Emit(f *ir.Func, groupSize int, dialect Dialect) *Kernel {
	e := &emitter{Dialect: dialect, depth: 1, names: make([]string, f.NumValues()), uses: emit.Uses(f),
		mems: map[*ir.Mem]int{}, labels: map[*ir.Instr]int{}, jumped: map[string]bool{}, extensions: map[string]bool{}}
	e.ordersGroups, e.globalBarriers = emit.HandOver(f) == emit.DeviceFence, emit.GlobalBarriers(f)
	e.word(ir.ParamID) // a struct cannot be empty
	params := append([]string{"const words p"}, e.declare(f)...)
	e.region(f.Body, "")

	var text strings.Builder
	text.WriteString("#pragma OPENCL FP_CONTRACT OFF\n")
	e.Extensions = slices.Sorted(maps.Keys(e.extensions))
	for _, name := range e.Extensions {
		fmt.Fprintf(&text, "#pragma OPENCL EXTENSION %s : enable\n", name)
	}
	fmt.Fprintf(&text, "\ntypedef struct { ulong w[%d]; } words;\n", len(e.Words))
	for _, name := range e.aliased {
		fmt.Fprintf(&text, "typedef %s __attribute__((may_alias)) any_%[1]s;\n", name)
	}
	text.WriteString(e.natives.String())
	fmt.Fprintf(&text, "\n__kernel __attribute__((reqd_work_group_size(%d, 1, 1)))\nvoid %s(%s) {\n%s}\n",
		groupSize, Entry, strings.Join(params, ", "), &e.out)
	e.Source = text.String()
	return new(e.Kernel)
}

type emitter struct {
	Dialect
	Kernel
	out   strings.Builder
	depth int
	temps int

	names []string   // by value ID
	uses  []emit.Use // by value ID
	mems  map[*ir.Mem]int

	ordersGroups   bool
	globalBarriers map[*ir.Instr]bool // which has every barrier

	labels     map[*ir.Instr]int
	jumped     map[string]bool // the labels that a goto names
	aliased    []string        // the types that memory is accessed as
	extensions map[string]bool
	natives    emit.Natives
}

var typeNames = map[*ir.Type]string{
	ir.Bool: "bool", ir.Ref: "uint", ir.F32: "float", ir.F64: "double",
	ir.I8: "char", ir.I16: "short", ir.I32: "int", ir.I64: "long",
	ir.U8: "uchar", ir.U16: "ushort", ir.U32: "uint", ir.U64: "ulong",
}

func (e *emitter) typeName(t *ir.Type) string {
	if t == ir.F64 {
		e.extensions["cl_khr_fp64"] = true
	}
	return typeNames[t]
}

// cast converts the expression x.
func (e *emitter) cast(t *ir.Type, x string) string { return "(" + e.typeName(t) + ")(" + x + ")" }

// reinterpret gives the bits of the expression x, which is as wide as t, that type.
func (e *emitter) reinterpret(t *ir.Type, x string) string {
	return "as_" + e.typeName(t) + "(" + x + ")"
}

// literal returns the constant of type t that has these bits.
func (e *emitter) literal(t *ir.Type, bits int64) string {
	switch {
	case t == ir.Bool:
		return fmt.Sprint(bits != 0)
	case t.IsFloat():
		return e.reinterpret(t, e.literal(t.Unsigned(), bits))
	case t == ir.U32, t == ir.Ref:
		return fmt.Sprintf("%#xu", uint32(bits))
	case t == ir.U64:
		return fmt.Sprintf("%#xul", uint64(bits))
	case t.Size >= 4 && bits == -1<<(t.Bits()-1): // which has no literal
		return e.reinterpret(t, e.literal(t.Unsigned(), bits))
	case t == ir.I32:
		return fmt.Sprintf("(%d)", bits)
	}
	return fmt.Sprintf("((%s)%d)", e.typeName(t), bits)
}

func (e *emitter) line(format string, args ...any) {
	e.out.WriteString(strings.Repeat("\t", e.depth))
	fmt.Fprintf(&e.out, format+"\n", args...)
}

// braces prints "head { body }".
func (e *emitter) braces(head string, body func()) {
	e.line("%s", strings.TrimSpace(head+" {"))
	e.depth++
	body()
	e.depth--
	e.line("}")
}

// temp returns a new variable that holds x.
func (e *emitter) temp(typeName, x string) string {
	e.temps++
	name := fmt.Sprint("v", e.temps)
	e.line("%s %s = %s;", typeName, name, x)
	return name
}

// define gives v a variable that holds x.
func (e *emitter) define(v *ir.Value, x string) { e.names[v.ID] = e.temp(e.typeName(v.Type), x) }

func (e *emitter) name(v *ir.Value) string { return e.names[v.ID] }

func (e *emitter) nameAll(values []*ir.Value) []string {
	names := make([]string, len(values))
	for i, v := range values {
		names[i] = e.name(v)
	}
	return names
}

// word returns the expression for one of the launch's parameters.
func (e *emitter) word(param int) string {
	if !slices.Contains(e.Words, param) {
		e.Words = append(e.Words, param)
	}
	return fmt.Sprintf("p.w[%d]", slices.Index(e.Words, param))
}
