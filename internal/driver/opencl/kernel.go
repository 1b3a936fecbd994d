//go:build !shoal_nogpu && (linux || darwin || windows) && !android && !ios && (amd64 || arm64)

package opencl

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/emit/clc"
	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/plan"
)

// Drivers for processors keep a whole group's variables on one thread's stack.
const maxGroupStack = 4 << 20

type kernel struct {
	*clc.Kernel
	foreign                    *foreign // in its place
	program, handle, constants uintptr

	// Arguments belong to the kernel, so this is held from the first to the enqueue.
	mu          sync.Mutex
	words       []uint64
	buffer      uintptr
	grid, group [2]uintptr
}

// admit says why the device cannot run a kernel, if it cannot.
func (t *traits) admit(k *clc.Kernel, groupSize int) error {
	for _, o := range optional {
		if slices.Contains(k.Extensions, o.extension) && !t.has(o.extension) {
			return fmt.Errorf("it uses %s, and the device lacks %s", o.gives, o.extension)
		}
	}
	if k.SharedBytes > int64(t.shared) {
		return fmt.Errorf("it needs %d bytes of shared memory, and the device has %d", k.SharedBytes, t.shared)
	}
	if n := 8 * (len(k.Words) + len(k.Buffers) + min(len(k.Constants), 1)); n > int(t.parameterBytes) {
		return fmt.Errorf("its arguments need %d bytes, and the device allows %d", n, t.parameterBytes)
	}
	if n := k.PrivateBytes * int64(groupSize); t.software() && n > maxGroupStack {
		return fmt.Errorf("a group's variables need %d bytes, and the device allows %d", n, maxGroupStack)
	}
	return nil
}

func (d *device) Load(v *plan.Variant) (driver.Code, error) {
	k := &kernel{Kernel: clc.Emit(v.Func, v.GroupSize, d.dialect())}
	if slices.Contains(k.Extensions, "cl_khr_fp64") && !d.has("cl_khr_fp64") {
		return nil, driver.NeedsFloat64(v)
	}
	if err := d.admit(k.Kernel, v.GroupSize); err != nil {
		return nil, fmt.Errorf("%w: %s: %w", driver.ErrUnsupported, v.Func.Name, err)
	}
	if err := d.build(k, v.GroupSize); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", v.Func.Name, err), k.release())
	}
	k.Source, k.Constants = "", nil
	d.mu.Lock()
	defer d.mu.Unlock()
	d.kernels[k] = struct{}{}
	return k, nil
}

func (d *device) Unload(c driver.Code) error {
	k := c.(*kernel)
	d.mu.Lock()
	delete(d.kernels, k)
	d.mu.Unlock()
	defer keepSignals()()
	return k.release()
}

// compile sets k's program.
func (d *device) compile(k *kernel, program, options string) (err error) {
	var pins runtime.Pinner
	defer pins.Unpin()
	source := cString(program)
	pins.Pin(source)
	if k.program, err = create(clCreateProgramWithSource, d.context, 1, uintptr(unsafe.Pointer(&source)), 0); err != nil {
		return err
	}
	options += " -w" // some drivers count their warnings on standard error
	if err := callKeeping(clBuildProgram, k.program, 1, uintptr(unsafe.Pointer(&d.id)), uintptr(cString(options)), 0, 0); err != nil {
		log, _ := text(clGetProgramBuildInfo, k.program, d.id, programBuildLog) // the first error matters more
		return fmt.Errorf("%w: %.8000s", err, log)
	}
	return nil
}

func (d *device) build(k *kernel, groupSize int) (err error) {
	defer keepSignals()()
	options := "-cl-std=CL1.2"
	if d.floats&fpCorrectlyRounded != 0 {
		options += " -cl-fp32-correctly-rounded-divide-sqrt"
	}
	if err := d.compile(k, k.Source, options); err != nil {
		return err
	}
	if k.handle, err = create(clCreateKernel, k.program, uintptr(cString(clc.Entry))); err != nil {
		return err
	}
	// NVIDIA's driver answers 256 for every kernel, and yet obeys the size in the text.
	if most, err := query[uintptr](clGetKernelWorkGroupInfo, k.handle, d.id, kernelGroupSize); err != nil {
		return err
	} else if int(most) < groupSize && d.vendor != vendorNVIDIA {
		return fmt.Errorf("%w: it has groups of %d threads, and the device has room for %d", driver.ErrUnsupported, groupSize, most)
	}
	if len(k.Constants) == 0 {
		return nil
	}
	if k.constants, err = d.newBuffer(memReadOnly|memCopyHostPtr, int64(len(k.Constants)), unsafe.Pointer(&k.Constants[0])); err != nil {
		return err
	}
	return k.setBuffer(len(k.Buffers), k.constants)
}

func (k *kernel) setWords() error {
	return call(clSetKernelArg, k.handle, 0, uintptr(8*len(k.words)), uintptr(unsafe.Pointer(&k.words[0])))
}

func (k *kernel) setBuffer(i int, handle uintptr) error {
	k.buffer = handle
	return call(clSetKernelArg, k.handle, uintptr(1+i), unsafe.Sizeof(handle), uintptr(unsafe.Pointer(&k.buffer)))
}

// memoriesOf appends the memory behind each of k.Buffers. One that the launch has no
// memory for is empty, and becomes a null pointer.
func (k *kernel) memoriesOf(d *driver.Dispatch, memories []driver.Memory) []driver.Memory {
	for _, buffer := range k.Buffers {
		var longest driver.Memory
		for _, m := range d.Memories {
			if off := d.Params[buffer.Param] - m.Addr; off < uint64(m.Size) && m.Size-int64(off) > longest.Size {
				longest = m.Slice(int64(off), m.Size-int64(off))
			}
		}
		if buffer.Param == ir.ParamRecord { // the records after it are other launches'
			longest.Size = min(longest.Size, plan.RecordBytes)
		}
		memories = append(memories, longest)
	}
	return memories
}

// setArguments needs k.mu.
func (k *kernel) setArguments(params []uint64, memories []driver.Memory) error {
	k.words = k.words[:0]
	for _, i := range k.Words {
		k.words = append(k.words, params[i])
	}
	err := k.setWords()
	for i := 0; err == nil && i < len(memories); i++ {
		err = k.setBuffer(i, memories[i].Handle)
	}
	return err
}

func (k *kernel) release() error {
	return errors.Join(release(clReleaseKernel, &k.handle), release(clReleaseProgram, &k.program), release(clReleaseMemObject, &k.constants))
}
