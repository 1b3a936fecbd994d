package gfx

import (
	"errors"
	"fmt"
	"image"

	"github.com/shoal/shoal"
)

// An Image is a rectangle of pixels that a kernel can take as a parameter. Its top
// left pixel is (0, 0), whatever the bounds of the image that it came from.
//
// It is a view: a small value that refers to pixels in the host's memory or in a
// buffer. At, Set, Width, Height and Size are the view's, so a pixel outside the
// image is a fault. Those, Clamped, Sample and Sub work in kernels, and on the host
// for an image that is there.
type Image[P Pixel] struct {
	shoal.View2D[P] // generated files hold this layout, so it never changes
}

// Clamped returns the pixel of the image that is nearest to (x, y).
func (m Image[P]) Clamped(x, y int) P {
	return m.At(min(max(x, 0), m.Width()-1), min(max(y, 0), m.Height()-1))
}

// Sample returns the colour at a point, interpolated bilinearly between the centres
// of the four nearest pixels. Pixel (x, y) has its centre at (x+0.5, y+0.5), so the
// image reaches from (0, 0) to (Width, Height). Beyond that, its edges go on.
func (m Image[P]) Sample(x, y float32) Color {
	left, right, across := between(x, m.Width())
	top, bottom, down := between(y, m.Height())
	upper := ColorOf(m.At(left, top)).Mix(ColorOf(m.At(right, top)), across)
	lower := ColorOf(m.At(left, bottom)).Mix(ColorOf(m.At(right, bottom)), across)
	return upper.Mix(lower, down)
}

// between returns the two of size pixels whose centres lie on either side of v, and how
// far v is past the first.
func between(v float32, size int) (first, second int, fraction float32) {
	last := min(size, maxPixels) - 1
	v = clamp(v-0.5, float32(int32(last)))
	whole := int32(v)
	first = min(max(int(whole), 0), last) // which proves the checks, and mends the rounding of last
	return first, min(first+1, last), v - float32(whole)
}

// Sub returns the part of m that starts at (x, y) and has the given size. It shares
// m's pixels, and has edges of its own.
func (m Image[P]) Sub(x, y, width, height int) Image[P] {
	return Image[P]{m.View2D.Sub(x, y, width, height)}
}

// A List is images of any sizes, which a kernel can take as one parameter.
type List[P Pixel] struct {
	// Generated files hold this layout, so it never changes.
	pixels shoal.View2D[P] // one row: each image after the last
	places shoal.View2D[place]
}

type place struct{ start, width, height int32 }

// Len returns the number of images. It works in kernels.
func (l List[P]) Len() int { return l.places.Width() }

// Image returns the i'th image. It works in kernels, and on the host for a list that
// is there.
func (l List[P]) Image(i int) Image[P] {
	p := l.places.At(i, 0)
	width, height := int(p.width), int(p.height)
	return Image[P]{l.pixels.Sub(int(p.start), 0, width*height, 1).Reshape(width, height)}
}

// NewList returns a list in the host's memory of copies of the images, converted as
// by [From].
func NewList[P Pixel](images ...image.Image) (List[P], error) {
	places, total, err := layOut(images)
	if err != nil {
		return List[P]{}, err
	}
	l, err := listOf[P](make([]P, total), total, places, len(places))
	return l, errors.Join(err, l.fill(images, places))
}

// UploadList is [NewList] for a list in the device's memory.
func UploadList[P Pixel](dev *shoal.Device, images ...image.Image) (l List[P], err error) {
	places, total, err := layOut(images)
	if err != nil {
		return l, err
	}
	table, err := shoal.Upload(dev, places)
	if err != nil {
		return l, err
	}
	pixels, err := shoal.Make[P](dev, total)
	if err == nil {
		l, err = listOf[P](pixels, total, table, len(places))
	}
	if err == nil {
		err = l.fill(images, places)
	}
	if err != nil {
		return List[P]{}, errors.Join(err, table.Close(), pixels.Close())
	}
	return l, nil
}

func layOut(images []image.Image) (places []place, total int, err error) {
	for i, img := range images {
		width, height, err := sizeOf(img)
		if err != nil {
			return nil, 0, fmt.Errorf("%w (image %d of the list)", err, i)
		}
		places = append(places, place{int32(total), int32(width), int32(height)})
		if total += width * height; total > maxPixels {
			return nil, 0, failf(shoal.ErrRange, "a list may have %d pixels in all", maxPixels)
		}
	}
	return places, total, nil
}

func listOf[P Pixel, M shoal.Mem[P], T shoal.Mem[place]](pixels M, total int, places T, count int) (List[P], error) {
	row, err := shoal.NewView2D[P](pixels, total, 1)
	table, tableErr := shoal.NewView2D[place](places, count, 1)
	return List[P]{row, table}, errors.Join(err, tableErr)
}

func (l List[P]) fill(images []image.Image, places []place) error {
	l.places, _ = shoal.NewView2D[place](places, len(places), 1) // the host cannot index the device's
	for i, img := range images {
		if err := l.Image(i).Write(img); err != nil {
			return fmt.Errorf("%w (image %d of the list)", err, i)
		}
	}
	return nil
}

// Close frees a list that is on a device, as [shoal.Buffer.Close] does.
func (l List[P]) Close() error {
	return errors.Join(storageOf(l.pixels).buffer.Close(), storageOf(l.places).buffer.Close())
}
