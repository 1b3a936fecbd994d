package core

import (
	"fmt"

	"github.com/shoal/shoal/internal/driver"
)

var errNoBuffer = failf(ErrClosed, "a nil or zero Buffer")

func (b *Buffer) valid() bool { return b != nil && b.hold != nil }

func (b *Buffer) String() string {
	if label := b.Options().Label; label != "" {
		return fmt.Sprintf("buffer %q", label)
	}
	return "buffer"
}

// Len returns the number of elements.
func (b *Buffer) Len() int {
	if b == nil {
		return 0
	}
	return b.length
}

// Size returns the number of bytes.
func (b *Buffer) Size() int64 {
	if b == nil {
		return 0
	}
	return b.memory.Size
}

// Device returns the buffer's device, or nil for a nil or zero buffer.
func (b *Buffer) Device() *Device {
	if !b.valid() {
		return nil
	}
	return b.hold.block.device
}

// Options returns the options of the buffer's memory.
func (b *Buffer) Options() BufferOptions {
	if !b.valid() {
		return BufferOptions{}
	}
	return b.hold.block.options
}

// Queue returns the queue of the buffer's asynchronous transfers.
func (b *Buffer) Queue() *Queue {
	if q := b.Options().Queue; q != nil {
		return q
	}
	return b.Device().Default
}

// check fails if the handle has ended. The device is locked.
func (b *Buffer) check() error {
	block := b.hold.block
	if block.device.closed {
		return errDeviceClosed
	}
	// A handle that has been found open since the last closing vouches for its parents.
	for h := b; h != nil && h.checked != block.closings; h = h.parent {
		if h.closed {
			return failf(ErrClosed, "the %v", b)
		}
	}
	b.checked = block.closings
	return nil
}

// derive makes a handle from b, if b is open.
func (b *Buffer) derive(create func(*Device) (*Buffer, error)) (*Buffer, error) {
	if !b.valid() {
		return nil, errNoBuffer
	}
	d := b.Device()
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := b.check(); err != nil {
		return nil, err
	}
	return create(d)
}

func (b *Buffer) view(m driver.Memory, n int) *Buffer {
	return b.hold.block.lending.track(&Buffer{hold: b.hold, parent: b, memory: m, length: n, checked: b.checked})
}

// Slice returns a view of elements lo to hi, which have elemSize bytes each.
func (b *Buffer) Slice(lo, hi int, elemSize int64) (*Buffer, error) {
	return b.derive(func(*Device) (*Buffer, error) {
		if lo < 0 || hi < lo || hi > b.length {
			return nil, failf(driver.ErrRange, "slice [%d:%d] of a %v of length %d", lo, hi, b, b.length)
		}
		return b.view(b.memory.Slice(int64(lo)*elemSize, int64(hi-lo)*elemSize), hi-lo), nil
	})
}

// As returns a view with another element type.
func (b *Buffer) As(elem Elem) (*Buffer, error) {
	return b.derive(func(*Device) (*Buffer, error) {
		if _, err := elem.bytes(0); err != nil {
			return nil, err
		}
		n, err := elem.count(b.memory.Size)
		if err != nil {
			return nil, err
		}
		if err := elem.checkAlignment(b.memory); err != nil {
			return nil, err
		}
		return b.view(b.memory, n), nil
	})
}

// Overlaps reports whether two handles, which may be nil, share a byte.
func Overlaps(a, b *Buffer) bool {
	return a.valid() && b.valid() && a.hold.block == b.hold.block && a.memory.Overlaps(b.memory)
}

// Retain returns another owning handle to b's range.
func (b *Buffer) Retain() (*Buffer, error) {
	return b.derive(func(d *Device) (*Buffer, error) { return d.newOwner(b.hold.block, b.memory, b.length), nil })
}

// Close ends the handle and the views borrowed from it.
func (b *Buffer) Close() {
	if !b.valid() {
		return
	}
	d := b.Device()
	d.mu.Lock()
	defer d.mu.Unlock()
	b.closed = true
	b.hold.block.closings++
	if b.parent == nil {
		b.hold.cleanup.Stop()
		d.drop(b.hold)
	}
}
