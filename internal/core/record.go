package core

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/shoal/shoal/internal/driver"
)

// A Recorder gathers the steps of a pipeline.
type Recorder struct {
	queue *Queue
	id    uint64

	mu       sync.Mutex
	ended    bool
	err      error   // the first
	steps    []*step // of the innermost open repeat
	retained map[*block]*Buffer
	events   map[*Event]*step // that it has returned
	outside  []*Event         // preconditions that it has not
	claims   claims
	temps    int
}

var recordings atomic.Uint64

// Record makes a pipeline of what record gives its recorder.
func (q *Queue) Record(record func(*Recorder)) (p *Pipeline, err error) {
	r := &Recorder{queue: q, id: recordings.Add(1), retained: map[*block]*Buffer{}, events: map[*Event]*step{}}
	defer func() { // even if record panics
		if r.end(); p == nil {
			for _, b := range r.retained {
				b.Close()
			}
			r.claims.end()
		}
	}()
	record(r)
	if r.end(); r.err != nil {
		return nil, r.err
	}
	return newPipeline(r)
}

func (r *Recorder) end() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ended = true
}

// Device returns the device that the pipeline will run on.
func (r *Recorder) Device() *Device { return r.queue.device }

var errRecordingEnded = failf(ErrClosed, "the recording has ended")

// add records the steps that build returns, and gives the event that stands for the last.
func (r *Recorder) add(after []*Event, build func() ([]*step, error)) *Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended {
		return r.Device().failedEvent(errRecordingEnded)
	}
	steps, err := build()
	if err != nil {
		r.err = cmp.Or(r.err, err)
		return r.Device().failedEvent(err)
	}
	if len(steps) == 0 {
		steps = []*step{{kind: idleStep}}
	}
	for _, e := range after {
		if earlier := r.events[e]; earlier != nil {
			steps[0].after = append(steps[0].after, earlier)
		} else if e != nil {
			r.outside = append(r.outside, e)
		}
	}
	r.steps = append(r.steps, steps...)
	e := &Event{device: r.Device()}
	e.done.Store(true)
	r.events[e] = steps[len(steps)-1]
	return e
}

// retain keeps the memory of open handles for the pipeline.
func (r *Recorder) retain(handles []*Buffer) error {
	for _, b := range handles {
		block := b.hold.block
		if block.isTemp() && block.recording != r.id {
			return errTemp
		}
		owner, err := b.Retain()
		if err != nil {
			return err
		}
		r.retained[block].Close()
		r.retained[block] = owner
	}
	return nil
}

// Launch records a kernel.
func (r *Recorder) Launch(grid [3]int, c Call, after []*Event) *Event {
	return r.add(after, func() ([]*step, error) {
		o := new(op)
		err := r.Device().bind(o, grid, c)
		if o.claimed != nil {
			r.claims = append(r.claims, o.claimed)
		}
		if err != nil {
			return nil, err
		}
		s := &step{op: o, uses: o.uses, isGo: r.Device().runsGo(o.launch.program)}
		if o.launch.cells == 0 {
			s.kind = idleStep
		}
		return []*step{s}, r.retain(o.handles)
	})
}

// Fail makes Record return err.
func (r *Recorder) Fail(err error) *Event {
	return r.add(nil, func() ([]*step, error) { return nil, err })
}

// Copy records a copy.
func (r *Recorder) Copy(dst, src Operand, after []*Event) *Event {
	return r.add(after, func() ([]*step, error) {
		o := new(op)
		to, from, err := r.Device().bindCopy(o, dst, src)
		if err = cmp.Or(err, r.retain(o.handles)); err != nil {
			return nil, err
		}
		switch {
		case to.Size == 0 || to.block == from.block && to.Addr == from.Addr:
			return []*step{{kind: idleStep, uses: o.uses}}, nil
		case to.block == from.block && to.Overlaps(from.Memory):
			aside := copying(r.newTemp(to.Size).whole(), from)
			aside.declares = true
			return []*step{aside, copying(to, aside.dst)}, nil
		}
		return []*step{copying(to, from)}, nil
	})
}

// Fill records that every element of b is set to the one whose bytes are value.
func (r *Recorder) Fill(b *Buffer, value []byte, after []*Event) *Event {
	return r.add(after, func() ([]*step, error) {
		if err := r.Device().checkOwner(b); err != nil {
			return nil, err
		}
		if err := r.retain([]*Buffer{b}); err != nil || b.memory.Size == 0 {
			return nil, err
		}
		value := slices.Clone(value)
		part := func(off, n int64) use { return use{block: b.hold.block, Memory: b.memory.Slice(off, n)} }
		if pattern := patternOf(b.memory, value); pattern != nil {
			return []*step{filling(part(0, b.memory.Size), pattern)}, nil
		}
		size := int64(len(value))
		steps := []*step{copying(part(0, size), use{Memory: driver.HostMemory(unsafe.Pointer(&value[0]), size)})}
		steps[0].uses = []use{{b.hold.block, b.memory, true}}
		for off, n := range doublings(size, b.memory.Size) {
			steps = append(steps, copying(part(off, n), part(0, n)))
		}
		return steps, nil
	})
}

var errTemp = failf(ErrAccess, "a Temp is private to the recording that made it")

// Temp returns a buffer that is zeroed at this point of each run.
func (r *Recorder) Temp(n int, elem Elem) (temp *Buffer, err error) {
	d := r.Device()
	e := r.add(nil, func() ([]*step, error) {
		size, err := elem.bytes(n)
		if err != nil {
			return nil, err
		}
		b := r.newTemp(size)
		if temp = d.adopt(b, n); size == 0 {
			return nil, nil
		}
		zeroing := filling(b.whole(), zeroPattern)
		zeroing.declares = true
		return []*step{zeroing}, nil
	})
	return temp, e.Err()
}

// newTemp returns a block that stands for a pipeline's memory until that is placed.
func (r *Recorder) newTemp(size int64) *block {
	r.temps++
	return &block{device: r.Device(), recording: r.id, ordinal: r.temps, memory: driver.Memory{Addr: unplaced}.Slice(0, size), options: BufferOptions{hidden: true}}
}

func (b *block) isTemp() bool { return b != nil && b.recording != 0 }

func (b *block) whole() use { return use{block: b, Memory: b.memory} }

// Repeat records what body does, to be run a number of times.
func (r *Recorder) Repeat(turns int, body func()) {
	if turns < 0 {
		r.Fail(failf(driver.ErrRange, "a repeat of %d turns", turns))
	}
	r.mu.Lock()
	outer, older := r.steps, r.temps
	r.steps = nil
	r.mu.Unlock()

	body()

	r.mu.Lock()
	defer r.mu.Unlock()
	inner := r.steps
	if r.steps = outer; turns > 0 && len(inner) > 0 {
		r.steps = append(outer, &step{kind: repeatStep, body: inner, turns: turns, older: older})
		return
	}
	// A Temp of the body's may be used after it, and must still be zero.
	eachStep(inner, func(s *step) {
		if s.declares && s.kind == fillStep {
			r.steps = append(r.steps, s)
		}
	})
}
