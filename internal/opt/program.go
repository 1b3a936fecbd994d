package opt

import (
	"fmt"
	"strings"

	"github.com/shoal/shoal/internal/ir"
)

// A Source is a function of a module, with what it is generic over.
type Source struct {
	Module  *ir.Module
	Entry   string
	Types   []*ir.Type        // its type arguments
	Funcs   []Source          // one for each func-typed parameter, in order
	Methods map[string]Source // of its type arguments, by ir.Method

	Language ir.Language // of the native bodies to use, in it and in Funcs
}

func (s Source) function() function { return function{s.Entry, s.Module, s.Types, s.Methods} }

// A Program is a kernel as one function of kernel IR, for one cell.
//
// Its parameters are those that every launch has, then one for each of
// Scalars, then an address and a length for each of Memories.
type Program struct {
	Func     *ir.Func
	Scalars  []Scalar
	Memories []Memory
	Float64  ir.Pos // where it first computes with float64, if it does
	Messages

	width *ir.Value // of the rows, in a result of InRows
}

// A Scalar is a number or bool inside one of a call's arguments. Destinations
// count as the first arguments.
type Scalar struct {
	Param  int
	Offset int64
	Type   *ir.Type
}

// A MemoryKind says what a Memory is in the call.
type MemoryKind uint8

// The kinds of memory.
const (
	Destination MemoryKind = iota
	Slice
	Pointer
	Value // too large to pass as scalars
)

// A Memory is a slice, a pointer or a large value inside one of a call's arguments.
type Memory struct {
	Param         int
	Offset        int64
	Kind          MemoryKind
	Elem          *ir.Type
	Read, Written bool
}

// AddressParam returns the parameter that holds the i'th memory's address. The
// next holds its length.
func (p *Program) AddressParam(i int) int { return ir.ParamArgs + len(p.Scalars) + 2*i }

// NumParams returns how many parameters p has.
func (p *Program) NumParams() int { return p.AddressParam(len(p.Memories)) }

// MemoryIndex returns m's place in Memories, or -1 if it is no argument.
func (p *Program) MemoryIndex(m *ir.Mem) int {
	if m == nil || m.Space != ir.SpaceGlobal || m.Param < ir.ParamArgs {
		return -1
	}
	return (m.Param - p.AddressParam(0)) / 2
}

// A Refusal is Go that no device can run.
type Refusal struct {
	Pos   ir.Pos
	Calls []ir.Pos // the calls that lead there, outermost first
	Msg   string
}

func (r *Refusal) Error() string {
	var text strings.Builder
	if r.Pos.File != "" {
		fmt.Fprintf(&text, "%s: ", r.Pos)
	}
	text.WriteString(r.Msg)
	for i := len(r.Calls) - 1; i >= 0; i-- {
		fmt.Fprintf(&text, "\n\tcalled from %s", r.Calls[i])
	}
	return text.String()
}

// Limits past which a kernel is refused.
const (
	maxInlined      = 250_000   // instructions of source IR, once every call is inlined
	maxCallDepth    = 200       // calls inside one another
	maxDepth        = 2000      // branches, loops and calls inside one another, once inlined
	maxLoopDepth    = 200       // loops among those
	maxPrivateBytes = 128 << 10 // of variables that cannot live in registers
)
