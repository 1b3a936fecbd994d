package core

import (
	"cmp"
	"context"
	"slices"
	"unsafe"

	"github.com/shoal/shoal/internal/driver"
)

// A Span is a plain slice, and where in a buffer it goes or comes from.
type Span struct {
	Data     unsafe.Pointer
	Off, Len int64 // in elements
	ElemSize int64
	Of       int64 // the buffer's length in such elements
}

// Write copies s into the buffer.
func (b *Buffer) Write(s Span) error { return b.transferNow(upload, s) }

// Read copies from the buffer into s.
func (b *Buffer) Read(s Span) error { return b.transferNow(download, s) }

// WriteAsync queues a Write.
func (b *Buffer) WriteAsync(s Span, after []*Event) *Event { return b.transferLater(upload, s, after) }

// ReadAsync queues a Read.
func (b *Buffer) ReadAsync(s Span, after []*Event) *Event { return b.transferLater(download, s, after) }

func (b *Buffer) transferNow(dir direction, s Span) error {
	if !b.valid() {
		return errNoBuffer
	}
	return b.Device().perform(b.transferOp(dir, s, nil))
}

func (b *Buffer) transferLater(dir direction, s Span, after []*Event) *Event {
	if !b.valid() {
		return new(Device).failedEvent(errNoBuffer)
	}
	return b.Queue().submit(b.transferOp(dir, s, after))
}

// newOp returns an op that needs b to be open.
func (b *Buffer) newOp(after []*Event) *op {
	o := b.Device().newOp(after)
	o.handles = append(o.handles, b)
	return o
}

func (b *Buffer) transferOp(dir direction, s Span, after []*Event) *op {
	o := b.newOp(after)
	switch {
	case s.Off < 0 || s.Off > s.Of || s.Len > s.Of-s.Off:
		o.err = failf(driver.ErrRange, "%d elements at %d in a %v of length %d", s.Len, s.Off, b, s.Of)
	case dir == download && b.Options().NoReadback:
		o.err = errNoReadback(b)
	default:
		b.setTransfer(o, dir, s.Off*s.ElemSize, driver.HostMemory(s.Data, s.Len*s.ElemSize))
	}
	return o
}

func errNoReadback(b *Buffer) error { return failf(ErrAccess, "the %v has no readback", b) }

func (b *Buffer) setTransfer(o *op, dir direction, off int64, host driver.Memory) {
	d, device := b.Device(), b.memory.Slice(off, host.Size)
	o.use(b.hold.block, device, dir == upload)
	o.use(nil, host, dir == download)
	o.work = func() error {
		return d.withClean(o, func() error { return d.transfer(context.Background(), dir, device, host) })
	}
}

// withClean calls f, which writes every byte of the ranges that o may write,
// once no block of o's can show another buffer's data.
func (d *Device) withClean(o *op, f func() error) error {
	needsZeroes := func(u use) bool {
		return u.block != nil && u.block.dirty.Load() && !(u.write && u.Size == u.block.memory.Size)
	}
	if slices.ContainsFunc(o.uses, needsZeroes) {
		if err := d.withStager(func(s *stager) error { return s.zeroDirty(o) }); err != nil {
			return err
		}
	}
	if err := f(); err != nil {
		return err
	}
	for _, u := range o.uses {
		if u.block != nil {
			u.block.dirty.Store(false)
		}
	}
	return nil
}

// Control calls f with the buffer's memory, in the order of an op that writes it.
func (b *Buffer) Control(f func(m driver.Memory, context, stream uintptr) error) error {
	if !b.valid() {
		return errNoBuffer
	}
	d, o := b.Device(), b.newOp(nil)
	o.use(b.hold.block, b.memory, true)
	o.work = func() (err error) {
		if b.hold.block.dirty.Load() {
			if err := d.withStager(func(s *stager) error { return s.zeroDirty(o) }); err != nil {
				return err
			}
		}
		failure := d.native.Control(func(context, stream uintptr) { err = f(b.memory, context, stream) })
		return cmp.Or(d.fromDriver(failure), err)
	}
	return d.perform(o)
}
