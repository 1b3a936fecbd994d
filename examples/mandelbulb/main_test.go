package main

import (
	"testing"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/internal/conformance"
)

// A fractal magnifies rounding, so a device that fuses products differs from
// plain Go in a few pixels.
func TestPictureIsPlainGos(t *testing.T) {
	const size = 24
	for _, name := range conformance.DeviceNames() {
		dev, err := shoal.Open(shoal.Use(name))
		if err != nil {
			t.Fatal(err)
		}
		defer dev.Close()
		picture, err := draw(dev, size)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		var different int
		for i := range size * size {
			x, y := i%size, i/size
			got, want := picture.RGBAAt(x, y), render(shoal.Thread{X: x, Y: y, Size: shoal.Grid(size, size)}, classic, viewpoint)
			if d := int(got.R) - int(want.R); d < -4 || d > 4 || got.A != 255 {
				different++
			}
		}
		if different > size*size/50 {
			t.Errorf("%s: %d of %d pixels differ from plain Go's", name, different, size*size)
		}
		if picture.RGBAAt(0, 0) != sky || picture.RGBAAt(size/2, size/2) == sky {
			t.Errorf("%s: want the bulb in the middle and sky in the corner", name)
		}
	}
}
