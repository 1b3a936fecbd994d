package shoal

import (
	"fmt"
	"unsafe"

	"github.com/shoal/shoal/internal/core"
	"github.com/shoal/shoal/internal/driver"
)

// Native is a buffer's memory as its back end knows it.
type Native struct {
	Backend string
	Addr    uint64         // on cuda, a CUdeviceptr; on opencl and webgpu, the offset in Handle
	Handle  uintptr        // on opencl, a cl_mem; on webgpu, a WGPUBuffer
	Host    unsafe.Pointer // on cpu and go, the memory itself
	Size    int64          // in bytes

	// On cuda, the CUcontext, which is the GPU's primary one, and a CUstream for
	// the length of the call; on opencl, the cl_context and such a cl_command_queue.
	// Import ignores them.
	Context, Stream uintptr
}

// Control calls f with the buffer's native handle, after the earlier operations on
// the buffer and before the later ones. On cuda the context is current, and Control
// waits for the work that f puts on the stream.
//
// f may use other buffers, and may nest their Control. It must not wait for an
// operation on this one.
func (b *Buffer[T]) Control(f func(Native) error) error {
	return b.core().Control(func(m driver.Memory, context, stream uintptr) error {
		if m.Handle != 0 {
			m.Addr = m.Offset()
		}
		return f(Native{b.core().Device().Backend, m.Addr, m.Handle, m.Host, m.Size, context, stream})
	})
}

// Import returns a buffer over memory that was allocated elsewhere. Shoal never
// frees it. It calls release, if that is not nil, on a new goroutine once it no
// longer needs the memory.
func Import[T any](d *Device, n Native, release func(), opts ...BufferOption) (*Buffer[T], error) {
	if n.Backend != d.core.Backend {
		return nil, fmt.Errorf("shoal: %w: memory of back end %q on %s", ErrWrongDevice, n.Backend, d.core.ID)
	}
	return typed[T](d.core.Import(driver.Memory{Addr: n.Addr, Size: n.Size, Host: n.Host, Handle: n.Handle}, elemOf[T](), release, bufferOptions(opts)))
}

// Pinned is a host slice that a device transfers at the link's full speed, with no
// staging and no work for the processor.
type Pinned[T any] struct{ core *core.Pinned }

// MakePinned returns n zeroed elements, pinned for d.
func MakePinned[T any](d *Device, n int) (*Pinned[T], error) {
	p, err := d.core.MakePinned(n, elemOf[T]())
	if err != nil {
		return nil, err
	}
	return &Pinned[T]{p}, nil
}

// Slice returns the elements, to be used wherever a plain slice is. They are Go
// memory: once p or its device is closed, or p is collected, they are an ordinary
// slice.
func (p *Pinned[T]) Slice() []T { return unsafe.Slice((*T)(p.core.Data), p.core.Len) }

// Close unpins the elements. It is harmless twice.
func (p *Pinned[T]) Close() error { return p.core.Close() }
