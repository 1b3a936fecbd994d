package core

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"math"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/plan"
	"github.com/shoal/shoal/internal/tune"
)

// An engine is what a queue needs to run compiled kernels. Only the goroutine
// that has the queue's turn changes it.
type engine struct {
	workspace
	records driver.Memory // one for each launch that can be in flight
	stop    driver.Memory // the word through which a kernel learns to stop
	stopID  driver.Memory // what is copied there to cancel it
	arena   driver.Memory // for small plain slices
	log     driver.Memory // what println writes
	logCopy driver.Memory

	// For pipelines: a record and a stop word for each step of a batch.
	batchRecords, batchStops driver.Memory
	stopsClear               bool

	launches uint64
	unmarked int // launches since the last marker
	dispatch driver.Dispatch
}

// A marker costs a fifth of a small launch, so there is none between launches
// that are sure to be brief. The end of one may then be noticed only with that of
// the next few.
const (
	briefGroups = 1024
	maxUnmarked = 64
)

func (q *Queue) needEngine() (*engine, error) {
	d := q.device
	if q.engine == nil {
		e, err := d.engines.get(func() (*engine, error) {
			w, err := d.newWorkspace()
			return &engine{workspace: w}, err
		})
		if err != nil {
			return nil, err
		}
		q.engine = e
		if q != d.Default { // whose cleanup would keep the device alive for ever
			q.forgotten = runtime.AddCleanup(q, d.engines.put, e)
		}
	}
	return q.engine, nil
}

// runCompiled runs a launch that is not streamed, or starts one that is.
func (q *Queue) runCompiled(o *op) error {
	d, l := q.device, &o.launch
	e, err := q.needEngine()
	if err != nil {
		return err
	}
	l.engine = e
	if l.streamed {
		return e.start(o)
	}
	defer d.freeTemps(l)
	e.unmarked = 0 // nothing is in flight
	if err = e.carryIn(o); err == nil {
		err = e.start(o)
	}
	if err != nil {
		return d.collect(o, e.finish(err))
	}
	err = e.await(o.ctx, l)
	if l.program.kernel.Prints && d.loss() == nil {
		err = cmp.Or(err, e.print(l.variant))
	}
	if err = d.collect(o, err); err != nil {
		return err
	}
	return e.carryOut(o)
}

// start puts the kernel on the stream.
func (e *engine) start(o *op) error {
	d, l := e.device, &o.launch
	if err := e.zeroDirty(o); err != nil {
		return err
	}
	if err := e.prepareStatus(l); err != nil {
		return err
	}
	if o.ctx.Done() != nil && !d.SeesCancel {
		if err := d.prepareStop(); err != nil {
			return err
		}
	}
	choice, err := d.choose(l, e.dispatch.Params)
	if err != nil {
		return err
	}
	l.report = choice.Report

	timed := choice.Report != nil || d.Config.Timing
	brief := !choice.Code.loops && uint64(choice.Groups[0])*uint64(choice.Groups[1]) <= briefGroups
	if timed || e.unmarked >= maxUnmarked || e.unmarked > 0 && !brief {
		if err := e.mark(&l.start, timed); err != nil {
			return err
		}
		e.unmarked = 0
	}
	e.dispatch = l.dispatch(choice, append(e.dispatch.Memories[:0], e.stop, e.records, e.log))
	if err := e.send(o.ctx); err != nil {
		return err
	}
	l.variant = choice.Variant
	if e.unmarked++; timed {
		if err := e.mark(&l.end, true); err != nil {
			return err
		}
		e.unmarked = 0
	}
	return nil
}

// send gives e.dispatch to the stream, and then lets go of the caller's memory and context.
func (e *engine) send(ctx context.Context) error {
	e.dispatch.Context = ctx
	err := e.stream.Dispatch(&e.dispatch)
	clear(e.dispatch.Memories)
	if e.dispatch.Context = nil; err == nil || err == ctx.Err() {
		return err
	}
	return e.device.fromDriver(err)
}

// dispatch describes l to the driver, given the memory of its status.
func (l *launch) dispatch(choice tune.Choice[code], memories []driver.Memory) driver.Dispatch {
	for i := range l.mems {
		memories = append(memories, l.mems[i].at)
	}
	return driver.Dispatch{Code: choice.Code.Code, Groups: choice.Groups, GroupSize: choice.Variant.GroupSize, Params: choice.Params, Memories: memories,
		Foreign: l.program.foreign.describe(l)}
}

func (d *Device) choose(l *launch, params []uint64) (tune.Choice[code], error) {
	if c := l.program.foreign; c != nil {
		return c.choose(l, params)
	}
	choice, err := d.tuner.Select(l.program.kernel, &l.args, params)
	if _, loading := errors.AsType[*driverError](err); err != nil && !loading {
		err = compileError(l.program.name(), err)
	}
	return choice, err
}

// prepareStatus gives the launch a number and clean places to report in.
func (e *engine) prepareStatus(l *launch) error {
	id := uint32(e.launches%math.MaxUint32) + 1
	if id == 1 { // the numbers begin, or begin again
		if err := e.need(&e.records, queueLength*plan.RecordBytes+4, driver.Mapped); err != nil {
			return err
		}
		e.stopID = e.records.Slice(queueLength*plan.RecordBytes, 4)
		if err := e.need(&e.stop, 4, driver.Watched); err != nil {
			return err
		}
		// Wait, or a request to stop could arrive first and be wiped.
		if err := e.finish(e.zero(e.stop)); err != nil {
			return err
		}
	}
	if l.program.kernel.Prints {
		if err := e.prepareLog(); err != nil {
			return err
		}
	}
	record := e.records.Slice(int64(e.launches%queueLength)*plan.RecordBytes, plan.RecordBytes)
	e.launches++
	l.record = record.Bytes()
	clear(l.record)
	l.args.Status = plan.Status{ID: id, Stop: e.stop.Addr, Record: record.Addr, Log: e.log.Addr}
	return nil
}

func (e *engine) prepareLog() error {
	if err := e.need(&e.log, plan.LogBytes, driver.OnDevice); err != nil {
		return err
	}
	return e.zero(e.log.Slice(0, 8))
}

// await waits for the only kernel on the stream, and stops it if ctx is done.
func (e *engine) await(ctx context.Context, l *launch) error {
	var pace poller
	var cancelled error
	for stopped := false; ; pace.pause() {
		if idle, err := e.stream.Idle(); idle || err != nil {
			return cmp.Or(e.device.fromWait(err), cancelled)
		}
		if cancelled = ctx.Err(); cancelled != nil && e.device.SeesCancel {
			atomic.StoreUint32(wordOf[uint32](l.record, ir.RecordCancel), 1)
		} else if cancelled != nil && !stopped {
			// If this fails it is tried again, for until the kernel ends nothing else can be done.
			stopped = e.requestStop(l.args.Status.ID) == nil
		}
	}
}

// urgentStream carries requests to stop.
type urgentStream struct {
	mu sync.Mutex
	workspace
}

func (u *urgentStream) close() error {
	if u.stream == nil {
		return nil
	}
	return u.workspace.close()
}

// prepareStop makes the urgent stream before a kernel may need it.
func (d *Device) prepareStop() error {
	u := &d.urgent
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.stream != nil {
		return nil
	}
	stream, err := d.native.NewStream(true)
	if err == nil {
		u.workspace = workspace{device: d, stream: stream}
	}
	return d.fromDriver(err)
}

func (e *engine) requestStop(id uint32) error {
	binary.LittleEndian.PutUint32(e.stopID.Bytes(), id)
	return e.device.copyUrgently(e.stop, e.stopID)
}

func (d *Device) copyUrgently(dst, src driver.Memory) error {
	u := &d.urgent
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.finish(u.copy(dst, src))
}

// print writes what the kernel printed, where Go's println would.
func (e *engine) print(v *plan.Variant) error {
	if err := e.need(&e.logCopy, plan.LogBytes, driver.Mapped); err != nil {
		return err
	}
	if err := e.finish(e.copy(e.logCopy, e.log)); err != nil {
		return err
	}
	_, _ = os.Stderr.Write(v.Output(e.logCopy.Bytes())) // println ignores errors too
	return nil
}

// collect returns the outcome of a launch that has left the stream, given the
// error so far.
func (d *Device) collect(o *op, err error) error {
	l := &o.launch
	if err == nil && l.variant != nil {
		err = d.faultOf(l.program, l.variant, l.record)
	}
	took, err := l.settle(d, err)
	if d.Config.Timing {
		o.event.duration = took
	}
	return err
}

// faultOf returns the fault in a record, or nil.
func (d *Device) faultOf(p *program, v *plan.Variant, record []byte) error {
	f := v.Fault(record)
	if f == nil {
		return nil
	}
	thread := [3]int{int(f.Thread[0]), int(f.Thread[1]), int(f.Thread[2])}
	return d.Config.NewFault(Fault{p.name(), thread, f.Pos.File, p.line(f.Pos), f.Msg})
}

// settle reports the time of a launch that ended with err, and lets go of its markers.
func (t *timing) settle(d *Device, err error) (took time.Duration, _ error) {
	if err == nil && t.end.Marker != nil {
		took, err = t.end.Since(t.start.Marker)
		if err = d.fromDriver(err); err != nil {
			took = 0
		}
	}
	if t.report != nil {
		t.report(took)
	}
	t.start.release()
	t.end.release()
	return took, err
}

// Prepare compiles what a launch of c would run.
func (d *Device) Prepare(grid [3]int, c Call) error {
	if err := d.enter(); err != nil {
		return err
	}
	defer d.calls.Done()
	o := &op{}
	o.err = d.bind(o, grid, c)
	defer o.claimed.unclaim()
	d.mu.Lock()
	o.checkHandles()
	d.mu.Unlock()
	l := &o.launch
	if o.err != nil || d.runsGo(l.program) || l.cells == 0 {
		return o.err
	}
	for i, a := range l.mems {
		if a.apart {
			l.args.Mems[i].Addr = unplaced
		}
	}
	_, err := d.prepare(l)
	return err
}

func (d *Device) prepare(l *launch) (tune.Choice[code], error) {
	choice, err := d.choose(l, nil)
	if err == nil && choice.Report != nil {
		choice.Report(0)
	}
	return choice, err
}
