package main

import (
	"image/color"
	"slices"
	"testing"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/examples/internal/pictest"
	"github.com/shoal/shoal/gfx"
)

const size, steps = 28, 3

// each calls a kernel for every cell, as plain Go.
func each[T any](kernel func(shoal.Thread) T) (results []T) {
	for i := range size * size {
		results = append(results, kernel(shoal.Thread{X: i % size, Y: i / size, Size: shoal.Grid(size, size)}))
	}
	return results
}

func fieldOf(kernel func(shoal.Thread) gfx.Color) field {
	f, _ := gfx.Of[gfx.Color](each(kernel), size, size)
	return f
}

func TestPipelineIsPlainGos(t *testing.T) {
	flow, ink := fieldOf(func(shoal.Thread) gfx.Color { return gfx.Color{} }), fieldOf(func(shoal.Thread) gfx.Color { return gfx.ColorOf(water) })
	for step := range steps {
		time := float32(step)
		movedFlow := fieldOf(func(t shoal.Thread) gfx.Color { return advect(t, flow, flow) })
		movedInk := fieldOf(func(t shoal.Thread) gfx.Color { return advect(t, ink, flow) })
		flow = fieldOf(func(t shoal.Thread) gfx.Color { c, _ := pour(t, movedFlow, movedInk, &time); return c })
		ink = fieldOf(func(t shoal.Thread) gfx.Color { _, c := pour(t, movedFlow, movedInk, &time); return c })
		outflow, pressure := each(func(t shoal.Thread) float32 { return divergence(t, flow) }), make([]float32, size*size)
		for range 40 {
			pressure = each(func(t shoal.Thread) float32 { return relax(t, pressure, outflow) })
		}
		flow = fieldOf(func(t shoal.Thread) gfx.Color { return push(t, flow, pressure) })
		if left := each(func(t shoal.Thread) float32 { return divergence(t, flow) }); slices.Max(left) >= slices.Max(outflow) {
			t.Errorf("step %d: the pressure leaves an outflow of %v, from %v", step, slices.Max(left), slices.Max(outflow))
		}
	}
	pictest.OnEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		picture, err := simulate(dev, size, steps)
		if err != nil {
			t.Fatal(err)
		}
		if unlike := pictest.Unlike(picture, 1, func(t shoal.Thread) color.RGBA { return ink.At(t.X, t.Y).RGBA8() }); unlike > 0 {
			t.Errorf("%.1f%% of the pixels differ from plain Go's", 100*unlike)
		}
		if pictest.Unlike(picture, 1, func(shoal.Thread) color.RGBA { return water }) == 0 {
			t.Error("there is no ink")
		}
	})
}
