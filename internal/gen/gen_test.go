package gen

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func kernelNamed(name string) string {
	return "\n//shoal:kernel\nfunc " + name + "(t shoal.Thread) int { return t.X }\nvar _ = " + name + "Call([]int{})\n"
}

func TestFilesComeAndGo(t *testing.T) {
	const imported = "package m\nimport \"github.com/shoal/shoal\"\n"
	m := newModule(t, map[string]string{
		"k.go":        "package m" + kernelNamed("plain"),
		"k_test.go":   "package m" + kernelNamed("internal"),
		"x_test.go":   "package m_test" + kernelNamed("external"),
		"linux.go":    "//go:build fast\n\n" + imported + kernelNamed("either"),
		"slow.go":     "//go:build !fast\n\n" + imported + kernelNamed("either"),
		"k_plan9.go":  "package m" + kernelNamed("elsewhere"),
		"none/n.go":   "package none\n",
		"x/x_test.go": "package x_test" + kernelNamed("alone"),
	})
	m.expect("first run", m.generate(""), "shoal_gen-slow.go shoal_gen.go shoal_gen_external_test.go shoal_gen_test.go x/shoal_gen_test.go")
	m.expect("with a tag", m.generate("fast"), "shoal_gen-linux.go")
	m.expect("again", m.generate(""), "")
	m.runGo("vet", "./...")
	m.runGo("vet", "-tags=fast", ".")

	want := m.read("shoal_gen.go")
	m.write("shoal_gen.go", header+"\npackage renamed\nimport \"example.com/gone\"\n<<<<<<<")
	m.expect("after damage", m.generate(""), "shoal_gen.go")
	m.expect("the file", m.read("shoal_gen.go"), want)

	m.write("k_test.go", "package m\n")
	m.write("x/x_test.go", "package x_test\n")
	m.expect("with fewer kernels", m.generate(""), "shoal_gen_external_test.go shoal_gen_test.go x/shoal_gen_test.go")
	left, _ := filepath.Glob(filepath.Join(m.dir, "*shoal_gen*"))
	m.expect("left", fmt.Sprint(len(left)), "4")
}

func TestOthersFilesAreKept(t *testing.T) {
	m := newModule(t, map[string]string{"shoal_gen.go": "package m\n"})
	m.expect("with no kernels", m.generate(""), "")
	m.write("k.go", "package m"+kernelNamed("k"))
	if _, err := Changes(Options{Dir: m.dir}); err == nil || !strings.Contains(err.Error(), "was not written by shoal gen") {
		t.Errorf("got %v", err)
	}
}

func TestBrokenPackages(t *testing.T) {
	m := newModule(t, map[string]string{
		"syntax/k.go":  "package p" + kernelNamed("k") + "func (",
		"missing/k.go": "package p\nimport \"example.com/m/gone\"\n//shoal:kernel\nfunc k(shoal.Thread) { gone.F() }",
		"taken/k.go":   "package p" + kernelNamed("k") + "func kCall() {}",
	})
	for pattern, want := range map[string]string{
		"./syntax":   "k.go:5:7: expected",
		"./missing":  "example.com/m/gone",
		"./taken":    "kCall is the name that shoal gen gives to k",
		"taken/k.go": "name a package",
		"./absent":   "not found",
	} {
		if _, err := Changes(Options{Dir: m.dir}, pattern); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", pattern, err, want)
		}
	}
}

func TestLineEndsAndMarksMakeNoDifference(t *testing.T) {
	m := newModule(t, map[string]string{"k.go": "package m\nconst text = `a\nb`\n//shoal:kernel group=8\nfunc k(l shoal.Lane) byte { return text[l.X] }\n"})
	m.generate("")
	for _, name := range []string{"k.go", "shoal_gen.go"} {
		m.write(name, "\uFEFF"+strings.ReplaceAll(m.read(name), "\n", "\r\n"))
	}
	m.expect("changed", m.generate(""), "")
}

func TestAnyNames(t *testing.T) {
	m := newModule(t, map[string]string{
		"a/vec/vec.go": "package vec\ntype V struct{ X int; hidden inner }\ntype inner struct{ Y int8 }",
		"b/vec/vec.go": "package vec\ntype V []float32\nconst Width, Max = 8, 2",
		"k.go": `package m
import (
	. "github.com/shoal/shoal"
	one "example.com/m/a/vec"
	two "example.com/m/b/vec"
)
type O struct{ v, same int }
type vec int
var shoalimpl, unsafe, reflect, shoalFile, shoalArgs_k, args, v int
const boxx = 4

//shoal:kernel
func k(t Thread, out, shoal []O, c, Run, _ int, _ []vec, π, 数 two.V, float32 one.V, rest ...byte) (O, bool) {
	println("` + "`" + `%d\"\n\x00\xff")
	return out[0], true
}
//shoal:kernel group=boxxxtwo.Widthxtwo.Max
func work(Lane, *Shared[O], *Shared[int], func(int) int) (cell int, _ bool) { return }
//shoal:kernel
func x[A ~[]E, E any, _ *int | *bool](t Thread, a A) E { return a[t.X] }
//shoal:func
func Sum[T ~int | ~float32](xs ...T) T { return xs[0] }

var _ = xCall[[]int, int, *int]([]int{}, []int{})
`})
	m.generate("")
	m.runGo("vet", ".")
	if text := m.read("shoal_gen.go"); !strings.Contains(text, `"work" group 4 8 2`) {
		t.Errorf("the group size is wrong:\n%s", text)
	}
}

func TestLayoutsAreAsserted(t *testing.T) {
	m := newModule(t, map[string]string{"k.go": `package m
type inner struct{ a, b int32 }
type outer struct{ parts []inner }
//shoal:kernel
func k(t shoal.Thread, o outer) int32 { return o.parts[t.X].a }`})
	m.generate("")
	m.edit("k.go", "a, b int32", "b, a int32")
	if out, err := m.tryGo("build"); err == nil || !strings.Contains(out, "invalid argument: index") {
		t.Errorf("got %v\n%s", err, out)
	}
}

// Until Go 1.22 the turns of a loop shared its variables, and so they still do in
// an older module.
func TestOlderModule(t *testing.T) {
	m := newModule(t, map[string]string{
		"old/go.mod": "module example.com/old\ngo 1.21",
		"old/old.go": `package old
func Shared() (n int) {
	var last *int
	for i := range [2]int{} {
		if last == &i { n++ }
		last = &i
	}
	return n
}`,
		"main.go": `package main
import "example.com/old"
//shoal:kernel
func k(shoal.Thread) int { return old.Shared() }
func main() {}`})
	m.write("go.mod", m.read("go.mod")+"require example.com/old v0.0.0\nreplace example.com/old => ./old\n")
	m.generate("")
	_, body, _ := strings.Cut(m.read("shoal_gen.go"), `func "example.com/old.Shared"`)
	if _, loop, found := strings.Cut(body, "for ^"); !found || strings.Contains(loop, "= var") {
		t.Errorf("the loop has a variable of its own:\n%s", body)
	}
}

func TestStaleCode(t *testing.T) {
	m := newModule(t, map[string]string{
		"lib/lib.go": "package lib\nconst (\nother = 1\nfactor = 2\n)\nfunc Scale(x int) int { return times(x) }\nfunc times(x int) int { return x * factor }\n",
		"main.go": `package main
import "example.com/m/lib"
//shoal:kernel
func k(t shoal.Thread) int { return lib.Scale(21) }
func main() {
	dev, _ := shoal.Open(shoal.Use("go"))
	out := []int{0}
	err := dev.Run(context.Background(), shoal.Grid(1), kCall(out))
	fmt.Print(out, errors.Is(err, shoal.ErrStale))
}`})
	m.generate("")
	m.edit("lib/lib.go", "other = 1", "// A comment.\nother = 5")
	m.expect("after an unrelated edit", m.runGo("run", "."), "[42] false")
	m.edit("lib/lib.go", "factor = 2", "factor = 3")
	m.expect("after a related one", m.runGo("run", "."), "[0] true")
	m.write("lib/lib.go", m.read("lib/lib.go"))
	m.expect("saved again, and run from the build cache", m.runGo("run", "."), "[0] true")
	m.generate("")
	m.expect("generated again", m.runGo("run", "."), "[63] false")
}

func TestFailedWriteLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "shoal_gen.go")
	if err := os.Mkdir(path, 0o777); err != nil {
		t.Fatal(err)
	}
	err := Change{path, []byte(header)}.Apply()
	if entries, _ := os.ReadDir(dir); err == nil || len(entries) != 1 {
		t.Errorf("got %v, and %v", err, entries)
	}
}

// BenchmarkFiftyKernels includes running the go command, and inlining each kernel.
func BenchmarkFiftyKernels(b *testing.B) {
	src := "package m\n"
	for i := range 50 {
		src += fmt.Sprintf(`
//shoal:kernel
func k%d(t shoal.Thread, a, b []float64, n int) (sum float64) {
	for k := range n {
		sum += a[t.Y*n+k] * math.Exp(b[k*n+t.X])
	}
	return math.Sin(sum)
}`, i)
	}
	m := writeModule(b, map[string]string{"k.go": src})
	for b.Loop() {
		m.generate("")
	}
}
