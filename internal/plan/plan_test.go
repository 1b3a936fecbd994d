package plan_test

import (
	"fmt"
	"go/ast"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/shoal/shoal/internal/front"
	"github.com/shoal/shoal/internal/gen"
	"github.com/shoal/shoal/internal/inspect"
	"github.com/shoal/shoal/internal/opt"
	"github.com/shoal/shoal/internal/plan"
)

var loadKernels = sync.OnceValues(func() (*gen.Packages, error) {
	opt.Verifying = true
	return gen.Load(gen.Options{}, "./testdata/kernels")
})

func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func launch(t *testing.T, kernel, grid, args string) *inspect.Launch {
	t.Helper()
	return must(inspect.New(must(loadKernels())(t), inspect.Request{Kernel: kernel, Grid: grid, Args: args}))(t)
}

// TestOptimisationsFire follows the comments in testdata/kernels.
func TestOptimisationsFire(t *testing.T) {
	for _, m := range must(loadKernels())(t).Marks {
		_, script, _ := strings.Cut("\n"+m.Decl.Node.(*ast.FuncDecl).Doc.Text(), "\nlaunch ")
		if script == "" {
			continue
		}
		for part := range strings.SplitSeq(strings.TrimSpace(script), "\nlaunch ") {
			lines := strings.Split(part, "\n")
			t.Run(m.Name()+" "+lines[0], func(t *testing.T) {
				grid, args, _ := strings.Cut(lines[0], " ")
				l := launch(t, m.Name(), grid, args)
				p := must(plan.NewPlanner(l.Kernel, inspect.Target).Plan(l.Args))(t)
				v := must(p.Candidates[0].Compile())(t)
				for _, line := range lines[1:] {
					if !holds(t, line, m, v) {
						t.Errorf("not so: %s\nvariant: %s\nchecks on lines: %v\n%s", line, v, checkedLines(v), v.Func)
					}
				}
			})
		}
	}
}

func holds(t *testing.T, claim string, m *front.Mark, v *plan.Variant) bool {
	verb, pattern, _ := strings.Cut(claim, " ")
	matches := regexp.MustCompile("(?m)" + pattern).MatchString
	switch verb {
	case "first":
		return matches(v.String())
	case "has", "lacks":
		return matches(strings.ReplaceAll(v.Func.String(), "\t", "")) == (verb == "has")
	case "narrow":
		return holds(t, "lacks :[iu]64 = [^p]", m, v) // a param is read as it is needed
	case "proved":
		return len(v.Checks()) == 0
	case "checked":
		return slices.Equal(checkedLines(v), markedLines(m, "checked"))
	}
	t.Fatalf("unknown claim %q", claim)
	return false
}

func checkedLines(v *plan.Variant) (lines []int) {
	for _, site := range v.Checks() {
		lines = append(lines, int(site.Pos.Line))
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

func markedLines(m *front.Mark, comment string) (lines []int) {
	file, kernel := m.Decl.File, m.Decl.Node
	for _, c := range file.Syntax.Comments {
		if kernel.Pos() < c.Pos() && c.Pos() < kernel.End() && c.Text() == comment+"\n" {
			lines = append(lines, 1+strings.Count(string(file.Src[:c.Pos()-file.Syntax.FileStart]), "\n"))
		}
	}
	return lines
}

// A program whose launches all differ must stop compiling.
func TestVariantsAreBounded(t *testing.T) {
	const launches, limit = 600, 24
	for _, c := range []struct {
		kernel, args string
		change       func(args *plan.Args, n int64)
	}{
		{"iterate", "n=0", func(a *plan.Args, n int64) { a.Scalars[0] = uint64(n) }},
		{"blur", "radius=0", func(a *plan.Args, n int64) { a.Scalars[0] = uint64(n) }},
		{"quotient", "n=0", func(a *plan.Args, n int64) { a.Scalars[0] = uint64(n) }},
		{"shifted", "by=0", func(a *plan.Args, n int64) { a.Scalars[0] = uint64(n * n * n) }},
		{"saxpy", "", func(a *plan.Args, n int64) {
			a.Grid[0] += n
			for i := range a.Mems {
				a.Mems[i].Len += n
			}
		}},
	} {
		l := launch(t, c.kernel, "16777216", c.args)
		planner, keys, lastNew := plan.NewPlanner(l.Kernel, inspect.Target), map[string]bool{}, 0
		for n := range launches {
			c.change(l.Args, int64(n))
			if key := must(planner.Plan(l.Args))(t).Candidates[0].Key; !keys[key] {
				keys[key], lastNew = true, n
			}
		}
		if len(keys) > limit {
			t.Errorf("%d launches of %s asked for %d variants, the last at launch %d", launches, c.kernel, len(keys), lastNew)
		}
	}
}

func TestFloatsAreNotInTheSignature(t *testing.T) {
	a, b := launch(t, "saxpy", "1000", "a=1"), launch(t, "saxpy", "1000", "a=2.5")
	if !slices.Equal(a.Kernel.AppendSignature(nil, a.Args), a.Kernel.AppendSignature(nil, b.Args)) {
		t.Error("launches that differ only in a float are planned apart")
	}
}

func TestInPlace(t *testing.T) {
	for _, c := range []struct {
		kernel, args string
		want         bool
	}{{"saxpy", "", true}, {"rotated", "by=0", true}, {"rotated", "by=1", false}, {"blur", "radius=1", false}} {
		l := launch(t, c.kernel, "1000", c.args)
		l.Args.Mems[1] = l.Args.Mems[0]
		if got := l.Kernel.InPlace(l.Args, 0); got != c.want {
			t.Errorf("InPlace of %s with %s is %t", c.kernel, c.args, got)
		}
	}
}

func TestOverwrites(t *testing.T) {
	for args, want := range map[string]string{
		"by=0":        "[false true]",
		"by=1":        "[false false]",
		"by=1,x=1001": "[false true]",
		"by=0,y=1001": "[false false]",
	} {
		l := launch(t, "shifted", "1000", args)
		if got := fmt.Sprint([]bool{l.Kernel.Overwrites(l.Args, 0), l.Kernel.Overwrites(l.Args, 1)}); got != want {
			t.Errorf("with %s, x and y are overwritten: %s, want %s", args, got, want)
		}
	}
}

func TestFloat64IsFound(t *testing.T) {
	for kernel, computes := range map[string]bool{"saxpy": false, "rootOfDouble": true} {
		l := launch(t, kernel, "100", "")
		p := must(plan.NewPlanner(l.Kernel, inspect.Target).Plan(l.Args))(t)
		var want []int
		for _, m := range must(loadKernels())(t).Marks {
			if m.Name() == kernel && computes {
				want = markedLines(m, "float64")
			}
		}
		if got := must(p.Candidates[0].Compile())(t).Float64; computes != (got.File != "") || computes && int(got.Line) != want[0] {
			t.Errorf("%s first computes with float64 at %v, want line %v", kernel, got, want)
		}
	}
}

func TestSoftFloatsAreNotRepeated(t *testing.T) {
	target := inspect.Target
	target.SoftFloats = true
	l := launch(t, "brighten", "16777216", "amount=20")
	if p := must(plan.NewPlanner(l.Kernel, target).Plan(l.Args))(t); len(p.Candidates) == 1 {
		t.Error("a kernel without floats has no tiles")
	}
	l = launch(t, "matmul", "4096x4096", "n=4096")
	for _, c := range must(plan.NewPlanner(l.Kernel, target).Plan(l.Args))(t).Candidates {
		if n := strings.Count(must(c.Compile())(t).Func.String(), " fma "); n != 1 {
			t.Errorf("%v has %d copies of the product", c, n)
		}
	}
}

func TestLengthsShareALaneKernelsVariant(t *testing.T) {
	l := launch(t, "groupStrides", "4096", "in=16777217,out=64,shift=0")
	planner, keys := plan.NewPlanner(l.Kernel, inspect.Target), map[string]bool{}
	for n := range int64(32) {
		l.Args.Mems[0].Len, l.Args.Mems[1].Len, l.Args.Scalars[0] = 64+n*n*n, 1<<24+1+n, uint64(n%8)
		keys[must(planner.Plan(l.Args))(t).Candidates[0].Key] = true
	}
	if len(keys) != 1 {
		t.Errorf("the launches asked for %d variants", len(keys))
	}
}
