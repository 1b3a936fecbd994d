package shoal_test

import (
	"context"
	"errors"
	"io"
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/driver/fake"
	"github.com/shoal/shoal/internal/driver/interp"
)

func TestStepAfterAFailureDoesNotRun(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		var at int32
		one, checked := shoal.Grid(1), must(shoal.Make[int32](dev, 1))
		kept := must(shoal.Make[int32](dev, 6))
		part := func(lo, hi int) ints { return must(kept.Slice(lo, hi)) }
		p := record(t, dev, func(r *shoal.Recorder) {
			check := r.Launch(one, pickCall(checked, count(0, 2), &at))
			doomed := r.Launch(one, bumpCall(checked, 1))
			r.Launch(one, bumpCall(part(0, 1), 10), doomed)
			shoal.LaunchFill(r, part(1, 2), 7, check)

			check = r.Launch(one, pickCall(shoal.Temp[int32](r, 1), count(0, 2), &at))
			shoal.LaunchCopy[int32](r, part(2, 4), part(3, 5), check)

			check = r.Launch(one, pickCall(shoal.Temp[int32](r, 1), count(0, 2), &at))
			r.Launch(one, bumpCall(part(5, 6), 10), r.Launch(shoal.Grid(0), bumpCall(checked, 1), check))
		})
		for _, at = range []int32{2, 0, 1, 0, 2} {
			ok(t, kept.Write(0, count(0, 6)))
			if err := p.Run(ctx); at < 2 {
				ok(t, err)
				holds(t, kept, 10, 7, 3, 4, 4, 15)
			} else {
				wantFault(t, err)
				holds(t, kept, count(0, 6)...)
			}
		}
	})
}

func TestTurnsBeforeAFailureAreKept(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		var at, turns int32
		p := record(t, dev, func(r *shoal.Recorder) {
			r.Repeat(10, func() {
				check := r.Launch(shoal.Grid(1), pickCall(shoal.Temp[int32](r, 1), count(0, 3), &at))
				r.Launch(shoal.Grid(1), advanceCall(&turns), check)
				r.Launch(shoal.Grid(1), advanceCall(&at))
			})
		})
		thrice(func(run int32) {
			at, turns = run, 0
			wantFault(t, p.Run(ctx))
			equal(t, []int32{at, turns}, run+10, 3-run)
		})
	})
}

// As with Scratch between separate launches, each turn has temporaries of its own.
func TestTurnsAfterAFailureHaveNewTemps(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		var at int32
		one, last := shoal.Grid(1), []int32{0}
		p := record(t, dev, func(r *shoal.Recorder) {
			var picked ints
			r.Repeat(3, func() {
				picked = shoal.Temp[int32](r, 3)
				r.Launch(shoal.Grid(3), pickCall(picked, count(7, 2), &at))
				shoal.LaunchCopy[int32](r, must(picked.Slice(0, 2)), must(picked.Slice(1, 3)))
				r.Launch(one, advanceCall(&at))
			})
			shoal.LaunchCopy[int32](r, last, must(picked.Slice(0, 1)))
		})
		thrice(func(int32) {
			at, last[0] = -1, 0
			wantFault(t, p.Run(ctx))
			equal(t, []int32{at, last[0]}, 2, 8)
		})
	})
}

func TestFailedRepeatEndsThoughItsTempsAreNew(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		at, one := int32(2), shoal.Grid(1)
		wantFault(t, record(t, dev, func(r *shoal.Recorder) {
			r.Repeat(math.MaxInt32, func() {
				turns := shoal.Temp[int32](r, 1)
				r.Repeat(2, func() { r.Launch(one, bumpCall(turns, 1)) })
				r.Launch(one, pickCall([]int32{0}, turns, &at))
			})
		}).Run(ctx))
	})
}

type unstoppable struct{ interp.Driver }

func (u unstoppable) Devices() ([]driver.Info, error) {
	infos, err := u.Driver.Devices()
	infos[0].Unstoppable = true
	return infos, err
}

func TestCancelledFaultHidesNoLaterOne(t *testing.T) {
	f := &fake.Driver{Real: unstoppable{}}
	dev, at := open(t, useFake(f)), int32(2)
	p := record(t, dev, func(r *shoal.Recorder) { r.Launch(shoal.Grid(1), pickCall([]int32{0}, count(0, 2), &at)) })
	polled := func() {
		calls := f.Calls()
		eventually(t, "the run to wait for its kernel", func() bool { return f.Calls() > calls+100 })
	}
	soon, cancel := context.WithCancel(ctx)
	done := make(chan error)
	f.Stall(true)
	go func() { done <- p.Run(soon) }()
	polled()
	cancel()
	polled()
	f.Stall(false)
	wantErr(t, <-done, context.Canceled)
	wantFault(t, p.Run(ctx))
}

func TestPipelineKeepsEmptyApartFromNil(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		got := make([][2]bool, 2)
		ok(t, record(t, dev, func(r *shoal.Recorder) {
			r.Launch(shoal.Grid(1), isNilCall(got[:1], []int32{}, new(int32)))
			r.Launch(shoal.Grid(1), isNilCall(got[1:], []int32(nil), nil))
		}).Run(ctx))
		equal(t, got, [2]bool{false, false}, [2]bool{true, true})
	})
}

func TestPipelineEndsUnderItsRuns(t *testing.T) {
	for round := range 12 {
		dev := open(t, shoal.Use([]string{"interp", "cpu"}[round%2]))
		q, total := dev.NewQueue(), must(shoal.Make[int32](dev, 1))
		p := must(q.Record(func(r *shoal.Recorder) {
			one := shoal.Temp[int32](r, 1)
			r.Launch(shoal.Grid(1), plusCall(one, total, 1))
			r.Repeat(3, func() { r.Launch(shoal.Grid(1), bumpCall(one, 0)) })
			shoal.LaunchCopy[int32](r, total, one)
		}))
		var done atomic.Int32
		var all sync.WaitGroup
		for i := range 4 {
			all.Go(func() {
				var err error
				for err == nil {
					if i%2 == 0 {
						err = p.Run(ctx)
					} else {
						err = p.Launch().Wait(ctx)
					}
					if err == nil {
						done.Add(1)
					}
				}
				if !errors.Is(err, shoal.ErrClosed) {
					t.Error(err)
				}
			})
		}
		for int(done.Load()) < round && !t.Failed() {
			runtime.Gosched()
		}
		closers := []io.Closer{p, q, dev}[:1+round%3]
		for _, c := range closers {
			all.Go(func() {
				if err := c.Close(); err != nil {
					t.Error(err)
				}
			})
		}
		if all.Wait(); len(closers) < 3 {
			eventually(t, "the pipeline's memory", func() bool { return dev.Stats().LiveBuffers == 1 })
			holds(t, total, done.Load())
		}
	}
}
