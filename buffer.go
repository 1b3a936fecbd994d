package shoal

import (
	"fmt"
	"io"
	"reflect"
	"unsafe"

	"github.com/shoal/shoal/internal/core"
)

// A Buffer is a handle to elements in a device's memory. T is any type without
// pointers, laid out as Go lays it out. Offsets count elements.
//
// A handle owns its memory, or is a view borrowed from another handle. Memory
// lives until its last owner is closed or collected and its last operation is
// done. Operations on it take effect in the order issued.
type Buffer[T any] core.Buffer

func (b *Buffer[T]) core() *core.Buffer { return (*core.Buffer)(b) }

func typed[T any](b *core.Buffer, err error) (*Buffer[T], error) { return (*Buffer[T])(b), err }

func elemOf[T any]() core.Elem { return core.Elem{Type: reflect.TypeFor[T]()} }

func sizeOf[T any]() int64 {
	var p *T
	return int64(unsafe.Sizeof(*p))
}

// Access says what kernels may do to a buffer.
type Access uint8

// The kinds of access.
const (
	ReadWrite = Access(core.ReadWrite)
	ReadOnly  = Access(core.ReadOnly)
	WriteOnly = Access(core.WriteOnly)
)

// String returns "read-write", "read-only" or "write-only".
func (a Access) String() string { return core.Access(a).String() }

// A BufferOption sets a property of new memory, which its views share.
type BufferOption func(*core.BufferOptions)

// Label names a buffer in errors.
func Label(label string) BufferOption { return func(o *core.BufferOptions) { o.Label = label } }

// KernelAccess limits what kernels may do to a buffer. A launch that could do more
// gives [ErrAccess].
func KernelAccess(a Access) BufferOption {
	return func(o *core.BufferOptions) { o.Access = core.Access(a) }
}

// NoReadback makes reading a buffer from the host give [ErrAccess].
func NoReadback() BufferOption { return func(o *core.BufferOptions) { o.NoReadback = true } }

// OnQueue puts a buffer's asynchronous transfers on q, in place of the default
// queue.
func OnQueue(q *Queue) BufferOption { return func(o *core.BufferOptions) { o.Queue = q.core } }

func bufferOptions(opts []BufferOption) core.BufferOptions {
	var options core.BufferOptions
	for _, opt := range opts {
		opt(&options)
	}
	return options
}

// Make returns a buffer of n zeroed elements.
func Make[T any](d *Device, n int, opts ...BufferOption) (*Buffer[T], error) {
	return typed[T](d.core.Make(n, elemOf[T](), bufferOptions(opts)))
}

// Upload returns a buffer that holds a copy of src.
func Upload[T any](d *Device, src []T, opts ...BufferOption) (*Buffer[T], error) {
	return typed[T](d.core.Upload(span(0, src, int64(len(src))), elemOf[T](), bufferOptions(opts)))
}

// Len returns the number of elements.
func (b *Buffer[T]) Len() int { return b.core().Len() }

// Size returns the number of bytes.
func (b *Buffer[T]) Size() int64 { return b.core().Size() }

// Label returns what [Label] gave.
func (b *Buffer[T]) Label() string { return b.core().Options().Label }

// Access returns what kernels may do to the buffer.
func (b *Buffer[T]) Access() Access { return Access(b.core().Options().Access) }

// CanReadback reports whether the host may read the buffer.
func (b *Buffer[T]) CanReadback() bool { return !b.core().Options().NoReadback }

// String returns the label and the length, as in `buffer "heat" of 1024 float32`.
func (b *Buffer[T]) String() string {
	return fmt.Sprintf("%v of %d %v", b.core(), b.Len(), reflect.TypeFor[T]())
}

// Device returns the device that holds the buffer.
func (b *Buffer[T]) Device() *Device { return b.core().Device().Owner.(*Device) }

// Queue returns the queue of the buffer's asynchronous transfers.
func (b *Buffer[T]) Queue() *Queue { return b.core().Queue().Owner.(*Queue) }

func span[T any](off int64, s []T, of int64) core.Span {
	return core.Span{Data: unsafe.Pointer(unsafe.SliceData(s)), Off: off, Len: int64(len(s)), ElemSize: sizeOf[T](), Of: of}
}

func (b *Buffer[T]) span(off int, s []T) core.Span { return span(int64(off), s, int64(b.Len())) }

// Write copies src into the buffer at off. It waits for the earlier operations on
// those elements, and for no others.
func (b *Buffer[T]) Write(off int, src []T) error { return b.core().Write(b.span(off, src)) }

// Read fills dst from the buffer at off. It waits for the earlier operations that
// write those elements, and for no others.
func (b *Buffer[T]) Read(off int, dst []T) error { return b.core().Read(b.span(off, dst)) }

// Download returns a copy of the elements.
func (b *Buffer[T]) Download() ([]T, error) {
	dst := make([]T, b.Len())
	if err := b.Read(0, dst); err != nil {
		return nil, err
	}
	return dst, nil
}

// WriteAsync queues a Write, to run once the events in after are done. src belongs
// to Shoal until the event is done.
func (b *Buffer[T]) WriteAsync(off int, src []T, after ...*Event) *Event {
	return (*Event)(b.core().WriteAsync(b.span(off, src), coreEvents(after)))
}

// ReadAsync queues a Read, to run once the events in after are done. dst belongs
// to Shoal until the event is done.
func (b *Buffer[T]) ReadAsync(off int, dst []T, after ...*Event) *Event {
	return (*Event)(b.core().ReadAsync(b.span(off, dst), coreEvents(after)))
}

// ReadAt implements [io.ReaderAt]. Its offset counts bytes.
func (b *Buffer[T]) ReadAt(p []byte, off int64) (int, error) {
	off = min(off, b.Size())
	n := int(min(int64(len(p)), b.Size()-max(off, 0)))
	if err := b.core().Read(span(off, p[:n], b.Size())); err != nil {
		return 0, err
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// WriteAt implements [io.WriterAt]. Its offset counts bytes. If p does not fit, it
// writes nothing.
func (b *Buffer[T]) WriteAt(p []byte, off int64) (int, error) {
	if err := b.core().Write(span(off, p, b.Size())); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Fill sets every element to v.
func (b *Buffer[T]) Fill(v T) error {
	return b.core().Fill(bytesOf(&v))
}

// Copy copies src to dst, which has the same length. They may overlap, as with
// copy, and may be on different devices.
func Copy[T any](dst, src *Buffer[T]) error { return core.Copy(dst.core(), src.core()) }

// Slice returns a borrowed view of the elements from lo up to hi.
func (b *Buffer[T]) Slice(lo, hi int) (*Buffer[T], error) {
	return typed[T](b.core().Slice(lo, hi, sizeOf[T]()))
}

// As returns a borrowed view of b's bytes as elements of type U, for which their
// number and their alignment must be right.
func As[U, T any](b *Buffer[T]) (*Buffer[U], error) { return typed[U](b.core().As(elemOf[U]())) }

// Retain returns one more owning handle to the same elements, also of a view.
func (b *Buffer[T]) Retain() (*Buffer[T], error) { return typed[T](b.core().Retain()) }

// Close ends this handle and the views borrowed from it. Operations already issued
// are not disturbed. It is harmless twice.
func (b *Buffer[T]) Close() error {
	b.core().Close()
	return nil
}
