package shoalvet_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/shoal/shoal/shoalvet"
	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"
)

func analyze(patterns ...string) []*checker.Action {
	pkgs, err := packages.Load(&packages.Config{Mode: packages.LoadSyntax}, patterns...)
	if err != nil {
		panic(err)
	}
	graph, err := checker.Analyze([]*analysis.Analyzer{shoalvet.Analyzer}, pkgs, nil)
	if err != nil {
		panic(err)
	}
	return graph.Roots
}

func TestReportsWhatCommentsQuote(t *testing.T) {
	for _, action := range analyze("./testdata/mistakes", "./testdata/refused", "./testdata/stale") {
		if action.Err != nil {
			t.Fatal(action.Err)
		}
		fset, wanted := action.Package.Fset, map[int]string{}
		for _, group := range action.Package.Syntax[0].Comments {
			for _, c := range group.List {
				if _, want, ok := strings.Cut(c.Text, "// want: "); ok {
					wanted[fset.Position(c.Pos()).Line] = want
				}
			}
		}
		if len(wanted) == 0 {
			t.Errorf("%s wants nothing", action.Package)
		}
		for _, d := range action.Diagnostics {
			at := fset.Position(d.Pos)
			if want := wanted[at.Line]; want == "" || !strings.Contains(d.Message, want) {
				t.Errorf("%s: got %q, want %q", at, d.Message, want)
			}
			delete(wanted, at.Line)
		}
		for line, want := range wanted {
			t.Errorf("%s, line %d: got nothing, want %q", action.Package, line, want)
		}
	}
}

// A linter adds Analyzer to those that it gives its driver.
func Example() {
	pkgs, err := packages.Load(&packages.Config{Mode: packages.LoadSyntax}, "./testdata/stale")
	if err != nil {
		panic(err)
	}
	graph, err := checker.Analyze([]*analysis.Analyzer{shoalvet.Analyzer}, pkgs, nil)
	if err != nil {
		panic(err)
	}
	for _, d := range graph.Roots[0].Diagnostics {
		fmt.Println(d.Message)
	}
	// Output: shoal_gen.go is out of date; run go generate
}
