//go:build !shoal_nogpu && (linux || darwin || windows) && !android && !ios && (amd64 || arm64)

package opencl

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"unsafe"

	"github.com/shoal/shoal/internal/driver"
)

type device struct {
	model
	context uintptr
	piece   int64  // maxPiece, except in tests
	filler  kernel // built when it is first needed

	mu          sync.Mutex
	allocations map[uintptr]allocation // by handle
	spare       []uint64               // addresses that are free again
	addresses   uint64                 // how many have been made up
	kernels     map[*kernel]struct{}
	chores      uintptr // a queue for commands that are waited for at once
}

// An allocation is what lies behind a buffer.
//
// OpenCL 1.2 has no memory that the host and kernels can both use. So Mapped memory
// is host memory, and its buffer is a shadow that Dispatch copies to and from.
type allocation struct {
	addr   uint64
	pinned uintptr        // the buffer that Mapped memory is a mapping of
	word   unsafe.Pointer // where Watched memory is, if the device uses it in place
}

func (m model) open(exact bool) (driver.Device, error) {
	if ways := m.inexact(); exact && len(ways) > 0 {
		return nil, fmt.Errorf("%w: %s cannot be exact: %s", driver.ErrUnsupported, m.name, strings.Join(ways, "; "))
	}
	defer keepSignals()()
	d := &device{model: m, piece: maxPiece, allocations: map[uintptr]allocation{}, kernels: map[*kernel]struct{}{}}
	properties := [...]uintptr{contextPlatform, m.platform, 0}
	var err error
	if d.context, err = create(clCreateContext, uintptr(unsafe.Pointer(&properties)), 1, uintptr(unsafe.Pointer(&d.id)), 0, 0); err != nil {
		return nil, err
	}
	if d.chores, err = d.newQueue(); err != nil {
		return nil, errors.Join(err, call(clReleaseContext, d.context))
	}
	return d, nil
}

func (d *device) newQueue() (uintptr, error) {
	return create(clCreateCommandQueue, d.context, d.id, queueProfiling)
}

func (d *device) newBuffer(flags uintptr, size int64, host unsafe.Pointer) (uintptr, error) {
	return create(clCreateBuffer, d.context, flags, uintptr(size), uintptr(host))
}

// alignedBytes returns whole pages of the Go heap, which a driver can use in place.
func alignedBytes(size int64) unsafe.Pointer {
	page := uintptr(os.Getpagesize())
	p := unsafe.Pointer(&make([]byte, uintptr(size)+2*page)[0])
	return unsafe.Add(p, -uintptr(p)%page)
}

func (d *device) Alloc(size int64, kind driver.Kind) (m driver.Memory, err error) {
	if uint64(size) > d.maxAlloc {
		return m, fmt.Errorf("%w: %d bytes are more than the %d that the driver allows in one buffer", driver.ErrOutOfMemory, size, d.maxAlloc)
	}
	var a allocation
	flags := uintptr(memReadWrite)
	if kind == driver.Watched && d.kind == typeCPU {
		a.word, flags = alignedBytes(size), flags|memUseHostPtr
	}
	m.Size = size
	if m.Handle, err = d.newBuffer(flags, size, a.word); err != nil {
		return m, err
	}
	switch {
	case kind == driver.Mapped && d.unified:
		m.Host = alignedBytes(size)
	case kind == driver.Mapped:
		a.pinned, m.Host, err = d.mapPinned(size)
	case !d.unified:
		// Drivers allocate at the first use, which is too late to run out of memory.
		handle := m.Handle
		err = d.chore(callKeeping(clEnqueueMigrateMemObjects, d.chores, 1, uintptr(unsafe.Pointer(&handle)), migrateUndefined, 0, 0, 0))
	}
	if err != nil {
		return m, errors.Join(err, call(clReleaseMemObject, m.Handle))
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	m.Addr = d.register(m.Handle, a)
	return m, nil
}

// register makes up an address for a buffer. It needs d.mu.
func (d *device) register(handle uintptr, a allocation) uint64 {
	if last := len(d.spare) - 1; last >= 0 {
		a.addr, d.spare = d.spare[last], d.spare[:last]
	} else {
		a.addr = 1<<63 | d.addresses<<driver.OffsetBits // far from the host's
		d.addresses++
	}
	d.allocations[handle] = a
	return a.addr
}

// chore waits for a command on d.chores, given the error of enqueueing it.
func (d *device) chore(err error) error {
	if err != nil {
		return err
	}
	return call(clFinish, d.chores)
}

// mapPinned returns host memory that a driver copies at the link's full speed.
func (d *device) mapPinned(size int64) (buffer uintptr, host unsafe.Pointer, err error) {
	if buffer, err = d.newBuffer(memReadWrite|memAllocHostPtr, size, nil); err != nil {
		return 0, nil, err
	}
	const blocking = 1
	address, err := create(clEnqueueMapBuffer, d.chores, buffer, blocking, mapReadWrite, 0, uintptr(size), 0, 0, 0)
	if err != nil {
		return 0, nil, errors.Join(err, call(clReleaseMemObject, buffer))
	}
	return buffer, *(*unsafe.Pointer)(unsafe.Pointer(&address)), nil
}

// Pin has nothing to do: a driver copies from any host memory.
func (d *device) Pin(pages []byte) (driver.Memory, error) {
	return driver.HostMemory(unsafe.Pointer(&pages[0]), int64(len(pages))), nil
}

func (d *device) allocationOf(m driver.Memory) allocation {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.allocations[m.Handle]
}

func (d *device) Free(m driver.Memory, kind driver.Kind) (err error) {
	if kind == driver.Pinned {
		return nil
	}
	a := d.allocationOf(m)
	d.mu.Lock()
	delete(d.allocations, m.Handle)
	d.spare = append(d.spare, m.Addr)
	d.mu.Unlock()
	if a.pinned != 0 {
		err = errors.Join(d.chore(call(clEnqueueUnmapMemObject, d.chores, a.pinned, uintptr(m.Host), 0, 0, 0)), call(clReleaseMemObject, a.pinned))
	}
	return errors.Join(err, call(clReleaseMemObject, m.Handle))
}

// Import takes m.Addr for an offset.
func (d *device) Import(m driver.Memory) (driver.Memory, error) {
	context, err := query[uintptr](clGetMemObjectInfo, m.Handle, memContext)
	if err != nil {
		return m, fmt.Errorf("%w: %#x is no OpenCL buffer: %w", driver.ErrRange, m.Handle, err)
	}
	size, err := query[uint64](clGetMemObjectInfo, m.Handle, memSize)
	if err != nil {
		return m, err
	}
	if context != d.context || m.Addr > size || uint64(m.Size) > size-m.Addr {
		return m, fmt.Errorf("%w: %d bytes at offset %d are not within a buffer of this device's context", driver.ErrRange, m.Size, m.Addr)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	a, known := d.allocations[m.Handle]
	if !known {
		a.addr = d.register(m.Handle, a)
	}
	return driver.Memory{Addr: a.addr + m.Addr, Size: m.Size, Handle: m.Handle}, nil
}

func (d *device) Control(f func(context, stream uintptr)) (err error) {
	queue, err := d.newQueue()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(call(clFinish, queue), call(clReleaseCommandQueue, queue)) }()
	f(d.context, queue)
	return nil
}

func (d *device) Close() error {
	errs := []error{d.filler.release()}
	for k := range d.kernels {
		errs = append(errs, k.release())
	}
	return errors.Join(append(errs, call(clReleaseCommandQueue, d.chores), call(clReleaseContext, d.context))...)
}
