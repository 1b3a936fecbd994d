package main

import (
	"image"
	"os"
	"testing"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/examples/internal/pictest"
	"github.com/shoal/shoal/gfx"
)

func TestOpenGLDrawsStarsWherePlainGoPutsThem(t *testing.T) {
	const count, frames, size = 200, 2, 64
	stars, want := make([]star, count), map[image.Point]bool{}
	for i := range stars {
		stars[i] = scatter(shoal.Thread{X: i})
		for step := range frames * stepsInFrame {
			move(shoal.Thread{X: i}, stars, tick*float32(step))
		}
		want[image.Pt(int((stars[i].X+3)*size/2)-size, int((stars[i].Y+3)*size/2)-size)] = true
	}
	pictest.OnEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		context, err := gfx.NewHeadless()
		if err != nil && os.Getenv("CI") == "" {
			t.Skip(err)
		} else if err != nil {
			t.Fatal(err)
		}
		defer context.Close()
		picture, err := animate(dev, context, count, frames, size)
		if err != nil {
			t.Fatal(err)
		}
		wrong := 0
		for i := range size * size {
			if lit := picture.Pix[4*i] > 0; lit != want[image.Pt(i%size, i/size)] {
				wrong++
			}
		}
		if wrong > count/20 { // a star on the line between two pixels may light either
			t.Errorf("%d pixels are wrongly lit or dark", wrong)
		}
	})
}
