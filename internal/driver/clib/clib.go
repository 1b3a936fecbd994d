//go:build !shoal_nogpu && (linux || darwin || windows) && !android && !ios && (amd64 || arm64)

package clib

import (
	"fmt"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
)

// A Library is the functions that a program needs from one file.
type Library struct{ funcs []*Func }

// A Func is a C function whose parameters and result are integers or pointers.
type Func struct {
	Name string
	addr uintptr
}

// Declare adds a function, which may be called once Load has succeeded.
func (l *Library) Declare(name string) *Func {
	f := &Func{Name: name}
	l.funcs = append(l.funcs, f)
	return f
}

// Load opens a file from the system's own folders, for the life of the process.
func (l *Library) Load(file string) error {
	handle, err := open(file)
	if err != nil {
		return err
	}
	for _, f := range l.funcs {
		if f.addr, err = lookUp(handle, f.Name); err != nil {
			return fmt.Errorf("%s is too old: it lacks %s", file, f.Name)
		}
	}
	return nil
}

// Call calls f. A pointer that is converted in the argument list stays valid until
// it returns.
//
//go:uintptrescapes
func (f *Func) Call(args ...uintptr) uintptr {
	result, _, _ := purego.SyscallN(f.addr, args...)
	return result
}

var argumentLists = sync.Pool{New: func() any { return new([]uintptr) }}

// Invoke is Call without its allocation. What the arguments point to must be in the
// heap, and stay reachable.
func (f *Func) Invoke(args ...uintptr) uintptr {
	list := argumentLists.Get().(*[]uintptr)
	defer argumentLists.Put(list)
	*list = append((*list)[:0], args...)
	return f.Call(*list...)
}

// Bind makes *fn call f, whose parameters or result may then be floats.
func (f *Func) Bind(fn any) { purego.RegisterFunc(fn, f.addr) }

// String copies a C string.
func String(p unsafe.Pointer) string {
	var text []byte
	for ; *(*byte)(p) != 0; p = unsafe.Add(p, 1) {
		text = append(text, *(*byte)(p))
	}
	return string(text)
}
