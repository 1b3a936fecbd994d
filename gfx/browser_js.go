package gfx

import (
	"cmp"
	"errors"
	"image/color"
	"syscall/js"

	"github.com/shoal/shoal"
)

type object = map[string]any

// Flags of GPUTextureUsage.
const (
	copySource       = 0x01
	copyTarget       = 0x02
	renderAttachment = 0x10
)

// rowUnit is the pixels in the 256 bytes to which WebGPU aligns the rows of a copy.
const rowUnit = 64

func hasClass(name string) bool { return js.Global().Get(name).Truthy() }

func is(v js.Value, classes ...string) bool {
	for _, class := range classes {
		if hasClass(class) && v.InstanceOf(js.Global().Get(class)) {
			return true
		}
	}
	return false
}

// catch returns what f throws.
func catch(f func()) (err error) {
	defer func() {
		switch thrown := recover().(type) {
		case nil:
		case js.Error:
			kind := shoal.ErrUnsupported
			if thrown.Get("name").String() == "SecurityError" {
				kind = shoal.ErrAccess
			}
			err = failf(kind, "%w", thrown)
		default:
			panic(thrown)
		}
	}()
	f()
	return nil
}

// submit submits the commands that encode gives, and returns any error that they cause.
// Nothing waits in between, since a canvas lends its texture only until the task ends.
func submit(device js.Value, encode func(encoder js.Value)) error {
	device.Call("pushErrorScope", "out-of-memory")
	device.Call("pushErrorScope", "validation")
	err := catch(func() {
		encoder := device.Call("createCommandEncoder")
		encode(encoder)
		device.Get("queue").Call("submit", []any{encoder.Call("finish")})
	})
	invalid, short := popError(device, shoal.ErrUnsupported), popError(device, shoal.ErrOutOfMemory)
	return cmp.Or(err, <-short, <-invalid)
}

func popError(device js.Value, kind error) <-chan error {
	result := make(chan error, 1)
	var settled js.Func
	settled = js.FuncOf(func(_ js.Value, args []js.Value) any {
		defer settled.Release()
		if caught := args[0]; caught.Truthy() {
			result <- failf(kind, "WebGPU: %s", caught.Get("message").String())
		}
		close(result)
		return nil
	})
	device.Call("popErrorScope").Call("then", settled, settled)
	return result
}

// A texelCopy moves pixels between a buffer and a texture.
type texelCopy func(encoder js.Value, buffer object, size []any)

// errMisplaced says that WebGPU cannot copy a texture to or from where an image is.
var errMisplaced = errors.New("misplaced")

// copyTexels submits a copy between a texture and an image on dev, whose rows start stride
// pixels apart in pixels.
func copyTexels(dev *shoal.Device, pixels *shoal.Buffer[color.RGBA], stride int, size shoal.Dim, run texelCopy) error {
	if pixels == nil || pixels.Device() != dev || stride%rowUnit != 0 {
		return errMisplaced
	}
	misplaced := false
	err := pixels.ControlJS(func(buffer js.Value, offset int64) error {
		if misplaced = offset%4 != 0; misplaced {
			return nil
		}
		return submit(dev.GPUDevice(), func(encoder js.Value) {
			run(encoder, object{"buffer": buffer, "offset": offset, "bytesPerRow": 4 * stride}, []any{size.X, size.Y})
		})
	})
	if misplaced && err == nil {
		return errMisplaced
	}
	return err
}

// withPadded calls f with an image whose rows WebGPU can copy, and a way to do so.
func withPadded(dev *shoal.Device, size shoal.Dim, run texelCopy, f func(padded Image[color.RGBA], transfer func() error) error) error {
	whole, err := Make[color.RGBA](dev, (size.X+rowUnit-1)/rowUnit*rowUnit, size.Y)
	if err != nil {
		return err
	}
	defer whole.Close()
	return f(whole.Sub(0, 0, size.X, size.Y), func() error { return copyTexels(dev, whole.Buffer(), whole.Width(), size, run) })
}

func checkTextureSize(dev *shoal.Device, size shoal.Dim) error {
	if most := dev.GPUDevice().Get("limits").Get("maxTextureDimension2D").Int(); max(size.X, size.Y) > most {
		return failf(shoal.ErrRange, "an image of %d by %d: a texture of this device has at most %d pixels a side", size.X, size.Y, most)
	}
	return nil
}

func absentInBrowser() map[string]error {
	absent := map[string]error{}
	for feature, class := range browserFeatures {
		if !hasClass(class) {
			absent[feature] = errors.New("this page or worker has no " + class)
		}
	}
	return absent
}
