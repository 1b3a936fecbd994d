package wgsl

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/shoal/shoal/internal/ir"
)

// An array is a variable that holds one memory, or several in one buffer.
type array struct {
	name     string
	private  bool
	written  bool
	atomic   bool
	width    int64 // words in an element
	narrowed int64 // words in its smallest store; 0 if there is none
}

// A place is where a memory is.
type place struct {
	*array
	number int
	base   string // its offset in bytes, or "" for none
}

func memOf(access *ir.Instr) *ir.Mem { return access.Args[0].Def.Mem }

func bytesOf(access *ir.Instr) int64 {
	t, count := access.Accessed()
	return t.Size * int64(count)
}

// declare gives each memory a place, and returns which buffers are writable.
func (e *emitter) declare(module *strings.Builder, buffers []int) (writable []bool) {
	var bound []*array
	for i, m := range e.Memories {
		for len(bound) <= buffers[i] {
			bound = append(bound, &array{name: "buffer" + strconv.Itoa(len(bound)), width: 1})
		}
		a := bound[buffers[i]]
		a.written = a.written || m.Written
		a.atomic = a.atomic || m.Mem == lockTable || m.Written && e.ordered
		e.places[m.Mem] = place{a, len(e.places) + 1, e.temp("%s", uniform(firstOffset+i))}
	}
	local := slices.DeleteFunc(e.f.Mems(), func(m *ir.Mem) bool { return e.places[m].array != nil })
	for _, m := range local {
		n := len(e.places) + 1
		e.places[m] = place{array: &array{name: "mem" + strconv.Itoa(n), width: 1, private: m.Space == ir.SpacePrivate, written: true}, number: n}
	}
	for in := range e.f.Body.All() {
		if in.Op.IsAccess() {
			e.places[memOf(in)].admit(in)
		}
	}

	for i, a := range bound {
		access := "read"
		if writable = append(writable, a.written); a.written {
			access = "read_write"
		}
		fmt.Fprintf(module, "@group(0) @binding(%d) var<storage, %s> %s: array<%s>;\n", i+1, access, a.name, e.settle(a))
	}
	for _, m := range local {
		a := e.places[m].array
		element := e.settle(a)
		t := fmt.Sprintf("array<%s, %d>", element, (max(m.Size, 1)-1)/(4*a.width)+1)
		if a.private {
			e.line("var %s: %s;", a.name, t)
		} else {
			fmt.Fprintf(module, "var<workgroup> %s: %s;\n", a.name, t)
		}
	}
	return writable
}

// admit makes the array fit for an access. Threads can write parts of one word
// only by atomics.
func (a *array) admit(in *ir.Instr) {
	words := bytesOf(in) / 4
	a.atomic = a.atomic || a.written && !a.private && (in.Op == ir.OpAtomic || in.Op == ir.OpStore && words == 0)
	a.width = max(a.width, words)
	if in.Op == ir.OpStore && (a.narrowed == 0 || words < a.narrowed) {
		a.narrowed = words
	}
}

// settle fixes the width of an array's elements, and returns their type.
func (e *emitter) settle(a *array) string {
	switch {
	case a.atomic:
		a.width = 1
		return "atomic<u32>"
	case a.private:
		a.width = 1
	case a.narrowed > 0 && !e.options.PartialStores:
		a.width = a.narrowed
	}
	return vectorType(a.width)
}

func vectorType(words int64) string { return [...]string{1: "u32", 2: "vec2u", 4: "vec4u"}[words] }

// A target is the words that an access touches. Its first is number index+offset
// of its array, computed modulo 2³².
type target struct {
	*array
	index  string
	offset int64
	words  int64  // a power of two, to which the first is aligned
	shift  string // in bits, of an access that is part of a word
}

func (e *emitter) locate(in *ir.Instr) target {
	t, _ := in.Accessed()
	p, index := e.places[memOf(in)], low(in.Args[1].Type, name(in.Args[1]))
	at := target{array: p.array, words: max(bytesOf(in)/4, 1)}
	if in.Op != ir.OpAtomic {
		at.offset = in.Int
	}
	if t.Size < 4 {
		address := fmt.Sprintf("(%s + %s) * %s", index, word(at.offset), word(t.Size))
		if p.base != "" {
			address += " + " + p.base
		}
		address = e.temp("%s", address)
		at.index, at.offset, at.shift = "("+address+" >> 2u)", 0, "(("+address+" & 3u) * 8u)"
		return at
	}
	if at.offset *= t.Size / 4; t.Size == 8 {
		index += " * 2u"
	}
	if p.base != "" {
		index += " + (" + p.base + " >> 2u)"
	}
	at.index = "(" + index + ")"
	return at
}

// element returns the element of the array that holds the i'th word. What it can of
// the offset stays outside the shift, where the adapter's compiler can use it.
func (at target) element(i int64) string {
	if at.width == 1 {
		return fmt.Sprintf("%s[%s + %s]", at.name, at.index, word(at.offset+i))
	}
	within := (at.offset + i) & (at.width - 1)
	return fmt.Sprintf("%s[u32(i32(%s + %s) >> %du) + %s]", at.name, at.index, word(within), at.width/2, word((at.offset+i-within)/at.width))
}

// piece returns the words from the i'th that one WGSL access can move, and their number.
func (at target) piece(i int64) (reference string, words int64) {
	if at.width <= at.words {
		return at.element(i), at.width
	}
	return fmt.Sprintf("%s[(%s + %s) & %s]", at.element(i), at.index, word(at.offset+i), word(at.width-1)), 1
}

func (e *emitter) read(at target) (words []string) {
	for int64(len(words)) < at.words {
		reference, n := at.piece(int64(len(words)))
		if at.atomic {
			reference = "atomicLoad(&" + reference + ")"
		}
		if x := e.temp("%s", reference); n == 1 {
			words = append(words, x)
		} else {
			words = append(words, []string{x + ".x", x + ".y", x + ".z", x + ".w"}[:n]...)
		}
	}
	return words
}

func (e *emitter) write(at target, words []string) {
	for i := int64(0); i < at.words; {
		reference, n := at.piece(i)
		if at.atomic {
			e.line("atomicStore(&%s, %s);", reference, words[i])
		} else {
			e.line("%s = %s(%s);", reference, vectorType(n), strings.Join(words[i:i+n], ", "))
		}
		i += n
	}
}

// guarded prints an access, whose body returns the expressions of its results.
func (e *emitter) guarded(in *ir.Instr, body func(target) []string) {
	if in.Args[2].Is(1) {
		for i, x := range body(e.locate(in)) {
			e.line("let %s = %s;", name(in.Results[i]), x)
		}
		return
	}
	e.variables(in.Results)
	e.braces("if ("+name(in.Args[2])+")", func() {
		for i, x := range body(e.locate(in)) {
			e.line("%s = %s;", name(in.Results[i]), x)
		}
	})
}

func (e *emitter) load(in *ir.Instr) {
	e.guarded(in, func(at target) (results []string) {
		words := e.read(at)
		if bytesOf(in) < 4 {
			words[0] = "(" + words[0] + " >> " + at.shift + ")"
		}
		for i, v := range in.Results {
			switch byteAt := int64(i) * v.Type.Size; {
			case v.Type.Size == 8:
				results = append(results, pair(words[2*i], words[2*i+1]))
			case byteAt%4 == 0:
				results = append(results, extend(v.Type, words[byteAt/4]))
			default:
				results = append(results, extend(v.Type, words[byteAt/4]+" >> "+word(byteAt%4*8)))
			}
		}
		return results
	})
}

func (e *emitter) store(in *ir.Instr) {
	e.guarded(in, func(at target) []string {
		words, size := pack(in.Args[3:]), bytesOf(in)
		if size >= 4 {
			e.write(at, words)
			return nil
		}
		bits, mask := e.temp("(%s) << %s", words[0], at.shift), e.temp("%s << %s", word(1<<(8*size)-1), at.shift)
		if reference := at.element(0); at.atomic {
			// Threads that store the same value leave that value, in whatever order they go.
			e.line("atomicAnd(&%s, ~%s | %s);", reference, mask, bits)
			e.line("atomicOr(&%s, %s);", reference, bits)
		} else {
			e.line("%s = (%[1]s & ~%s) | %s;", reference, mask, bits)
		}
		return nil
	})
}

// pack returns the words that hold values of one type, the first lowest.
func pack(values []*ir.Value) (words []string) {
	t := values[0].Type
	for i, v := range values {
		x := name(v)
		if t == ir.Bool {
			x = "u32(" + x + ")"
		} else if t.Size < 4 && t.IsSigned() {
			x = extend(t.Unsigned(), x)
		}
		switch byteAt := int64(i) * t.Size; {
		case t.Size == 8:
			words = append(words, x+".x", x+".y")
		case byteAt%4 == 0:
			words = append(words, x)
		default:
			words[byteAt/4] += " | (" + x + " << " + word(byteAt%4*8) + ")"
		}
	}
	return words
}
