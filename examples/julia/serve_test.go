//go:build unix

package main

import (
	"image"
	"image/color"
	"image/draw"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/examples/internal/pictest"
	"github.com/shoal/shoal/internal/chromium"
)

// It builds for js/wasm and starts a browser, so it runs only if SHOAL_BROWSER is set.
func TestPageFollowsThePointer(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil || os.Getenv("SHOAL_BROWSER") == "" {
		t.Skip("it needs SHOAL_BROWSER=1 and the go command")
	}
	handler, err := site()
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(handler)
	defer server.Close()
	const width, height = 768, 480
	tab := chromium.Open(t)
	tab.Call("Emulation.setDeviceMetricsOverride", chromium.Object{"width": width, "height": 600, "deviceScaleFactor": 1, "mobile": false}, nil)
	tab.Call("Page.enable", nil, nil)

	shows := func(status string, c complex64) {
		tab.Await(status, func() bool {
			text, _ := tab.Eval(`document.querySelector("output").textContent`).(string)
			return strings.Contains(text, status)
		})
		tab.Await("the picture of "+status, func() bool {
			canvas := image.NewRGBA(image.Rect(0, 0, width, height))
			draw.Draw(canvas, canvas.Rect, tab.Screenshot(), image.Point{}, draw.Src)
			// A fractal magnifies rounding.
			return pictest.Unlike(canvas, 4, func(t shoal.Thread) color.RGBA { return julia(t, c) }) < 0.02
		})
	}
	// WebGPU in software is opened only by name. Then the browser is left with none.
	for _, visit := range [][2]string{{"/#webgpu", "webgpu"}, {"/?again", "cpu"}} {
		backend := visit[1]
		tab.Call("Page.navigate", chromium.Object{"url": server.URL + visit[0]}, nil)
		shows("(-0.800+0.156i), on "+backend, -0.8+0.156i)
		tab.Call("Input.dispatchMouseEvent", chromium.Object{"type": "mouseMoved", "x": width * 3 / 4, "y": height / 8}, nil)
		shows("(0.000+0.750i), on "+backend, 0.75i)
		tab.Call("Page.addScriptToEvaluateOnNewDocument", chromium.Object{"source": "delete Navigator.prototype.gpu"}, nil)
	}
}
