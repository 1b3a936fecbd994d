package shoal

import (
	"fmt"

	"github.com/shoal/shoal/internal/core"
	"github.com/shoal/shoal/internal/driver"
)

// The kinds of error, for errors.Is.
var (
	ErrRange       = driver.ErrRange       // a bad offset, size, length, alignment or grid
	ErrClosed      = core.ErrClosed        // a closed handle, queue or device
	ErrAccess      = core.ErrAccess        // a buffer's options forbid it
	ErrUnsupported = driver.ErrUnsupported // this device or type cannot do it
	ErrOverlap     = core.ErrOverlap       // arguments overlap in part, and one is written
	ErrWrongDevice = core.ErrWrongDevice   // a buffer or queue belongs to another Device
	ErrNoDevice    = driver.ErrNoDevice    // no device has the name
	ErrOutOfMemory = driver.ErrOutOfMemory // the device works on
	ErrStale       = core.ErrStale         // the sources have changed since go generate
	ErrDeviceLost  = driver.ErrDeviceLost  // the device can only be closed
)

// A Fault is a panic in a kernel: an index out of range, an integer division by
// zero, a negative shift, a nil pointer or a call of panic.
type Fault struct {
	Kernel string
	Thread Dim    // one of those that faulted
	File   string // an import path and a file's name
	Line   int
	Msg    string // Go's own, less "runtime error: "
}

func (f *Fault) Error() string {
	return fmt.Sprintf("shoal: kernel %s, thread (%d, %d, %d): %s:%d: %s",
		f.Kernel, f.Thread.X, f.Thread.Y, f.Thread.Z, f.File, f.Line, f.Msg)
}

func newFault(f core.Fault) error {
	return &Fault{f.Kernel, Dim{f.Thread[0], f.Thread[1], f.Thread[2]}, f.File, f.Line, f.Msg}
}
