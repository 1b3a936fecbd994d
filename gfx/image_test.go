package gfx_test

import (
	"image"
	"image/color"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/gfx"
	"github.com/shoal/shoal/internal/conformance"
)

//shoal:kernel
func pad(t shoal.Thread, src gfx.Image[color.RGBA], margin int) color.RGBA {
	return src.Sub(1, 1, src.Width()-2, src.Height()-2).Clamped(t.X-margin, t.Y-margin)
}

func TestClampedKeepsToItsPart(t *testing.T) {
	img := noise(9, 6)
	want := image.NewRGBA(image.Rect(0, 0, 13, 10))
	for i := range 13 * 10 {
		x, y := i%13, i/13
		want.Set(x, y, img.At(min(max(x-2, 1), 7), min(max(y-2, 1), 4)))
	}
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		got := image.NewRGBA(want.Rect)
		ok(t, gfx.Render(ctx, dev, got, func(out []color.RGBA) shoal.Call { return padCall(out, must(gfx.From[color.RGBA](img)), 3) }))
		samePicture(t, "padded", got, want)
	})
}

func TestAPixelOutsideIsAFault(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		// The pixel exists in the parent, just past the part's edge.
		src := must(gfx.From[color.RGBA](noise(9, 6).SubImage(image.Rect(0, 0, 4, 4))))
		fault := wantFault(t, dev.Run(ctx, shoal.Grid(5, 1), readCall[color.RGBA](make([]color.RGBA, 5), src)))
		if fault.Msg != "index out of range [4] with width 4" || !strings.HasSuffix(fault.File, "helpers_test.go") {
			t.Errorf("got %v, want a fault in the kernel's own file", fault)
		}
	})
}

type point struct{ X, Y float32 }

//shoal:kernel
func sampleAll(t shoal.Thread, at []point, a gfx.Image[color.RGBA], b gfx.Image[color.NRGBA], c gfx.Image[color.Gray16], d gfx.Image[gfx.Color]) [4]gfx.Color {
	p := at[t.X]
	return [4]gfx.Color{a.Sample(p.X, p.Y), b.Sample(p.X, p.Y), c.Sample(p.X, p.Y), d.Sample(p.X, p.Y)}
}

// tent filters an image in float64, weighing every pixel by its distance from the point.
func tent(img image.Image, p point) (sum [4]float64) {
	size := img.Bounds().Size()
	x, y := min(max(float64(p.X), 0.5), float64(size.X)-0.5), min(max(float64(p.Y), 0.5), float64(size.Y)-0.5)
	for i, c := range pixelsOf[color.RGBA64](img) {
		weight := max(1-math.Abs(float64(i%size.X)+0.5-x), 0) * max(1-math.Abs(float64(i/size.X)+0.5-y), 0)
		for channel, v := range []uint16{c.R, c.G, c.B, c.A} {
			sum[channel] += weight * float64(v) / 0xffff
		}
	}
	return sum
}

func TestSample(t *testing.T) {
	bounds, r, far := image.Rect(3, -2, 10, 3), rand.New(rand.NewPCG(4, 5)), float32(1e30)
	images := []image.Image{scribble(image.NewRGBA(bounds)), scribble(image.NewNRGBA(bounds)), scribble(image.NewGray16(bounds)), scribble(image.NewRGBA64(bounds))}
	points := []point{{0, 0}, {7, 5}, {2.5, 1.5}, {6.5, 4.5}, {far, -far}, {-far, far}}
	for range 60 {
		points = append(points, point{r.Float32()*9 - 1, r.Float32()*7 - 1})
	}
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		got := make([][4]gfx.Color, len(points))
		ok(t, dev.Run(ctx, shoal.Grid(len(points)), sampleAllCall(got, points, must(gfx.From[color.RGBA](images[0])),
			must(gfx.From[color.NRGBA](images[1])), must(gfx.From[color.Gray16](images[2])), must(gfx.From[gfx.Color](images[3])))))
		for i, p := range points {
			for kind, c := range got[i] {
				want := tent(images[kind], p)
				for channel, v := range []float32{c.R, c.G, c.B, c.A} {
					if !(math.Abs(float64(v)-want[channel]) < 2e-6) {
						t.Fatalf("image %d at %v: got %v, want %v", kind, p, c, want)
					}
				}
			}
		}
	})
}

//shoal:kernel
func extremes(t shoal.Thread, src gfx.Image[gfx.Color], at []point) (gfx.Color, color.RGBA) {
	p := at[t.X]
	return src.Sample(p.X, p.Y), gfx.Color{R: p.X, G: p.Y, B: 0.25, A: p.Y}.RGBA8()
}

func TestBrightColoursAndWildNumbers(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	src := must(gfx.Of[gfx.Color]([]gfx.Color{{R: -4, A: 1}, {R: 100, A: 3}}, 2, 1))
	for _, name := range conformance.DeviceNames() {
		dev := open(t, shoal.Use(name))
		if !dev.Info().IEEEFloats {
			dev = open(t, shoal.Use(name), shoal.Exact())
		}
		sampled, rounded := make([]gfx.Color, 4), make([]color.RGBA, 4)
		ok(t, dev.Run(ctx, shoal.Grid(4), extremesCall(sampled, rounded, src, []point{{1, 0.5}, {nan, 2}, {inf, nan}, {-inf, inf}})))
		same(t, name, sampled, []gfx.Color{{R: 48, A: 2}, {R: -4, A: 1}, {R: 100, A: 3}, {R: -4, A: 1}})
		same(t, name, rounded, []color.RGBA{{128, 128, 64, 128}, {0, 255, 64, 255}, {}, {0, 255, 64, 255}})
	}
}

func TestColoursSurviveTheRoundTrip(t *testing.T) {
	for v := range 1 << 16 {
		wide := color.RGBA64{uint16(v), uint16(v / 2), 0, uint16(v)}
		if got := color.RGBA64Model.Convert(gfx.ColorOf(wide)); got != wide {
			t.Fatalf("%v came back as %v", wide, got)
		}
		narrow := color.RGBA{uint8(min(v>>8, v&0xff)), 0, uint8(v), uint8(v)}
		if c := gfx.ColorOf(narrow); c.RGBA8() != narrow || c.RGBA64() != color.RGBA64Model.Convert(narrow) {
			t.Fatalf("%v came back as %v and %v", narrow, c.RGBA8(), c.RGBA64())
		}
	}
	white := gfx.Color{R: 1, G: 1, B: 1, A: 1}
	same(t, "white", []gfx.Color{gfx.ColorOf(color.RGBA{255, 255, 255, 255}), gfx.ColorOf(color.White)}, []gfx.Color{white, white})
}

func TestArithmetic(t *testing.T) {
	c, d := gfx.Color{R: 1, G: 2, B: 3, A: 4}, gfx.Color{R: 5, G: 10, B: 7, A: 0}
	same(t, "sum, difference, product and mix", []gfx.Color{c.Add(d), c.Sub(d), c.Mul(d), c.Mix(d, 0.25)},
		[]gfx.Color{{R: 6, G: 12, B: 10, A: 4}, {R: -4, G: -8, B: -4, A: 4}, {R: 5, G: 20, B: 21}, {R: 2, G: 4, B: 4, A: 3}})
	p := color.RGBA{200, 30, 90, 255}
	if got, want := gfx.ColorOf(p).Luma(), gfx.ColorOf(modelOf[color.Gray16]()(p)).R; max(got-want, want-got) > 1e-4 {
		t.Errorf("the luma is %v, want %v", got, want)
	}
}

//shoal:kernel
func contactSheet(t shoal.Thread, list gfx.List[color.RGBA]) color.RGBA {
	if m := list.Image(t.Z); t.X < m.Width() && t.Y < m.Height() {
		return m.At(t.X, t.Y)
	}
	return color.RGBA{A: uint8(list.Len())}
}

//shoal:kernel
func lastOf(t shoal.Thread, list gfx.List[color.RGBA]) color.RGBA {
	return list.Image(list.Len()-1).At(t.X, t.Y)
}

func TestLists(t *testing.T) {
	images := []image.Image{noise(13, 1), noise(0, 0), noise(1, 7)}
	for _, img := range zoo() {
		images = append(images, img)
	}
	var want []color.RGBA
	for _, img := range images {
		for i := range 13 * 7 {
			c := color.RGBA{A: uint8(len(images))}
			if p := img.Bounds().Min.Add(image.Pt(i%13, i/13)); p.In(img.Bounds()) {
				c = modelOf[color.RGBA]()(img.At(p.X, p.Y))
			}
			want = append(want, c)
		}
	}
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		for _, list := range []gfx.List[color.RGBA]{must(gfx.NewList[color.RGBA](images...)), must(gfx.UploadList[color.RGBA](dev, images...))} {
			got := make([]color.RGBA, len(want))
			ok(t, dev.Run(ctx, shoal.Grid(13, 7, list.Len()), contactSheetCall(got, list)))
			same(t, "the list", got, want)
			last := images[len(images)-1]
			got = make([]color.RGBA, last.Bounds().Dx()*last.Bounds().Dy())
			ok(t, dev.Run(ctx, shoal.Grid(last.Bounds().Dx(), last.Bounds().Dy()), lastOfCall(got, list)))
			same(t, "its last image", got, pixelsOf[color.RGBA](last))
			ok(t, list.Close())
		}
		none := must(gfx.UploadList[color.RGBA](dev))
		defer none.Close()
		wantFault(t, dev.Run(ctx, shoal.Grid(1), contactSheetCall(make([]color.RGBA, 1), none)))
	})
}

//shoal:kernel
func reshaped(t shoal.Thread, row shoal.View2D[int32], width, height int) int32 {
	return row.Reshape(width, height).At(t.X, t.Y)
}

func TestReshapeStaysInsideItsRow(t *testing.T) {
	row := must(shoal.NewStridedView2D[int32]([]int32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13}, 7, 1, 2, 0))
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		got := make([]int32, 6)
		ok(t, dev.Run(ctx, shoal.Grid(3, 2), reshapedCall(got, row, 3, 2)))
		same(t, "reshaped", got, []int32{0, 2, 4, 6, 8, 10})
		for _, size := range [][2]int{{4, 2}, {-3, -2}, {math.MaxInt/2 + 1, 4}} {
			wantFault(t, dev.Run(ctx, shoal.Grid(3, 2), reshapedCall(got, row, size[0], size[1])))
		}
	})
}
