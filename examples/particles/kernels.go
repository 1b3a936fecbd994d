package main

import (
	"github.com/shoal/shoal"
	"github.com/shoal/shoal/math32"
	"github.com/shoal/shoal/rand"
)

//go:generate go tool shoal gen

// A star is one vertex: a position and a velocity.
type star struct{ X, Y, VX, VY float32 }

// pull returns the strength of gravity at a squared distance, over that distance.
func pull(squared float32) float32 { return 0.25 / (squared + 0.01) }

// scatter puts stars in a disc, each on a circular orbit.
//
//shoal:kernel
func scatter(t shoal.Thread) star {
	r := rand.New(1, uint64(t.X))
	spread := 0.04 + 0.36*r.Float32()
	x, y := spread*r.NormFloat32(), spread*r.NormFloat32()
	spin := math32.Sqrt(pull(x*x + y*y))
	return star{x, y, -spin * y, spin * x}
}

const tick = 0.02

// move takes a step under the pull of the centre, and of a tide that turns and fades.
//
//shoal:kernel
func move(t shoal.Thread, stars []star, time float32) {
	s := &stars[t.X]
	sin, cos := math32.Sincos(time)
	inward, tide := pull(s.X*s.X+s.Y*s.Y), 0.11*math32.Exp(-time*time/2)
	s.VX += tick * (tide*(cos*s.X+sin*s.Y) - inward*s.X)
	s.VY += tick * (tide*(sin*s.X-cos*s.Y) - inward*s.Y)
	s.X += tick * s.VX
	s.Y += tick * s.VY
}
