package fuzz

import (
	"regexp"
	"strings"
)

// A node is a piece of a program's text. It knows just enough about itself for
// the shrinker to change it and keep the program valid.
type node struct {
	text string // with a $ for each kid
	kids []*node

	typ      *scalar // of an expression that any other of its type may replace
	constant bool
	list     bool // the kids are statements, any of which may go

	declares []string // variables, functions and labels
	leaves   string   // the label of the statement that a bare break or continue means
}

func code(text string, kids ...*node) *node { return &node{text: text, kids: kids} }

func (t *scalar) expr(text string, kids ...*node) *node {
	return &node{text: strings.ReplaceAll(text, "@", t.name), kids: kids, typ: t}
}

func list(statements ...*node) *node { return &node{kids: statements, list: true} }

func (n *node) declaring(names ...string) *node {
	n.declares = names
	return n
}

func (n *node) String() string {
	var b strings.Builder
	n.write(&b)
	return b.String()
}

func (n *node) write(b *strings.Builder) {
	if n.list {
		for _, kid := range n.kids {
			kid.write(b)
			b.WriteByte('\n')
		}
		return
	}
	for i, part := range strings.Split(n.text, "$") {
		if i > 0 {
			n.kids[i-1].write(b)
		}
		b.WriteString(part)
	}
}

func (n *node) walk(visit func(*node)) {
	visit(n)
	for _, kid := range n.kids {
		kid.walk(visit)
	}
}

// localName matches the names that a program declares, each of which is unique in it.
var localName = regexp.MustCompile(`\b(v|L|helper)\d+`)

// closed reports whether n declares every name that it uses.
func (n *node) closed() bool {
	declared := map[string]bool{"": true}
	used := localName.FindAllString(n.String(), -1)
	n.walk(func(n *node) {
		used = append(used, n.leaves)
		for _, name := range n.declares {
			declared[name] = true
		}
	})
	for _, name := range used {
		if !declared[name] {
			return false
		}
	}
	return true
}

// A scalar is one of Go's basic types.
type scalar struct {
	name string
	kind kind
	bits int
}

type kind int

const (
	boolean kind = iota
	signed
	unsigned
	floating
	complexKind
)

func (t *scalar) isInteger() bool { return t.kind == signed || t.kind == unsigned }

var (
	boolType    = &scalar{"bool", boolean, 8}
	int8Type    = &scalar{"int8", signed, 8}
	int16Type   = &scalar{"int16", signed, 16}
	int32Type   = &scalar{"int32", signed, 32}
	int64Type   = &scalar{"int64", signed, 64}
	intType     = &scalar{"int", signed, 64}
	uint32Type  = &scalar{"uint32", unsigned, 32}
	uint64Type  = &scalar{"uint64", unsigned, 64}
	float32Type = &scalar{"float32", floating, 32}
	float64Type = &scalar{"float64", floating, 64}

	complex64Type  = &scalar{"complex64", complexKind, 64}
	complex128Type = &scalar{"complex128", complexKind, 128}

	integerTypes = []*scalar{
		int8Type, int16Type, int32Type, int64Type, intType,
		{"uint8", unsigned, 8}, {"uint16", unsigned, 16}, uint32Type, uint64Type, {"uint", unsigned, 64}, {"uintptr", unsigned, 64},
	}
	// otherTypes repeats those that should be common.
	otherTypes = []*scalar{
		float32Type, float32Type, float32Type, float32Type, float64Type, float64Type, boolType, boolType,
		complex64Type, complex128Type,
	}
	singleTypes = map[*scalar]*scalar{float64Type: float32Type, complex128Type: complex64Type}
)

// part returns the type of a complex type's two parts.
func (t *scalar) part() *scalar {
	if t.bits == 64 {
		return float32Type
	}
	return float64Type
}

// recordFields are the scalars in a batch.Record.
var recordFields = []struct {
	selector string
	typ      *scalar
}{{".A", int8Type}, {".B", uint32Type}, {".C", float32Type}, {".D[0]", int16Type}, {".D[2]", int16Type}, {".E", boolType}, {".F", int64Type}}
