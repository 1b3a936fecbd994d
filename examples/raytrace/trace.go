package main

import (
	"image/color"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/gfx"
	"github.com/shoal/shoal/math32"
	"github.com/shoal/shoal/rand"
)

//go:generate go tool shoal gen

// A vec is a point, a direction, or an amount of red, green and blue light.
type vec [3]float32

func (a vec) plus(k float32, b vec) vec { return vec{a[0] + k*b[0], a[1] + k*b[1], a[2] + k*b[2]} }
func (a vec) times(b vec) vec           { return vec{a[0] * b[0], a[1] * b[1], a[2] * b[2]} }
func (a vec) dot(b vec) float32         { return a[0]*b[0] + a[1]*b[1] + a[2]*b[2] }
func (a vec) unit() vec                 { return vec{}.plus(math32.Rsqrt(a.dot(a)), a) }

type material int32

const (
	paint material = iota // matt, under a clear gloss
	metal
	glass
)

type sphere struct {
	Centre   vec
	Radius   float32
	Tint     vec
	Material material
}

const far = 1e9

// nearest returns the first sphere that a ray meets, and how far away.
func nearest(spheres []sphere, from, along vec) (hit int, distance float32) {
	distance = far
	for i, s := range spheres {
		offset := s.Centre.plus(-1, from)
		middle := offset.dot(along)
		if squared := middle*middle - offset.dot(offset) + s.Radius*s.Radius; squared > 0 {
			half := math32.Sqrt(squared)
			d := middle - half
			if d < 2e-3 {
				d = middle + half
			}
			if d >= 2e-3 && d < distance {
				hit, distance = i, d
			}
		}
	}
	return hit, distance
}

// anyDirection returns a point of the unit sphere.
func anyDirection(r *rand.Rand) vec {
	height := 2*r.Float32() - 1
	sin, cos := math32.Sincos(6.2831853 * r.Float32())
	ring := math32.Sqrt(1 - height*height)
	return vec{ring * cos, height, ring * sin}
}

// bounce returns where a ray goes from the surface, and how much of each colour with it.
func (s sphere) bounce(r *rand.Rand, along, normal vec) (next, tint vec) {
	facing, refraction := -along.dot(normal), float32(1/1.5)
	if facing < 0 { // from inside
		normal, facing, refraction = vec{}.plus(-1, normal), -facing, 1.5
	}
	mirrored, grazing := along.plus(2*facing, normal), (1-facing)*(1-facing)
	through := 1 - refraction*refraction*(1-facing*facing)
	switch {
	case s.Material == metal:
		return mirrored, s.Tint
	case r.Float32() < 0.04+0.96*grazing*grazing*(1-facing) || through < 0:
		return mirrored, vec{1, 1, 1}
	case s.Material == glass:
		return vec{}.plus(refraction, along).plus(refraction*facing-math32.Sqrt(through), normal), s.Tint
	}
	return normal.plus(0.999, anyDirection(r)), s.Tint
}

// sky is blue overhead, with a warm glow low on the left.
func sky(along vec) vec {
	glow := max(along.dot(vec{-0.72, 0.6, 0.35})-0.8, 0)
	return vec{0.95, 0.72, 0.55}.plus(math32.Sqrt(max(along[1], 0)), vec{-0.85, -0.47, 0.05}).plus(glow*glow*200, vec{1, 0.8, 0.55})
}

// light follows a ray backwards until it reaches the sky.
func light(spheres []sphere, r *rand.Rand, from, along vec) vec {
	kept := vec{1, 1, 1}
	for range 12 {
		hit, distance := nearest(spheres, from, along)
		if distance == far {
			return kept.times(sky(along))
		}
		s := spheres[hit]
		from = from.plus(distance, along)
		next, tint := s.bounce(r, along, from.plus(-1, s.Centre).unit())
		along, kept = next.unit(), kept.times(tint)
	}
	return vec{}
}

// trace averages rays through a pixel, from all over a lens that is focused on the origin.
//
//shoal:kernel
func trace(t shoal.Thread, spheres []sphere, samples int) color.RGBA {
	const back, lens, halfWidth = 11, 0.09, 4.4
	forward, up := vec{0, -0.17365, -0.98481}, vec{0, 0.98481, -0.17365}
	eye, pixel := vec{0, 0.62, 0}.plus(-back, forward), 2*halfWidth/float32(t.Size.X)
	r := rand.New(1, uint64(t.Y*t.Size.X+t.X))
	var sum vec
	for range samples {
		x, y := float32(t.X-t.Size.X/2)+r.Float32(), float32(t.Size.Y/2-t.Y)-r.Float32()
		target, from := eye.plus(back, forward).plus(x*pixel, vec{1, 0, 0}).plus(y*pixel, up), eye.plus(lens, anyDirection(&r))
		sum = sum.plus(1/float32(samples), light(spheres, &r, from, target.plus(-1, from).unit()))
	}
	return gfx.Color{R: math32.Sqrt(sum[0]), G: math32.Sqrt(sum[1]), B: math32.Sqrt(sum[2]), A: 1}.RGBA8()
}
