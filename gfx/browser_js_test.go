package gfx_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"syscall/js"
	"testing"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/gfx"
)

var global = js.Global()

// inBrowser runs test on WebGPU, and on the device that a browser without it gives.
func inBrowser(t *testing.T, test func(*testing.T, *shoal.Device)) {
	if err := gfx.Absent()["canvas"]; err != nil {
		t.Skip(err)
	}
	for _, name := range []string{"webgpu", "cpu"} {
		t.Run(name, func(t *testing.T) { test(t, open(t, shoal.Use(name))) })
	}
}

// script runs the body of an asynchronous function of a and b.
func script(t *testing.T, body string, args ...any) js.Value {
	t.Helper()
	results := make(chan js.Value, 1)
	take := js.FuncOf(func(_ js.Value, args []js.Value) any {
		results <- args[0]
		return nil
	})
	defer take.Release()
	global.Get("Function").New("return async (a, b) => {"+body+"}").Invoke().Invoke(args...).Call("then", take, take)
	result := <-results
	if result.InstanceOf(global.Get("Error")) {
		t.Fatal(js.Error{Value: result})
	}
	return result
}

// shown returns what a canvas shows, by way of a PNG that the browser makes.
func shown(t *testing.T, canvas js.Value) image.Image {
	file := script(t, `const blob = await (a.convertToBlob ? a.convertToBlob() : new Promise(done => a.toBlob(done)));
		return new Uint8Array(await blob.arrayBuffer())`, canvas)
	data := make([]byte, file.Length())
	js.CopyBytesToGo(data, file)
	return must(png.Decode(bytes.NewReader(data)))
}

// near allows for the browser's rounding as it premultiplies, and for slack besides.
func near(t *testing.T, what string, got, want image.Image, slack int) {
	t.Helper()
	if got.Bounds().Size() != want.Bounds().Size() {
		t.Fatalf("%s: got an image of %v, want %v", what, got.Bounds(), want.Bounds())
	}
	wanted := pixelsOf[color.RGBA](want)
	for i, g := range pixelsOf[color.RGBA](got) {
		w, allowed := wanted[i], slack
		if w.A < 255 {
			allowed++
		}
		for _, d := range []int{int(g.R) - int(w.R), int(g.G) - int(w.G), int(g.B) - int(w.B), int(g.A) - int(w.A)} {
			if max(d, -d) > allowed {
				t.Fatalf("%s: pixel %d is %v, want %v", what, i, g, w)
			}
		}
	}
}

// largestReadback returns the most bytes that f has WebGPU map at once.
func largestReadback(t *testing.T, f func()) int {
	spy := script(t, `const mapAsync = GPUBuffer.prototype.mapAsync, spy = {most: 0, end() { GPUBuffer.prototype.mapAsync = mapAsync }};
		GPUBuffer.prototype.mapAsync = function (mode, at, size) { spy.most = Math.max(spy.most, size); return mapAsync.call(this, mode, at, size) };
		return spy`)
	defer spy.Call("end")
	f()
	return spy.Get("most").Int()
}

const statusBytes = 256

func TestBrowserDraws(t *testing.T) {
	inBrowser(t, func(t *testing.T, dev *shoal.Device) {
		for _, make := range []string{`return document.body.appendChild(document.createElement("canvas"))`, `return new OffscreenCanvas(1, 1)`} {
			element := script(t, make)
			canvas := must(gfx.NewCanvas(dev, element))
			if canvas.OnGPU() != (dev.Info().Backend == "webgpu") {
				t.Errorf("OnGPU is %v", canvas.OnGPU())
			}
			for _, width := range []int{128, 37} { // rows that WebGPU can copy as they are, and others
				img := noise(width, 21)
				src, frame := must(gfx.Upload[color.RGBA](dev, img)), must(gfx.Make[color.RGBA](dev, width, 21, shoal.NoReadback()))
				if n := largestReadback(t, func() {
					dev.Launch(frame.Size(), mirrorCall(frame.Buffer(), src))
					ok(t, canvas.Draw(frame))
				}); n > statusBytes {
					t.Errorf("drawing read back %d bytes", n)
				}
				near(t, fmt.Sprint("a frame of width ", width), shown(t, element), mirrored(img), 0)
				ok(t, canvas.Draw(src.Sub(3, 2, 20, 11)))
				near(t, "a part", shown(t, element), img.SubImage(image.Rect(3, 2, 23, 13)), 0)
				ok(t, canvas.Draw(must(gfx.From[color.RGBA](img))))
				near(t, "an image on the host", shown(t, element), img, 0)

				dev.Launch(frame.Size(), mirrorCall(frame.Buffer(), src.Sub(0, 0, 2, 2)))
				wantFault(t, canvas.Draw(frame))
				src.Close()
				frame.Close()
				wantErr(t, "a closed image", canvas.Draw(frame), shoal.ErrClosed)
			}
			ok(t, canvas.Draw(gfx.Image[color.RGBA]{}))
			ok(t, canvas.Close())
			wantErr(t, "a closed canvas", canvas.Draw(gfx.Image[color.RGBA]{}), shoal.ErrClosed)
		}
		wantErr(t, "null", errOf(gfx.NewCanvas(dev, js.Null())), shoal.ErrUnsupported)
		taken := script(t, `const c = new OffscreenCanvas(1, 1); c.getContext("bitmaprenderer"); return c`)
		wantErr(t, "a canvas with another context", errOf(gfx.NewCanvas(dev, taken)), shoal.ErrUnsupported)
	})
}

// sourcesOf shows a PNG in each way that FromJS takes. The video is of a canvas, whose
// frames pass through no codec.
const sourcesOf = `
const image = new Image();
image.src = URL.createObjectURL(new Blob([a], {type: "image/png"}));
await image.decode();
const paint = canvas => (Object.assign(canvas, {width: image.width, height: image.height}).getContext("2d").drawImage(image, 0, 0), canvas);
const canvas = paint(document.createElement("canvas")), offscreen = paint(new OffscreenCanvas(1, 1));
const all = {image, canvas, offscreen, bitmap: await createImageBitmap(image), data: canvas.getContext("2d").getImageData(0, 0, image.width, image.height)};
if (b) {
	all.frame = new VideoFrame(canvas, {timestamp: 0});
	all.video = Object.assign(document.createElement("video"), {muted: true, srcObject: canvas.captureStream()});
	const repaint = setInterval(() => canvas.getContext("2d").drawImage(image, 0, 0), 10);
	await all.video.play();
	await new Promise(done => all.video.requestVideoFrameCallback(done));
	clearInterval(repaint);
}
image.width = 5; // on the page, which is not its size
return all`

func TestBrowserReads(t *testing.T) {
	ramp := image.NewNRGBA(image.Rect(0, 0, 64, 32))
	for i := range 64 * 32 {
		ramp.Set(i%64, i/64, color.RGBA{uint8(i % 64 * 3), uint8(i / 64 * 3), 90, 255})
	}
	inBrowser(t, func(t *testing.T, dev *shoal.Device) {
		for _, img := range []*image.NRGBA{scribble(image.NewNRGBA(image.Rect(0, 0, 37, 21))), ramp} {
			var file bytes.Buffer
			ok(t, png.Encode(&file, img))
			array := global.Get("Uint8Array").New(file.Len())
			js.CopyBytesToJS(array, file.Bytes())
			sources := script(t, sourcesOf, array, img.Opaque())
			for names, i := global.Get("Object").Call("keys", sources), 0; i < names.Length(); i++ {
				name := names.Index(i).String()
				source, slack := must(gfx.FromJS(sources.Get(name))), map[string]int{"video": 5}[name] // which may be in YCbCr
				var m gfx.Image[color.RGBA]
				if n := largestReadback(t, func() { m = must(gfx.Upload[color.RGBA](dev, source)) }); n > statusBytes {
					t.Errorf("%s: uploading read back %d bytes", name, n)
				}
				near(t, name, must(m.Download()), img, slack)
				near(t, name+" through At", source, img, slack)
				near(t, name+" as other pixels", must(must(gfx.From[color.NRGBA64](source)).Download()), img, slack)
				m.Close()

				list, second := must(gfx.UploadList[color.RGBA](dev, noise(3, 1), source)), image.NewRGBA(img.Rect)
				ok(t, gfx.Render(ctx, dev, second, func(out []color.RGBA) shoal.Call { return lastOfCall(out, list) }))
				near(t, name+" in a list", second, img, slack)
				list.Close()
			}
		}
	})
}

func TestBrowserBadSources(t *testing.T) {
	inBrowser(t, func(t *testing.T, dev *shoal.Device) {
		wantErr(t, "a number", errOf(gfx.FromJS(js.ValueOf(3))), shoal.ErrUnsupported)
		wantErr(t, "an image that has not loaded", errOf(gfx.FromJS(global.Get("Image").New())), shoal.ErrRange)
		wantErr(t, "a video that has not loaded", errOf(gfx.FromJS(script(t, `return document.createElement("video")`))), shoal.ErrRange)
		bitmap := script(t, `return createImageBitmap(new ImageData(2, 2))`)
		source := must(gfx.FromJS(bitmap))
		bitmap.Call("close")
		wantErr(t, "a bitmap that was closed", errOf(gfx.Upload[color.RGBA](dev, source)), shoal.ErrUnsupported)

		// A picture with HTML inside it counts as one from another origin.
		tainted := script(t, `const image = new Image();
			image.src = URL.createObjectURL(new Blob(['<svg xmlns="http://www.w3.org/2000/svg" width="2" height="2"><foreignObject/></svg>'], {type: "image/svg+xml"}));
			await image.decode();
			return image`)
		wantErr(t, "pixels that the page may not read", errOf(gfx.Upload[color.RGBA](dev, must(gfx.FromJS(tainted)))), shoal.ErrAccess)
	})
}

func TestBrowserAbsent(t *testing.T) {
	inBrowser(t, func(t *testing.T, dev *shoal.Device) {
		if absent := gfx.Absent(); len(absent) != 2 || absent["opengl"] == nil || absent["headless"] == nil {
			t.Errorf("got %v, want only OpenGL's features", absent)
		}
	})
}
