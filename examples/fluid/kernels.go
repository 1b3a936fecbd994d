package main

import (
	"github.com/shoal/shoal"
	"github.com/shoal/shoal/gfx"
	"github.com/shoal/shoal/math32"
)

//go:generate go tool shoal gen

// A field has four numbers for each cell. The flow keeps its velocity in R and G, in
// cells a step, so that it can be sampled between cells as ink is.
type field = gfx.Image[gfx.Color]

// advect carries a field along the flow: each cell takes what was upstream of it.
//
//shoal:kernel
func advect(t shoal.Thread, carried, flow field) gfx.Color {
	v := flow.At(t.X, t.Y)
	return carried.Sample(float32(t.X)+0.5-v.R, float32(t.Y)+0.5-v.G)
}

// pour adds three jets of ink, which sway as time goes by.
//
//shoal:kernel
func pour(t shoal.Thread, flow, ink field, time *float32) (newFlow, newInk gfx.Color) {
	newFlow, newInk = flow.At(t.X, t.Y), ink.At(t.X, t.Y)
	size := float32(t.Size.X)
	for i, tint := range [...]gfx.Color{{R: 1, G: 0.25, B: 0.1, A: 1}, {R: 0.1, G: 0.7, B: 1, A: 1}, {R: 1, G: 0.85, B: 0.3, A: 1}} {
		angle := 2.0944*float32(i) + 0.5
		sin, cos := math32.Sincos(angle)
		x, y := float32(t.X)/size-0.5-0.4*cos, float32(t.Y)/size-0.5-0.4*sin
		if strength := 1 - (x*x+y*y)*1500; strength > 0 {
			sin, cos = math32.Sincos(angle + 0.25 + 0.6*math32.Sin(*time*(0.05+0.012*float32(i))))
			newFlow = newFlow.Mix(gfx.Color{R: -cos, G: -sin}.Scale(size/110), strength)
			newInk = newInk.Mix(tint, strength)
		}
	}
	return newFlow, newInk
}

// divergence returns how much more flows out of a cell than into it.
//
//shoal:kernel
func divergence(t shoal.Thread, flow field) float32 {
	return (flow.Clamped(t.X+1, t.Y).R - flow.Clamped(t.X-1, t.Y).R + flow.Clamped(t.X, t.Y+1).G - flow.Clamped(t.X, t.Y-1).G) / 2
}

// around returns the pressure beside a cell. The tank is open, so outside it that is zero.
func around(t shoal.Thread, pressure []float32) (left, right, up, down float32) {
	at := func(x, y int) float32 {
		if x < 0 || x >= t.Size.X || y < 0 || y >= t.Size.Y {
			return 0
		}
		return pressure[y*t.Size.X+x]
	}
	return at(t.X-1, t.Y), at(t.X+1, t.Y), at(t.X, t.Y-1), at(t.X, t.Y+1)
}

// relax is one of Jacobi's steps towards the pressure that would cancel the outflow.
//
//shoal:kernel
func relax(t shoal.Thread, pressure, outflow []float32) float32 {
	left, right, up, down := around(t, pressure)
	return (left + right + up + down - outflow[t.Y*t.Size.X+t.X]) / 4
}

// push lets the pressure act on the flow.
//
//shoal:kernel
func push(t shoal.Thread, flow field, pressure []float32) gfx.Color {
	left, right, up, down := around(t, pressure)
	return flow.At(t.X, t.Y).Sub(gfx.Color{R: right - left, G: down - up}.Scale(0.5))
}
