//go:build !shoal_nogpu && (linux || windows) && !android && (amd64 || arm64)

package cuda

import (
	"errors"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/driver/clib"
)

// graphics is apart from library, so that a driver without these still computes.
var graphics clib.Library

var (
	cuGLGetDevices                      = graphics.Declare("cuGLGetDevices_v2")
	cuGraphicsGLRegisterBuffer          = graphics.Declare("cuGraphicsGLRegisterBuffer")
	cuGraphicsGLRegisterImage           = graphics.Declare("cuGraphicsGLRegisterImage")
	cuGraphicsUnregisterResource        = graphics.Declare("cuGraphicsUnregisterResource")
	cuGraphicsMapResources              = graphics.Declare("cuGraphicsMapResources")
	cuGraphicsUnmapResources            = graphics.Declare("cuGraphicsUnmapResources")
	cuGraphicsResourceGetMappedPointer  = graphics.Declare("cuGraphicsResourceGetMappedPointer_v2")
	cuGraphicsSubResourceGetMappedArray = graphics.Declare("cuGraphicsSubResourceGetMappedArray")
	cuMemcpy2DUnaligned                 = graphics.Declare("cuMemcpy2DUnaligned_v2")
)

var loadGraphics = sync.OnceValue(func() error { return graphics.Load(libraryFile()) })

// Constants of cuda.h, cudaGL.h and gl.h.
const (
	registerNoHints = 0
	glDeviceListAll = 1
	glTexture2D     = 0x0DE1
)

// A resource is a registered object. It holds the primary context for itself, so
// that it can be unregistered after its device is closed.
type resource struct {
	device *device
	handle uintptr
}

// The one copy that takes any pitch runs on the default stream, so all this file's
// work does. Shoal's other streams do not wait for that one, nor it for them.
const defaultStream = 0

func (d *device) register(f *clib.Func, args ...uintptr) (*resource, error) {
	if err := loadGraphics(); err != nil {
		return nil, err
	}
	if err := d.checkGLContext(); err != nil {
		return nil, err
	}
	s := enter(d.context)
	s.get(cuDevicePrimaryCtxRetain, d.handle)
	if s.err != nil {
		return nil, s.leave()
	}
	r := &resource{d, s.get(f, args...)}
	if err := s.leave(); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// checkGLContext fails unless this GPU runs the thread's OpenGL context.
func (d *device) checkGLContext() error {
	var pins runtime.Pinner
	defer pins.Unpin()
	devices := make([]int32, 16)
	s := enter(d.context)
	count := int(s.get(cuGLGetDevices, address(&pins, devices), uintptr(len(devices)), glDeviceListAll))
	if err := s.leave(); err != nil {
		return err
	}
	if !slices.Contains(devices[:min(count, len(devices))], int32(d.handle)) {
		return errors.New("another GPU runs the OpenGL context")
	}
	return nil
}

// list returns the address of an array of the one resource.
func (r *resource) list() uintptr { return uintptr(unsafe.Pointer(&r.handle)) }

// Unmap orders OpenGL's later work after the stream's. Any other stream's has finished.
func (r *resource) Unmap() error {
	return r.device.call(cuGraphicsUnmapResources, 1, r.list(), defaultStream)
}

// mapFor maps the resource, calls f, and waits for the stream, since a map orders only
// that one after OpenGL's work. If any of it fails, the resource is left unmapped.
func (r *resource) mapFor(f func(*session)) error {
	if err := r.device.call(cuGraphicsMapResources, 1, r.list(), defaultStream); err != nil {
		return err
	}
	s := enter(r.device.context)
	f(s)
	s.call(cuStreamSynchronize, defaultStream)
	if err := s.leave(); err != nil {
		return errors.Join(err, r.Unmap())
	}
	return nil
}

func (r *resource) Close() error {
	var err error
	if r.handle != 0 {
		err = r.device.call(cuGraphicsUnregisterResource, r.handle)
	}
	s := new(session)
	s.call(cuDevicePrimaryCtxRelease, r.device.handle)
	return errors.Join(err, s.err)
}

type glBuffer struct{ *resource }

// ShareGLBuffer implements driver.GLSharer.
func (d *device) ShareGLBuffer(name uint32) (driver.GLBuffer, error) {
	r, err := d.register(cuGraphicsGLRegisterBuffer, uintptr(name), registerNoHints)
	if err != nil {
		return nil, err
	}
	return glBuffer{r}, nil
}

func (b glBuffer) Map() (m driver.Memory, err error) {
	err = b.mapFor(func(s *session) {
		m.Addr = uint64(s.get(cuGraphicsResourceGetMappedPointer, s.out(1), b.handle))
		m.Size = int64(s.outputs[1])
	})
	return m, err
}

// A glTexture maps to a CUarray, whose layout is opaque: no pointer reaches its pixels.
type glTexture struct {
	*resource
	job copy2D
}

// A copy2D is a CUDA_MEMCPY2D.
type copy2D struct {
	src, dst       copySide
	rowBytes, rows uintptr
}

type copySide struct {
	x, y   uintptr
	kind   uint32
	host   uintptr
	device uint64
	array  uintptr
	pitch  uintptr
}

// ShareGLTexture implements driver.GLSharer.
func (d *device) ShareGLTexture(name uint32, rowBytes, rows int64) (driver.GLTexture, error) {
	r, err := d.register(cuGraphicsGLRegisterImage, uintptr(name), glTexture2D, registerNoHints)
	if err != nil {
		return nil, err
	}
	return &glTexture{r, copy2D{rowBytes: uintptr(rowBytes), rows: uintptr(rows)}}, nil
}

func (t *glTexture) Read(dst driver.Memory) error  { return t.copy(&t.job.src, &t.job.dst, dst) }
func (t *glTexture) Write(src driver.Memory) error { return t.copy(&t.job.dst, &t.job.src, src) }

func (t *glTexture) copy(array, linear *copySide, m driver.Memory) error {
	const layer, level = 0, 0
	err := t.mapFor(func(s *session) {
		*array = copySide{kind: memoryArray, array: s.get(cuGraphicsSubResourceGetMappedArray, t.handle, layer, level)}
		*linear = copySide{kind: memoryDevice, device: m.Addr, pitch: t.job.rowBytes}
		s.call(cuMemcpy2DUnaligned, uintptr(unsafe.Pointer(&t.job)))
	})
	if err != nil {
		return err
	}
	return t.Unmap()
}
