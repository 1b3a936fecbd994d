package core

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"sync/atomic"
	"weak"

	"github.com/shoal/shoal/internal/driver"
)

// A block is the memory behind a buffer and its views.
type block struct {
	device  *Device
	memory  driver.Memory
	source  allocation // if it is from the pool
	release func()     // if it was imported
	options BufferOptions

	// recording is not 0 if the block is one of its temporaries, whose memory is made up.
	recording uint64
	ordinal   int // among those, from 1

	// dirty memory still holds another buffer's data. The first op to use it
	// zeroes it, unless it overwrites it all.
	dirty atomic.Bool

	// Guarded by device.mu.
	refs     int    // holds, and uses by unfinished ops
	holds    int    // of those
	closings uint64 // of its handles
	accesses []access
	taints   []taint
	lending  *lending // if it is a Loan's
}

// A hold is an owning handle's claim on a block. It does not keep the handle
// alive, so that a forgotten one can be collected.
type hold struct {
	block   *block
	owner   weak.Pointer[Buffer]
	cleanup runtime.Cleanup
}

// A Buffer is a handle to a range of a block.
type Buffer struct {
	hold   *hold
	parent *Buffer // from which a view is borrowed; nil for an owner
	memory driver.Memory
	length int

	// Guarded by the device's mu.
	closed  bool
	checked uint64 // the block's closings when it was last found open
}

// Access says what kernels may do to a buffer.
type Access uint8

// The kinds of access.
const (
	ReadWrite Access = iota
	ReadOnly
	WriteOnly
)

func (a Access) String() string {
	if a > WriteOnly {
		return fmt.Sprintf("Access(%d)", uint8(a))
	}
	return [...]string{"read-write", "read-only", "write-only"}[a]
}

// BufferOptions are fixed when memory is made or imported.
type BufferOptions struct {
	Label      string
	Access     Access
	NoReadback bool
	Queue      *Queue // for asynchronous transfers; nil for the default

	hidden bool // from Stats: it is not the program's own
}

// An Elem is an element type.
type Elem struct{ reflect.Type }

// bytes returns the size of n elements, if they can be put on a device.
func (e Elem) bytes(n int) (int64, error) {
	size := int64(e.Size())
	switch {
	case hasPointers(e.Type):
		return 0, failf(driver.ErrUnsupported, "the element type %v holds pointers", e.Type)
	case n < 0:
		return 0, failf(driver.ErrRange, "length %d", n)
	case size > 0 && int64(n) > math.MaxInt/size:
		return 0, failf(errTooLarge, "%d elements of %d bytes", n, size)
	}
	return int64(n) * size, nil
}

// errTooLarge is for a size that overflows: no length is valid that no memory could hold.
var errTooLarge = fmt.Errorf("%w, and %w", driver.ErrRange, driver.ErrOutOfMemory)

func hasPointers(t reflect.Type) bool {
	switch kind := t.Kind(); kind {
	case reflect.Array:
		return hasPointers(t.Elem())
	case reflect.Struct:
		for i := range t.NumField() {
			if hasPointers(t.Field(i).Type) {
				return true
			}
		}
		return false
	default:
		return kind > reflect.Complex128
	}
}

// enterBlock checks a request for a new block, and enters the device.
func (d *Device) enterBlock(n int, elem Elem, options BufferOptions) (size int64, err error) {
	if size, err = elem.bytes(n); err != nil {
		return 0, err
	}
	if options.Access > WriteOnly {
		return 0, failf(driver.ErrRange, "%v", options.Access)
	}
	if options.Queue != nil && options.Queue.device != d {
		return 0, failf(ErrWrongDevice, "the buffer's queue belongs to another Device")
	}
	return size, d.enter()
}

// Make returns a buffer of n zeroed elements.
func (d *Device) Make(n int, elem Elem, options BufferOptions) (*Buffer, error) {
	return d.newBuffer(n, elem, options, true)
}

// Upload returns a buffer that holds a copy of s.
func (d *Device) Upload(s Span, elem Elem, options BufferOptions) (*Buffer, error) {
	b, err := d.newBuffer(int(s.Len), elem, options, false)
	if err != nil {
		return nil, err
	}
	if err := b.Write(s); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

func (d *Device) newBuffer(n int, elem Elem, options BufferOptions, zeroed bool) (*Buffer, error) {
	size, err := d.enterBlock(n, elem, options)
	if err != nil {
		return nil, err
	}
	defer d.calls.Done()
	b := &block{device: d, options: options}
	if size > 0 {
		b.source, err = d.alloc(size)
		if errors.Is(err, driver.ErrOutOfMemory) && size <= d.pool.limit {
			d.awaitClosedBlocks()
			b.source, err = d.pool.get(size)
		}
		if err != nil {
			return nil, err
		}
		b.memory = b.source.Slice(0, size)
		if !d.Unified {
			b.dirty.Store(true)
		} else if zeroed && !b.source.fresh {
			clear(b.memory.Bytes())
		}
	}
	return d.adopt(b, n), nil
}

// Import returns a buffer over memory that was allocated elsewhere.
func (d *Device) Import(m driver.Memory, elem Elem, release func(), options BufferOptions) (*Buffer, error) {
	n, err := elem.count(m.Size)
	if err != nil {
		return nil, err
	}
	if _, err := d.enterBlock(n, elem, options); err != nil {
		return nil, err
	}
	defer d.calls.Done()
	if m.Size == 0 {
		m = driver.Memory{}
	} else if m, err = d.native.Import(m); err != nil {
		return nil, d.fromDriver(err)
	}
	if err := elem.checkAlignment(m); err != nil {
		return nil, err
	}
	return d.adopt(&block{device: d, memory: m, release: release, options: options}, n), nil
}

// count returns the number of elements in size bytes.
func (e Elem) count(size int64) (int, error) {
	if each := int64(e.Size()); each == 0 || size < 0 || size%each != 0 {
		return 0, failf(driver.ErrRange, "%d bytes are not a whole number of %v", size, e.Type)
	}
	return int(size / int64(e.Size())), nil
}

func (e Elem) checkAlignment(m driver.Memory) error {
	if m.Addr%uint64(e.Align()) != 0 {
		return failf(driver.ErrRange, "the memory is not aligned to the %d bytes that %v needs", e.Align(), e.Type)
	}
	return nil
}

func (d *Device) adopt(b *block, n int) *Buffer {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.blocks[b] = struct{}{}
	d.count(b, 1)
	return d.newOwner(b, b.memory, n)
}

// count adds b to the statistics, or takes it away. The device is locked.
func (d *Device) count(b *block, change int) {
	if !b.options.hidden {
		d.stats.LiveBuffers += change
		d.stats.LiveBytes += int64(change) * b.memory.Size
	}
}

// newOwner returns an owning handle. The device is locked.
func (d *Device) newOwner(b *block, m driver.Memory, n int) *Buffer {
	h := &hold{block: b}
	owner := &Buffer{hold: h, memory: m, length: n}
	h.owner = weak.Make(owner)
	h.cleanup = runtime.AddCleanup(owner, forget, h)
	d.holds[h] = struct{}{}
	b.refs++
	b.holds++
	return b.lending.track(owner)
}

func forget(h *hold) {
	d := h.block.device
	d.mu.Lock()
	defer d.mu.Unlock()
	d.drop(h)
}

// drop ends a hold, unless it has ended. The device is locked.
func (d *Device) drop(h *hold) {
	if _, held := d.holds[h]; !held {
		return
	}
	delete(d.holds, h)
	b := h.block
	if b.holds--; b.holds == 0 {
		for _, a := range b.accesses {
			a.event.want() // the memory is free as soon as they end
		}
	}
	d.unref(b)
}

// unref frees a block that nothing needs any more. The device is locked.
func (d *Device) unref(b *block) {
	if b.refs--; b.refs > 0 {
		return
	}
	delete(d.blocks, b)
	d.count(b, -1)
	d.pool.put(b.source)
	if b.release != nil {
		go b.release()
	}
	b.accesses, b.taints, b.release = nil, nil, nil
}

// reclaim drops the holds of forgotten handles now, ahead of their cleanups.
func (d *Device) reclaim() {
	runtime.GC()
	d.mu.Lock()
	defer d.mu.Unlock()
	for h := range d.holds {
		if h.owner.Value() == nil {
			d.drop(h)
		}
	}
}

// awaitClosedBlocks waits for the queued ops that alone keep blocks alive.
func (d *Device) awaitClosedBlocks() {
	var events []*Event
	d.mu.Lock()
	for b := range d.blocks {
		for _, a := range b.accesses {
			if b.holds == 0 && a.event.queue != nil {
				events = append(events, a.event)
			}
		}
	}
	d.mu.Unlock()
	for _, e := range events {
		_ = e.await(context.Background()) // only a context makes it fail
	}
}
