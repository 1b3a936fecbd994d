package gfx

import (
	"image"
	"image/color"
	"sync"
	"syscall/js"

	"github.com/shoal/shoal"
)

// A Canvas shows images in a browser.
type Canvas struct {
	device           *shoal.Device
	element, context js.Value

	mu     sync.Mutex
	closed bool
	frame  *image.NRGBA // and the ImageData of its size, without WebGPU
	data   js.Value
}

// NewCanvas takes over an HTMLCanvasElement or an OffscreenCanvas. It gives it a
// "webgpu" context if that is dev's back end, and otherwise a "2d" one.
func NewCanvas(dev *shoal.Device, canvas js.Value) (*Canvas, error) {
	if !is(canvas, "HTMLCanvasElement", "OffscreenCanvas") {
		return nil, failf(shoal.ErrUnsupported, "%v is no HTMLCanvasElement or OffscreenCanvas", canvas)
	}
	c, kind := &Canvas{device: dev, element: canvas}, "2d"
	if c.OnGPU() {
		kind = "webgpu"
	}
	err := catch(func() {
		if c.context = canvas.Call("getContext", kind); c.context.Truthy() && c.OnGPU() {
			c.context.Call("configure", object{
				"device": dev.GPUDevice(), "format": "rgba8unorm", "usage": copyTarget | renderAttachment, "alphaMode": "premultiplied",
			})
		}
	})
	if err != nil {
		return nil, err
	}
	if !c.context.Truthy() {
		return nil, failf(shoal.ErrUnsupported, "the canvas gives no %q context: it may have one of another kind", kind)
	}
	return c, nil
}

// OnGPU reports whether an image on the device reaches the canvas without passing
// through the host.
func (c *Canvas) OnGPU() bool { return c.device.GPUDevice().Truthy() }

// Context returns the canvas's GPUCanvasContext, or its 2d context.
func (c *Canvas) Context() js.Value { return c.context }

// Draw gives the canvas m's size and pixels. It waits for the kernels that write m,
// and returns their error. m is on the canvas's device, or on the host.
func (c *Canvas) Draw(m Image[color.RGBA]) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.closed:
		return failf(shoal.ErrClosed, "the canvas")
	case m.Width() == 0 || m.Height() == 0:
		c.resize(m.Size())
		return nil
	case c.OnGPU():
		return c.drawOnGPU(m)
	}
	return c.drawOnHost(m)
}

// resize leaves alone a canvas of the right size, which setting it would clear.
func (c *Canvas) resize(size shoal.Dim) {
	if c.element.Get("width").Int() != size.X || c.element.Get("height").Int() != size.Y {
		c.element.Set("width", size.X)
		c.element.Set("height", size.Y)
	}
}

func (c *Canvas) drawOnGPU(m Image[color.RGBA]) error {
	dev, size := c.device, m.Size()
	if err := checkTextureSize(dev, size); err != nil {
		return err
	}
	toCanvas := func(encoder js.Value, buffer object, extent []any) {
		c.resize(size)
		encoder.Call("copyBufferToTexture", buffer, object{"texture": c.context.Call("getCurrentTexture")}, extent)
	}
	if err := copyTexels(dev, m.Buffer(), size.X, size, toCanvas); err != errMisplaced {
		return err
	}
	return withPadded(dev, size, toCanvas, func(padded Image[color.RGBA], transfer func() error) error {
		if err := runAside(dev, size, scatterCall[color.RGBA](padded.View2D, m.View2D)); err != nil {
			return err
		}
		return transfer()
	})
}

func (c *Canvas) drawOnHost(m Image[color.RGBA]) error {
	size := m.Size()
	if bounds := image.Rect(0, 0, size.X, size.Y); c.frame == nil || c.frame.Rect != bounds {
		if err := catch(func() { c.data = js.Global().Get("ImageData").New(size.X, size.Y) }); err != nil {
			return err
		}
		c.frame = image.NewNRGBA(bounds)
	}
	// The kernel reads a buffer that has no readback too, as the GPU's way does.
	if err := runAside(c.device, size, unpremultiplyCall(recast[color.NRGBA](c.frame.Pix), m)); err != nil {
		return err
	}
	c.resize(size)
	js.CopyBytesToJS(c.data.Get("data"), c.frame.Pix)
	return catch(func() { c.context.Call("putImageData", c.data, 0, 0) })
}

// Close lets go of the canvas, which goes blank if it was on the GPU. It is harmless twice.
func (c *Canvas) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.closed && c.OnGPU() {
		c.context.Call("unconfigure")
	}
	c.closed, c.frame, c.data = true, nil, js.Undefined()
	return nil
}
