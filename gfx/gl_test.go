//go:build !shoal_nogpu && linux && !android && (amd64 || arm64)

package gfx_test

import (
	"fmt"
	"image"
	"image/color"
	"os"
	"runtime"
	"slices"
	"testing"
	"unsafe"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/gfx"
)

//shoal:kernel
func advance(t shoal.Thread, values []int32, by int32) { values[t.X] += by }

func count(first, n int) (s []int32) {
	for i := range n {
		s = append(s, int32(first+i))
	}
	return s
}

func TestBuffersTakeTurns(t *testing.T) {
	withEveryGL(t, func(t *testing.T, r *rig) {
		name := r.newBuffer(count(0, 100))
		shared := must(gfx.ShareBuffer[int32](r.gl, name))
		defer shared.Close()
		r.wantSharing(t, shared.Sharing(), gfx.ZeroCopy)

		// All of these are made once, and outside any turn.
		part := must(shared.Buffer().Slice(37, 100))
		kept := must(part.Retain())
		defer kept.Close()
		whole, tail := advanceCall(shared.Buffer(), 1), advanceCall(kept, 1000)

		want := count(0, 100)
		for turn := range 4 {
			want[turn] = -5
			r.writeBuffer(name, want)
			ok(t, shared.Acquire())
			r.dev.Launch(shoal.Grid(100), whole)
			r.dev.Launch(shoal.Grid(63), tail)
			for i := range want {
				want[i] += 1 + 1000*int32(min(i/37, 1))
			}
			if turn == 2 {
				same(t, "a view", must(part.Download()), want[37:])
				want[99] = 7
				ok(t, part.Write(62, want[99:]))
			}
			ok(t, shared.Release())
			same(t, fmt.Sprint("turn ", turn), readBuffer[int32](r, name, 100), want)
		}

		ok(t, shared.AcquireDiscard())
		ok(t, shared.Buffer().Fill(9))
		ok(t, shared.Close())
		same(t, "released by Close", readBuffer[int32](r, name, 100), slices.Repeat([]int32{9}, 100))
		wantErr(t, "a retained handle after Close", errOf(kept.Download()), shoal.ErrAccess)
		wantErr(t, "the buffer after Close", errOf(shared.Buffer().Download()), shoal.ErrClosed)
		wantErr(t, "Acquire after Close", shared.Acquire(), shoal.ErrClosed)
	})
}

func TestPipelinesFollowTheBuffer(t *testing.T) {
	withEveryGL(t, func(t *testing.T, r *rig) {
		name := r.newBuffer(count(0, 12))
		shared := must(gfx.ShareBuffer[int32](r.gl, name))
		defer shared.Close()
		third := func(i int) *shoal.Buffer[int32] { return must(shared.Buffer().Slice(4*i, 4*i+4)) }
		p := must(r.dev.Record(func(rec *shoal.Recorder) {
			shoal.LaunchCopy[int32](rec, third(1), third(0))
			shoal.LaunchFill(rec, third(2), 50)
			rec.Repeat(3, func() { rec.Launch(shoal.Grid(10), advanceCall(must(shared.Buffer().Slice(1, 11)), 1)) })
		}))
		defer p.Close()
		want := count(0, 12)
		for turn := range 3 {
			wantErr(t, "a run out of turn", p.Run(ctx), shoal.ErrAccess)
			ok(t, shared.Acquire())
			for range 3 { // enough for the driver to take the steps as a batch
				p.Launch()
				want = slices.Concat(want[:4], want[:4], []int32{50, 50, 50, 50})
				for i := range want[1:11] {
					want[1+i] += 3
				}
			}
			ok(t, shared.Release())
			same(t, fmt.Sprint("turn ", turn), readBuffer[int32](r, name, 12), want)
		}
	})
}

func TestUseOutOfTurn(t *testing.T) {
	withEveryGL(t, func(t *testing.T, r *rig) {
		name := r.newBuffer(count(0, 8))
		shared := must(gfx.ShareBuffer[int32](r.gl, name))
		defer shared.Close()
		b, other := shared.Buffer(), must(shoal.Make[int32](r.dev, 8))
		defer other.Close()
		for range 2 { // before the first turn, and after it
			for what, err := range map[string]error{
				"Run":     r.dev.Run(ctx, shoal.Grid(8), advanceCall(b, 1)),
				"Launch":  r.dev.Launch(shoal.Grid(4), advanceCall(must(b.Slice(2, 6)), 1)).Wait(ctx),
				"Read":    errOf(b.Download()),
				"Write":   b.WriteAsync(0, []int32{1}).Wait(ctx),
				"Fill":    b.Fill(1),
				"Copy":    shoal.Copy(other, b),
				"Control": b.Control(func(shoal.Native) error { return nil }),
				"Release": shared.Release(),
			} {
				wantErr(t, what, err, shoal.ErrAccess)
			}
			ok(t, shared.AcquireDiscard())
			wantErr(t, "a second Acquire", shared.Acquire(), shoal.ErrAccess)
			ok(t, shared.Release())
			same(t, "after a turn that wrote nothing", readBuffer[int32](r, name, 8), count(0, 8))
		}

		elsewhere := make(chan error)
		go func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			elsewhere <- shared.Acquire()
			elsewhere <- shared.Close()
			elsewhere <- errOf(gfx.NewGL(r.dev, r.ProcAddress))
			elsewhere <- r.Close()
		}()
		for range 4 {
			wantErr(t, "on another thread", <-elsewhere, shoal.ErrAccess)
		}
	})
}

func TestReleaseReturnsAFault(t *testing.T) {
	withEveryGL(t, func(t *testing.T, r *rig) {
		name := r.newBuffer(count(0, 8))
		shared := must(gfx.ShareBuffer[int32](r.gl, name))
		defer shared.Close()
		ok(t, shared.Acquire())
		r.dev.Launch(shoal.Grid(9), advanceCall(shared.Buffer(), 1))
		wantFault(t, shared.Release())

		r.writeBuffer(name, count(10, 8))
		ok(t, shared.Acquire())
		r.dev.Launch(shoal.Grid(8), advanceCall(shared.Buffer(), 1))
		ok(t, shared.Release())
		same(t, "the next turn", readBuffer[int32](r, name, 8), count(11, 8))
	})
}

func TestClosingTheDeviceFirst(t *testing.T) {
	withEveryGL(t, func(t *testing.T, r *rig) {
		shared := must(gfx.ShareBuffer[int32](r.gl, r.newBuffer(count(0, 8))))
		ok(t, shared.Acquire())
		ok(t, r.dev.Close())
		wantErr(t, "Release", shared.Release(), shoal.ErrClosed)
		wantErr(t, "Acquire", shared.Acquire(), shoal.ErrClosed)
		ok(t, shared.Close())
	})
}

func TestImmutableStorage(t *testing.T) {
	withEveryGL(t, func(t *testing.T, r *rig) {
		name := r.generate("glGenBuffers")
		r.call("glBindBuffer", glArrayBuffer, uintptr(name))
		r.call("glBufferStorage", glArrayBuffer, 32, uintptr(unsafe.Pointer(&count(0, 8)[0])), 0)
		shared := must(gfx.ShareBuffer[int32](r.gl, name))
		ok(t, shared.Acquire())
		r.dev.Launch(shoal.Grid(8), advanceCall(shared.Buffer(), 1))
		ok(t, shared.Close())
		same(t, "immutable storage", readBuffer[int32](r, name, 8), count(1, 8))
	})
}

func testTexture[P gfx.Pixel](t *testing.T, r *rig, f textureFormat) {
	before, after := scribble(image.NewNRGBA64(image.Rect(0, 0, 13, 7))), noise(13, 7)
	name := newTexture(r, f, 13, 7, pixelsOf[P](before))
	restore := r.clutter(t)
	shared := must(gfx.ShareTexture[P](r.gl, name))
	defer shared.Close()
	r.wantSharing(t, shared.Sharing(), gfx.DeviceCopy)
	m, got, what := shared.Image(), make([]P, 13*7), fmt.Sprintf("%T in %#x", *new(P), f.internal)
	wantErr(t, what, r.dev.Run(ctx, m.Size(), readCall[P](got, m)), shoal.ErrAccess)

	ok(t, shared.Acquire())
	ok(t, r.dev.Run(ctx, m.Size(), readCall[P](got, m)))
	same(t, what+", read", got, pixelsOf[P](before))
	r.dev.Launch(m.Size(), readCall[P](shared.Buffer(), must(gfx.From[P](after))))
	ok(t, shared.Release())
	restore()
	same(t, what+", written", readTexture[P](r, f, name, 13*7), pixelsOf[P](after))
}

func TestTextures(t *testing.T) {
	withEveryGL(t, func(t *testing.T, r *rig) {
		testTexture[color.RGBA](t, r, rgba8)
		testTexture[color.NRGBA](t, r, textureFormat{glRGBA, glRGBA, glUnsignedByte})
		testTexture[color.RGBA64](t, r, textureFormat{0x805B, glRGBA, glUnsignedShort})
		testTexture[color.Gray](t, r, textureFormat{0x8229, glRed, glUnsignedByte})
		testTexture[color.Gray16](t, r, textureFormat{0x822A, glRed, glUnsignedShort})
		testTexture[gfx.Color](t, r, textureFormat{0x8814, glRGBA, glFloat})
		r.anyWay = true // cudaGL.h does not list the next format
		testTexture[color.RGBA](t, r, textureFormat{0x8C43, glRGBA, glUnsignedByte})
	})
}

func TestBadObjects(t *testing.T) {
	withEveryGL(t, func(t *testing.T, r *rig) {
		buffer, texture := r.newBuffer(count(0, 3)), newTexture(r, rgba8, 2, 2, make([]color.RGBA, 4))
		blank, cube := r.generate("glGenTextures"), r.generate("glGenTextures")
		r.call("glBindTexture", glTexture2D, uintptr(blank))
		r.call("glBindTexture", 0x8513, uintptr(cube))
		wantErr(t, "no such buffer", errOf(gfx.ShareBuffer[int32](r.gl, 999)), shoal.ErrRange)
		wantErr(t, "part of an element", errOf(gfx.ShareBuffer[int64](r.gl, buffer)), shoal.ErrRange)
		wantErr(t, "pointers", errOf(gfx.ShareBuffer[*int](r.gl, r.newBuffer(count(0, 4)))), shoal.ErrUnsupported)
		wantErr(t, "no such texture", errOf(gfx.ShareTexture[color.RGBA](r.gl, 0)), shoal.ErrRange)
		wantErr(t, "no pixels", errOf(gfx.ShareTexture[color.RGBA](r.gl, blank)), shoal.ErrRange)
		wantErr(t, "a cube map", errOf(gfx.ShareTexture[color.RGBA](r.gl, cube)), shoal.ErrUnsupported)
		wantErr(t, "another format", errOf(gfx.ShareTexture[gfx.Color](r.gl, texture)), shoal.ErrUnsupported)
		wantErr(t, "no functions", errOf(gfx.NewGL(r.dev, func(string) unsafe.Pointer { return nil })), shoal.ErrUnsupported)
		wantErr(t, "a second context", errOf(gfx.NewHeadless()), shoal.ErrUnsupported)

		guarded := must(gfx.ShareBuffer[int32](r.gl, buffer, shoal.KernelAccess(shoal.ReadOnly), shoal.NoReadback()))
		defer guarded.Close()
		ok(t, guarded.Acquire())
		wantErr(t, "a read-only buffer", r.dev.Run(ctx, shoal.Grid(3), advanceCall(guarded.Buffer(), 1)), shoal.ErrAccess)
		ok(t, guarded.Release())

		empty := must(gfx.ShareBuffer[int32](r.gl, r.newBuffer(nil)))
		ok(t, empty.Acquire())
		ok(t, empty.Close())

		if guarded.Sharing() == gfx.HostCopy { // CUDA does not allow it while they are registered
			picture := must(gfx.ShareTexture[color.RGBA](r.gl, texture))
			defer picture.Close()
			r.call("glBindTexture", glTexture2D, uintptr(texture))
			r.call("glTexImage2D", glTexture2D, 0, rgba8.internal, 64, 64, 0, glRGBA, glUnsignedByte, 0)
			wantErr(t, "a texture that has grown", picture.Acquire(), shoal.ErrRange)
			r.call("glBindBuffer", glArrayBuffer, uintptr(buffer))
			r.call("glBufferData", glArrayBuffer, 4, 0, glDynamicDraw)
			wantErr(t, "a buffer that has shrunk", guarded.Acquire(), shoal.ErrRange)
		}
	})
}

func TestAbsent(t *testing.T) {
	newRig(t, "go")
	absent := gfx.Absent()
	if len(absent) != 4 || absent["canvas"] == nil || absent["headless"] != nil || absent["opengl"] != nil {
		t.Errorf("got %v, want only the browser's features", absent)
	}
}

//shoal:kernel
func stripes(t shoal.Thread, frame int) color.RGBA {
	return color.RGBA{uint8(t.X + frame), uint8(t.Y), uint8(t.X>>8 | t.Y>>8<<4), 255}
}

// frame4K returns a function that has a kernel fill a texture, and one that checks it.
func frame4K(t testing.TB, r *rig) (draw, check func(frame int)) {
	const width, height = 3840, 2160
	name := newTexture(r, rgba8, width, height, make([]color.RGBA, width*height))
	shared := must(gfx.ShareTexture[color.RGBA](r.gl, name))
	r.wantSharing(t, shared.Sharing(), gfx.DeviceCopy)
	t.Logf("%s and %s: %v", r.dev.Info(), r.renderer(), shared.Sharing())
	t.Cleanup(func() { ok(t, shared.Close()) })
	draw = func(frame int) {
		ok(t, shared.AcquireDiscard())
		r.dev.Launch(shared.Image().Size(), stripesCall(shared.Buffer(), frame))
		ok(t, shared.Release())
		r.call("glFinish")
	}
	return draw, func(frame int) {
		for i, got := range readTexture[color.RGBA](r, rgba8, name, width*height) {
			if want := stripes(shoal.Thread{X: i % width, Y: i / width}, frame); got != want {
				t.Fatalf("pixel %d is %v, want %v", i, got, want)
			}
		}
	}
}

// On cuda it fails unless the frame stays on the GPU: a copy through the host would
// take a ring of staging memory.
func TestFrame4K(t *testing.T) {
	r := newRig(t, os.Getenv("SHOAL_DEVICE"))
	if backend := r.dev.Info().Backend; backend == "interp" || backend == "cuda" && !r.direct() {
		t.Skipf("it would show nothing on %s, with OpenGL on %s", r.dev.Info(), r.renderer())
	}
	draw, check := frame4K(t, r)
	draw(1)
	draw(2)
	check(2)
	if staged := r.dev.Stats().StagingBytes; r.direct() && staged > 4<<20 {
		t.Errorf("%d bytes of staging memory are in use", staged)
	}
}

func BenchmarkFrame4K(b *testing.B) {
	r := newRig(b, os.Getenv("SHOAL_DEVICE"))
	draw, check := frame4K(b, r)
	b.SetBytes(3840 * 2160 * 4)
	draw(0)
	for b.Loop() {
		draw(1)
	}
	check(1)
}

// BenchmarkFrame4KByHand is what sharing replaces: download the frame, and upload it to OpenGL.
func BenchmarkFrame4KByHand(b *testing.B) {
	r, size := newRig(b, os.Getenv("SHOAL_DEVICE")), shoal.Grid(3840, 2160)
	pixels := make([]color.RGBA, size.X*size.Y)
	newTexture(r, rgba8, size.X, size.Y, pixels)
	b.SetBytes(3840 * 2160 * 4)
	for b.Loop() {
		ok(b, r.dev.Run(ctx, size, stripesCall(pixels, 1)))
		r.call("glTexSubImage2D", glTexture2D, 0, 0, 0, 3840, 2160, glRGBA, glUnsignedByte, uintptr(unsafe.Pointer(&pixels[0])))
		r.call("glFinish")
	}
}
