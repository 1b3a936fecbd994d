package core

import (
	"bytes"
	"context"
	"iter"
	"slices"
	"unsafe"

	"github.com/shoal/shoal/internal/driver"
)

// Fill sets every element to the one whose bytes are value.
func (b *Buffer) Fill(value []byte) error {
	if !b.valid() {
		return errNoBuffer
	}
	return b.Device().perform(b.Device().fillOp(b, value, nil))
}

// Fill queues a Buffer.Fill.
func (q *Queue) Fill(b *Buffer, value []byte, after []*Event) *Event {
	return q.submit(q.device.fillOp(b, slices.Clone(value), after))
}

func (d *Device) fillOp(b *Buffer, value []byte, after []*Event) *op {
	o := d.newOp(after)
	if o.err = d.checkOwner(b); o.err == nil {
		o.handles = append(o.handles, b)
		o.use(b.hold.block, b.memory, true)
	}
	d.setCleanWork(o, func() error { return d.fill(b.memory, value) })
	return o
}

// setCleanWork makes withClean(o, f) the work of o, unless it has no bytes to work on.
func (d *Device) setCleanWork(o *op, f func() error) {
	o.work = func() error {
		if len(o.uses) == 0 {
			return nil
		}
		return d.withClean(o, f)
	}
}

// patternOf returns the pattern with which a driver can fill m with value, or nil.
func patternOf(m driver.Memory, value []byte) []byte {
	for _, n := range [...]int{1, 2, 4} {
		if len(value)%n == 0 && m.Addr%uint64(n) == 0 && bytes.Equal(value[n:], value[:len(value)-n]) {
			return value[:n]
		}
	}
	return nil
}

// doublings yields the offset and size of each copy from the start that turns the
// first bytes of some memory into all of it.
func doublings(filled, size int64) iter.Seq2[int64, int64] {
	return func(yield func(off, n int64) bool) {
		for ; filled < size && yield(filled, min(filled, size-filled)); filled *= 2 {
		}
	}
}

func (d *Device) fill(m driver.Memory, value []byte) error {
	if pattern := patternOf(m, value); pattern != nil {
		return d.withStager(func(s *stager) error { return d.fromDriver(s.stream.Fill(m, pattern)) })
	}
	size := int64(len(value))
	if err := d.transfer(context.Background(), upload, m.Slice(0, size), driver.HostMemory(unsafe.Pointer(&value[0]), size)); err != nil {
		return err
	}
	return d.withStager(func(s *stager) error {
		for off, n := range doublings(size, m.Size) {
			if err := s.copy(m.Slice(off, n), m.Slice(0, n)); err != nil {
				return err
			}
		}
		return nil
	})
}

// An Operand is one end of a copy: a buffer, or a plain slice.
type Operand struct {
	buffer *Buffer
	plain  bool
	elem   Elem
	host   driver.Memory
	length int
}

// Operand returns b as one end of a copy.
func (b *Buffer) Operand() Operand { return Operand{buffer: b, length: b.Len()} }

// PlainOperand returns a plain slice as one end of a copy.
func PlainOperand(data unsafe.Pointer, length int, elem Elem) Operand {
	return Operand{plain: true, elem: elem, host: driver.HostMemory(data, int64(length)*int64(elem.Size())), length: length}
}

// bindCopy checks a copy, and lists its handles and uses in o.
func (d *Device) bindCopy(o *op, dst, src Operand) (to, from use, err error) {
	bind := func(end Operand, write bool) (u use) {
		var wrong error
		if end.plain {
			_, wrong = end.elem.bytes(0)
			u.Memory = end.host
		} else if wrong = d.checkOwner(end.buffer); wrong == nil {
			u.block, u.Memory = end.buffer.hold.block, end.buffer.memory
			o.handles = append(o.handles, end.buffer)
		}
		if o.use(u.block, u.Memory, write); wrong != nil {
			err = wrong
		}
		return u
	}
	from, to = bind(src, false), bind(dst, true)
	switch {
	case err != nil:
	case dst.length != src.length:
		err = errLengths(dst.length, src.length)
	case dst.plain && src.buffer.Options().NoReadback:
		err = errNoReadback(src.buffer)
	}
	return to, from, err
}

func errLengths(dst, src int) error {
	return failf(driver.ErrRange, "copy of %d elements to %d", src, dst)
}

// Copy copies between buffers of one length and element type.
func Copy(dst, src *Buffer) error {
	switch {
	case !dst.valid() || !src.valid():
		return errNoBuffer
	case dst.length != src.length:
		return errLengths(dst.length, src.length)
	case src.Device() != dst.Device():
		return copyAcross(dst, src)
	}
	return dst.Device().perform(dst.Device().copyOp(dst.Operand(), src.Operand(), nil))
}

// Copy queues a copy.
func (q *Queue) Copy(dst, src Operand, after []*Event) *Event {
	return q.submit(q.device.copyOp(dst, src, after))
}

func (d *Device) copyOp(dst, src Operand, after []*Event) *op {
	o := d.newOp(after)
	to, from, err := d.bindCopy(o, dst, src)
	o.err = err
	d.setCleanWork(o, func() error {
		switch {
		case to.block == from.block && to.Addr == from.Addr:
			return nil
		case d.Unified || dst.plain && src.plain:
			copyOnHost(to.Memory, from.Memory)
			return nil
		case src.plain:
			return d.transfer(context.Background(), upload, to.Memory, from.Memory)
		case dst.plain:
			return d.transfer(context.Background(), download, from.Memory, to.Memory)
		case to.Overlaps(from.Memory):
			return d.withStager(func(s *stager) error { return s.move(to.Memory, from.Memory) })
		}
		return d.withStager(func(s *stager) error { return s.copy(to.Memory, from.Memory) })
	})
	return o
}

// copyStride bounds the extra memory of a copy that cannot be direct.
const copyStride = 32 << 20

// move copies between overlapping ranges, a step at a time, starting at the end
// that is overwritten first.
func (s *stager) move(to, from driver.Memory) error {
	d, step := s.device, min(to.Size, copyStride)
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
	relay := make([]byte, min(size, copyStride))
	step := func(b *Buffer, dir direction, off int64) error {
		o := b.newOp(nil)
		b.setTransfer(o, dir, off, driver.HostMemory(unsafe.Pointer(&relay[0]), min(copyStride, size-off)))
		return b.Device().perform(o)
	}
	for off := int64(0); err == nil && off < size; off += copyStride {
		if err = step(src, download, off); err == nil {
			err = step(dst, upload, off)
		}
	}
	return err
}
