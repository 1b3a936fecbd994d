// Mandelbulb draws a three-dimensional fractal by marching a ray through each
// pixel. Its kernel uses a vector type, methods and float32 maths.
package main

import (
	"context"
	"errors"
	"flag"
	"image"
	"image/color"
	"image/png"
	"log"
	"os"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/math32"
)

//go:generate go tool shoal gen

// A bulb is the set of points c from which z → zⁿ + c stays bounded, with the
// power taken in spherical coordinates.
type bulb struct {
	Power      float32
	Iterations int
}

// distance estimates how far c is from the bulb.
func (b bulb) distance(c vec) float32 {
	z, r, slope := c, c.length(), float32(1)
	for i := 0; i < b.Iterations && r < 2; i++ {
		polar := b.Power * math32.Atan2(math32.Sqrt(z.X*z.X+z.Y*z.Y), z.Z)
		azimuth := b.Power * math32.Atan2(z.Y, z.X)
		growth := math32.Pow(r, b.Power-1)
		slope = b.Power*growth*slope + 1
		ring := math32.Sin(polar)
		z = vec{ring * math32.Cos(azimuth), ring * math32.Sin(azimuth), math32.Cos(polar)}.scale(growth * r).add(c)
		r = z.length()
	}
	return math32.Log(r) * r / slope / 2
}

// normal returns the direction in which the distance grows fastest.
func (b bulb) normal(p vec) vec {
	var gradient vec
	for _, corner := range [...]vec{{1, 1, 1}, {1, -1, -1}, {-1, 1, -1}, {-1, -1, 1}} {
		gradient = gradient.add(corner.scale(b.distance(p.add(corner.scale(nearEnough)))))
	}
	return gradient.unit()
}

const (
	maxSteps   = 100
	nearEnough = 1e-3
	farAway    = 5
)

// march follows a ray to the bulb's surface.
func (b bulb) march(from, direction vec) (hit vec, steps int, ok bool) {
	var travelled float32
	for ; steps < maxSteps && travelled < farAway; steps++ {
		p := from.add(direction.scale(travelled))
		d := b.distance(p)
		if d < nearEnough {
			return p, steps, true
		}
		travelled += d
	}
	return vec{}, steps, false
}

var sky = color.RGBA{R: 16, G: 20, B: 32, A: 255}

//shoal:kernel
func render(t shoal.Thread, b bulb, eye vec) color.RGBA {
	forward := eye.scale(-1).unit()
	right := forward.cross(vec{Z: 1}).unit()
	down := forward.cross(right)
	x, y := float32(t.X-t.Size.X/2)/float32(t.Size.Y), float32(t.Y-t.Size.Y/2)/float32(t.Size.Y)

	p, steps, ok := b.march(eye, forward.add(right.scale(x)).add(down.scale(y)).unit())
	if !ok {
		return sky
	}
	// Rays take more steps in crevices, which less light reaches.
	light := (0.25 + 0.75*max(b.normal(p).dot(vec{1, -0.3, 1}.unit()), 0)) * (1 - float32(steps)/maxSteps)
	return color.RGBA{R: uint8(255 * light), G: uint8(200 * light), B: uint8(140 * light), A: 255}
}

var (
	classic   = bulb{Power: 8, Iterations: 8}
	viewpoint = vec{2, 1.2, 1.4}
)

func draw(dev *shoal.Device, size int) (*image.RGBA, error) {
	pixels := make([]color.RGBA, size*size)
	if err := dev.Run(context.Background(), shoal.Grid(size, size), renderCall(pixels, classic, viewpoint)); err != nil {
		return nil, err
	}
	picture := image.NewRGBA(image.Rect(0, 0, size, size))
	for i, c := range pixels {
		picture.SetRGBA(i%size, i/size, c)
	}
	return picture, nil
}

func run(name string, size int) error {
	dev, err := shoal.Open()
	if err != nil {
		return err
	}
	defer dev.Close()
	picture, err := draw(dev, size)
	if err != nil {
		return err
	}
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	return errors.Join(png.Encode(file, picture), file.Close())
}

func main() {
	name := flag.String("o", "mandelbulb.png", "the `file` to write")
	size := flag.Int("size", 512, "the picture's width and height")
	flag.Parse()
	if *size < 1 {
		log.Fatal("-size must be at least 1")
	}
	if err := run(*name, *size); err != nil {
		log.Fatal(err)
	}
}
