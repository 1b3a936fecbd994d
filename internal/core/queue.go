package core

import (
	"context"
	"runtime"
	"slices"
	"time"
)

// queueLength is how many unfinished ops a queue takes before it blocks.
const queueLength = 512

// A Queue runs ops in order.
type Queue struct {
	Owner any // the public value that wraps this one

	device *Device
	// For go statements, which allocate unless given a plain func value.
	serveFunc, watchFunc func()

	// engine is made by the goroutine that has the turn, before any op flies.
	engine    *engine
	forgotten runtime.Cleanup // recycles it if the queue is never closed

	// Guarded by device.mu.
	closed   bool
	taken    bool // a goroutine has the turn: the right to begin ops
	watched  bool // a goroutine is retiring flying ops
	waiting  opList
	flying   opList
	length   int
	last     *Event
	wanted   uint64 // the latest flying op whose end must be noticed
	failures []queuedFailure
}

// A queuedFailure is an error that Wait has yet to return.
type queuedFailure struct {
	*failure
	seq uint64
}

type opList struct{ first, last *op }

func (l *opList) push(o *op) {
	if l.last != nil {
		l.last.next = o
	} else {
		l.first = o
	}
	l.last = o
}

func (l *opList) pushFront(o *op) {
	if o.next, l.first = l.first, o; l.last == nil {
		l.last = o
	}
}

func (l *opList) pop() *op {
	o := l.first
	if l.first, o.next = o.next, nil; l.first == nil {
		l.last = nil
	}
	return o
}

// NewQueue returns an empty queue, which holds nothing of the driver's until its
// first launch.
func (d *Device) NewQueue() *Queue {
	q := &Queue{device: d}
	q.serveFunc, q.watchFunc = q.serve, q.watch
	return q
}

// Device returns the queue's device.
func (q *Queue) Device() *Device { return q.device }

// Launch queues a kernel.
func (q *Queue) Launch(grid [3]int, c Call, after []*Event) *Event {
	o := q.device.newOp(after)
	o.err = q.device.bind(o, grid, c)
	return q.submit(o)
}

// Fail queues an op that fails with err.
func (q *Queue) Fail(err error) *Event {
	o := q.device.newOp(nil)
	o.err, o.work = err, func() error { return nil }
	return q.submit(o)
}

// submit queues an op that nobody waits for.
func (q *Queue) submit(o *op) *Event {
	d := q.device
	d.mu.Lock()
	defer d.mu.Unlock()
	for q.length >= queueLength {
		// Making room for many at once keeps the polling rare.
		e := q.unfinished(queueLength / 4)
		d.unlocked(func() { _ = e.await(context.Background()) }) // only a context makes it fail
	}
	e, err := q.enqueue(o)
	switch {
	case err != nil:
		return d.failedEvent(err)
	case q.taken:
		q.waiting.push(o)
	case o.launch.streamed && len(o.waits) == 0:
		q.taken = true
		q.execute(o)
		q.passTurn()
	default:
		q.waiting.push(o)
		q.passTurn()
	}
	return e
}

// unfinished returns the event of the queue's i'th unfinished op.
func (q *Queue) unfinished(i int) *Event {
	for o := q.device.oldest; ; o = o.newer {
		if o.event.queue == q {
			if i--; i < 0 {
				return o.event
			}
		}
	}
}

var errQueueClosed = failf(ErrClosed, "the queue")

// enqueue issues o as the queue's last op. The device is locked.
func (q *Queue) enqueue(o *op) (*Event, error) {
	d := q.device
	if q.closed {
		d.recycle(o)
		return nil, errQueueClosed
	}
	if err := d.admit(o); err != nil {
		return nil, err
	}
	o.before, q.last = q.last, d.issue(o, q)
	q.length++
	return o.event, nil
}

// Run launches a kernel and waits for it.
func (q *Queue) Run(ctx context.Context, grid [3]int, c Call) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	o := q.device.newOp(nil)
	o.err = q.device.bind(o, grid, c)
	return q.runAlone(ctx, o)
}

// runAlone queues o and waits for it. Cancelling it then touches no other op.
func (q *Queue) runAlone(ctx context.Context, o *op) error {
	d := q.device
	o.ctx, o.owned, o.launch.streamed = ctx, true, false

	d.mu.Lock()
	defer d.mu.Unlock()
	e, err := q.enqueue(o)
	if err != nil {
		return err
	}
	if q.taken {
		q.waiting.push(o)
	} else {
		q.taken = true
		if q.awaitReady(ctx, o) == nil {
			q.execute(o)
		} else {
			q.waiting.pushFront(o)
		}
		q.passTurn()
	}
	if !e.done.Load() {
		d.unlocked(func() { err = e.await(ctx) })
	}
	if !e.done.Load() && e.state == waiting {
		// Later ops may count on it to come after earlier ones, so it stays in line.
		e.state, e.failure = abandoned, &failure{err: err}
	} else if !e.done.Load() {
		// It has begun, and will see that ctx is done.
		d.unlocked(func() { _ = e.await(context.Background()) })
	}
	if e.failure == nil {
		return nil
	}
	return d.deliver(e.failure, q)
}

// unlocked calls f with the device unlocked.
func (d *Device) unlocked(f func()) {
	d.mu.Unlock()
	defer d.mu.Lock()
	f()
}

// passTurn gives up the turn, to a new goroutine if ops are waiting. The device
// is locked.
func (q *Queue) passTurn() {
	if q.taken = q.waiting.first != nil; q.taken {
		go q.serveFunc()
	}
}

func (q *Queue) serve() {
	q.device.mu.Lock()
	defer q.device.mu.Unlock()
	for q.waiting.first != nil {
		o := q.waiting.pop()
		_ = q.awaitReady(context.Background(), o) // only a context makes it fail
		q.execute(o)
	}
	q.taken = false
}

// awaitReady waits until o may begin. The device is locked, but not throughout.
func (q *Queue) awaitReady(ctx context.Context, o *op) (err error) {
	if !o.launch.streamed && o.before != nil && !o.before.done.Load() {
		o.waits = append(o.waits, o.before)
		o.before = nil
	}
	if len(o.waits) > 0 {
		q.device.unlocked(func() { err = o.awaitOthers(ctx) })
	}
	return err
}

// execute carries out an op that is ready, or sets it flying. The caller has the
// turn. The device is locked, but not throughout.
func (q *Queue) execute(o *op) {
	d := q.device
	var err error
	if d.begin(o) {
		if o.work == nil {
			d.stats.Launches++
		}
		d.unlocked(func() { err = q.run(o) })
	}
	if !o.launch.streamed {
		d.finish(o, err)
		return
	}
	o.launch.err, o.event.state = err, flying
	q.flying.push(o)
	if o.event.wanted || o.launch.report != nil || err != nil {
		o.event.want()
		if e := o.launch.engine; e != nil && e.unmarked > 0 {
			e.unmarked = maxUnmarked // so that its end does not hide behind later launches
		}
	}
}

func (q *Queue) run(o *op) error {
	switch {
	case o.work != nil:
		return q.runOnHost(o)
	case o.launch.cells == 0:
		return nil
	case q.device.observed(o.ctx):
		return q.launchObserved(o)
	}
	return q.launch(o)
}

func (q *Queue) launch(o *op) error {
	if q.device.runsGo(o.launch.program) {
		return q.runOnHost(o)
	}
	return q.runCompiled(o)
}

func (q *Queue) runOnHost(o *op) error {
	if q.device.Config.Timing {
		defer func(start time.Time) { o.event.duration = time.Since(start) }(time.Now())
	}
	if o.work != nil {
		return o.work()
	}
	return q.device.runGo(o)
}

// noteFailure keeps f for Wait. The device is locked.
func (q *Queue) noteFailure(f *failure, seq uint64) {
	if len(q.failures) < maxUnreturned && !slices.Contains(f.reported, q) && !slices.Contains(f.noted, q) {
		f.noted = append(f.noted, q)
		q.failures = append(q.failures, queuedFailure{f, seq})
	}
}

func (q *Queue) forgetFailure(f *failure) {
	if slices.Contains(f.noted, q) {
		i := slices.IndexFunc(q.failures, func(queued queuedFailure) bool { return queued.failure == f })
		q.failures = slices.Delete(q.failures, i, i+1)
	}
}

// Wait waits for the ops queued so far, and returns the first of their errors
// that has not been returned.
func (q *Queue) Wait(ctx context.Context) error {
	d := q.device
	d.mu.Lock()
	defer d.mu.Unlock()
	last := q.last
	var err error
	if d.unlocked(func() { err = last.await(ctx) }); err != nil {
		return err
	}
	switch {
	case len(q.failures) > 0 && last != nil && q.failures[0].seq <= last.seq:
		return d.deliver(q.failures[0].failure, q)
	case d.closed:
		return errDeviceClosed
	case q.closed:
		return errQueueClosed
	}
	return nil
}

// Close finishes the queue's ops and refuses more.
func (q *Queue) Close() {
	d := q.device
	d.mu.Lock()
	defer d.mu.Unlock()
	q.closed = true
	last := q.last
	d.unlocked(func() { _ = last.await(context.Background()) })
	if q.engine != nil {
		q.forgotten.Stop()
		d.engines.put(q.engine)
		q.engine = nil
	}
}
