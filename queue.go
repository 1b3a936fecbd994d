package shoal

import (
	"context"
	"time"
	"unsafe"

	"github.com/shoal/shoal/internal/core"
)

// Grid returns a grid of one to three sizes, x first. With any other number of
// sizes, launching it gives [ErrRange].
func Grid(size ...int) Dim {
	if len(size) < 1 || len(size) > 3 {
		return Dim{-1, -1, -1}
	}
	all := [3]int{1, 1, 1}
	copy(all[:], size)
	return Dim{all[0], all[1], all[2]}
}

func (d Dim) array() [3]int { return [3]int{d.X, d.Y, d.Z} }

// A Queue runs launches and asynchronous transfers in the order issued.
// Operations on a buffer keep their order across queues too.
type Queue struct{ core *core.Queue }

func newQueue(c *core.Queue) *Queue {
	q := &Queue{c}
	c.Owner = q
	return q
}

// Device returns the queue's device.
func (q *Queue) Device() *Device { return q.core.Device().Owner.(*Device) }

// Run launches a kernel and waits for it. When it returns, for any reason, Shoal
// no longer touches the caller's slices.
//
// Cancelling ctx stops the threads that have not begun and, where
// Info.StopsKernels is set, the others too. Run then returns ctx.Err().
func (q *Queue) Run(ctx context.Context, grid Dim, c Call) error {
	return q.core.Run(ctx, grid.array(), core.Call(c))
}

// Launch queues a kernel and returns, blocking only while the queue is full. The
// kernel runs once the events in after are done, and not at all if one has failed.
// The call's plain slices and variables belong to Shoal until the event is done.
func (q *Queue) Launch(grid Dim, c Call, after ...*Event) *Event {
	return (*Event)(q.core.Launch(grid.array(), core.Call(c), coreEvents(after)))
}

// Wait waits for the work queued so far, and returns the first of its errors that
// has not yet been returned. Cancelling ctx only stops the waiting.
func (q *Queue) Wait(ctx context.Context) error { return q.core.Wait(ctx) }

// Close finishes the queue's work and refuses more. It is harmless twice. Call
// Wait first for the work's errors.
func (q *Queue) Close() error {
	q.core.Close()
	return nil
}

// An Event is the outcome of a queued operation. It needs no closing.
//
// A failure also fails the operations that depend on it, through after or through
// memory that it could write. Once its error has been returned by Run, a Wait or
// a transfer, that memory can be used again. Err and Then only look at the error.
type Event core.Event

func coreEvents(events []*Event) []*core.Event { return *(*[]*core.Event)(unsafe.Pointer(&events)) }

// Wait waits for the operation and returns its error. Cancelling ctx only stops
// the waiting.
func (e *Event) Wait(ctx context.Context) error { return (*core.Event)(e).Wait(ctx) }

// Done returns a channel that is closed when the operation is done.
func (e *Event) Done() <-chan struct{} { return (*core.Event)(e).Done() }

// Err returns the operation's error, or nil until it is done.
func (e *Event) Err() error { return (*core.Event)(e).Err() }

// Then calls f with the operation's error exactly once, when it is done. f has a
// goroutine of its own, so it may block and use the device.
func (e *Event) Then(f func(error)) { (*core.Event)(e).Then(f) }

// Duration returns the time that a kernel spent on the device, without the
// transfer of its plain slices, or the time that a transfer took. It is zero until
// the operation is done, and unless the device was opened with [Timing].
func (e *Event) Duration() time.Duration { return (*core.Event)(e).Duration() }
