package driver

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/shoal/shoal/internal/ir"
)

// ErrBuild is the error for a foreign kernel that does not compile.
var ErrBuild = errors.New("the kernel does not build")

// A Foreign kernel is one that was written in the device's own language.
type Foreign struct {
	Source      string
	Entry       string // "" if the source has only one
	Group       [3]int
	SharedBytes int // for shared memory whose size the source leaves open
}

// Pick returns which of the source's entries f asks for.
func (f Foreign) Pick(entries []Signature) (int, error) {
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	switch i := slices.Index(names, f.Entry); {
	case i >= 0:
		return i, nil
	case len(entries) == 0:
		return 0, fmt.Errorf("%w: the source declares no kernel", ErrBuild)
	case f.Entry == "" && len(entries) == 1:
		return 0, nil
	}
	return 0, fmt.Errorf("%w: the entry %q is not one of %s", ErrBuild, f.Entry, strings.Join(names, ", "))
}

// A ForeignLoader is a Device that takes foreign kernels, in its Target's Language.
type ForeignLoader interface {
	// LoadForeign is Load for a foreign kernel. An error holds the compiler's log.
	LoadForeign(f Foreign) (Code, Signature, error)
}

// A Signature is what a foreign kernel's source says of it.
type Signature struct {
	Name   string
	Params []ForeignParam
}

// A ForeignParam may take memory, a value, or either.
type ForeignParam struct {
	Name, Declared string // its type, in the source's language
	Memory, Value  bool
	ReadOnly       bool

	// Of a value, where they are known:
	Types []*ir.Type // the numbers that it may be
	Size  int64

	Least int64 // bytes of a value, or of memory that is not empty
}

// A ForeignLaunch is the part of a Dispatch that runs a foreign kernel.
type ForeignLaunch struct {
	Groups [3]uint32
	Args   []ForeignArg // one for each of the signature's Params
}

// A ForeignArg is a value if it has bytes, and otherwise memory on the device, which
// may be empty. Memory that is written is the very same range as any that it overlaps.
type ForeignArg struct {
	Value []byte
	Memory
	Written bool
}
