package core

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"unsafe"
	"weak"

	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/ir"
)

// A GLObject is a buffer object or a texture of the calling thread's OpenGL context.
type GLObject struct {
	Copier
	Name uint32
	Size int64
	Rows int64 // of a texture; 0 for a buffer
}

// A Copier copies all of an object to and from the host.
type Copier interface {
	// Check fails if the object is gone, or has another size.
	Check() error
	Read(dst []byte) error
	Write(src []byte) error
}

// A Way is how a loan's contents reach the device.
type Way uint8

// The ways, which package gfx documents.
const (
	HostCopy Way = iota
	DeviceCopy
	ZeroCopy
)

// A Loan is an object of OpenGL's that the device uses in turns.
type Loan struct {
	Way Way

	mu      sync.Mutex
	own     *Buffer // a handle that works between turns too; nil once closed
	object  GLObject
	buffer  driver.GLBuffer  // for ZeroCopy
	texture driver.GLTexture // for DeviceCopy
	relay   []byte           // for HostCopy, if the host cannot address the device's memory
}

// A lending is the state of a loan's block. The device's mu guards it.
type lending struct {
	own      *hold // the loan's
	acquired bool
	written  bool // an op of this turn could write it

	// The block of a ZeroCopy loan is wherever the object was last mapped, and its
	// handles move with it.
	moves   bool
	handles []weak.Pointer[Buffer]
}

// Borrow returns a loan of the object, and a buffer for its contents.
func (d *Device) Borrow(object GLObject, elem Elem, options BufferOptions) (*Loan, *Buffer, error) {
	n, err := elem.count(object.Size)
	if err != nil {
		return nil, nil, err
	}
	if _, err := d.enterBlock(n, elem, options); err != nil {
		return nil, nil, err
	}
	defer d.calls.Done()
	l := &Loan{object: object}
	if sharer, ok := d.native.(driver.GLSharer); ok && object.Size > 0 {
		if err := l.register(sharer); err != nil {
			d.debug(context.Background(), "shared through the host", err)
		}
	}
	if l.Way == ZeroCopy {
		l.own = d.adopt(&block{device: d, memory: driver.Memory{Addr: unplaced, Size: object.Size}, options: options}, n)
	} else if l.own, err = d.Make(n, elem, options); err == nil {
		err = l.own.Fill(make([]byte, elem.Size())) // or a turn could show OpenGL another buffer's data
	}
	var buffer *Buffer
	if err == nil {
		buffer, err = l.own.Retain()
	}
	if err != nil {
		return nil, nil, errors.Join(err, l.end())
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	state := &lending{own: l.own.hold, moves: l.Way == ZeroCopy}
	state.track(l.own)
	state.track(buffer)
	l.own.hold.block.lending = state
	return l, buffer, nil
}

// register leaves the way as HostCopy if the driver cannot reach the object, as when
// another GPU runs OpenGL.
func (l *Loan) register(sharer driver.GLSharer) (err error) {
	if o := l.object; o.Rows == 0 {
		if l.buffer, err = sharer.ShareGLBuffer(o.Name); err == nil {
			l.Way = ZeroCopy
		}
	} else if l.texture, err = sharer.ShareGLTexture(o.Name, o.Size/o.Rows, o.Rows); err == nil {
		l.Way = DeviceCopy
	}
	return err
}

// track notes a new handle to a block that may be a loan's.
func (s *lending) track(b *Buffer) *Buffer {
	if s == nil || !s.moves {
		return b
	}
	if len(s.handles) == cap(s.handles) {
		s.handles = slices.DeleteFunc(s.handles, func(h weak.Pointer[Buffer]) bool { return h.Value() == nil })
		s.handles = slices.Grow(s.handles, len(s.handles))
	}
	s.handles = append(s.handles, weak.Make(b))
	return b
}

// admit fails an op that uses the block out of turn, through the handle b.
func (s *lending) admit(o *op, b *Buffer) error {
	if s == nil || b.hold == s.own {
		return nil
	}
	block, current := b.hold.block, s.acquired
	for _, u := range o.uses {
		if u.block == block {
			current = current && block.memory.Contains(u.Memory) // it may have been bound in an earlier turn
			s.written = s.written || u.write && current
		}
	}
	if !current {
		return failf(ErrAccess, "the %v is shared with OpenGL, and is not acquired", b)
	}
	return nil
}

// move puts a block that no op is using, and its handles, at another place.
func (b *block) move(to driver.Memory) {
	if to.Addr == b.memory.Addr {
		return
	}
	for _, h := range b.lending.handles {
		if handle := h.Value(); handle != nil && handle.memory.Size > 0 {
			moved := to.Slice(int64(handle.memory.Addr-b.memory.Addr), handle.memory.Size)
			handle.memory.Addr, handle.memory.Host = moved.Addr, moved.Host
		}
	}
	b.memory.Addr, b.memory.Host = to.Addr, to.Host
}

// locked calls f with the block, under the device's lock.
func (l *Loan) locked(f func(*block)) {
	b := l.own.hold.block
	b.device.mu.Lock()
	defer b.device.mu.Unlock()
	f(b)
}

func (l *Loan) isAcquired() (acquired bool) {
	l.locked(func(b *block) { acquired = b.lending.acquired })
	return acquired
}

// exclusively calls f after every op on the block, unless one has failed.
func (l *Loan) exclusively(f func(driver.Memory) error) error {
	o, m := l.own.newOp(nil), l.own.memory
	o.use(l.own.hold.block, m, true)
	o.work = func() error {
		if m.Size == 0 {
			return nil
		}
		return f(m)
	}
	return l.own.Device().perform(o)
}

var errLoanClosed = failf(ErrClosed, "the shared object")

// Acquire begins a turn. With fetch, the buffer holds the object's contents.
func (l *Loan) Acquire(fetch bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.own == nil {
		return errLoanClosed
	}
	if l.isAcquired() {
		return failf(ErrAccess, "the %v is acquired already", l.own)
	}
	if err := l.object.Check(); err != nil {
		return err
	}
	d := l.own.Device()
	err := l.exclusively(func(m driver.Memory) error {
		switch {
		case l.Way == ZeroCopy:
			return l.mapInPlace()
		case !fetch:
			return nil
		case l.Way == DeviceCopy:
			return d.fromDriver(l.texture.Read(m))
		case d.Unified:
			return l.object.Read(m.Bytes())
		}
		relay := l.needRelay()
		if err := l.object.Read(relay.Bytes()); err != nil {
			return err
		}
		return d.transfer(context.Background(), upload, m, relay)
	})
	if err == nil {
		l.locked(func(b *block) { b.lending.acquired, b.lending.written = true, false })
	}
	return err
}

func (l *Loan) needRelay() driver.Memory {
	if l.relay == nil {
		l.relay = make([]byte, l.object.Size)
	}
	return driver.HostMemory(unsafe.Pointer(&l.relay[0]), l.object.Size)
}

func (l *Loan) mapInPlace() error {
	d := l.own.Device()
	m, err := l.buffer.Map()
	if err != nil {
		return d.fromDriver(err)
	}
	// Views and compiled kernels count on the alignment that the block started with.
	if m.Size < l.object.Size || m.Addr%ir.MaxVectorBytes != 0 {
		return errors.Join(failf(driver.ErrRange, "the driver maps %d bytes at %#x for a %v of %d", m.Size, m.Addr, l.own, l.object.Size), l.buffer.Unmap())
	}
	l.locked(func(b *block) { b.move(m) })
	return nil
}

// Release ends a turn, whatever it returns.
func (l *Loan) Release() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.own == nil {
		return errLoanClosed
	}
	return l.release()
}

func (l *Loan) release() error {
	var acquired, written bool
	l.locked(func(b *block) {
		acquired, written = b.lending.acquired, b.lending.written
		b.lending.acquired = false
	})
	if !acquired {
		return failf(ErrAccess, "the %v is not acquired", l.own)
	}
	d := l.own.Device()
	err := l.exclusively(func(m driver.Memory) error {
		if l.Way == ZeroCopy || !written {
			return nil
		}
		if err := l.object.Check(); err != nil {
			return err
		}
		switch {
		case l.Way == DeviceCopy:
			return d.fromDriver(l.texture.Write(m))
		case d.Unified:
			return l.object.Write(m.Bytes())
		}
		relay := l.needRelay()
		if err := d.transfer(context.Background(), download, m, relay); err != nil {
			return err
		}
		return l.object.Write(relay.Bytes())
	})
	if l.Way != ZeroCopy {
		return err
	}
	if err == errDeviceClosed {
		_ = d.Close() // waits for the work that it is finishing; its caller has its error
	}
	return cmp.Or(err, d.fromDriver(l.buffer.Unmap()))
}

// Closed reports whether Close has been called.
func (l *Loan) Closed() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.own == nil
}

// Close ends any turn, and the loan. No handle to its memory works again.
func (l *Loan) Close() (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.own != nil && l.isAcquired() {
		err = l.release()
	}
	return errors.Join(err, l.end())
}

func (l *Loan) end() (err error) {
	if l.buffer != nil {
		err = l.buffer.Close()
	} else if l.texture != nil {
		err = l.texture.Close()
	}
	l.own.Close()
	l.own, l.buffer, l.texture, l.relay = nil, nil, nil, nil
	return err
}
