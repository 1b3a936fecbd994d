// Package driver is the interface between Shoal and a back end.
//
// A driver allocates memory, loads code and runs commands in order. All else
// (ordering between streams, lifetimes, pooling, staging, tuning, faults and
// cancellation) is written once, in package core.
package driver

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"
	"unsafe"

	"github.com/shoal/shoal/internal/plan"
)

// The errors that a driver wraps. After ErrDeviceLost, a device is only closed.
var (
	ErrNoDevice    = errors.New("no such device")
	ErrUnsupported = errors.New("unsupported")
	ErrRange       = errors.New("out of range")
	ErrOutOfMemory = errors.New("out of memory")
	ErrDeviceLost  = errors.New("device lost")
)

// A Driver is a back end.
type Driver interface {
	// Devices lists at least one device, fastest first, or says why there is none.
	Devices() ([]Info, error)
	// Open opens the index'th of them. If exact is set, no multiply may be fused
	// with an add.
	Open(index int, exact bool) (Device, error)
}

// Info describes a device.
type Info struct {
	Name   string
	Memory int64 // in bytes
	GPU    bool
	Note   string // how the device departs from what its back end's name suggests

	// Software devices are a GPU interface on the host's processor. They are opened
	// only by name.
	Software bool
	// Unstoppable devices may run a kernel to its end before an urgent stream's copy.
	Unstoppable bool
	// SeesCancel devices' kernels watch ir.RecordCancel, and need no urgent stream.
	SeesCancel bool
	// CopiesHeap devices copy to and from any of the Go heap, pinned or not.
	CopiesHeap bool
	// LooseFloats devices follow IEEE 754 only if they are opened as exact.
	LooseFloats bool
	// NoFloat64 devices refuse kernels that compute with it.
	NoFloat64 bool

	// Unified devices address the Go heap, return zeroed memory from Alloc, and
	// finish each command before its method returns.
	Unified bool
	// RunsGo devices run kernels as their own Go functions, and interpret those that have none.
	RunsGo bool

	Target plan.Target
}

// A Device is safe for concurrent use. Everything made from it is released
// before it is closed, and only when no command uses it.
type Device interface {
	// Alloc returns size > 0 bytes, aligned for any type.
	Alloc(size int64, kind Kind) (Memory, error)
	// Pin makes whole pages of the Go heap into memory of kind Pinned.
	Pin(pages []byte) (Memory, error)
	// Free releases what Alloc or Pin returned.
	Free(m Memory, kind Kind) error
	// Import checks memory that was allocated elsewhere, and completes m.
	Import(m Memory) (Memory, error)

	// Load compiles a variant. The code lives until Unload, or as long as the device.
	Load(v *plan.Variant) (Code, error)
	// Unload releases code that no command uses.
	Unload(c Code) error

	// NewStream returns a stream. An urgent one makes its copies even while other
	// streams' kernels fill the device.
	NewStream(urgent bool) (Stream, error)
	// NewMarker returns a marker, which supports Since if it is timed.
	NewMarker(timed bool) (Marker, error)

	// Control calls f where it may use the back end's own API, and waits for the
	// work that it puts on the stream.
	Control(f func(context, stream uintptr)) error

	Close() error
}

// A Kind says where memory is.
type Kind uint8

// The kinds.
const (
	OnDevice Kind = iota
	Mapped        // on the host; kernels and copies can address it
	Pinned        // in the Go heap; copies can address it
	Watched       // as OnDevice, and a running kernel sees what an urgent stream copies there
)

// Memory is a range of bytes.
type Memory struct {
	Addr uint64 // for the device
	Size int64
	Host unsafe.Pointer // for the host, unless it is OnDevice and the device is not Unified

	// Handle names the allocation where the back end has no addresses. Addr is then
	// made up, and its bits below OffsetBits count from the allocation's start.
	Handle uintptr
}

// OffsetBits bounds the size of an allocation that has a Handle.
const OffsetBits = 40

// Offset returns where m starts in the allocation that its Handle names.
func (m Memory) Offset() uint64 { return m.Addr & (1<<OffsetBits - 1) }

// HostMemory describes n bytes of the Go heap.
func HostMemory(p unsafe.Pointer, n int64) Memory {
	return Memory{Addr: uint64(uintptr(p)), Size: n, Host: p}
}

// Slice returns the n bytes at off.
func (m Memory) Slice(off, n int64) Memory {
	if n == 0 {
		return Memory{} // a pointer must not point past its object
	}
	m.Addr, m.Size = m.Addr+uint64(off), n
	if m.Host != nil {
		m.Host = unsafe.Add(m.Host, off)
	}
	return m
}

// Bytes returns memory that the host can address.
func (m Memory) Bytes() []byte { return unsafe.Slice((*byte)(m.Host), m.Size) }

// Overlaps reports whether two ranges of one address space share a byte.
func (m Memory) Overlaps(o Memory) bool {
	return max(m.Addr, o.Addr) < min(m.Addr+uint64(m.Size), o.Addr+uint64(o.Size))
}

// Contains reports whether all of o lies in m.
func (m Memory) Contains(o Memory) bool {
	return m.Addr <= o.Addr && o.Addr+uint64(o.Size) <= m.Addr+uint64(m.Size)
}

// Joined sorts ranges of one address space, and joins those that overlap.
func Joined(ranges []Memory) []Memory {
	slices.SortFunc(ranges, func(a, b Memory) int { return cmp.Compare(a.Addr, b.Addr) })
	out := ranges[:0]
	for _, m := range ranges {
		if n := len(out); n > 0 && out[n-1].Overlaps(m) {
			out[n-1].Size = max(out[n-1].Size, int64(m.Addr-out[n-1].Addr)+m.Size)
		} else {
			out = append(out, m)
		}
	}
	return out
}

// Code is a loaded variant.
type Code any

// A Dispatch is one run of a kernel. The stream keeps none of it.
type Dispatch struct {
	Code      Code
	Groups    [2]uint32
	GroupSize int
	Params    []uint64
	Memories  []Memory // all that Params point to

	// Foreign takes the place of all those but Code, if that is from LoadForeign.
	Foreign *ForeignLaunch

	// Context is for a Unified device, which stops the kernel and returns its error.
	Context context.Context
}

// A Stream runs commands in order. One goroutine at a time adds commands, while
// any may call Idle. No command is given empty memory.
type Stream interface {
	// Copy copies between ranges of one size that do not overlap.
	Copy(dst, src Memory) error
	// Fill repeats a pattern of 1, 2 or 4 bytes, to whose size m is aligned.
	Fill(m Memory, pattern []byte) error
	Dispatch(d *Dispatch) error
	// Mark moves m to the present end of the stream.
	Mark(m Marker) error

	// Idle reports whether every command has finished.
	Idle() (bool, error)
	// Wait blocks until every command has finished.
	Wait() error
	Close() error
}

// A Marker is a place in a stream.
type Marker interface {
	// Reached reports whether the commands before the marker have finished.
	Reached() (bool, error)
	// Since returns the device's time for the one dispatch between two markers that
	// it has reached.
	Since(start Marker) (time.Duration, error)
	Close() error
}
