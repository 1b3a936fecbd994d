package shoal

import (
	"unsafe"

	"github.com/shoal/shoal/internal/core"
)

// A Launcher is a [Device], a [Queue] or a [Recorder]: what libraries of kernels take.
type Launcher interface {
	Launch(grid Dim, c Call, after ...*Event) *Event
	Device() *Device
	sink() sink
}

// A sink takes the operations other than launches.
type sink interface {
	Copy(dst, src core.Operand, after []*core.Event) *core.Event
	Fill(b *core.Buffer, value []byte, after []*core.Event) *core.Event
	Fail(err error) *core.Event
}

func (d *Device) sink() sink   { return d.core.Default }
func (q *Queue) sink() sink    { return q.core }
func (r *Recorder) sink() sink { return r.core }

// Device returns d, as a [Launcher] must.
func (d *Device) Device() *Device { return d }

// LaunchCopy queues or records a copy of src to dst, which has the same length.
// They may overlap, as with copy. A plain slice belongs to Shoal until the event is done.
func LaunchCopy[T any, D, S Mem[T]](l Launcher, dst D, src S, after ...*Event) *Event {
	return (*Event)(l.sink().Copy(operand[T](dst), operand[T](src), coreEvents(after)))
}

func operand[T any, M Mem[T]](m M) core.Operand {
	if b, isBuffer := any(m).(*Buffer[T]); isBuffer {
		return b.core().Operand()
	}
	s := *(*[]T)(unsafe.Pointer(&m))
	return core.PlainOperand(unsafe.Pointer(unsafe.SliceData(s)), len(s), elemOf[T]())
}

// LaunchFill queues or records that every element of dst is set to v.
func LaunchFill[T any](l Launcher, dst *Buffer[T], v T, after ...*Event) *Event {
	return (*Event)(l.sink().Fill(dst.core(), bytesOf(&v), coreEvents(after)))
}

func bytesOf[T any](p *T) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(p)), sizeOf[T]()) }

// LaunchError lets a library refuse its arguments as a launch would. It returns an
// event that fails with err, which the queue's Wait or Record returns too.
func LaunchError(l Launcher, err error) *Event { return (*Event)(l.sink().Fail(err)) }

// Scratch returns n zeroed elements for a library to use between its launches: a
// [Temp] if l is a Recorder, and otherwise a new buffer. Close it as soon as they
// are issued.
func Scratch[T any](l Launcher, n int) (*Buffer[T], error) {
	if r, recording := l.(*Recorder); recording {
		return typed[T](r.core.Temp(n, elemOf[T]()))
	}
	return Make[T](l.Device(), n)
}
