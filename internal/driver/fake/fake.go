// Package fake wraps a driver for tests. It counts calls and live objects, and
// can make any one call fail.
package fake

import (
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/plan"
)

// ErrInjected is in every error that the fake makes.
var ErrInjected = errors.New("injected failure")

// Driver is a driver.Driver. Its exported fields are set before it is used.
type Driver struct {
	Real driver.Driver

	FailAt   int   // the number of the call that fails, from 1
	Dies     bool  // that call loses the device, and all later ones fail too
	Capacity int64 // of device memory, if not 0

	mu      sync.Mutex
	calls   int
	failed  string
	live    map[string]int
	used    int64
	stalled bool
}

// Failed names the call that was made to fail, if there has been one.
func (f *Driver) Failed() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.failed
}

// Calls counts the calls so far.
func (f *Driver) Calls() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.calls
}

// Live counts, by kind, the objects that have been made and not released.
func (f *Driver) Live() map[string]int {
	f.mu.Lock()
	defer f.mu.Unlock()
	live := maps.Clone(f.live)
	maps.DeleteFunc(live, func(_ string, n int) bool { return n == 0 })
	return live
}

// Kill loses the device at its next call.
func (f *Driver) Kill() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.FailAt, f.Dies = f.calls+1, true
}

// Stall makes kernels seem unfinished to those who ask, or ends that.
func (f *Driver) Stall(stalled bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.stalled = stalled
}

// call runs one of the real driver's methods, unless it is to fail.
func (f *Driver) call(name string, real func() error) error {
	f.mu.Lock()
	if f.calls++; f.calls == f.FailAt {
		f.failed = name
	}
	fails, dead := f.calls == f.FailAt, f.Dies && f.failed != ""
	f.mu.Unlock()
	switch {
	case dead:
		return fmt.Errorf("%s: %w: %w", name, driver.ErrDeviceLost, ErrInjected)
	case fails:
		return fmt.Errorf("%s: %w", name, ErrInjected)
	}
	return real()
}

func (f *Driver) count(kind string, change int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.live == nil {
		f.live = map[string]int{}
	}
	f.live[kind] += change
}

func get[T any](f *Driver, name string, real func() (T, error)) (result T, err error) {
	err = f.call(name, func() error {
		result, err = real()
		return err
	})
	return result, err
}

func create[T any](f *Driver, kind string, real func() (T, error)) (T, error) {
	made, err := get(f, "new "+kind, real)
	if err == nil {
		f.count(kind, 1)
	}
	return made, err
}

// destroy counts an object as released even if that fails: no more can be done.
func (f *Driver) destroy(kind string, real func() error) error {
	f.count(kind, -1)
	return f.call("close "+kind, real)
}

// wait lets the real work finish before a call can fail, so that a device that is
// reported lost is touching no memory.
func (f *Driver) wait(name string, real func() error) error {
	err := real()
	return f.call(name, func() error { return err })
}

// poll waits too, so that the number of calls does not depend on timing.
func (f *Driver) poll(name string, wait func() error) (bool, error) {
	err := f.wait(name, wait)
	f.mu.Lock()
	defer f.mu.Unlock()
	return err == nil && !f.stalled, err
}

// Devices implements driver.Driver.
func (f *Driver) Devices() ([]driver.Info, error) { return get(f, "devices", f.Real.Devices) }

// Open implements driver.Driver.
func (f *Driver) Open(index int, exact bool) (driver.Device, error) {
	real, err := create(f, "device", func() (driver.Device, error) { return f.Real.Open(index, exact) })
	return device{f, real}, err
}

type device struct {
	*Driver
	real driver.Device
}

var memoryNames = [...]string{driver.OnDevice: "device memory", driver.Watched: "watched memory", driver.Mapped: "mapped memory", driver.Pinned: "pinned memory"}

// reserve changes the device memory in use, unless it would pass the capacity.
func (d device) reserve(kind driver.Kind, size int64) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if kind != driver.OnDevice || d.Capacity == 0 {
		return true
	}
	if d.used+size > d.Capacity {
		return false
	}
	d.used += size
	return true
}

func (d device) Alloc(size int64, kind driver.Kind) (driver.Memory, error) {
	return create(d.Driver, memoryNames[kind], func() (driver.Memory, error) {
		if !d.reserve(kind, size) {
			return driver.Memory{}, driver.ErrOutOfMemory
		}
		return d.real.Alloc(size, kind)
	})
}

func (d device) Pin(pages []byte) (driver.Memory, error) {
	return create(d.Driver, memoryNames[driver.Pinned], func() (driver.Memory, error) { return d.real.Pin(pages) })
}

func (d device) Free(m driver.Memory, kind driver.Kind) error {
	d.reserve(kind, -m.Size)
	return d.destroy(memoryNames[kind], func() error { return d.real.Free(m, kind) })
}

func (d device) Import(m driver.Memory) (driver.Memory, error) {
	return get(d.Driver, "import", func() (driver.Memory, error) { return d.real.Import(m) })
}

func (d device) Load(v *plan.Variant) (driver.Code, error) {
	return get(d.Driver, "load", func() (driver.Code, error) { return d.real.Load(v) })
}

func (d device) Unload(c driver.Code) error {
	return d.call("unload", func() error { return d.real.Unload(c) })
}

func (d device) NewStream(urgent bool) (driver.Stream, error) {
	real, err := create(d.Driver, "stream", func() (driver.Stream, error) { return d.real.NewStream(urgent) })
	return stream{d.Driver, real}, err
}

func (d device) NewMarker(timed bool) (driver.Marker, error) {
	real, err := create(d.Driver, "marker", func() (driver.Marker, error) { return d.real.NewMarker(timed) })
	return &marker{Driver: d.Driver, real: real}, err
}

func (d device) Control(f func(context, stream uintptr)) error {
	return d.call("control", func() error { return d.real.Control(f) })
}

func (d device) Close() error { return d.destroy("device", d.real.Close) }

func (d device) NewBatch(commands []driver.Command) (driver.Batch, error) {
	real, err := create(d.Driver, "batch", func() (driver.Batch, error) { return d.real.(driver.Batcher).NewBatch(commands) })
	return batch{d.Driver, real}, err
}

type batch struct {
	*Driver
	real driver.Batch
}

func (b batch) Replay(s driver.Stream) error {
	return b.call("replay", func() error { return b.real.Replay(s.(stream).real) })
}

func (b batch) Close() error { return b.destroy("batch", b.real.Close) }

type stream struct {
	*Driver
	real driver.Stream
}

func (s stream) Copy(dst, src driver.Memory) error {
	return s.call("copy", func() error { return s.real.Copy(dst, src) })
}

func (s stream) Fill(m driver.Memory, pattern []byte) error {
	return s.call("fill", func() error { return s.real.Fill(m, pattern) })
}

func (s stream) Dispatch(d *driver.Dispatch) error {
	return s.call("dispatch", func() error { return s.real.Dispatch(d) })
}

func (s stream) Mark(m driver.Marker) error {
	m.(*marker).in = s.real
	return s.call("mark", func() error { return s.real.Mark(m.(*marker).real) })
}

func (s stream) Idle() (bool, error) { return s.poll("idle", s.real.Wait) }
func (s stream) Wait() error         { return s.wait("wait", s.real.Wait) }
func (s stream) Close() error        { return s.destroy("stream", s.real.Close) }

type marker struct {
	*Driver
	real driver.Marker
	in   driver.Stream
}

func (m *marker) Reached() (bool, error) { return m.poll("reached", m.in.Wait) }
func (m *marker) Close() error           { return m.destroy("marker", m.real.Close) }

func (m *marker) Since(start driver.Marker) (time.Duration, error) {
	return get(m.Driver, "since", func() (time.Duration, error) { return m.real.Since(start.(*marker).real) })
}
