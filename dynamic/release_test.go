package dynamic_test

import (
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/dynamic"
	"github.com/shoal/shoal/internal/core"
	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/driver/fake"
	"github.com/shoal/shoal/internal/driver/interp"
	"github.com/shoal/shoal/internal/plan"
)

// A counter is a driver that counts the code that is loaded.
type counter struct {
	driver.Driver
	driver.Device
	loaded atomic.Int32
}

func (c *counter) Open(index int, exact bool) (_ driver.Device, err error) {
	c.Device, err = c.Driver.Open(index, exact)
	return c, err
}

func (c *counter) Load(v *plan.Variant) (driver.Code, error) {
	c.loaded.Add(1)
	return c.Device.Load(v)
}

func (c *counter) Unload(code driver.Code) error {
	c.loaded.Add(-1)
	return c.Device.Unload(code)
}

func (c *counter) use(config *core.Config) {
	config.Name, config.Backends = "counter", []driver.Backend{{Name: "counter", Driver: c}}
}

func (c *counter) awaitNone(t *testing.T, step func()) {
	t.Helper()
	for start := time.Now(); c.loaded.Load() != 0; time.Sleep(time.Millisecond) {
		if step(); time.Since(start) > time.Minute {
			t.Fatalf("%d variants are still loaded", c.loaded.Load())
		}
	}
}

func TestCloseReleasesCodeAfterItsLaunches(t *testing.T) {
	stalling := &fake.Driver{Real: interp.Driver{}}
	c := &counter{Driver: stalling}
	dev, k := open(t, c.use), must(dynamic.Compile(marked+"func f(t shoal.Thread) int { return 7 }"))
	out := must(shoal.Make[int](dev, 1))
	call := must(k.Call(out))
	stalling.Stall(true)
	done := dev.Launch(shoal.Grid(1), call)
	ok(t, k.Close())
	ok(t, k.Close())
	if time.Sleep(10 * time.Millisecond); c.loaded.Load() != 1 {
		t.Errorf("%d variants are loaded while one runs", c.loaded.Load())
	}
	stalling.Stall(false)
	ok(t, done.Wait(ctx))
	equal(t, must(out.Download()), []int{7})
	c.awaitNone(t, func() {})

	is(t, dev.Run(ctx, shoal.Grid(1), call), shoal.ErrClosed, "the kernel f")
	_, err := k.Call(out)
	is(t, err, shoal.ErrClosed, "the kernel f")
}

func TestPipelinesLetGoOfClosedKernels(t *testing.T) {
	c := &counter{Driver: interp.Driver{}}
	dev, k := open(t, c.use), must(dynamic.Compile(marked+"func f(t shoal.Thread) int { return 7 }"))
	out := make([]int, 1)
	call := must(k.Call(out))
	p := must(dev.Record(func(r *shoal.Recorder) { r.Launch(shoal.Grid(1), call) }))
	_, err := dev.Record(func(r *shoal.Recorder) { r.Launch(shoal.Grid(2), call) })
	is(t, err, shoal.ErrRange, "")
	ok(t, k.Close())
	ok(t, p.Run(ctx))
	equal(t, []int{out[0], int(c.loaded.Load())}, []int{7, 1})
	ok(t, p.Close())
	c.awaitNone(t, func() {})
	runtime.KeepAlive(k)
}

func TestFusedCodeGoesWithItsProducer(t *testing.T) {
	c := &counter{Driver: interp.Driver{}}
	dev, out, one := open(t, c.use), make([]int, 1), shoal.Grid(1)
	lasting := must(dynamic.Compile(marked + "func f(t shoal.Thread, x []int) int { return -x[t.X] }"))
	for i := range 3 {
		k := must(dynamic.Compile(fmt.Sprintf(marked+"func f(t shoal.Thread) int { return %d }", i)))
		p := must(dev.Record(func(r *shoal.Recorder) {
			between := shoal.Temp[int](r, 1)
			r.Launch(one, must(k.Call(between)))
			r.Launch(one, must(lasting.Call(out, between)))
		}))
		ok(t, errors.Join(p.Run(ctx), p.Close(), k.Close()))
		equal(t, []int{out[0], int(dev.Stats().Launches)}, []int{-i, i + 1})
	}
	c.awaitNone(t, runtime.GC)
	runtime.KeepAlive(lasting)
}

// numbered compiles and runs a kernel whose code and types are like no other's.
func numbered(t *testing.T, dev *shoal.Device, i int) *dynamic.Kernel {
	k := must(dynamic.Compile(fmt.Sprintf(marked+"func f(t shoal.Thread) int { var p *[%d]struct{ a [%[1]d]int }; return len(p) + t.X }", i)))
	equal(t, results[int](t, dev, k, 1), []int{i})
	return k
}

func TestForgottenKernelsAreReleased(t *testing.T) {
	c := &counter{Driver: interp.Driver{}}
	dev := open(t, c.use)
	heap := func(from, to int) int64 {
		for i := from; i < to; i++ {
			numbered(t, dev, i)
		}
		c.awaitNone(t, runtime.GC)
		var stats runtime.MemStats
		for range 4 { // types go only after the kernels that hold them
			runtime.GC()
			time.Sleep(time.Millisecond)
		}
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	const n = 400
	before := heap(0, n/2)
	if each := (heap(n, 2*n) - before) / n; each > 200 {
		t.Errorf("each kernel leaves %d bytes", each)
	}
}

func TestDevicesWorkOnAfterUnloading(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		kept := numbered(t, dev, 1)
		ok(t, numbered(t, dev, 2).Close())
		numbered(t, dev, 3)
		runtime.GC()
		ok(t, numbered(t, dev, 2).Close())
		equal(t, results[int](t, dev, kept, 1), []int{1})
	})
}
