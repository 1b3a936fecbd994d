package clc

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shoal/shoal/internal/emit"
	"github.com/shoal/shoal/internal/ir"
)

var spaces = [...]string{ir.SpaceGlobal: "__global", ir.SpaceConst: "__global", ir.SpaceShared: "__local", ir.SpacePrivate: "__private"}

func space(m *ir.Mem) string {
	if m.ReadOnly {
		return spaces[m.Space] + " const"
	}
	return spaces[m.Space]
}

// declare names each memory, and returns the entry's parameters that hold them.
func (e *emitter) declare(f *ir.Func) (params []string) {
	// A compiler takes restrict to mean that other threads cannot write there either.
	shares := false
	for in := range f.Body.All() {
		shares = shares || in.Op == ir.OpBarrier || max(emit.FenceBefore(in), emit.FenceAfter(in)) != emit.NoFence
	}
	for i, m := range f.Mems() {
		e.mems[m] = i + 1
		vectors := max((m.Size+ir.MaxVectorBytes-1)/ir.MaxVectorBytes, 1)
		switch m.Space {
		case ir.SpaceGlobal:
			restrict := ""
			if m.ReadOnly || !shares {
				restrict = "restrict "
			}
			e.Buffers = append(e.Buffers, m)
			params = append(params, fmt.Sprintf("%s uchar *%sbuffer%d", space(m), restrict, i+1))
			e.line("%s uchar *m%d = buffer%[2]d + (%s & %#xul);", space(m), i+1, e.word(m.Param), uint64(1)<<e.OffsetBits-1)
		case ir.SpaceConst:
			// Not __constant, which is small, and slow when lanes read different places.
			e.line("%s uchar *m%d = constants + %d;", space(m), i+1, len(e.Constants))
			e.Constants = append(append(e.Constants, m.Data...), make([]byte, ir.MaxVectorBytes-len(m.Data)%ir.MaxVectorBytes)...)
		default:
			e.line("%s uint4 m%d[%d];", space(m), i+1, vectors)
			if m.Space == ir.SpaceShared {
				e.SharedBytes += vectors * ir.MaxVectorBytes
			} else {
				e.PrivateBytes += vectors * ir.MaxVectorBytes
			}
		}
	}
	if len(e.Constants) > 0 {
		params = append(params, "__global const uchar *restrict constants")
	}
	return params
}

func memOf(access *ir.Instr) *ir.Mem { return access.Args[0].Def.Mem }

// pointerTo returns the type of a pointer into m. Memories have no type of their
// own, so each pointer may alias any other.
func (e *emitter) pointerTo(m *ir.Mem, typeName string, volatile bool) string {
	if !slices.Contains(e.aliased, typeName) {
		e.aliased = append(e.aliased, typeName)
	}
	if volatile {
		return "volatile " + space(m) + " any_" + typeName + " *"
	}
	return space(m) + " any_" + typeName + " *"
}

// address returns a pointer to the first scalar of an access, offset scalars past its index.
func (e *emitter) address(in *ir.Instr, offset int64) string {
	m := memOf(in)
	t, _ := in.Accessed()
	return fmt.Sprintf("((%s %s *)m%d + ((long)%s + %d))", space(m), e.typeName(t.Unsigned()), e.mems[m], e.name(in.Args[1]), offset)
}

// A transfer is a load or store as words. Small scalars share them.
type transfer struct {
	word           *ir.Type
	words, perWord int
	typeName       string // of all the words together
	place          string
}

func (e *emitter) transferOf(in *ir.Instr) transfer {
	m := memOf(in)
	scalar, count := in.Accessed()
	t := transfer{word: scalar, words: count, perWord: 1}
	if scalar.Size < 4 {
		t.perWord = min(count, int(4/scalar.Size))
		t.words = count / t.perWord
		t.word = [...]*ir.Type{1: ir.U8, 2: ir.U16, 4: ir.U32}[t.perWord*int(scalar.Size)]
	}
	if t.typeName = e.typeName(t.word); t.words > 1 {
		t.typeName += fmt.Sprint(t.words)
	}
	// OpenCL 1.2 promises nothing between groups. In practice volatile passes the
	// caches that are not coherent.
	volatile := m.Space == ir.SpaceGlobal && !m.ReadOnly && e.ordersGroups
	volatile = volatile || e.Reloads && in.Op == ir.OpLoad && len(e.globalBarriers) > 0 && !m.ReadOnly && (m.Space == ir.SpaceGlobal || m.Space == ir.SpaceShared)
	t.place = "*(" + e.pointerTo(m, t.typeName, volatile) + ")" + e.address(in, in.Int)
	return t
}

// guarded prints what body prints, to be run only if an access's guard holds.
func (e *emitter) guarded(in *ir.Instr, body func()) {
	if in.Args[2].Is(1) {
		body()
	} else {
		e.braces("if ("+e.name(in.Args[2])+")", body)
	}
}

func (e *emitter) load(in *ir.Instr) {
	t := e.transferOf(in)
	x := t.place
	if !in.Args[2].Is(1) {
		x = choose(e.name(in.Args[2]), x, "("+t.typeName+")(0)")
	}
	all := e.temp(t.typeName, x)
	for i, v := range in.Results {
		if x = all; t.words > 1 {
			x += fmt.Sprint(".s", i/t.perWord)
		}
		if v.Type.Size < 4 {
			x = e.fromBits(v.Type, fmt.Sprintf("%s >> %d", x, i%t.perWord*v.Type.Bits()))
		}
		e.define(v, x)
	}
}

func (e *emitter) store(in *ir.Instr) {
	t := e.transferOf(in)
	var words []string
	for values := range slices.Chunk(in.Args[3:], t.perWord) {
		parts := e.nameAll(values)
		for i, v := range values {
			if v.Type.Size < 4 {
				parts[i] = fmt.Sprintf("((uint)%s << %d)", e.cast(v.Type.Unsigned(), parts[i]), i*v.Type.Bits())
			}
		}
		words = append(words, strings.Join(parts, " | "))
	}
	e.guarded(in, func() { e.line("%s = (%s)(%s);", t.place, t.typeName, strings.Join(words, ", ")) })
}
