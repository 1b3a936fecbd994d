package gfx_test

import (
	"context"
	"fmt"
	"image"
	"image/color"
	"log"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/gfx"
)

//shoal:kernel
func stretch(t shoal.Thread, src gfx.Image[color.Gray]) color.RGBA {
	x := (float32(t.X) + 0.5) * float32(src.Width()) / float32(t.Size.X)
	y := (float32(t.Y) + 0.5) * float32(src.Height()) / float32(t.Size.Y)
	return src.Sample(x, y).RGBA8()
}

// This stretches a black pixel and a light one into a ramp.
func Example() {
	dev, err := shoal.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	small := &image.Gray{Pix: []uint8{0, 200}, Stride: 2, Rect: image.Rect(0, 0, 2, 1)}
	src, err := gfx.From[color.Gray](small)
	if err != nil {
		log.Fatal(err)
	}
	wide := image.NewGray(image.Rect(0, 0, 4, 1))
	err = gfx.Render(context.Background(), dev, wide, func(out []color.RGBA) shoal.Call { return stretchCall(out, src) })
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(wide.Pix)
	// Output: [0 50 150 200]
}
