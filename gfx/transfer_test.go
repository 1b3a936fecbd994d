package gfx_test

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"testing"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/gfx"
)

func testSources[P gfx.Pixel](t *testing.T, dev *shoal.Device) {
	for name, img := range zoo() {
		name, want := fmt.Sprintf("%s as %T", name, *new(P)), pixelsOf[P](img)
		resident := must(gfx.Upload[P](dev, img))
		for _, src := range []gfx.Image[P]{must(gfx.From[P](img)), resident} {
			got := make([]P, len(want))
			ok(t, dev.Run(ctx, src.Size(), readCall[P](got, src)))
			same(t, name, got, want)
		}
		same(t, name+", downloaded", pixelsOf[P](must(resident.Download())), want)
		resident.Close()
	}
}

func TestKernelsSeeGosColours(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		testSources[color.RGBA](t, dev)
		testSources[color.NRGBA](t, dev)
		testSources[color.RGBA64](t, dev)
		testSources[color.NRGBA64](t, dev)
		testSources[color.Gray](t, dev)
		testSources[color.Gray16](t, dev)
		testSources[gfx.Color](t, dev)
	})
}

func testDestinations[P gfx.Pixel](t *testing.T, dev *shoal.Device) {
	whole := image.Rect(-5, -3, 8, 4)
	for _, part := range []image.Rectangle{whole, whole.Inset(1), image.Rect(-5, 0, 8, 2)} {
		picture := scribble(image.NewNRGBA64(part))
		src, pixels := must(gfx.Upload[P](dev, picture)), pixelsOf[P](picture)
		rendered, read := canvases(whole), canvases(whole)
		for name, want := range canvases(whole) {
			name, rendered, read := fmt.Sprintf("%T into %s%v", *new(P), name, part), scribble(rendered[name]), scribble(read[name])
			scribble(want)
			for i, p := range pixels {
				want.Set(part.Min.X+i%part.Dx(), part.Min.Y+i/part.Dx(), p)
			}
			ok(t, gfx.Render(ctx, dev, subImage(rendered, part).(draw.Image), func(out []P) shoal.Call { return readCall[P](out, src) }))
			samePicture(t, "rendering "+name, rendered, want)
			ok(t, src.Read(subImage(read, part).(draw.Image)))
			samePicture(t, "reading "+name, read, want)
		}
		src.Close()
	}
}

func TestResultsAreStoredAsSetWould(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		testDestinations[color.RGBA](t, dev)
		testDestinations[color.NRGBA](t, dev)
		testDestinations[color.RGBA64](t, dev)
		testDestinations[color.NRGBA64](t, dev)
		testDestinations[color.Gray](t, dev)
		testDestinations[color.Gray16](t, dev)
		testDestinations[gfx.Color](t, dev)
	})
}

func TestPhotographsAreDecodedOnTheDevice(t *testing.T) {
	defer gfx.DecodeFewPixelsOnDevice()()
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		for ratio := range image.YCbCrSubsampleRatio410 + 1 {
			for corner := range 4 {
				img := randomYCbCr(image.Rect(0, 1, 41, 12), ratio).SubImage(image.Rect(corner, 1+corner, 39, 12))
				launches := dev.Stats().Launches
				m := must(gfx.Upload[color.RGBA](dev, img))
				same(t, fmt.Sprint(ratio, img.Bounds()), must(m.Buffer().Download()), pixelsOf[color.RGBA](img))
				if n := dev.Stats().Launches - launches; n != 1 {
					t.Errorf("%v%v took %d launches, want 1", ratio, img.Bounds(), n)
				}
				m.Close()
			}
		}
		for _, origin := range []int{-7, 0} { // these are left to the host
			img := randomYCbCr(image.Rect(origin, origin, 9, 9), image.YCbCrSubsampleRatio410)
			access := map[int]shoal.Access{0: shoal.ReadOnly}[origin]
			m := must(gfx.Upload[color.RGBA](dev, img, shoal.KernelAccess(access)))
			same(t, fmt.Sprint(access, img.Rect), must(m.Buffer().Download()), pixelsOf[color.RGBA](img))
			m.Close()
		}
	})
}

func TestFromSharesWhatItCan(t *testing.T) {
	img := noise(9, 5)
	m := must(gfx.From[color.RGBA](img.SubImage(image.Rect(2, 1, 6, 4))))
	m.Set(1, 2, color.RGBA{1, 2, 3, 4})
	if got := img.RGBAAt(3, 3); got != (color.RGBA{1, 2, 3, 4}) || m.Buffer() != nil {
		t.Errorf("the image has %v, and the buffer is %v", got, m.Buffer())
	}
	ok(t, m.Close())
}

func TestRenderInPlace(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		for _, img := range []draw.Image{noise(70, 5), noise(70, 5).SubImage(image.Rect(3, 1, 60, 4)).(draw.Image)} {
			want, src := mirrored(img), must(gfx.From[color.RGBA](img))
			ok(t, gfx.Render(ctx, dev, img, func(out []color.RGBA) shoal.Call { return mirrorCall(out, src) }))
			samePicture(t, "mirrored in place", img, want)
		}
	})
}

func TestPartsAreWrittenAndRead(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		for _, part := range []image.Rectangle{image.Rect(2, 1, 7, 4), image.Rect(0, 2, 9, 4), image.Rect(4, 0, 5, 5), image.Rect(3, 3, 3, 3)} {
			images := []gfx.Image[color.RGBA]{must(gfx.From[color.RGBA](noise(9, 5)))}
			for _, access := range []shoal.Access{shoal.ReadWrite, shoal.ReadOnly, shoal.WriteOnly} { // which binds only kernels
				images = append(images, must(gfx.Upload[color.RGBA](dev, noise(9, 5), shoal.KernelAccess(access))))
			}
			for _, m := range images {
				want, patch := noise(9, 5), noise(20, 20).SubImage(part.Add(image.Pt(5, 5)))
				sub := m.Sub(part.Min.X, part.Min.Y, part.Dx(), part.Dy())
				draw.Draw(want, part, patch, patch.Bounds().Min, draw.Src)
				ok(t, sub.Write(patch))
				samePicture(t, fmt.Sprint("the whole around ", part), must(m.Download()), want)
				samePicture(t, fmt.Sprint("the part ", part), must(sub.Download()), patch)
				if b := sub.Buffer(); b != nil {
					same(t, fmt.Sprint("the buffer of ", part), must(b.Download()), pixelsOf[color.RGBA](patch))
				} else if m.Buffer() != nil && part.Dx() == 9 {
					t.Errorf("whole rows have no buffer")
				}
				m.Close()
			}
		}
		img := noise(9, 5)
		backwards := gfx.Image[color.RGBA]{View2D: must(shoal.NewStridedView2D[color.RGBA](pixelsOf[color.RGBA](img), 9, 5, -1, 9))}
		samePicture(t, "a view that runs backwards", must(backwards.Download()), mirrored(img))
		hidden := must(shoal.Upload(dev, pixelsOf[color.RGBA](img), shoal.KernelAccess(shoal.WriteOnly)))
		defer hidden.Close()
		backwards.View2D = must(shoal.NewStridedView2D[color.RGBA](hidden, 9, 5, -1, 9))
		samePicture(t, "one that kernels cannot read", must(backwards.Download()), mirrored(img))
	})
}

func TestPipeline(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		frame, result := noise(33, 9), must(gfx.Make[color.RGBA](dev, 33, 9))
		defer result.Close()
		p := must(dev.Record(func(r *shoal.Recorder) {
			between := gfx.Temp[color.RGBA](r, 33, 9)
			r.Launch(between.Size(), mirrorCall(between.Buffer(), must(gfx.From[color.RGBA](frame))))
			r.Launch(result.Size(), blurCall(result.Buffer(), between))
		}))
		defer p.Close()
		for range 3 { // each run sees the frame as it is then
			ok(t, p.Run(ctx))
			want := image.NewRGBA(frame.Rect)
			blurLoop(want, mirrored(frame))
			samePicture(t, "mirrored and blurred", must(result.Download()), want)
			copy(frame.Pix, want.Pix)
		}
		wantErr(t, "a negative size", errOf(dev.Record(func(r *shoal.Recorder) { gfx.Temp[color.RGBA](r, -1, -1) })), shoal.ErrRange)
	})
}

func TestWriteFromItself(t *testing.T) {
	img, want := noise(9, 5), noise(9, 5)
	draw.Draw(want, image.Rect(1, 1, 9, 5), noise(9, 5), image.Point{}, draw.Src)
	ok(t, must(gfx.From[color.RGBA](img)).Sub(1, 1, 8, 4).Write(img.SubImage(image.Rect(0, 0, 8, 4))))
	samePicture(t, "moved by a pixel", img, want)
}

func TestBadImages(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		for name, img := range map[string]image.Image{"nil": nil, "endless": image.White} {
			wantErr(t, "From "+name, errOf(gfx.From[color.RGBA](img)), shoal.ErrRange)
			wantErr(t, "Upload "+name, errOf(gfx.Upload[color.Gray](dev, img)), shoal.ErrRange)
			wantErr(t, "a list with "+name, errOf(gfx.UploadList[color.Gray](dev, noise(1, 1), img)), shoal.ErrRange)
		}
		wantErr(t, "a negative size", errOf(gfx.Make[color.RGBA](dev, -2, -2)), shoal.ErrRange)
		wantErr(t, "too few pixels", errOf(gfx.Of[color.RGBA](make([]color.RGBA, 5), 2, 3)), shoal.ErrRange)
		wantErr(t, "rendering to nil", gfx.Render(ctx, dev, nil, func(out []color.RGBA) shoal.Call { return shoal.Call{} }), shoal.ErrRange)

		m := must(gfx.Make[color.RGBA](dev, 3, 2, shoal.NoReadback()))
		wantErr(t, "writing another size", m.Write(noise(2, 3)), shoal.ErrRange)
		wantErr(t, "reading another size", m.Read(noise(2, 3)), shoal.ErrRange)
		wantErr(t, "no readback", errOf(m.Download()), shoal.ErrAccess)
		wantErr(t, "no readback of a part", errOf(m.Sub(0, 0, 2, 2).Download()), shoal.ErrAccess)
		m.Close()
		wantErr(t, "writing when closed", m.Write(noise(3, 2)), shoal.ErrClosed)
		wantErr(t, "launching when closed", dev.Run(ctx, m.Size(), mirrorCall(make([]color.RGBA, 6), m)), shoal.ErrClosed)

		empty := must(gfx.Upload[color.RGBA](dev, image.NewGray(image.Rect(4, 4, 4, 9))))
		defer empty.Close()
		ok(t, gfx.Render(ctx, dev, must(empty.Download()), func(out []color.RGBA) shoal.Call { return mirrorCall(out, empty) }))
	})
}
