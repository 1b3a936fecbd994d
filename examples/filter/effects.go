package main

import (
	"image/color"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/gfx"
	"github.com/shoal/shoal/math32"
)

//go:generate go tool shoal gen

// convolve weighs the 3 by 3 pixels around one.
func convolve(src gfx.Image[color.RGBA], x, y int, weights [3][3]float32) (sum gfx.Color) {
	for j, row := range weights {
		for i, weight := range row {
			sum = sum.Add(gfx.ColorOf(src.Clamped(x+i-1, y+j-1)).Scale(weight))
		}
	}
	return sum
}

//shoal:kernel
func blur(t shoal.Thread, src gfx.Image[color.RGBA]) color.RGBA {
	return convolve(src, t.X, t.Y, [3][3]float32{{1, 2, 1}, {2, 4, 2}, {1, 2, 1}}).Scale(1.0 / 16).RGBA8()
}

//shoal:kernel
func sharpen(t shoal.Thread, src gfx.Image[color.RGBA]) color.RGBA {
	return convolve(src, t.X, t.Y, [3][3]float32{{0, -1, 0}, {-1, 5, -1}, {0, -1, 0}}).RGBA8()
}

//shoal:kernel
func edges(t shoal.Thread, src gfx.Image[color.RGBA]) color.RGBA {
	across := convolve(src, t.X, t.Y, [3][3]float32{{-1, 0, 1}, {-2, 0, 2}, {-1, 0, 1}}).Luma()
	down := convolve(src, t.X, t.Y, [3][3]float32{{-1, -2, -1}, {0, 0, 0}, {1, 2, 1}}).Luma()
	slope := math32.Sqrt(across*across + down*down)
	return gfx.Color{R: slope, G: slope, B: slope, A: 1}.RGBA8()
}

// swirl turns the middle of the picture, and so reads between pixels.
//
//shoal:kernel
func swirl(t shoal.Thread, src gfx.Image[color.RGBA]) color.RGBA {
	midX, midY := float32(src.Width())/2, float32(src.Height())/2
	x, y := float32(t.X)+0.5-midX, float32(t.Y)+0.5-midY
	inside := max(1-math32.Sqrt(x*x+y*y)/min(midX, midY), 0)
	sin, cos := math32.Sincos(4 * inside * inside)
	return src.Sample(midX+x*cos-y*sin, midY+x*sin+y*cos).RGBA8()
}

type effect func(out []color.RGBA, src gfx.Image[color.RGBA]) shoal.Call

var effects = map[string]effect{
	"blur":    blurCall[[]color.RGBA],
	"sharpen": sharpenCall[[]color.RGBA],
	"edges":   edgesCall[[]color.RGBA],
	"swirl":   swirlCall[[]color.RGBA],
}
