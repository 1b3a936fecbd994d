package core

import (
	"cmp"
	"syscall/js"

	"github.com/shoal/shoal/internal/driver"
)

// A jsWriter is a stream that copies from JavaScript's memory without going through Go's.
type jsWriter interface {
	WriteJS(m driver.Memory, view func(at, size int64) js.Value) error
}

// WriteJS is Write from the bytes at from in an ArrayBuffer, a view of one, or a
// WebAssembly.Memory. s has no Data.
func (b *Buffer) WriteJS(s Span, src js.Value, from int64) error {
	if !b.valid() {
		return errNoBuffer
	}
	d, o, size := b.Device(), b.newOp(nil), s.Len*s.ElemSize
	if s.Off < 0 || s.Off > s.Of || s.Len < 0 || s.Len > s.Of-s.Off {
		o.err = failf(driver.ErrRange, "%d elements at %d in a %v of length %d", s.Len, s.Off, b, s.Of)
		return d.perform(o)
	}
	view := func(at, n int64) js.Value {
		buffer, start, _ := bytesOf(src)
		return js.Global().Get("Uint8Array").New(buffer, start+from+at, n)
	}
	check := func() error {
		switch buffer, _, length := bytesOf(src); {
		case buffer.IsUndefined():
			return failf(driver.ErrUnsupported, "the source is no ArrayBuffer, typed array, DataView or WebAssembly.Memory")
		case from < 0 || size > length-from:
			return failf(driver.ErrRange, "%d bytes at %d in a source of %d", size, from, length)
		}
		return nil
	}
	if o.err = check(); o.err != nil {
		return d.perform(o)
	}
	m := b.memory.Slice(s.Off*s.ElemSize, size)
	o.use(b.hold.block, m, true)
	d.setCleanWork(o, func() error {
		return d.withStager(func(s *stager) error {
			if err := check(); err != nil { // it may have been detached while this waited
				return err
			}
			if w, ok := s.stream.(jsWriter); ok {
				return d.fromDriver(w.WriteJS(m, view))
			}
			js.CopyBytesToGo(m.Bytes(), view(0, size))
			return nil
		})
	})
	return d.perform(o)
}

// bytesOf returns the buffer that holds src's bytes, or undefined, and their range in it.
func bytesOf(src js.Value) (buffer js.Value, start, length int64) {
	is := func(class js.Value) bool { return class.Truthy() && src.InstanceOf(class) }
	global := js.Global()
	switch {
	case global.Get("ArrayBuffer").Call("isView", src).Bool():
		return src.Get("buffer"), int64(src.Get("byteOffset").Float()), int64(src.Get("byteLength").Float())
	case is(global.Get("WebAssembly").Get("Memory")):
		buffer = src.Get("buffer")
	case is(global.Get("ArrayBuffer")), is(global.Get("SharedArrayBuffer")):
		buffer = src
	default:
		return js.Undefined(), 0, 0
	}
	return buffer, 0, int64(buffer.Get("byteLength").Float())
}

// GPUDevice returns the browser's object for the device, or undefined.
func (d *Device) GPUDevice() js.Value {
	if gpu, ok := d.native.(interface{ GPUDevice() js.Value }); ok {
		return gpu.GPUDevice()
	}
	return js.Undefined()
}

// A jsLender is a stream whose memory is in GPUBuffers.
type jsLender interface {
	ControlJS(m driver.Memory, f func(buffer js.Value, offset int64)) error
}

// ControlJS is Control with a GPUBuffer. It does not call f for a buffer of no bytes.
func (b *Buffer) ControlJS(f func(buffer js.Value, offset int64) error) error {
	if !b.valid() {
		return errNoBuffer
	}
	d, o := b.Device(), b.newOp(nil)
	if d.GPUDevice().IsUndefined() {
		o.err = failf(driver.ErrUnsupported, "%s has no GPUBuffers", d.ID)
	}
	o.use(b.hold.block, b.memory, true)
	o.work = func() (err error) {
		if b.memory.Size == 0 {
			return nil
		}
		failure := d.withStager(func(s *stager) error {
			if err := s.zeroDirty(o); err != nil {
				return err
			}
			return d.fromDriver(s.stream.(jsLender).ControlJS(b.memory, func(buffer js.Value, offset int64) { err = f(buffer, offset) }))
		})
		return cmp.Or(failure, err)
	}
	return d.perform(o)
}
