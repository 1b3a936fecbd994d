package driver

// A GLSharer is a Device that can reach OpenGL's objects without the host. Its
// methods, and those of what they return, are called on the thread where the
// object's context is current. They finish their work before they return.
//
// An error from either method means only that the object must go through the host.
type GLSharer interface {
	ShareGLBuffer(name uint32) (GLBuffer, error)
	// ShareGLTexture shares level 0 of a GL_TEXTURE_2D.
	ShareGLTexture(name uint32, rowBytes, rows int64) (GLTexture, error)
}

// A GLBuffer is a buffer object that the device can address. It may outlive the device.
type GLBuffer interface {
	// Map waits for OpenGL's work on the object and returns its memory, which may be
	// somewhere else each time.
	Map() (Memory, error)
	Unmap() error
	Close() error
}

// A GLTexture is a texture that the device can copy to and from rows with no gaps
// between them. It may outlive the device.
type GLTexture interface {
	Read(dst Memory) error
	Write(src Memory) error
	Close() error
}
