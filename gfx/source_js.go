package gfx

import (
	"image"
	"image/color"
	"sync"
	"syscall/js"

	"github.com/shoal/shoal"
)

// sizeNames lists what can be read, with the properties that give its size.
var sizeNames = map[string][2]string{
	"HTMLImageElement":  {"naturalWidth", "naturalHeight"},
	"HTMLVideoElement":  {"videoWidth", "videoHeight"},
	"VideoFrame":        {"displayWidth", "displayHeight"},
	"HTMLCanvasElement": {"width", "height"},
	"OffscreenCanvas":   {"width", "height"},
	"ImageBitmap":       {"width", "height"},
	"ImageData":         {"width", "height"},
}

// FromJS returns a browser's image, canvas, video or frame as an [image.Image] for
// [Upload], [Image.Write], [From] and the lists. source is an HTMLImageElement, an
// HTMLCanvasElement, an HTMLVideoElement, an OffscreenCanvas, an ImageBitmap, an
// ImageData or a VideoFrame, and has loaded.
//
// Its pixels are read when the result is used, so call FromJS for each frame, just before.
// On their way to an Image[color.RGBA] on a webgpu device they do not pass through the
// host. Pixels from another origin give [shoal.ErrAccess], and make At panic.
func FromJS(source js.Value) (image.Image, error) {
	for class, names := range sizeNames {
		if !is(source, class) {
			continue
		}
		s := &browserImage{source: source, bounds: image.Rect(0, 0, source.Get(names[0]).Int(), source.Get(names[1]).Int())}
		const haveCurrentData = 2
		if s.bounds.Empty() || class == "HTMLImageElement" && !source.Get("complete").Bool() ||
			class == "HTMLVideoElement" && source.Get("readyState").Int() < haveCurrentData {
			return nil, failf(shoal.ErrRange, "the %s has no pixels: it may be still loading, or closed", class)
		}
		s.pixels = sync.OnceValues(s.read)
		return s, nil
	}
	return nil, failf(shoal.ErrUnsupported, "%v is no image, canvas, video, ImageBitmap, ImageData or VideoFrame", source)
}

type browserImage struct {
	source js.Value
	bounds image.Rectangle
	pixels func() (image.Image, error)
}

func (s *browserImage) ColorModel() color.Model { return color.NRGBAModel }
func (s *browserImage) Bounds() image.Rectangle { return s.bounds }

func (s *browserImage) At(x, y int) color.Color {
	img, err := s.pixels()
	if err != nil {
		panic(err)
	}
	return img.At(x, y)
}

func (s *browserImage) fetch() (image.Image, error) { return s.pixels() }

func (s *browserImage) read() (image.Image, error) {
	img, data := image.NewNRGBA(s.bounds), s.source
	width, height := s.bounds.Dx(), s.bounds.Dy()
	err := catch(func() {
		// An ImageData of bytes in sRGB is exact as it is: a canvas would premultiply it.
		if !is(data, "ImageData") || data.Get("colorSpace").String() == "display-p3" || !is(data.Get("data"), "Uint8ClampedArray") {
			context := js.Global().Get("OffscreenCanvas").New(width, height).Call("getContext", "2d", object{"willReadFrequently": true})
			if is(data, "ImageData") {
				context.Call("putImageData", data, 0, 0)
			} else {
				context.Call("drawImage", data, 0, 0)
			}
			data = context.Call("getImageData", 0, 0, width, height)
		}
		js.CopyBytesToGo(img.Pix, data.Get("data"))
	})
	return img, err
}

func (s *browserImage) writeTo(dst Image[color.RGBA]) (ok bool, err error) {
	buffer, size := storageOf(dst.View2D).buffer, dst.Size()
	if buffer == nil || !buffer.Device().GPUDevice().Truthy() || buffer.Access() == shoal.ReadOnly || checkTextureSize(buffer.Device(), size) != nil {
		return false, nil
	}
	dev := buffer.Device()
	gpu, texture := dev.GPUDevice(), js.Undefined()
	// The source is read now: a canvas or a video may move on while the buffer is waited for.
	err = submit(gpu, func(js.Value) {
		extent := []any{size.X, size.Y}
		texture = gpu.Call("createTexture", object{"size": extent, "format": "rgba8unorm", "usage": copySource | copyTarget | renderAttachment})
		gpu.Get("queue").Call("copyExternalImageToTexture", object{"source": s.source}, object{"texture": texture, "premultipliedAlpha": true}, extent)
	})
	if texture.Truthy() {
		defer texture.Call("destroy")
	}
	if err != nil {
		return true, err
	}
	fromTexture := func(encoder js.Value, buffer object, extent []any) {
		encoder.Call("copyTextureToBuffer", object{"texture": texture}, buffer, extent)
	}
	if err := copyTexels(dev, dst.Buffer(), size.X, size, fromTexture); err != errMisplaced {
		return true, err
	}
	return true, withPadded(dev, size, fromTexture, func(padded Image[color.RGBA], transfer func() error) error {
		if err := transfer(); err != nil {
			return err
		}
		return runAside(dev, size, scatterCall[color.RGBA](dst.View2D, padded.View2D))
	})
}
