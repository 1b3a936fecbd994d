package core

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/shoal/shoal/internal/driver"
)

// A Pipeline is recorded steps, ready to run as one op of a queue.
type Pipeline struct {
	queue   *Queue
	steps   []*step
	parts   []part
	handles []*Buffer // its own, to all the memory that it uses
	uses    []use
	after   []*Event
	shadows shadows
	anchors []anchor
	claims  claims

	// Only the goroutine with the queue's turn uses these.
	flights  []flight
	captured int    // commands in batches of the driver's
	serial   uint64 // of the latest run to begin

	batches   *driverBatches
	forgotten runtime.Cleanup

	mu     sync.Mutex
	closed bool
	runs   int // issued and not done
}

// driverBatches are what a pipeline must give back to the driver.
type driverBatches struct {
	device *Device
	all    []*driver.Batch
}

func newPipeline(r *Recorder) (_ *Pipeline, err error) {
	d := r.Device()
	if err := d.enter(); err != nil {
		return nil, err
	}
	defer d.calls.Done()
	p := &Pipeline{queue: r.queue, steps: r.steps, after: r.outside, claims: r.claims, batches: &driverBatches{device: d}}
	defer func() {
		if err != nil {
			p.closeHandles()
		}
	}()
	for _, b := range r.retained {
		if !b.hold.block.isTemp() {
			p.handles = append(p.handles, b)
		} else {
			b.Close()
		}
	}
	p.listUses()
	if err := p.findAnchors(); err != nil {
		return nil, err
	}
	if err := fuse(d, p.steps); err != nil {
		return nil, err
	}
	p.steps = r.storeApart(p.steps)
	if err := p.place(); err != nil {
		return nil, err
	}
	if err := d.weigh(p.steps); err != nil {
		return nil, err
	}
	p.parts = schedule(slices.Concat(p.shadows.in, p.steps, p.shadows.out))
	p.forgotten = runtime.AddCleanup(p, func(bs *driverBatches) { _ = bs.release() }, p.batches)
	return p, nil
}

// listUses gathers what the steps use of the program's memory.
func (p *Pipeline) listUses() {
	type kind struct {
		block *block
		write bool
	}
	ranges := map[kind][]driver.Memory{}
	eachStep(p.steps, func(s *step) {
		for _, u := range s.uses {
			if !u.block.isTemp() {
				ranges[kind{u.block, u.write}] = append(ranges[kind{u.block, u.write}], u.Memory)
			}
		}
	})
	for k, all := range ranges {
		for _, m := range driver.Joined(all) {
			p.uses = append(p.uses, use{k.block, m, k.write})
		}
	}
}

// storeApart sends each result that cannot be written in place through a temporary.
func (r *Recorder) storeApart(steps []*step) (out []*step) {
	for _, s := range steps {
		out = append(out, s)
		if s.kind == repeatStep {
			s.body = r.storeApart(s.body)
		}
		for i := 0; s.kind == launchStep && i < len(s.op.launch.mems); i++ {
			if a := &s.op.launch.mems[i]; a.apart {
				between := r.newTemp(a.home.Size).whole()
				store := copying(use{block: a.block, Memory: a.home}, between)
				store.after, out = []*step{s}, append(out, store)
				*a = argument{block: between.block, home: between.Memory}
			}
		}
	}
	return out
}

// newOp returns a run of p, which is then counted until its work is over or dropped.
func (p *Pipeline) newOp(after []*Event) *op {
	o := p.queue.device.newOp(after)
	o.after = append(o.after, p.after...)
	if len(p.anchors) > 0 {
		defer p.queue.device.widenMovingUses(o) // once p is unlocked, and o has its uses
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		o.err = failf(ErrClosed, "the pipeline")
		o.work = func() error { return nil }
		return o
	}
	p.runs++
	o.handles, o.uses = append(o.handles, p.handles...), append(o.uses, p.uses...)
	o.work, o.ended = func() error { return p.replay(o) }, p.runEnded
	return o
}

// Launch queues a run.
func (p *Pipeline) Launch(after []*Event) *Event { return p.queue.submit(p.newOp(after)) }

// Run runs the pipeline and waits for it.
func (p *Pipeline) Run(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return p.queue.runAlone(ctx, p.newOp(nil))
}

// runEnded is called with the device locked.
func (p *Pipeline) runEnded() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.runs--; p.closed && p.runs == 0 {
		go p.release()
	}
}

// Close lets go of all that p holds, once the runs that were issued are done.
func (p *Pipeline) Close() error {
	p.mu.Lock()
	idle := !p.closed && p.runs == 0
	p.closed = true
	p.mu.Unlock()
	p.closeHandles() // each run holds the memory too
	if idle {
		return p.release()
	}
	return nil
}

// release may have nobody to tell of an error. If the device was lost, the next op says so.
func (p *Pipeline) release() error {
	p.forgotten.Stop()
	defer p.claims.end() // after the batches that run their code
	p.steps, p.parts, p.uses, p.shadows, p.flights = nil, nil, nil, shadows{}, nil
	return p.batches.release()
}

func (p *Pipeline) closeHandles() {
	for _, b := range p.handles {
		b.Close()
	}
}

func (bs *driverBatches) add(b driver.Batch) {
	d := bs.device
	d.mu.Lock()
	defer d.mu.Unlock()
	bs.all, d.batches[&b] = append(bs.all, &b), struct{}{}
}

func (bs *driverBatches) release() (err error) {
	d := bs.device
	if len(bs.all) == 0 || d.enter() != nil {
		return nil // closing the device releases them
	}
	defer d.calls.Done()
	for _, b := range bs.all {
		err = cmp.Or(err, d.fromDriver((*b).Close()))
		d.mu.Lock()
		delete(d.batches, b)
		d.mu.Unlock()
	}
	return err
}
