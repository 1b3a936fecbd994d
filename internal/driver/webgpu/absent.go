//go:build shoal_nogpu || !(js || ((linux || darwin || windows) && !android && !ios && (amd64 || arm64)))

package webgpu

import (
	"fmt"
	"runtime"
)

func adapters() ([]*adapter, error) {
	return nil, fmt.Errorf("not in this %s/%s build: it needs js, or linux, darwin or windows on amd64 or arm64, without the tag shoal_nogpu", runtime.GOOS, runtime.GOARCH)
}
