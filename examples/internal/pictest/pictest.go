// Package pictest compares what the examples draw with plain Go.
package pictest

import (
	"image"
	"image/color"
	"testing"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/internal/conformance"
)

// OnEveryDevice runs a subtest on each device that the conformance suite uses.
func OnEveryDevice(t *testing.T, test func(*testing.T, *shoal.Device)) {
	for _, name := range conformance.DeviceNames() {
		t.Run(name, func(t *testing.T) {
			dev, err := shoal.Open(shoal.Use(name), shoal.CacheDir(""))
			if err != nil {
				t.Fatal(err)
			}
			defer dev.Close()
			test(t, dev)
		})
	}
}

// Unlike returns the share of a picture's pixels in which some channel is more than
// slack 255ths from what plain Go makes of the kernel.
func Unlike(picture image.Image, slack int, kernel func(shoal.Thread) color.RGBA) float64 {
	bounds, unlike := picture.Bounds(), 0
	size := shoal.Grid(bounds.Dx(), bounds.Dy())
	for y := range size.Y {
		for x := range size.X {
			got := color.RGBAModel.Convert(picture.At(bounds.Min.X+x, bounds.Min.Y+y)).(color.RGBA)
			want := kernel(shoal.Thread{X: x, Y: y, Size: size})
			apart := func(a, b uint8) int { return int(max(a, b) - min(a, b)) }
			if max(apart(got.R, want.R), apart(got.G, want.G), apart(got.B, want.B), apart(got.A, want.A)) > slack {
				unlike++
			}
		}
	}
	return float64(unlike) / float64(size.X*size.Y)
}
