// Package opencl drives any device that has OpenCL 1.2 or later, through the
// system's OpenCL library, which it loads at run time without cgo. The build tag
// shoal_nogpu leaves it out.
package opencl

import (
	"path/filepath"
	"runtime"
	"slices"
)

// Driver offers the machine's OpenCL devices.
type Driver struct{}

// gpuFiles are the files through which a program reaches a GPU on Linux.
var gpuFiles = []string{"/dev/dri/*", "/dev/kfd", "/dev/nvidia*", "/dev/dxg", "/dev/mali*", "/dev/kgsl*", "/dev/galcore"}

// NoGPU reports whether the machine is known to have no GPU. Loading a software
// driver only to pass it over would cost time, memory and threads.
func NoGPU() bool {
	return runtime.GOOS == "linux" && !slices.ContainsFunc(gpuFiles, func(pattern string) bool {
		found, _ := filepath.Glob(pattern) // only a bad pattern is an error
		return len(found) > 0
	})
}
