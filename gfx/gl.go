package gfx

import (
	"errors"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/internal/core"
	"github.com/shoal/shoal/internal/opengl"
)

// A GL joins a device to an OpenGL context, so that they can share objects.
//
// It, and the Acquire, Release and Close of what it shares, must be called on the
// thread where that context is current. On a thread with none they give
// [shoal.ErrAccess]. They keep the context's state, but clear its error flags.
type GL struct {
	device  *core.Device
	context *opengl.Context
}

// NewGL joins dev to the current context, which has OpenGL 3.2 or later. procAddress
// finds its functions, as GLFW's GetProcAddress or [Headless.ProcAddress] does.
func NewGL(dev *shoal.Device, procAddress func(name string) unsafe.Pointer) (*GL, error) {
	if procAddress == nil {
		return nil, failf(shoal.ErrUnsupported, "NewGL needs a function that finds OpenGL's")
	}
	context, err := opengl.Load(procAddress)
	if err != nil {
		return nil, fromGL(err)
	}
	none, err := shoal.Make[byte](dev, 0)
	if err != nil {
		return nil, err
	}
	defer none.Close()
	return &GL{(*core.Buffer)(none).Device(), context}, nil
}

func fromGL(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, opengl.ErrNotCurrent):
		return failf(shoal.ErrAccess, "%w", err)
	}
	return fmt.Errorf("gfx: %w", err)
}

// A Sharing is the way in which an OpenGL object's contents reach a device and return.
type Sharing uint8

// The ways.
const (
	HostCopy   = Sharing(core.HostCopy)   // copied through the host's memory
	DeviceCopy = Sharing(core.DeviceCopy) // copied within the GPU, as a texture is on cuda
	ZeroCopy   = Sharing(core.ZeroCopy)   // not copied, as a buffer is on cuda
)

func (s Sharing) String() string {
	if s > ZeroCopy {
		return fmt.Sprintf("Sharing(%d)", uint8(s))
	}
	return [...]string{"host copy", "device copy", "zero copy"}[s]
}

// A GLBuffer is an OpenGL buffer object, such as a vertex buffer, that OpenGL and a
// device take turns to use. It starts as OpenGL's.
type GLBuffer[T any] struct{ shared[T] }

// A GLTexture is a [GLBuffer] for level 0 of a GL_TEXTURE_2D.
type GLTexture[P Pixel] struct {
	shared[P]
	image Image[P]
}

type shared[T any] struct {
	loan    *core.Loan
	buffer  *shoal.Buffer[T]
	context *opengl.Context
}

func options(opts []shoal.BufferOption) (all core.BufferOptions) {
	for _, opt := range opts {
		opt(&all)
	}
	return all
}

// ShareBuffer shares the buffer object that has this name. Its size is a whole number
// of T, and stays the same until Close.
func ShareBuffer[T any](gl *GL, name uint32, opts ...shoal.BufferOption) (*GLBuffer[T], error) {
	object, err := gl.context.Buffer(name)
	if err != nil {
		return nil, fromGL(err)
	}
	loan, buffer, err := gl.device.Borrow(core.GLObject{Copier: object, Name: name, Size: object.Size}, core.Elem{Type: reflect.TypeFor[T]()}, options(opts))
	if err != nil {
		return nil, err
	}
	return &GLBuffer[T]{shared[T]{loan, (*shoal.Buffer[T])(buffer), gl.context}}, nil
}

// ShareTexture shares the texture that has this name. Its size and its internal format
// stay the same until Close. That is GL_RGBA8 or GL_SRGB8_ALPHA8 for color.RGBA and
// color.NRGBA, GL_RGBA16 for color.RGBA64 and color.NRGBA64, GL_R8 for color.Gray,
// GL_R16 for color.Gray16, and GL_RGBA32F for Color.
func ShareTexture[P Pixel](gl *GL, name uint32, opts ...shoal.BufferOption) (*GLTexture[P], error) {
	object, err := gl.context.Texture(name, formatOf[P]().gl)
	if err != nil {
		return nil, fromGL(err)
	}
	elem := core.Elem{Type: reflect.TypeFor[P]()}
	size := int64(object.Width) * int64(object.Height) * int64(elem.Size())
	loan, buffer, err := gl.device.Borrow(core.GLObject{Copier: object, Name: name, Size: size, Rows: int64(object.Height)}, elem, options(opts))
	if err != nil {
		return nil, err
	}
	t := &GLTexture[P]{shared: shared[P]{loan, (*shoal.Buffer[P])(buffer), gl.context}}
	if t.image, err = Of[P](t.buffer, object.Width, object.Height); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

// Image returns the texture as an image over its Buffer. Row 0 is the texture's first,
// where the coordinate t is 0.
func (t *GLTexture[P]) Image() Image[P] { return t.image }

// Buffer returns the contents. It is always the same buffer, so calls, views and
// pipelines made with it serve in every turn. A launch or a transfer that uses it while
// it is not acquired gives [shoal.ErrAccess].
func (s *shared[T]) Buffer() *shoal.Buffer[T] { return s.buffer }

// Sharing says whether, and how, the contents are copied in each turn.
func (s *shared[T]) Sharing() Sharing { return Sharing(s.loan.Way) }

// Acquire gives the object to the device, once OpenGL's commands so far have finished
// with it. OpenGL must not use it until Release. Twice in a row gives [shoal.ErrAccess].
func (s *shared[T]) Acquire() error { return s.acquire(true) }

// AcquireDiscard is Acquire for a turn that writes every element. It saves copying them
// to the device, where they are unspecified until they are written.
func (s *shared[T]) AcquireDiscard() error { return s.acquire(false) }

func (s *shared[T]) acquire(fetch bool) error {
	if err := s.context.CheckCurrent(); err != nil {
		return fromGL(err)
	}
	return s.loan.Acquire(fetch)
}

// Release waits for the operations on the buffer and gives the object back to OpenGL.
// It does so even if one has failed, and returns that error. Nothing is copied back if
// nothing could have written the buffer.
func (s *shared[T]) Release() error {
	if err := s.context.CheckCurrent(); err != nil {
		return fromGL(err)
	}
	return s.loan.Release()
}

// Close releases the object if it is acquired, stops sharing it and closes the buffer.
// Call it before OpenGL deletes the object. It is harmless twice.
func (s *shared[T]) Close() error {
	if s.loan.Closed() {
		return nil
	}
	if err := s.context.CheckCurrent(); err != nil {
		return fromGL(err)
	}
	return errors.Join(s.loan.Close(), s.buffer.Close())
}
