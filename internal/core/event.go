package core

import (
	"context"
	"sync/atomic"
	"time"
)

// An Event is an op's place in its device's order, and then its outcome.
type Event struct {
	device *Device
	queue  *Queue // nil if the op runs on its caller's goroutine
	seq    uint64

	// Set before done.
	failure  *failure
	duration time.Duration
	done     atomic.Bool

	// Guarded by device.mu.
	state     opState
	wanted    bool          // someone needs to know of its end
	channel   chan struct{} // made when asked for
	callbacks []func(error)
}

type opState uint8

const (
	waiting opState = iota
	running
	flying    // handed to the stream
	abandoned // cancelled before it began; it only keeps its place
)

// A failure is an error, shared by the op that met it and those that it failed.
// All but err is guarded by Device.mu.
type failure struct {
	err    error
	origin *Queue

	// returned is Device.seq at the time when err was first returned, or 0. Later
	// ops are free of it.
	returned uint64
	noted    []*Queue // whose ops it failed
	reported []*Queue // whose Wait has no need to return it
}

// failedEvent returns the event of an op that could not be issued.
func (d *Device) failedEvent(err error) *Event {
	e := &Event{device: d, failure: &failure{err: err}}
	e.done.Store(true)
	return e
}

// Err returns the op's error, or nil if it is not done.
func (e *Event) Err() error {
	if !e.done.Load() || e.failure == nil {
		return nil
	}
	return e.failure.err
}

// Duration returns how long the op took, if it is done and the device is timed.
func (e *Event) Duration() time.Duration {
	if !e.done.Load() {
		return 0
	}
	return e.duration
}

var closedChannel = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

// Done returns a channel that is closed when the op is done.
func (e *Event) Done() <-chan struct{} {
	e.device.mu.Lock()
	defer e.device.mu.Unlock()
	if e.done.Load() {
		return closedChannel
	}
	if e.channel == nil {
		e.channel = make(chan struct{})
		e.want()
	}
	return e.channel
}

// Then calls f on a new goroutine when the op is done.
func (e *Event) Then(f func(error)) {
	e.device.mu.Lock()
	defer e.device.mu.Unlock()
	if e.done.Load() {
		go f(e.Err())
		return
	}
	e.callbacks = append(e.callbacks, f)
	e.want()
}

// Wait waits for the op and returns its error.
func (e *Event) Wait(ctx context.Context) error {
	if err := e.await(ctx); err != nil {
		return err
	}
	if e.failure == nil {
		return nil
	}
	e.device.mu.Lock()
	defer e.device.mu.Unlock()
	return e.device.deliver(e.failure, e.queue)
}

// await waits until the op is done, or returns ctx's error. A nil event is done.
func (e *Event) await(ctx context.Context) error {
	if e == nil || e.done.Load() {
		return nil
	}
	if e.queue != nil {
		e.queue.follow(ctx, e)
	}
	if !e.done.Load() {
		select {
		case <-e.Done():
		case <-ctx.Done():
		}
	}
	if e.done.Load() {
		return nil
	}
	return ctx.Err()
}

// want makes sure that the op's end is noticed. The device is locked.
func (e *Event) want() {
	e.wanted = true
	if q := e.queue; e.state == flying {
		q.wanted = max(q.wanted, e.seq)
		q.watchIfWanted()
	}
}

// complete publishes the outcome. The device is locked.
func (e *Event) complete(f *failure) {
	e.failure = f
	e.done.Store(true)
	if e.channel != nil {
		close(e.channel)
	}
	for _, callback := range e.callbacks {
		go callback(e.Err())
	}
	e.channel, e.callbacks = nil, nil
}
