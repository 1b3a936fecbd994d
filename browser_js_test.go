//go:build !shoal_nogpu

package shoal_test

import (
	"errors"
	"slices"
	"syscall/js"
	"testing"

	"github.com/shoal/shoal"
)

func TestBrowserWriteJS(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		global, counting := js.Global(), []byte{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}
		memory := global.Get("WebAssembly").Get("Memory").New(map[string]any{"initial": 1})
		js.CopyBytesToJS(global.Get("Uint8Array").New(memory.Get("buffer")), counting)
		memory.Call("grow", 1)
		array := memory.Get("buffer").Call("slice", 0, len(counting))
		for _, c := range []struct {
			src  js.Value
			from int
		}{{memory, 5}, {array, 5}, {global.Get("Float32Array").New(array, 4), 1}, {global.Get("DataView").New(array, 2), 3}} {
			b, err := shoal.Make[byte](dev, 13)
			ok(t, err)
			ok(t, b.WriteJS(1, c.src, c.from, 10))
			got, err := b.Download()
			ok(t, err)
			if want := slices.Concat([]byte{0}, counting[5:15], []byte{0, 0}); !slices.Equal(got, want) {
				t.Errorf("from a %s: got %v, want %v", c.src.Get("constructor").Get("name"), got, want)
			}
			for _, err := range []error{b.WriteJS(4, c.src, 0, 10), b.WriteJS(0, c.src, -1, 1), b.WriteJS(0, c.src, 1<<17, 1), b.WriteJS(0, c.src, 0, -1)} {
				if !errors.Is(err, shoal.ErrRange) {
					t.Errorf("got %v, want ErrRange", err)
				}
			}
			if err := b.WriteJS(0, js.Null(), 0, 1); !errors.Is(err, shoal.ErrUnsupported) {
				t.Errorf("from null: got %v, want ErrUnsupported", err)
			}
		}
	})
}

func settled(promise js.Value) js.Value {
	result := make(chan js.Value, 1)
	take := js.FuncOf(func(_ js.Value, args []js.Value) any {
		result <- args[0]
		return nil
	})
	defer take.Release()
	promise.Call("then", take, take)
	return <-result
}

func TestBrowserAdopt(t *testing.T) {
	if _, err := shoal.Open(shoal.Adopt(js.Null())); !errors.Is(err, shoal.ErrNoDevice) {
		t.Errorf("adopting null: got %v, want ErrNoDevice", err)
	}
	if err := shoal.Absent()["webgpu"]; err != nil {
		t.Skip(err)
	}
	device := settled(settled(js.Global().Get("navigator").Get("gpu").Call("requestAdapter")).Call("requestDevice"))
	for range 2 { // the first Close leaves it working
		dev, err := shoal.Open(shoal.Adopt(device))
		ok(t, err)
		b, err := shoal.Upload(dev, []int16{1, -2, 3})
		ok(t, err)
		if got, err := b.Download(); err != nil || !slices.Equal(got, []int16{1, -2, 3}) {
			t.Errorf("got %v, %v", got, err)
		}
		ok(t, dev.Close())
	}

	dev, err := shoal.Open(shoal.Adopt(device))
	ok(t, err)
	defer dev.Close()
	b, err := shoal.Upload(dev, []int32{1})
	ok(t, err)
	device.Call("destroy")
	if _, err := b.Download(); !errors.Is(err, shoal.ErrDeviceLost) {
		t.Errorf("after the device was destroyed: got %v, want ErrDeviceLost", err)
	}
}
