// Package opengl copies OpenGL's buffer objects and textures to and from the host,
// and makes contexts that have no window. It leaves a context's state as it finds
// it, but for the error flags.
package opengl

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/shoal/shoal/internal/driver"
)

// Absent says why this build cannot call OpenGL, or is nil.
func Absent() error { return errAbsent }

// A Loader returns the address of a function, or nil.
type Loader = func(name string) unsafe.Pointer

// A function is the address of a C function that takes integers and pointers.
type function uintptr

// pointer returns an address outside the Go heap.
func pointer(address uintptr) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&address)) }

func loadAll(load Loader, functions map[string]*function) error {
	for name, f := range functions {
		if *f = function(load(name)); *f == 0 {
			return fmt.Errorf("%w: there is no function %s", driver.ErrUnsupported, name)
		}
	}
	return nil
}

// A Context is the functions of an OpenGL context.
type Context struct {
	getString, getError, getInteger              function
	isBuffer, bindBuffer, getBufferParameter     function
	genBuffers, deleteBuffers, bufferData        function
	getBufferSubData, copyBufferSubData          function
	isTexture, bindTexture, getTexLevelParameter function
	pixelStore, getTexImage, texSubImage         function
	getStringAt, bufferSubData, finish           function

	hasStorage bool // buffers may be immutable
}

// Constants of glcorearb.h.
const (
	glVersion            = 0x1F02
	glExtensions         = 0x1F03
	glNumExtensions      = 0x821D
	glBufferStorageFlags = 0x8220
	glDynamicStorage     = 0x0100
	glOutOfMemory        = 0x0505
	glBufferSize         = 0x8764
	glStreamCopy         = 0x88E2
	glCopyReadBuffer     = 0x8F36 // and its binding
	glCopyWriteBuffer    = 0x8F37 // and its binding
	glTexture2D          = 0x0DE1
	glTextureBinding2D   = 0x8069
	glTextureWidth       = 0x1000
	glTextureHeight      = 0x1001
	glInternalFormat     = 0x1003
	glTextureRedSize     = 0x805C
)

// ErrNotCurrent is the error of a call from a thread that has no context.
var ErrNotCurrent = errors.New("no OpenGL context is current on this thread: call from the goroutine that made it current, after runtime.LockOSThread")

// Load returns the thread's current context.
func Load(load Loader) (*Context, error) {
	if errAbsent != nil {
		return nil, fmt.Errorf("%w: OpenGL is %w", driver.ErrUnsupported, errAbsent)
	}
	c := new(Context)
	if err := loadAll(load, map[string]*function{"glGetString": &c.getString}); err != nil {
		return nil, err
	}
	version := c.getString.text(glVersion)
	if version == "" {
		return nil, ErrNotCurrent
	}
	var major, minor int // that of OpenGL ES starts with its name
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil || major*10+minor < 32 {
		return nil, fmt.Errorf("%w: sharing needs OpenGL 3.2 or later, and the context is %q", driver.ErrUnsupported, version)
	}
	err := loadAll(load, map[string]*function{
		"glGetError": &c.getError, "glGetIntegerv": &c.getInteger,
		"glIsBuffer": &c.isBuffer, "glBindBuffer": &c.bindBuffer, "glGetBufferParameteri64v": &c.getBufferParameter,
		"glGenBuffers": &c.genBuffers, "glDeleteBuffers": &c.deleteBuffers, "glBufferData": &c.bufferData,
		"glGetBufferSubData": &c.getBufferSubData, "glCopyBufferSubData": &c.copyBufferSubData,
		"glIsTexture": &c.isTexture, "glBindTexture": &c.bindTexture, "glGetTexLevelParameteriv": &c.getTexLevelParameter,
		"glPixelStorei": &c.pixelStore, "glGetTexImage": &c.getTexImage, "glTexSubImage2D": &c.texSubImage,
		"glGetStringi": &c.getStringAt, "glBufferSubData": &c.bufferSubData, "glFinish": &c.finish,
	})
	c.hasStorage = err == nil && (major*10+minor >= 44 || c.hasExtension("GL_ARB_buffer_storage"))
	return c, err
}

func (c *Context) hasExtension(name string) bool {
	for i := range c.integer(glNumExtensions) {
		if c.getStringAt.text(glExtensions, i) == name {
			return true
		}
	}
	return false
}

// CheckCurrent fails if the thread has no context.
func (c *Context) CheckCurrent() error {
	if c.getString.call(glVersion) == 0 {
		return ErrNotCurrent
	}
	return nil
}

// takeError clears the error flags, of which there are only a few, and returns the first.
func (c *Context) takeError() (first uint32) {
	for range 16 {
		flag := uint32(c.getError.call())
		if flag == 0 {
			break
		}
		if first == 0 {
			first = flag
		}
	}
	return first
}

// checked returns the error that f causes.
func (c *Context) checked(what string, f func()) error {
	c.takeError()
	f()
	switch flag := c.takeError(); flag {
	case 0:
		return nil
	case glOutOfMemory:
		return fmt.Errorf("%w: OpenGL, in %s", driver.ErrOutOfMemory, what)
	default:
		return fmt.Errorf("%w: OpenGL error %#04x in %s", driver.ErrUnsupported, flag, what)
	}
}

func (c *Context) integer(name uintptr) uintptr {
	value := new(uint32)
	c.getInteger.call(name, uintptr(unsafe.Pointer(value)))
	return uintptr(*value)
}

// set changes a piece of state that setter(key, value) sets and query reads, and
// returns a function that puts it back.
func (c *Context) set(setter function, key, query, value uintptr) (restore func()) {
	old := c.integer(query)
	setter.call(key, value)
	return func() { setter.call(key, old) }
}
