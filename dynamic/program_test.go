package dynamic_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/dynamic"
	"github.com/shoal/shoal/shoaltest"
)

func refused(t testing.TB, err error, at, says string) {
	t.Helper()
	if e, _ := errors.AsType[*dynamic.Error](err); e == nil || !strings.HasPrefix(e.Pos.String(), at) || !strings.Contains(e.Msg, says) {
		t.Errorf("got %.300v, want %s: %s", err, at, says)
	}
}

func TestShoaltestComparesThem(t *testing.T) {
	k := must(dynamic.Compile(marked + `func f(t shoal.Thread, n int8, to struct{ k int; v shoal.View2D[int16] }) int {
		to.v.Set(t.X, 0, int16(n))
		return t.X + to.k
	}`))
	type target struct {
		k int
		v shoal.View2D[int16]
	}
	out, row := make([]int, 3), make([]int16, 3)
	shoaltest.Check(t, shoal.Grid(3), must(k.Call(out, 7, target{10, must(shoal.NewView2D[int16](row, 3, 1))})))
	equal(t, out, []int{10, 11, 12})
	equal(t, row, []int16{7, 7, 7})
}

func TestAddReplaceRemove(t *testing.T) {
	dev := open(t, shoal.Use("cpu"))
	p := program(t, "//shoal:kernel\nfunc f(t shoal.Thread) int { return helper(t.X) + c }")
	_, err := p.Compile("f")
	refused(t, err, "text.go:2:37", "undefined: helper")

	ok(t, p.Add("helpers.go", "const (\n\ta = iota\n\tb\n\tc\n)\n\n// helper helps.\nfunc helper(x int) int { return x }\nfunc other(x int) int { return 1 / x }"))
	before := must(p.Compile("f"))
	refused(t, p.Add("again.go", "func fresh() {}\nfunc helper() {}"), "again.go:2:6", "declared already, at helpers.go:8:6")
	ok(t, p.Replace("new.go", "func helper(x int) int { return b * other(x) }\nconst b = 10"))
	after := must(p.Compile(""))
	equal(t, results[int](t, dev, before, 2), []int{2, 3})
	if f, _ := errors.AsType[*shoal.Fault](dev.Run(ctx, shoal.Grid(1), must(after.Call([]int{0})))); f == nil || f.File != "helpers.go" || f.Line != 9 {
		t.Errorf("what is left of a text has moved: %v", f)
	}
	ok(t, p.Replace("new.go", "func other(x int) int { return x }"))
	equal(t, results[int](t, dev, must(p.Compile("")), 2), []int{2, 12})

	var listed []string
	for _, d := range p.Decls() {
		listed = append(listed, fmt.Sprintf("%s %s %s %.20q", d.Kind, d.Name, d.Pos, d.Source))
	}
	equal(t, listed, []string{
		`const a helpers.go:2:2 "const a = iota"`, `const b new.go:2:7 "const b = 10"`, `const c helpers.go:4:2 "const c"`,
		`kernel f text.go:2:6 "//shoal:kernel\nfunc "`, `func helper new.go:1:6 "func helper(x int) i"`, `func other new.go:1:6 "func other(x int) in"`})
	if !p.Remove("f") || p.Remove("f") {
		t.Error("Remove does not say what it did")
	}
	_, err = p.Compile("f")
	is(t, err, dynamic.ErrNoKernel, "//shoal:kernel")
}

func TestReplaceOnOneLine(t *testing.T) {
	p := program(t, "func a() int { return 1 } /* ; */ ; func b() int { return 2 }\n"+marked+"func f(t shoal.Thread) int { return a() + b() }")
	ok(t, p.Replace("new.go", "func a() int { return 10 }"))
	equal(t, results[int](t, open(t, shoal.Use("cpu")), must(p.Compile("")), 1), []int{12})
}

func TestInitAloneStillAssigns(t *testing.T) {
	p := program(t, "var w = 3\n"+marked+"func f(t shoal.Thread) int { return w }")
	ok(t, p.Add("init.go", "func init() { w = 4 }"))
	_, err := p.Compile("")
	refused(t, err, "text.go:3:37", "init.go:1:15 assigns it")
}

func TestSetConst(t *testing.T) {
	dev := open(t, shoal.Use("cpu"))
	type celsius int8
	for _, c := range []struct {
		value any
		use   string
		want  float64
	}{
		{3, "c / 2", 1},
		{3.0, "c / 2", 1.5},
		{0.1, "c * 3", 0.30000000000000004},
		{float32(0.1), "float64(c)", float64(float32(0.1))},
		{celsius(-128), "float64(c - celsius(t.X) - 1)", 127},
		{uint64(math.MaxUint64), "float64(c >> 60)", 15},
		{2 - 3i, "imag(c)", -3},
		{"a\"\n\xff", "float64(c[3])", 255},
		{true, "map1(c)", 1},
		{[][2]float32{{1, 2}, {3, -4}}, "float64(c[t.X+1][1])", -4},
		{[][]int{{1}, {2, 3}}, "float64(c[t.X+1][1])", 3},
	} {
		p := program(t, "type celsius = int8\nfunc map1(b bool) float64 { if b { return 1 }; return 0 }\n//shoal:kernel\nfunc f(t shoal.Thread) float64 { return "+c.use+" }")
		ok(t, p.SetConst("c", c.value))
		equal(t, results[float64](t, dev, must(p.Compile("")), 1), []float64{c.want})
	}
	type nested []nested
	cycle := nested{nil}
	cycle[0] = cycle
	var p dynamic.Program
	for _, value := range []any{nil, math.NaN(), []float32{float32(math.Inf(1))}, math.Copysign(0, -1), struct{}{}, new(int), cycle} {
		is(t, p.SetConst("c", value), shoal.ErrUnsupported, "the constant c")
	}
	is(t, p.SetConst("c = 1; const d", 1), shoal.ErrUnsupported, "cannot be the name")
	is(t, p.SetConst("c", make([]uint8, dynamic.MaxSource)), shoal.ErrRange, "at most")
	if len(p.Decls()) > 0 {
		t.Errorf("errors left %v", p.Decls())
	}
}

const marked = "//shoal:kernel\n"

var mistakes = []struct{ text, at, says string }{
	{"func f( {", "1:9", "expected"},
	{"package p\n\nfunc f( {", "3:9", "expected"},
	{"x := 1", "1:1", "expected declaration"},
	{"func f() {}\nfunc f() {}", "2:6", "declared already, at kernel.go:1:6"},
	{"//shoal:kernal\nfunc f(t shoal.Thread) {}", "1:1", "unknown directive"},
	{marked + "func f(t shoal.Thread, x []float32) float32 { return x[0] / t.X }", "2:54", "mismatched types"},
	{marked + "func f(t shoal.Thread, x []int) { x = append(x, 1) }", "2:39", "cannot append"},
	{marked + "func f(t shoal.Thread, g func()) { g() }", "2:24", "takes no func"},
	{marked + "func f(t shoal.Thread) { _ = shoal.Open }", "2:36", "undefined: shoal.Open"},
	{"package p\n" + marked + "func f(t shoal.Thread) {}", "3:10", "undefined: shoal"},
	{"import \"os\"\n" + marked + "func f(t shoal.Thread) { os.Exit(1) }", "3:26", "the package os is not built in"},
	{"import \"unsafe\"\n" + marked + "func f(t shoal.Thread, p *int) { _ = unsafe.Pointer(p) }", "3:38", "the package unsafe is not built in"},
	{"var n = 1\nfunc g() { n++ }\n" + marked + "func f(t shoal.Thread) int { return n }", "4:37", "kernel.go:2:12 assigns it"},
	{"//shoal:kernel group=64\nfunc f(l shoal.Lane) (x int) {\n\tif l.X > 0 { x = shoal.SubgroupScan(l, 1, func(a, b int) int { return a }) }\n\treturn\n}", "3:37", "only some lanes"},
	{"//shoal:wgsl return x;\nfunc g(x int32) int32 { return x }", "1:1", "AllowNative"},
}

func TestMistakesHavePositions(t *testing.T) {
	for _, c := range mistakes {
		for _, text := range []string{c.text, "\uFEFF" + strings.ReplaceAll(c.text, "\n", "\r\n")} {
			_, err := dynamic.Compile(text)
			refused(t, err, "kernel.go:"+c.at, c.says)
		}
	}
	_, err := dynamic.Compile("func g() { defer g() }\n" + marked + "func f(t shoal.Thread) {\n\tg()\n\tgo g()\n}")
	if list, _ := errors.AsType[dynamic.Errors](err); len(list) != 2 || !strings.HasSuffix(list[0].Error(), "\n\tkernel.go:4:2: called here") {
		t.Errorf("got %v", err)
	}
}

func TestOwnNamesHidePackages(t *testing.T) {
	p := program(t, "import bits \"math\"\nfunc half(x float64) float64 { return bits.Floor(x / 2) }",
		marked+"func größe(t shoal.Thread, math float64) float64 { return half(math) + float64(bits.OnesCount(7)) }")
	equal(t, results[float64](t, open(t, shoal.Use("cpu")), must(p.Compile("größe")), 1, 9), []float64{7})
}

func doubling(first, next string) (text string) {
	for i := range 60 {
		text += fmt.Sprintf(next+"\n", i+1, i)
	}
	return first + "\n" + text
}

func TestLimits(t *testing.T) {
	const kernel = marked + "func f(t shoal.Thread) int { %s }"
	for says, texts := range map[string][]string{
		"nests more than 2000": {
			fmt.Sprintf(kernel, "return "+strings.Repeat("(", 50000)+"1"+strings.Repeat(")", 50000)),
			fmt.Sprintf(kernel, "return t.X"+strings.Repeat("+t.X", 50000)),
		},
		"to write out in full": {
			doubling(`const s0 = "x"`, "const s%d = s%d + s%[2]d") + fmt.Sprintf(kernel, "return len(s60)"),
			doubling("type t0 int", "type t%d = struct{ a, b t%d }") + fmt.Sprintf(kernel, "var x t60; return x"),
			doubling("type t0[T any] struct{ a, b T }", "type t%d[T any] t%d[t%[2]d[T]]") + fmt.Sprintf(kernel, "var x t60[int]; return x"),
			"type p[T any] struct{ a, b T }\n" + fmt.Sprintf(kernel, "var x "+strings.Repeat("p[", 60)+"int"+strings.Repeat("]", 60)+"; return x"),
			fmt.Sprintf(kernel, "var x "+strings.Repeat("struct{ a, b ", 60)+"int"+strings.Repeat("}", 60)+"; return x"),
		},
		"more than 100 type declarations": {doubling("type t0 int", "type t%d [1]u%[1]d\ntype u%[1]d t%d") + fmt.Sprintf(kernel, "return len(t60{})")},
		"more than 200 loops": {
			fmt.Sprintf("func g(n int, inner func()) { %s inner() %s }\n", strings.Repeat("for range n {", 100), strings.Repeat("}", 100)) +
				fmt.Sprintf(kernel, "g(t.X, func() { g(t.X, func() { g(t.X, func() { println() }) }) }); return 0"),
		},
		"instructions once its calls are inlined": {doubling("func g0(x int) int { return x }", "func g%d(x int) int { return g%d(g%[2]d(x)) }") + fmt.Sprintf(kernel, "return g60(t.X)")},
	} {
		for _, text := range texts {
			_, err := dynamic.Compile(text)
			refused(t, err, "kernel.go:", says)
		}
	}

	var p dynamic.Program
	large := "// " + strings.Repeat("x", dynamic.MaxSource*2/3) + "\nconst "
	ok(t, p.Add("a.go", large+"a = 1"))
	is(t, p.Add("b.go", large+"b = 1"), shoal.ErrRange, "at most 1048576 bytes")
	ok(t, p.Replace("a.go", large+"a = 2"))
}
