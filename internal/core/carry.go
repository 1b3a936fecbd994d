package core

import (
	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/opt"
)

// Small plain slices go through an engine's arena, which kernels can address.
const (
	arenaBytes = 256 << 10
	arenaAlign = 256

	// Reaching them there, across the bus, is quicker than a copy if each is reached
	// only a few times: by a kernel with no loop or atomic, over this many cells.
	mappedCells = 4096
)

// carryIn finds a place on the device for each argument that is not at home
// there, and fills those that the kernel needs.
func (e *engine) carryIn(o *op) error {
	d, l := e.device, &o.launch
	for i, m := range l.args.Mems {
		field, first := &l.program.mems[i], &l.mems[m.Alias]
		first.written = first.written || field.Written
		first.needed = first.needed || field.Read || field.Written && !l.program.kernel.Overwrites(&l.args, i)
		first.revisited = first.revisited || field.Kind != opt.Destination
	}
	if err := e.zeroDirty(o); err != nil {
		return err
	}
	var used int64 // of the arena
	for i := range l.mems {
		a, m := &l.mems[i], &l.args.Mems[i]
		if m.Alias != i {
			a.at, m.Addr = l.mems[m.Alias].at, l.args.Mems[m.Alias].Addr
			continue
		}
		if !l.touches(i) || a.at.Size > 0 && !a.apart {
			continue
		}
		if a.block == nil && a.home.Size <= arenaBytes-used {
			if err := e.need(&e.arena, arenaBytes, driver.Mapped); err != nil {
				return err
			}
			a.slot = e.arena.Slice(used, a.home.Size)
			used += (a.home.Size + arenaAlign - 1) &^ (arenaAlign - 1)
			if a.needed {
				copyOnHost(a.slot, a.home)
			}
		}
		if a.slot.Size > 0 && (!a.revisited || l.program.straight && l.cells <= mappedCells) {
			a.at = a.slot
		} else if err := d.allocTemp(a); err != nil {
			return err
		}
		m.Addr = a.at.Addr
		if err := e.fill(o, a); err != nil {
			return err
		}
	}
	return nil
}

func (e *engine) fill(o *op, a *argument) error {
	switch {
	case !a.needed || a.at == a.slot:
		return nil
	case a.slot.Size > 0:
		return e.copy(a.at, a.slot)
	case a.block != nil:
		return e.copy(a.at, a.home)
	}
	return e.device.transfer(o.ctx, upload, a.at, a.home)
}

// carryOut brings home what the kernel wrote elsewhere. Destinations that were
// set apart come last, since results count as stored after all else.
func (e *engine) carryOut(o *op) error {
	for _, apart := range [...]bool{false, true} {
		for i := range o.launch.mems {
			if a := &o.launch.mems[i]; a.written && a.apart == apart && a.at != a.home && a.home.Size > 0 {
				var err error
				if views := o.launch.writtenViews(i); views != nil {
					err = e.bringViewsHome(o, a, views)
				} else {
					err = e.bringHome(o, a)
				}
				if err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (e *engine) bringHome(o *op, a *argument) error {
	switch {
	case a.block != nil:
		return e.finish(e.copy(a.home, a.at))
	case a.slot.Size == 0:
		return e.device.transfer(o.ctx, download, a.at, a.home)
	case a.at != a.slot:
		if err := e.finish(e.copy(a.slot, a.at)); err != nil {
			return err
		}
	}
	copyOnHost(a.home, a.slot)
	return nil
}

// zeroDirty zeroes the blocks of o's that still hold another buffer's data.
func (w *workspace) zeroDirty(o *op) error {
	for _, u := range o.uses {
		if b := u.block; b != nil && b.dirty.Load() {
			if err := w.zero(b.memory); err != nil {
				return err
			}
			b.dirty.Store(false)
		}
	}
	return nil
}
