package gfx

import (
	"unsafe"

	"github.com/shoal/shoal/internal/opengl"
)

// A Headless is an OpenGL context that needs no window and no display, for servers and
// tests. It has no default framebuffer.
type Headless struct{ context *opengl.Headless }

// NewHeadless makes a core context of OpenGL 3.3 or later, on the first of EGL's
// devices that offers one. The context is current on the calling goroutine, which is
// locked to its thread until Close.
func NewHeadless() (*Headless, error) {
	context, err := opengl.NewHeadless()
	if err != nil {
		return nil, fromGL(err)
	}
	return &Headless{context}, nil
}

// ProcAddress returns the address of an OpenGL function, for [NewGL] and for bindings.
func (h *Headless) ProcAddress(name string) unsafe.Pointer { return h.context.ProcAddress(name) }

// Close destroys the context. Call it on the goroutine that made it. It is harmless twice.
func (h *Headless) Close() error { return fromGL(h.context.Close()) }
