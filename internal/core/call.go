package core

import (
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/shoal/shoal/internal/driver/host"
	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/stale"
)

// A File is a generated file.
type File struct {
	path   string // where it was compiled
	decls  string // for package stale
	module func() (*ir.Module, error)
}

// NewFile returns a file whose IR is parsed when it is first needed.
func NewFile(path, text, decls string) *File {
	return &File{path, decls, sync.OnceValues(func() (*ir.Module, error) { return ir.Parse(text) })}
}

// A Decl is a kernel or a device function of a generated file.
type Decl struct {
	File    *File
	Name    string // in Go
	Entry   string // in the IR
	Sources string // for package stale

	// Of a kernel that was made at run time:
	params []reflect.StructField // names and offsets
	life   *lifetime

	checked  sync.Once
	staleErr error
	lines    *stale.Lines

	mu       sync.Mutex
	funcs    []*funcInstance
	programs atomic.Pointer[[]*program] // replaced under mu

	layout atomic.Pointer[frameLayout] // of its first frame
}

func (d *Decl) checkSources() error {
	d.checked.Do(func() { d.lines, d.staleErr = stale.Check(d.File.path, d.File.decls, d.Sources) })
	return d.staleErr
}

// A funcInstance is a device function with its type arguments. There is one for
// each such pair, so pointers compare them.
type funcInstance struct {
	decl  *Decl
	types []reflect.Type
}

// A Func is a Go function with its device code.
type Func[F any] struct {
	fn       F
	instance *funcInstance
}

// NewFunc pairs fn with the device function d, instantiated with types.
func NewFunc[F any](d *Decl, fn F, types []reflect.Type) Func[F] {
	d.mu.Lock()
	defer d.mu.Unlock()
	i := slices.IndexFunc(d.funcs, func(f *funcInstance) bool { return slices.Equal(f.types, types) })
	if i < 0 {
		i = len(d.funcs)
		d.funcs = append(d.funcs, &funcInstance{d, slices.Clone(types)})
	}
	return Func[F]{fn, d.funcs[i]}
}

// Go returns the Go function.
func (f Func[F]) Go() F { return f.fn }

// A Call is a kernel with its arguments. It never changes.
type Call struct{ frame *Frame }

// A Frame describes a struct of arguments: first a blank [0]*T for each type
// argument T, then a field for each parameter of fCall. A slice field for which
// the caller gave a buffer is nil, and the buffer is listed here.
type Frame struct {
	decl    *Decl
	args    unsafe.Pointer
	body    host.Body  // a typed pointer to the same struct
	loose   *looseArgs // if there is no such struct
	buffers []boundBuffer
	funcs   []*funcInstance

	// Most calls then need no allocation beyond the frame's own.
	bufferSpace [4]boundBuffer
	funcSpace   [1]*funcInstance
}

type boundBuffer struct {
	offset uintptr // of its field
	buffer *Buffer
}

// Init makes f describe the struct at args, which body also points to.
func (f *Frame) Init(d *Decl, args unsafe.Pointer, body host.Body) {
	f.decl, f.args, f.body = d, args, body
	f.buffers, f.funcs = f.bufferSpace[:0], f.funcSpace[:0]
}

// BindBuffer gives b for the slice field at this address.
func (f *Frame) BindBuffer(field unsafe.Pointer, b *Buffer) {
	if len(f.buffers) == cap(f.buffers) {
		f.buffers = slices.Grow(f.buffers, 4*len(f.buffers))
	}
	f.buffers = append(f.buffers, boundBuffer{uintptr(field) - uintptr(f.args), b})
}

// BindFunc gives fn for the next func field.
func BindFunc[F any](f *Frame, field *F, fn Func[F]) {
	*field = fn.fn
	f.funcs = append(f.funcs, fn.instance)
}

// Call returns the finished call.
func (f *Frame) Call() Call {
	f.bindViews()
	return Call{f}
}
