package shoal

import (
	"context"
	"os"
	"path/filepath"

	"github.com/shoal/shoal/internal/core"
)

// A Device runs kernels and holds buffers. Its own Run, Launch and Wait use its
// default queue.
type Device struct {
	core  *core.Device
	queue *Queue
}

// Info describes a device.
type Info struct {
	Backend string // "cuda", "opencl", "webgpu", "cpu" or "go"
	Name    string // the model
	ID      string // selects this device, given to Use
	Note    string // how it departs from what its back end's name suggests

	Memory       int64 // in bytes
	Units        int   // multiprocessors or cores
	MaxGroupSize int   // lanes in a group; 0 if there is no limit
	SharedBytes  int   // Shared memory for a group; 0 if there is no limit

	GPU          bool
	HostMemory   bool // kernels use plain slices in place
	StopsKernels bool // cancelling Run stops threads that have begun
	Float64      bool // kernels may compute with float64
	IEEEFloats   bool // floats follow IEEE 754 even without [Exact]
}

func newInfo(i core.Info) Info {
	return Info{
		Backend: i.Backend, Name: i.Name, ID: i.ID, Note: i.Note,
		Memory: i.Memory, Units: i.Target.Units, MaxGroupSize: i.Target.MaxGroupSize, SharedBytes: i.Target.SharedBytes,
		GPU: i.GPU, HostMemory: i.Unified, StopsKernels: !i.RunsGo && !i.Unstoppable,
		Float64: !i.NoFloat64, IEEEFloats: !i.LooseFloats,
	}
}

// String returns the device's ID, its name and its note.
func (i Info) String() string {
	if i.Note != "" {
		return i.ID + " (" + i.Name + "; " + i.Note + ")"
	}
	return i.ID + " (" + i.Name + ")"
}

// Devices lists the devices that Open can open, fastest first.
func Devices() []Info {
	devices, _ := core.Survey()
	infos := make([]Info, len(devices))
	for i, d := range devices {
		infos[i] = newInfo(d)
	}
	return infos
}

// Absent says, for each back end that has no device here, why.
func Absent() map[string]error {
	_, absent := core.Survey()
	return absent
}

// An Option changes what Open does.
type Option func(*core.Config)

// Use asks for a device by name: a back end ("cuda", "opencl", "webgpu", "cpu",
// "go"), one of its devices ("cuda:1"), or "gpu" for any GPU. Open fails rather than
// give another.
func Use(name string) Option { return func(c *core.Config) { c.Name = name } }

// Exact never fuses a multiply with an add, so that floats equal unfused Go's bit
// for bit.
func Exact() Option { return func(c *core.Config) { c.Exact = true } }

// Timing makes [Event.Duration] work, at a few microseconds for each launch.
func Timing() Option { return func(c *core.Config) { c.Timing = true } }

// MemoryLimit bounds the device memory taken by buffers, by launches' temporary
// copies and by the pool together. Zero is no limit.
func MemoryLimit(bytes int64) Option { return func(c *core.Config) { c.MemoryLimit = bytes } }

// CacheDir sets the folder that keeps the results of tuning between runs, in
// place of "shoal" under [os.UserCacheDir]. With "", nothing is kept.
func CacheDir(dir string) Option { return func(c *core.Config) { c.Tuning.CacheDir = dir } }

// NoTuning always runs the compiler's first choice of code for a launch. Tuning
// changes a kernel's speed and never its results.
func NoTuning() Option { return func(c *core.Config) { c.Tuning.NoTuning = true } }

// Open opens the fastest device. The environment variable SHOAL_DEVICE acts as
// [Use] when no Use is given.
func Open(opts ...Option) (*Device, error) {
	logger, err := loggerFromEnvironment()
	if err != nil {
		return nil, err
	}
	config := core.Config{Name: os.Getenv("SHOAL_DEVICE"), NewFault: newFault, Logger: logger}
	if cache, err := os.UserCacheDir(); err == nil {
		config.Tuning.CacheDir = filepath.Join(cache, "shoal")
	}
	for _, opt := range opts {
		opt(&config)
	}
	opened, err := core.Open(config)
	if err != nil {
		return nil, err
	}
	d := &Device{core: opened, queue: newQueue(opened.Default)}
	opened.Owner = d
	return d, nil
}

// Info describes the device.
func (d *Device) Info() Info { return newInfo(d.core.Info) }

// Stats counts what a device holds and has done.
type Stats struct {
	LiveBytes    int64 // in the program's buffers
	LiveBuffers  int   // views and retained handles add none
	PooledBytes  int64 // of device memory kept for reuse
	StagingBytes int64 // of host memory pinned for transfers
	Pending      int   // operations not known to be done
	Launches     int64 // begun so far
}

// Stats returns the present counts. A closed buffer is live until its last
// operation is done.
func (d *Device) Stats() Stats { return Stats(d.core.Stats()) }

// Trim gives the memory kept for reuse back to the driver.
func (d *Device) Trim() error { return d.core.Trim() }

// NewQueue returns a queue whose work can overlap that of the others.
func (d *Device) NewQueue() *Queue { return newQueue(d.core.NewQueue()) }

// Prepare compiles what a launch of c over grid would run, and runs nothing. It
// returns the errors that the launch would meet before it began, such as
// [ErrUnsupported] and [ErrStale].
func (d *Device) Prepare(grid Dim, c Call) error { return d.core.Prepare(grid.array(), core.Call(c)) }

// Run is [Queue.Run] on the default queue.
func (d *Device) Run(ctx context.Context, grid Dim, c Call) error { return d.queue.Run(ctx, grid, c) }

// Launch is [Queue.Launch] on the default queue.
func (d *Device) Launch(grid Dim, c Call, after ...*Event) *Event {
	return d.queue.Launch(grid, c, after...)
}

// Wait is [Queue.Wait] on the default queue.
func (d *Device) Wait(ctx context.Context) error { return d.queue.Wait(ctx) }

// Close finishes the work of every queue and ends every handle. It is harmless
// twice. It returns only the driver's errors: call Wait first for the work's.
func (d *Device) Close() error { return d.core.Close() }
