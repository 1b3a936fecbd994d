package core

import (
	"context"
	"runtime"
	"sync/atomic"

	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/nontemporal"
)

// One core cannot copy memory as fast as the bus moves it. So a large transfer
// goes through a pinned ring: several goroutines copy pieces between the ring and
// the Go heap, while the device copies batches of pieces between the ring and its
// own memory. One goroutine makes every driver call, because calls from several
// contend for the driver's lock.
const (
	pieceBytes = 128 << 10
	minBatch   = 1 << 20
	maxBatch   = 2 << 20

	// Enough to fill the bus; more only contend for memory.
	uploaders   = 12
	downloaders = 10
)

// A relay is the host's half of such a transfer. Positions count bytes from the
// transfer's start.
type relay struct {
	dir        direction
	host, ring driver.Memory

	claimed atomic.Int64                         // by copiers
	allowed atomic.Int64                         // the copiers may go this far
	copiers atomic.Int32                         // that have begun
	ends    [ringBytes / pieceBytes]atomic.Int64 // of the last piece copied at each place in the ring
}

func (s *stager) relay(ctx context.Context, dir direction, device, host driver.Memory) error {
	if err := s.need(&s.memory, ringBytes, driver.Mapped); err != nil {
		return err
	}
	size := host.Size
	batch := int64(minBatch)
	if size > 2*ringBytes {
		batch = maxBatch
	}
	// Whichever side fills the ring may be that far ahead of the other.
	var hostLead, deviceLead, copiers int64 = ringBytes, 0, uploaders
	if dir == download {
		hostLead, deviceLead, copiers = 0, ringBytes, downloaders
	}
	r := &relay{dir: dir, host: host, ring: s.memory}
	r.allowed.Store(hostLead)
	for range min(copiers, int64(runtime.GOMAXPROCS(0)-1), size/(4*pieceBytes)) {
		go r.copyPieces()
	}
	var copied, sent, moved int64 // by the host; to the device; by the device
	defer func() { r.stop(copied) }()

	markerAt := func(position int64) *marker { return &s.markers[position%ringBytes/batch] }
	for pace := (poller{}); copied < size || sent < size; {
		if err := ctx.Err(); err != nil {
			return err
		}
		before := copied + sent + moved
		copied = r.copiedFrom(copied)
		if n := min(batch, size-sent); n > 0 && sent+n <= copied+deviceLead {
			if err := s.copy(dir.ends(device.Slice(sent, n), r.ring.Slice(sent%ringBytes, n))); err != nil {
				return err
			}
			if err := s.mark(markerAt(sent), false); err != nil {
				return err
			}
			sent += n
		}
		if moved < sent {
			reached, err := markerAt(moved).Reached()
			if err != nil {
				return s.device.fromWait(err)
			}
			if reached {
				moved = min(moved+batch, size)
				r.allowed.Store(moved + hostLead)
			}
		}
		// Copying a piece here keeps the device waiting, unless it has nothing left to do.
		helps := r.copiers.Load() == 0 || moved == size
		if copied+sent+moved > before || helps && r.copyPiece() {
			pace = poller{}
		} else {
			pace.pause()
		}
	}
	return nil
}

func (r *relay) copyPieces() {
	r.copiers.Add(1)
	for pace := (poller{}); r.claimed.Load() < r.host.Size; {
		if r.copyPiece() {
			pace = poller{}
		} else {
			pace.pause()
		}
	}
}

// copyPiece copies the next piece, and reports whether it could.
func (r *relay) copyPiece() bool {
	from := r.claimed.Load()
	to := min(from+pieceBytes, r.host.Size)
	if from == to || to > r.allowed.Load() || !r.claimed.CompareAndSwap(from, to) {
		return false
	}
	if ring, host := r.ring.Slice(from%ringBytes, to-from), r.host.Slice(from, to-from); r.dir == upload {
		nontemporal.Copy(ring.Bytes(), host.Bytes())
	} else {
		copyOnHost(host, ring)
	}
	r.ends[from%ringBytes/pieceBytes].Store(to)
	return true
}

// copiedFrom returns how far the pieces are copied without a gap, given a
// position to which they are.
func (r *relay) copiedFrom(position int64) int64 {
	for {
		end := r.ends[position%ringBytes/pieceBytes].Load()
		if end <= position {
			return position
		}
		position = end
	}
}

// stop returns once no copier will touch memory again.
func (r *relay) stop(copied int64) {
	claimed := r.claimed.Swap(r.host.Size)
	for pace := (poller{}); ; pace.pause() {
		if copied = r.copiedFrom(copied); copied >= claimed {
			return
		}
	}
}
