package core

import (
	"cmp"
	"context"
	"slices"

	"github.com/shoal/shoal/internal/driver"
)

// An op is a launch, a transfer or anything else that touches memory, from when
// it is issued until it is done. Then it is recycled, and its Event remains.
type op struct {
	event *Event
	ctx   context.Context
	owned bool  // its caller waits for it, so no queue reports its error
	err   error // what keeps it from running, if anything

	handles []*Buffer // that must be open when it is issued
	uses    []use
	after   []*Event // the preconditions, whose failures it shares
	waits   []*Event // those, and the conflicting ops of other queues
	before  *Event   // the previous op of its queue

	work    func() error // all that it does, unless it is a launch
	launch  launch
	ended   func()    // is called, with the device locked, once it is done or refused
	claimed *lifetime // of the launch's kernel

	next         *op // in a queue's list, or among the spares
	older, newer *op // among the device's unfinished ops
}

// A use is a range that an op may read or write.
type use struct {
	block *block // nil for the caller's own memory
	driver.Memory
	write bool
}

// An access is a use of a block by an op that may not be done.
type access struct {
	driver.Memory
	write bool
	event *Event
}

// A taint is a range that a failed op could write. It fails the ops that use it,
// until its error has been returned.
type taint struct {
	driver.Memory
	seq     uint64
	failure *failure
}

// maxUnreturned bounds each list of errors that have not been returned, so that a
// program that only ever looks at its errors does not grow without end.
const maxUnreturned = 1024

func (d *Device) newOp(after []*Event) *op {
	d.mu.Lock()
	o := d.spareOps
	if o != nil {
		d.spareOps, o.next = o.next, nil
	}
	d.mu.Unlock()
	if o == nil {
		o = new(op)
	}
	o.ctx = context.Background()
	for _, e := range after {
		if e != nil {
			o.after = append(o.after, e)
		}
	}
	return o
}

// recycle keeps o's arrays and nothing that they point to. The device is locked.
func (d *Device) recycle(o *op) {
	if o.ended != nil {
		o.ended()
	}
	o.claimed.unclaim()
	*o = op{
		handles: emptied(o.handles), uses: emptied(o.uses), after: emptied(o.after), waits: emptied(o.waits),
		launch: o.launch.emptied(), next: d.spareOps,
	}
	d.spareOps = o
}

func emptied[T any](s []T) []T {
	clear(s)
	return s[:0]
}

func (o *op) use(b *block, m driver.Memory, write bool) {
	if m.Size > 0 {
		o.uses = append(o.uses, use{b, m, write})
	}
}

// checkHandles fails o if one of its handles is closed, and drops its uses of
// memory that may be gone. The device is locked.
func (o *op) checkHandles() {
	for _, b := range o.handles {
		err := cmp.Or(b.check(), b.hold.block.lending.admit(o, b))
		if b.hold.block.isTemp() {
			err = errTemp
		}
		if err != nil {
			o.err = err
			o.uses = slices.DeleteFunc(o.uses, func(u use) bool { return u.block == b.hold.block })
		}
	}
}

// issue gives o the next place in program order. The device is locked.
func (d *Device) issue(o *op, q *Queue) *Event {
	d.seq++
	e := &Event{device: d, queue: q, seq: d.seq}
	o.event = e
	for _, precondition := range o.after {
		if !precondition.done.Load() {
			o.waits = append(o.waits, precondition)
		}
	}
	for _, u := range o.uses {
		if u.block != nil {
			u.block.refs++
			u.block.order(o, u)
		}
	}
	if o.older = d.newest; d.newest != nil {
		d.newest.newer = o
	} else {
		d.oldest = o
	}
	d.newest = o
	return e
}

// order makes o wait for the accesses that u conflicts with, and records u in
// place of those that it makes redundant.
func (b *block) order(o *op, u use) {
	now := access{u.Memory, u.write, o.event}
	if b.dirty.Load() {
		now.Memory, now.write = b.memory, true // o may be the one to zero it
	}
	kept := b.accesses[:0]
	for _, a := range b.accesses {
		if a.event.done.Load() {
			continue
		}
		inOrder := a.event == now.event || a.event.queue == now.event.queue && a.event.queue != nil
		if !inOrder && (a.write || now.write) && a.Overlaps(now.Memory) {
			o.waits = append(o.waits, a.event)
		}
		if covered := now.Contains(a.Memory) && (now.write || inOrder && !a.write); !covered {
			kept = append(kept, a)
		}
	}
	clear(b.accesses[len(kept):])
	b.accesses = append(kept, now)
}

// awaitOthers waits for the ops in o.waits.
func (o *op) awaitOthers(ctx context.Context) error {
	for _, e := range o.waits {
		if err := e.await(ctx); err != nil {
			return err
		}
	}
	return nil
}

// begin reports whether o, which waits for nothing more, is to run. The device
// is locked.
func (d *Device) begin(o *op) bool {
	if o.event.state == abandoned {
		return false
	}
	o.event.state = running
	if o.err == nil && d.inherited(o) == nil {
		if o.err = d.loss(); o.err == nil {
			o.err = o.ctx.Err()
		}
		return o.err == nil
	}
	return false
}

// inherited returns the failure of something that o depends on. The device is
// locked.
func (d *Device) inherited(o *op) *failure {
	seq := o.event.seq
	for _, e := range o.after {
		if f := e.failure; f != nil {
			if e.device == d && f.binds(seq) {
				return f
			}
			return &failure{err: f.err, origin: o.event.queue} // it is news again
		}
	}
	for _, u := range o.uses {
		for _, t := range *d.taintsOf(u.block) {
			if t.seq < seq && t.failure.binds(seq) && t.Overlaps(u.Memory) {
				return t.failure
			}
		}
	}
	return nil
}

// binds reports whether the op with this number was issued before f was returned.
func (f *failure) binds(seq uint64) bool { return f.returned == 0 || seq <= f.returned }

// taintsOf returns the taints of a block, or of host memory, that can still fail
// an op. The device is locked.
func (d *Device) taintsOf(b *block) *[]taint {
	taints := &d.hostTaints
	if b != nil {
		taints = &b.taints
	}
	if len(*taints) > 0 {
		first := d.seq + 1
		if d.oldest != nil {
			first = d.oldest.event.seq
		}
		*taints = slices.DeleteFunc(*taints, func(t taint) bool { return !t.failure.binds(first) })
	}
	return taints
}

// finish ends o, with what running it returned. The device is locked.
func (d *Device) finish(o *op, err error) {
	e := o.event
	f := e.failure // set if it was abandoned
	if f == nil && o.err == nil {
		f = d.inherited(o) // a streamed op learns only now how those before it ended
	}
	if err = cmp.Or(o.err, err); f == nil && err != nil {
		f = &failure{err: err, origin: e.queue}
	}
	if f != nil {
		d.spread(o, f)
	}
	for _, u := range o.uses {
		if u.block != nil {
			d.unref(u.block)
		}
	}
	if o.older != nil {
		o.older.newer = o.newer
	} else {
		d.oldest = o.newer
	}
	if o.newer != nil {
		o.newer.older = o.older
	} else {
		d.newest = o.older
	}
	if e.queue != nil {
		e.queue.length--
	}
	d.recycle(o)
	e.complete(f)
}

// spread taints what the failed op could write, and tells its queue.
func (d *Device) spread(o *op, f *failure) {
	for _, u := range o.uses {
		taints := d.taintsOf(u.block)
		if u.write && !slices.ContainsFunc(*taints, func(t taint) bool { return t.failure == f && t.Contains(u.Memory) }) {
			if len(*taints) == maxUnreturned {
				*taints = slices.Delete(*taints, 0, 1)
			}
			*taints = append(*taints, taint{u.Memory, o.event.seq, f})
		}
	}
	if q := o.event.queue; q != nil && !o.owned {
		q.noteFailure(f, o.event.seq)
	}
}

// deliver returns f's error, which has now reached its owner through an op of
// queue q. The device is locked.
func (d *Device) deliver(f *failure, q *Queue) error {
	if f.returned == 0 {
		f.returned = d.seq
	}
	for _, q := range []*Queue{f.origin, q} {
		if q != nil && !slices.Contains(f.reported, q) {
			f.reported = append(f.reported, q)
			q.forgetFailure(f)
		}
	}
	d.taintsOf(nil) // lets go of the caller's slices
	return f.err
}

// perform runs o on the caller's goroutine. It waits only for the ops that it
// conflicts with, whatever else the queues hold.
func (d *Device) perform(o *op) (err error) {
	o.owned = true
	d.mu.Lock()
	if err := d.admit(o); err != nil {
		d.mu.Unlock()
		return err
	}
	e := d.issue(o, nil)
	d.mu.Unlock()
	_ = o.awaitOthers(o.ctx) // never cancelled

	d.mu.Lock()
	run := d.begin(o)
	d.mu.Unlock()
	defer func() { // even if a Control callback panics
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.finish(o, err); e.failure != nil {
			err = d.deliver(e.failure, nil)
		}
	}()
	if !run {
		return nil
	}
	return o.work()
}

// admit checks o before it is issued. An op that is wrong in itself is refused
// if its caller is waiting; otherwise it is issued to fail in its turn, so that
// the error cannot go unnoticed. The device is locked.
func (d *Device) admit(o *op) error {
	o.checkHandles()
	var err error
	if d.closed {
		err = errDeviceClosed
	} else if o.owned {
		err = o.err
	}
	if err != nil {
		d.recycle(o)
	}
	return err
}
