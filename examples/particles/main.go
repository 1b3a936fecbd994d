// Particles moves the stars of a galaxy in an OpenGL vertex buffer, which OpenGL then
// draws. It has no window, and saves its last frame. With one, give gfx.NewGL the window
// library's GetProcAddress.
//
//	go run ./examples/particles -o out.png
package main

import (
	"bytes"
	"errors"
	"flag"
	"image"
	"image/png"
	"log"
	"os"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/gfx"
)

const stepsInFrame = 10

func animate(dev *shoal.Device, context *gfx.Headless, count, frames, size int) (*image.RGBA, error) {
	gl, err := gfx.NewGL(dev, context.ProcAddress)
	if err != nil {
		return nil, err
	}
	screen := newScreen(context.ProcAddress, size)
	stars, err := gfx.ShareBuffer[star](gl, screen.newVertexBuffer(count))
	if err != nil {
		return nil, err
	}
	defer stars.Close()
	log.Printf("%s shares the vertices by %v", dev.Info().ID, stars.Sharing())

	for frame := range frames {
		if err := stars.Acquire(); err != nil {
			return nil, err
		}
		if frame == 0 {
			dev.Launch(shoal.Grid(count), scatterCall(stars.Buffer()))
		}
		for step := range stepsInFrame {
			dev.Launch(shoal.Grid(count), moveCall(stars.Buffer(), tick*float32(frame*stepsInFrame+step)))
		}
		if err := stars.Release(); err != nil { // it waits for the launches
			return nil, err
		}
		if err := screen.draw(count); err != nil {
			return nil, err
		}
	}
	return screen.picture(), nil
}

func run(name string, count, frames int) error {
	dev, err := shoal.Open()
	if err != nil {
		return err
	}
	defer dev.Close()
	context, err := gfx.NewHeadless()
	if err != nil {
		return err
	}
	picture, err := animate(dev, context, count, frames, 720)
	if err := errors.Join(err, context.Close()); err != nil {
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
	name := flag.String("o", "particles.png", "the `file` to write")
	count, frames := flag.Int("stars", 300_000, "how many"), flag.Int("frames", 30, "how many to draw")
	flag.Parse()
	if flag.NArg() > 0 || *count < 1 || *count > 1<<26 || *frames < 1 {
		log.Fatal("usage: particles [-o file.png] [-stars 1 to 67108864] [-frames 1 or more]")
	}
	if err := run(*name, *count, *frames); err != nil {
		log.Fatal(err)
	}
}
