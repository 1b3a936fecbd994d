//go:build shoal_nogpu || !((linux || darwin || windows) && !android && !ios && (amd64 || arm64))

package opengl

import (
	"fmt"
	"runtime"
)

var errAbsent = fmt.Errorf("not in this %s/%s build: it needs linux, darwin or windows on amd64 or arm64, without the tag shoal_nogpu", runtime.GOOS, runtime.GOARCH)

// No function can be loaded, so none is called.
func (function) call(...uintptr) uintptr { return 0 }
func (function) text(...uintptr) string  { return "" }

func loadEGL() (Loader, error) { return nil, errAbsent }
