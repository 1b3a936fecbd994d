// Fluid squirts ink into water. One step of the simulation is 45 launches, which it
// records once as a pipeline and then runs again and again.
//
//	go run ./examples/fluid -steps 400 -o out.png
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
)

// recordStep returns a pipeline that moves the flow and the ink on by a step.
func recordStep(dev *shoal.Device, flow, ink field, time *float32) (*shoal.Pipeline, error) {
	grid, width, height := flow.Size(), flow.Width(), flow.Height()
	return dev.Record(func(r *shoal.Recorder) {
		movedFlow, movedInk := gfx.Temp[gfx.Color](r, width, height), gfx.Temp[gfx.Color](r, width, height)
		r.Launch(grid, advectCall(movedFlow.Buffer(), flow, flow))
		r.Launch(grid, advectCall(movedInk.Buffer(), ink, flow))
		r.Launch(grid, pourCall(flow.Buffer(), ink.Buffer(), movedFlow, movedInk, time))

		outflow := shoal.Temp[float32](r, width*height)
		pressure, next := shoal.Temp[float32](r, width*height), shoal.Temp[float32](r, width*height)
		r.Launch(grid, divergenceCall(outflow, flow))
		r.Repeat(20, func() {
			r.Launch(grid, relaxCall(next, pressure, outflow))
			r.Launch(grid, relaxCall(pressure, next, outflow))
		})
		r.Launch(grid, pushCall(flow.Buffer(), flow, pressure))
	})
}

func simulate(dev *shoal.Device, size, steps int) (image.Image, error) {
	flow, err := gfx.Make[gfx.Color](dev, size, size)
	if err != nil {
		return nil, err
	}
	defer flow.Close()
	ink, err := gfx.Make[gfx.Color](dev, size, size)
	if err != nil {
		return nil, err
	}
	defer ink.Close()
	if err := ink.Buffer().Fill(gfx.ColorOf(water)); err != nil {
		return nil, err
	}
	var time float32 // the pipeline reads it afresh on each run
	step, err := recordStep(dev, flow, ink, &time)
	if err != nil {
		return nil, err
	}
	defer step.Close()
	for i := range steps {
		time = float32(i)
		if err := step.Run(context.Background()); err != nil {
			return nil, err
		}
	}
	picture := image.NewRGBA(image.Rect(0, 0, size, size))
	return picture, ink.Read(picture)
}

var water = color.RGBA{R: 6, G: 10, B: 28, A: 255}

func run(name string, size, steps int) error {
	dev, err := shoal.Open()
	if err != nil {
		return err
	}
	defer dev.Close()
	picture, err := simulate(dev, size, steps)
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
	name := flag.String("o", "fluid.png", "the `file` to write")
	size, steps := flag.Int("size", 512, "the tank's width and height"), flag.Int("steps", 400, "how many to take")
	flag.Parse()
	if flag.NArg() > 0 || *size < 1 || *size > 8192 || *steps < 0 {
		log.Fatal("usage: fluid [-o file.png] [-size 1 to 8192] [-steps 0 or more]")
	}
	if err := run(*name, *size, *steps); err != nil {
		log.Fatal(err)
	}
}
