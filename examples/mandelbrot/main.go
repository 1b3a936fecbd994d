// Mandelbrot draws the Mandelbrot set: a kernel returns a colour for each pixel.
//
//	go run ./examples/mandelbrot -o out.png
package main

import (
	"bytes"
	"context"
	"flag"
	"image"
	"image/color"
	"image/png"
	"log"
	"os"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/gfx"
	"github.com/shoal/shoal/math32"
)

//go:generate go tool shoal gen

const maxTurns = 500

// mandelbrot shows the part of the plane that has this centre and this width.
//
//shoal:kernel
func mandelbrot(t shoal.Thread, centre complex64, width float32) color.RGBA {
	step := width / float32(t.Size.X)
	cx, cy := real(centre)+float32(t.X-t.Size.X/2)*step, imag(centre)-float32(t.Y-t.Size.Y/2)*step
	var x, y float32
	turns := 0
	for ; turns < maxTurns && x*x+y*y < 256; turns++ {
		x, y = x*x-y*y+cx, 2*x*y+cy
	}
	if turns == maxTurns {
		return color.RGBA{A: 255}
	}
	// Allowing for how far the last turn overshot leaves no bands.
	phase := math32.Sqrt(max(float32(turns)+2-math32.Log2(math32.Log2(x*x+y*y)), 0))
	wave := func(shift float32) float32 { return 0.5 - 0.5*math32.Cos(0.9*phase+shift) }
	return gfx.Color{R: wave(-0.9), G: wave(-0.4), B: wave(0.2), A: 1}.RGBA8()
}

func draw(dev *shoal.Device, width, height int) (*image.RGBA, error) {
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	return picture, gfx.Render(context.Background(), dev, picture, func(out []color.RGBA) shoal.Call {
		return mandelbrotCall(out, -0.65, 3.4)
	})
}

func run(name string, width, height int) error {
	dev, err := shoal.Open()
	if err != nil {
		return err
	}
	defer dev.Close()
	picture, err := draw(dev, width, height)
	if err != nil {
		return err
	}
	var file bytes.Buffer
	if err := png.Encode(&file, picture); err != nil {
		return err
	}
	return os.WriteFile(name, file.Bytes(), 0o666)
}

func main() {
	log.SetFlags(0)
	name := flag.String("o", "mandelbrot.png", "the `file` to write")
	width, height := flag.Int("width", 1200, "in pixels"), flag.Int("height", 900, "in pixels")
	flag.Parse()
	if flag.NArg() > 0 || min(*width, *height) < 1 || max(*width, *height) > 16384 {
		log.Fatal("usage: mandelbrot [-o file.png] [-width 1 to 16384] [-height 1 to 16384]")
	}
	if err := run(*name, *width, *height); err != nil {
		log.Fatal(err)
	}
}
