package gfx

import (
	"image/color"

	"github.com/shoal/shoal"
)

// A Pixel is a type in which an [Image] can hold its colours.
type Pixel interface {
	color.RGBA | color.NRGBA | color.RGBA64 | color.NRGBA64 | color.Gray | color.Gray16 | Color
	color.Color
}

// A Color is a colour to compute with. Its channels run from 0 to 1, and R, G and B
// are premultiplied by A, as everywhere in package color. They may stray outside
// that range until the colour is converted to another type.
//
// Its methods work in kernels.
type Color struct{ R, G, B, A float32 }

// ColorOf returns p as a Color. It works in kernels.
func ColorOf[P Pixel](p P) Color {
	if c, ok := any(p).(Color); ok {
		return c
	}
	if c, ok := any(p).(color.RGBA); ok {
		return Color{float32(c.R), float32(c.G), float32(c.B), float32(c.A)}.Scale(1.0 / 0xff)
	}
	r, g, b, a := p.RGBA()
	return Color{float32(uint16(r)), float32(uint16(g)), float32(uint16(b)), float32(uint16(a))}.Scale(1.0 / 0xffff)
}

// Add returns c + d in each of the four channels.
func (c Color) Add(d Color) Color { return Color{c.R + d.R, c.G + d.G, c.B + d.B, c.A + d.A} }

// Sub returns c - d in each of the four channels.
func (c Color) Sub(d Color) Color { return Color{c.R - d.R, c.G - d.G, c.B - d.B, c.A - d.A} }

// Mul returns c * d in each of the four channels.
func (c Color) Mul(d Color) Color { return Color{c.R * d.R, c.G * d.G, c.B * d.B, c.A * d.A} }

// Scale returns c * k in each of the four channels.
func (c Color) Scale(k float32) Color { return Color{c.R * k, c.G * k, c.B * k, c.A * k} }

// Mix returns the colour that lies the fraction k of the way from c to d.
func (c Color) Mix(d Color, k float32) Color {
	return Color{c.R + (d.R-c.R)*k, c.G + (d.G-c.G)*k, c.B + (d.B-c.B)*k, c.A + (d.A-c.A)*k}
}

// Luma returns the brightness, with the weights of [color.GrayModel].
func (c Color) Luma() float32 { return 0.299*c.R + 0.587*c.G + 0.114*c.B }

// RGBA implements [color.Color], as c.RGBA64() does.
func (c Color) RGBA() (r, g, b, a uint32) { return c.RGBA64().RGBA() }

// RGBA8 returns the nearest valid colour of 8 bits a channel: A is held between 0
// and 1, and the others between 0 and A. NaN counts as 0.
func (c Color) RGBA8() color.RGBA {
	r, g, b, a := c.round(0xff)
	return color.RGBA{uint8(r), uint8(g), uint8(b), uint8(a)}
}

// RGBA64 is [Color.RGBA8] for 16 bits a channel.
func (c Color) RGBA64() color.RGBA64 {
	r, g, b, a := c.round(0xffff)
	return color.RGBA64{uint16(r), uint16(g), uint16(b), uint16(a)}
}

func (c Color) round(full float32) (r, g, b, a int32) {
	alpha := clamp(c.A, 1)
	nearest := func(v float32) int32 { return int32(v*full + 0.5) }
	return nearest(clamp(c.R, alpha)), nearest(clamp(c.G, alpha)), nearest(clamp(c.B, alpha)), nearest(alpha)
}

// clamp holds v between 0 and most. Unlike min and max, it turns NaN into 0.
func clamp(v, most float32) float32 {
	if !(v > 0) {
		v = 0
	}
	if v > most {
		v = most
	}
	return v
}

// unpremultiply gives the pixels that a browser's ImageData holds.
//
//shoal:kernel
func unpremultiply(t shoal.Thread, src Image[color.RGBA]) color.NRGBA {
	c := src.At(t.X, t.Y)
	if c.A == 0 || c.A == 0xff {
		return color.NRGBA(c)
	}
	a := uint32(c.A)
	straight := func(v uint8) uint8 { return uint8(min((uint32(v)*0xff+a/2)/a, 0xff)) }
	return color.NRGBA{straight(c.R), straight(c.G), straight(c.B), c.A}
}
