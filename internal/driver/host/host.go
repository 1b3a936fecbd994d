// Package host is the driver of the go device, which runs a kernel's own Go
// function on goroutines, and of the cpu device, which does the same where it
// has no machine code.
package host

import (
	"fmt"
	"runtime"
	"time"
	"unsafe"

	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/plan"
)

// Driver offers one device: this process.
type Driver struct {
	Note string // for its Info
}

// Devices implements driver.Driver.
func (d Driver) Devices() ([]driver.Info, error) {
	cores := runtime.GOMAXPROCS(0)
	return []driver.Info{{
		Name:    fmt.Sprintf("Go on %d %s cores", cores, runtime.GOARCH),
		Memory:  Memory(),
		Note:    d.Note,
		Unified: true,
		RunsGo:  true,
		Target:  plan.Target{Units: cores},
	}}, nil
}

// Open implements driver.Driver.
func (Driver) Open(_ int, exact bool) (driver.Device, error) {
	if exact && Fuses() {
		return nil, fmt.Errorf("%w: Exact, because the Go compiler fuses multiplies with adds in this %s build", driver.ErrUnsupported, runtime.GOARCH)
	}
	return Device{}, nil
}

// Fuses reports whether the Go compiler fuses a multiply with an add in this
// build. The product here needs 25 bits, so rounding it changes the sum.
func Fuses() bool { return mulAdd(1+0x1p-12, 1+0x1p-12, -(1+0x1p-11)) != 0 }

//go:noinline
func mulAdd(a, b, c float32) float32 { return a*b + c }

// Device keeps its memory in the Go heap, where the race detector watches it.
type Device struct{}

// Alloc implements driver.Device.
func (Device) Alloc(size int64, _ driver.Kind) (driver.Memory, error) {
	words := make([]uint64, (size+7)/8)
	return driver.HostMemory(unsafe.Pointer(&words[0]), size), nil
}

// Pin implements driver.Device.
func (Device) Pin(pages []byte) (driver.Memory, error) {
	return driver.HostMemory(unsafe.Pointer(&pages[0]), int64(len(pages))), nil
}

// Free implements driver.Device.
func (Device) Free(driver.Memory, driver.Kind) error { return nil }

// Import implements driver.Device.
func (Device) Import(m driver.Memory) (driver.Memory, error) {
	if m.Host == nil {
		return m, fmt.Errorf("%w: memory for this device needs a host pointer", driver.ErrRange)
	}
	return driver.HostMemory(m.Host, m.Size), nil
}

// NewStream implements driver.Device.
func (Device) NewStream(bool) (driver.Stream, error) { return Stream{}, nil }

// NewMarker implements driver.Device.
func (Device) NewMarker(bool) (driver.Marker, error) { return new(marker), nil }

// Control implements driver.Device.
func (Device) Control(f func(context, stream uintptr)) error {
	f(0, 0)
	return nil
}

// Close implements driver.Device.
func (Device) Close() error { return nil }

// Stream carries out each command at once.
type Stream struct{}

// Copy implements driver.Stream.
func (Stream) Copy(dst, src driver.Memory) error {
	copy(dst.Bytes(), src.Bytes())
	return nil
}

// Fill implements driver.Stream.
func (Stream) Fill(m driver.Memory, pattern []byte) error {
	b := m.Bytes()
	for n := copy(b, pattern); n < len(b); {
		n += copy(b[n:], b[:min(n, 32<<10)]) // the source stays in the cache
	}
	return nil
}

// Mark implements driver.Stream.
func (Stream) Mark(m driver.Marker) error {
	m.(*marker).at = time.Now()
	return nil
}

// Idle implements driver.Stream.
func (Stream) Idle() (bool, error) { return true, nil }

// Wait implements driver.Stream.
func (Stream) Wait() error { return nil }

// Close implements driver.Stream.
func (Stream) Close() error { return nil }

type marker struct{ at time.Time }

func (*marker) Reached() (bool, error) { return true, nil }
func (*marker) Close() error           { return nil }

func (m *marker) Since(start driver.Marker) (time.Duration, error) {
	return m.at.Sub(start.(*marker).at), nil
}

// assumedMemory stands in where the system does not say what it has. The Go heap
// cannot refuse an allocation, so some bound must.
const assumedMemory = 4 << 30
