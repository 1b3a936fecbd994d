package shoal

import (
	"syscall/js"

	"github.com/shoal/shoal/internal/core"
)

// WriteJS is [Buffer.Write] of n elements from JavaScript's memory: src is an
// ArrayBuffer, a typed array, a DataView or a WebAssembly.Memory, and the first
// element is at its byte number from. On WebGPU they do not pass through Go's memory.
func (b *Buffer[T]) WriteJS(off int, src js.Value, from, n int) error {
	s := core.Span{Off: int64(off), Len: int64(n), ElemSize: sizeOf[T](), Of: int64(b.Len())}
	return b.core().WriteJS(s, src, int64(from))
}

// GPUDevice returns the browser's GPUDevice, for the page to make textures and
// pipelines of its own. It is undefined unless the back end is webgpu.
func (d *Device) GPUDevice() js.Value { return d.core.GPUDevice() }

// ControlJS is [Buffer.Control] in a browser. It calls f with the GPUBuffer that holds
// the elements and the offset in bytes at which they start, unless there are none, and
// waits for what f submits to the queue of [Device.GPUDevice]. The GPUBuffer's usage is
// STORAGE, COPY_SRC and COPY_DST. Other back ends give [ErrUnsupported].
func (b *Buffer[T]) ControlJS(f func(buffer js.Value, offset int64) error) error {
	return b.core().ControlJS(f)
}
