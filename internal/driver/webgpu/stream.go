package webgpu

import (
	"encoding/binary"
	"time"

	"github.com/shoal/shoal/internal/driver"
)

// A stream puts its commands straight on the device's queue.
type stream struct {
	*device
	last  *receipt // for its latest command, unless that has none
	busy  bool     // it has been given a command since
	timed bool     // its last command was a timed mark
	clock time.Duration

	// These are for Dispatch to use again.
	layout  layout
	offsets []uint32
	words   []byte
}

// A receipt is a buffer that is being mapped. That shows the end of the commands
// before it, as nothing else does once a device may have been lost, and it brings
// their results to the host.
type receipt struct {
	tray    span
	parcels []parcel // whose spans are in the tray
	then    func()

	done  bool
	at    time.Time
	clock time.Duration // of its stream, once it is done
}

// A parcel is bytes on the host and their place on the device.
type parcel struct {
	host []byte
	span
}

func (d *device) NewStream(bool) (driver.Stream, error) { return &stream{device: d}, nil }

// add runs a command.
func (s *stream) add(command func() error) error {
	return s.do(func() error {
		defer s.trimScratch()
		s.busy = true
		err := command()
		s.timed = false
		return err
	})
}

// fetch submits what has been encoded, followed by copies to the host.
func (s *stream) fetch(parcels ...parcel) error {
	r, size := new(receipt), int64(0)
	for _, p := range parcels {
		size += p.words().size
	}
	var err error
	if r.tray, err = s.takeTray(size); err != nil {
		return s.lose(err)
	}
	at := int64(0)
	for _, p := range parcels {
		from := p.words()
		s.gpu.copy(r.tray.slice(at, from.size), from)
		r.parcels = append(r.parcels, parcel{p.host, r.tray.slice(at+p.offset%4, p.size)})
		at += from.size
	}
	if size == 0 {
		size = 4
		s.gpu.clear(r.tray.slice(0, size))
	}
	s.receipts = append(s.receipts, r)
	if err := s.submit(); err != nil {
		return err
	}
	r.tray.buffer.startMap(size)
	r.then = func() { r.clock = s.clock }
	s.last, s.busy = r, false
	return nil
}

// Trays are kept while they are this small and this few.
const (
	keptTray  = 4 << 20
	keptTrays = 16
)

func (d *device) takeTray(size int64) (span, error) {
	idle := &d.trays[sizeClass(size)]
	if size > keptTray {
		return d.newBuffer(size, mapRead|copyTarget)
	}
	if n := len(*idle); n > 0 {
		tray := (*idle)[n-1]
		*idle = (*idle)[:n-1]
		return tray, nil
	}
	return d.newBuffer(1<<sizeClass(size), mapRead|copyTarget)
}

func (d *device) returnTray(tray span) {
	if idle := &d.trays[sizeClass(tray.size)]; tray.size <= keptTray && len(*idle) < keptTrays {
		*idle = append(*idle, tray)
	} else {
		tray.buffer.destroy()
	}
}

// reached delivers what has arrived, and reports whether r has.
func (d *device) reached(r *receipt) (bool, error) {
	if r == nil || r.done {
		return true, nil
	}
	if err := d.lose(d.gpu.poll()); err != nil {
		return false, err
	}
	for len(d.receipts) > 0 {
		first := d.receipts[0]
		if mapped, err := first.tray.buffer.mapped(); !mapped {
			return r.done, d.lose(err)
		}
		for _, p := range first.parcels {
			p.buffer.read(p.host, p.offset)
		}
		first.tray.buffer.unmap()
		d.returnTray(first.tray)
		first.then()
		first.done, first.at, first.parcels, first.then = true, time.Now(), nil, nil
		d.receipts[0], d.receipts = nil, d.receipts[1:]
	}
	return r.done, nil
}

// end returns a receipt for all the stream's commands, or nil if it has had none.
func (s *stream) end() (*receipt, error) {
	if s.busy {
		if err := s.fetch(); err != nil {
			return nil, err
		}
	}
	return s.last, nil
}

func (s *stream) Idle() (idle bool, err error) {
	err = s.do(func() error {
		r, err := s.end()
		if err == nil {
			idle, err = s.reached(r)
		}
		return err
	})
	return idle, err
}

// Wait polls, since a wait in the driver would keep other streams from the queue.
func (s *stream) Wait() error {
	for start := time.Now(); ; {
		if idle, err := s.Idle(); idle || err != nil {
			return err
		}
		if time.Since(start) > 2*time.Millisecond {
			time.Sleep(50 * time.Microsecond)
		}
	}
}

func (s *stream) Close() error { return nil }

// WebGPU can time only a dispatch. So a stream's clock runs just during each that
// follows a timed mark.
type marker struct {
	*device
	timed bool
	place *receipt
}

func (d *device) NewMarker(timed bool) (driver.Marker, error) {
	return &marker{device: d, timed: timed}, nil
}

func (s *stream) Mark(m driver.Marker) error {
	return s.do(func() (err error) {
		mark := m.(*marker)
		s.timed = mark.timed && s.timestamps
		s.busy = s.busy || s.last == nil || mark.timed && !s.timestamps
		mark.place, err = s.end()
		return err
	})
}

// advance adds a dispatch's time to the clock when the last receipt brings its stamps.
func (s *stream) advance(stamps []byte) {
	r := s.last
	r.then = func() {
		ticks := int64(binary.LittleEndian.Uint64(stamps[8:]) - binary.LittleEndian.Uint64(stamps))
		s.clock += max(time.Duration(float64(ticks)*s.gpu.tick()), 1)
		r.clock = s.clock
	}
}

func (m *marker) Reached() (reached bool, err error) {
	err = m.do(func() error {
		reached, err = m.reached(m.place)
		return err
	})
	return reached, err
}

func (m *marker) Since(start driver.Marker) (time.Duration, error) {
	from, to := start.(*marker).place, m.place
	if m.timestamps {
		return to.clock - from.clock, nil
	}
	return to.at.Sub(from.at), nil
}

func (m *marker) Close() error { return nil }
