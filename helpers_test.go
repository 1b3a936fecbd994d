package shoal_test

import (
	"context"
	"errors"
	"os"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/internal/core"
	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/driver/fake"
	_ "github.com/shoal/shoal/internal/driver/interp"
	"github.com/shoal/shoal/internal/opt"
)

var ctx = context.Background()

func TestMain(m *testing.M) {
	opt.Verifying = true
	// While one device holds a GPU's context, others open quickly.
	if dev, err := shoal.Open(shoal.Use("gpu")); err == nil {
		defer dev.Close()
	}
	m.Run()
}

// devices lists those to test. OpenCL and WebGPU on the processor are slow to
// compile, so they are among them only if SHOAL_DEVICE asks.
func devices() []shoal.Info {
	return slices.DeleteFunc(shoal.Devices(), func(info shoal.Info) bool {
		return (info.Backend == "opencl" || info.Backend == "webgpu") && !info.GPU && os.Getenv("SHOAL_DEVICE") != info.Backend
	})
}

// onEveryDevice runs test on each kind of device that this machine has.
func onEveryDevice(t *testing.T, test func(*testing.T, *shoal.Device), opts ...shoal.Option) {
	for _, info := range devices() {
		if info.Backend == "cpu" && !info.StopsKernels {
			continue // it is the go device
		}
		t.Run(info.ID, func(t *testing.T) { test(t, open(t, append(opts, shoal.Use(info.ID))...)) })
	}
}

func open(t testing.TB, opts ...shoal.Option) *shoal.Device {
	t.Helper()
	dev, err := shoal.Open(append(opts, shoal.CacheDir(""))...)
	ok(t, err)
	t.Cleanup(func() {
		if err := dev.Close(); err != nil && !errors.Is(err, fake.ErrInjected) {
			t.Error(err)
		}
	})
	return dev
}

func useFake(f *fake.Driver) shoal.Option {
	return func(c *core.Config) { c.Name, c.Backends = "fake", []driver.Backend{{Name: "fake", Driver: f}} }
}

// sized picks a size that suits the device's speed.
func sized(dev *shoal.Device, gpu, host, interp int) int {
	switch info := dev.Info(); {
	case info.GPU:
		return gpu
	case info.HostMemory:
		return host
	}
	return interp
}

// long skips, in short mode, a test that is about size and not concurrency.
func long(t *testing.T) {
	if testing.Short() {
		t.Skip("too long for -short")
	}
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func errOf[T any](_ T, err error) error { return err }

func wantErr(t *testing.T, err, kind error) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Fatalf("got error %v, want %v", err, kind)
	}
}

func wantFault(t *testing.T, err error) *shoal.Fault {
	t.Helper()
	fault, isFault := errors.AsType[*shoal.Fault](err)
	if !isFault {
		t.Fatalf("got error %v, want a fault", err)
	}
	return fault
}

func equal[T comparable](t *testing.T, got []T, want ...T) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d elements, want %d", len(got), len(want))
	}
	for i := range got {
		if got[i] != want[i] {
			t.Fatalf("element %d of %d is %v, want %v", i, len(got), got[i], want[i])
		}
	}
}

func holds[T comparable](t *testing.T, b *shoal.Buffer[T], want ...T) {
	t.Helper()
	got, err := b.Download()
	ok(t, err)
	equal(t, got, want...)
}

// count returns n numbers, counting up from first.
func count(first, n int) []int32 {
	s := make([]int32, n)
	for i := range s {
		s[i] = int32(first + i)
	}
	return s
}

func repeat[T any](v T, n int) []T { return slices.Repeat([]T{v}, n) }

// eventually waits for what other goroutines or the collector will bring about.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for %s", what)
		}
		runtime.GC()
	}
}

// block holds up every operation on b until release is called.
func block[T any](t *testing.T, b *shoal.Buffer[T]) (release func()) {
	entered, done := make(chan struct{}), make(chan error, 1)
	released, release := context.WithCancel(ctx)
	go func() {
		done <- b.Control(func(shoal.Native) error {
			close(entered)
			<-released.Done()
			return nil
		})
	}()
	<-entered
	t.Cleanup(func() {
		release()
		ok(t, <-done)
	})
	return release
}

func isDone(e *shoal.Event) bool {
	select {
	case <-e.Done():
		return true
	default:
		return false
	}
}

func liveHeap() int64 {
	runtime.GC()
	runtime.GC() // the first only ages what sync.Pools hold
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
