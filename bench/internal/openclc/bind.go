//go:build !shoal_nogpu && (linux || darwin || windows) && !android && !ios && (amd64 || arm64)

package openclc

import (
	"encoding/binary"
	"fmt"
	"runtime"
	"sync"
	"time"
	"unsafe"

	"github.com/shoal/shoal/internal/driver/clib"
	"github.com/shoal/shoal/internal/driver/opencl"
)

var (
	library clib.Library
	load    = sync.OnceValue(func() error { return library.Load(opencl.LibraryFile()) })

	clCreateProgramWithSource = library.Declare("clCreateProgramWithSource")
	clBuildProgram            = library.Declare("clBuildProgram")
	clCreateKernel            = library.Declare("clCreateKernel")
	clSetKernelArg            = library.Declare("clSetKernelArg")
	clReleaseKernel           = library.Declare("clReleaseKernel")
	clEnqueueNDRangeKernel    = library.Declare("clEnqueueNDRangeKernel")
	clFinish                  = library.Declare("clFinish")
	clGetEventProfilingInfo   = library.Declare("clGetEventProfilingInfo")
	clReleaseEvent            = library.Declare("clReleaseEvent")
)

const profilingStart, profilingEnd = 0x1282, 0x1283

// calls is a sequence of calls that stops at its first error.
type calls struct {
	pins runtime.Pinner
	err  error
}

func (c *calls) call(f *clib.Func, args ...uintptr) {
	if c.err == nil {
		c.check(f, int32(f.Call(args...)))
	}
}

func (c *calls) create(f *clib.Func, args ...uintptr) (object uintptr) {
	if status := new(int32); c.err == nil {
		object = f.Call(append(args, address(c, status))...)
		c.check(f, *status)
	}
	return object
}

func (c *calls) check(f *clib.Func, status int32) {
	const outOfResources, invalidGroupSize = -5, -54
	if f == clEnqueueNDRangeKernel && (status == outOfResources || status == invalidGroupSize) {
		c.err = fmt.Errorf("%w: OpenCL error %d", ErrGroupSize, status)
	} else if status != 0 {
		c.err = fmt.Errorf("%s: OpenCL error %d", f.Name, status)
	}
}

func address[T any](c *calls, p *T) uintptr {
	c.pins.Pin(p)
	return uintptr(unsafe.Pointer(p))
}

func (c *calls) text(s string) uintptr { return address(c, &append([]byte(s), 0)[0]) }

// Build compiles source with the driver's default options.
func Build(context uintptr, source string) (Program, error) {
	c := calls{err: load()}
	defer c.pins.Unpin()
	program := c.create(clCreateProgramWithSource, context, 1, address(&c, new(c.text(source))), 0)
	c.call(clBuildProgram, program, 0, 0, 0, 0, 0)
	return Program(program), c.err
}

// Time runs l over at least size threads, on a queue that has profiling, and returns
// the kernel's time on the device.
func (l Launch) Time(queue uintptr, size, group [3]int) (time.Duration, error) {
	var c calls
	defer c.pins.Unpin()
	kernel := c.create(clCreateKernel, uintptr(l.Program), c.text(l.Kernel))
	if c.err != nil {
		return 0, c.err
	}
	defer clReleaseKernel.Call(kernel)
	for i, arg := range l.Args {
		if b, ok := arg.(Buffer); ok {
			arg = uint64(b)
		}
		bytes, err := binary.Append(nil, binary.NativeEndian, arg)
		if err != nil {
			return 0, err
		}
		c.call(clSetKernelArg, kernel, uintptr(i), uintptr(len(bytes)), address(&c, &bytes[0]))
	}
	for axis, n := range group {
		size[axis] = (size[axis] + n - 1) / n * n
	}
	var event uintptr
	if c.call(clEnqueueNDRangeKernel, queue, kernel, 3, 0, address(&c, &size), address(&c, &group), 0, 0, address(&c, &event)); c.err != nil {
		return 0, c.err
	}
	defer clReleaseEvent.Call(event)
	var start, end time.Duration
	c.call(clFinish, queue)
	c.call(clGetEventProfilingInfo, event, profilingStart, 8, address(&c, &start), 0)
	c.call(clGetEventProfilingInfo, event, profilingEnd, 8, address(&c, &end), 0)
	return end - start, c.err
}
