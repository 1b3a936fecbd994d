package core

import (
	"bytes"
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
		o.err = failf(ErrAccess, "the %v has no readback", b)
	default:
		b.setTransfer(o, dir, s.Off*s.ElemSize, driver.HostMemory(s.Data, s.Len*s.ElemSize))
	}
	return o
}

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

// performClean performs o as withClean(o, f), unless it has no bytes to work on.
func (d *Device) performClean(o *op, f func() error) error {
	o.work = func() error {
		if len(o.uses) == 0 {
			return nil
		}
		return d.withClean(o, f)
	}
	return d.perform(o)
}

// Fill sets every element to the one whose bytes are value.
func (b *Buffer) Fill(value []byte) error {
	if !b.valid() {
		return errNoBuffer
	}
	d, m, o := b.Device(), b.memory, b.newOp(nil)
	o.use(b.hold.block, m, true)
	return d.performClean(o, func() error { return d.fill(m, value) })
}

func (d *Device) fill(m driver.Memory, value []byte) error {
	for _, n := range [...]int{1, 2, 4} {
		if len(value)%n == 0 && m.Addr%uint64(n) == 0 && bytes.Equal(value[n:], value[:len(value)-n]) {
			return d.withStager(func(s *stager) error { return d.fromDriver(s.stream.Fill(m, value[:n])) })
		}
	}
	// Write one element, then keep doubling what is filled.
	filled := int64(len(value))
	if err := d.transfer(context.Background(), upload, m.Slice(0, filled), driver.HostMemory(unsafe.Pointer(&value[0]), filled)); err != nil {
		return err
	}
	return d.withStager(func(s *stager) (err error) {
		for ; err == nil && filled < m.Size; filled *= 2 {
			n := min(filled, m.Size-filled)
			err = s.copy(m.Slice(filled, n), m.Slice(0, n))
		}
		return err
	})
}

// copyStep bounds the extra memory of a copy that cannot be direct.
const copyStep = 32 << 20

// Copy copies between buffers of one length and element type.
func Copy(dst, src *Buffer) error {
	if !dst.valid() || !src.valid() {
		return errNoBuffer
	}
	if dst.length != src.length {
		return failf(driver.ErrRange, "copy of %d elements to %d", src.length, dst.length)
	}
	d := dst.Device()
	if src.Device() != d {
		return copyAcross(dst, src)
	}
	to, from := dst.memory, src.memory
	o := dst.newOp(nil)
	o.handles = append(o.handles, src)
	o.use(src.hold.block, from, false)
	o.use(dst.hold.block, to, true)
	return d.performClean(o, func() error {
		switch {
		case to == from:
			return nil
		case d.Unified:
			copyOnHost(to, from)
			return nil
		case to.Overlaps(from):
			return d.withStager(func(s *stager) error { return s.move(to, from) })
		}
		return d.withStager(func(s *stager) error { return s.copy(to, from) })
	})
}

// move copies between overlapping ranges, a step at a time, starting at the end
// that is overwritten first.
func (s *stager) move(to, from driver.Memory) error {
	d, step := s.device, min(to.Size, copyStep)
	temp, err := d.alloc(step)
	if err != nil {
		return err
	}
	defer d.pool.put(temp)
	for done := int64(0); err == nil && done < to.Size; done += step {
		off, n := done, min(step, to.Size-done)
		if to.Addr > from.Addr {
			off = to.Size - done - n
		}
		if err = s.copy(temp.Slice(0, n), from.Slice(off, n)); err == nil {
			err = s.copy(to.Slice(off, n), temp.Slice(0, n))
		}
	}
	return s.finish(err)
}

// copyAcross copies between devices, through the host.
func copyAcross(dst, src *Buffer) error {
	// Handles of its own, so that a Close meanwhile cannot leave it half done.
	dst, err := dst.Retain()
	if err != nil {
		return err
	}
	defer dst.Close()
	if src, err = src.Retain(); err != nil {
		return err
	}
	defer src.Close()

	size := src.memory.Size
	relay := make([]byte, min(size, copyStep))
	step := func(b *Buffer, dir direction, off int64) error {
		o := b.newOp(nil)
		b.setTransfer(o, dir, off, driver.HostMemory(unsafe.Pointer(&relay[0]), min(copyStep, size-off)))
		return b.Device().perform(o)
	}
	for off := int64(0); err == nil && off < size; off += copyStep {
		if err = step(src, download, off); err == nil {
			err = step(dst, upload, off)
		}
	}
	return err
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
