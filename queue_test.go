package shoal_test

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shoal/shoal"
)

func TestOrderAcrossQueues(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		const n = 32
		grid, q1, q2 := shoal.Grid(n), dev.NewQueue(), dev.NewQueue()
		a, b := must(shoal.Upload(dev, count(0, n))), must(shoal.Make[int32](dev, n))
		q1.Launch(grid, churnCall(b, a, sized(dev, 2e6, 2e5, 2e3)))
		q2.Launch(grid, bumpCall(a, 100)) // a write after a read
		dev.Launch(grid, bumpCall(b, 1))  // a write after a write
		got := make([]int32, n)
		ok(t, dev.NewQueue().Run(ctx, grid, plusCall(got, b, 1))) // a read after a write
		equal(t, got, count(2, n)...)
		holds(t, a, count(100, n)...)
	})
}

func TestUnrelatedWorkProceeds(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		b := must(shoal.Upload(dev, count(0, 4)))
		low, high := must(b.Slice(0, 2)), must(b.Slice(2, 4))
		release := block(t, low)
		held := dev.Launch(shoal.Grid(2), bumpCall(low, 10))
		ok(t, dev.NewQueue().Run(ctx, shoal.Grid(2), bumpCall(high, 1)))
		holds(t, high, 3, 4)
		if isDone(held) {
			t.Fatal("a launch overtook Control")
		}
		release()
		holds(t, b, 10, 11, 3, 4)
	})
}

func TestQueueIsBounded(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		b := must(shoal.Make[int32](dev, 1))
		release := block(t, b)
		var launcher sync.WaitGroup
		launcher.Go(func() {
			for range 2000 {
				dev.Launch(shoal.Grid(1), bumpCall(b, 1))
			}
		})
		eventually(t, "the queue to fill", func() bool { return dev.Stats().Pending >= 512 })
		time.Sleep(10 * time.Millisecond)
		if pending := dev.Stats().Pending; pending > 513 {
			t.Errorf("%d operations are pending", pending)
		}
		release()
		launcher.Wait()
		holds(t, b, 2000)
	})
}

func TestCloseQueue(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		q, s := dev.NewQueue(), []int32{0}
		q.Launch(shoal.Grid(1), bumpCall(s, 1))
		ok(t, errors.Join(q.Close(), q.Close()))
		wantErr(t, q.Launch(shoal.Grid(1), bumpCall(s, 1)).Wait(ctx), shoal.ErrClosed)
		wantErr(t, q.Run(ctx, shoal.Grid(1), bumpCall(s, 1)), shoal.ErrClosed)
		equal(t, s, 1)
	})
}

func TestEventsAndCallbacks(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		b, got := must(shoal.Make[int32](dev, 2)), make([]int32, 2)
		results := make(chan error, 10)
		useDevice := func(err error) { results <- errors.Join(err, dev.Run(ctx, shoal.Grid(1), bumpCall([]int32{0}, 1))) }

		written := b.WriteAsync(0, []int32{1, 2}, nil)
		launched := dev.NewQueue().Launch(shoal.Grid(2), bumpCall(b, 1), written)
		launched.Then(useDevice)
		ok(t, <-results)
		launched.Then(useDevice)
		ok(t, <-results)

		elsewhere := open(t, shoal.Use("go")).Launch(shoal.Grid(2), bumpCall(got, 10), b.ReadAsync(0, got, launched))
		<-elsewhere.Done()
		ok(t, elsewhere.Err())
		equal(t, got, 12, 13)

		dev.Launch(shoal.Grid(1), pokeCall(b, 2)).Then(useDevice)
		wantFault(t, <-results)
		ok(t, dev.Close())
		if len(results) > 0 {
			t.Error("a callback ran twice")
		}
	})
}

func TestTiming(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		b := must(shoal.Make[int32](dev, 1))
		start := time.Now()
		events := []*shoal.Event{
			b.WriteAsync(0, []int32{1}),
			dev.Launch(shoal.Grid(1), churnCall(b, b, 10_000)),
			dev.Launch(shoal.Grid(1), churnCall(make([]int32, 1), b, 10_000)),
		}
		ok(t, dev.Wait(ctx))
		for i, e := range events {
			if d := e.Duration(); d < 0 || d == 0 && runtime.GOOS != "windows" || d > time.Since(start) {
				t.Errorf("event %d took %v", i, d)
			}
		}
	}, shoal.Timing())
}

func TestFailureReachesDependents(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		one, q := shoal.Grid(1), dev.NewQueue()
		whole := must(shoal.Make[int32](dev, 5))
		part := func(i int) *shoal.Buffer[int32] { return must(whole.Slice(i, i+1)) }
		spoilt, derived, guarded, clean, input := part(0), part(1), part(2), part(3), part(4)

		failed := dev.Launch(one, foldCall[int32](spoilt, input, input, quotientFunc))
		dependents := []*shoal.Event{
			dev.Launch(one, plusCall(derived, spoilt, 1)),
			q.Launch(one, plusCall(make([]int32, 1), derived, 1)),
			dev.Launch(one, bumpCall(guarded, 1), failed),
			derived.ReadAsync(0, make([]int32, 1)),
		}
		ok(t, dev.Launch(one, plusCall(clean, input, 7)).Wait(ctx))
		ok(t, dev.Run(ctx, one, bumpCall(input, 1)))
		holds(t, clean, 7)
		for _, e := range dependents {
			<-e.Done()
			if e.Err() != failed.Err() {
				t.Errorf("a dependent's error is %v, want %v", e.Err(), failed.Err())
			}
		}

		// Returned once, the error holds nothing up; but each event and queue keeps its own.
		wantFault(t, errOf(derived.Download()))
		ok(t, errOf(whole.Download()))
		holds(t, guarded, 0)
		ok(t, dev.Wait(ctx))
		wantFault(t, q.Wait(ctx))
		ok(t, q.Wait(ctx))
		wantFault(t, failed.Wait(ctx))

		dev.Launch(one, bumpCall(guarded, 1), failed)
		wantFault(t, dev.Wait(ctx))
		holds(t, guarded, 0)
	})
}

func TestFailureThroughPlainSlicesAndRefusals(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		one, s, out := shoal.Grid(1), []int32{0}, []int32{5}
		dev.Launch(one, pokeCall(s, 1))
		wantFault(t, dev.Run(ctx, one, plusCall(out, s, 1)))
		equal(t, out, 5)
		ok(t, dev.Run(ctx, one, plusCall(out, s, 1)))

		b := must(shoal.Make[int32](dev, 2))
		dev.Launch(one, plusCall(b, s, 1))
		wantErr(t, errOf(b.Download()), shoal.ErrRange)
	})
}

func TestWaitReturnsEachErrorOnce(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		for _, at := range []int{1, 2} {
			dev.Launch(shoal.Grid(1), pokeCall(must(shoal.Make[int32](dev, 1)), at))
		}
		wantFault(t, dev.Run(ctx, shoal.Grid(1), pokeCall([]int32{0}, 3)))
		equal(t, []string{wantFault(t, dev.Wait(ctx)).Msg, wantFault(t, dev.Wait(ctx)).Msg},
			"index out of range [1] with length 1", "index out of range [2] with length 1")
		ok(t, dev.Wait(ctx))
	})
}

func soon(t *testing.T) context.Context {
	c, cancel := context.WithTimeout(ctx, 20*time.Millisecond)
	t.Cleanup(cancel)
	return c
}

func TestCancelBeforeStart(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		one, b, out := shoal.Grid(1), must(shoal.Make[int32](dev, 1)), []int32{-1}
		release := block(t, b)
		wantErr(t, dev.Run(soon(t), one, plusCall(out, b, 1)), context.DeadlineExceeded) // it has the queue's turn
		held := dev.Launch(one, bumpCall(b, 1))
		wantErr(t, dev.Run(soon(t), one, bumpCall(b, 10)), context.DeadlineExceeded) // it has not
		wantErr(t, held.Wait(soon(t)), context.DeadlineExceeded)
		wantErr(t, dev.Wait(soon(t)), context.DeadlineExceeded)
		later := dev.NewQueue().Launch(one, bumpCall(b, 100))
		release()
		ok(t, errors.Join(later.Wait(ctx), held.Wait(ctx), dev.Wait(ctx)))
		holds(t, b, 101)
		equal(t, out, -1)
	})
}

func TestCancelRunningKernel(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		if info := dev.Info(); !info.StopsKernels && !info.HostMemory {
			t.Skip("the launch would run to its end")
		}
		n, in := sized(dev, 1<<20, 1<<20, 64), []int32{1}
		call := churnCall(make([]int32, n), make([]int32, n), 1e7) // hours, but each thread ends
		if dev.Info().StopsKernels {
			call = endlessCall(make([]int32, n), in)
		}
		ok(t, dev.Prepare(shoal.Grid(n), call))
		other := must(shoal.Make[int32](dev, 1))
		for range 2 {
			earlier := dev.Launch(shoal.Grid(1), bumpCall(other, 1))
			wantErr(t, dev.Run(soon(t), shoal.Grid(n), call), context.DeadlineExceeded)
			ok(t, earlier.Wait(ctx))
		}
		ok(t, dev.Run(ctx, shoal.Grid(1), churnCall(in, other, 1000)))
		equal(t, in, 2)
	})
}

func TestCopiesOverlapKernels(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		if !dev.Info().StopsKernels {
			t.Skip("the kernel could not be stopped")
		}
		data, got := count(0, 1<<20), make([]int32, 1<<20)
		b := must(shoal.Make[int32](dev, len(data), shoal.OnQueue(dev.NewQueue())))
		stop := runEndless(t, dev, 1)
		b.WriteAsync(0, data)
		ok(t, b.ReadAsync(0, got).Wait(ctx))
		stop()
		equal(t, got, data...)
	})
}

func TestGoroutines(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		const n, rounds = 16, 20
		var workers sync.WaitGroup
		var faults atomic.Int32
		for id := range 64 {
			workers.Go(func() {
				q := []*shoal.Queue{dev.NewQueue(), must(shoal.Make[byte](dev, 0)).Queue()}[id%2]
				b, got := must(shoal.Upload(dev, count(id, n))), make([]int32, n)
				defer b.Close()
				for round := 1; round <= rounds; round++ {
					q.Launch(shoal.Grid(n), bumpCall(b, int32(id)))
					runtime.Gosched()
					if id%8 == 3 {
						err := q.Run(ctx, shoal.Grid(1), pokeCall(make([]int32, 1), id))
						if _, faulted := errors.AsType[*shoal.Fault](err); faulted {
							faults.Add(1)
						}
					}
					err := q.Run(ctx, shoal.Grid(n), plusCall(got, b, 1))
					if want := int32(id + round*id + n); err != nil || got[n-1] != want {
						t.Errorf("goroutine %d, round %d: got %d, %v; want %d", id, round, got[n-1], err, want)
						return
					}
				}
			})
		}
		workers.Wait()
		equal(t, []int32{faults.Load()}, 8*rounds)
		ok(t, dev.Wait(ctx))
	})
}

func TestCloseDeviceAmidWork(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		var workers sync.WaitGroup
		for range 8 {
			workers.Go(func() {
				var err error
				for q := dev.NewQueue(); err == nil; {
					var b *shoal.Buffer[int32]
					if b, err = shoal.Upload(dev, []int32{1}); err == nil {
						q.Launch(shoal.Grid(1), bumpCall(b, 1))
						b.Close()
					}
				}
				if !errors.Is(err, shoal.ErrClosed) {
					t.Error(err)
				}
			})
		}
		eventually(t, "some launches", func() bool { return dev.Stats().Launches > 100 })
		ok(t, dev.Close())
		workers.Wait()
		wantLive(t, dev, 0, 0)
	})
}

// Freeing, pinning and loading code can all wait for a running kernel inside the
// driver. That must not keep the kernel from being cancelled.
func TestCancelWhileTheDriverIsBusy(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		if !dev.Info().StopsKernels {
			t.Skip("the kernel could not be stopped")
		}
		must(shoal.Make[byte](dev, 8<<20)).Close()
		pinned := must(shoal.MakePinned[byte](dev, 1))
		stop := runEndless(t, dev, sized(dev, 1<<20, 1, 1))
		var busy sync.WaitGroup
		for _, work := range []func() error{
			dev.Trim,
			pinned.Close,
			func() error { return errOf(shoal.Upload(dev, make([]byte, 2<<20))) },
			func() error { return dev.NewQueue().Run(ctx, shoal.Grid(1), bumpCall([]int32{0}, 1)) },
		} {
			busy.Go(func() {
				if err := work(); err != nil {
					t.Error(err)
				}
			})
		}
		time.Sleep(100 * time.Millisecond)
		stop()
		busy.Wait()
	})
}

// runEndless starts a kernel that runs until stop is called.
func runEndless(t *testing.T, dev *shoal.Device, cells int) (stop func()) {
	call := endlessCall(must(shoal.Make[int32](dev, cells)), must(shoal.Upload(dev, []int32{1})))
	ok(t, dev.Prepare(shoal.Grid(cells), call))
	running, cancel := context.WithTimeout(ctx, 20*time.Second)
	t.Cleanup(cancel)
	result := make(chan error, 1)
	go func() { result <- dev.Run(running, shoal.Grid(cells), call) }()
	eventually(t, "the kernel to begin", func() bool { return dev.Stats().Launches == 1 })
	time.Sleep(10 * time.Millisecond)
	return func() {
		cancel()
		wantErr(t, <-result, context.Canceled)
	}
}
