package main

import (
	"fmt"
	"image/color"
	"strings"
	"syscall/js"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/gfx"
)

func main() {
	document := js.Global().Get("document")
	status := document.Call("querySelector", "output")
	err := show(document.Call("querySelector", "canvas"), func(text string) { status.Set("textContent", text) })
	status.Set("textContent", err.Error())
}

// show draws until something fails.
func show(element js.Value, say func(string)) error {
	// The address may name a device, as in /#webgpu. Otherwise this opens the fastest.
	dev, err := shoal.Open(shoal.Use(strings.TrimPrefix(js.Global().Get("location").Get("hash").String(), "#")))
	if err != nil {
		return err
	}
	defer dev.Close()
	canvas, err := gfx.NewCanvas(dev, element)
	if err != nil {
		return err
	}
	defer canvas.Close()
	frame, err := gfx.Make[color.RGBA](dev, element.Get("width").Int(), element.Get("height").Int())
	if err != nil {
		return err
	}
	defer frame.Close()

	// A callback must not block, so it leaves the latest position for the loop below.
	latest := make(chan complex64, 1)
	latest <- -0.8 + 0.156i
	element.Call("addEventListener", "pointermove", js.FuncOf(func(_ js.Value, args []js.Value) any {
		x := args[0].Get("offsetX").Float() / element.Get("clientWidth").Float()
		y := args[0].Get("offsetY").Float() / element.Get("clientHeight").Float()
		select {
		case <-latest:
		default:
		}
		latest <- complex64(complex(2*x-1.5, 1-2*y))
		return nil
	}))
	for {
		c := <-latest
		dev.Launch(frame.Size(), juliaCall(frame.Buffer(), c))
		if err := canvas.Draw(frame); err != nil {
			return err
		}
		say(fmt.Sprintf("c = %.3f, on %s", c, dev.Info().Backend))
	}
}
