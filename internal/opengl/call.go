//go:build !shoal_nogpu && (linux || darwin || windows) && !android && !ios && (amd64 || arm64)

package opengl

import (
	"sync"

	"github.com/ebitengine/purego"
	"github.com/shoal/shoal/internal/driver/clib"
)

var errAbsent error

// call calls f. A pointer that is converted in the argument list stays valid until
// it returns.
//
//go:uintptrescapes
func (f function) call(args ...uintptr) uintptr {
	result, _, _ := purego.SyscallN(uintptr(f), args...)
	return result
}

// loadEGL returns eglGetProcAddress.
var loadEGL = sync.OnceValues(func() (Loader, error) {
	var library clib.Library
	getProcAddress := library.Declare("eglGetProcAddress")
	if err := library.Load("libEGL.so.1"); err != nil {
		return nil, err
	}
	var load Loader
	getProcAddress.Bind(&load)
	return load, nil
})

func (f function) text(args ...uintptr) string {
	if p := pointer(f.call(args...)); p != nil {
		return clib.String(p)
	}
	return ""
}
