package core

import (
	"reflect"
	"slices"
	"sync"
	"unsafe"
	"weak"

	"github.com/shoal/shoal/internal/ir"
)

// BufferOf returns the handle in a *shoal.Buffer and the type of its elements, or
// a nil type for any other value. Package shoal sets it.
var BufferOf func(v any) (*Buffer, reflect.Type)

// DeviceOf returns what a *shoal.Device wraps. Package shoal sets it.
var DeviceOf func(dev any) *Device

// TypeOf returns the IR's form of a Go type.
func TypeOf(t reflect.Type) (*ir.Type, error) { return typeOf(t, nil) }

// An Arg is an argument that has been checked against its parameter.
type Arg struct {
	IsBuffer bool
	Buffer   *Buffer
	Value    reflect.Value // otherwise; the zero Value stands for nil
}

// A Dynamic is a kernel that was made at run time, and has no Go function.
type Dynamic struct {
	decl  *Decl
	types []*ir.Type
	size  uintptr // of all its arguments
}

// NewDynamic links the entry of a verified module, whose parameters have these
// names and types. Destinations count as the first.
func NewDynamic(name string, module *ir.Module, entry string, names []string, types []*ir.Type) (*Dynamic, error) {
	d := &Decl{File: &File{module: func() (*ir.Module, error) { return module, nil }}, Name: name, Entry: entry}
	d.checked.Do(func() {}) // it has no sources to fall behind
	k := &Dynamic{decl: d, types: types}
	for i, t := range types {
		d.params = append(d.params, reflect.StructField{Name: names[i], Offset: k.size})
		k.size += wholeWords(uintptr(t.Size))
	}
	d.life = &lifetime{release: d.forget}
	_, err := (&Frame{decl: d}).program(dialect{})
	return k, err
}

func wholeWords(bytes uintptr) uintptr { return (bytes + 7) &^ 7 }

// Call binds the kernel to an argument for each parameter, and keeps args.
func (k *Dynamic) Call(args []Arg) (Call, error) {
	if err := k.decl.life.check(k.decl.Name); err != nil {
		return Call{}, err
	}
	f := newLooseFrame(k.decl, k.size, args)
	for i, arg := range args {
		offset := k.decl.params[i].Offset
		if f.set(offset, arg); arg.Value.IsValid() && k.types[i].HasPointers {
			f.loose.views.list(arg.Value.Type(), offset)
		}
	}
	return f.Call(), nil
}

// Close refuses further launches, and releases the code once those issued are done.
func (k *Dynamic) Close() { k.decl.life.close() }

// looseArgs are those of a frame that has no Go type. They lie in plain words,
// since a type made with reflect could never be collected.
type looseArgs struct {
	keep    []Arg // what the words point to
	views   frameLayout
	program *program // of a foreign kernel
}

func newLooseFrame(d *Decl, size uintptr, args []Arg) *Frame {
	f := &Frame{loose: &looseArgs{keep: args}}
	f.Init(d, unsafe.Pointer(&make([]uint64, size/8+1)[0]), nil)
	return f
}

func (f *Frame) set(offset uintptr, arg Arg) {
	if field := unsafe.Add(f.args, offset); arg.IsBuffer {
		f.BindBuffer(field, arg.Buffer)
	} else if arg.Value.IsValid() {
		reflect.NewAt(arg.Value.Type(), field).Elem().Set(arg.Value)
	}
}

// forget has devices unload the kernel's code.
func (d *Decl) forget(devices []*Device) {
	for _, p := range *d.programs.Load() {
		if p.linked.Do(func() { p.err = ErrClosed }); p.err == nil {
			for _, device := range devices {
				device.tuner.Forget(p.kernel.ID)
			}
		}
	}
}

// A lifetime releases a kernel's code once the kernel is closed and no op that is
// bound to it is left. A pipeline gives its ops up as it closes. If it is forgotten
// instead, the code is released only when the kernel is collected.
type lifetime struct {
	release func(devices []*Device)

	mu      sync.Mutex
	closed  bool
	ops     int
	devices []weak.Pointer[Device] // that ops have been bound on
}

func (l *lifetime) check(name string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return failf(ErrClosed, "the kernel %s", name)
	}
	return nil
}

// claim keeps a kernel's code until o is recycled. Generated kernels last for ever.
func (d *Device) claim(o *op, p *program) error {
	decl := p.decls[0]
	l := decl.life
	if err := p.foreign.checkDevice(d); l == nil || err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return failf(ErrClosed, "the kernel %s", decl.Name)
	}
	l.ops, o.claimed = l.ops+1, l
	if !slices.Contains(l.devices, d.self) {
		l.devices = append(slices.DeleteFunc(l.devices, func(w weak.Pointer[Device]) bool { return w.Value() == nil }), d.self)
	}
	return nil
}

// unclaim undoes claim. A device may be locked.
func (l *lifetime) unclaim() {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ops--; l.ops == 0 && l.closed {
		go l.end()
	}
}

// claims are those of a pipeline's ops.
type claims []*lifetime

func (c claims) end() {
	for _, l := range c {
		l.unclaim()
	}
}

func (l *lifetime) close() {
	l.mu.Lock()
	unused := !l.closed && l.ops == 0
	l.closed = true
	l.mu.Unlock()
	if unused {
		l.end()
	}
}

// end is called once, when nothing can change l any more.
func (l *lifetime) end() {
	var devices []*Device
	for _, w := range l.devices {
		if d := w.Value(); d != nil {
			devices = append(devices, d)
		}
	}
	l.release(devices)
}
