package core

import (
	"cmp"
	"context"
	"runtime"
	"time"
)

// watchIfWanted starts a goroutine to retire flying ops, if someone needs to
// know of their end and nobody is looking. The device is locked.
func (q *Queue) watchIfWanted() {
	if !q.watched && q.hasWanted() {
		q.watched = true
		go q.watchFunc()
	}
}

func (q *Queue) hasWanted() bool {
	return q.flying.first != nil && q.flying.first.event.seq <= q.wanted
}

func (q *Queue) watch() {
	q.device.mu.Lock()
	defer q.device.mu.Unlock()
	q.retireWhile(q.hasWanted)
}

// follow retires ops on the caller's goroutine until e is done or ctx is, which
// is quicker than being woken. It does nothing unless e is flying unwatched.
func (q *Queue) follow(ctx context.Context, e *Event) {
	q.device.mu.Lock()
	defer q.device.mu.Unlock()
	if e.state == flying && !q.watched {
		q.watched = true
		q.retireWhile(func() bool { return !e.done.Load() && ctx.Err() == nil })
	}
}

// retireWhile finishes flying ops as the device completes them, and then gives
// up the watch. more implies that one is flying. The device is locked, but not
// throughout.
func (q *Queue) retireWhile(more func() bool) {
	d := q.device
	var pace poller
	for more() {
		first, last := q.flying.first, q.flying.last
		var count int
		d.unlocked(func() {
			if count = q.land(first, last); count == 0 {
				pace.pause()
			} else {
				pace = poller{}
			}
		})
		for range count {
			o := q.flying.pop()
			d.finish(o, o.launch.err)
		}
	}
	q.watched = false
	q.watchIfWanted()
}

// land collects the outcome of those flying ops, from first to last, that the
// device has completed, and returns their number.
func (q *Queue) land(first, last *op) int {
	count, err := completed(first, last)
	err = q.device.fromWait(err)
	for o, i := first, 0; i < count; i++ {
		if o.launch.err = q.device.collect(o, cmp.Or(o.launch.err, err)); o != last {
			o = o.next
		}
	}
	return count
}

// completed counts the ops from first to last that have ended. After an error
// they all have.
func completed(first, last *op) (count int, err error) {
	all := 0
	var engine *engine // of the last op that reached a stream
	for o := first; ; o = o.next {
		if all++; o.launch.engine != nil {
			engine = o.launch.engine
		}
		if o == last {
			break
		}
	}
	if engine == nil {
		return all, nil
	}
	if idle, err := engine.stream.Idle(); idle || err != nil {
		return all, err
	}
	for o, i := first, 0; ; o, i = o.next, i+1 {
		// A start marker vouches for the ops before it, and an end marker for its own too.
		for own, m := range [...]marker{o.launch.start, o.launch.end} {
			if m.Marker == nil || i+own == count {
				continue
			}
			if reached, err := m.Reached(); err != nil {
				return all, err
			} else if !reached {
				return count, nil
			}
			count = i + own
		}
		if o == last {
			return count, nil
		}
	}
}

// A poller paces a loop that asks the device whether it has finished. Blocking in
// the driver instead could not be cancelled, and wakes later.
type poller struct{ start time.Time }

const (
	spinTime  = 50 * time.Microsecond
	yieldTime = 20 * time.Millisecond // after which a sleep, about 1 ms, adds little
)

func (p *poller) sleeps() bool { return !p.start.IsZero() && time.Since(p.start) > yieldTime }

func (p *poller) pause() {
	if p.start.IsZero() {
		p.start = time.Now()
	}
	switch waited := time.Since(p.start); {
	case waited > yieldTime:
		time.Sleep(200 * time.Microsecond)
	case waited > spinTime:
		runtime.Gosched()
	}
}
