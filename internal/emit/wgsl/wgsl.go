// Package wgsl prints finished kernel IR as a WebGPU compute shader.
//
// Every value but a bool is held as its bits: a u32, or a vec2u if it has 64. An
// 8- or 16-bit integer is always extended to 32 by its own signedness. What WGSL
// has no operator for is a function in one of the .wgsl files. All memory is
// arrays of words.
package wgsl

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/shoal/shoal/internal/emit"
	"github.com/shoal/shoal/internal/ir"
)

// Options say what to print a kernel for.
type Options struct {
	GroupSize int
	// Exact computes floats with integers, which gives IEEE's results on any adapter.
	Exact bool
	// Float64 says that the adapter has f64 and u64.
	Float64 bool
	// PartialStores says that a store to one component of a vector leaves the
	// others alone, which WGSL does not promise.
	PartialStores bool
}

// ErrFloat64 is the error for a kernel that computes with float64 on an adapter without it.
var ErrFloat64 = errors.New("the adapter has no float64")

// maxDepth bounds the blocks within one another. Browsers refuse a few more than this,
// and past 80 lavapipe gives wrong answers without a word.
const maxDepth = 60

// Each workgroup variable takes a multiple of this.
const sharedAlign = 16

// A Kernel is a function and what must be bound to run it.
type Kernel struct {
	Memories []Memory

	f       *ir.Func
	options Options
	params  int
	locked  map[*ir.Mem]bool
	ordered bool // plain accesses may be ordered by atomics across groups
}

// A Memory is a range of a storage buffer: one that a parameter points to or, in
// ir.SpaceConst, one that starts each launch as its Data.
type Memory struct {
	*ir.Mem
	Written bool
}

// lockTable is the memory that 64-bit atomics lock.
var lockTable = &ir.Mem{Space: ir.SpaceConst, Size: 4 * locks, Data: make([]byte, 4*locks), Align: 16}

const locks = 256

// New analyses f, which has no check, poll, shuffle or ballot.
func New(f *ir.Func, options Options) *Kernel {
	uses := emit.Uses(f)
	k := &Kernel{f: f, options: options, locked: needLocks(f, uses), ordered: emit.HandOver(f) == emit.DeviceFence}
	written := map[*ir.Mem]bool{}
	for in := range f.Body.All() {
		switch {
		case in.Op == ir.OpParam:
			k.params = max(k.params, int(in.Int)+1)
		case in.Op.IsAccess() && (len(in.Args) > 3 || k.locked[memOf(in)]):
			written[memOf(in)] = true
		}
	}
	for _, m := range f.Mems() {
		if m.Space == ir.SpaceGlobal || m.Space == ir.SpaceConst {
			k.Memories = append(k.Memories, Memory{m, written[m]})
		}
	}
	if len(k.locked) > 0 {
		k.Memories = append(k.Memories, Memory{lockTable, true})
	}
	return k
}

// The words of the uniform buffer. Each memory's offset follows, and then the parameters.
const (
	zeroWord   = iota // which no compiler can know to be zero
	groupsWord        // along x
	widthWord         // of the dispatch, whose y continues its x
	firstOffset
)

// maxGroups is how many groups every adapter allows along each axis.
const maxGroups = 65535

// Fold returns the dispatch for a grid of groups, and whether there is one.
func Fold(groups [2]uint32) (dispatch [3]uint32, ok bool) {
	rows := (groups[0]-1)/maxGroups + 1
	return [3]uint32{(groups[0]-1)/rows + 1, rows, groups[1]}, max(rows, groups[1]) <= maxGroups
}

// AppendUniforms appends the contents of binding 0, given each of Memories'
// offset in its buffer.
func (k *Kernel) AppendUniforms(data []byte, groups [2]uint32, offsets []uint32, params []uint64) []byte {
	dispatch, _ := Fold(groups)
	for _, words := range [][]uint32{{zeroWord: 0, groupsWord: groups[0], widthWord: dispatch[0]}, offsets} {
		for _, word := range words {
			data = binary.LittleEndian.AppendUint32(data, word)
		}
	}
	for _, p := range params[:k.params] {
		data = binary.LittleEndian.AppendUint64(data, p)
	}
	return data
}

// Emit returns a module whose entry is "main", and which of its storage buffers it
// may write. Memories[i] is in buffer number buffers[i], whose binding is one more.
// The numbers are dense, and a buffer's size is a multiple of 16.
func (k *Kernel) Emit(buffers []int) (text string, writable []bool, err error) {
	e := &emitter{Kernel: k, depth: 1, flow: analyze(k.f), places: map[*ir.Mem]place{}, flags: map[destination]string{},
		globalBarriers: emit.GlobalBarriers(k.f), strict: strictFloats(k.f)}
	var module strings.Builder
	words := firstOffset + len(k.Memories) + 2*k.params
	fmt.Fprintf(&module, "@group(0) @binding(0) var<uniform> launch: array<vec4u, %d>;\n", (words+3)/4)
	e.line("let zero = %s;", uniform(zeroWord))
	e.line("let group = id.x + id.y * %s;", uniform(widthWord))
	e.line("if (group >= %s) { return; }", uniform(groupsWord))
	writable = e.declare(&module, buffers)
	e.region(k.f.Body, destination{op: ir.OpReturn})

	if e.doubles && !k.options.Float64 {
		return "", nil, ErrFloat64
	}
	if e.deepest > maxDepth {
		return "", nil, fmt.Errorf("its branches and loops lie %d deep, and WebGPU allows %d", e.deepest, maxDepth)
	}

	body := strings.Join(e.lines, "")
	l := &linker{has: map[string]bool{}}
	l.link(body)
	module.WriteString(e.natives.String())
	fmt.Fprintf(&module, "\n%s@compute @workgroup_size(%d)\n", l.String(), k.options.GroupSize)
	fmt.Fprintf(&module, "fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {\n%s}\n", body)
	return module.String(), writable, nil
}

type emitter struct {
	*Kernel
	*flow
	lines   []string
	depth   int
	deepest int
	temps   int
	doubles bool // it has computed with float64

	places         map[*ir.Mem]place
	globalBarriers map[*ir.Instr]bool
	strict         []bool // by value ID

	breakables []*breakable
	flags      map[destination]string
	natives    emit.Natives
}

func (e *emitter) line(format string, args ...any) {
	e.lines = append(e.lines, strings.Repeat("\t", e.depth)+fmt.Sprintf(format, args...)+"\n")
}

// braces prints a header, and what body prints as its block.
func (e *emitter) braces(header string, body func()) {
	e.line("%s {", header)
	e.depth++
	e.deepest = max(e.deepest, e.depth)
	body()
	e.depth--
	e.line("}")
}

// temp names an expression.
func (e *emitter) temp(format string, args ...any) string {
	e.temps++
	name := "t" + strconv.Itoa(e.temps)
	e.line("let %s = %s;", name, fmt.Sprintf(format, args...))
	return name
}

func name(v *ir.Value) string { return "v" + strconv.Itoa(v.ID) }

func names(values []*ir.Value) []string {
	list := make([]string, len(values))
	for i, v := range values {
		list[i] = name(v)
	}
	return list
}

func word(n int64) string { return strconv.FormatUint(uint64(uint32(n)), 10) + "u" }

func pair(low, high string) string { return "vec2u(" + low + ", " + high + ")" }

func literal(t *ir.Type, bits int64) string {
	switch {
	case t == ir.Bool:
		return strconv.FormatBool(bits != 0)
	case t.Size == 8:
		return pair(word(bits), word(bits>>32))
	}
	return word(bits)
}

func uniform(i int) string { return fmt.Sprintf("launch[%d].%c", i/4, "xyzw"[i%4]) }

func (e *emitter) param(t *ir.Type, i int64) string {
	at := firstOffset + len(e.Memories) + 2*int(i)
	if t.Size == 8 {
		return pair(uniform(at), uniform(at+1))
	}
	return extend(t, uniform(at))
}

// SharedBytes returns the most workgroup memory that the shader needs.
func (k *Kernel) SharedBytes() int64 {
	total := int64(sharedAlign) // for the vote
	for _, m := range k.f.Mems() {
		if m.Space == ir.SpaceShared {
			total += (m.Size + sharedAlign - 1) &^ (sharedAlign - 1)
		}
	}
	return total
}
