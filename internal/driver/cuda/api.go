//go:build !shoal_nogpu && (linux || windows) && !android && (amd64 || arm64)

package cuda

import (
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/shoal/shoal/internal/driver"
)

// A function is an entry point of the driver API.
type function struct {
	name string
	addr uintptr
}

var functions []*function

func declare(name string) *function {
	f := &function{name: name}
	functions = append(functions, f)
	return f
}

var (
	cuInit                      = declare("cuInit")
	cuGetErrorString            = declare("cuGetErrorString")
	cuDriverGetVersion          = declare("cuDriverGetVersion")
	cuDeviceGet                 = declare("cuDeviceGet")
	cuDeviceGetCount            = declare("cuDeviceGetCount")
	cuDeviceGetName             = declare("cuDeviceGetName")
	cuDeviceGetAttribute        = declare("cuDeviceGetAttribute")
	cuDeviceTotalMem            = declare("cuDeviceTotalMem_v2")
	cuDevicePrimaryCtxRetain    = declare("cuDevicePrimaryCtxRetain")
	cuDevicePrimaryCtxRelease   = declare("cuDevicePrimaryCtxRelease_v2")
	cuCtxGetCurrent             = declare("cuCtxGetCurrent")
	cuCtxSetCurrent             = declare("cuCtxSetCurrent")
	cuCtxPushCurrent            = declare("cuCtxPushCurrent_v2")
	cuCtxPopCurrent             = declare("cuCtxPopCurrent_v2")
	cuCtxGetStreamPriorityRange = declare("cuCtxGetStreamPriorityRange")
	cuMemAlloc                  = declare("cuMemAlloc_v2")
	cuMemFree                   = declare("cuMemFree_v2")
	cuMemHostAlloc              = declare("cuMemHostAlloc")
	cuMemFreeHost               = declare("cuMemFreeHost")
	cuMemHostRegister           = declare("cuMemHostRegister_v2")
	cuMemHostUnregister         = declare("cuMemHostUnregister")
	cuPointerGetAttribute       = declare("cuPointerGetAttribute")
	cuMemcpyAsync               = declare("cuMemcpyAsync")
	cuMemsetD8Async             = declare("cuMemsetD8Async")
	cuMemsetD16Async            = declare("cuMemsetD16Async")
	cuMemsetD32Async            = declare("cuMemsetD32Async")
	cuModuleLoadDataEx          = declare("cuModuleLoadDataEx")
	cuModuleGetFunction         = declare("cuModuleGetFunction")
	cuModuleUnload              = declare("cuModuleUnload")
	cuLaunchKernel              = declare("cuLaunchKernel")
	cuStreamCreateWithPriority  = declare("cuStreamCreateWithPriority")
	cuStreamQuery               = declare("cuStreamQuery")
	cuStreamSynchronize         = declare("cuStreamSynchronize")
	cuStreamDestroy             = declare("cuStreamDestroy_v2")
	cuEventCreate               = declare("cuEventCreate")
	cuEventRecord               = declare("cuEventRecord")
	cuEventQuery                = declare("cuEventQuery")
	cuEventElapsedTime          = declare("cuEventElapsedTime")
	cuEventDestroy              = declare("cuEventDestroy_v2")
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

	pointerDeviceOrdinal = 9
	pointerRangeStart    = 11
	pointerRangeSize     = 12

	jitErrorLog     = 5
	jitErrorLogSize = 6

	hostDeviceMap      = 2
	streamNonBlocking  = 1
	eventDisableTiming = 2

	statusOutOfMemory = 2
	statusNotReady    = 600
)

// initialize loads the library, once for the process.
var initialize = sync.OnceValue(func() error {
	library, err := openLibrary()
	if err != nil {
		return fmt.Errorf("no NVIDIA driver: %w", err)
	}
	for _, f := range functions {
		if f.addr, err = lookUp(library, f.name); err != nil {
			return fmt.Errorf("the NVIDIA driver is too old: it lacks %s", f.name)
		}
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

func (s *session) status(f *function, args ...uintptr) uint32 {
	result, _, _ := purego.SyscallN(f.addr, s.args[:copy(s.args[:], args)]...)
	return uint32(result)
}

func (s *session) call(f *function, args ...uintptr) {
	if s.err == nil {
		s.check(f, s.status(f, args...))
	}
}

// get calls a function whose first parameter is its result.
func (s *session) get(f *function, args ...uintptr) uintptr {
	all := [len(s.args)]uintptr{s.out(0)}
	s.call(f, all[:1+copy(all[1:], args)]...)
	if s.err != nil {
		return 0
	}
	return uintptr(s.outputs[0])
}

// ready calls a function that asks whether work has finished.
func (s *session) ready(f *function, handle uintptr) bool {
	if s.err != nil {
		return false
	}
	status := s.status(f, handle)
	if status != statusNotReady {
		s.check(f, status)
	}
	return status == 0
}

func (s *session) check(f *function, status uint32) {
	if status == 0 {
		return
	}
	text := "unknown error"
	if s.status(cuGetErrorString, uintptr(status), s.out(0)) == 0 {
		text = goString(s.pointer())
	}
	s.err = &statusError{f.name, status, text}
}

func goString(p unsafe.Pointer) string {
	var text []byte
	for ; *(*byte)(p) != 0; p = unsafe.Add(p, 1) {
		text = append(text, *(*byte)(p))
	}
	return string(text)
}

// address pins the first element of s and returns its address.
func address[T any](pins *runtime.Pinner, s []T) uintptr {
	pins.Pin(&s[0])
	return uintptr(unsafe.Pointer(&s[0]))
}
