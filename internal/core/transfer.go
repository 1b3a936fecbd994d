package core

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/shoal/shoal/internal/driver"
)

// A device can copy only from pinned memory, and one core cannot fill that as
// fast as the bus empties it. So a large transfer is cut into pieces for several
// stagers, each of which fills one chunk while the device copies its other.
const (
	maxPiece        = 2 << 20
	minPiece        = 256 << 10
	transferStagers = 8  // for one transfer
	deviceStagers   = 16 // so staging takes at most 64 MiB
)

// A stager moves data outside any queue's stream.
type stager struct {
	workspace
	chunks  driver.Memory
	markers [2]marker
}

type stagers struct {
	permits chan struct{}
	list    idleList[*stager]
}

func (s *stagers) init() { s.permits = make(chan struct{}, deviceStagers) }

// withStager calls f, then waits for the commands that it gave the stager.
func (d *Device) withStager(f func(*stager) error) error {
	d.stagers.permits <- struct{}{}
	defer func() { <-d.stagers.permits }()
	s, err := d.stagers.list.get(func() (*stager, error) {
		w, err := d.newWorkspace()
		return &stager{workspace: w}, err
	})
	if err != nil {
		return err
	}
	defer d.stagers.list.put(s)
	return s.finish(f(s))
}

type direction bool

const (
	upload   direction = false
	download direction = true
)

// ends returns a transfer's destination and source.
func (dir direction) ends(device, host driver.Memory) (dst, src driver.Memory) {
	if dir == upload {
		return device, host
	}
	return host, device
}

// transfer copies between device memory and the Go heap.
func (d *Device) transfer(ctx context.Context, dir direction, device, host driver.Memory) error {
	if host.Size == 0 {
		return nil
	}
	if d.Unified {
		dst, src := dir.ends(device, host)
		copy(dst.Bytes(), src.Bytes())
		return nil
	}
	if p := d.usePin(host); p != nil {
		defer p.users.Done()
		return d.withStager(func(s *stager) error { return s.copy(dir.ends(device, host)) })
	}

	workers := int64(min(transferStagers, runtime.GOMAXPROCS(0)))
	t := &pieces{ctx: ctx, device: device, host: host, size: min(max(host.Size/(4*workers)&^4095, minPiece), maxPiece)}
	move := t.upload
	if dir == download {
		move = t.download
	}
	work := func() {
		if err := d.withStager(move); err != nil {
			t.failure.CompareAndSwap(nil, &err)
		}
	}
	var helpers sync.WaitGroup
	for range min(workers, host.Size/(2*t.size)) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
	if err := t.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// pieces hands out the parts of a transfer.
type pieces struct {
	ctx          context.Context
	device, host driver.Memory
	size         int64 // of each
	claimed      atomic.Int64
	failure      atomic.Pointer[error]
}

// A piece is a part of a transfer, with the chunk through which it goes.
type piece struct{ device, host, chunk driver.Memory }

// next claims a piece for one of s's two chunks. An empty piece ends the transfer.
func (t *pieces) next(s *stager, turn int) (piece, error) {
	off := t.claimed.Add(t.size) - t.size
	if off >= t.host.Size || t.failure.Load() != nil {
		return piece{}, nil
	}
	// A program that moves only small slices pins little.
	room := int64(maxPiece)
	if t.size == minPiece {
		room = minPiece
	}
	if err := cmp.Or(t.ctx.Err(), s.need(&s.chunks, 2*room, driver.Mapped)); err != nil {
		return piece{}, err
	}
	n := min(t.size, t.host.Size-off)
	return piece{t.device.Slice(off, n), t.host.Slice(off, n), s.chunks.Slice(int64(turn%2)*t.size, n)}, nil
}

func (t *pieces) upload(s *stager) error {
	for turn := 0; ; turn++ {
		p, err := t.next(s, turn)
		if p.host.Size == 0 {
			return err
		}
		if turn >= 1 {
			if err := s.mark(&s.markers[(turn-1)%2], false); err != nil {
				return err
			}
		}
		if turn >= 2 {
			if err := s.device.fromWait(s.markers[turn%2].Wait()); err != nil {
				return err
			}
		}
		copy(p.chunk.Bytes(), p.host.Bytes())
		if err := s.copy(p.device, p.chunk); err != nil {
			return err
		}
	}
}

func (t *pieces) download(s *stager) error {
	var arriving piece
	for turn := 0; ; turn++ {
		p, err := t.next(s, turn)
		if p.host.Size == 0 {
			if err = s.finish(err); err == nil {
				copy(arriving.host.Bytes(), arriving.chunk.Bytes())
			}
			return err
		}
		if turn > 0 {
			if err := s.mark(&s.markers[0], false); err != nil {
				return err
			}
		}
		if err := s.copy(p.chunk, p.device); err != nil {
			return err
		}
		if turn > 0 {
			if err := s.device.fromWait(s.markers[0].Wait()); err != nil {
				return err
			}
			copy(arriving.host.Bytes(), arriving.chunk.Bytes())
		}
		arriving = p
	}
}
