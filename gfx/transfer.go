package gfx

import (
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"

	"github.com/shoal/shoal"
)

// maxPixels bounds an image or a list. Some images, such as [image.Uniform], have no end.
const maxPixels = 1 << 30

func failf(kind error, format string, args ...any) error {
	return fmt.Errorf("gfx: %w: %w", kind, fmt.Errorf(format, args...))
}

func checkSize(width, height int) error {
	if width < 0 || height < 0 || width > maxPixels || height > maxPixels/max(width, 1) {
		return failf(shoal.ErrRange, "an image of %d by %d: it may have from 0 to %d pixels", width, height, maxPixels)
	}
	return nil
}

func sizeOf(img image.Image) (width, height int, err error) {
	if img == nil {
		return 0, 0, failf(shoal.ErrRange, "a nil image")
	}
	if bounds := img.Bounds(); !bounds.Empty() {
		width, height = bounds.Dx(), bounds.Dy()
	}
	return width, height, checkSize(width, height)
}

// A foreign image has its pixels outside Go's memory.
type foreign interface {
	fetch() (image.Image, error)
	// writeTo is not ok if the pixels must be fetched for dst.
	writeTo(dst Image[color.RGBA]) (ok bool, err error)
}

// From returns img as an Image in the host's memory, which is transferred at each
// launch as a plain slice is. Each pixel is what P's [color.Model] makes of img.At.
//
// An [*image.RGBA], [*image.NRGBA] or [*image.Gray] whose pixels are of type P is
// not copied: the Image shares them. Any other is converted now.
func From[P Pixel](img image.Image) (Image[P], error) {
	width, height, err := sizeOf(img)
	if err != nil || width == 0 {
		return Image[P]{}, err
	}
	if far, ok := img.(foreign); ok {
		if img, err = far.fetch(); err != nil {
			return Image[P]{}, err
		}
	}
	pixels, stride := decode[P](img)
	view, err := shoal.NewStridedView2D[P](pixels, width, height, 1, stride)
	return Image[P]{view}, err
}

// Of returns an Image over a plain slice or a buffer that holds height rows of width
// pixels, top row first. It copies nothing.
func Of[P Pixel, M shoal.Mem[P]](pixels M, width, height int) (Image[P], error) {
	view, err := shoal.NewView2D[P](pixels, width, height)
	return Image[P]{view}, err
}

// Make returns an Image of zeroed pixels in the device's memory.
func Make[P Pixel](dev *shoal.Device, width, height int, opts ...shoal.BufferOption) (Image[P], error) {
	if err := checkSize(width, height); err != nil {
		return Image[P]{}, err
	}
	pixels, err := shoal.Make[P](dev, width*height, opts...)
	if err != nil {
		return Image[P]{}, err
	}
	return Of[P](pixels, width, height)
}

// Temp returns an Image over a [shoal.Temp]: it is private to the pipeline, so fusion
// may see to it that it never exists. If it cannot be made, Record says why.
func Temp[P Pixel](r *shoal.Recorder, width, height int) Image[P] {
	if err := checkSize(width, height); err != nil {
		shoal.LaunchError(r, err)
		return Image[P]{}
	}
	m, _ := Of[P](shoal.Temp[P](r, width*height), width, height) // it fails only if Temp has
	return m
}

// Upload returns a copy of img in the device's memory, converted as by [From].
func Upload[P Pixel](dev *shoal.Device, img image.Image, opts ...shoal.BufferOption) (Image[P], error) {
	width, height, err := sizeOf(img)
	if err != nil {
		return Image[P]{}, err
	}
	m, err := Make[P](dev, width, height, opts...)
	if err == nil {
		err = m.Write(img)
	}
	if err != nil {
		return Image[P]{}, errors.Join(err, m.Close())
	}
	return m, nil
}

// A Runner is a [shoal.Device] or a [shoal.Queue].
type Runner interface {
	Run(ctx context.Context, grid shoal.Dim, c shoal.Call) error
}

// Render runs a kernel with a thread for each pixel of dst, and stores its results
// there as dst.Set would. call returns the kernel's call, given its destination.
//
// The kernel writes straight into dst if [From] would share dst's pixels and its rows
// have no gaps between them. It may read the same image.
func Render[P Pixel](ctx context.Context, r Runner, dst draw.Image, call func(out []P) shoal.Call) error {
	return fill(dst, func(out []P) error {
		width, height, _ := sizeOf(dst) // fill has checked it
		return r.Run(ctx, shoal.Grid(width, height), call(out))
	})
}

// A storage is where a view's elements are.
type storage[T any] struct {
	host   []T // or else
	buffer *shoal.Buffer[T]

	first, count int
	dense        bool // they are the count elements from first on, in order
}

func storageOf[T any](v shoal.View2D[T]) storage[T] {
	s, stride := storage[T]{count: v.Width() * v.Height()}, v.Strides()
	if s.host, s.buffer, s.first = v.Data(); s.count == 0 {
		s.first = 0
	}
	s.dense = s.count == 0 || (stride.X == 1 || v.Width() == 1) && (stride.Y == v.Width() || v.Height() == 1)
	return s
}

// Buffer returns m's pixels, row after row: the destination for a kernel that is
// launched over m.Size(). It is nil if they are in the host's memory, or are not one
// range of a buffer, as those of a narrower Sub are not. A kernel can Set those.
func (m Image[P]) Buffer() *shoal.Buffer[P] {
	s := storageOf(m.View2D)
	switch {
	case s.buffer == nil || !s.dense:
		return nil
	case s.count == s.buffer.Len():
		return s.buffer
	}
	part, err := s.buffer.Slice(s.first, s.first+s.count)
	if err != nil {
		return s.buffer // which is closed, and will say so
	}
	return part
}

// Close closes the buffer that m is a view of, if there is one.
func (m Image[P]) Close() error { return storageOf(m.View2D).buffer.Close() }

func (m Image[P]) checkFit(img image.Image) error {
	width, height, err := sizeOf(img)
	if bothEmpty := width == 0 && min(m.Width(), m.Height()) == 0; err == nil && !bothEmpty && m.Size() != shoal.Grid(width, height) {
		return failf(shoal.ErrRange, "an image of %d by %d cannot be copied to or from one of %d by %d", width, height, m.Width(), m.Height())
	}
	return err
}

//shoal:kernel
func gather[P any](t shoal.Thread, src shoal.View2D[P]) P { return src.At(t.X, t.Y) }

//shoal:kernel
func scatter[P any](t shoal.Thread, dst, src shoal.View2D[P]) { dst.Set(t.X, t.Y, src.At(t.X, t.Y)) }

// runAside runs a kernel as a transfer runs: after only the operations on its buffers.
func runAside(dev *shoal.Device, grid shoal.Dim, c shoal.Call) error {
	q := dev.NewQueue()
	defer q.Close()
	return q.Run(context.Background(), grid, c)
}

// Write sets m's pixels to those of img, which has the same size, converted as by
// [From]. On a device it waits as [shoal.Buffer.Write] does.
func (m Image[P]) Write(img image.Image) error {
	if err := m.checkFit(img); err != nil {
		return err
	}
	if rgba, ok := any(m).(Image[color.RGBA]); ok {
		if far, ok := img.(foreign); ok {
			if ok, err := far.writeTo(rgba); ok {
				return err
			}
		}
		if call, ok := decodeOnDevice(rgba.Buffer(), img); ok {
			return runAside(rgba.Buffer().Device(), m.Size(), call)
		}
	}
	src, err := From[P](img)
	if err != nil {
		return err
	}
	switch s := storageOf(m.View2D); {
	case s.buffer == nil:
		pixels := src.packed(true)
		for y := range src.Height() {
			for x, p := range pixels[y*m.Width():][:m.Width()] {
				m.Set(x, y, p)
			}
		}
		return nil
	case s.dense:
		return s.buffer.Write(s.first, src.packed(false))
	case s.buffer.Access() == shoal.ReadOnly:
		return m.inRuns(src.packed(false), s.buffer.Write)
	default:
		return runAside(s.buffer.Device(), m.Size(), scatterCall[P](m.View2D, src.View2D))
	}
}

// inRuns transfers packed pixels to or from m a run of neighbours at a time, for a
// buffer whose access keeps a kernel from doing it.
func (m Image[P]) inRuns(pixels []P, transfer func(off int, run []P) error) error {
	first, stride, run := storageOf(m.View2D).first, m.Strides(), 1
	if stride.X == 1 {
		run = m.Width()
	}
	for i := 0; i < len(pixels); i += run {
		if err := transfer(first+i%m.Width()*stride.X+i/m.Width()*stride.Y, pixels[i:i+run]); err != nil {
			return err
		}
	}
	return nil
}

// packed returns the rows of an image on the host with no gaps between them: in its
// own memory if they are so there, unless they must be apart from it.
func (m Image[P]) packed(apart bool) []P {
	s := storageOf(m.View2D)
	if s.dense && !apart {
		return s.host[s.first:][:s.count]
	}
	pixels := make([]P, s.count)
	for y := 0; y < m.Height() && s.count > 0; y++ {
		dst := pixels[y*m.Width():][:m.Width()]
		if row := storageOf(m.View2D.Sub(0, y, m.Width(), 1)); row.dense {
			copy(dst, row.host[row.first:])
			continue
		}
		for x := range dst {
			dst[x] = m.At(x, y)
		}
	}
	return pixels
}

// Read sets the pixels of dst, which has the same size, to m's, as dst.Set would. On
// a device it waits as [shoal.Buffer.Read] does.
func (m Image[P]) Read(dst draw.Image) error {
	if err := m.checkFit(dst); err != nil {
		return err
	}
	return fill(dst, func(pixels []P) error {
		switch s := storageOf(m.View2D); {
		case s.buffer == nil:
			copy(pixels, m.packed(false))
			return nil
		case s.dense:
			return s.buffer.Read(s.first, pixels)
		case !s.buffer.CanReadback():
			return failf(shoal.ErrAccess, "the image's buffer has no readback")
		case s.buffer.Access() == shoal.WriteOnly:
			return m.inRuns(pixels, s.buffer.Read)
		default:
			return runAside(s.buffer.Device(), m.Size(), gatherCall[P](pixels, m.View2D))
		}
	})
}

// Download returns a copy of m, of the standard type for its pixels: an
// [*image.RGBA] for [color.RGBA], and so on, and an [*image.RGBA64] for [Color].
func (m Image[P]) Download() (draw.Image, error) {
	if err := checkSize(m.Width(), m.Height()); err != nil {
		return nil, err
	}
	img := formatOf[P]().newImage(m.Width(), m.Height())
	if err := m.Read(img); err != nil {
		return nil, err
	}
	return img, nil
}
