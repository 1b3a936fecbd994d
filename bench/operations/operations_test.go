// Package operations times each public operation, with its allocations, on the device
// that SHOAL_DEVICE names:
//
//	go test -bench . ./bench/operations
package operations

import (
	"context"
	"fmt"
	"testing"

	"github.com/shoal/shoal"
)

//go:generate go tool shoal gen

//shoal:kernel
func scale(t shoal.Thread, x []float32, k float32) float32 { return x[t.X] * k }

//shoal:kernel
func shifted(t shoal.Thread, x []float32, by int) float32 { return x[min(t.X+by, len(x)-1)] }

var ctx = context.Background()

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

type floats = *shoal.Buffer[float32]

// operands are two buffers and two slices of one length.
type operands struct {
	dev      *shoal.Device
	grid     shoal.Dim
	x, y     floats
	src, dst []float32
	pipeline *shoal.Pipeline
	turn     int
}

func (o *operands) record() (*shoal.Pipeline, error) {
	return o.dev.Record(func(r *shoal.Recorder) {
		between := shoal.Temp[float32](r, o.grid.X)
		r.Launch(o.grid, scaleCall(between, o.x, 2))
		r.Launch(o.grid, scaleCall(o.y, between, 3))
	})
}

var operations = []struct {
	name string
	run  func(o *operands) error
}{
	{"copy in Go", func(o *operands) error { copy(o.dst, o.src); return nil }},
	{"Make", func(o *operands) error { return must(shoal.Make[float32](o.dev, o.grid.X)).Close() }},
	{"Upload", func(o *operands) error { return must(shoal.Upload(o.dev, o.src)).Close() }},
	{"Write", func(o *operands) error { return o.x.Write(0, o.src) }},
	{"Read", func(o *operands) error { return o.x.Read(0, o.dst) }},
	{"ReadAsync", func(o *operands) error { return o.x.ReadAsync(0, o.dst).Wait(ctx) }},
	{"Download", func(o *operands) error { _, err := o.x.Download(); return err }},
	{"Fill", func(o *operands) error { return o.y.Fill(1.5) }},
	{"Copy", func(o *operands) error { return shoal.Copy(o.y, o.x) }},
	{"Slice and Retain", func(o *operands) error { return must(must(o.x.Slice(1, 9)).Retain()).Close() }},
	{"Run on buffers", func(o *operands) error { return o.dev.Run(ctx, o.grid, scaleCall(o.y, o.x, 2)) }},
	{"Run on slices", func(o *operands) error { return o.dev.Run(ctx, o.grid, scaleCall(o.dst, o.src, 2)) }},
	{"Run over its input", func(o *operands) error { return o.dev.Run(ctx, o.grid, shiftedCall(o.y, o.y, 1)) }},
	{"Run with a new index each time", func(o *operands) error {
		o.turn++
		return o.dev.Run(ctx, o.grid, shiftedCall(o.y, o.x, 100+o.turn))
	}},
	{"Launch and Wait", func(o *operands) error { return o.dev.Launch(o.grid, scaleCall(o.y, o.x, 2)).Wait(ctx) }},
	{"Record", func(o *operands) error { return must(o.record()).Close() }},
	{"Pipeline.Run", func(o *operands) error { return o.pipeline.Run(ctx) }},
}

func BenchmarkOperations(b *testing.B) {
	dev := must(shoal.Open())
	defer dev.Close()
	for _, n := range []int{256, 1 << 20, 10 << 20} {
		o := &operands{dev: dev, grid: shoal.Grid(n), src: make([]float32, n), dst: make([]float32, n)}
		clear(o.src) // so that it has pages of its own
		o.x, o.y = must(shoal.Upload(dev, o.src)), must(shoal.Upload(dev, o.src))
		o.pipeline = must(o.record())
		for _, op := range operations {
			b.Run(fmt.Sprintf("%s/%d", op.name, n), func(b *testing.B) {
				run := func() {
					if err := op.run(o); err != nil {
						b.Fatal(err)
					}
				}
				run() // which may compile
				b.ReportAllocs()
				for b.Loop() {
					run()
				}
			})
		}
	}
}

func BenchmarkFirstResult(b *testing.B) {
	x := make([]float32, 256)
	b.ReportAllocs()
	for b.Loop() {
		dev := must(shoal.Open())
		if err := dev.Run(ctx, shoal.Grid(len(x)), scaleCall(x, x, 2)); err != nil {
			b.Fatal(err)
		}
		dev.Close()
	}
}
