package main

import (
	"errors"
	"flag"
	"fmt"
	"log"

	"github.com/shoal/shoal"
)

var chainCells = flag.Int("chain", 1<<27, "elements in the chain of five kernels")

type floats = *shoal.Buffer[float32]

// steps times a small step of a recorded run, and of the same launches queued.
func (b *bench) steps() {
	const steps = 1000
	x, y := must(shoal.Upload(b.dev, ramp[float32](cells))), must(shoal.Make[float32](b.dev, cells))
	record := func() *shoal.Pipeline {
		return must(b.dev.Record(func(r *shoal.Recorder) {
			r.Repeat(steps/2, func() {
				r.Launch(shoal.Grid(cells), scaleCall(y, x, 2))
				r.Launch(shoal.Grid(cells), scaleCall(x, y, 0.5))
			})
		}))
	}
	p := record()
	b.measure("recorded step", 0, 20, func() { check(p.Run(ctx)) })
	b.rows[len(b.rows)-1].seconds /= steps
	b.measure("record and close", 0, 100, func() { check(record().Close()) })
	verify(must(y.Download()), twice)
	check(errors.Join(p.Close(), x.Close(), y.Close()))
}

// chain times five element-wise kernels: queued, recorded, and joined by hand.
func (b *bench) chain() {
	n, grid := *chainCells, shoal.Grid(*chainCells)
	buffer := func() floats { return must(shoal.Make[float32](b.dev, n)) }
	x, y := must(shoal.Upload(b.dev, ramp[float32](n))), must(shoal.Upload(b.dev, ramp[float32](n)))
	out, want, spare := buffer(), buffer(), []floats{buffer(), buffer()}
	five := func(l shoal.Launcher, between [4]floats) {
		l.Launch(grid, scaleCall(between[0], x, 0.5))
		l.Launch(grid, sumCall(between[1], between[0], y))
		l.Launch(grid, rootCall(between[2], between[1]))
		l.Launch(grid, clampCall(between[3], between[2], 2, 5000))
		l.Launch(grid, scaleCall(out, between[3], 3))
	}
	p := must(b.dev.Record(func(r *shoal.Recorder) {
		five(r, [4]floats{shoal.Temp[float32](r, n), shoal.Temp[float32](r, n), shoal.Temp[float32](r, n), shoal.Temp[float32](r, n)})
	}))
	count := max(10, min(1000, 1<<28/n)) // enough for tuning to end while the first round warms up
	b.measure("chain, queued", 0, count, func() { five(b.dev, [4]floats{spare[0], spare[1], spare[0], spare[1]}) })
	b.measure("chain, by hand", 0, 4*count, func() { check(b.dev.Run(ctx, grid, byHandCall(want, x, y, 0.5, 2, 5000, 3))) })
	check(out.Fill(0))
	b.measure("chain, recorded", 0, 4*count, func() { check(p.Run(ctx)) })
	got := must(out.Download())
	for i, v := range must(want.Download()) {
		if got[i] != v {
			log.Fatalf("element %d of the chain is %v, want %v", i, got[i], v)
		}
	}
	last := b.rows[len(b.rows)-2:]
	b.notes = append(b.notes, fmt.Sprintf("the recorded chain on %d elements takes %.3f× the time of the one by hand", n, last[1].seconds/last[0].seconds))
	check(errors.Join(p.Close(), x.Close(), y.Close(), out.Close(), want.Close(), spare[0].Close(), spare[1].Close()))
}
