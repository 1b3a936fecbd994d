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
	k, err := d.load(f.Source, entries[i].Name)
	if err != nil && !errors.Is(err, driver.ErrDeviceLost) && !errors.Is(err, driver.ErrOutOfMemory) {
		err = fmt.Errorf("%w: %w", driver.ErrBuild, err)
	}
	return foreignKernel{k, f.Group, f.SharedBytes}, entries[i], err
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
	s := &st.launches
	s.err = nil
	s.call(cuLaunchKernel, uintptr(k.kernel),
		uintptr(l.Groups[0]), uintptr(l.Groups[1]), uintptr(l.Groups[2]),
		uintptr(k.group[0]), uintptr(k.group[1]), uintptr(k.group[2]),
		uintptr(k.sharedBytes), st.handle, address(&pins, pointers), 0)
	return s.err
}
