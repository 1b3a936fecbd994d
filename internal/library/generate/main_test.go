package main

import (
	"go/token"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/library"
	"github.com/shoal/shoal/internal/opt"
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
	for _, text := range files {
		for line := range strings.Lines(text) {
			if name := strings.Trim(line, "= \n"); line == library.Heading(name)+"\n" && token.IsExported(path.Ext(name)[1:]) {
				checkLinks(t, name)
			}
		}
	}
	if m, err := library.Func("math.Si"); m != nil || err != nil {
		t.Errorf("an unknown name gave %v, %v", m, err)
	}
}

// checkLinks inlines a function of the library as if it were a kernel.
func checkLinks(t *testing.T, name string) {
	m, err := library.Func(name)
	if m == nil || ir.Verify(m) != nil {
		t.Fatalf("%s is missing or damaged: %v", name, err)
	}
	if _, err := opt.Link(opt.Source{Module: m, Entry: name}, opt.LinkOptions{Library: library.Func}); err != nil {
		t.Errorf("%s: %v", name, err)
	}
}
