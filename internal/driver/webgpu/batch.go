package webgpu

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/ir"
)

// A batch is commands that are replayed as one command buffer. All the host memory
// that they use has a mirror on the device, which takes one write and one read.
type batch struct {
	device  *device
	tape    *tape
	mirror  driver.Memory
	image   []byte // of the mirror
	ranges  []driver.Memory
	offsets []int64         // of each range in the mirror
	written []driver.Memory // on the host
}

// NewBatch implements driver.Batcher.
func (d *device) NewBatch(commands []driver.Command) (driver.Batch, error) {
	b := &batch{device: d, tape: &tape{gpu: d.gpu}}
	commands = slices.Clone(commands)
	if err := b.moveToMirror(commands); err != nil {
		return nil, err
	}
	err := d.do(func() (err error) {
		recorder := &device{adapter: d.adapter, exact: d.exact, gpu: b.tape, buffers: d.buffers, mover: d.mover, taped: true}
		for i := 0; i < len(commands) && err == nil; i++ {
			err = commands[i].Issue(&stream{device: recorder})
		}
		if d.mover = recorder.mover; err != nil {
			return err
		}
		return cmp.Or(b.tape.finish(), d.submit())
	})
	if err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

// replaceHostMemory puts what f returns in the place of each range of host memory that c uses.
func replaceHostMemory(c *driver.Command, f func(m driver.Memory, written bool) driver.Memory) {
	if c.Src.Host != nil {
		c.Src = f(c.Src, false)
	}
	if c.Dst.Host != nil {
		c.Dst = f(c.Dst, true)
	}
	k, _ := c.Code.(*kernel)
	if k == nil {
		return
	}
	for _, use := range k.Memories {
		if m := memoryOf(use, &c.Dispatch); use.Space == ir.SpaceGlobal && m.Host != nil {
			m = f(m, use.Written)
			c.Params, c.Memories = slices.Clone(c.Params), append(slices.Clip(c.Memories), m)
			c.Params[use.Param] = m.Addr
		}
	}
}

// moveToMirror makes the mirror, and has the commands use it.
func (b *batch) moveToMirror(commands []driver.Command) (err error) {
	for _, c := range commands {
		replaceHostMemory(&c, func(m driver.Memory, written bool) driver.Memory {
			if b.ranges = append(b.ranges, m); written {
				b.written = append(b.written, m)
			}
			return m
		})
	}
	var size int64
	b.ranges, b.written = driver.Joined(b.ranges), driver.Joined(b.written)
	for _, m := range b.ranges {
		at := size + int64(m.Addr%bufferAlign)
		b.offsets, size = append(b.offsets, at), roundUp(at+m.Size, bufferAlign)
	}
	if b.image = make([]byte, size); size == 0 {
		return nil
	}
	if b.mirror, err = b.device.Alloc(size, driver.OnDevice); err != nil {
		return err
	}
	for i := range commands {
		replaceHostMemory(&commands[i], func(m driver.Memory, _ bool) driver.Memory { return b.mirror.Slice(b.offsetOf(m), m.Size) })
	}
	return nil
}

func (b *batch) offsetOf(m driver.Memory) int64 {
	i, exact := slices.BinarySearchFunc(b.ranges, m.Addr, func(r driver.Memory, addr uint64) int { return cmp.Compare(r.Addr, addr) })
	if !exact {
		i--
	}
	return b.offsets[i] + int64(m.Addr-b.ranges[i].Addr)
}

func (b *batch) Replay(on driver.Stream) error {
	s := on.(*stream)
	return s.add(func() error {
		for i, m := range b.ranges {
			copy(b.image[b.offsets[i]:], m.Bytes())
		}
		if len(b.image) > 0 {
			s.gpu.write(s.spanOf(b.mirror), b.image)
		}
		for _, step := range b.tape.steps {
			step()
		}
		if len(b.written) == 0 {
			return s.submit()
		}
		if err := s.fetch(parcel{b.image, s.spanOf(b.mirror)}); err != nil {
			return err
		}
		then := s.last.then
		s.last.then = func() {
			for _, m := range b.written {
				copy(m.Bytes(), b.image[b.offsetOf(m):])
			}
			then()
		}
		return nil
	})
}

func (b *batch) Close() error {
	b.device.mu.Lock()
	b.tape.release()
	b.device.mu.Unlock()
	if b.mirror.Size == 0 {
		return nil
	}
	return b.device.Free(b.mirror, driver.OnDevice)
}

// A tape is a gpu that keeps its commands, to give to the real one again and again.
// Whatever they write goes to a store of its own, where each dispatch has its uniforms.
type tape struct {
	gpu
	steps  []func()
	groups []*tapedGroup

	data     []byte
	store    span // which holds data, once the tape is finished
	uniforms span // the latest, in the store
	buffers  []buffer
	room     int64 // in those
}

type tapedGroup struct {
	pipeline pipeline
	bindings []span
	made     group
}

const (
	// bindingAlign suits a uniform buffer's offset on any adapter.
	bindingAlign = 256
	// maxTapeBytes bounds the scratch buffers that a tape keeps.
	maxTapeBytes = 64 << 20
)

func (t *tape) newBuffer(size int64, u usage) (buffer, error) {
	if t.room += size; t.room > maxTapeBytes {
		return nil, fmt.Errorf("%w: a batch copies too much", driver.ErrUnsupported)
	}
	b, err := t.gpu.newBuffer(size, u)
	if err == nil {
		t.buffers = append(t.buffers, b)
	}
	return b, err
}

// write takes a span with no buffer for the uniforms.
func (t *tape) write(dst span, data []byte) {
	at, size := int64(len(t.data)), int64(len(data))
	t.data = append(append(t.data, data...), make([]byte, roundUp(size, bindingAlign)-size)...)
	if dst.buffer == nil {
		t.uniforms = span{nil, at, roundUp(size, bindingAlign)}
		return
	}
	t.steps = append(t.steps, func() { t.gpu.copy(dst.slice(0, size), t.store.slice(at, size)) })
}

func (t *tape) copy(dst, src span) { t.steps = append(t.steps, func() { t.gpu.copy(dst, src) }) }
func (t *tape) clear(dst span)     { t.steps = append(t.steps, func() { t.gpu.clear(dst) }) }
func (t *tape) submit() error      { return nil }
func (t *tape) releaseGroup(group) {}

func (t *tape) newGroup(p pipeline, bindings []span) group {
	g := &tapedGroup{pipeline: p, bindings: slices.Clone(bindings)}
	for i, b := range bindings {
		if b.buffer == nil { // among the uniforms
			g.bindings[i] = t.uniforms.slice(b.offset, t.uniforms.size-b.offset)
		}
	}
	t.groups = append(t.groups, g)
	return g
}

func (t *tape) dispatch(p pipeline, g group, groups [3]uint32, _ span) {
	t.steps = append(t.steps, func() { t.gpu.dispatch(p, g.(*tapedGroup).made, groups, span{}) })
}

// finish makes the store and the bind groups.
func (t *tape) finish() (err error) {
	if t.store.size = int64(len(t.data)); t.store.size > 0 {
		if t.store.buffer, err = t.newBuffer(t.store.size, uniform|copySource|copyTarget); err != nil {
			return err
		}
		t.gpu.write(t.store, t.data)
	}
	t.data = nil
	for _, g := range t.groups {
		for i, b := range g.bindings {
			g.bindings[i].buffer = cmp.Or(b.buffer, t.store.buffer)
		}
		g.made = t.gpu.newGroup(g.pipeline, g.bindings)
	}
	return nil
}

func (t *tape) release() {
	for _, g := range t.groups {
		if g.made != nil {
			t.gpu.releaseGroup(g.made)
		}
	}
	for _, b := range t.buffers {
		b.destroy()
	}
}
