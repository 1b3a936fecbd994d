package plan_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/shoal/shoal/internal/gen"
	"github.com/shoal/shoal/internal/inspect"
	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/opt"
	"github.com/shoal/shoal/internal/plan"
)

// longBodies are kernels that repeat a line, in which # counts up.
var longBodies = []struct{ name, before, line, after string }{
	{"returns", "", "if v == # { return in[t.X+#] }", ""},
	{"cases", "switch v {", "case #: sum = in[t.X+#]", "}"},
	{"continues", "for i := range n {", "if in[i] == # { continue }; sum += v ^ #", "}"},
	{"conjuncts", "if v > 0 &&", "t.X != 3*# &&", "v < 9 { sum = 1 }"},
	{"loads", "for i := range n {", "sum += in[t.X*n+i+#]", "}"},
	{"stores", "", "out[t.X*1024+#] = v + #", ""},
	{"gathers", "", "sum += in[v+#]", ""},
	{"loops", "", "for i := range n { sum += in[i] ^ # }", ""},
}

// loadModule loads a package that is a module of its own.
func loadModule(t *testing.T, source string) *gen.Packages {
	const path = "github.com/shoal/shoal"
	dir, root := t.TempDir(), must(filepath.Abs("../.."))(t)
	mod := strings.Replace(string(must(os.ReadFile(filepath.Join(root, "go.mod")))(t)), path, "long", 1)
	for name, text := range map[string]string{
		"go.mod":  fmt.Sprintf("%s\nrequire %s v0.0.0\nreplace %[2]s => %q\n", mod, path, root),
		"go.sum":  string(must(os.ReadFile(filepath.Join(root, "go.sum")))(t)),
		"long.go": fmt.Sprintf("package long\nimport %q\n%s", path, source),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return must(gen.Load(gen.Options{Dir: dir}, "."))(t)
}

func depthOf(r *ir.Region) (depth int) {
	for _, in := range r.Instrs {
		for _, sub := range in.Regions {
			depth = max(depth, 1+depthOf(sub))
		}
	}
	return depth
}

// The compiler allocates wherever it works, so bytes stand for time as well.
func TestCompilingGrowsWithTheKernel(t *testing.T) {
	const short, long = 100, 400
	var source strings.Builder
	for _, body := range longBodies {
		for _, lines := range []int{short, long} {
			fmt.Fprintf(&source, "//shoal:kernel\nfunc %s%d(t shoal.Thread, in, out []int32, n int) (sum int32) {\nv := in[t.X]\n_ = v\n%s\n", body.name, lines, body.before)
			for i := range lines {
				fmt.Fprintln(&source, strings.ReplaceAll(body.line, "#", fmt.Sprint(i)))
			}
			fmt.Fprintf(&source, "%s\nreturn sum\n}\n", body.after)
		}
	}
	pkgs := loadModule(t, source.String())
	defer func(was bool) { opt.Verifying = was }(opt.Verifying)
	opt.Verifying = false

	for _, body := range longBodies {
		t.Run(body.name, func(t *testing.T) {
			allocated := func(lines int) float64 {
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				l := must(inspect.New(pkgs, inspect.Request{Kernel: fmt.Sprint(body.name, lines), Grid: "65536", Args: "n=256,in=100000000,out=100000000"}))(t)
				v := must(must(plan.NewPlanner(l.Kernel, inspect.Target).Plan(l.Args))(t).Candidates[0].Compile())(t)
				runtime.ReadMemStats(&after)
				if depth := depthOf(v.Func.Body); depth > 60 {
					t.Errorf("%d lines nest %d deep", lines, depth)
				}
				return float64(after.TotalAlloc - before.TotalAlloc)
			}
			if growth := allocated(long) / allocated(short); growth > 1.5*long/short {
				t.Errorf("%d times the lines take %.1f times the memory", long/short, growth)
			}
		})
	}
}
