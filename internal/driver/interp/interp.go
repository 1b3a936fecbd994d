// Package interp is a device for tests that behaves as a discrete GPU: its
// streams run behind the host, its new memory holds junk, and it runs the very
// variants that a GPU would, in the IR interpreter.
//
// Importing the package makes the name "interp" known to shoal.Use.
package interp

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/driver/host"
	"github.com/shoal/shoal/internal/ir/interp"
	"github.com/shoal/shoal/internal/plan"
)

func init() { driver.Register("interp", Driver{}) }

// Driver offers one device.
type Driver struct{}

// Devices implements driver.Driver.
func (Driver) Devices() ([]driver.Info, error) {
	return []driver.Info{{
		Name:   "IR interpreter",
		Memory: 16 << 30,
		Target: plan.Target{Name: "interp", Units: 2, SharedBytes: 48 << 10, MaxGroupSize: 1024, MaxParams: 512},
	}}, nil
}

// Open implements driver.Driver.
func (Driver) Open(int, bool) (driver.Device, error) { return device{}, nil }

type device struct{ host.Device }

func (device) Alloc(size int64, kind driver.Kind) (driver.Memory, error) {
	const align = 256 // as CUDA's
	m := driver.HostMemory(unsafe.Pointer(&make([]byte, size+align)[0]), size+align)
	m = m.Slice(int64(-m.Addr%align), size)
	junk := m
	if kind == driver.Mapped {
		junk.Size = min(size, 1<<20) // tests open many devices, and use little of each ring
	}
	return m, host.Stream{}.Fill(junk, []byte{0xa5})
}

func (device) NewMarker(bool) (driver.Marker, error) { return new(marker), nil }
func (device) NewStream(bool) (driver.Stream, error) { return new(stream), nil }

// A batch is replayed command by command.
type batch []driver.Command

func (device) NewBatch(commands []driver.Command) (driver.Batch, error) { return batch(commands), nil }

func (b batch) Replay(s driver.Stream) (err error) {
	for i := 0; i < len(b) && err == nil; i++ {
		err = b[i].Issue(s)
	}
	return err
}

func (batch) Close() error { return nil }

// A command is a goroutine that waits for the one before it.
type command struct {
	done chan struct{}
	at   time.Time
	err  error // its own or an earlier command's, as on a GPU
}

func (c *command) wait() error {
	if c == nil {
		return nil
	}
	<-c.done
	return c.err
}

func (c *command) finished() (bool, error) {
	if c == nil {
		return true, nil
	}
	select {
	case <-c.done:
		return true, c.err
	default:
		return false, nil
	}
}

type stream struct {
	mu   sync.Mutex
	tail *command
}

func (s *stream) add(run func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	before, c := s.tail, &command{done: make(chan struct{})}
	s.tail = c
	go func() {
		defer close(c.done)
		if c.err = before.wait(); c.err == nil {
			c.err = run()
		}
		c.at = time.Now()
	}()
	return nil
}

func (s *stream) last() *command {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tail
}

func (s *stream) Copy(dst, src driver.Memory) error {
	if dst.Size != src.Size || dst.Size == 0 || dst.Overlaps(src) {
		return fmt.Errorf("interp: bad copy to %+v from %+v", dst, src)
	}
	return s.add(func() error {
		if dst.Size == 4 && dst.Addr%4 == 0 {
			storeWord(dst, src)
			return nil
		}
		return host.Stream{}.Copy(dst, src)
	})
}

// storeWord copies atomically, as hardware does: a running kernel may be
// watching the word, which is how it is cancelled.
func storeWord(dst, src driver.Memory) {
	atomic.StoreUint32((*uint32)(dst.Host), binary.LittleEndian.Uint32(src.Bytes()))
}

func (s *stream) Fill(m driver.Memory, pattern []byte) error {
	if n := uint64(len(pattern)); n&(n-1) != 0 || n > 4 || m.Size == 0 || (m.Addr|uint64(m.Size))%n != 0 {
		return fmt.Errorf("interp: bad fill of %+v with %v", m, pattern)
	}
	pattern = slices.Clone(pattern)
	return s.add(func() error { return host.Stream{}.Fill(m, pattern) })
}

func (s *stream) Dispatch(d *driver.Dispatch) error {
	variant := d.Code.(*plan.Variant)
	launch := interp.Launch{Groups: d.Groups, GroupSize: d.GroupSize, Params: slices.Clone(d.Params), Memory: host.Addresses(slices.Clone(d.Memories))}
	return s.add(func() error {
		if err := interp.Run(variant.Func, launch); err != nil {
			return fmt.Errorf("%w: %w", driver.ErrDeviceLost, err)
		}
		return nil
	})
}

func (s *stream) Mark(m driver.Marker) error {
	err := s.add(func() error { return nil })
	m.(*marker).place = s.last()
	return err
}

func (s *stream) Idle() (bool, error) { return s.last().finished() }
func (s *stream) Wait() error         { return s.last().wait() }
func (s *stream) Close() error        { return nil }

type marker struct{ place *command }

func (m *marker) Reached() (bool, error) { return m.place.finished() }
func (m *marker) Close() error           { return nil }

func (m *marker) Since(start driver.Marker) (time.Duration, error) {
	return m.place.at.Sub(start.(*marker).place.at), nil
}
