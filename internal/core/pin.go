package core

import (
	"os"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/driver/host"
)

// A pin is pages of the Go heap that the device can copy without staging.
type pin struct {
	memory driver.Memory
	users  sync.WaitGroup
}

// Pinned is a handle to pinned memory. The memory is the garbage collector's, so
// it stays valid when the handle is closed or forgotten.
type Pinned struct {
	Data unsafe.Pointer
	Len  int

	device *Device
	pin    *pin
}

// MakePinned returns n zeroed elements.
func (d *Device) MakePinned(n int, elem Elem) (*Pinned, error) {
	size, err := elem.bytes(n)
	if err != nil {
		return nil, err
	}
	if size > host.Memory()/2 {
		return nil, failf(driver.ErrOutOfMemory, "%d bytes are more than half of the host's memory", size)
	}
	if err := d.enter(); err != nil {
		return nil, err
	}
	defer d.calls.Done()

	// Whole pages of its own, since no page may be pinned twice.
	page := os.Getpagesize()
	pages := make([]byte, (int(size)/page+2)*page)
	pages = pages[-uintptr(unsafe.Pointer(&pages[0]))%uintptr(page):][:len(pages)-page]
	memory, err := d.native.Pin(pages)
	if err != nil {
		return nil, d.fromDriver(err)
	}
	p := &Pinned{Data: memory.Host, Len: n, device: d, pin: &pin{memory: memory}}
	runtime.AddCleanup(p, func(p *pin) { go d.unpin(p) }, p.pin)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.pins = append(d.pins, p.pin)
	return p, nil
}

// Close unpins the memory once the transfers that are using it have finished.
func (p *Pinned) Close() error { return p.device.unpin(p.pin) }

func (d *Device) unpin(p *pin) error {
	d.mu.Lock()
	i := slices.Index(d.pins, p)
	if i < 0 || d.closed { // closing the device unpins the rest
		d.mu.Unlock()
		return nil
	}
	d.pins = slices.Delete(d.pins, i, i+1)
	d.calls.Add(1)
	defer d.calls.Done()
	d.mu.Unlock()
	p.users.Wait()
	return d.fromDriver(d.native.Free(p.memory, driver.Pinned))
}

// usePin returns the pin that holds m, if one does, and counts one more user.
func (d *Device) usePin(m driver.Memory) *pin {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, p := range d.pins {
		if p.memory.Contains(m) {
			p.users.Add(1)
			return p
		}
	}
	return nil
}
