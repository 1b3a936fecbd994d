package gfx

import (
	"errors"
	"image"
	"image/color"

	"github.com/shoal/shoal"
)

// A subsampling says which pixels along an axis share their chroma.
type subsampling struct {
	shift uint8 // 1<<shift pixels do
	phase uint8 // of those, how many lie before the image's edge
}

func (s subsampling) chroma(pixel int) int { return (pixel + int(s.phase)) >> (s.shift & 3) }

var chromaShifts = map[image.YCbCrSubsampleRatio][2]uint8{
	image.YCbCrSubsampleRatio444: {0, 0}, image.YCbCrSubsampleRatio440: {0, 1},
	image.YCbCrSubsampleRatio422: {1, 0}, image.YCbCrSubsampleRatio420: {1, 1},
	image.YCbCrSubsampleRatio411: {2, 0}, image.YCbCrSubsampleRatio410: {2, 1},
}

//shoal:kernel
func fromYCbCr(t shoal.Thread, luma, cb, cr shoal.View2D[uint8], across, down subsampling) color.RGBA {
	x, y := across.chroma(t.X), down.chroma(t.Y)
	r, g, b := color.YCbCrToRGB(luma.At(t.X, t.Y), cb.At(x, y), cr.At(x, y))
	return color.RGBA{r, g, b, 0xff}
}

// fewPixels are converted on the host sooner than a kernel is compiled for them.
var fewPixels = 1 << 16

// decodeOnDevice returns a call that fills dst from a photograph or a video frame,
// whose planes are less to transfer than its colours. It is not ok if the host must
// convert img.
func decodeOnDevice(dst *shoal.Buffer[color.RGBA], img image.Image) (call shoal.Call, ok bool) {
	m, ok := img.(*image.YCbCr)
	// Left of zero and above it, package image rounds the other way.
	if !ok || dst.Len() < fewPixels || dst.Access() == shoal.ReadOnly || m.Rect.Min.X < 0 || m.Rect.Min.Y < 0 {
		return call, false
	}
	shifts, size := chromaShifts[m.SubsampleRatio], m.Rect.Size()
	across := subsampling{shifts[0], uint8(m.Rect.Min.X % (1 << shifts[0]))}
	down := subsampling{shifts[1], uint8(m.Rect.Min.Y % (1 << shifts[1]))}
	width, height := across.chroma(size.X-1)+1, down.chroma(size.Y-1)+1
	luma, lumaErr := shoal.NewStridedView2D[uint8](m.Y, size.X, size.Y, 1, m.YStride)
	cb, cbErr := shoal.NewStridedView2D[uint8](m.Cb, width, height, 1, m.CStride)
	cr, crErr := shoal.NewStridedView2D[uint8](m.Cr, width, height, 1, m.CStride)
	return fromYCbCrCall(dst, luma, cb, cr, across, down), errors.Join(lumaErr, cbErr, crErr) == nil
}
