package gfx_test

import (
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"math/rand/v2"
	"testing"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/gfx"
	"github.com/shoal/shoal/internal/conformance"
)

var ctx = context.Background()

func open(t testing.TB, opts ...shoal.Option) *shoal.Device {
	t.Helper()
	dev, err := shoal.Open(append(opts, shoal.CacheDir(""))...)
	ok(t, err)
	t.Cleanup(func() {
		if n := dev.Stats().LiveBuffers; n != 0 && !t.Failed() {
			t.Errorf("%d buffers are left", n)
		}
		ok(t, dev.Close())
	})
	return dev
}

func onEveryDevice(t *testing.T, test func(*testing.T, *shoal.Device), opts ...shoal.Option) {
	for _, name := range conformance.DeviceNames() {
		t.Run(name, func(t *testing.T) { test(t, open(t, append(opts, shoal.Use(name))...)) })
	}
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func errOf[T any](_ T, err error) error { return err }

func wantErr(t *testing.T, what string, err, kind error) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Errorf("%s: got error %v, want %v", what, err, kind)
	}
}

func wantFault(t *testing.T, err error) *shoal.Fault {
	t.Helper()
	fault, isFault := errors.AsType[*shoal.Fault](err)
	if !isFault {
		t.Fatalf("got error %v, want a fault", err)
	}
	return fault
}

// modelOf returns the function that gives the P of a colour, by way of package color.
func modelOf[P gfx.Pixel]() func(color.Color) P {
	for _, model := range []color.Model{color.RGBAModel, color.NRGBAModel, color.RGBA64Model, color.NRGBA64Model, color.GrayModel, color.Gray16Model} {
		if _, is := model.Convert(color.Black).(P); is {
			return func(c color.Color) P { return model.Convert(c).(P) }
		}
	}
	return func(c color.Color) P { return any(gfx.ColorOf(color.RGBA64Model.Convert(c).(color.RGBA64))).(P) }
}

// pixelsOf lists an image's pixels, row after row.
func pixelsOf[P gfx.Pixel](img image.Image) (pixels []P) {
	bounds, convert := img.Bounds(), modelOf[P]()
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		for x := bounds.Min.X; x < bounds.Max.X; x++ {
			pixels = append(pixels, convert(img.At(x, y)))
		}
	}
	return pixels
}

func same[P comparable](t testing.TB, what string, got, want []P) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: got %d elements, want %d", what, len(got), len(want))
	}
	for i := range got {
		if got[i] != want[i] {
			t.Fatalf("%s: element %d of %d is %v, want %v", what, i, len(got), got[i], want[i])
		}
	}
}

func samePicture(t testing.TB, what string, got, want image.Image) {
	t.Helper()
	if got.Bounds().Size() != want.Bounds().Size() {
		t.Fatalf("%s: got an image of %v, want %v", what, got.Bounds(), want.Bounds())
	}
	same(t, what, pixelsOf[color.NRGBA64](got), pixelsOf[color.NRGBA64](want))
}

func randomColor(r *rand.Rand) color.NRGBA64 {
	bits := r.Uint64()
	alphas := []uint16{0, 0xffff, uint16(bits >> 48), uint16(bits >> 48)}
	return color.NRGBA64{uint16(bits), uint16(bits >> 16), uint16(bits >> 32), alphas[r.IntN(len(alphas))]}
}

// scribble sets every pixel at random.
func scribble[I draw.Image](img I) I {
	r, bounds := rand.New(rand.NewPCG(1, uint64(img.Bounds().Dx()))), img.Bounds()
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		for x := bounds.Min.X; x < bounds.Max.X; x++ {
			img.Set(x, y, randomColor(r))
		}
	}
	return img
}

func noise(width, height int) *image.RGBA {
	return scribble(image.NewRGBA(image.Rect(0, 0, width, height)))
}

func randomize(planes ...[]byte) {
	source := rand.NewChaCha8([32]byte{})
	for _, plane := range planes {
		source.Read(plane)
	}
}

func randomYCbCr(bounds image.Rectangle, ratio image.YCbCrSubsampleRatio) *image.YCbCr {
	img := image.NewYCbCr(bounds, ratio)
	// Left of zero and above it, NewYCbCr makes too few samples for the last pixels.
	img.Cb, img.Cr = make([]byte, len(img.Y)), make([]byte, len(img.Y))
	randomize(img.Y, img.Cb, img.Cr)
	return img
}

// A plain image has only the methods that it must.
type plain struct{ draw.Image }

// canvases returns an image of each kind that can be set.
func canvases(bounds image.Rectangle) map[string]draw.Image {
	r, palette := rand.New(rand.NewPCG(2, 3)), color.Palette{color.NRGBA{9, 99, 199, 3}}
	for range 40 {
		palette = append(palette, randomColor(r))
	}
	stride := 4*bounds.Dx() + 3
	return map[string]draw.Image{
		"RGBA": image.NewRGBA(bounds), "NRGBA": image.NewNRGBA(bounds), "RGBA64": image.NewRGBA64(bounds), "NRGBA64": image.NewNRGBA64(bounds),
		"Gray": image.NewGray(bounds), "Gray16": image.NewGray16(bounds), "Alpha": image.NewAlpha(bounds), "Alpha16": image.NewAlpha16(bounds),
		"CMYK": image.NewCMYK(bounds), "Paletted": image.NewPaletted(bounds, palette), "plain": plain{image.NewNRGBA(bounds)},
		"odd stride": &image.RGBA{Pix: make([]byte, 1+stride*bounds.Dy())[1:], Stride: stride, Rect: bounds},
	}
}

func subImage(img image.Image, part image.Rectangle) image.Image {
	if p, ok := img.(plain); ok {
		return plain{subImage(p.Image, part).(draw.Image)}
	}
	return img.(interface {
		SubImage(image.Rectangle) image.Image
	}).SubImage(part)
}

// zoo returns random images of every kind: whole, in part, and on both sides of the origin.
func zoo() map[string]image.Image {
	all := map[string]image.Image{}
	for _, bounds := range []image.Rectangle{image.Rect(0, 0, 13, 7), image.Rect(-5, -3, 8, 4)} {
		kinds := map[string]image.Image{}
		for name, img := range canvases(bounds) {
			kinds[name] = scribble(img)
		}
		for ratio := range image.YCbCrSubsampleRatio410 + 1 {
			kinds[ratio.String()] = randomYCbCr(bounds, ratio)
		}
		translucent := &image.NYCbCrA{YCbCr: *randomYCbCr(bounds, image.YCbCrSubsampleRatio420), A: noise(13, 7).Pix, AStride: 13}
		opaque := image.NewNRGBA64(bounds)
		draw.Draw(opaque, bounds, &translucent.YCbCr, bounds.Min, draw.Src)
		kinds["NYCbCrA"], kinds["opaque"] = translucent, opaque
		for name, img := range kinds {
			all[fmt.Sprint(name, bounds)] = img
			all[fmt.Sprint(name, bounds, " in part")] = subImage(img, bounds.Inset(1))
		}
	}
	return all
}

//shoal:kernel
func read[P gfx.Pixel](t shoal.Thread, src gfx.Image[P]) P { return src.At(t.X, t.Y) }

//shoal:kernel
func mirror(t shoal.Thread, src gfx.Image[color.RGBA]) color.RGBA {
	return src.At(src.Width()-1-t.X, t.Y)
}

func mirrored(src image.Image) *image.RGBA {
	bounds := src.Bounds()
	dst := image.NewRGBA(image.Rectangle{Max: bounds.Size()})
	for y := range bounds.Dy() {
		for x := range bounds.Dx() {
			dst.Set(x, y, src.At(bounds.Max.X-1-x, bounds.Min.Y+y))
		}
	}
	return dst
}
