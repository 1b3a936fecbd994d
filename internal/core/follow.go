package core

import (
	"slices"

	"github.com/shoal/shoal/internal/driver"
)

// An anchor is a block that can move, and where a pipeline's steps take it to be.
type anchor struct {
	block *block
	addr  uint64
}

// findAnchors notes the blocks of p's that move with a loan.
func (p *Pipeline) findAnchors() error {
	d := p.queue.device
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, u := range p.uses {
		if !u.block.moves() {
			continue
		}
		if !u.block.memory.Contains(u.Memory) {
			return failf(ErrAccess, "a buffer that is shared with OpenGL was acquired in the middle of the recording")
		}
		if a := (anchor{u.block, u.block.memory.Addr}); !slices.Contains(p.anchors, a) {
			p.anchors = append(p.anchors, a)
		}
	}
	return nil
}

func (b *block) moves() bool { return b != nil && b.lending != nil && b.lending.moves }

// widenMovingUses has a run of a pipeline use the whole of each block that moves,
// wherever it is now.
func (d *Device) widenMovingUses(o *op) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for i, u := range o.uses {
		if u.block.moves() {
			o.uses[i].Memory = u.block.memory
		}
	}
}

// follow points the steps at the blocks that have moved since the last run. None can
// move during this one.
func (p *Pipeline) follow() error {
	moved := false
	for i, a := range p.anchors {
		if a.addr == a.block.memory.Addr {
			continue
		}
		shift := func(b *block, m *driver.Memory) {
			if b == a.block && m.Size > 0 {
				*m = b.memory.Slice(int64(m.Addr-a.addr), m.Size)
			}
		}
		eachStep(p.steps, func(s *step) {
			shift(s.dst.block, &s.command.Dst)
			shift(s.src.block, &s.command.Src)
			for j := 0; s.kind == launchStep && j < len(s.op.launch.mems); j++ {
				if arg := &s.op.launch.mems[j]; arg.block == a.block && arg.at.Size > 0 {
					shift(arg.block, &arg.at)
					s.op.launch.args.Mems[j].Addr = arg.at.Addr
				}
			}
		})
		p.anchors[i].addr, moved = a.block.memory.Addr, true
	}
	if !moved {
		return nil
	}
	unsettle(p.parts)
	err := p.batches.release()
	p.batches.all, p.captured = nil, 0
	return err
}

// unsettle forgets the driver's batches. They are made again after a run in the same place.
func unsettle(parts []part) {
	for _, p := range parts {
		if unsettle(p.parts); p.batch != nil {
			p.batch.replay, p.batch.flights, p.batch.settled = nil, nil, false
		}
	}
}
