package core

import (
	"context"

	"github.com/shoal/shoal/internal/driver"
)

// A device copies only from pinned memory, so the Go heap goes through stagers.
// A small transfer takes one step, and a larger one a relay. All the stagers
// together pin at most 64 MiB.
const (
	smallBytes   = 1 << 20
	smallStagers = 16
	ringBytes    = 16 << 20
	ringStagers  = 3
)

// A stager moves data outside any queue's stream.
type stager struct {
	workspace
	memory  driver.Memory
	markers [ringBytes / minBatch]marker
}

// stagers makes stagers as they are needed, up to a number.
type stagers struct {
	permits chan struct{}
	list    idleList[*stager]
}

// with calls f, then waits for the commands that it gave the stager.
func (all *stagers) with(d *Device, f func(*stager) error) error {
	all.permits <- struct{}{}
	defer func() { <-all.permits }()
	s, err := all.list.get(func() (*stager, error) {
		w, err := d.newWorkspace()
		return &stager{workspace: w}, err
	})
	if err != nil {
		return err
	}
	defer all.list.put(s)
	return s.finish(f(s))
}

func (d *Device) withStager(f func(*stager) error) error { return d.small.with(d, f) }

type direction bool

const (
	upload   direction = false
	download direction = true
)

// ends returns the destination and the source, given the end that is nearer the
// device and the end that is nearer the host.
func (dir direction) ends(device, host driver.Memory) (dst, src driver.Memory) {
	if dir == upload {
		return device, host
	}
	return host, device
}

func copyOnHost(dst, src driver.Memory) { copy(dst.Bytes(), src.Bytes()) }

// transfer copies between device memory and the Go heap.
func (d *Device) transfer(ctx context.Context, dir direction, device, host driver.Memory) error {
	if d.observed(ctx) {
		return d.transferObserved(ctx, dir, device, host)
	}
	return d.move(ctx, dir, device, host)
}

func (d *Device) move(ctx context.Context, dir direction, device, host driver.Memory) error {
	if d.Unified || host.Size == 0 {
		copyOnHost(dir.ends(device, host))
		return nil
	}
	if d.CopiesHeap {
		return d.withStager(func(s *stager) error { return s.direct(ctx, dir, device, host) })
	}
	if p := d.usePin(host); p != nil {
		defer p.users.Done()
		return d.withStager(func(s *stager) error { return s.copy(dir.ends(device, host)) })
	}
	if host.Size > smallBytes {
		return d.rings.with(d, func(s *stager) error { return s.relay(ctx, dir, device, host) })
	}
	return d.withStager(func(s *stager) error {
		if err := s.need(&s.memory, smallBytes, driver.Mapped); err != nil {
			return err
		}
		staged := s.memory.Slice(0, host.Size)
		if dir == upload {
			copyOnHost(staged, host)
			return s.copy(device, staged)
		}
		err := s.finish(s.copy(staged, device))
		if err == nil {
			copyOnHost(host, staged)
		}
		return err
	})
}

// direct leaves the staging to the driver, and bounds how much of it is under way.
func (s *stager) direct(ctx context.Context, dir direction, device, host driver.Memory) (err error) {
	for at := int64(0); at < host.Size && err == nil; at += maxBatch {
		if at > 0 && at%ringBytes == 0 {
			if err := s.finish(ctx.Err()); err != nil {
				return err
			}
		}
		n := min(maxBatch, host.Size-at)
		err = s.copy(dir.ends(device.Slice(at, n), host.Slice(at, n)))
	}
	return err
}
