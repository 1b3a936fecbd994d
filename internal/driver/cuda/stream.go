//go:build !shoal_nogpu && (linux || windows) && !android && (amd64 || arm64)

package cuda

import (
	"encoding/binary"
	"fmt"
	"math"
	"time"
	"unsafe"

	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/driver/clib"
)

type stream struct {
	device   *device
	handle   uintptr
	launches session

	// cuLaunchKernel takes an array of pointers to the kernel's parameters, of
	// which there is one.
	params   [maxParamBytes / 8]uint64
	pointers [1]unsafe.Pointer
}

func (d *device) NewStream(bool) (driver.Stream, error) { return d.newStream() }

func (d *device) newStream() (*stream, error) {
	s := enter(d.context)
	st := &stream{device: d, handle: s.get(cuStreamCreate, streamNonBlocking)}
	st.pointers[0] = unsafe.Pointer(&st.params)
	return st, s.leave()
}

func (st *stream) Copy(dst, src driver.Memory) error {
	return st.device.call(cuMemcpyAsync, uintptr(dst.Addr), uintptr(src.Addr), uintptr(dst.Size), st.handle)
}

func (st *stream) Fill(m driver.Memory, pattern []byte) error {
	memset := [...]*clib.Func{1: cuMemsetD8Async, 2: cuMemsetD16Async, 4: cuMemsetD32Async}[len(pattern)]
	var word [4]byte
	copy(word[:], pattern)
	return st.device.call(memset, uintptr(m.Addr), uintptr(binary.LittleEndian.Uint32(word[:])), uintptr(m.Size)/uintptr(len(pattern)), st.handle)
}

func (st *stream) Dispatch(d *driver.Dispatch) error {
	if d.Foreign != nil {
		return st.dispatchForeign(d.Code.(foreignKernel), d.Foreign)
	}
	copy(st.params[:len(d.Params)], d.Params)
	return st.launch(d.Code.(kernel), [3]uint32{d.Groups[0], d.Groups[1], 1}, [3]int{d.GroupSize, 1, 1}, 0, uintptr(unsafe.Pointer(&st.pointers)))
}

// maxGroupsAcross is the most blocks that a grid has along y or z.
const maxGroupsAcross = 65535

func (st *stream) launch(k kernel, groups [3]uint32, group [3]int, sharedBytes int, params uintptr) error {
	if max(groups[1], groups[2]) > maxGroupsAcross {
		return fmt.Errorf("%w: the grid has %v groups, and CUDA takes at most %d along y or z", driver.ErrRange, groups, maxGroupsAcross)
	}
	// A CUkernel takes its context from the stream, so none need be current.
	s := &st.launches
	s.err = nil
	s.call(cuLaunchKernel, uintptr(k),
		uintptr(groups[0]), uintptr(groups[1]), uintptr(groups[2]),
		uintptr(group[0]), uintptr(group[1]), uintptr(group[2]),
		uintptr(sharedBytes), st.handle, params, 0)
	return s.err
}

func (st *stream) Mark(m driver.Marker) error {
	return st.device.call(cuEventRecord, m.(*event).handle, st.handle)
}

func (st *stream) Idle() (bool, error) { return st.device.ready(cuStreamQuery, st.handle) }
func (st *stream) Wait() error         { return st.device.call(cuStreamSynchronize, st.handle) }
func (st *stream) Close() error        { return st.device.call(cuStreamDestroy, st.handle) }

type event struct {
	device *device
	handle uintptr
}

func (d *device) NewMarker(timed bool) (driver.Marker, error) {
	var flags uintptr
	if !timed {
		flags = eventDisableTiming
	}
	s := enter(d.context)
	e := &event{d, s.get(cuEventCreate, flags)}
	return e, s.leave()
}

func (e *event) Reached() (bool, error) { return e.device.ready(cuEventQuery, e.handle) }
func (e *event) Close() error           { return e.device.call(cuEventDestroy, e.handle) }

func (e *event) Since(start driver.Marker) (time.Duration, error) {
	s := enter(e.device.context)
	ms := math.Float32frombits(uint32(s.get(cuEventElapsedTime, start.(*event).handle, e.handle)))
	return time.Duration(float64(ms) * float64(time.Millisecond)), s.leave()
}
