package shoal_test

import (
	"runtime"
	"runtime/debug"
	"testing"
	"weak"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/internal/driver/fake"
	"github.com/shoal/shoal/internal/driver/interp"
)

func wantLive(t *testing.T, dev *shoal.Device, buffers int, bytes int64) {
	t.Helper()
	if s := dev.Stats(); s.LiveBuffers != buffers || s.LiveBytes != bytes {
		t.Fatalf("%d bytes live in %d buffers, want %d in %d", s.LiveBytes, s.LiveBuffers, bytes, buffers)
	}
}

func TestBufferHandles(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		owner := must(shoal.Upload(dev, count(0, 10)))
		view, sibling := must(owner.Slice(2, 8)), must(owner.Slice(0, 1))
		inner := must(view.Slice(1, 3))
		kept := must(inner.Retain())
		wantLive(t, dev, 1, 40)

		ok(t, view.Close())
		wantErr(t, errOf(inner.Download()), shoal.ErrClosed)
		holds(t, sibling, 0)
		ok(t, owner.Close())
		ok(t, owner.Close())
		for _, b := range []*shoal.Buffer[int32]{owner, view, sibling, inner} {
			wantErr(t, b.Write(0, []int32{1}), shoal.ErrClosed)
			wantErr(t, b.WriteAsync(0, []int32{1}).Wait(ctx), shoal.ErrClosed)
			wantErr(t, b.Fill(1), shoal.ErrClosed)
			wantErr(t, errOf(b.Retain()), shoal.ErrClosed)
			wantErr(t, errOf(b.Slice(0, 1)), shoal.ErrClosed)
			wantErr(t, b.Control(nil), shoal.ErrClosed)
		}
		holds(t, kept, 3, 4)
		wantLive(t, dev, 1, 40)
		ok(t, kept.Close())
		wantLive(t, dev, 0, 0)
	})
}

func TestBufferForgotten(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		view := must(must(shoal.Upload(dev, count(0, 10))).Slice(4, 6))
		for range 100 {
			must(shoal.Make[byte](dev, 1000))
		}
		eventually(t, "forgotten buffers to be freed", func() bool { return dev.Stats().LiveBuffers == 1 })
		holds(t, view, 4, 5)
	})
}

func TestFreedInFlight(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		const n = 64
		in, out := must(shoal.Upload(dev, count(0, n))), must(shoal.Make[int32](dev, n))
		e := dev.Launch(shoal.Grid(n), churnCall(out, in, sized(dev, 5e6, 2e5, 2e3)))
		ok(t, in.Close())
		runtime.GC()
		for range 4 {
			other := must(shoal.Make[int32](dev, n))
			ok(t, other.Fill(-1))
			other.Close()
		}
		ok(t, e.Wait(ctx))
		holds(t, out, count(0, n)...)
		wantLive(t, dev, 1, 4*n)
		runtime.KeepAlive(out)
	})
}

func TestPoolShowsNoOldData(t *testing.T) {
	const n = 1000
	zeros := repeat[int32](0, n)
	firstUses := map[string]func(*testing.T, *shoal.Device, *shoal.Buffer[int32]){
		"read": func(*testing.T, *shoal.Device, *shoal.Buffer[int32]) {},
		"partial write": func(t *testing.T, _ *shoal.Device, b *shoal.Buffer[int32]) {
			ok(t, b.Write(1, zeros[1:]))
		},
		"copy onto itself": func(t *testing.T, _ *shoal.Device, b *shoal.Buffer[int32]) { ok(t, shoal.Copy(b, b)) },
		"control": func(t *testing.T, _ *shoal.Device, b *shoal.Buffer[int32]) {
			ok(t, b.Control(func(shoal.Native) error { return nil }))
		},
		"write that never runs": func(t *testing.T, _ *shoal.Device, b *shoal.Buffer[int32]) {
			wantErr(t, b.WriteAsync(0, zeros, b.WriteAsync(-1, nil)).Wait(ctx), shoal.ErrRange)
		},
		"kernel": func(t *testing.T, dev *shoal.Device, b *shoal.Buffer[int32]) {
			dev.Launch(shoal.Grid(1), bumpCall(b, 0))
		},
		"kernel that faults": func(t *testing.T, dev *shoal.Device, b *shoal.Buffer[int32]) {
			wantFault(t, dev.Run(ctx, shoal.Grid(n), plusCall(b, zeros[:1], 0)))
		},
	}
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		for name, use := range firstUses {
			t.Run(name, func(t *testing.T) {
				must(shoal.Upload(dev, repeat[int32](77, n))).Close()
				pooled := dev.Stats().PooledBytes
				b := must(shoal.Make[int32](dev, n))
				defer b.Close()
				if dev.Stats().PooledBytes >= pooled {
					t.Fatal("the memory is not from the pool")
				}
				use(t, dev, b)
				holds(t, b, zeros...)
			})
		}
	})
}

func TestBufferMemoryLimit(t *testing.T) {
	const limit = 3 << 20
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		a, b := must(shoal.Make[byte](dev, limit-1001)), must(shoal.Make[byte](dev, 1001))
		wantErr(t, errOf(shoal.Make[byte](dev, 1)), shoal.ErrOutOfMemory)
		a.Close()
		for size := range 50 { // forgotten, and of sizes that the pool cannot reuse
			ok(t, must(shoal.Make[byte](dev, limit/2+size)).Fill(1))
			if s := dev.Stats(); s.LiveBytes+s.PooledBytes > limit {
				t.Fatalf("%+v passes the limit", s)
			}
		}
		ok(t, b.Close())
		ok(t, dev.Trim())
		if pooled := dev.Stats().PooledBytes; pooled != 0 {
			t.Errorf("%d bytes pooled after Trim", pooled)
		}
	}, shoal.MemoryLimit(limit))
}

func TestOutOfMemoryWaitsForClosedBuffers(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		out := must(shoal.Make[int32](dev, 1))
		for range 3 {
			in := must(shoal.Make[int32](dev, 200_000))
			dev.Launch(shoal.Grid(1), churnCall(out, in, sized(dev, 5e6, 2e7, 1e5)))
			in.Close()
		}
		ok(t, dev.Wait(ctx))
	}, shoal.MemoryLimit(1<<20))
}

func TestPoolYieldsToTheDriver(t *testing.T) {
	dev := open(t, useFake(&fake.Driver{Real: interp.Driver{}, Capacity: 4 << 20}))
	must(shoal.Make[byte](dev, 3<<20)).Close()
	b := must(shoal.Make[byte](dev, 2<<20))
	wantErr(t, errOf(shoal.Make[byte](dev, 3<<20)), shoal.ErrOutOfMemory)
	big := make([]int32, 1<<20)
	wantErr(t, dev.Run(ctx, shoal.Grid(1), bumpCall(big, 1)), shoal.ErrOutOfMemory)
	ok(t, b.Fill(1))
}

func TestCloseDevice(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		b, q := must(shoal.Upload(dev, count(0, 4))), dev.NewQueue()
		pinned := must(shoal.MakePinned[byte](dev, 1))
		got := make([]int32, 4)
		q.Launch(shoal.Grid(4), bumpCall(b, 1))
		read := b.ReadAsync(0, got)
		ok(t, dev.Close())
		if !isDone(read) {
			t.Fatal("Close left work unfinished")
		}
		equal(t, got, 1, 2, 3, 4)
		wantLive(t, dev, 0, 0)

		wantErr(t, errOf(b.Download()), shoal.ErrClosed)
		wantErr(t, errOf(b.Slice(0, 1)), shoal.ErrClosed)
		wantErr(t, errOf(shoal.Make[byte](dev, 1)), shoal.ErrClosed)
		wantErr(t, dev.Run(ctx, shoal.Grid(4), bumpCall(got, 1)), shoal.ErrClosed)
		wantErr(t, dev.NewQueue().Launch(shoal.Grid(4), bumpCall(got, 1)).Wait(ctx), shoal.ErrClosed)
		wantErr(t, dev.Prepare(shoal.Grid(4), bumpCall(got, 1)), shoal.ErrClosed)
		for _, c := range []interface{ Close() error }{b, q, pinned, dev} {
			ok(t, c.Close())
		}
	})
}

func TestForgottenQueuesAreRecycled(t *testing.T) {
	f := &fake.Driver{Real: interp.Driver{}}
	dev, queues := open(t, useFake(f)), 0
	eventually(t, "a queue to reuse a stream", func() bool {
		ok(t, dev.NewQueue().Run(ctx, shoal.Grid(1), bumpCall([]int32{0}, 1)))
		queues++
		return f.Live()["stream"] < queues
	})
}

func TestClosedDeviceIsCollected(t *testing.T) {
	for _, info := range devices() {
		dev := must(shoal.Open(shoal.Use(info.ID), shoal.CacheDir("")))
		ok(t, exercise(t, dev))
		dev.NewQueue().Launch(shoal.Grid(1), pokeCall([]int32{0}, 1))
		ok(t, dev.Close())
		closed := weak.Make(dev)
		eventually(t, info.ID+" to be collected", func() bool { return closed.Value() == nil })
	}
}

// flat fails if repeating work makes the heap, the driver's objects or the number
// of goroutines grow.
func flat(t *testing.T, dev *shoal.Device, live func() int, work func()) {
	t.Helper()
	measure := func() (int64, int, int) {
		work()
		ok(t, dev.Wait(ctx))
		return liveHeap(), live(), runtime.NumGoroutine()
	}
	heap0, live0, goroutines0 := measure()
	heap, objects, goroutines := measure()
	if heap > heap0+1<<20 || objects > live0+32 || goroutines > goroutines0+8 {
		t.Errorf("heap %d → %d, driver objects %d → %d, goroutines %d → %d", heap0, heap, live0, objects, goroutines0, goroutines)
	}
}

func TestNoLeaks(t *testing.T) {
	long(t)
	test := func(t *testing.T, dev *shoal.Device, live func() int) {
		b, launches := must(shoal.Make[int32](dev, 1)), sized(dev, 500_000, 100_000, 5000)
		flat(t, dev, live, func() {
			for range launches {
				dev.Launch(shoal.Grid(1), bumpCall(b, 1))
			}
		})
		holds(t, b, int32(2*launches))

		flat(t, dev, live, func() {
			defer debug.SetGCPercent(debug.SetGCPercent(1))
			for range 5000 {
				b.ReadAsync(0, make([]int32, 1))
			}
		})
		flat(t, dev, live, func() {
			for range 1100 { // errors that are never returned
				dev.NewQueue().Launch(shoal.Grid(-1), bumpCall(make([]int32, 1000), 1))
			}
			eventually(t, "the launches to fail", func() bool { return dev.Stats().Pending == 0 })
		})
		flat(t, dev, live, func() {
			for range 200 {
				q := dev.NewQueue()
				wantFault(t, q.Run(ctx, shoal.Grid(1), pokeCall(make([]int32, 5000), -1)))
				ok(t, q.Close())
			}
		})
	}
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		test(t, dev, func() int { s := dev.Stats(); return int((s.PooledBytes + s.StagingBytes) >> 16) })
	})
	t.Run("fake", func(t *testing.T) {
		f := &fake.Driver{Real: interp.Driver{}}
		test(t, open(t, useFake(f), shoal.NoTuning()), func() (total int) {
			for _, n := range f.Live() {
				total += n
			}
			return total
		})
	})
}
