//go:build !shoal_nogpu && (linux || darwin || windows) && !android && !ios && (amd64 || arm64)

package opencl

import (
	"errors"
	"unsafe"

	"github.com/shoal/shoal/internal/driver"
)

// fillSource sets the bytes from one offset up to another, 16 to a thread. It takes the
// place of the driver's fill past maxPiece: NVIDIA's hangs or strays beyond 2³¹ bytes.
const fillSource = `
typedef struct { ulong from, to, word; } job;

__kernel void fill(const job j, __global uchar *buffer) {
	ulong at = (j.from & ~15ul) + 16 * (ulong)get_global_id(0);
	if (at >= j.from && at + 16 <= j.to) {
		*(__global uint4 *)(buffer + at) = (uint4)((uint)j.word);
		return;
	}
	for (ulong i = max(at, j.from); i < min(at + 16, j.to); i++) {
		buffer[i] = (uchar)(j.word >> (i % 4 * 8));
	}
}`

const bytesPerFiller = 16

func (s *stream) Fill(m driver.Memory, pattern []byte) error {
	var word uint32
	for i := range 4 {
		word |= uint32(pattern[i%len(pattern)]) << (8 * i)
	}
	if int64(m.Offset())+m.Size > s.device.piece {
		return s.flush(s.fillFar(m, word))
	}
	width := len(pattern)
	if s.pattern = word; (int64(m.Offset())|m.Size)%4 == 0 {
		width = 4 // drivers store one pattern at a time
	}
	return s.flush(s.enqueue(clEnqueueFillBuffer, m.Handle, uintptr(unsafe.Pointer(&s.pattern)), uintptr(width), uintptr(m.Offset()), uintptr(m.Size)))
}

func (s *stream) fillFar(m driver.Memory, word uint32) error {
	k := &s.device.filler
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.handle == 0 {
		if err := s.device.buildFiller(k); err != nil {
			return errors.Join(err, k.release())
		}
	}
	if err := k.setBuffer(0, m.Handle); err != nil {
		return err
	}
	return s.device.inPieces(m.Size, func(at, n int64) error {
		from := m.Offset() + uint64(at)
		k.words = append(k.words[:0], from, from+uint64(n), uint64(word))
		if err := k.setWords(); err != nil {
			return err
		}
		// The driver chooses the groups, and needs a round number for that.
		k.grid[0] = uintptr(n/bytesPerFiller+2+minGroupSize) &^ (minGroupSize - 1)
		return s.enqueue(clEnqueueNDRangeKernel, k.handle, 1, 0, uintptr(unsafe.Pointer(&k.grid)), 0)
	})
}

func (d *device) buildFiller(k *kernel) (err error) {
	defer keepSignals()()
	if err = d.compile(k, fillSource, "-cl-std=CL1.2"); err == nil {
		k.handle, err = create(clCreateKernel, k.program, uintptr(cString("fill")))
	}
	return err
}
