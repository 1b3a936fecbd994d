package gfx_test

import (
	"image"
	"image/color"
	"image/draw"
	"testing"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/gfx"
)

//shoal:kernel
func invert(t shoal.Thread, src gfx.Image[color.RGBA]) color.RGBA {
	c := src.At(t.X, t.Y)
	return color.RGBA{c.A - c.R, c.A - c.G, c.A - c.B, c.A}
}

//shoal:kernel
func blur(t shoal.Thread, src gfx.Image[color.RGBA]) color.RGBA {
	var sum gfx.Color
	for dy := -1; dy <= 1; dy++ {
		for dx := -1; dx <= 1; dx++ {
			sum = sum.Add(gfx.ColorOf(src.Clamped(t.X+dx, t.Y+dy)))
		}
	}
	return sum.Scale(1.0 / 9).RGBA8()
}

//shoal:kernel
func zoom(t shoal.Thread, src gfx.Image[color.RGBA]) color.RGBA {
	return src.Sample(0.7*(float32(t.X)+0.5), 0.7*(float32(t.Y)+0.5)).RGBA8()
}

//shoal:kernel
func overlay(t shoal.Thread, list gfx.List[color.RGBA]) color.RGBA {
	var sum gfx.Color
	for i := range list.Len() {
		sum = sum.Add(gfx.ColorOf(list.Image(i).At(t.X, t.Y)))
	}
	return sum.Scale(1 / float32(list.Len())).RGBA8()
}

// The same filters as a Go programmer would write them for speed, on one core.

func invertLoop(dst, src *image.RGBA) {
	for i := 0; i < len(src.Pix); i += 4 {
		d, s := dst.Pix[i:i+4:i+4], src.Pix[i:i+4:i+4]
		d[0], d[1], d[2], d[3] = s[3]-s[0], s[3]-s[1], s[3]-s[2], s[3]
	}
}

func blurLoop(dst, src *image.RGBA) {
	width, height := src.Rect.Dx(), src.Rect.Dy()
	for y := range height {
		rows := [3][]byte{src.Pix[max(y-1, 0)*src.Stride:], src.Pix[y*src.Stride:], src.Pix[min(y+1, height-1)*src.Stride:]}
		for x := range width {
			var r, g, b, a uint32
			for _, row := range &rows {
				for _, at := range [3]int{4 * max(x-1, 0), 4 * x, 4 * min(x+1, width-1)} {
					s := row[at : at+4 : at+4]
					r, g, b, a = r+uint32(s[0]), g+uint32(s[1]), b+uint32(s[2]), a+uint32(s[3])
				}
			}
			d := dst.Pix[y*dst.Stride+4*x:][:4]
			d[0], d[1], d[2], d[3] = uint8((r+4)/9), uint8((g+4)/9), uint8((b+4)/9), uint8((a+4)/9)
		}
	}
}

func zoomLoop(dst, src *image.RGBA) {
	for y := range dst.Rect.Dy() {
		v := max(0.7*(float32(y)+0.5)-0.5, 0)
		upper, lower, down := src.Pix[int(v)*src.Stride:], src.Pix[(int(v)+1)*src.Stride:], v-float32(int(v))
		for x := range dst.Rect.Dx() {
			u := max(0.7*(float32(x)+0.5)-0.5, 0)
			above, below, across := upper[4*int(u):][:8], lower[4*int(u):][:8], u-float32(int(u))
			for c := range dst.Pix[y*dst.Stride+4*x:][:4] {
				top := float32(above[c]) + (float32(above[c+4])-float32(above[c]))*across
				bottom := float32(below[c]) + (float32(below[c+4])-float32(below[c]))*across
				dst.Pix[y*dst.Stride+4*x+c] = uint8(top + (bottom-top)*down + 0.5)
			}
		}
	}
}

func overlayLoop(dst, src *image.RGBA) {
	layers := [][]byte{src.Pix, src.Pix, src.Pix}
	for i := range dst.Pix {
		sum := uint32(1)
		for _, layer := range layers {
			sum += uint32(layer[i])
		}
		dst.Pix[i] = uint8(sum / 3)
	}
}

type filter struct {
	name string
	loop func(dst, src *image.RGBA)
	call func(out []color.RGBA) shoal.Call
}

func filtersOf(img *image.RGBA) []filter {
	src, list := must(gfx.From[color.RGBA](img)), must(gfx.NewList[color.RGBA](img, img, img))
	return []filter{
		{"invert", invertLoop, func(out []color.RGBA) shoal.Call { return invertCall(out, src) }},
		{"blur", blurLoop, func(out []color.RGBA) shoal.Call { return blurCall(out, src) }},
		{"zoom", zoomLoop, func(out []color.RGBA) shoal.Call { return zoomCall(out, src) }},
		{"overlay", overlayLoop, func(out []color.RGBA) shoal.Call { return overlayCall(out, list) }},
	}
}

func TestFiltersAgreeWithLoops(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		img := noise(67, 9)
		if info := dev.Info(); info.GPU || info.Backend == "cpu" {
			img = noise(701, 403) // enough to be planned as a large launch is
		}
		for _, f := range filtersOf(img) {
			got, want := image.NewRGBA(img.Rect), image.NewRGBA(img.Rect)
			f.loop(want, img)
			ok(t, gfx.Render(ctx, dev, got, f.call))
			for i, v := range got.Pix {
				if d := int(v) - int(want.Pix[i]); d != 0 && (f.name != "zoom" || d*d > 1) {
					t.Fatalf("%s: byte %d is %d, want %d", f.name, i, v, want.Pix[i])
				}
			}
		}
	})
}

// BenchmarkFilter goes from one image.RGBA to another, so on a GPU it includes both transfers.
func BenchmarkFilter(b *testing.B) {
	dev := open(b)
	for _, size := range []image.Point{{127, 93}, {1920, 1080}, {4001, 2999}} {
		img, dst := noise(size.X, size.Y), image.NewRGBA(image.Rectangle{Max: size})
		for _, f := range filtersOf(img) {
			b.Run(f.name+size.String()+"/loop", func(b *testing.B) {
				for b.Loop() {
					f.loop(dst, img)
				}
			})
			b.Run(f.name+size.String()+"/"+dev.Info().Backend, func(b *testing.B) {
				ok(b, gfx.Render(ctx, dev, dst, f.call))
				for b.Loop() {
					ok(b, gfx.Render(ctx, dev, dst, f.call))
				}
			})
		}
	}
}

func BenchmarkPhotograph(b *testing.B) {
	dev, photo := open(b), randomYCbCr(image.Rect(0, 0, 4001, 2999), image.YCbCrSubsampleRatio420)
	b.Run("draw.Draw", func(b *testing.B) {
		dst := image.NewRGBA(photo.Rect)
		for b.Loop() {
			draw.Draw(dst, dst.Rect, photo, image.Point{}, draw.Src)
		}
	})
	b.Run(dev.Info().Backend, func(b *testing.B) {
		m := must(gfx.Upload[color.RGBA](dev, photo))
		defer m.Close()
		for b.Loop() {
			ok(b, m.Write(photo))
		}
	})
}
