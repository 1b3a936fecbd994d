package gfx

import (
	"encoding/binary"
	"image"
	"image/color"
	"image/draw"
	"unsafe"

	"github.com/shoal/shoal/internal/opengl"
)

// A format relates a Pixel type to the standard image type that holds its colours.
// Package image does all the converting between those, so the colours are Go's.
type format struct {
	model color.Model
	size  int // of a pixel in the standard image
	gl    *opengl.Format
	// wrap returns the standard image with these bytes.
	wrap func(pix []byte, stride int, bounds image.Rectangle) draw.Image
	// These copy a row from the standard image and to it. They are nil if both have one layout.
	decode, encode func(dst, src []byte)
}

// A standard image is one of the types that have these fields.
type standard = struct {
	Pix    []byte
	Stride int
	Rect   image.Rectangle
}

func wrapAs[T ~standard, I interface {
	*T
	draw.Image
}](pix []byte, stride int, bounds image.Rectangle) draw.Image {
	return I(&T{pix, stride, bounds})
}

var (
	rgbaFormat    = format{color.RGBAModel, 4, opengl.RGBA8, wrapAs[image.RGBA], nil, nil}
	nrgbaFormat   = format{color.NRGBAModel, 4, opengl.RGBA8, wrapAs[image.NRGBA], nil, nil}
	grayFormat    = format{color.GrayModel, 1, opengl.R8, wrapAs[image.Gray], nil, nil}
	rgba64Format  = format{color.RGBA64Model, 8, opengl.RGBA16, wrapAs[image.RGBA64], swapBytes, swapBytes}
	nrgba64Format = format{color.NRGBA64Model, 8, opengl.RGBA16, wrapAs[image.NRGBA64], swapBytes, swapBytes}
	gray16Format  = format{color.Gray16Model, 2, opengl.R16, wrapAs[image.Gray16], swapBytes, swapBytes}
	colorFormat   = format{color.RGBA64Model, 8, opengl.RGBA32F, wrapAs[image.RGBA64], decodeColors, encodeColors}
)

func formatOf[P Pixel]() *format {
	switch any((*P)(nil)).(type) {
	case *color.RGBA:
		return &rgbaFormat
	case *color.NRGBA:
		return &nrgbaFormat
	case *color.Gray:
		return &grayFormat
	case *color.RGBA64:
		return &rgba64Format
	case *color.NRGBA64:
		return &nrgba64Format
	case *color.Gray16:
		return &gray16Format
	}
	return &colorFormat
}

// recast returns the bytes of s as elements of another type.
func recast[U, T any](s []T) []U {
	return unsafe.Slice((*U)(unsafe.Pointer(unsafe.SliceData(s))), uintptr(len(s))*unsafe.Sizeof(*new(T))/unsafe.Sizeof(*new(U)))
}

// swapBytes converts between the big-endian channels of package image and the machine's.
func swapBytes(dst, src []byte) {
	for i := 0; i < len(src); i += 2 {
		binary.NativeEndian.PutUint16(dst[i:], binary.BigEndian.Uint16(src[i:]))
	}
}

func decodeColors(dst, src []byte) {
	colors := recast[Color](dst)
	for i := range colors {
		bits := binary.BigEndian.Uint64(src[8*i:])
		colors[i] = ColorOf(color.RGBA64{uint16(bits >> 48), uint16(bits >> 32), uint16(bits >> 16), uint16(bits)})
	}
}

func encodeColors(dst, src []byte) {
	for i, c := range recast[Color](src) {
		p := c.RGBA64()
		binary.BigEndian.PutUint64(dst[8*i:], uint64(p.R)<<48|uint64(p.G)<<32|uint64(p.B)<<16|uint64(p.A))
	}
}

// holds returns img's fields if it is the format's standard image, and a sound one.
// Whatever is not goes through At and Set, and does as it would anywhere.
func (f *format) holds(img image.Image) (s *standard, ok bool) {
	switch img := img.(type) {
	case *image.RGBA:
		s = (*standard)(img)
	case *image.NRGBA:
		s = (*standard)(img)
	case *image.Gray:
		s = (*standard)(img)
	case *image.RGBA64:
		s = (*standard)(img)
	case *image.NRGBA64:
		s = (*standard)(img)
	case *image.Gray16:
		s = (*standard)(img)
	default:
		return nil, false
	}
	row := s.Rect.Dx() * f.size
	return s, img.ColorModel() == f.model && !s.Rect.Empty() && row <= s.Stride && row <= len(s.Pix) && s.Rect.Dy()-1 <= (len(s.Pix)-row)/s.Stride
}

func (f *format) newImage(width, height int) draw.Image {
	return f.wrap(make([]byte, width*height*f.size), width*f.size, image.Rect(0, 0, width, height))
}

// row returns the bytes of a standard image's y'th row, counted from its top.
func (f *format) row(s *standard, y int) []byte { return s.Pix[y*s.Stride:][:s.Rect.Dx()*f.size] }

// convert sets each pixel of dst to that of src, which has the same size, as dst.Set
// would. draw.Draw is quicker, but premultiplies on the way, which only some can bear.
func convert(dst draw.Image, src image.Image) {
	to, from := dst.Bounds(), src.Bounds()
	premultiplying := false
	switch dst.(type) {
	case *image.RGBA, *image.RGBA64, *image.Gray, *image.Gray16, *image.Paletted:
		premultiplying = true
	case *image.NRGBA, *image.NRGBA64:
		opaque, ok := src.(interface{ Opaque() bool })
		premultiplying = ok && opaque.Opaque()
	}
	if premultiplying {
		draw.Draw(dst, to, src, from.Min, draw.Src)
		return
	}
	for y := range to.Dy() {
		for x := range to.Dx() {
			dst.Set(to.Min.X+x, to.Min.Y+y, src.At(from.Min.X+x, from.Min.Y+y))
		}
	}
}

// decode returns the pixels of img, which is not empty, with the elements from one row's
// start to the next's. They are img's own if it has their layout.
func decode[P Pixel](img image.Image) (pixels []P, stride int) {
	f, size := formatOf[P](), img.Bounds().Size()
	s, ok := f.holds(img)
	if !ok {
		converted := f.newImage(size.X, size.Y)
		convert(converted, img)
		s, _ = f.holds(converted)
	}
	if f.decode == nil && s.Stride%f.size == 0 {
		return recast[P](s.Pix[:(size.Y-1)*s.Stride+size.X*f.size]), s.Stride / f.size
	}
	pixels = make([]P, size.X*size.Y)
	for y := range size.Y {
		copyRow(f.decode, recast[byte](pixels[y*size.X:][:size.X]), f.row(s, y))
	}
	return pixels, size.X
}

// encode sets dst, which is not empty, to rows of pixels with no gaps between them.
func encode[P Pixel](dst draw.Image, pixels []P) {
	f, size := formatOf[P](), dst.Bounds().Size()
	if s, ok := f.holds(dst); ok {
		for y := range size.Y {
			copyRow(f.encode, f.row(s, y), recast[byte](pixels[y*size.X:][:size.X]))
		}
	} else if f.encode == nil {
		convert(dst, f.wrap(recast[byte](pixels), size.X*f.size, image.Rectangle{Max: size}))
	} else {
		own := f.newImage(size.X, size.Y)
		encode(own, pixels)
		convert(dst, own)
	}
}

func copyRow(converter func(dst, src []byte), dst, src []byte) {
	if converter == nil {
		copy(dst, src)
	} else {
		converter(dst, src)
	}
}

// fill has set compute the pixels of dst, with no gaps between rows: in dst's own
// memory, if that has their layout.
func fill[P Pixel](dst draw.Image, set func(pixels []P) error) error {
	width, height, err := sizeOf(dst)
	if err != nil {
		return err
	}
	f := formatOf[P]()
	if s, ok := f.holds(dst); ok && f.encode == nil && (s.Stride == width*f.size || height == 1) {
		return set(recast[P](s.Pix[:width*height*f.size]))
	}
	pixels := make([]P, width*height)
	if err := set(pixels); err != nil || len(pixels) == 0 {
		return err
	}
	encode(dst, pixels)
	return nil
}
