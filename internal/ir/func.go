package ir

import (
	"fmt"
	"iter"
)

// Version is the newest version of the text form. Version 2 added native bodies.
const Version = 2

// A Module is source IR: functions and the constants that they read.
type Module struct {
	Globals []*Global
	Funcs   []*Func

	// Untrusted has the linker check what it otherwise takes the front end's word
	// for. It is no part of the text form.
	Untrusted bool
}

// Version returns the oldest version of the text form that can hold m.
func (m *Module) Version() int {
	for _, f := range m.Funcs {
		if len(f.Natives) > 0 {
			return 2
		}
	}
	return 1
}

// A Global is constant data of a type without pointers, little-endian.
type Global struct {
	Name string
	Type *Type
	Data []byte
}

// A Func is a function of either dialect.
//
// A kernel's entry is a source function that builds its Thread or Lane from
// cell, size, local and group. Its parameters are the launch's arguments, and
// each result goes to a destination.
type Func struct {
	Name       string
	TypeParams int
	Results    []*Type
	Group      [3]int // the group size of a Lane kernel; otherwise zero
	Body       *Region
	Natives    []Native // that stand in for Body, in source IR

	// Resident is how many groups should fit a multiprocessor at once, even at
	// the price of fewer registers. Zero leaves that to the driver.
	Resident int

	values int
}

// A Region is a sequence of instructions, of which the last alone is a jump.
type Region struct {
	Params []*Value
	Instrs []*Instr
}

// An Instr is one operation. Its Op says which of the other fields it uses.
type Instr struct {
	Op      Op
	Args    []*Value
	Results []*Value
	Regions []*Region
	Target  *Instr
	Mem     *Mem
	Int     int64
	Str     string
	Types   []*Type
	Pos     Pos
	Hints   Hints
}

// Hints are what passes know about an instruction of kernel IR.
type Hints uint32

// The hints of a loop. Those of a store are the number of the cell that it
// serves in its thread's tile, counted from 1.
const (
	NonEmpty Hints = 1 << iota // it runs at least once
	Long                       // it may run long enough to need a poll
	Settled                    // it is not to be reshaped again

	PerThread // an atomic happens once for a thread, not for each cell

	// An atomic without any of these orders only the accesses to its own element.
	Sequenced    // it follows its thread's earlier atomics in the one order that all threads see
	Releases     // whoever sees it sees its thread's earlier accesses
	Acquires     // its thread's later accesses see what was released to it
	AcrossGroups // those three hold for the whole launch, and not only within the group

	Fenced = Sequenced | Releases | Acquires | AcrossGroups
)

// A Value is a result of an instruction or a parameter of a region.
type Value struct {
	ID   int // dense within the function
	Type *Type
	Def  *Instr // nil for a parameter
}

// A Pos is a place in Go source. File is an import path and a file's name.
type Pos struct {
	File      string
	Line, Col int32
}

func (p Pos) String() string { return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Col) }

// A Space says where a memory lives and who shares it.
type Space uint8

// The spaces.
const (
	SpaceGlobal  Space = iota // an argument of the launch
	SpaceConst                // data that is part of the kernel
	SpaceShared               // one for each group
	SpacePrivate              // one for each thread
)

// A Mem is a memory of kernel IR. Distinct memories never overlap, unless
// neither is written.
type Mem struct {
	Space Space
	Param int    // global: the launch parameter that holds its address
	Unit  int64  // global: the bytes in each unit of the length that the next parameter holds, or 0
	Size  int64  // others: its size in bytes
	Data  []byte // const: its contents

	// Its address is Skew more than a multiple of Align.
	Align, Skew int64

	ReadOnly bool // nothing writes it during the launch
	Huge     bool // an index into it may need more than 32 bits
}

// NewValue returns a value that belongs to f and has no definition yet.
func (f *Func) NewValue(t *Type) *Value {
	f.values++
	return &Value{ID: f.values - 1, Type: t}
}

// NumValues bounds the IDs of f's values.
func (f *Func) NumValues() int { return f.values }

// NewInstr returns an instruction of f with new results, not yet in a region.
func (f *Func) NewInstr(op Op, results []*Type, args ...*Value) *Instr {
	in := &Instr{Op: op, Args: args}
	for _, t := range results {
		f.AddResult(in, t)
	}
	return in
}

// AddResult gives in one more result.
func (f *Func) AddResult(in *Instr, t *Type) *Value {
	v := f.NewValue(t)
	v.Def = in
	in.Results = append(in.Results, v)
	return v
}

// NewRegion returns an empty region of f with new parameters.
func (f *Func) NewRegion(params ...*Type) *Region {
	r := &Region{}
	for _, t := range params {
		r.Params = append(r.Params, f.NewValue(t))
	}
	return r
}

// Result returns the only result.
func (in *Instr) Result() *Value { return in.Results[0] }

// Last returns the jump that ends r.
func (r *Region) Last() *Instr { return r.Instrs[len(r.Instrs)-1] }

// All yields r's instructions at every depth, in program order, each before
// those nested in it.
func (r *Region) All() iter.Seq[*Instr] {
	return func(yield func(*Instr) bool) { r.walk(yield) }
}

// All yields in and the instructions nested in it, in program order.
func (in *Instr) All() iter.Seq[*Instr] {
	return (&Region{Instrs: []*Instr{in}}).All()
}

func (r *Region) walk(yield func(*Instr) bool) bool {
	for _, in := range r.Instrs {
		if !yield(in) {
			return false
		}
		for _, sub := range in.Regions {
			if !sub.walk(yield) {
				return false
			}
		}
	}
	return true
}

// Op returns the op that defines v, or OpInvalid for a parameter.
func (v *Value) Op() Op {
	if v.Def == nil {
		return OpInvalid
	}
	return v.Def.Op
}

// Arg returns the i'th operand of v's definition.
func (v *Value) Arg(i int) *Value { return v.Def.Args[i] }

// Const returns v's bits if it is a constant.
func (v *Value) Const() (bits int64, ok bool) {
	if v.Op() != OpConst {
		return 0, false
	}
	return v.Def.Int, true
}

// Is reports whether v is the constant with these bits.
func (v *Value) Is(bits int64) bool { return v.Op() == OpConst && v.Def.Int == bits }

// TypesOf returns the types of values.
func TypesOf(values []*Value) []*Type {
	out := make([]*Type, len(values))
	for i, v := range values {
		out[i] = v.Type
	}
	return out
}
