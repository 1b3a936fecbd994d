package opengl

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/shoal/shoal/internal/driver"
)

// A Buffer is a buffer object, as it was when it was found.
type Buffer struct {
	*Context
	Name uint32
	Size int64
}

// Buffer finds a buffer object.
func (c *Context) Buffer(name uint32) (Buffer, error) {
	b := Buffer{Context: c, Name: name}
	if err := c.CheckCurrent(); err != nil {
		return b, err
	}
	if uint8(c.isBuffer.call(uintptr(name))) == 0 {
		return b, fmt.Errorf("%w: the current OpenGL context has no buffer %d", driver.ErrRange, name)
	}
	err := b.bound(glCopyReadBuffer, func() {
		c.getBufferParameter.call(glCopyReadBuffer, glBufferSize, uintptr(unsafe.Pointer(&b.Size)))
	})
	return b, err
}

func (b Buffer) String() string { return fmt.Sprint("OpenGL buffer ", b.Name) }

func (b Buffer) bound(target uintptr, f func()) error {
	return b.checked(b.String(), func() {
		defer b.set(b.bindBuffer, target, target, uintptr(b.Name))()
		f()
	})
}

// Check fails unless the thread's context has the object, with the same size.
func (b Buffer) Check() error {
	now, err := b.Buffer(b.Name)
	if err == nil && now != b {
		return fmt.Errorf("%w: %v had %d bytes when it was shared, and has %d", driver.ErrRange, b, b.Size, now.Size)
	}
	return err
}

// Read fills dst, which has the object's size.
func (b Buffer) Read(dst []byte) error {
	return b.bound(glCopyReadBuffer, func() {
		b.getBufferSubData.call(glCopyReadBuffer, 0, uintptr(len(dst)), uintptr(unsafe.Pointer(&dst[0])))
	})
}

// Write sets every byte.
func (b Buffer) Write(src []byte) error {
	return b.bound(glCopyWriteBuffer, func() {
		if b.takesHostData() {
			b.bufferSubData.call(glCopyWriteBuffer, 0, uintptr(len(src)), uintptr(unsafe.Pointer(&src[0])))
			return
		}
		relay := new(uint32)
		b.genBuffers.call(1, uintptr(unsafe.Pointer(relay)))
		restore := b.set(b.bindBuffer, glCopyReadBuffer, glCopyReadBuffer, uintptr(*relay))
		b.bufferData.call(glCopyReadBuffer, uintptr(len(src)), uintptr(unsafe.Pointer(&src[0])), glStreamCopy)
		b.copyBufferSubData.call(glCopyReadBuffer, glCopyWriteBuffer, 0, 0, uintptr(len(src)))
		restore()
		b.deleteBuffers.call(1, uintptr(unsafe.Pointer(relay)))
		// Or the copy could land on top of what the host writes next, through a mapping.
		b.finish.call()
	})
}

// takesHostData reports whether the bound object can be written without a relay.
func (b Buffer) takesHostData() bool {
	if !b.hasStorage {
		return true
	}
	flags := new(int64)
	b.getBufferParameter.call(glCopyWriteBuffer, glBufferStorageFlags, uintptr(unsafe.Pointer(flags)))
	return *flags&glDynamicStorage != 0
}

// A Format is a layout of pixels, and the textures that store just that.
type Format struct {
	name            string
	internal        []int32
	bits            int32 // of a channel, which an unsized format leaves to the driver
	channels, datum uintptr
}

const (
	glRed           = 0x1903
	glRGBA          = 0x1908
	glUnsignedByte  = 0x1401
	glUnsignedShort = 0x1403
	glFloat         = 0x1406
)

// The formats.
var (
	RGBA8   = &Format{"GL_RGBA8 or GL_SRGB8_ALPHA8", []int32{0x8058, 0x8C43, glRGBA}, 8, glRGBA, glUnsignedByte}
	RGBA16  = &Format{"GL_RGBA16", []int32{0x805B}, 16, glRGBA, glUnsignedShort}
	RGBA32F = &Format{"GL_RGBA32F", []int32{0x8814}, 32, glRGBA, glFloat}
	R8      = &Format{"GL_R8", []int32{0x8229, glRed}, 8, glRed, glUnsignedByte}
	R16     = &Format{"GL_R16", []int32{0x822A}, 16, glRed, glUnsignedShort}
)

// A Texture is level 0 of a GL_TEXTURE_2D, as it was when it was found.
type Texture struct {
	*Context
	Name          uint32
	Width, Height int
	format        *Format
}

// Texture finds a texture of the given format.
func (c *Context) Texture(name uint32, format *Format) (Texture, error) {
	t := Texture{Context: c, Name: name, format: format}
	if err := c.CheckCurrent(); err != nil {
		return t, err
	}
	if uint8(c.isTexture.call(uintptr(name))) == 0 {
		return t, fmt.Errorf("%w: the current OpenGL context has no texture %d", driver.ErrRange, name)
	}
	parameter := func(which uintptr) int32 {
		value := new(int32)
		c.getTexLevelParameter.call(glTexture2D, 0, which, uintptr(unsafe.Pointer(value)))
		return *value
	}
	var internal, bits int32
	err := t.bound(func() {
		t.Width, t.Height = int(parameter(glTextureWidth)), int(parameter(glTextureHeight))
		internal, bits = parameter(glInternalFormat), parameter(glTextureRedSize)
	})
	switch {
	case err != nil:
		return t, fmt.Errorf("%w: only a GL_TEXTURE_2D can be shared", err)
	case t.Width == 0 || t.Height == 0:
		return t, fmt.Errorf("%w: %v has no pixels", driver.ErrRange, t)
	case !slices.Contains(format.internal, internal) || bits != format.bits:
		return t, fmt.Errorf("%w: %v has the internal format %#04x, and these pixels need %s", driver.ErrUnsupported, t, internal, format.name)
	}
	return t, nil
}

func (t Texture) String() string { return fmt.Sprint("OpenGL texture ", t.Name) }

func (t Texture) bound(f func()) error {
	return t.checked(t.String(), func() {
		defer t.set(t.bindTexture, glTexture2D, glTextureBinding2D, uintptr(t.Name))()
		f()
	})
}

// Check fails unless the thread's context has the texture, with the same size and format.
func (t Texture) Check() error {
	now, err := t.Texture(t.Name, t.format)
	if err == nil && now != t {
		return fmt.Errorf("%w: %v was %d by %d when it was shared, and is %d by %d", driver.ErrRange, t, t.Width, t.Height, now.Width, now.Height)
	}
	return err
}

// A packing is the state that says where pixels lie on their way in one direction.
type packing struct {
	buffer, binding uintptr
	alignment       uintptr
	zero            [4]uintptr // swap bytes, row length, skip rows, skip pixels
}

var (
	pack   = packing{0x88EB, 0x88ED, 0x0D05, [4]uintptr{0x0D00, 0x0D02, 0x0D03, 0x0D04}}
	unpack = packing{0x88EC, 0x88EF, 0x0CF5, [4]uintptr{0x0CF0, 0x0CF2, 0x0CF3, 0x0CF4}}
)

// transfer calls f with pixels in the host's memory, and no gaps between them.
func (t Texture) transfer(p packing, f func()) error {
	return t.bound(func() {
		defer t.set(t.bindBuffer, p.buffer, p.binding, 0)()
		defer t.set(t.pixelStore, p.alignment, p.alignment, 1)()
		for _, name := range p.zero {
			defer t.set(t.pixelStore, name, name, 0)()
		}
		f()
	})
}

// Read fills dst, which has the size of the texture. Check must just have passed,
// since OpenGL writes as much as the texture holds.
func (t Texture) Read(dst []byte) error {
	return t.transfer(pack, func() {
		t.getTexImage.call(glTexture2D, 0, t.format.channels, t.format.datum, uintptr(unsafe.Pointer(&dst[0])))
	})
}

// Write sets every pixel.
func (t Texture) Write(src []byte) error {
	return t.transfer(unpack, func() {
		t.texSubImage.call(glTexture2D, 0, 0, 0, uintptr(t.Width), uintptr(t.Height), t.format.channels, t.format.datum, uintptr(unsafe.Pointer(&src[0])))
	})
}
