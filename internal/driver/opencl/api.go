//go:build !shoal_nogpu && (linux || darwin || windows) && !android && !ios && (amd64 || arm64)

package opencl

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"unsafe"

	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/driver/clib"
)

var library clib.Library

var (
	clGetPlatformIDs           = library.Declare("clGetPlatformIDs")
	clGetDeviceIDs             = library.Declare("clGetDeviceIDs")
	clGetDeviceInfo            = library.Declare("clGetDeviceInfo")
	clCreateContext            = library.Declare("clCreateContext")
	clReleaseContext           = library.Declare("clReleaseContext")
	clCreateCommandQueue       = library.Declare("clCreateCommandQueue")
	clReleaseCommandQueue      = library.Declare("clReleaseCommandQueue")
	clFlush                    = library.Declare("clFlush")
	clFinish                   = library.Declare("clFinish")
	clCreateBuffer             = library.Declare("clCreateBuffer")
	clGetMemObjectInfo         = library.Declare("clGetMemObjectInfo")
	clReleaseMemObject         = library.Declare("clReleaseMemObject")
	clEnqueueMapBuffer         = library.Declare("clEnqueueMapBuffer")
	clEnqueueUnmapMemObject    = library.Declare("clEnqueueUnmapMemObject")
	clEnqueueMigrateMemObjects = library.Declare("clEnqueueMigrateMemObjects")
	clEnqueueReadBuffer        = library.Declare("clEnqueueReadBuffer")
	clEnqueueWriteBuffer       = library.Declare("clEnqueueWriteBuffer")
	clEnqueueCopyBuffer        = library.Declare("clEnqueueCopyBuffer")
	clEnqueueFillBuffer        = library.Declare("clEnqueueFillBuffer")
	clCreateProgramWithSource  = library.Declare("clCreateProgramWithSource")
	clBuildProgram             = library.Declare("clBuildProgram")
	clGetProgramBuildInfo      = library.Declare("clGetProgramBuildInfo")
	clReleaseProgram           = library.Declare("clReleaseProgram")
	clCreateKernel             = library.Declare("clCreateKernel")
	clGetKernelWorkGroupInfo   = library.Declare("clGetKernelWorkGroupInfo")
	clSetKernelArg             = library.Declare("clSetKernelArg")
	clReleaseKernel            = library.Declare("clReleaseKernel")
	clEnqueueNDRangeKernel     = library.Declare("clEnqueueNDRangeKernel")
	clWaitForEvents            = library.Declare("clWaitForEvents")
	clGetEventInfo             = library.Declare("clGetEventInfo")
	clGetEventProfilingInfo    = library.Declare("clGetEventProfilingInfo")
	clRetainEvent              = library.Declare("clRetainEvent")
	clReleaseEvent             = library.Declare("clReleaseEvent")
)

// LibraryFile names the system's OpenCL library.
func LibraryFile() string {
	switch runtime.GOOS {
	case "darwin":
		return "/System/Library/Frameworks/OpenCL.framework/OpenCL"
	case "windows":
		return "OpenCL.dll"
	}
	return "libOpenCL.so.1"
}

// Constants of cl.h.
const (
	deviceType              = 0x1000
	deviceVendorID          = 0x1001
	deviceComputeUnits      = 0x1002
	deviceMaxGroupSize      = 0x1004
	deviceMaxItemSizes      = 0x1005
	deviceClockFrequency    = 0x100C
	deviceMaxAllocSize      = 0x1010
	deviceMaxParameterSize  = 0x1017
	deviceSingleFPConfig    = 0x101B
	deviceGlobalMemSize     = 0x101F
	deviceLocalMemSize      = 0x1023
	deviceEndianLittle      = 0x1026
	deviceAvailable         = 0x1027
	deviceCompilerAvailable = 0x1028
	deviceName              = 0x102B
	driverVersion           = 0x102D
	deviceProfile           = 0x102E
	deviceExtensions        = 0x1030
	deviceHostUnifiedMemory = 0x1035
	deviceCVersion          = 0x103D
	deviceCapabilityMajorNV = 0x4000

	contextPlatform = 0x1084
	memSize         = 0x1102
	memContext      = 0x1106
	programBuildLog = 0x1183
	kernelGroupSize = 0x11B0
	eventStatus     = 0x11D3
	profilingStart  = 0x1282
	profilingEnd    = 0x1283

	typeCPU = 1 << 1
	typeGPU = 1 << 2
	typeAll = 0xFFFFFFFF

	fpDenorm           = 1 << 0
	fpCorrectlyRounded = 1 << 7

	queueProfiling   = 1 << 1
	mapReadWrite     = 1<<0 | 1<<1
	migrateUndefined = 1 << 1

	memReadWrite    = 1 << 0
	memReadOnly     = 1 << 2
	memUseHostPtr   = 1 << 3
	memAllocHostPtr = 1 << 4
	memCopyHostPtr  = 1 << 5

	statusDeviceNotFound    = -1
	statusNotAvailable      = -2
	statusAllocationFailure = -4
	statusOutOfResources    = -5
	statusOutOfHostMemory   = -6
	statusBuildFailure      = -11
	statusInvalidGroupSize  = -54
	statusInvalidBufferSize = -61
	statusInvalidGlobalSize = -63
	statusPlatformNotFound  = -1001
)

// A statusError is a failed call.
type statusError struct {
	function string
	status   int32
}

func (e *statusError) Error() string {
	text := fmt.Sprintf("%s: OpenCL error %d", e.function, e.status)
	if kind := e.Unwrap(); kind != nil {
		return kind.Error() + ": " + text
	}
	return text
}

func (e *statusError) Unwrap() error {
	switch e.status {
	case statusAllocationFailure, statusOutOfResources, statusOutOfHostMemory, statusInvalidBufferSize:
		return driver.ErrOutOfMemory
	case statusBuildFailure, statusInvalidGroupSize, statusInvalidGlobalSize:
		return driver.ErrUnsupported
	case statusNotAvailable:
		return driver.ErrDeviceLost
	}
	return nil
}

func check(f *clib.Func, status int32) error {
	if status == 0 {
		return nil
	}
	return &statusError{f.Name, status}
}

// A frame is the arguments of a call and room for what it writes. It lives in the
// heap, so that calls allocate nothing.
type frame struct {
	args [10]uintptr
	out  uint64
}

var frames = sync.Pool{New: func() any { return new(frame) }}

// output stands for a pointer to 8 zeroed bytes, among the last arguments of invoke.
const output = ^uintptr(0)

// invoke calls f, and returns its result and its output.
func invoke(f *clib.Func, first []uintptr, last ...uintptr) (result uintptr, out uint64) {
	fr := frames.Get().(*frame)
	defer frames.Put(fr)
	args := append(fr.args[:0], first...)
	for _, arg := range last {
		if arg == output {
			arg = uintptr(unsafe.Pointer(&fr.out))
		}
		args = append(args, arg)
	}
	fr.out = 0
	result = f.Call(args...)
	return result, fr.out
}

// callKeeping is call for arguments that point to the caller's variables.
//
//go:uintptrescapes
func callKeeping(f *clib.Func, args ...uintptr) error { return call(f, args...) }

// call calls a function that returns a status. What its arguments point to must be
// in the heap, and stay reachable.
func call(f *clib.Func, args ...uintptr) error {
	status, _ := invoke(f, args)
	return check(f, int32(status))
}

// create calls a function that returns an object, and whose last parameter gets the status.
//
//go:uintptrescapes
func create(f *clib.Func, args ...uintptr) (uintptr, error) {
	object, status := invoke(f, args, output)
	return object, check(f, int32(status))
}

// query calls a clGet…Info function for a number.
func query[T int32 | uint32 | uint64 | uintptr](f *clib.Func, args ...uintptr) (T, error) {
	status, value := invoke(f, args, unsafe.Sizeof(T(0)), output, 0)
	return T(value), check(f, int32(status))
}

// list calls a function that takes a capacity, an array and a pointer to the length.
// The unit of both numbers is unit bytes.
func list[T any](f *clib.Func, unit uintptr, args ...uintptr) ([]T, error) {
	status, length := invoke(f, args, 0, 0, output)
	n := uintptr(length)
	if err := check(f, int32(status)); err != nil || n == 0 {
		return nil, err
	}
	var pins runtime.Pinner
	defer pins.Unpin()
	items := make([]T, n*unit/unsafe.Sizeof(*new(T)))
	pins.Pin(&items[0])
	return items, call(f, append(args, n, uintptr(unsafe.Pointer(&items[0])), 0)...)
}

// text calls a clGet…Info function for a string.
func text(f *clib.Func, args ...uintptr) (string, error) {
	bytes, err := list[byte](f, 1, args...)
	return strings.Trim(string(bytes), "\x00 \n"), err
}

func cString(s string) unsafe.Pointer { return unsafe.Pointer(&append([]byte(s), 0)[0]) }

// release gives up the object that *handle names, if there is one.
func release(f *clib.Func, handle *uintptr) error {
	object := *handle
	if *handle = 0; object == 0 {
		return nil
	}
	return call(f, object)
}
