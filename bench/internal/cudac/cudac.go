// Package cudac compiles CUDA C with NVRTC, and launches and times it in a
// Shoal device's context, so that both work on the same memory.
package cudac

import (
	"fmt"
	"math"
	"runtime"
	"time"
	"unsafe"
)

// The driver's functions, as cuda.h declares them. Each returns a CUresult.
var (
	cuGetErrorName       func(result int32, name **byte) int32
	cuCtxSetCurrent      func(context uintptr) int32
	cuCtxGetDevice       func(device *int32) int32
	cuDeviceGetAttribute func(value *int32, attribute, device int32) int32
	cuModuleLoadData     func(module *uintptr, image *byte) int32
	cuModuleGetFunction  func(function *uintptr, module uintptr, name string) int32
	cuFuncGetAttribute   func(value *int32, attribute int32, function uintptr) int32
	cuLaunchKernel       func(function uintptr, gx, gy, gz, bx, by, bz, shared uint32, stream uintptr, params *unsafe.Pointer, extra uintptr) int32
	cuMemsetD8Async      func(address uint64, value uint8, n, stream uintptr) int32
	cuStreamCreate       func(stream *uintptr, flags uint32) int32
	cuStreamSynchronize  func(stream uintptr) int32
	cuEventCreate        func(event *uintptr, flags uint32) int32
	cuEventRecord        func(event, stream uintptr) int32
	cuEventSynchronize   func(event uintptr) int32
	cuEventElapsedTime   func(ms *float32, start, end uintptr) int32
)

const (
	deviceAttributeMajor      = 75
	deviceAttributeMinor      = 76
	funcAttributeMaxBlockSize = 0
	streamNonBlocking         = 1
)

// A Stream is a CUDA stream. What is made from it lasts as long as its context.
type Stream struct {
	context, handle uintptr
	start, end      uintptr // events
	// Arch is the GPU's architecture, such as "sm_90".
	Arch string
}

// NewStream returns a new stream of a CUcontext.
func NewStream(context uintptr) (*Stream, error) {
	err := bind([]string{"libcuda.so.1"}, map[string]any{
		"cuGetErrorName": &cuGetErrorName, "cuCtxSetCurrent": &cuCtxSetCurrent,
		"cuCtxGetDevice": &cuCtxGetDevice, "cuDeviceGetAttribute": &cuDeviceGetAttribute,
		"cuModuleLoadData": &cuModuleLoadData, "cuModuleGetFunction": &cuModuleGetFunction,
		"cuFuncGetAttribute": &cuFuncGetAttribute, "cuLaunchKernel": &cuLaunchKernel,
		"cuMemsetD8Async": &cuMemsetD8Async, "cuStreamCreate": &cuStreamCreate, "cuStreamSynchronize": &cuStreamSynchronize,
		"cuEventCreate": &cuEventCreate, "cuEventRecord": &cuEventRecord,
		"cuEventSynchronize": &cuEventSynchronize, "cuEventElapsedTime": &cuEventElapsedTime,
	})
	if err != nil {
		return nil, err
	}
	s := &Stream{context: context}
	var device, major, minor int32
	err = s.call("open",
		func() int32 { return cuCtxGetDevice(&device) },
		func() int32 { return cuDeviceGetAttribute(&major, deviceAttributeMajor, device) },
		func() int32 { return cuDeviceGetAttribute(&minor, deviceAttributeMinor, device) },
		func() int32 { return cuStreamCreate(&s.handle, streamNonBlocking) },
		func() int32 { return cuEventCreate(&s.start, 0) },
		func() int32 { return cuEventCreate(&s.end, 0) })
	s.Arch = fmt.Sprintf("sm_%d%d", major, minor)
	return s, err
}

// call runs driver calls in the stream's context until one fails.
func (s *Stream) call(what string, steps ...func() int32) error {
	runtime.LockOSThread() // the current context belongs to the thread
	defer runtime.UnlockOSThread()
	result := cuCtxSetCurrent(s.context)
	for i := 0; result == 0 && i < len(steps); i++ {
		result = steps[i]()
	}
	if result == 0 {
		return nil
	}
	var name *byte
	cuGetErrorName(result, &name)
	return fmt.Errorf("CUDA C: %s: %s (%d)", what, goString(name), result)
}

func goString(p *byte) string {
	n := 0
	for p != nil && *(*byte)(unsafe.Add(unsafe.Pointer(p), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(p, n))
}

// Fill stores value in n bytes, and waits.
func (s *Stream) Fill(address Address, value uint8, n int) error {
	return s.call("fill",
		func() int32 { return cuMemsetD8Async(uint64(address), value, uintptr(n), s.handle) },
		func() int32 { return cuStreamSynchronize(s.handle) })
}

// Wait waits for all that is queued.
func (s *Stream) Wait() error {
	return s.call("wait", func() int32 { return cuStreamSynchronize(s.handle) })
}

// Time returns how long the GPU takes over what launch queues on the stream.
func (s *Stream) Time(launch func() error) (time.Duration, error) {
	if err := s.call("time", func() int32 { return cuEventRecord(s.start, s.handle) }); err != nil {
		return 0, err
	}
	if err := launch(); err != nil {
		return 0, err
	}
	var ms float32
	err := s.call("time",
		func() int32 { return cuEventRecord(s.end, s.handle) },
		func() int32 { return cuEventSynchronize(s.end) },
		func() int32 { return cuEventElapsedTime(&ms, s.start, s.end) })
	return time.Duration(float64(ms) * float64(time.Millisecond)), err
}

// A Module is loaded machine code.
type Module struct {
	stream *Stream
	handle uintptr
}

// Load loads what Compile returned.
func (s *Stream) Load(cubin []byte) (*Module, error) {
	m := &Module{stream: s}
	return m, s.call("load", func() int32 { return cuModuleLoadData(&m.handle, &cubin[0]) })
}

// A Kernel is an extern "C" __global__ function.
type Kernel struct {
	stream *Stream
	handle uintptr
	name   string
	// MaxBlockSize is the most threads that a block can have.
	MaxBlockSize int
}

// Kernel looks up a kernel by name.
func (m *Module) Kernel(name string) (*Kernel, error) {
	k := &Kernel{stream: m.stream, name: name}
	var threads int32
	err := m.stream.call("find "+name,
		func() int32 { return cuModuleGetFunction(&k.handle, m.handle, name) },
		func() int32 { return cuFuncGetAttribute(&threads, funcAttributeMaxBlockSize, k.handle) })
	k.MaxBlockSize = int(threads)
	return k, err
}

// An Address is a pointer to device memory.
type Address uint64

// An Int3 is CUDA's int3, or the shape of a grid or block.
type Int3 struct{ X, Y, Z int }

// Launch queues the kernel on enough blocks to cover size. An argument is an
// Address, an Int3, a float32, a float64 or an int, which becomes a C int.
func (k *Kernel) Launch(size, block Int3, args ...any) error {
	values := make([][2]uint64, len(args))
	params := make([]unsafe.Pointer, len(args))
	for i, arg := range args {
		switch v := arg.(type) {
		case Address:
			values[i][0] = uint64(v)
		case Int3:
			values[i] = [2]uint64{uint64(v.X) | uint64(v.Y)<<32, uint64(v.Z)}
		case int:
			values[i][0] = uint64(v)
		case float32:
			values[i][0] = uint64(math.Float32bits(v))
		case float64:
			values[i][0] = math.Float64bits(v)
		default:
			return fmt.Errorf("CUDA C: launch %s: argument %d is a %T", k.name, i, arg)
		}
		params[i] = unsafe.Pointer(&values[i])
	}
	blocks := func(cells, each int) uint32 { return uint32((cells + each - 1) / each) }
	defer runtime.KeepAlive(params)
	return k.stream.call("launch "+k.name, func() int32 {
		return cuLaunchKernel(k.handle, blocks(size.X, block.X), blocks(size.Y, block.Y), blocks(size.Z, block.Z),
			uint32(block.X), uint32(block.Y), uint32(block.Z), 0, k.stream.handle, unsafe.SliceData(params), 0)
	})
}
