//go:build !shoal_nogpu && (linux || windows) && !android && (amd64 || arm64)

package cuda

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/emit/ptx"
)

type foreignKernel struct {
	kernel
	group       [3]int
	sharedBytes int
}

// LoadForeign implements driver.ForeignLoader.
func (d *device) LoadForeign(f driver.Foreign) (driver.Code, driver.Signature, error) {
	entries := ptx.Entries(f.Source)
	i, err := f.Pick(entries)
	if err != nil {
		return nil, driver.Signature{}, err
	}
	k, err := d.load(ptx.ASCII(f.Source), entries[i].Name)
	if err != nil && !errors.Is(err, driver.ErrDeviceLost) && !errors.Is(err, driver.ErrOutOfMemory) {
		err = fmt.Errorf("%w: %w", driver.ErrBuild, err)
	}
	if err == nil {
		if err = d.checkFit(k, f); err != nil {
			err = errors.Join(err, d.Unload(k))
		}
	}
	return foreignKernel{k, f.Group, f.SharedBytes}, entries[i], err
}

// maxGroupDepth is the most threads that a block has along z.
const maxGroupDepth = 64

// checkFit refuses a kernel that no launch could run.
func (d *device) checkFit(k kernel, f driver.Foreign) error {
	s := enter(d.context)
	function := s.get(cuKernelGetFunction, uintptr(k))
	threads, static := int(s.get(cuFuncGetAttribute, funcMaxThreads, function)), int(s.get(cuFuncGetAttribute, funcSharedBytes, function))
	switch err := s.leave(); {
	case err != nil:
		return err
	case f.Group[0]*f.Group[1]*f.Group[2] > threads || f.Group[2] > maxGroupDepth:
		return fmt.Errorf("%w: a group of %v: this kernel takes at most %d threads, and %d along z", driver.ErrRange, f.Group, threads, maxGroupDepth)
	case f.SharedBytes > 0 && static+f.SharedBytes > d.info.Target.SharedBytes:
		return fmt.Errorf("%w: %d bytes of shared memory besides the kernel's own %d: the device allows %d in all",
			driver.ErrRange, f.SharedBytes, static, d.info.Target.SharedBytes)
	}
	return nil
}

// dispatchForeign gives cuLaunchKernel a pointer to each argument, which it copies.
func (st *stream) dispatchForeign(k foreignKernel, l *driver.ForeignLaunch) error {
	var pins runtime.Pinner
	defer pins.Unpin()
	addresses, pointers := make([]uint64, len(l.Args)), make([]uintptr, len(l.Args)+1)
	for i, arg := range l.Args {
		if addresses[i] = arg.Addr; arg.Value != nil {
			pointers[i] = address(&pins, arg.Value)
		} else {
			pointers[i] = address(&pins, addresses[i:])
		}
	}
	err := st.launch(k.kernel, l.Groups, k.group, k.sharedBytes, address(&pins, pointers))
	if failed, ok := errors.AsType[*statusError](err); ok && failed.status == statusInvalidValue {
		return fmt.Errorf("%w: a group of %v does not suit the kernel's directives: %w", driver.ErrRange, k.group, err)
	}
	return err
}
