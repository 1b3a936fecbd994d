package shoal_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/internal/driver/fake"
	"github.com/shoal/shoal/internal/driver/host"
	"github.com/shoal/shoal/internal/driver/interp"
)

func TestOpen(t *testing.T) {
	t.Setenv("SHOAL_DEVICE", "")
	devices := shoal.Devices()
	if got := open(t).Info(); got != devices[0] {
		t.Errorf("opened %v, want %v", got, devices[0])
	}
	for _, name := range []string{"abacus", "go:1", "go:", "cuda:99", "cuda:-1", "gpu:0", ":0"} {
		wantErr(t, errOf(shoal.Open(shoal.Use(name))), shoal.ErrNoDevice)
	}
	wantErr(t, errOf(shoal.Open(shoal.MemoryLimit(-1))), shoal.ErrRange)

	if devices[0].GPU {
		equal(t, []string{open(t, shoal.Use("gpu")).Info().ID}, devices[0].ID)
	} else {
		for _, name := range []string{"gpu", "cuda"} {
			err := errOf(shoal.Open(shoal.Use(name)))
			wantErr(t, err, shoal.ErrNoDevice)
			if why := shoal.Absent()["cuda"]; why == nil || !strings.Contains(err.Error(), why.Error()) {
				t.Errorf("%q does not say why there is no cuda device (%v)", err, why)
			}
		}
	}

	t.Setenv("SHOAL_DEVICE", "go")
	equal(t, []string{open(t).Info().Backend, open(t, shoal.Use("cpu")).Info().Backend}, "go", "cpu")
	t.Setenv("SHOAL_DEVICE", "abacus")
	wantErr(t, errOf(shoal.Open()), shoal.ErrNoDevice)
}

func TestExactOnGo(t *testing.T) {
	if host.Fuses() {
		wantErr(t, errOf(shoal.Open(shoal.Use("go"), shoal.Exact())), shoal.ErrUnsupported)
	} else {
		open(t, shoal.Use("go"), shoal.Exact())
	}
}

// exercise makes every kind of driver call. Unless it returns an error, its
// results were right.
func exercise(t *testing.T, dev *shoal.Device) error {
	const n = 300_000 // more than one batch
	pinned, err := shoal.MakePinned[int32](dev, 4)
	if err != nil {
		return err
	}
	b, err := shoal.Upload(dev, count(0, n))
	if err != nil {
		return err
	}
	defer b.Close()
	small, err := shoal.Make[int32](dev, 4)
	if err != nil {
		return err
	}
	defer small.Close()

	grid, q, got := shoal.Grid(4), dev.NewQueue(), make([]int32, n)
	events := []*shoal.Event{
		dev.Launch(grid, plusCall(small, b, 1)),
		dev.Launch(grid, churnCall(small, small, 3)),
		q.Launch(grid, reversedCall(small, small)),
		small.ReadAsync(0, pinned.Slice()),
		b.ReadAsync(0, got),
	}
	var errs []error
	for _, e := range events {
		errs = append(errs, e.Wait(ctx))
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	equal(t, pinned.Slice(), 4, 3, 2, 1)

	for _, step := range []func() error{
		func() error { return dev.Run(ctx, grid, bumpCall(got, 0)) },
		func() error { return dev.Run(ctx, grid, bumpCall(got[:4], 0)) },
		func() error { return must(shoal.As[int64](small)).Fill(1 << 32) },
		func() error { return shoal.Copy(must(small.Slice(0, 3)), must(small.Slice(1, 4))) },
		func() error { return small.Control(func(shoal.Native) error { return nil }) },
		func() error { return small.Read(0, pinned.Slice()) },
		func() error { return runPipeline(t, dev) },
		pinned.Close, q.Close, dev.Trim,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	equal(t, pinned.Slice(), 1, 0, 1, 1)
	equal(t, got, count(0, n)...)
	return nil
}

func runPipeline(t *testing.T, dev *shoal.Device) error {
	data := []int32{0}
	p, err := dev.Record(func(r *shoal.Recorder) { r.Launch(shoal.Grid(1), bumpCall(data, 1)) })
	if err != nil {
		return err
	}
	for run := int32(1); run <= 2 && err == nil; run++ {
		if err = p.Run(ctx); err == nil {
			equal(t, data, run)
		}
	}
	return errors.Join(err, p.Close())
}

func TestEachDriverCallFails(t *testing.T) {
	modes := []struct{ dies, timed bool }{{true, false}, {false, true}, {false, false}}
	if testing.Short() {
		modes = modes[:1]
	}
	for _, mode := range modes {
		var failed []string
		for call := 1; ; call++ {
			f := &fake.Driver{Real: interp.Driver{}, FailAt: call, Dies: mode.dies}
			opts := []shoal.Option{useFake(f), shoal.NoTuning(), shoal.CacheDir("")}
			if mode.timed {
				opts = append(opts, shoal.Timing())
			}
			dev, err := shoal.Open(opts...)
			if err == nil {
				if err = exercise(t, dev); err != nil && !errors.Is(err, shoal.ErrDeviceLost) {
					if again := exercise(t, dev); again != nil {
						t.Errorf("after call %d (%s) failed, the device does not work on: %v", call, f.Failed(), again)
					}
				}
				err = errors.Join(err, dev.Close())
			}
			if live := f.Live(); len(live) > 0 {
				t.Errorf("when call %d (%s) fails, these leak: %v", call, f.Failed(), live)
			}
			if f.Failed() == "" {
				ok(t, err)
				break
			}
			// If one variant cannot be loaded, another is tried, and a pipeline can do without a batch.
			if failed = append(failed, f.Failed()); !errors.Is(err, fake.ErrInjected) && f.Failed() != "load" && f.Failed() != "new batch" {
				t.Errorf("call %d (%s) failed, and the error was %v", call, f.Failed(), err)
			}
		}
		for _, name := range []string{"load", "dispatch", "copy", "fill", "mark", "idle", "replay", "new mapped memory", "close device"} {
			if !slices.Contains(failed, name) {
				t.Errorf("no %s call was made to fail", name)
			}
		}
	}
}

func TestDeviceLoss(t *testing.T) {
	f := &fake.Driver{Real: interp.Driver{}}
	dev := open(t, useFake(f))
	a, b := must(shoal.Make[int32](dev, 1)), must(shoal.Make[int32](dev, 1))
	one, q := shoal.Grid(1), dev.NewQueue()
	f.Stall(true)
	events := []*shoal.Event{
		dev.Launch(one, bumpCall(a, 1)),
		dev.Launch(one, churnCall(a, a, 1)),
		q.Launch(one, bumpCall(b, 1)),
		q.Launch(one, bumpCall([]int32{0}, 1)),
		a.ReadAsync(0, make([]int32, 1)),
	}
	results := make(chan error, len(events))
	for _, e := range events {
		e.Then(func(err error) { results <- err })
	}
	f.Kill()
	for range events {
		wantErr(t, <-results, shoal.ErrDeviceLost)
	}
	wantErr(t, errOf(shoal.Make[byte](dev, 1)), shoal.ErrDeviceLost)
	wantErr(t, dev.Run(ctx, one, bumpCall([]int32{0}, 1)), shoal.ErrDeviceLost)
	wantErr(t, dev.Close(), shoal.ErrDeviceLost)
	if live := f.Live(); len(live) > 0 {
		t.Errorf("these leak: %v", live)
	}
}
