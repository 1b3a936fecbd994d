package core

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"math"
	"runtime/trace"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/plan"
)

// A replay is one run of a pipeline. As with separate launches, a step that fails
// takes those that depend on it along, and the others run.
type replay struct {
	*Pipeline
	*engine
	ctx    context.Context
	fault  error // the first
	failed failedSteps
}

// A flight is a launch of a batch, once its code is chosen.
type flight struct {
	variant *plan.Variant
	timing
	stopped bool
	fault   error // of a Go function, which leaves no record
}

// Each launch of a batch has a stop word and a record of its own, so all can have
// one number, which a driver's batch keeps.
const batchLaunchID = 1

// maxCaptured bounds the driver's memory for one pipeline.
const maxCaptured = 64 * batchSteps

func (p *Pipeline) replay(o *op) error {
	defer trace.StartRegion(o.ctx, "shoal.pipeline").End()
	e, err := p.queue.needEngine()
	if err = cmp.Or(err, p.follow()); err != nil {
		return err
	}
	e.unmarked = 0 // nothing is in flight
	p.serial++
	r := &replay{Pipeline: p, engine: e, ctx: o.ctx}
	if slices.ContainsFunc(o.uses, func(u use) bool { return u.block != nil && u.block.dirty.Load() }) {
		err = e.finish(e.zeroDirty(o))
	}
	if err == nil {
		err = e.prepareBatches()
	}
	if err == nil {
		err = p.shadows.carryIn(e, o)
	}
	if err == nil {
		err = r.run(p.parts)
	}
	if err == nil {
		err = p.shadows.carryOut(e, o, p.serial)
	}
	return cmp.Or(r.fault, err)
}

func (e *engine) prepareBatches() error {
	d := e.device
	if !d.SeesCancel && !d.Unified {
		if err := d.prepareStop(); err != nil {
			return err
		}
	}
	if err := e.need(&e.batchRecords, batchSteps*plan.RecordBytes+4, driver.Mapped); err != nil {
		return err
	}
	return e.need(&e.batchStops, 4*batchSteps, driver.Watched)
}

func (e *engine) batchRecord(i int) driver.Memory {
	return e.batchRecords.Slice(int64(i)*plan.RecordBytes, plan.RecordBytes)
}

func (e *engine) batchStop(i int) driver.Memory { return e.batchStops.Slice(4*int64(i), 4) }

func (r *replay) run(parts []part) (err error) {
	for _, p := range parts {
		for range p.turns {
			hadFailed, changedBefore := r.fault != nil, r.failed.changed
			r.failed.changed = math.MaxInt
			if err = r.ctx.Err(); err == nil && p.batch != nil {
				err = r.runBatch(p.batch)
			} else if err == nil {
				err = r.run(p.parts)
			}
			if err != nil {
				return err
			}
			changed := r.failed.changed
			if r.failed.changed = min(changed, changedBefore); hadFailed && changed > p.older {
				break // it changed only its own temporaries, and so would each later turn
			}
		}
	}
	return nil
}

func (r *replay) runBatch(b *batch) error {
	if err := r.clearStops(); err != nil {
		return err
	}
	if r.fault != nil {
		return r.issue(b) // which leaves out what is doomed
	}
	if err := r.capture(b); err != nil {
		return err
	}
	if b.replay == nil {
		return r.issue(b)
	}
	clear(r.batchRecords.Bytes()[:len(b.steps)*plan.RecordBytes])
	return r.land(b.steps, b.flights, 0, r.device.fromDriver(b.replay.Replay(r.stream)))
}

func (e *engine) clearStops() error {
	if e.stopsClear {
		return nil
	}
	err := e.finish(e.zero(e.batchStops))
	e.stopsClear = err == nil
	return err
}

// issue gives the steps to the stream one by one.
func (r *replay) issue(b *batch) error {
	d := r.device
	r.flights = slices.Grow(r.flights[:0], len(b.steps))[:len(b.steps)]
	clear(r.flights)
	b.settled = r.fault == nil
	for from, i := 0, 0; i < len(b.steps); i++ {
		s := b.steps[i]
		if r.failed.dooms(s) {
			from = i + 1
			continue
		}
		var err error
		prints := s.prints()
		switch {
		case s.isGo && s.kind == launchStep:
			err = r.runGo(s, &r.flights[i])
		case s.kind == launchStep:
			err = r.dispatchStep(b, i)
		case s.kind != idleStep:
			err = d.fromDriver(s.command.Issue(r.stream))
		}
		b.settled = b.settled && !prints
		// After a failure, each step's outcome decides whether the next may run.
		if err != nil || d.Unified || prints || r.fault != nil || i == len(b.steps)-1 {
			if err = r.land(b.steps[:i+1], r.flights, from, err); err != nil {
				b.settled = false
				return err
			}
			from = i + 1
		}
	}
	return nil
}

func (r *replay) runGo(s *step, f *flight) error {
	s.op.ctx = r.ctx
	err := r.device.runGo(s.op)
	if err == nil || err == r.ctx.Err() {
		return err
	}
	f.fault = err
	return nil
}

func (r *replay) dispatchStep(b *batch, i int) error {
	s, f, dispatch := b.steps[i], &r.flights[i], &r.dispatch
	if s.prints() {
		if err := r.prepareLog(); err != nil {
			return err
		}
	}
	clear(r.batchRecord(i).Bytes())
	settled, err := r.command(s, i, f, dispatch)
	if b.settled = b.settled && settled; err == nil && f.report != nil {
		err = r.mark(&f.start, true)
	}
	if err != nil {
		clear(dispatch.Memories)
		return err
	}
	if err = r.send(r.ctx); err == nil && f.report != nil {
		err = r.mark(&f.end, true)
	}
	return err
}

// command chooses the code of a batch's i'th step, and reuses dispatch's arrays.
func (r *replay) command(s *step, i int, f *flight, dispatch *driver.Dispatch) (settled bool, err error) {
	l, stop, record := &s.op.launch, r.batchStop(i), r.batchRecord(i)
	l.args.Status = plan.Status{ID: batchLaunchID, Stop: stop.Addr, Record: record.Addr, Log: r.log.Addr}
	choice, err := r.device.choose(l, dispatch.Params)
	if err != nil {
		return false, err
	}
	f.variant, f.report = choice.Variant, choice.Report
	*dispatch = l.dispatch(choice, append(dispatch.Memories[:0], stop, record, r.log))
	return choice.Settled, nil
}

// capture has the driver prepare a batch that has run before and will not change.
func (r *replay) capture(b *batch) error {
	batcher, able := r.device.native.(driver.Batcher)
	if !able || !b.settled || b.refused || b.replay != nil || r.captured >= maxCaptured {
		return nil
	}
	var commands []driver.Command
	flights := make([]flight, len(b.steps))
	for i, s := range b.steps {
		command := s.command
		if s.kind == launchStep {
			settled, err := r.command(s, i, &flights[i], &command.Dispatch)
			if !settled {
				_, err = flights[i].settle(r.device, err)
				return err
			}
		}
		if s.kind != idleStep {
			commands = append(commands, command)
		}
	}
	if b.refused = len(commands) < 2; b.refused {
		return nil
	}
	prepared, err := batcher.NewBatch(commands)
	if b.refused = err != nil; b.refused {
		// Another library can spoil a capture by waiting for the whole device, and that only costs time.
		if err = r.device.fromDriver(err); errors.Is(err, driver.ErrDeviceLost) {
			return err
		}
		return nil
	}
	r.batches.add(prepared)
	b.replay, b.flights, r.captured = prepared, flights, r.captured+len(commands)
	return nil
}

// land waits for the steps from some index on, which have been issued unless err
// says otherwise, and collects their outcomes.
func (r *replay) land(steps []*step, flights []flight, from int, err error) error {
	if err != nil {
		err = r.finish(err)
	} else if !r.device.Unified {
		err = r.awaitSteps(steps, flights, from)
	}
	var launches int64
	for i := from; i < len(steps); i++ {
		s, f := steps[i], &flights[i]
		doomed := r.failed.dooms(s)
		if s.kind != launchStep {
			r.noteSuccess(s)
			continue
		}
		launches++
		outcome, fault := err, f.fault
		if f.variant != nil && err == nil {
			fault = r.device.faultOf(s.op.launch.program, f.variant, r.batchRecord(i).Bytes())
			if s.prints() && !doomed {
				err = r.print(f.variant)
			}
		}
		if doomed {
			outcome = r.fault
		} else if fault != nil {
			outcome, r.fault, r.stopsClear = fault, cmp.Or(r.fault, fault), false
			r.failed.add(s)
		}
		if _, timingErr := f.settle(r.device, outcome); outcome == nil {
			err = cmp.Or(err, timingErr)
		}
		f.stopped = false
		r.noteSuccess(s)
	}
	if launches > 0 {
		r.device.replayed.Add(launches)
	}
	if err != nil {
		r.stopsClear = false // a launch whose record was not read may have faulted
	}
	return err
}

func (r *replay) noteSuccess(s *step) {
	if !r.failed.steps[s] {
		s.succeeded = r.serial
		r.failed.pass(s)
	}
}

// awaitSteps waits for the stream. It stops every launch if the run is cancelled,
// and those that were given a fault's leavings if they take long.
func (r *replay) awaitSteps(steps []*step, flights []flight, from int) error {
	var pace poller
	var cancelled error
	for ; ; pace.pause() {
		if idle, err := r.stream.Idle(); idle || err != nil {
			return cmp.Or(r.device.fromWait(err), cancelled)
		}
		if cancelled = r.ctx.Err(); cancelled == nil && !pace.sleeps() || r.device.Unstoppable {
			continue
		}
		var failed failedSteps
		for i := from; i < len(steps); i++ {
			s, f := steps[i], &flights[i]
			switch doomed := cancelled != nil || failed.dooms(s); {
			case s.kind != launchStep || f.stopped:
			case doomed:
				f.stopped = r.stopStep(i) == nil // or it is tried again
			case atomic.LoadUint64(wordOf[uint64](r.batchRecord(i).Bytes(), ir.RecordSite)) != 0:
				failed.add(s)
			}
		}
	}
}

func (r *replay) stopStep(i int) error {
	r.stopsClear = false
	if r.device.SeesCancel {
		atomic.StoreUint32(wordOf[uint32](r.batchRecord(i).Bytes(), ir.RecordCancel), 1)
		return nil
	}
	id := r.batchRecords.Slice(batchSteps*plan.RecordBytes, 4)
	binary.LittleEndian.PutUint32(id.Bytes(), batchLaunchID)
	return r.device.copyUrgently(r.batchStop(i), id)
}

// wordOf returns the start of a record's i'th word.
func wordOf[T uint32 | uint64](record []byte, i int) *T { return (*T)(unsafe.Pointer(&record[8*i])) }
