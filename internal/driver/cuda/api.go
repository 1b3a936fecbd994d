//go:build !shoal_nogpu && (linux || windows) && !android && (amd64 || arm64)

package cuda

import (
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/driver/clib"
)

var library clib.Library

var (
	cuInit                    = library.Declare("cuInit")
	cuGetErrorString          = library.Declare("cuGetErrorString")
	cuDriverGetVersion        = library.Declare("cuDriverGetVersion")
	cuDeviceGet               = library.Declare("cuDeviceGet")
	cuDeviceGetCount          = library.Declare("cuDeviceGetCount")
	cuDeviceGetName           = library.Declare("cuDeviceGetName")
	cuDeviceGetAttribute      = library.Declare("cuDeviceGetAttribute")
	cuDeviceTotalMem          = library.Declare("cuDeviceTotalMem_v2")
	cuDevicePrimaryCtxRetain  = library.Declare("cuDevicePrimaryCtxRetain")
	cuDevicePrimaryCtxRelease = library.Declare("cuDevicePrimaryCtxRelease_v2")
	cuCtxGetCurrent           = library.Declare("cuCtxGetCurrent")
	cuCtxSetCurrent           = library.Declare("cuCtxSetCurrent")
	cuCtxPushCurrent          = library.Declare("cuCtxPushCurrent_v2")
	cuCtxPopCurrent           = library.Declare("cuCtxPopCurrent_v2")
	cuMemAlloc                = library.Declare("cuMemAlloc_v2")
	cuMemFree                 = library.Declare("cuMemFree_v2")
	cuMemGetAddressRange      = library.Declare("cuMemGetAddressRange_v2")
	cuMemHostAlloc            = library.Declare("cuMemHostAlloc")
	cuMemFreeHost             = library.Declare("cuMemFreeHost")
	cuMemHostRegister         = library.Declare("cuMemHostRegister_v2")
	cuMemHostUnregister       = library.Declare("cuMemHostUnregister")
	cuPointerGetAttribute     = library.Declare("cuPointerGetAttribute")
	cuMemcpyAsync             = library.Declare("cuMemcpyAsync")
	cuMemsetD8Async           = library.Declare("cuMemsetD8Async")
	cuMemsetD16Async          = library.Declare("cuMemsetD16Async")
	cuMemsetD32Async          = library.Declare("cuMemsetD32Async")
	cuLibraryLoadData         = library.Declare("cuLibraryLoadData")
	cuLibraryGetKernel        = library.Declare("cuLibraryGetKernel")
	cuKernelGetFunction       = library.Declare("cuKernelGetFunction")
	cuFuncGetAttribute        = library.Declare("cuFuncGetAttribute")
	cuLibraryUnload           = library.Declare("cuLibraryUnload")
	cuLaunchKernel            = library.Declare("cuLaunchKernel")
	cuStreamCreate            = library.Declare("cuStreamCreate")
	cuStreamQuery             = library.Declare("cuStreamQuery")
	cuStreamSynchronize       = library.Declare("cuStreamSynchronize")
	cuStreamDestroy           = library.Declare("cuStreamDestroy_v2")
	cuEventCreate             = library.Declare("cuEventCreate")
	cuEventRecord             = library.Declare("cuEventRecord")
	cuEventQuery              = library.Declare("cuEventQuery")
	cuEventElapsedTime        = library.Declare("cuEventElapsedTime")
	cuEventDestroy            = library.Declare("cuEventDestroy_v2")
)

// Constants of cuda.h.
const (
	attrMaxThreadsPerBlock = 1
	attrMaxSharedPerBlock  = 8
	attrClockRate          = 13
	attrMultiprocessors    = 16
	attrUnifiedAddressing  = 41
	attrCapabilityMajor    = 75
	attrCapabilityMinor    = 76

	funcMaxThreads  = 0
	funcSharedBytes = 1

	pointerMemoryType    = 2
	pointerOnDevice      = 3
	pointerDeviceOrdinal = 9
	pointerRangeStart    = 11
	pointerRangeSize     = 12

	memoryDevice = 2
	memoryArray  = 3

	jitErrorLog     = 5
	jitErrorLogSize = 6

	hostDeviceMap      = 2
	streamNonBlocking  = 1
	eventDisableTiming = 2

	statusInvalidValue = 1
	statusOutOfMemory  = 2
	statusNotReady     = 600
)

func libraryFile() string {
	if runtime.GOOS == "windows" {
		return "nvcuda.dll"
	}
	return "libcuda.so.1"
}

// initialize loads the library, once for the process.
var initialize = sync.OnceValue(func() error {
	if err := library.Load(libraryFile()); err != nil {
		return fmt.Errorf("no NVIDIA driver: %w", err)
	}
	s := new(session)
	s.call(cuInit, 0)
	return s.err
})

// A statusError is a failed call.
type statusError struct {
	function string
	status   uint32
	text     string
}

func (e *statusError) Error() string {
	text := fmt.Sprintf("%s: %s (CUDA error %d)", e.function, e.text, e.status)
	if kind := e.Unwrap(); kind != nil {
		return kind.Error() + ": " + text
	}
	return text
}

func (e *statusError) Unwrap() error {
	switch e.status {
	case statusOutOfMemory:
		return driver.ErrOutOfMemory
	case 209, 221, 222, 223, 701, 801: // the code cannot be compiled, or is too much for this GPU
		return driver.ErrUnsupported
	case 4, 46, 214, 220, 226, 700, 702, 709, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911, 999: // the context is ruined
		return driver.ErrDeviceLost
	}
	return nil
}

// A session is a sequence of calls that stops at its first error. It lives in the
// heap, so that C may write to it and calls allocate nothing.
type session struct {
	args    [11]uintptr
	outputs [2]uint64
	err     error
	pushed  bool
}

var sessions = sync.Pool{New: func() any { return new(session) }}

// enter begins a session with context current, which is a property of the thread.
// A thread that had none keeps this one, which saves a call next time. Any other
// is put back, for the sake of other users of CUDA in the process.
func enter(context uintptr) *session {
	runtime.LockOSThread()
	s := sessions.Get().(*session)
	switch s.get(cuCtxGetCurrent) {
	case context:
	case 0:
		s.call(cuCtxSetCurrent, context)
	default:
		s.call(cuCtxPushCurrent, context)
		s.pushed = s.err == nil
	}
	return s
}

// leave ends a session that enter began, and returns its error.
func (s *session) leave() error {
	if s.pushed {
		s.status(cuCtxPopCurrent, s.out(1))
	}
	runtime.UnlockOSThread()
	err := s.err
	s.err, s.pushed = nil, false
	sessions.Put(s)
	return err
}

// out clears the i'th output and returns its address.
func (s *session) out(i int) uintptr {
	s.outputs[i] = 0
	return uintptr(unsafe.Pointer(&s.outputs[i]))
}

// pointer returns the first output, an address outside the Go heap.
func (s *session) pointer() unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&s.outputs[0])) }

// invoke is a variable so that tests can stand in for the driver.
var invoke = (*clib.Func).Call

func (s *session) status(f *clib.Func, args ...uintptr) uint32 {
	return uint32(invoke(f, s.args[:copy(s.args[:], args)]...))
}

func (s *session) call(f *clib.Func, args ...uintptr) {
	if s.err == nil {
		s.check(f, s.status(f, args...))
	}
}

// release is call for what must be tried even after an error.
func (s *session) release(f *clib.Func, handle uintptr) {
	if status := s.status(f, handle); s.err == nil {
		s.check(f, status)
	}
}

// get calls a function whose first parameter is its result.
func (s *session) get(f *clib.Func, args ...uintptr) uintptr {
	all := [len(s.args)]uintptr{s.out(0)}
	s.call(f, all[:1+copy(all[1:], args)]...)
	if s.err != nil {
		return 0
	}
	return uintptr(s.outputs[0])
}

// ready calls a function that asks whether work has finished.
func (s *session) ready(f *clib.Func, handle uintptr) bool {
	if s.err != nil {
		return false
	}
	status := s.status(f, handle)
	if status != statusNotReady {
		s.check(f, status)
	}
	return status == 0
}

func (s *session) check(f *clib.Func, status uint32) {
	if status == 0 {
		return
	}
	text := "unknown error"
	if s.status(cuGetErrorString, uintptr(status), s.out(0)) == 0 {
		text = clib.String(s.pointer())
	}
	s.err = &statusError{f.Name, status, text}
}

// address pins the first element of s and returns its address.
func address[T any](pins *runtime.Pinner, s []T) uintptr {
	pins.Pin(&s[0])
	return uintptr(unsafe.Pointer(&s[0]))
}
