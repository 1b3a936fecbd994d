package main

import (
	"bytes"
	"image"
	"image/color"
	"image/gif"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/examples/internal/pictest"
	"github.com/shoal/shoal/gfx"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// halves returns a red half, and a blue one that fades out downwards.
func halves(width, height int) *image.NRGBA {
	m := image.NewNRGBA(image.Rect(0, 0, width, height))
	for i := range width * height {
		c := color.NRGBA{R: 200, A: 255}
		if i%width > width/2 {
			c = color.NRGBA{B: 250, A: uint8(255 - i/width*8)}
		}
		m.Set(i%width, i/width, c)
	}
	return m
}

func TestEffectsArePlainGos(t *testing.T) {
	photo := halves(31, 17)
	src, err := gfx.From[color.RGBA](photo)
	check(t, err)
	kernels := map[string]func(shoal.Thread, gfx.Image[color.RGBA]) color.RGBA{"blur": blur, "sharpen": sharpen, "edges": edges, "swirl": swirl}
	pictest.OnEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		for name, e := range effects {
			result, err := apply(dev, e, photo)
			check(t, err)
			if unlike := pictest.Unlike(result, 1, func(t shoal.Thread) color.RGBA { return kernels[name](t, src) }); unlike > 0 {
				t.Errorf("%s: %.0f%% of the pixels differ from plain Go's", name, 100*unlike)
			}
		}
	})
}

func TestFiles(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "my photos é")
	check(t, os.Mkdir(dir, 0o777))
	writers := map[string]func(io.Writer, image.Image) error{
		"a.png": png.Encode, "b c.JPG": encodeJPEG, "jpeg inside.png": encodeJPEG,
		"d.gif": func(w io.Writer, m image.Image) error { return gif.Encode(w, m, nil) },
	}
	for name, write := range writers {
		for _, size := range []image.Point{{1, 1}, {61, 17}} {
			var file bytes.Buffer
			check(t, write(&file, halves(size.X, size.Y)))
			from, to := filepath.Join(dir, name), filepath.Join(dir, "the result.PNG")
			check(t, os.WriteFile(from, file.Bytes(), 0o666))
			check(t, run("edges", from, to))
			result, err := load(to)
			check(t, err)
			brightness := func(x int) uint8 { return color.GrayModel.Convert(result.At(x, 0)).(color.Gray).Y }
			if result.Bounds().Size() != size || brightness(0) > 60 || size.X > 1 && brightness(size.X/2) < 80 {
				t.Errorf("%s: got %v, with %d at the side and %d at the edge in the middle", name, result.Bounds(), brightness(0), brightness(size.X/2))
			}
		}
	}
}

func TestBadInputLosesNothing(t *testing.T) {
	var file bytes.Buffer
	check(t, png.Encode(&file, halves(9, 9)))
	t.Chdir(t.TempDir())
	for name, data := range map[string][]byte{
		"good.png": file.Bytes(), "cut.png": file.Bytes()[:50], "empty.png": nil, "out.png": []byte("precious"),
		"huge.gif": []byte("GIF89a\xff\xff\xff\xff\x00\x00\x00"),
	} {
		check(t, os.WriteFile(name, data, 0o666))
	}
	for _, c := range [][4]string{
		{"melt", "good.png", "out.png", "no effect"}, {"blur", "good.png", "out.bmp", "must end in"}, {"blur", "none.png", "out.png", "none.png"},
		{"blur", "cut.png", "out.png", "cut.png"}, {"blur", "empty.png", "out.png", "unknown format"}, {"blur", "huge.gif", "out.png", "more than"},
	} {
		if err := run(c[0], c[1], c[2]); err == nil || !strings.Contains(err.Error(), c[3]) {
			t.Errorf("%v: got %v", c, err)
		}
	}
	if data, _ := os.ReadFile("out.png"); string(data) != "precious" {
		t.Errorf("a failed run left %q in its result", data)
	}
}
