// Package library holds the IR of the packages that generated files call by
// name, so that a newer Shoal improves the maths of kernels generated before it.
//
// The files named for standard packages are compiled from Go's own source, and
// are under the licence in LICENSE.go.txt.
package library

//go:generate go run ./generate

import (
	_ "embed"
	"fmt"
	"strings"
	"sync"

	"github.com/shoal/shoal/internal/ir"
)

const math32Path = "github.com/shoal/shoal/math32"

// Packages lists the import paths of the library's packages.
var Packages = []string{"math", "math/bits", "math/cmplx", math32Path}

// Each text is a sequence of modules, each under the Heading of its function.
var (
	//go:embed math.ir
	mathText string
	//go:embed bits.ir
	bitsText string
	//go:embed cmplx.ir
	cmplxText string
	//go:embed math32.ir
	math32Text string
)

const headingStart = "== "

// Heading returns the text that stands before the named function's module.
func Heading(name string) string { return headingStart + name + " ==" }

var parsed sync.Map // name → *ir.Module

// Func returns a module that holds the function with this full name, or nil if
// the library has none. What it calls is in the same module, or else in the
// library. The module is shared, and must not be changed.
func Func(name string) (*ir.Module, error) {
	if m, ok := parsed.Load(name); ok {
		return m.(*ir.Module), nil
	}
	m, err := find(name)
	if m == nil {
		return nil, err // not remembered, since a damaged kernel may ask for any name
	}
	first, _ := parsed.LoadOrStore(name, m)
	return first.(*ir.Module), nil
}

func find(name string) (*ir.Module, error) {
	for _, text := range []string{math32Text, bitsText, mathText, cmplxText} {
		if _, rest, ok := strings.Cut(text, Heading(name)); ok {
			section, _, _ := strings.Cut(rest, "\n"+headingStart)
			m, err := ir.Parse(strings.TrimSpace(strings.ReplaceAll(section, "\r", "")) + "\n")
			if err != nil {
				return nil, fmt.Errorf("library function %s: %w", name, err)
			}
			return m, nil
		}
	}
	return nil, nil
}
