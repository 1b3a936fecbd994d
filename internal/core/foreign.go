package core

import (
	"fmt"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unsafe"
	"weak"

	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/opt"
	"github.com/shoal/shoal/internal/plan"
	"github.com/shoal/shoal/internal/tune"
)

// A Foreign is a kernel in its device's own language. Each of its calls has a
// program of its own, which lists only what the arguments are.
type Foreign struct {
	driver.Signature
	device  *Device
	code    driver.Code
	group   [3]int
	decl    *Decl
	variant *plan.Variant // which can explain no fault, as the kernel records none
}

// LoadForeign compiles a kernel in the device's Language.
func (d *Device) LoadForeign(f driver.Foreign) (*Foreign, error) {
	if err := d.enter(); err != nil {
		return nil, err
	}
	defer d.calls.Done()
	loader, ok := d.native.(driver.ForeignLoader)
	lanes := 1
	for _, n := range f.Group {
		lanes *= min(max(n, 0), d.Target.MaxGroupSize+1)
	}
	switch {
	case !ok:
		return nil, failf(driver.ErrUnsupported, "%s runs only kernels that are written in Go", d.ID)
	case lanes < 1 || lanes > d.Target.MaxGroupSize:
		return nil, failf(driver.ErrRange, "a group of %v: %s takes from 1 to %d lanes", f.Group, d.ID, d.Target.MaxGroupSize)
	case f.SharedBytes < 0 || f.SharedBytes > d.Target.SharedBytes:
		return nil, failf(driver.ErrRange, "%d bytes of shared memory: %s allows %d", f.SharedBytes, d.ID, d.Target.SharedBytes)
	case strings.Contains(f.Source+f.Entry, "\x00"):
		return nil, failf(driver.ErrBuild, "its source holds a zero byte, and must be text")
	}
	loaded, signature, err := loader.LoadForeign(f)
	if err != nil {
		return nil, d.fromDriver(err)
	}
	unload := unloader(d.self, loaded)
	k := &Foreign{signature, d, loaded, f.Group, &Decl{Name: signature.Name}, &plan.Variant{GroupSize: lanes}}
	k.decl.life = &lifetime{release: func([]*Device) { unload() }}
	runtime.AddCleanup(k, func(unload func()) { go unload() }, unload)
	return k, nil
}

// unloader keeps neither the kernel nor the device alive.
func unloader(device weak.Pointer[Device], loaded driver.Code) func() {
	return sync.OnceFunc(func() {
		if d := device.Value(); d != nil && d.enter() == nil { // or closing it has
			defer d.calls.Done()
			d.unload(code{Code: loaded})
		}
	})
}

// Close refuses further launches, and releases the code once those issued are done.
func (k *Foreign) Close() { k.decl.life.close() }

// A foreignCall is the part of a program that runs a foreign kernel.
type foreignCall struct {
	*Foreign
	values [][]byte // by parameter; nil for memory
}

// A ForeignArg is an argument, and what the caller says that the kernel does to it.
type ForeignArg struct {
	Value  any
	Access Access
}

// Call binds the kernel to an argument for each parameter.
func (k *Foreign) Call(args []ForeignArg) (Call, error) {
	if err := k.decl.life.check(k.Name); err != nil {
		return Call{}, err
	}
	if len(args) != len(k.Params) {
		var declared []string
		for _, p := range k.Params {
			declared = append(declared, p.Name+" "+p.Declared)
		}
		return Call{}, failf(ErrArgument, "%s takes %d (%s), and was given %d", k.Name, len(k.Params), strings.Join(declared, ", "), len(args))
	}
	const slot = unsafe.Sizeof(sliceHeader{})
	taken := make([]Arg, len(args))
	f := newLooseFrame(k.decl, slot*uintptr(len(args)), taken)
	p := &program{decls: []*Decl{k.decl}, foreign: &foreignCall{k, make([][]byte, len(args))}}
	var mems []opt.Memory
	for i, param := range k.Params {
		m, err := takeMemory(&taken[i], args[i], param)
		if m.Elem != nil {
			f.set(uintptr(i)*slot, taken[i])
			mems, p.mems = append(mems, m), append(p.mems, memField{m, uintptr(i) * slot, param.Name})
		} else if err == nil {
			p.foreign.values[i], err = takeValue(args[i], param)
		}
		if err != nil {
			return Call{}, failf(ErrArgument, "%s takes %s %s: %w", k.Name, param.Name, param.Declared, err)
		}
	}
	p.kernel, f.loose.program = plan.Opaque(k.Name, k.group, mems), p
	return f.Call(), nil
}

// takeMemory returns no Elem if the argument is not a buffer, a slice or a pointer.
func takeMemory(taken *Arg, arg ForeignArg, param driver.ForeignParam) (m opt.Memory, err error) {
	b, elem := BufferOf(arg.Value)
	*taken, m.Kind = Arg{IsBuffer: elem != nil, Buffer: b, Value: reflect.ValueOf(arg.Value)}, opt.Slice
	switch kind := taken.Value.Kind(); {
	case elem != nil:
	case kind == reflect.Slice:
		elem = taken.Value.Type().Elem()
	case kind == reflect.Pointer:
		elem, m.Kind = taken.Value.Type().Elem(), opt.Pointer
	default:
		return m, nil
	}
	t, err := TypeOf(elem)
	switch {
	case !param.Memory:
		return m, fmt.Errorf("it was given %T, and takes a value", arg.Value)
	case err != nil || t.HasPointers:
		return m, fmt.Errorf("it was given %T, whose elements cannot be sent to a device", arg.Value)
	}
	m.Elem, m.Read, m.Written = t, arg.Access != WriteOnly || param.ReadOnly, arg.Access != ReadOnly && !param.ReadOnly
	return m, nil
}

func takeValue(arg ForeignArg, param driver.ForeignParam) ([]byte, error) {
	v := reflect.ValueOf(arg.Value)
	if !param.Value || !v.IsValid() || arg.Access != ReadWrite {
		return nil, fmt.Errorf("it was given %T, and not a buffer, a slice or a pointer", arg.Value)
	}
	given, err := TypeOf(v.Type())
	if err != nil || given.HasPointers || given.Size == 0 {
		return nil, fmt.Errorf("it was given %T, which cannot be sent to a device", arg.Value)
	}
	if len(param.Types) > 0 && !slices.Contains(param.Types, given) {
		for _, t := range param.Types {
			if converted, ok := ConvertNumber(v, t); ok {
				return valueBytes(converted), nil
			}
		}
		return nil, fmt.Errorf("it cannot hold the %T %[1]v", arg.Value)
	}
	if param.Size > 0 && given.Size != param.Size || given.Size < param.Least {
		return nil, fmt.Errorf("it has %d bytes, and was given %T, which has %d", max(param.Size, param.Least), arg.Value, given.Size)
	}
	return valueBytes(v), nil
}

func valueBytes(v reflect.Value) []byte {
	p := reflect.New(v.Type())
	p.Elem().Set(v)
	return unsafe.Slice((*byte)(p.UnsafePointer()), v.Type().Size())
}

func (c *foreignCall) checkDevice(d *Device) error {
	if c != nil && c.device != d {
		return failf(ErrWrongDevice, "%s was loaded on another Device (%s)", c.Name, c.device.ID)
	}
	return nil
}

// groups rounds a grid up to whole groups.
func (c *foreignCall) groups(grid [3]int64) (groups [3]uint32, err error) {
	for axis, n := range grid {
		if n = (n-1)/int64(c.group[axis]) + 1; n > math.MaxInt32 {
			return groups, failf(driver.ErrRange, "%s: the grid %v has too many groups", c.Name, grid)
		}
		groups[axis] = uint32(n)
	}
	return groups, nil
}

func (c *foreignCall) choose(l *launch, params []uint64) (tune.Choice[code], error) {
	_, err := c.groups(l.args.Grid)
	return tune.Choice[code]{Code: code{c.code, true}, Variant: c.variant, Params: params[:0], Work: float64(l.cells), Settled: true}, err
}

// describe returns what a driver needs of l, or nil if its kernel is not foreign.
func (c *foreignCall) describe(l *launch) *driver.ForeignLaunch {
	if c == nil {
		return nil
	}
	described := &driver.ForeignLaunch{Args: make([]driver.ForeignArg, len(c.values))}
	described.Groups, _ = c.groups(l.args.Grid) // choose has passed it
	next := 0
	for i, value := range c.values {
		if described.Args[i].Value = value; value == nil {
			described.Args[i].Memory, described.Args[i].Written = l.mems[next].at, l.program.mems[next].Written
			next++
		}
	}
	return described
}
