//go:build !shoal_nogpu && (linux || darwin || windows) && !android && !ios && (amd64 || arm64)

package opencl

import (
	"fmt"
	"slices"

	"github.com/shoal/shoal/internal/driver"
)

// A batch copies its kernels' host memory, which is their fault records, to the device
// once before them all and back once after, where launches would each copy their own.
type batch struct {
	commands []driver.Command
	memories [][]driver.Memory // of each dispatch
	shadowed []driver.Memory   // one range for each buffer
}

// NewBatch implements driver.Batcher.
func (d *device) NewBatch(commands []driver.Command) (driver.Batch, error) {
	if !d.info().Unstoppable {
		return nil, fmt.Errorf("%w: to stop what follows a fault, the host must see each record as its kernel ends", driver.ErrUnsupported)
	}
	b := &batch{commands: commands, memories: make([][]driver.Memory, len(commands))}
	for i := range commands {
		if k, ok := commands[i].Code.(*kernel); ok && k.foreign == nil {
			b.memories[i] = k.memoriesOf(&commands[i].Dispatch, nil)
		}
		for _, m := range b.memories[i] {
			if m.Host != nil {
				b.shadow(m)
			}
		}
	}
	for _, c := range commands {
		if slices.ContainsFunc(b.shadowed, c.Src.Overlaps) || slices.ContainsFunc(b.shadowed, c.Dst.Overlaps) {
			return nil, fmt.Errorf("%w: a copy shares host memory with a kernel", driver.ErrUnsupported)
		}
	}
	return b, nil
}

func (b *batch) shadow(m driver.Memory) {
	i := slices.IndexFunc(b.shadowed, func(known driver.Memory) bool { return known.Handle == m.Handle })
	if i < 0 {
		b.shadowed = append(b.shadowed, m)
		return
	}
	all := &b.shadowed[i]
	end := max(all.Addr+uint64(all.Size), m.Addr+uint64(m.Size))
	if m.Addr < all.Addr {
		*all = m
	}
	all.Size = int64(end - all.Addr)
}

func (b *batch) Replay(on driver.Stream) (err error) {
	s := on.(*stream)
	for i := 0; i < len(b.shadowed) && err == nil; i++ {
		err = s.transfer(clEnqueueWriteBuffer, b.shadowed[i], b.shadowed[i].Host)
	}
	for i := 0; i < len(b.commands) && err == nil; i++ {
		if k, ok := b.commands[i].Code.(*kernel); ok && k.foreign == nil {
			err = s.launch(k, &b.commands[i].Dispatch, b.memories[i])
		} else {
			err = b.commands[i].Issue(s)
		}
	}
	for i := 0; i < len(b.shadowed) && err == nil; i++ {
		err = s.transfer(clEnqueueReadBuffer, b.shadowed[i], b.shadowed[i].Host)
	}
	return s.flush(err)
}

func (b *batch) Close() error { return nil }
