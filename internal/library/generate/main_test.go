package main

import (
	"go/token"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/library"
)

// The standard packages' text depends on the Go release, so only math32's is
// compared. But the library must have every function that this release has.
func TestLibraryIsCurrent(t *testing.T) {
	files, err := compile(library.Packages...)
	if err != nil {
		t.Fatal(err)
	}
	committed, err := os.ReadFile("../math32.ir")
	if err != nil || strings.ReplaceAll(string(committed), "\r", "") != files["math32.ir"] {
		t.Errorf("math32.ir is out of date (%v); run go generate ./internal/library", err)
	}
	var queue []string
	for _, text := range files {
		for line := range strings.Lines(text) {
			if name := strings.Trim(line, "= \n"); line == library.Heading(name)+"\n" && token.IsExported(path.Ext(name)[1:]) {
				queue = append(queue, name)
			}
		}
	}
	seen := map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		name := queue[0]
		if seen[name] || isIntrinsic(name) {
			continue
		}
		m, err := library.Func(name)
		if m == nil || ir.Verify(m) != nil {
			t.Fatalf("%s is missing or damaged: %v", name, err)
		}
		for _, f := range m.Funcs {
			seen[f.Name] = true
			for in := range f.Body.All() {
				if in.Op == ir.OpCall {
					queue = append(queue, in.Str)
				}
			}
		}
	}
	if m, err := library.Func("math.Si"); m != nil || err != nil {
		t.Errorf("an unknown name gave %v, %v", m, err)
	}
}
