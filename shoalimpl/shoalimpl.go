// Package shoalimpl is what the files written by shoal gen call. Nothing else
// should import it.
//
// Published modules carry generated files, so everything here keeps its meaning
// in every later release.
package shoalimpl

import (
	"reflect"
	"runtime"
	"unsafe"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/internal/core"
	"github.com/shoal/shoal/internal/driver/host"
)

// The versions of generated file that this release runs.
const (
	MinVersion = 1
	MaxVersion = 2 // which added native bodies
)

// EnforceVersion makes a file of version n fail to compile against a release
// that cannot run it:
//
//	const (
//		_ = shoalimpl.EnforceVersion(n - shoalimpl.MinVersion)
//		_ = shoalimpl.EnforceVersion(shoalimpl.MaxVersion - n)
//	)
type EnforceVersion uint

// A File is the IR of a generated file.
type File core.File

// NewFile returns the caller's file. Its IR is parsed, and its manifest of source
// hashes compared with the sources, when one of its functions is first used.
func NewFile(text, manifest string) *File {
	_, path, _, _ := runtime.Caller(1)
	return (*File)(core.NewFile(path, text, manifest))
}

// A Decl is a kernel or a device function of a File.
type Decl core.Decl

// Decl returns the function that has this name in Go, and this entry in f's IR.
// sources lists what it was compiled from.
func (f *File) Decl(name, entry, sources string) *Decl {
	return &Decl{File: (*core.File)(f), Name: name, Entry: entry, Sources: sources}
}

// NewFunc pairs a Go function with its device code and its type arguments.
func NewFunc[F any](d *Decl, fn F, types ...reflect.Type) shoal.Func[F] {
	return shoal.Func[F](core.NewFunc((*core.Decl)(d), fn, types))
}

// NewMethod makes d the device code of the method of R that has this name, for
// generic kernels that are given R. It returns a value so that a variable can call it.
func NewMethod[R any](d *Decl, name string) struct{} {
	core.AddMethod(reflect.TypeFor[R](), name, (*core.Decl)(d))
	return struct{}{}
}

// A Builder is a call whose arguments are being set.
//
// A is a struct: first a field _ [0]*T for each type parameter T of the kernel,
// then a field for each parameter of fCall, with the kernel's own type.
type Builder[A any] struct {
	frame core.Frame
	Args  A
}

// NewCall starts a call of the kernel d. The Run method of *A calls the kernel
// for the go device.
func NewCall[A any, P interface {
	*A
	Run(*Work)
}](d *Decl) *Builder[A] {
	b := new(Builder[A])
	b.frame.Init((*core.Decl)(d), unsafe.Pointer(&b.Args), (*body[A, P])(unsafe.Pointer(&b.Args)))
	return b
}

// body adapts a struct of arguments to host.Body.
type body[A any, P interface {
	*A
	Run(*Work)
}] struct{ args A }

func (b *body[A, P]) Run(w *host.Work) { P(&b.args).Run((*Work)(w)) }

// SetMem sets a slice field of b.Args to a plain slice or a buffer.
func SetMem[A any, S ~[]T, T any, M shoal.Mem[T]](b *Builder[A], field *S, m M) {
	// M is a slice or a pointer, and their sizes differ.
	if unsafe.Sizeof(m) == unsafe.Sizeof(*field) {
		*field = *(*S)(unsafe.Pointer(&m))
		return
	}
	b.frame.BindBuffer(unsafe.Pointer(field), *(**core.Buffer)(unsafe.Pointer(&m)))
}

// SetFunc sets a func field of b.Args. The fields must be set in order.
func SetFunc[A, F any](b *Builder[A], field *F, fn shoal.Func[F]) {
	core.BindFunc(&b.frame, field, core.Func[F](fn))
}

// Call returns the finished call.
func (b *Builder[A]) Call() shoal.Call { return shoal.Call(b.frame.Call()) }
