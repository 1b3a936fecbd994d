package conformance

import (
	"bytes"
	"reflect"
	"unsafe"

	"github.com/shoal/shoal"
)

// A Case is a launch whose threads do not race, and the plain Go that gives
// its answer.
type Case struct {
	Grid shoal.Dim
	// Go is the kernel, or a stand-in for one that a plain loop cannot call. It
	// takes a shoal.Thread and then the arguments that Call binds.
	Go any
	// Call builds the launch. It passes each argument, in order, through one of
	// Dest, DestOver, In, InOut and Value.
	Call func(*Args) shoal.Call
	// Skew moves the n'th buffer n×Skew elements off its alignment.
	Skew int

	// Fuses says that the kernel has products that a device may fuse. Without
	// Exact its answer is then Fused's, or if that is nil, whatever the first
	// variant of the first compiling device gives.
	Fuses bool
	Fused any
	// Within is the error allowed to floats, for functions with an error bound.
	Within Tolerance
	// Compiled leaves out the devices that run gc's code, for results that the
	// Go specification leaves open and Shoal does not.
	Compiled bool
	// Only, if positive, runs just the variant with this index modulo their number.
	Only int
	// Sharp says that the answer turns on the last bit of a float. A device whose
	// floats are not IEEE's is held to it only with Exact, as it is for extreme inputs.
	Sharp bool
}

// Args binds a case's arguments to one device.
type Args struct {
	dev     *shoal.Device // nil while only the arguments' values are wanted
	grid    shoal.Dim
	skew    int
	dests   []*region
	params  []param
	regions []*region
	err     error
}

// A param is a kernel's argument: a value, or a region as a slice.
type param struct {
	value  reflect.Value
	region *region
}

// A region is one argument's memory, with a margin on each side.
type region struct {
	elem     reflect.Type
	initial  []byte // the argument's bytes before the launch
	before   int    // the bytes of margin before it
	writable bool

	view     any // the *shoal.Buffer that the kernel gets
	download func() ([]byte, error)
	close    func() error
}

const (
	// margin elements of any type keep an argument aligned for vector accesses.
	margin = 64
	// filler is each byte of the margins and of a new destination.
	filler = 0xA5
)

// Dest binds a destination with one element for each cell.
func Dest[T any](a *Args) *shoal.Buffer[T] {
	return DestOver(a, filled[T](a.grid.X*a.grid.Y*a.grid.Z))
}

// DestOver binds s as a destination. It is the same memory as any other
// argument made from s.
func DestOver[T any](a *Args, s []T) *shoal.Buffer[T] {
	r, view := bind(a, s)
	r.writable = true
	a.dests = append(a.dests, r)
	return view
}

// In binds a copy of s, which the kernel must not change even if it faults.
func In[T any](a *Args, s []T) *shoal.Buffer[T] {
	r, view := bind(a, s)
	a.params = append(a.params, param{region: r})
	return view
}

// InOut binds a copy of s, which the kernel may change.
func InOut[T any](a *Args, s []T) *shoal.Buffer[T] {
	view := In(a, s)
	a.params[len(a.params)-1].region.writable = true
	return view
}

// Value binds an argument that is no buffer. The kernel must not write through it.
func Value[T any](a *Args, v T) T {
	a.params = append(a.params, param{value: reflect.ValueOf(&v).Elem()})
	return v
}

// bind returns the region that holds s, uploading it the first time.
func bind[T any](a *Args, s []T) (*region, *shoal.Buffer[T]) {
	data := asBytes(s)
	for _, r := range a.regions {
		if len(data) > 0 && len(data) == len(r.initial) && &data[0] == &r.initial[0] {
			return r, r.view.(*shoal.Buffer[T])
		}
	}
	elem := reflect.TypeFor[T]()
	start := margin + a.skew*(len(a.regions)+1)
	r := &region{elem: elem, initial: data, before: start * int(elem.Size()), view: (*shoal.Buffer[T])(nil)}
	a.regions = append(a.regions, r)
	if a.dev == nil || a.err != nil {
		return r, nil
	}

	padded := filled[T](start + len(s) + margin)
	copy(padded[start:], s)
	whole, err := shoal.Upload(a.dev, padded)
	if err != nil {
		a.err = err
		return r, nil
	}
	r.close = whole.Close
	r.download = func() ([]byte, error) {
		err := whole.Read(0, padded)
		return asBytes(padded), err
	}
	view, err := whole.Slice(start, start+len(s))
	r.view, a.err = view, err
	return r, view
}

func (a *Args) release() {
	for _, r := range a.regions {
		if r.close != nil {
			r.close()
		}
	}
}

func filled[T any](n int) []T {
	s := make([]T, n)
	data := asBytes(s)
	copy(data, bytes.Repeat([]byte{filler}, len(data)))
	return s
}

func asBytes[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(reflect.TypeFor[T]().Size()))
}
