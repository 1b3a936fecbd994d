package core

import (
	"cmp"
	"errors"
	"sync"

	"github.com/shoal/shoal/internal/driver"
)

// An idleList recycles driver objects, which are slow to make and can wait for
// the whole device when destroyed. They all last until the device closes.
type idleList[T any] struct {
	mu   sync.Mutex
	idle []T
	all  []T
}

func (l *idleList[T]) get(create func() (T, error)) (T, error) {
	l.mu.Lock()
	if last := len(l.idle) - 1; last >= 0 {
		defer l.mu.Unlock()
		item := l.idle[last]
		l.idle = l.idle[:last]
		return item, nil
	}
	l.mu.Unlock()
	item, err := create()
	if err == nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.all = append(l.all, item)
	}
	return item, err
}

func (l *idleList[T]) put(item T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.idle = append(l.idle, item)
}

// A workspace is a stream and the driver memory that goes with it.
type workspace struct {
	device *Device
	stream driver.Stream
	owned  []ownedMemory
}

type ownedMemory struct {
	driver.Memory
	kind driver.Kind
}

func (d *Device) newWorkspace() (workspace, error) {
	stream, err := d.native.NewStream(false)
	return workspace{device: d, stream: stream}, d.fromDriver(err)
}

// need makes *m at least size bytes, unless it already is.
func (w *workspace) need(m *driver.Memory, size int64, kind driver.Kind) error {
	if m.Size >= size {
		return nil
	}
	d := w.device
	got, err := d.native.Alloc(size, kind)
	if errors.Is(err, driver.ErrOutOfMemory) && d.pool.shrink(0) == nil {
		got, err = d.native.Alloc(size, kind)
	}
	if err != nil {
		return d.fromDriver(err)
	}
	*m = got
	w.owned = append(w.owned, ownedMemory{got, kind})
	if kind == driver.Mapped {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.stats.StagingBytes += size
	}
	return nil
}

// finish waits for the stream's commands, even after an error, since they use
// memory that the caller is about to give up. It returns the first error.
func (w *workspace) finish(err error) error {
	return cmp.Or(err, w.device.fromWait(w.stream.Wait()))
}

func (w *workspace) copy(dst, src driver.Memory) error {
	return w.device.fromDriver(w.stream.Copy(dst, src))
}

var zeroPattern = []byte{0}

func (w *workspace) zero(m driver.Memory) error {
	return w.device.fromDriver(w.stream.Fill(m, zeroPattern))
}

func (w *workspace) close() error {
	errs := []error{w.stream.Close()}
	for _, m := range w.owned {
		errs = append(errs, w.device.native.Free(m.Memory, m.kind))
	}
	return errors.Join(errs...)
}

// A marker is a driver's marker, and the list that it goes back to.
type marker struct {
	driver.Marker
	list *idleList[driver.Marker]
}

// mark sets m to the present end of the stream.
func (w *workspace) mark(m *marker, timed bool) error {
	d := w.device
	if m.Marker == nil {
		list := &d.markers[0]
		if timed {
			list = &d.markers[1]
		}
		got, err := list.get(func() (driver.Marker, error) { return d.native.NewMarker(timed) })
		if err != nil {
			return d.fromDriver(err)
		}
		*m = marker{got, list}
	}
	err := w.stream.Mark(m.Marker)
	if err != nil {
		m.release()
	}
	return d.fromDriver(err)
}

func (m *marker) release() {
	if m.Marker != nil {
		m.list.put(m.Marker)
		*m = marker{}
	}
}
