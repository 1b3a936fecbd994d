//go:build !shoal_nogpu && (linux || darwin || windows) && !android && !ios && (amd64 || arm64)

package opencl

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/lazy"
)

var (
	clGetProgramInfo   = library.Declare("clGetProgramInfo")
	clGetKernelInfo    = library.Declare("clGetKernelInfo")
	clGetKernelArgInfo = library.Declare("clGetKernelArgInfo")
	clCreateSubBuffer  = library.Declare("clCreateSubBuffer")
)

// Constants of cl.h.
const (
	deviceBaseAlign    = 0x1019
	programKernelNames = 0x1168
	kernelArgs         = 0x1191
	argAddress         = 0x1196
	argAccess          = 0x1197
	argTypeName        = 0x1198
	argTypeQualifier   = 0x1199
	argName            = 0x119A
	addressLocal       = 0x119C
	addressConstant    = 0x119D
	addressPrivate     = 0x119E
	accessNone         = 0x11A3
	typeConst          = 1 << 0
	kernelFixedGroup   = 0x11B1
	bufferRegion       = 0x1220

	statusInvalidArgSize = -51
)

// A foreign is what a kernel has in place of Shoal's own arguments.
type foreign struct {
	driver.Signature
	indexes []uintptr // of Params among the kernel's arguments, which count __local ones too
	group   [3]uintptr
	align   uint64 // of a sub-buffer
}

// LoadForeign implements driver.ForeignLoader.
func (d *device) LoadForeign(f driver.Foreign) (driver.Code, driver.Signature, error) {
	k := &kernel{foreign: &foreign{group: [3]uintptr{uintptr(f.Group[0]), uintptr(f.Group[1]), uintptr(f.Group[2])}}}
	if err := d.buildForeign(k, f); err != nil {
		return nil, driver.Signature{}, errors.Join(err, k.release())
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.kernels[k] = struct{}{}
	return k, k.foreign.Signature, nil
}

func (d *device) buildForeign(k *kernel, f driver.Foreign) error {
	defer keepSignals()()
	if err := d.compile(k, f.Source, "-cl-kernel-arg-info"); err != nil && k.program != 0 {
		return fmt.Errorf("%w: %w", driver.ErrBuild, err)
	} else if err != nil {
		return err
	}
	names, err := text(clGetProgramInfo, k.program, programKernelNames)
	if err != nil {
		return err
	}
	var entries []driver.Signature
	for name := range strings.FieldsFuncSeq(names, func(c rune) bool { return c == ';' }) {
		entries = append(entries, driver.Signature{Name: name})
	}
	i, err := f.Pick(entries)
	if err != nil {
		return err
	}
	k.foreign.Name = entries[i].Name
	if k.handle, err = create(clCreateKernel, k.program, uintptr(cString(k.foreign.Name))); err != nil {
		return err
	}
	bits, err := query[uint32](clGetDeviceInfo, d.id, deviceBaseAlign)
	if k.foreign.align = uint64(max(bits/8, 1)); err != nil {
		return err
	}
	count, err := query[uint32](clGetKernelInfo, k.handle, kernelArgs)
	for i := uintptr(0); err == nil && i < uintptr(count); i++ {
		err = k.addParam(i, f.SharedBytes)
	}
	if err != nil {
		return err
	}
	return d.measureParams(k.foreign.Params, f.Source)
}

// measureParams finds the sizes of the source's own types, which not every driver
// checks and none tells. It builds the source again, with a kernel for each whose
// groups have that size. If the driver refuses those, the sizes stay unknown.
func (d *device) measureParams(params []driver.ForeignParam, source string) error {
	var unknown []int
	probes := ""
	for i, p := range params {
		if p.Value && p.Size == 0 && p.Types == nil {
			unknown = append(unknown, i)
			probes += fmt.Sprintf("\n__kernel __attribute__((reqd_work_group_size(sizeof(%s), 1, 1))) void shoal_size%d(void) {}\n", p.Declared, i)
		}
	}
	probe := new(kernel)
	if probes == "" || d.compile(probe, source+"\n"+probes, "") != nil {
		return probe.release()
	}
	for _, i := range unknown {
		if handle, err := create(clCreateKernel, probe.program, uintptr(cString(fmt.Sprint("shoal_size", i)))); err == nil {
			if size, _ := list[uintptr](clGetKernelWorkGroupInfo, 1, handle, d.id, kernelFixedGroup); len(size) > 0 {
				params[i].Size = int64(size[0])
			}
			if err := call(clReleaseKernel, handle); err != nil {
				return errors.Join(err, probe.release())
			}
		}
	}
	return probe.release()
}

var (
	numberName = lazy.Regexp(`^(u?char|u?short|u?int|u?long|float|double)(\d*)$`)
	numbers    = map[string]*ir.Type{"char": ir.I8, "short": ir.I16, "int": ir.I32, "long": ir.I64,
		"uchar": ir.U8, "ushort": ir.U16, "uint": ir.U32, "ulong": ir.U64, "float": ir.F32, "double": ir.F64}
)

func (k *kernel) addParam(i uintptr, sharedBytes int) error {
	name, nameErr := text(clGetKernelArgInfo, k.handle, i, argName)
	declared, typeErr := text(clGetKernelArgInfo, k.handle, i, argTypeName)
	space, spaceErr := query[uint32](clGetKernelArgInfo, k.handle, i, argAddress)
	access, accessErr := query[uint32](clGetKernelArgInfo, k.handle, i, argAccess)
	qualifiers, err := query[uint64](clGetKernelArgInfo, k.handle, i, argTypeQualifier)
	switch err = cmp.Or(nameErr, typeErr, spaceErr, accessErr, err); {
	case err != nil:
		return err
	case access != accessNone || declared == "sampler_t":
		return fmt.Errorf("%w: %s is a %s, and Shoal has only buffers to give", driver.ErrUnsupported, name, declared)
	case space == addressLocal && sharedBytes == 0:
		return fmt.Errorf("%w: %s is __local, so SharedBytes must give its size", driver.ErrRange, name)
	case space == addressLocal:
		return call(clSetKernelArg, k.handle, i, uintptr(sharedBytes), 0)
	}
	p := driver.ForeignParam{Name: name, Declared: declared, Value: space == addressPrivate, Memory: space != addressPrivate,
		ReadOnly: space == addressConstant || qualifiers&typeConst != 0}
	if m := numberName().FindStringSubmatch(declared); m != nil && m[2] == "" {
		p.Types = []*ir.Type{numbers[m[1]]}
	} else if m != nil {
		n, _ := strconv.ParseInt(m[2], 10, 64)
		p.Size = numbers[m[1]].Size * (n + n&1) // a vector of three has room for four
	}
	k.foreign.Params, k.foreign.indexes = append(k.foreign.Params, p), append(k.foreign.indexes, i)
	return nil
}

// dispatchForeign gives the kernel a buffer that starts where each range does: the
// range's own, a sub-buffer or, if it is not aligned for one, a copy. The driver keeps
// those until the commands that use them have run.
func (s *stream) dispatchForeign(k *kernel, l *driver.ForeignLaunch) (err error) {
	type stand struct{ own, given driver.Memory }
	var stands, copies []stand
	defer func() {
		for _, st := range stands {
			err = cmp.Or(err, call(clReleaseMemObject, st.given.Handle))
		}
	}()
	handles := make([]uintptr, len(l.Args))
	for i, arg := range l.Args {
		m := arg.Memory
		shared := slices.ContainsFunc(l.Args, func(other driver.ForeignArg) bool { return other.Handle == m.Handle && other.Memory != m })
		if handles[i] = m.Handle; m.Size == 0 || m.Offset() == 0 && !shared {
			continue
		}
		if at := slices.IndexFunc(stands, func(st stand) bool { return st.own == m }); at >= 0 {
			handles[i] = stands[at].given.Handle
			continue
		}
		st := stand{m, driver.Memory{Size: m.Size}}
		if region := (&[2]uintptr{uintptr(m.Offset()), uintptr(m.Size)}); m.Offset()%k.foreign.align == 0 {
			// An imported buffer may be a sub-buffer already, and is then copied.
			st.given.Handle, _ = create(clCreateSubBuffer, m.Handle, 0, bufferRegion, uintptr(unsafe.Pointer(region)))
		}
		isCopy := st.given.Handle == 0
		if isCopy {
			if st.given.Handle, err = s.device.newBuffer(memReadWrite, m.Size, nil); err != nil {
				return err
			}
			err = s.Copy(st.given, m)
		}
		if stands, handles[i] = append(stands, st), st.given.Handle; err != nil {
			return err
		}
		if isCopy && slices.ContainsFunc(l.Args, func(other driver.ForeignArg) bool { return other.Memory == m && other.Written }) {
			copies = append(copies, st)
		}
	}
	err = s.launchForeign(k, l, handles)
	for i := 0; err == nil && i < len(copies); i++ {
		err = s.Copy(copies[i].own, copies[i].given)
	}
	return s.flush(err)
}

func (s *stream) launchForeign(k *kernel, l *driver.ForeignLaunch, handles []uintptr) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	f := k.foreign
	for i, arg := range l.Args {
		value, size := unsafe.Pointer(&handles[i]), unsafe.Sizeof(handles[i])
		if arg.Value != nil {
			value, size = unsafe.Pointer(&arg.Value[0]), uintptr(len(arg.Value))
		}
		if err := callKeeping(clSetKernelArg, k.handle, f.indexes[i], size, uintptr(value)); err != nil {
			if status, _ := errors.AsType[*statusError](err); status.status == statusInvalidArgSize {
				return fmt.Errorf("%w: %s takes %s %s, and was given %d bytes", driver.ErrRange, f.Name, f.Params[i].Name, f.Params[i].Declared, size)
			}
			return err
		}
	}
	var pins runtime.Pinner
	defer pins.Unpin()
	grid := new([3]uintptr)
	pins.Pin(grid)
	for axis, n := range l.Groups {
		grid[axis] = uintptr(n) * f.group[axis]
	}
	return s.enqueue(clEnqueueNDRangeKernel, k.handle, uintptr(len(grid)), 0, uintptr(unsafe.Pointer(grid)), uintptr(unsafe.Pointer(&f.group)))
}
