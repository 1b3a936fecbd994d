package ptx_test

import (
	"go/ast"
	"regexp"
	"strings"
	"testing"

	"github.com/shoal/shoal/internal/emit/ptx"
	"github.com/shoal/shoal/internal/gen"
	"github.com/shoal/shoal/internal/inspect"
	"github.com/shoal/shoal/internal/plan"
)

var orderingOps = regexp.MustCompile(`\t(?:fence\.(\S+);|((?:atom|ld)\.acquire\.\w+)|(atom|red)\.|(ld)\.relaxed)`)

// moduleOf returns the PTX of a kernel's first variant.
func moduleOf(t *testing.T, pkgs *gen.Packages, kernel, grid string) string {
	l, err := inspect.New(pkgs, inspect.Request{Kernel: kernel, Grid: grid})
	if err != nil {
		t.Fatal(err)
	}
	p, err := plan.NewPlanner(l.Kernel, inspect.Target).Plan(l.Args)
	if err != nil {
		t.Fatal(err)
	}
	v, err := p.Candidates[0].Compile()
	if err != nil {
		t.Fatal(err)
	}
	return ptx.Emit(v.Func, v.GroupSize, 90)
}

func entryOf(t *testing.T, pkgs *gen.Packages, kernel, grid string) string {
	_, entry, _ := strings.Cut(moduleOf(t, pkgs, kernel, grid), ".entry")
	return entry
}

// orderingOf lists its fences and atomics.
func orderingOf(t *testing.T, pkgs *gen.Packages, kernel, grid string) string {
	var ops []string
	for _, m := range orderingOps.FindAllStringSubmatch(entryOf(t, pkgs, kernel, grid), -1) {
		ops = append(ops, strings.Join(m[1:], ""))
	}
	return strings.Join(ops, " ")
}

func TestFencesAreOnlyWhereAProgramCanTell(t *testing.T) {
	t.Parallel()
	pkgs, err := gen.Load(gen.Options{}, "./testdata/ordering")
	if err != nil {
		t.Fatal(err)
	}
	for _, m := range pkgs.Marks {
		_, want, _ := strings.Cut(strings.TrimSpace(m.Decl.Node.(*ast.FuncDecl).Doc.Text()), "ptx: ")
		if got := orderingOf(t, pkgs, m.Name(), "128"); got != want {
			t.Errorf("%s has %q, want %q", m.Name(), got, want)
		}
		// Tiles neither add a fence nor lose one.
		tiled := orderingOf(t, pkgs, m.Name(), "16777216")
		for _, fence := range []string{"sc.cta", "sc.gpu", "acq_rel.cta", "acq_rel.gpu", "acquire"} {
			if strings.Contains(tiled, fence) != strings.Contains(want, fence) {
				t.Errorf("a large launch of %s has %q, and a small one %q", m.Name(), tiled, want)
			}
		}
	}
}

func TestAWaitIsFencedOnce(t *testing.T) {
	t.Parallel()
	pkgs, err := gen.Load(gen.Options{}, "./testdata/ordering")
	if err != nil {
		t.Fatal(err)
	}
	// A label after the fence is the top of the loop.
	once := regexp.MustCompile(`(?s)fence\.sc.*\n\$L\d+:.*\tld\.relaxed`)
	for kernel, want := range map[string]bool{"waitForOne": true, "waitForAny": false} {
		if text := entryOf(t, pkgs, kernel, "128"); once.MatchString(text) != want {
			t.Errorf("%s has a fence before its loop: %v, want %v\n%s", kernel, !want, want, text)
		}
	}
}
