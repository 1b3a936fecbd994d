// Julia serves a page that draws Julia sets, and redraws them as the pointer moves. The
// page is this same package, built for js/wasm. Its kernel runs on WebGPU, or on the
// processor in a browser that has none.
//
//	go run ./examples/julia
package main

import (
	"image/color"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/gfx"
	"github.com/shoal/shoal/math32"
)

//go:generate go tool shoal gen

// julia colours each point by how soon z → z² + c takes it far away.
//
//shoal:kernel
func julia(t shoal.Thread, c complex64) color.RGBA {
	const maxTurns = 200
	step := 3.2 / float32(t.Size.X)
	x, y := float32(t.X-t.Size.X/2)*step, float32(t.Size.Y/2-t.Y)*step
	turns := 0
	for ; turns < maxTurns && x*x+y*y < 256; turns++ {
		x, y = x*x-y*y+real(c), 2*x*y+imag(c)
	}
	heat := float32(1)
	if turns < maxTurns {
		heat = (float32(turns) + 3 - math32.Log2(math32.Log2(x*x+y*y))) / maxTurns
	}
	return gfx.Color{R: 2.6 * heat, G: 0.04 + 1.1*math32.Sqrt(heat)*(1-heat/4), B: 0.15 + 8*heat/(1+60*heat*heat), A: 1}.RGBA8()
}
