// Raytrace renders spheres of paint, metal and glass by following random paths of
// light. Its kernel takes a slice of structs, and makes its own random numbers.
//
//	go run ./examples/raytrace -samples 500 -o out.png
package main

import (
	"bytes"
	"context"
	"flag"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/gfx"
	"github.com/shoal/shoal/math32"
)

// scene returns a floor, three large spheres, and a spiral of small ones around them.
func scene() []sphere {
	const floor = 300
	spheres := []sphere{
		{vec{0, -floor, 0}, floor, vec{0.2, 0.23, 0.27}, paint},
		{vec{-2.1, 1, -0.6}, 1, vec{0.01, 0.25, 0.42}, paint},
		{vec{0, 1, 0.3}, 1, vec{0.96, 1, 1}, glass},
		{vec{2.1, 1, -0.6}, 1, vec{0.95, 0.72, 0.4}, metal},
	}
	tints := []vec{{0.85, 0.1, 0.06}, {0.9, 0.9, 0.9}, {0.95, 0.5, 0.03}, {0.02, 0.5, 0.42}, {0.04, 0.16, 0.6}}
	for i := 9; i < 64; i++ {
		sin, cos := math32.Sincos(2.39996 * float32(i))
		away, radius := 0.85*math32.Sqrt(float32(i)), 0.17+0.05*float32(i%4)
		s := sphere{vec{away * cos, radius - away*away/(2*floor), away * sin}, radius, tints[i%5], paint}
		if i%5 == 1 {
			s.Material = metal + material(i%2)
		}
		if away > 3.3 || math32.Abs(s.Centre[2]+0.6) > 1.3 { // clear of the large ones
			spheres = append(spheres, s)
		}
	}
	return spheres
}

func draw(dev *shoal.Device, width, height, samples int) (*image.RGBA, error) {
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	return picture, gfx.Render(context.Background(), dev, picture, func(out []color.RGBA) shoal.Call {
		return traceCall(out, scene(), samples)
	})
}

func run(name string, width, samples int) error {
	dev, err := shoal.Open()
	if err != nil {
		return err
	}
	defer dev.Close()
	picture, err := draw(dev, width, width*2/5, samples)
	if err != nil {
		return err
	}
	var file bytes.Buffer
	if ext := strings.ToLower(filepath.Ext(name)); ext == ".jpg" || ext == ".jpeg" {
		err = jpeg.Encode(&file, picture, &jpeg.Options{Quality: 92})
	} else {
		err = png.Encode(&file, picture)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(name, file.Bytes(), 0o666)
}

func main() {
	log.SetFlags(0)
	name := flag.String("o", "raytrace.png", "the PNG or JPEG `file` to write")
	width, samples := flag.Int("width", 1000, "in pixels"), flag.Int("samples", 64, "rays for each pixel")
	flag.Parse()
	if flag.NArg() > 0 || *width < 3 || *width > 16384 || *samples < 1 {
		log.Fatal("usage: raytrace [-o file.png] [-width 3 to 16384] [-samples 1 or more]")
	}
	if err := run(*name, *width, *samples); err != nil {
		log.Fatal(err)
	}
}
