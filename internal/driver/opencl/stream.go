//go:build !shoal_nogpu && (linux || darwin || windows) && !android && !ios && (amd64 || arm64)

package opencl

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/driver/clib"
)

type stream struct {
	device   *device
	queue    uintptr
	urgent   bool
	memories []driver.Memory // scratch for Dispatch
	pattern  uint32          // and for Fill

	mu  sync.Mutex
	end marker
}

func (d *device) NewStream(urgent bool) (driver.Stream, error) {
	queue, err := d.newQueue()
	return &stream{device: d, queue: queue, urgent: urgent}, err
}

// enqueue adds a command, given its arguments between the queue and the wait list.
func (s *stream) enqueue(f *clib.Func, args ...uintptr) error {
	var all [9]uintptr
	status, event := invoke(f, append(append(all[:0], s.queue), args...), 0, 0, output)
	if err := check(f, int32(status)); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	err := release(clReleaseEvent, &s.end.command)
	if s.end.command = uintptr(event); f == clEnqueueNDRangeKernel {
		err = cmp.Or(err, share(&s.end.kernel, s.end.command))
	}
	return err
}

// flush starts the commands, which a driver may otherwise hold back for ever.
func (s *stream) flush(err error) error { return cmp.Or(err, call(clFlush, s.queue)) }

// maxPiece is the most that one command moves. Drivers may count in 32 bits.
const maxPiece = 1 << 30

// inPieces calls f for each piece of size bytes, until it fails.
func (d *device) inPieces(size int64, f func(at, n int64) error) (err error) {
	for at := int64(0); at < size && err == nil; at += d.piece {
		err = f(at, min(d.piece, size-at))
	}
	return err
}

// transfer copies between a buffer and host memory, without waiting.
func (s *stream) transfer(f *clib.Func, buffer driver.Memory, host unsafe.Pointer) error {
	return s.device.inPieces(buffer.Size, func(at, n int64) error {
		return s.enqueue(f, buffer.Handle, 0, uintptr(buffer.Offset())+uintptr(at), uintptr(n), uintptr(host)+uintptr(at))
	})
}

func (s *stream) Copy(dst, src driver.Memory) error {
	if s.urgent {
		// A processor's threads are all busy with the kernel, and would not get to a command.
		if word := s.device.allocationOf(dst).word; word != nil {
			atomic.StoreUint32((*uint32)(unsafe.Add(word, dst.Offset())), binary.LittleEndian.Uint32(src.Bytes()))
			return nil
		}
	}
	switch {
	case src.Host != nil:
		return s.flush(s.transfer(clEnqueueWriteBuffer, dst, src.Host))
	case dst.Host != nil:
		return s.flush(s.transfer(clEnqueueReadBuffer, src, dst.Host))
	}
	return s.flush(s.device.inPieces(dst.Size, func(at, n int64) error {
		return s.enqueue(clEnqueueCopyBuffer, src.Handle, dst.Handle, uintptr(src.Offset())+uintptr(at), uintptr(dst.Offset())+uintptr(at), uintptr(n))
	}))
}

func (s *stream) Dispatch(d *driver.Dispatch) (err error) {
	k := d.Code.(*kernel)
	if d.Foreign != nil {
		return s.dispatchForeign(k, d.Foreign)
	}
	s.memories = k.memoriesOf(d, s.memories[:0])
	defer clear(s.memories)
	for _, m := range s.memories {
		if err == nil && m.Host != nil {
			err = s.transfer(clEnqueueWriteBuffer, m, m.Host)
		}
	}
	if err == nil {
		err = s.launch(k, d, s.memories)
	}
	for i, m := range s.memories {
		if err == nil && m.Host != nil && !k.Buffers[i].ReadOnly {
			err = s.transfer(clEnqueueReadBuffer, m, m.Host)
		}
	}
	return s.flush(err)
}

func (s *stream) launch(k *kernel, d *driver.Dispatch, memories []driver.Memory) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if err := k.setArguments(d.Params, memories); err != nil {
		return err
	}
	k.group = [2]uintptr{uintptr(d.GroupSize), 1}
	k.grid = [2]uintptr{uintptr(d.Groups[0]) * k.group[0], uintptr(d.Groups[1])}
	return s.enqueue(clEnqueueNDRangeKernel, k.handle, uintptr(len(k.grid)), 0, uintptr(unsafe.Pointer(&k.grid)), uintptr(unsafe.Pointer(&k.group)))
}

func (s *stream) Mark(m driver.Marker) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	to := m.(*marker)
	return cmp.Or(share(&to.command, s.end.command), share(&to.kernel, s.end.kernel))
}

func (s *stream) Idle() (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.end.Reached()
}

func (s *stream) Wait() error {
	if err := call(clFinish, s.queue); err != nil {
		return err
	}
	_, err := s.Idle() // which tells whether the commands failed
	return err
}

func (s *stream) Close() error {
	return errors.Join(s.end.Close(), call(clReleaseCommandQueue, s.queue))
}

// A marker is the events of the last command and the last kernel before it, if there
// were any. OpenCL's own markers would cost a command, and not all drivers time them.
type marker struct{ command, kernel uintptr }

func (d *device) NewMarker(bool) (driver.Marker, error) { return new(marker), nil }

// share makes *to another reference to an event.
func share(to *uintptr, event uintptr) error {
	if err := release(clReleaseEvent, to); err != nil || event == 0 {
		return err
	}
	*to = event
	return call(clRetainEvent, event)
}

func (m *marker) Reached() (bool, error) {
	// A copy that follows a failed kernel may well succeed.
	for _, event := range [...]uintptr{m.command, m.kernel} {
		if event == 0 {
			continue
		}
		status, err := query[int32](clGetEventInfo, event, eventStatus)
		if status < 0 {
			err = fmt.Errorf("%w: a command ended with OpenCL error %d", driver.ErrDeviceLost, status)
		}
		if err != nil || status != 0 {
			return false, err
		}
	}
	if m.command == 0 {
		return true, nil
	}
	// Only a wait, which is now over at once, makes the results visible to other queues.
	err := call(clWaitForEvents, 1, uintptr(unsafe.Pointer(&m.command)))
	return err == nil, err
}

func (m *marker) Since(driver.Marker) (time.Duration, error) {
	start, err := query[uint64](clGetEventProfilingInfo, m.kernel, profilingStart)
	if err != nil {
		return 0, err
	}
	end, err := query[uint64](clGetEventProfilingInfo, m.kernel, profilingEnd)
	return max(time.Duration(end-start), 1), err
}

func (m *marker) Close() error {
	return errors.Join(release(clReleaseEvent, &m.command), release(clReleaseEvent, &m.kernel))
}
