package dynamic

import (
	"fmt"
	"go/token"
	"maps"
	"slices"
	"sync"

	"github.com/shoal/shoal"
)

// A Program is a set of kernels, helpers, types and constants, which make one Go
// package. They may be added in any order, and at any time: a change affects the
// kernels that are compiled after it, and no others.
//
// The zero Program is empty. It is safe for concurrent use, and must not be copied.
type Program struct {
	// AllowNative lets text have PTX, OpenCL C and WGSL bodies, which can do anything
	// that the device can. Set it first, and only for text that you trust.
	AllowNative bool

	mu      sync.Mutex
	sources []*source
	names   map[string]*declared
}

// A Kind is a kind of declaration.
type Kind string

// The kinds.
const (
	KernelFunc Kind = "kernel" // a function under //shoal:kernel
	Func       Kind = "func"   // any other function, or a method
	Type       Kind = "type"
	Const      Kind = "const"
	Var        Kind = "var"
)

// A Decl is one name of a Program.
type Decl struct {
	Name   string // for a method, "Type.Method"
	Kind   Kind
	Pos    token.Position
	Source string // the declaration as it was written
}

// Add adds the declarations in a text, whose errors and faults will give it this
// file name. It is an error if the program has one of their names already. After
// any error the program is unchanged.
//
// Add finds syntax errors. Types are checked by [Program.Compile], when all that a
// kernel uses is there.
func (p *Program) Add(filename, text string) error { return p.add(filename, text, false) }

// Replace is [Program.Add], but each declaration takes the place of any that has its name.
func (p *Program) Replace(filename, text string) error { return p.add(filename, text, true) }

var errTooLong = fmt.Errorf("shoal: %w: a program has at most %d bytes of text", shoal.ErrRange, MaxSource)

func (p *Program) add(filename, text string, replace bool) error {
	if len(text) > MaxSource {
		return errTooLong
	}
	s := newSource(filename, text)
	list, err := declarations(s, p.AllowNative)
	if err != nil || len(list) == 0 && !s.inits {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	added, replaced := map[string]*declared{}, map[*source]int{}
	for _, d := range list {
		old := p.names[d.Name]
		if twin := added[d.Name]; twin != nil {
			return errorAt(d.Pos, "%s is declared already, at %s", d.Name, twin.Pos)
		} else if old != nil && !replace {
			return errorAt(d.Pos, "%s is declared already, at %s; use Replace, or another name", d.Name, old.Pos)
		} else if old != nil {
			replaced[old.source]++
		}
		added[d.Name] = d
	}
	size := len(text)
	for _, s := range p.sources {
		if s.live > replaced[s] {
			size += len(s.text)
		}
	}
	if size > MaxSource {
		return errTooLong
	}
	p.remove(slices.Collect(maps.Keys(added))...)
	// A text of only init stays, so that no kernel reads a variable which that assigns.
	if s.live, p.sources = max(len(list), 1), append(p.sources, s); p.names == nil {
		p.names = map[string]*declared{}
	}
	maps.Copy(p.names, added)
	return nil
}

// Remove removes a declaration, and reports whether there was one.
func (p *Program) Remove(name string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	known := p.names[name] != nil
	p.remove(name)
	return known
}

func (p *Program) remove(names ...string) {
	for _, name := range names {
		if d := p.names[name]; d != nil {
			d.erase()
			delete(p.names, name)
		}
	}
	p.sources = slices.DeleteFunc(p.sources, func(s *source) bool { return s.live == 0 })
}

// Decls lists the declarations in the order of their names.
func (p *Program) Decls() []Decl {
	p.mu.Lock()
	defer p.mu.Unlock()
	var list []Decl
	for _, name := range slices.Sorted(maps.Keys(p.names)) {
		list = append(list, p.names[name].Decl)
	}
	return list
}

// snapshot returns copies of the sources, and the names that they declare.
func (p *Program) snapshot() (sources []*source, names map[string]*declared) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.sources {
		sources = append(sources, &source{name: s.name, text: slices.Clone(s.text), bare: s.bare})
	}
	return sources, maps.Clone(p.names)
}
