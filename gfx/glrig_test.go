//go:build !shoal_nogpu && linux && !android && (amd64 || arm64)

package gfx_test

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/ebitengine/purego"
	"github.com/shoal/shoal"
	"github.com/shoal/shoal/gfx"
	"github.com/shoal/shoal/internal/conformance"
	"github.com/shoal/shoal/internal/core"
	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/driver/host"
	"github.com/shoal/shoal/internal/driver/interp"
	"github.com/shoal/shoal/internal/opengl"
)

const (
	glArrayBuffer   = 0x8892
	glDynamicDraw   = 0x88E8
	glTexture2D     = 0x0DE1
	glRed           = 0x1903
	glRGBA          = 0x1908
	glUnsignedByte  = 0x1401
	glUnsignedShort = 0x1403
	glFloat         = 0x1406
)

// A rig is a device and an OpenGL context on the test's own goroutine.
type rig struct {
	*gfx.Headless
	dev    *shoal.Device
	gl     *gfx.GL
	anyWay bool
}

func withEveryGL(t *testing.T, test func(*testing.T, *rig)) {
	for _, name := range append(slices.Clone(conformance.DeviceNames()), "restless") {
		t.Run(name, func(t *testing.T) { test(t, newRig(t, name)) })
	}
}

func newRig(t testing.TB, device string) *rig {
	h, err := gfx.NewHeadless()
	if err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	ok(t, err)
	r, use := &rig{Headless: h}, shoal.Use(device)
	stand := &restless{rig: r}
	if device == "restless" {
		use = func(c *core.Config) { c.Name, c.Backends = device, []driver.Backend{{Name: device, Driver: stand}} }
	}
	t.Cleanup(func() {
		if flag := uint32(r.call("glGetError")); flag != 0 || stand.registered != 0 {
			t.Errorf("OpenGL's error is %#x, and %d objects are still registered", flag, stand.registered)
		}
		ok(t, h.Close())
	})
	r.dev = open(t, use)
	r.gl = must(gfx.NewGL(r.dev, h.ProcAddress))
	return r
}

//go:uintptrescapes
func (r *rig) call(function string, args ...uintptr) uintptr {
	result, _, _ := purego.SyscallN(uintptr(r.ProcAddress(function)), args...)
	return result
}

func (r *rig) renderer() string {
	var getString func(uint32) string
	purego.RegisterFunc(&getString, uintptr(r.ProcAddress("glGetString")))
	return getString(0x1F01)
}

// direct reports whether the device should reach OpenGL's memory by itself.
func (r *rig) direct() bool {
	backend := r.dev.Info().Backend
	return backend == "restless" || backend == "cuda" && strings.Contains(r.renderer(), strings.TrimPrefix(r.dev.Info().Name, "NVIDIA "))
}

func (r *rig) wantSharing(t testing.TB, got, ifDirect gfx.Sharing) {
	t.Helper()
	if want := map[bool]gfx.Sharing{true: ifDirect}[r.direct()]; got != want && !r.anyWay {
		t.Errorf("it is shared by %v, want %v", got, want)
	}
}

func (r *rig) generate(function string) (name uint32) {
	r.call(function, 1, uintptr(unsafe.Pointer(&name)))
	return name
}

func (r *rig) newBuffer(data []int32) uint32 {
	name := r.generate("glGenBuffers")
	r.call("glBindBuffer", glArrayBuffer, uintptr(name))
	r.call("glBufferData", glArrayBuffer, uintptr(4*len(data)), uintptr(unsafe.Pointer(unsafe.SliceData(data))), glDynamicDraw)
	return name
}

func (r *rig) writeBuffer(name uint32, data []int32) {
	r.call("glBindBuffer", glArrayBuffer, uintptr(name))
	r.call("glBufferSubData", glArrayBuffer, 0, uintptr(4*len(data)), uintptr(unsafe.Pointer(&data[0])))
}

func readBuffer[T any](r *rig, name uint32, n int) []T {
	data := make([]T, n)
	r.call("glBindBuffer", glArrayBuffer, uintptr(name))
	r.call("glGetBufferSubData", glArrayBuffer, 0, uintptr(n)*unsafe.Sizeof(data[0]), uintptr(unsafe.Pointer(&data[0])))
	return data
}

type textureFormat struct{ internal, channels, datum uintptr }

var rgba8 = textureFormat{0x8058, glRGBA, glUnsignedByte}

func newTexture[P any](r *rig, f textureFormat, width, height int, pixels []P) uint32 {
	const unpackAlignment, minFilter, nearest = 0x0CF5, 0x2801, 0x2600
	name := r.generate("glGenTextures")
	r.call("glBindTexture", glTexture2D, uintptr(name))
	r.call("glTexParameteri", glTexture2D, minFilter, nearest)
	r.call("glPixelStorei", unpackAlignment, 1)
	r.call("glTexImage2D", glTexture2D, 0, f.internal, uintptr(width), uintptr(height), 0, f.channels, f.datum, uintptr(unsafe.Pointer(&pixels[0])))
	return name
}

func readTexture[P any](r *rig, f textureFormat, name uint32, n int) []P {
	const packAlignment = 0x0D05
	pixels := make([]P, n)
	r.call("glBindTexture", glTexture2D, uintptr(name))
	r.call("glPixelStorei", packAlignment, 1)
	r.call("glGetTexImage", glTexture2D, 0, f.channels, f.datum, uintptr(unsafe.Pointer(&pixels[0])))
	return pixels
}

// clutter sets all the state that bears on a transfer, as a program might have it.
// restore checks that it is still so, and puts it right.
func (r *rig) clutter(t *testing.T) (restore func()) {
	type setting struct {
		function                   string
		key, query, value, neutral uintptr
	}
	buffer := uintptr(r.newBuffer(count(0, 1)))
	settings := []setting{
		{"glBindTexture", glTexture2D, 0x8069, uintptr(r.generate("glGenTextures")), 0},
		{"glBindBuffer", 0x88EB, 0x88ED, buffer, 0}, {"glBindBuffer", 0x88EC, 0x88EF, buffer, 0},
		{"glPixelStorei", 0x0D05, 0x0D05, 8, 4}, {"glPixelStorei", 0x0CF5, 0x0CF5, 8, 4},
	}
	for _, key := range []uintptr{0x0D00, 0x0D02, 0x0D03, 0x0D04, 0x0CF0, 0x0CF2, 0x0CF3, 0x0CF4} {
		settings = append(settings, setting{"glPixelStorei", key, key, 1, 0})
	}
	for _, s := range settings {
		r.call(s.function, s.key, s.value)
	}
	return func() {
		for _, s := range settings {
			var got uint32
			if r.call("glGetIntegerv", s.query, uintptr(unsafe.Pointer(&got))); uintptr(got) != s.value {
				t.Errorf("the state %#x is %d, and was %d", s.query, got, s.value)
			}
			r.call(s.function, s.key, s.neutral)
		}
	}
}

// restless stands in for CUDA. It is the interpreter, and maps a buffer object to another
// place each time, filling the old one with junk.
type restless struct {
	interp.Driver
	rig        *rig
	registered int
}

type restlessDevice struct {
	driver.Device
	driver.Batcher
	*restless
}

func (s *restless) Open(index int, exact bool) (driver.Device, error) {
	d, err := s.Driver.Open(index, exact)
	return restlessDevice{d, d.(driver.Batcher), s}, err
}

func (d restlessDevice) ShareGLBuffer(name uint32) (driver.GLBuffer, error) {
	d.registered++
	object := must(must(opengl.Load(d.rig.ProcAddress)).Buffer(name))
	return &restlessObject{device: d, copier: object, size: object.Size}, nil
}

func (d restlessDevice) ShareGLTexture(name uint32, rowBytes, rows int64) (driver.GLTexture, error) {
	for _, format := range []*opengl.Format{opengl.RGBA8, opengl.RGBA16, opengl.RGBA32F, opengl.R8, opengl.R16} {
		if object, err := must(opengl.Load(d.rig.ProcAddress)).Texture(name, format); err == nil && int64(object.Height) == rows {
			d.registered++
			return &restlessObject{device: d, copier: object, size: rowBytes * rows}, nil
		}
	}
	return nil, errors.New("no such texture")
}

type restlessObject struct {
	device restlessDevice
	copier core.Copier
	size   int64
	mapped driver.Memory
	past   []driver.Memory // kept, so that no place comes twice
}

var errMapping = errors.New("mapped twice, unmapped twice, or closed while mapped")

func (o *restlessObject) Map() (driver.Memory, error) {
	if o.mapped.Size > 0 {
		return o.mapped, errMapping
	}
	o.mapped = must(o.device.Alloc(o.size, driver.OnDevice))
	return o.mapped, o.Read(o.mapped)
}

func (o *restlessObject) Unmap() error {
	m := o.mapped
	if m.Size == 0 {
		return errMapping
	}
	o.mapped, o.past = driver.Memory{}, append(o.past, m)
	return errors.Join(o.Write(m), host.Stream{}.Fill(m, []byte{0xee}))
}

func (o *restlessObject) Read(dst driver.Memory) error  { return o.copier.Read(dst.Bytes()[:o.size]) }
func (o *restlessObject) Write(src driver.Memory) error { return o.copier.Write(src.Bytes()[:o.size]) }

func (o *restlessObject) Close() error {
	if o.device.registered--; o.mapped.Size > 0 {
		return errMapping
	}
	return nil
}
