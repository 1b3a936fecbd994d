package opengl

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"github.com/shoal/shoal/internal/driver"
)

// Constants of egl.h and eglext.h.
const (
	eglNone           = 0x3038
	eglMajorVersion   = 0x3098
	eglOpenGLAPI      = 0x30A2
	eglMinorVersion   = 0x30FB
	eglProfileMask    = 0x30FD
	eglCoreProfile    = 1
	eglPlatformDevice = 0x313F
)

type egl struct {
	load                                   Loader
	queryDevices, getDisplay, initialize   function
	bindAPI, createContext, destroyContext function
	makeCurrent, getCurrentContext         function
}

var openEGL = sync.OnceValues(func() (*egl, error) {
	load, err := loadEGL()
	if err != nil {
		return nil, fmt.Errorf("%w: no EGL: %w", driver.ErrUnsupported, err)
	}
	e := &egl{load: load}
	return e, loadAll(load, map[string]*function{
		"eglQueryDevicesEXT": &e.queryDevices, "eglGetPlatformDisplayEXT": &e.getDisplay, "eglInitialize": &e.initialize,
		"eglBindAPI": &e.bindAPI, "eglCreateContext": &e.createContext, "eglDestroyContext": &e.destroyContext,
		"eglMakeCurrent": &e.makeCurrent, "eglGetCurrentContext": &e.getCurrentContext,
	})
})

// succeeds calls a function that returns an EGLBoolean.
//
//go:uintptrescapes
func (f function) succeeds(args ...uintptr) bool { return uint32(f.call(args...)) != 0 }

// A Headless is a context with no window.
type Headless struct {
	*egl
	display, context uintptr
}

// NewHeadless makes a core context of version 3.3 or later, on the first of EGL's
// devices that has one. It locks the goroutine to its thread, where the context is current.
func NewHeadless() (*Headless, error) {
	e, err := openEGL()
	if err != nil {
		return nil, err
	}
	runtime.LockOSThread()
	h, err := e.newContext()
	if err != nil {
		runtime.UnlockOSThread()
		return nil, fmt.Errorf("%w: %w", driver.ErrUnsupported, err)
	}
	return h, nil
}

func (e *egl) newContext() (*Headless, error) {
	if e.getCurrentContext.call() != 0 {
		return nil, errors.New("this thread has an EGL context already")
	}
	devices, count := new([32]uintptr), new(int32)
	e.queryDevices.call(uintptr(len(devices)), uintptr(unsafe.Pointer(devices)), uintptr(unsafe.Pointer(count)))
	wanted := &[...]int32{eglMajorVersion, 3, eglMinorVersion, 3, eglProfileMask, eglCoreProfile, eglNone}
	for _, device := range devices[:*count] {
		// The whole process shares a device's display, so it is never terminated.
		display := e.getDisplay.call(eglPlatformDevice, device, 0)
		if display == 0 || !e.initialize.succeeds(display, 0, 0) || !e.bindAPI.succeeds(eglOpenGLAPI) {
			continue
		}
		context := e.createContext.call(display, 0, 0, uintptr(unsafe.Pointer(wanted)))
		if context == 0 {
			continue
		}
		if e.makeCurrent.succeeds(display, 0, 0, context) {
			return &Headless{e, display, context}, nil
		}
		e.destroyContext.call(display, context)
	}
	return nil, fmt.Errorf("none of EGL's %d devices has OpenGL 3.3 without a window", *count)
}

// ProcAddress is a Loader.
func (h *Headless) ProcAddress(name string) unsafe.Pointer { return h.load(name) }

// Close destroys the context and unlocks the goroutine, unless it has done so.
func (h *Headless) Close() error {
	if h.context == 0 {
		return nil
	}
	if h.getCurrentContext.call() != h.context {
		return ErrNotCurrent
	}
	h.makeCurrent.call(h.display, 0, 0, 0)
	h.destroyContext.call(h.display, h.context)
	h.context = 0
	runtime.UnlockOSThread()
	return nil
}
