package main

import (
	"image/color"
	"testing"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/examples/internal/pictest"
)

// Every device draws the same random numbers, but rounding sends a few rays elsewhere.
func TestPictureIsPlainGos(t *testing.T) {
	spheres := scene()
	pictest.OnEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		picture, err := draw(dev, 25, 10, 2)
		if err != nil {
			t.Fatal(err)
		}
		if unlike := pictest.Unlike(picture, 3, func(t shoal.Thread) color.RGBA { return trace(t, spheres, 2) }); unlike > 0.06 {
			t.Errorf("%.0f%% of the pixels differ from plain Go's", 100*unlike)
		}
	})
}

func TestNearest(t *testing.T) {
	spheres := []sphere{{Centre: vec{0, 0, 9}, Radius: 1}, {Centre: vec{0, 0, 4}, Radius: 2}, {Centre: vec{0, 0, -3}, Radius: 1}}
	for z, want := range map[float32]struct {
		hit      int
		distance float32
	}{0: {1, 2}, 3: {1, 3}, 7: {0, 1}, 11: {0, far}} {
		if hit, distance := nearest(spheres, vec{0, 0, z}, vec{0, 0, 1}); hit != want.hit || distance != want.distance {
			t.Errorf("from %v: got sphere %d at %v, want %v", z, hit, distance, want)
		}
	}
}

func TestSpheresDoNotOverlap(t *testing.T) {
	spheres := scene()[1:]
	for i, a := range spheres {
		for _, b := range spheres[:i] {
			if d := a.Centre.plus(-1, b.Centre); d.dot(d) < (a.Radius+b.Radius)*(a.Radius+b.Radius) {
				t.Errorf("%v overlaps %v", a, b)
			}
		}
	}
}
