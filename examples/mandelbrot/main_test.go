package main

import (
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/examples/internal/pictest"
)

// A fractal magnifies rounding, so a device that fuses products differs from plain Go in
// a few pixels.
func TestPictureIsPlainGos(t *testing.T) {
	pictest.OnEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		picture, err := draw(dev, 35, 23)
		if err != nil {
			t.Fatal(err)
		}
		if unlike := pictest.Unlike(picture, 2, func(t shoal.Thread) color.RGBA { return mandelbrot(t, -0.65, 3.4) }); unlike > 0.02 {
			t.Errorf("%.0f%% of the pixels differ from plain Go's", 100*unlike)
		}
	})
}

func TestFile(t *testing.T) {
	name := filepath.Join(t.TempDir(), "out.png")
	if err := run(name, 34, 20); err != nil {
		t.Fatal(err)
	}
	file, err := os.Open(name)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	picture, err := png.Decode(file)
	if err != nil {
		t.Fatal(err)
	}
	// A pixel is 0.1 wide, so these are -0.05 and -0.95 in the set, and 0.55 outside it.
	black := color.RGBA{A: 255}
	if picture.At(23, 10) != black || picture.At(14, 10) != black || picture.At(29, 10) == black {
		t.Error("the set is not where it belongs")
	}
}
