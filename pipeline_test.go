package shoal_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/internal/driver/fake"
	"github.com/shoal/shoal/internal/driver/interp"
)

func record(t *testing.T, dev *shoal.Device, steps func(*shoal.Recorder)) *shoal.Pipeline {
	t.Helper()
	p, err := dev.Record(steps)
	ok(t, err)
	t.Cleanup(func() { ok(t, p.Close()) })
	return p
}

// thrice runs a pipeline step by step, as it is captured, and as it is replayed.
func thrice(check func(run int32)) {
	for run := range int32(3) {
		check(run)
	}
}

func TestPipelineTransfersOnEachRun(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		for _, n := range []int{5, 70_000} {
			in, out, k, frozen := count(0, n), make([]int32, n), int32(0), int32(7)
			p := record(t, dev, func(r *shoal.Recorder) {
				mid := shoal.Temp[int32](r, n)
				r.Launch(shoal.Grid(n), plusCall(mid, in, frozen))
				r.Launch(shoal.Grid(n), plusVariableCall(out, mid, &k))
				r.Launch(shoal.Grid(1), advanceCall(&k))
			})
			equal(t, out, repeat[int32](0, n)...)
			frozen = 100
			thrice(func(run int32) {
				k = 10 * run
				copy(in, count(int(run), n))
				ok(t, p.Run(ctx))
				equal(t, out, count(int(11*run+7), n)...)
				equal(t, []int32{k}, 10*run+1)
			})
		}
	})
}

func TestPipelineRepeats(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		a, b := must(shoal.Make[int32](dev, 3)), must(shoal.Make[int32](dev, 3))
		turns := int32(sized(dev, 2500, 2500, 1100))
		var seen [2][]int32
		p := record(t, dev, func(r *shoal.Recorder) {
			outer := shoal.Temp[int32](r, 1)
			var inner, never *shoal.Buffer[int32]
			r.Repeat(2, func() {
				r.Repeat(int(turns), func() {
					r.Launch(shoal.Grid(3), plusCall(b, a, 1))
					r.Launch(shoal.Grid(3), plusCall(a, b, 1))
				})
				inner = shoal.Temp[int32](r, 1)
				r.Launch(shoal.Grid(1), bumpCall(inner, 1))
				r.Launch(shoal.Grid(1), bumpCall(outer, 1))
			})
			r.Repeat(0, func() {
				never = shoal.Temp[int32](r, 1)
				r.Launch(shoal.Grid(3), bumpCall(a, 1))
			})
			r.Launch(shoal.Grid(1), bumpCall(never, 5))
			r.Launch(shoal.Grid(1), foldCall[int32](outer, outer, never, largerFunc[int32]()))
			for i, temp := range []*shoal.Buffer[int32]{inner, outer} {
				seen[i] = make([]int32, 1)
				shoal.LaunchCopy[int32](r, seen[i], temp)
			}
		})
		for run := range int32(2) {
			before := dev.Stats().Launches
			ok(t, p.Launch().Wait(ctx))
			holds(t, a, repeat(4*turns*(run+1), 3)...)
			equal(t, slices.Concat(seen[:]...), 1, 5)
			equal(t, []int64{dev.Stats().Launches - before}, int64(4*turns+6))
		}
	})
}

func TestPipelineFaults(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		bad, apart := must(shoal.Make[int32](dev, 1)), must(shoal.Make[int32](dev, 1))
		before, dependent, linked, independent := []int32{0}, []int32{0}, []int32{0}, []int32{0}
		at := int32(0)
		p := record(t, dev, func(r *shoal.Recorder) {
			r.Launch(shoal.Grid(1), bumpCall(before, 1))
			failed := r.Launch(shoal.Grid(1), pickCall(bad, []int32{4, 6}, &at))
			r.Launch(shoal.Grid(1), plusCall(dependent, bad, 1))
			r.Launch(shoal.Grid(1), bumpCall(linked, 1), failed)
			r.Launch(shoal.Grid(1), pickCall(apart, []int32{1, 2, 3}, &at))
			r.Launch(shoal.Grid(1), bumpCall(independent, 1))
		})
		for run, index := range []int32{2, 0, 1, 2, 9, 1} {
			at, dependent[0], linked[0] = index, -1, -1
			want := dev.Run(ctx, shoal.Grid(1), pickCall([]int32{0}, []int32{4, 6}, &at))
			err := p.Run(ctx)
			if want == nil {
				ok(t, err)
				equal(t, slices.Concat(dependent, linked), 5+2*index, 0)
			} else {
				equal(t, []shoal.Fault{*wantFault(t, err)}, *wantFault(t, want))
				equal(t, slices.Concat(dependent, linked), -1, -1)
			}
			equal(t, slices.Concat(before, independent), int32(run+1), int32(run+1))
			if index < 3 {
				holds(t, apart, index+1)
			}
		}
	})
}

func TestPipelineFaultEndsWhatDependsOnIt(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		odd, out, at := must(shoal.Upload(dev, []int32{1})), must(shoal.Make[int32](dev, 1)), int32(0)
		p := record(t, dev, func(r *shoal.Recorder) {
			r.Repeat(1<<40, func() {
				r.Launch(shoal.Grid(1), advanceCall(&at))
				failed := r.Launch(shoal.Grid(1), pickCall(out, count(0, 3), &at))
				r.Launch(shoal.Grid(1), advanceCall(&at), failed)
			})
			if dev.Info().StopsKernels || dev.Info().HostMemory {
				r.Launch(shoal.Grid(1), endlessCall(out, odd))
			}
		})
		if fault := wantFault(t, p.Run(ctx)); fault.Msg != "index out of range [3] with length 3" {
			t.Errorf("got %v", fault)
		}
		if !dev.Info().StopsKernels {
			return
		}
		p = record(t, dev, func(r *shoal.Recorder) {
			r.Launch(shoal.Grid(1), pokeCall(odd, 1))
			r.Launch(shoal.Grid(1), endlessCall(out, odd))
		})
		thrice(func(int32) { wantFault(t, p.Run(ctx)) })
	})
}

func TestPipelineCancel(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		data, out := []int32{0}, []int32{7}
		many := record(t, dev, func(r *shoal.Recorder) {
			r.Repeat(1<<50, func() { r.Launch(shoal.Grid(1), bumpCall(out, 0)) })
		})
		long := record(t, dev, func(r *shoal.Recorder) {
			r.Repeat(3, func() { r.Launch(shoal.Grid(1), endlessCall(out, data)) })
		})
		cancelled := func(p *shoal.Pipeline) {
			soon, cancel := context.WithTimeout(ctx, 10*time.Millisecond)
			defer cancel()
			wantErr(t, p.Run(soon), context.DeadlineExceeded)
		}
		cancelled(many)
		for i := 0; i < 3 && dev.Info().StopsKernels; i++ {
			data[0] = 1
			cancelled(long)
			data[0], out[0] = 0, 7
			ok(t, long.Run(ctx))
			equal(t, out, 0)
		}
	})
}

func TestPipelineLifetimes(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		b, out := must(shoal.Upload(dev, count(0, 4))), make([]int32, 4)
		var kept *shoal.Recorder
		var temp *shoal.Buffer[int32]
		p := record(t, dev, func(r *shoal.Recorder) {
			kept, temp = r, shoal.Temp[int32](r, 4)
			r.Launch(shoal.Grid(4), bumpCall(b, 1))
			r.Launch(shoal.Grid(4), plusCall(out, b, 0))
		})
		wantErr(t, kept.Launch(shoal.Grid(4), bumpCall(b, 1)).Err(), shoal.ErrClosed)
		wantErr(t, errOf(temp.Download()), shoal.ErrAccess)
		wantErr(t, dev.Run(ctx, shoal.Grid(4), bumpCall(temp, 1)), shoal.ErrAccess)
		wantErr(t, errOf(dev.Record(func(r *shoal.Recorder) { r.Launch(shoal.Grid(4), bumpCall(temp, 1)) })), shoal.ErrAccess)

		release := block(t, must(b.Slice(0, 4)))
		ok(t, b.Close())
		events := []*shoal.Event{p.Launch(), p.Launch(), p.Launch()}
		ok(t, p.Close())
		wantErr(t, p.Launch().Wait(func() context.Context { release(); return ctx }()), shoal.ErrClosed)
		for _, e := range events {
			ok(t, e.Wait(ctx))
		}
		equal(t, out, count(3, 4)...)
		wantErr(t, p.Run(ctx), shoal.ErrClosed)
		equal(t, []int{dev.Stats().LiveBuffers}, 0)

		func() {
			b := must(shoal.Make[int32](dev, 4))
			ok(t, must(dev.Record(func(r *shoal.Recorder) {
				temp := shoal.Temp[int32](r, 4)
				r.Launch(shoal.Grid(4), bumpCall(temp, 1))
				shoal.LaunchCopy[int32](r, b, temp)
			})).Run(ctx))
		}()
		eventually(t, "a forgotten pipeline's memory", func() bool { return dev.Stats().LiveBuffers == 0 })
	})
}

func TestPipelineRefusals(t *testing.T) {
	dev, other := open(t, shoal.Use("interp"), shoal.MemoryLimit(1<<20)), open(t, shoal.Use("go"))
	b, closed := must(shoal.Make[int32](dev, 4, shoal.NoReadback())), must(shoal.Make[int32](dev, 4))
	ok(t, closed.Close())
	own := errors.New("a library's own")
	for kind, steps := range map[error][]func(*shoal.Recorder){
		shoal.ErrRange: {
			func(r *shoal.Recorder) { r.Launch(shoal.Grid(5), plusCall(b, b, 1)) },
			func(r *shoal.Recorder) { r.Repeat(-1, func() {}) },
			func(r *shoal.Recorder) { r.Launch(shoal.Grid(1), bumpCall(shoal.Temp[int32](r, -1), 1)) },
			func(r *shoal.Recorder) { shoal.LaunchCopy[int32](r, b, count(0, 3)) },
		},
		shoal.ErrClosed:      {func(r *shoal.Recorder) { shoal.LaunchFill(r, closed, 1) }},
		shoal.ErrAccess:      {func(r *shoal.Recorder) { shoal.LaunchCopy[int32](r, count(0, 4), b) }},
		shoal.ErrUnsupported: {func(r *shoal.Recorder) { shoal.Temp[*int](r, 1) }},
		shoal.ErrWrongDevice: {func(r *shoal.Recorder) { shoal.LaunchFill(r, must(shoal.Make[int32](other, 1)), 1) }},
		shoal.ErrOutOfMemory: {func(r *shoal.Recorder) { r.Launch(shoal.Grid(1), bumpCall(shoal.Temp[int32](r, 1<<20), 1)) }},
		own:                  {func(r *shoal.Recorder) { shoal.LaunchError(r, own) }},
	} {
		for _, step := range steps {
			wantErr(t, errOf(dev.Record(func(r *shoal.Recorder) { shoal.LaunchFill(r, b, 1); step(r) })), kind)
		}
	}
	shoal.LaunchError(dev, own)
	wantErr(t, dev.Wait(ctx), own)
	ok(t, b.Close())
	equal(t, []int{dev.Stats().LiveBuffers}, 0)
}

func TestPipelineIsOneSubmission(t *testing.T) {
	f := &fake.Driver{Real: interp.Driver{}}
	dev := open(t, useFake(f))
	data := []int32{0}
	p := record(t, dev, func(r *shoal.Recorder) {
		r.Repeat(500, func() { r.Launch(shoal.Grid(1), bumpCall(data, 1)) })
	})
	thrice(func(int32) { ok(t, p.Run(ctx)) })
	before := f.Calls()
	ok(t, p.Run(ctx))
	equal(t, []int{f.Calls() - before, int(data[0]), f.Live()["batch"]}, 2, 2000, 1) // a replay and a wait
	ok(t, dev.Close())
	equal(t, []int{len(f.Live())}, 0)
}

func TestPipelineFillsWithAnyElement(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		b, v := must(shoal.Make[[3]uint16](dev, 21)), [3]uint16{1, 2, 3}
		p := record(t, dev, func(r *shoal.Recorder) { shoal.LaunchFill(r, must(b.Slice(1, 20)), v) })
		thrice(func(int32) {
			ok(t, shoal.LaunchFill(dev, b, [3]uint16{9, 8, 7}).Wait(ctx))
			ok(t, p.Run(ctx))
			holds(t, b, slices.Concat([][3]uint16{{9, 8, 7}}, repeat(v, 19), [][3]uint16{{9, 8, 7}})...)
		})
	})
}

// A place is elements of a buffer or of a plain slice, and what they should hold.
type place struct {
	buffer       *shoal.Buffer[int32]
	plain, model []int32
}

func (p place) slice(lo, n int) place {
	if p.model = p.model[lo : lo+n]; p.buffer != nil {
		p.buffer = must(p.buffer.Slice(lo, lo+n))
	} else {
		p.plain = p.plain[lo : lo+n]
	}
	return p
}

func issueStep[D, S shoal.Mem[int32]](l shoal.Launcher, kind int, dst D, src S, n int, k int32) {
	switch kind {
	case 0, 1, 2:
		l.Launch(shoal.Grid(n), plusCall(dst, src, k))
	case 3:
		l.Launch(shoal.Grid(n), reversedCall(dst, src))
	case 4:
		l.Launch(shoal.Grid(n), blurCall(dst, src))
	case 5:
		l.Launch(shoal.Grid(n), tripleCall(dst, src))
	case 6:
		l.Launch(shoal.Grid(n), bumpCall(dst, k))
	default:
		shoal.LaunchCopy[int32](l, dst, src)
	}
}

func modelStep(kind int, dst, src []int32, k int32) {
	src = slices.Clone(src)
	for x := range dst {
		switch t := (shoal.Thread{X: x}); kind {
		case 0, 1, 2:
			dst[x] = plus(t, src, k)
		case 3:
			dst[x] = reversed(t, src)
		case 4:
			dst[x] = blur(t, src)
		case 5:
			triple(t, dst, src)
		case 6:
			bump(t, dst, k)
		default:
			dst[x] = src[x]
		}
	}
}

// randomSteps gives l some steps, and returns what they do to the model.
func randomSteps(l shoal.Launcher, random *rand.Rand, places *[]place, depth int) (model func()) {
	const size = 12
	var models []func()
	last := (*places)[0]
	for range 1 + random.IntN(8) {
		r, recording := l.(*shoal.Recorder)
		choose := func() place { return (*places)[random.IntN(len(*places))] }
		dst, src, kind, k := choose(), choose(), random.IntN(8), random.Int32N(100)
		if random.IntN(3) > 0 {
			src = last
		}
		switch choice := random.IntN(10); {
		case choice == 0 && depth < 2 && recording:
			var body func()
			turns := 1 + random.IntN(3)
			r.Repeat(turns, func() { body = randomSteps(l, random, places, depth+1) })
			models = append(models, func() {
				for range turns {
					body()
				}
			})
			continue
		case choice < 6:
			temp := place{buffer: must(shoal.Scratch[int32](l, size)), model: make([]int32, size)}
			dst, *places, models = temp, append(*places, temp), append(models, func() { clear(temp.model) })
		}
		last = dst
		if random.IntN(4) == 0 {
			n := 1 + random.IntN(size)
			if &dst.model[0] == &src.model[0] {
				kind = 7 // only a copy may overlap in part
			}
			dst, src = dst.slice(random.IntN(size-n+1), n), src.slice(random.IntN(size-n+1), n)
		}
		switch n := len(dst.model); {
		case dst.buffer != nil && src.buffer != nil:
			issueStep(l, kind, dst.buffer, src.buffer, n, k)
		case dst.buffer != nil:
			issueStep(l, kind, dst.buffer, src.plain, n, k)
		case src.buffer != nil:
			issueStep(l, kind, dst.plain, src.buffer, n, k)
		default:
			issueStep(l, kind, dst.plain, src.plain, n, k)
		}
		models = append(models, func() { modelStep(kind, dst.model, src.model, k) })
	}
	return func() {
		for _, model := range models {
			model()
		}
	}
}

func TestPipelineModel(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		seeds := 400
		if info := dev.Info(); testing.Short() || info.Backend == "opencl" || info.Backend == "webgpu" {
			seeds = 30
		}
		for seed := range seeds {
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			own := []place{{plain: count(0, 12)}, {plain: count(100, 12)}, {buffer: must(shoal.Upload(dev, count(200, 12)))}}
			for i := range own {
				own[i].model = count(100*i, 12)
			}
			check := func(model func(), err error) {
				ok(t, err)
				model()
				for i, p := range own {
					if p.buffer != nil {
						p.plain = must(p.buffer.Download())
					}
					if !slices.Equal(p.plain, p.model) {
						t.Fatalf("seed %d: place %d holds %v, want %v", seed, i, p.plain, p.model)
					}
				}
			}
			var model func()
			places := slices.Clone(own)
			p := record(t, dev, func(r *shoal.Recorder) { model = randomSteps(r, random, &places, 0) })
			thrice(func(int32) { check(model, p.Run(ctx)) })
			places = slices.Clone(own)
			model = randomSteps(dev, random, &places, 0)
			check(model, dev.Wait(ctx))
		}
	})
}
