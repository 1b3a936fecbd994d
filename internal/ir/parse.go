package ir

import (
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// MaxDepth is how deeply regions and types may nest in the text form.
const MaxDepth = 1000

// ErrTooNew is the error for text of a later version.
var ErrTooNew = errors.New("the IR is too new")

// Parse reads a module's text form. It checks the syntax; Verify checks the rest.
func Parse(text string) (m *Module, err error) {
	p := &parser{text: text}
	defer func() {
		switch e := recover().(type) {
		case nil:
		case syntaxError:
			m, err = nil, fmt.Errorf("IR line %d: %s", 1+strings.Count(text[:p.at], "\n"), e)
		default:
			panic(e)
		}
	}()
	p.expect("shoal")
	if v := p.integer(); v > Version {
		return nil, fmt.Errorf("%w: it is version %d, and this release reads 1 to %d: upgrade Shoal", ErrTooNew, v, Version)
	} else if v < 1 {
		p.fail("there is no version %d", v)
	}
	m = &Module{}
	mems := map[int64]*Mem{}
	for p.skipLines(); p.at < len(text); p.skipLines() {
		switch word := p.word(); word {
		case "global":
			m.Globals = append(m.Globals, &Global{Name: p.quoted(), Type: p.typ(), Data: p.data()})
		case "mem":
			p.expect("&")
			id := p.integer()
			mems[id] = p.mem()
		case "func":
			m.Funcs = append(m.Funcs, p.function(mems))
		case "native":
			if p.f == nil {
				p.fail("a native body follows no function")
			}
			p.f.Natives = append(p.f.Natives, Native{p.quoted(), strings.Fields(p.quoted()), strings.Fields(p.quoted()), p.quoted()})
		default:
			p.fail("unknown declaration %q", word)
		}
	}
	return m, nil
}

type syntaxError string

type parser struct {
	text    string
	at      int
	depth   int
	spelled int // bytes in the text of every type so far

	f      *Func
	values map[int64]*Value
	labels map[int64]*Instr
	mems   map[int64]*Mem
	file   string
}

var opsByName = func() map[string]Op {
	ops := map[string]Op{}
	for op := OpConst; op < numOps; op++ {
		ops[op.String()] = op
	}
	return ops
}()

func (p *parser) fail(format string, args ...any) {
	panic(syntaxError(fmt.Sprintf(format, args...)))
}

// peek returns the next byte on this line that is not a space, or '\n'.
func (p *parser) peek() byte {
	for ; p.at < len(p.text); p.at++ {
		if c := p.text[p.at]; c != ' ' && c != '\t' && c != '\r' {
			return c
		}
	}
	return '\n'
}

func (p *parser) skipLines() {
	for p.peek() == '\n' && p.at < len(p.text) {
		p.at++
	}
}

func (p *parser) accept(s string) bool {
	p.peek()
	if !strings.HasPrefix(p.text[p.at:], s) {
		return false
	}
	p.at += len(s)
	return true
}

func (p *parser) expect(s string) {
	if !p.accept(s) {
		p.fail("expected %q", s)
	}
}

func (p *parser) word() string {
	p.peek()
	start := p.at
	for ; p.at < len(p.text); p.at++ {
		if c := p.text[p.at]; (c < 'a' || c > 'z') && (c < '0' || c > '9') && c != '-' {
			break
		}
	}
	return p.text[start:p.at]
}

func (p *parser) integer() int64 {
	n, err := strconv.ParseInt(p.word(), 10, 64)
	if err != nil {
		p.fail("expected an integer")
	}
	return n
}

func (p *parser) count() int64 {
	n := p.integer()
	if n < 0 {
		p.fail("%d is negative", n)
	}
	return n
}

func (p *parser) quoted() string {
	p.peek()
	literal, err := strconv.QuotedPrefix(p.text[p.at:])
	if err != nil {
		p.fail("expected a string")
	}
	p.at += len(literal)
	s, _ := strconv.Unquote(literal)
	return s
}

func (p *parser) data() []byte {
	data, err := hex.DecodeString(p.quoted())
	if err != nil {
		p.fail("bad data: %v", err)
	}
	return data
}

func (p *parser) nest() (leave func()) {
	if p.depth++; p.depth > MaxDepth {
		p.fail("nested more than %d deep", MaxDepth)
	}
	return func() { p.depth-- }
}

func (p *parser) typ() *Type {
	defer p.nest()()
	t := p.outermostType()
	// Each type spells out its parts, which is quadratic in a deep one.
	if p.spelled += len(t.text); p.spelled > 32*len(p.text)+1<<24 {
		p.fail("its types nest too deeply")
	}
	return t
}

func (p *parser) outermostType() *Type {
	switch {
	case p.accept("*"):
		return PointerTo(p.typ())
	case p.accept("[]"):
		return SliceOf(p.typ())
	case p.accept("["):
		n := p.count()
		p.expect("]")
		return ArrayOf(n, p.typ())
	case p.accept("{"):
		return StructOf(p.typesUntil("}")...)
	case p.accept("$"):
		return TypeParam(int(p.count()))
	case p.accept("func("):
		params := p.typesUntil(")")
		p.expect("(")
		return FuncOf(params, p.typesUntil(")"))
	}
	name := p.word()
	t := typeSpelled(name)
	if t == nil {
		p.fail("unknown type %q", name)
	}
	return t
}

func (p *parser) typesUntil(end string) []*Type {
	var list []*Type
	for !p.accept(end) {
		list = append(list, p.typ())
	}
	return list
}

func (p *parser) mem() *Mem {
	space := slices.Index(spaceNames, p.word())
	if space < 0 {
		p.fail("unknown space")
	}
	m := &Mem{Space: Space(space), Param: int(p.count()), Size: p.count(), Align: p.count(), Skew: p.count(),
		ReadOnly: p.accept("readonly"), Huge: p.accept("huge")}
	if m.Space == SpaceConst {
		m.Data = p.data()
	}
	return m
}

func (p *parser) function(mems map[int64]*Mem) *Func {
	f := &Func{Name: p.quoted()}
	p.f, p.mems, p.file = f, mems, ""
	p.values, p.labels = map[int64]*Value{}, map[int64]*Instr{}
	if p.accept("<") {
		f.TypeParams = int(p.count())
		p.expect(">")
	}
	if p.accept("group") {
		f.Group = [3]int{int(p.count()), int(p.count()), int(p.count())}
	}
	params := p.params()
	p.expect("(")
	f.Results = p.typesUntil(")")
	f.Body = p.region(params)
	return f
}

func (p *parser) definitions() []*Value {
	var values []*Value
	for p.accept("%") {
		id := p.integer()
		p.expect(":")
		if p.values[id] != nil {
			p.fail("%%%d is defined twice", id)
		}
		p.values[id] = p.f.NewValue(p.typ())
		values = append(values, p.values[id])
	}
	return values
}

func (p *parser) params() []*Value {
	if !p.accept("(") {
		return nil
	}
	defer p.expect(")")
	return p.definitions()
}

func (p *parser) region(params []*Value) *Region {
	defer p.nest()()
	r := &Region{Params: params}
	p.expect("{")
	for p.skipLines(); !p.accept("}"); p.skipLines() {
		r.Instrs = append(r.Instrs, p.instr())
	}
	return r
}

func (p *parser) instr() *Instr {
	in := &Instr{Results: p.definitions()}
	for _, v := range in.Results {
		v.Def = in
	}
	if len(in.Results) > 0 {
		p.expect("=")
	}
	name := p.word()
	if in.Op = opsByName[name]; in.Op == OpInvalid {
		p.fail("unknown op %q", name)
	}
	if p.accept("^") {
		if in.Op.IsJump() {
			in.Target = lookUp(p, p.labels, "^")
		} else {
			p.labels[p.integer()] = in
		}
	}
	if p.accept("&") {
		in.Mem = lookUp(p, p.mems, "&")
	}
	if p.accept("#") {
		in.Int = p.integer()
	}
	if p.accept("!") {
		in.Hints = Hints(p.count())
	}
	if p.peek() == '"' {
		in.Str = p.quoted()
	}
	if p.accept("<") {
		in.Types = p.typesUntil(">")
	}
	for p.accept("%") {
		in.Args = append(in.Args, lookUp(p, p.values, "%"))
	}
	if p.accept("@") {
		if p.peek() == '"' {
			p.file = p.quoted()
			p.expect(":")
		}
		in.Pos = Pos{File: p.file, Line: int32(p.count())}
		p.expect(":")
		in.Pos.Col = int32(p.count())
	}
	for p.peek() != '\n' {
		in.Regions = append(in.Regions, p.region(p.params()))
	}
	return in
}

func lookUp[T any](p *parser, defined map[int64]*T, sigil string) *T {
	id := p.integer()
	if defined[id] == nil {
		p.fail("%s%d is not defined", sigil, id)
	}
	return defined[id]
}
