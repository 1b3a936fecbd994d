package core

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/driver/host"
	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/plan"
	"github.com/shoal/shoal/internal/tune"
)

// A Device is an open device.
type Device struct {
	Info
	Config  Config
	Default *Queue
	Owner   any // the public value that wraps this one

	self   weak.Pointer[Device]
	native driver.Device
	tuner  *tune.Tuner[code]
	lost   atomic.Pointer[error]

	replayed atomic.Int64 // launches of pipelines

	pool    pool
	engines idleList[*engine]
	small   stagers
	rings   stagers
	markers [2]idleList[driver.Marker] // untimed, timed
	urgent  urgentStream

	closing sync.Once
	calls   sync.WaitGroup // uses of the driver outside any op

	mu             sync.Mutex
	closed         bool
	seq            uint64 // of the latest op
	oldest, newest *op    // unfinished
	spareOps       *op
	blocks         map[*block]struct{}
	holds          map[*hold]struct{}
	batches        map[*driver.Batch]struct{}
	pins           []*pin
	hostTaints     []taint
	stats          Stats
}

// Stats counts what a device holds and has done.
type Stats struct {
	LiveBytes    int64
	LiveBuffers  int
	PooledBytes  int64
	StagingBytes int64
	Pending      int
	Launches     int64
}

// code is a loaded variant.
type code struct {
	driver.Code
	loops bool
}

func newDevice(info Info, native driver.Device, c Config) *Device {
	if c.Logger != nil {
		c.Logger = c.Logger.With("device", info.ID)
		c.Tuning.Logger = c.Logger
	}
	d := &Device{Info: info, Config: c, native: native, blocks: map[*block]struct{}{}, holds: map[*hold]struct{}{},
		batches: map[*driver.Batch]struct{}{}}
	d.self = weak.Make(d)
	d.pool.init(d)
	d.small.permits, d.rings.permits = make(chan struct{}, smallStagers), make(chan struct{}, ringStagers)
	if d.Target.RoughFloats = d.LooseFloats && !c.Exact; c.Exact && d.LooseFloats {
		d.Target.Name, d.Target.SoftFloats = d.Target.Name+" exact", true
	}
	target := d.Target
	if d.RunsGo {
		target = host.Interpreter
	}
	d.tuner = tune.New(target, d.load, c.Tuning)
	d.tuner.Unload = d.unload
	d.Default = d.NewQueue()
	return d
}

func (d *Device) load(v *plan.Variant) (code, error) {
	loaded, err := d.native.Load(v)
	return code{loaded, contains(v.Func, ir.OpLoop, ir.OpFor)}, d.fromDriver(err)
}

// unload has nobody to tell of an error. If the device was lost, the next op says so.
func (d *Device) unload(c code) { _ = d.fromDriver(d.native.Unload(c.Code)) }

var errDeviceClosed = failf(ErrClosed, "the device")

// enter keeps the device from closing until d.calls.Done.
func (d *Device) enter() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return errDeviceClosed
	}
	if err := d.loss(); err != nil {
		return err
	}
	d.calls.Add(1)
	return nil
}

// Stats returns the present counts.
func (d *Device) Stats() Stats {
	d.mu.Lock()
	defer d.mu.Unlock()
	stats := d.stats
	stats.Launches += d.replayed.Load()
	stats.PooledBytes = d.pool.idleBytes()
	// So that the counts come up to date even if nothing else waits.
	for o := d.oldest; o != nil; o = o.newer {
		stats.Pending++
		o.event.want()
	}
	return stats
}

// Trim gives the pool's idle memory back to the driver.
func (d *Device) Trim() error {
	if err := d.enter(); err != nil {
		return err
	}
	defer d.calls.Done()
	return d.pool.shrink(0)
}

// Close finishes the ops that were issued and releases everything.
func (d *Device) Close() (err error) {
	d.closing.Do(func() {
		d.drain()
		d.calls.Wait()
		err = d.release()
	})
	return err
}

func (d *Device) drain() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for d.closed = true; d.newest != nil; d.mu.Lock() {
		e := d.newest.event
		d.mu.Unlock()
		_ = e.await(context.Background()) // only a context makes it fail
	}
}

// release frees all that the driver made. Nothing else is using the device, but
// handles may still be closed.
func (d *Device) release() error {
	d.tuner.Close()
	d.mu.Lock()
	for h := range d.holds {
		h.cleanup.Stop()
		d.drop(h)
	}
	pins := d.pins
	d.pins, d.spareOps, d.hostTaints, d.stats.StagingBytes = nil, nil, nil, 0
	d.mu.Unlock()

	errs := []error{d.pool.shrink(0), d.urgent.close()}
	for b := range d.batches { // which changes only between enter and calls.Done
		errs = append(errs, (*b).Close())
	}
	for _, p := range pins {
		errs = append(errs, d.native.Free(p.memory, driver.Pinned))
	}
	for _, e := range d.engines.all {
		errs = append(errs, e.close())
	}
	for _, s := range slices.Concat(d.small.list.all, d.rings.list.all) {
		errs = append(errs, s.close())
	}
	for _, m := range slices.Concat(d.markers[0].all, d.markers[1].all) {
		errs = append(errs, m.Close())
	}
	errs = append(errs, d.native.Close())
	if err := d.loss(); err != nil {
		return err // the others only echo it
	}
	return d.fromDriver(errors.Join(errs...))
}
