package ir

import (
	"fmt"
	"strconv"
	"strings"
)

// Print returns a module's text form.
func Print(m *Module) string {
	var out strings.Builder
	fmt.Fprintf(&out, "shoal %d\n", m.Version())
	for _, g := range m.Globals {
		fmt.Fprintf(&out, "global %s %s \"%x\"\n", strconv.QuoteToASCII(g.Name), g.Type, g.Data)
	}
	for _, f := range m.Funcs {
		out.WriteString(f.String())
	}
	return out.String()
}

// String returns f's text form. Values, labels and memories are numbered in
// order of appearance, so equal functions print alike.
func (f *Func) String() string {
	p := printer{values: map[*Value]int{}, labels: map[*Instr]int{}, mems: map[*Mem]int{}}
	for i, m := range f.Mems() {
		p.mems[m] = i
		p.printf("mem &%d %s %d %d %d %d", i, spaceNames[m.Space], m.Param, m.Size, m.Align, m.Skew)
		if m.ReadOnly {
			p.printf(" readonly")
		}
		if m.Huge {
			p.printf(" huge")
		}
		if m.Space == SpaceConst {
			p.printf(" \"%x\"", m.Data)
		}
		p.printf("\n")
	}
	p.printf("func %s", strconv.QuoteToASCII(f.Name))
	if f.TypeParams > 0 {
		p.printf(" <%d>", f.TypeParams)
	}
	if f.Group != [3]int{} {
		p.printf(" group %d %d %d", f.Group[0], f.Group[1], f.Group[2])
	}
	p.printf(" (%s) (%s)", p.define(f.Body.Params), typeList(f.Results))
	p.body(f.Body, 0)
	p.printf("\n")
	for _, n := range f.Natives {
		p.printf("native %+q %+q %+q %+q\n", n.Language, strings.Join(n.Params, " "), strings.Join(n.Results, " "), n.Body)
	}
	return p.out.String()
}

// Mems lists the memories that f names, in order of appearance.
func (f *Func) Mems() []*Mem {
	var mems []*Mem
	seen := map[*Mem]bool{}
	for in := range f.Body.All() {
		if in.Mem != nil && !seen[in.Mem] {
			seen[in.Mem] = true
			mems = append(mems, in.Mem)
		}
	}
	return mems
}

var spaceNames = []string{SpaceGlobal: "global", SpaceConst: "const", SpaceShared: "shared", SpacePrivate: "private"}

type printer struct {
	out    strings.Builder
	values map[*Value]int
	labels map[*Instr]int
	mems   map[*Mem]int
	file   string
}

func (p *printer) printf(format string, args ...any) { fmt.Fprintf(&p.out, format, args...) }

func (p *printer) define(values []*Value) string {
	texts := make([]string, len(values))
	for i, v := range values {
		p.values[v] = len(p.values)
		texts[i] = fmt.Sprintf("%%%d:%s", p.values[v], v.Type)
	}
	return strings.Join(texts, " ")
}

func (p *printer) body(r *Region, depth int) {
	p.printf(" {\n")
	for _, in := range r.Instrs {
		p.out.WriteString(strings.Repeat("\t", depth+1))
		p.instr(in, depth+1)
		p.printf("\n")
	}
	p.printf("%s}", strings.Repeat("\t", depth))
}

func (p *printer) instr(in *Instr, depth int) {
	if len(in.Results) > 0 {
		p.printf("%s = ", p.define(in.Results))
	}
	p.out.WriteString(in.Op.String())
	if len(in.Regions) > 0 {
		p.labels[in] = len(p.labels)
		p.printf(" ^%d", p.labels[in])
	}
	if in.Target != nil {
		p.printf(" ^%s", number(p.labels, in.Target))
	}
	if in.Mem != nil {
		p.printf(" &%d", p.mems[in.Mem])
	}
	if in.Int != 0 || in.Op == OpConst && in.Str == "" {
		p.printf(" #%d", in.Int)
	}
	if in.Hints != 0 {
		p.printf(" !%d", in.Hints)
	}
	if in.Str != "" {
		p.printf(" %s", strconv.QuoteToASCII(in.Str))
	}
	if len(in.Types) > 0 {
		p.printf(" <%s>", typeList(in.Types))
	}
	for _, v := range in.Args {
		p.printf(" %%%s", number(p.values, v))
	}
	if in.Pos != (Pos{}) {
		p.printf(" @")
		if in.Pos.File != p.file {
			p.file = in.Pos.File
			p.printf("%s:", strconv.QuoteToASCII(p.file))
		}
		p.printf("%d:%d", in.Pos.Line, in.Pos.Col)
	}
	for _, r := range in.Regions {
		if len(r.Params) > 0 {
			p.printf(" (%s)", p.define(r.Params))
		}
		p.body(r, depth)
	}
}

// number prints "?" for what is used before its definition, so that broken IR
// can still be read.
func number[K comparable](numbers map[K]int, key K) string {
	if n, ok := numbers[key]; ok {
		return strconv.Itoa(n)
	}
	return "?"
}
