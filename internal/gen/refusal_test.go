package gen

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/shoal/shoal/internal/front"
)

// TestManual compiles each example of the language's manual as a package. It must
// give just the refusals that its comments quote, of the kind that its heading names.
func TestManual(t *testing.T) {
	m := newModule(t, nil)
	root := module{t, "../.."}
	type quote struct{ heading, text string }
	quotes := map[string]quote{} // by file and line
	var refused []string
	heading := ""
	parts := regexp.MustCompile("(?ms)^#+ ([^\n]*)$|^```go\n(.*?)^```")
	for i, part := range parts.FindAllStringSubmatch(strings.ReplaceAll(root.read("docs/language.md"), "\r", ""), -1) {
		if part[1] != "" {
			heading = part[1]
			continue
		}
		name := fmt.Sprintf("p%d/p.go", i)
		m.write(name, "package p\n"+part[2])
		for n, line := range strings.Split(part[2], "\n") {
			if _, text, ok := strings.Cut(line, "// refused: "); ok {
				quotes[fmt.Sprint(filepath.Join(m.dir, name), ":", n+2)] = quote{heading, text}
				refused = append(refused, filepath.Join(m.dir, filepath.Dir(name)))
			}
		}
	}

	shown := map[front.Reason]bool{}
	for _, r := range m.refusals() {
		key := fmt.Sprint(r.Pos.Filename, ":", r.Pos.Line)
		if q := quotes[key]; q.heading != string(r.Reason) || !strings.Contains(r.Msg, q.text) {
			t.Errorf("%s: %s\nthe manual has %q", r.Reason, r, q)
		}
		delete(quotes, key)
		shown[r.Reason] = true
	}
	for _, q := range quotes {
		t.Errorf("not refused: %q", q)
	}
	for _, reason := range regexp.MustCompile(`Reason = "(.*)"`).FindAllStringSubmatch(root.read("internal/front/refusal.go"), -1) {
		if !shown[front.Reason(reason[1])] {
			t.Errorf("the manual has no example of %q", reason[1])
		}
	}

	for _, dir := range refused {
		os.RemoveAll(dir)
	}
	m.generate("")
	m.runGo("vet", "./...")
}

func TestRefusalsShowTheirCalls(t *testing.T) {
	m := newModule(t, map[string]string{
		"k.go": `package m
import ("example.com/m/lib"; "strconv")
//shoal:kernel
func k(t shoal.Thread, s []int) int {
	for range map[int]int{} {
		defer println()
	}
	_ = strconv.Itoa(t.X)
	return outer(s) + len(strconv.Itoa(t.Y))
}
func outer(s []int) int { return lib.Grow(s) }`,
		"lib/lib.go": "package lib\nfunc Grow(s []int) int { return len(append(s, 1)) }",
	})
	got := filepath.ToSlash(strings.ReplaceAll(m.refusals().Error(), m.dir+string(filepath.Separator), ""))
	want := `^k.go:5:12: .* map type .*
k.go:6:3: .* defer .*
k.go:8:6: strconv.Itoa cannot run in a kernel: .*
k.go:9:24: strconv.Itoa cannot run in a kernel: .*
lib/lib.go:2:37: a kernel cannot append; .*
	k.go:11:34: lib.Grow called here
	k.go:9:9: m.outer called here$`
	if !regexp.MustCompile(want).MatchString(got) {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestPackageVariables(t *testing.T) {
	const assigns, aliases = "assigns it", "makes an alias of it"
	cases := []struct{ decl, use, want string }{
		{"v = [2]int{1, 2}", "w := v; w[0] = 1; _ = w", ""},
		{"v = [2]int{1, 2}", "v := [2]int{}; v[0] = 1", ""},
		{"v = [2]int{1, 2}", "var s struct{ v int }; s.v = 1", ""},
		{"v = []int{1, 2}", "for _, x := range v[1:] { copy(make([]int, len(v)+x), v) }", ""},
		{"v = pair{1, 2}", "v.read()", ""},
		{"v = [2]int{1, 2}", "(v)[0]++", assigns},
		{"v = [2]int{1, 2}", "for v[0] = range 3 {}", assigns},
		{"v = [2]pair{}", "_, v[1][0] = 1, 2", assigns},
		{"v = [2]int{1, 2}", "_ = &v[1]", aliases},
		{"v = [2]int{1, 2}", "clear(v[:])", aliases},
		{"v = []int{1, 2}", "w := v; _ = w", aliases},
		{"v = []int{1, 2}", "copy(v, []int{3})", aliases},
		{"v = [][]int{{1}}", "for _, row := range v { row[0] = 2 }", aliases},
		{"v = pair{1, 2}", "v.write()", aliases},
		{"v = [1]struct{ pair }{}", "_ = v[0].write", aliases},
	}
	files := map[string]string{}
	for i, c := range cases {
		files[fmt.Sprintf("p%d/k.go", i)] = "package p\nvar " + c.decl + `
type pair [2]int
func (pair) read() {}
func (*pair) write() {}
//shoal:kernel
func k(t shoal.Thread) { _ = v[t.X] }`
		// The use is in a test, and for another system.
		files[fmt.Sprintf("p%d/use_plan9_test.go", i)] = "package p\nfunc use() { " + c.use + " }"
	}
	refusals := newModule(t, files).refusals()
	for i, c := range cases {
		n := slices.IndexFunc(refusals, func(r front.Refusal) bool { return filepath.Base(filepath.Dir(r.Pos.Filename)) == fmt.Sprint("p", i) })
		if (n >= 0) != (c.want != "") || n >= 0 && !strings.Contains(refusals[n].Msg, c.want) {
			t.Errorf("var %s; %s: got %v, want %q", c.decl, c.use, refusals[max(n, 0):n+1], c.want)
		}
	}
}

func TestLimits(t *testing.T) {
	repeat := func(n int, format string) (text string) {
		for i := range n {
			text += fmt.Sprintf(format, i, i+1)
		}
		return text
	}
	kernel := func(body string) string {
		return "package p\n//shoal:kernel\nfunc k(t shoal.Thread) {\n" + body + "\n}\n"
	}
	m := newModule(t, map[string]string{
		"nesting/k.go":  kernel(strings.Repeat("if t.X > 0 {\n", 2000) + strings.Repeat("}\n", 2000)),
		"closures/k.go": kernel(strings.Repeat("func() {\n", 500) + strings.Repeat("}()\n", 500)),
		"type/k.go":     kernel("var v t0; _ = v") + repeat(18, "type t%d struct{ a, b t%d }\n") + "type t18 int",
		"instances/k.go": kernel("f0[int]()") + "type a[T any] struct{}\ntype b[T any] struct{}\nfunc f30[T any]() {}\n" +
			repeat(30, "func f%d[T any]() { f%[2]d[a[T]](); f%[2]d[b[T]]() }\n"),
		"chain/k.go": kernel(repeat(600, "if t.X == %d { println(%d) } else ") + "{}"),
	})
	var got []string
	for _, r := range m.refusals() {
		got = append(got, filepath.Base(filepath.Dir(r.Pos.Filename))+": "+string(r.Reason))
	}
	m.expect("refused", strings.Join(got, ", "), "closures: Limits, instances: Limits, nesting: Limits, type: Limits")
}
