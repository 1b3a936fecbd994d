package webgpu

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math/bits"
	"sync"
	"unsafe"

	"github.com/shoal/shoal/internal/driver"
)

type device struct {
	*adapter
	exact bool

	mu       sync.Mutex
	gpu      gpu
	lost     error
	buffers  map[uint64]span    // by their first address
	byHandle map[uintptr]uint64 // those addresses, outside a browser
	made     uint64             // how many there have been

	// One queue runs everything in order, so each command can use these afresh.
	uniforms, stamps span
	scratch          []span // by binding
	bindings         []span
	mover            pipeline
	taped            bool // gpu is a tape, which keeps the scratch buffers

	receipts []*receipt // unfinished, oldest first
	trays    [][]span   // idle buffers to read results from, by the log of their size
}

func open(a *adapter, exact bool) (driver.Device, error) {
	g, err := a.open()
	if err != nil {
		return nil, err
	}
	d := &device{adapter: a, exact: exact, gpu: g, buffers: map[uint64]span{}, byHandle: map[uintptr]uint64{}, trays: make([][]span, 64)}
	if d.uniforms, err = d.newBuffer(uniformBytes, uniform|copyTarget); err == nil {
		d.stamps, err = d.newBuffer(stampBytes, queryResolve|copySource)
	}
	if err == nil && a.software {
		err = d.checkLongLoops()
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

const countingShader = `
@group(0) @binding(0) var<uniform> launch: vec4u;
@group(0) @binding(1) var<storage, read_write> result: array<u32>;

@compute @workgroup_size(1)
fn main() {
	var turns = 0u;
	for (var x = launch.x; x != launch.y; x = x * 5u + 1u) {
		turns++;
	}
	result[0] = turns;
}`

// checkLongLoops refuses a driver that ends every loop after 65,535 turns, without
// a word, as older versions of lavapipe do.
func (d *device) checkLongLoops() error {
	const turns = 100_000
	var end uint32
	for range turns {
		end = end*5 + 1
	}
	p, err := d.gpu.newPipeline(ownShader(countingShader, []bool{true}))
	if err != nil {
		return err
	}
	result, err := d.needScratch(0, 4)
	if err != nil {
		return err
	}
	d.gpu.write(d.uniforms, words(0, end))
	d.run(p, []span{result}, [3]uint32{1, 1, 1}, span{})
	counted := make([]byte, 4)
	s := &stream{device: d}
	if err := s.fetch(parcel{counted, result.slice(0, 4)}); err != nil {
		return err
	}
	if err := s.Wait(); err != nil {
		return err
	}
	if n := binary.LittleEndian.Uint32(counted); n != turns {
		return fmt.Errorf("%w: this driver (%s) ends a loop after %d turns, and so would give wrong answers: install a newer one",
			driver.ErrUnsupported, d.driver, n)
	}
	return nil
}

func words(list ...uint32) (data []byte) {
	for _, word := range list {
		data = binary.LittleEndian.AppendUint32(data, word)
	}
	return data
}

// do calls f with the GPU to itself, unless that has been lost.
func (d *device) do(f func() error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.lost != nil {
		return d.lost
	}
	return f()
}

// lose gives the device up if err is not nil: after a command has failed, nothing
// says what its memory holds.
func (d *device) lose(err error) error {
	if err != nil && d.lost == nil {
		d.lost = fmt.Errorf("%w: %v", driver.ErrDeviceLost, err)
	}
	return d.lost
}

func (d *device) submit() error { return d.lose(d.gpu.submit()) }

// run encodes a dispatch, with the uniforms that were written last.
func (d *device) run(p pipeline, bound []span, groups [3]uint32, stamps span) {
	d.bindings = append(append(d.bindings[:0], d.uniforms), bound...)
	g := d.gpu.newGroup(p, d.bindings)
	d.gpu.dispatch(p, g, groups, stamps)
	d.gpu.releaseGroup(g)
}

// bufferAlign is the size of a shader's widest element.
const bufferAlign = 16

func (d *device) newBuffer(size int64, u usage) (span, error) {
	if size > d.maxBuffer() {
		return span{}, fmt.Errorf("%w: %d bytes in one buffer, and the adapter allows %d", driver.ErrOutOfMemory, size, d.maxBuffer())
	}
	size = roundUp(size, bufferAlign)
	b, err := d.gpu.newBuffer(size, u)
	if err != nil {
		return span{}, err
	}
	return span{b, 0, size}, nil
}

// sizeClass returns the log of a power of two that holds size bytes.
func sizeClass(size int64) int { return bits.Len64(uint64(max(size, 256) - 1)) }

// needScratch returns the i'th scratch buffer, with at least size bytes.
func (d *device) needScratch(i int, size int64) (s span, err error) {
	for len(d.scratch) <= i {
		d.scratch = append(d.scratch, span{})
	}
	if old := d.scratch[i]; old.size < max(size, 1) {
		if s, err = d.newBuffer(max(size, min(1<<sizeClass(size), d.maxBuffer())), forData); err != nil {
			return s, err
		}
		if d.scratch[i] = s; old.buffer != nil && !d.taped {
			old.buffer.destroy()
		}
	}
	return d.scratch[i], nil
}

// keptScratch is the largest scratch buffer that outlasts its command.
const keptScratch = 16 << 20

func (d *device) trimScratch() {
	for i, s := range d.scratch {
		if s.size > keptScratch && !d.taped {
			s.buffer.destroy()
			d.scratch[i] = span{}
		}
	}
}

// A buffer's addresses are above any of the host's.
const (
	firstAddress = 1 << 62
	addressSpan  = 1 << driver.OffsetBits
	hostAlign    = 256
)

func (d *device) Alloc(size int64, kind driver.Kind) (m driver.Memory, err error) {
	if kind != driver.OnDevice {
		m = driver.HostMemory(unsafe.Pointer(&make([]byte, size+hostAlign)[0]), size+hostAlign)
		return m.Slice(int64(-m.Addr%hostAlign), size), nil
	}
	err = d.do(func() error {
		s, err := d.newBuffer(size, forData)
		if err != nil {
			return err
		}
		m = driver.Memory{Addr: d.register(s), Size: size, Handle: s.buffer.address()}
		return nil
	})
	return m, err
}

// register makes up an address for a whole buffer.
func (d *device) register(s span) (addr uint64) {
	for addr == 0 || d.buffers[addr].buffer != nil {
		d.made++
		addr = firstAddress | d.made*addressSpan
	}
	d.buffers[addr] = s
	if handle := s.buffer.address(); handle != 0 {
		delete(d.buffers, d.byHandle[handle]) // an import that has since been released
		d.byHandle[handle] = addr
	}
	return addr
}

// root returns the whole buffer that holds device memory.
func (d *device) root(m driver.Memory) span { return d.buffers[m.Addr&^(addressSpan-1)] }

func (d *device) spanOf(m driver.Memory) span {
	return d.root(m).slice(int64(m.Offset()), m.Size)
}

func (d *device) Pin(pages []byte) (driver.Memory, error) {
	return driver.HostMemory(unsafe.Pointer(&pages[0]), int64(len(pages))), nil
}

func (d *device) Free(m driver.Memory, kind driver.Kind) error {
	if kind == driver.OnDevice {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.root(m).buffer.destroy()
		delete(d.buffers, m.Addr)
		delete(d.byHandle, m.Handle)
	}
	return nil
}

// Import takes m.Addr for an offset.
func (d *device) Import(m driver.Memory) (driver.Memory, error) {
	err := d.do(func() error {
		whole, err := d.gpu.borrow(m.Handle)
		if err != nil {
			return err
		}
		if whole.size%bufferAlign != 0 || whole.size > d.maxBuffer() || m.Addr > uint64(whole.size) || m.Size > whole.size-int64(m.Addr) {
			return fmt.Errorf("%w: %d bytes at offset %d must be within a buffer whose size, %d, is a multiple of %d and at most %d",
				driver.ErrRange, m.Size, m.Addr, whole.size, bufferAlign, d.maxBuffer())
		}
		addr := d.byHandle[m.Handle]
		if d.buffers[addr].size != whole.size {
			addr = d.register(whole)
		}
		m = driver.Memory{Addr: addr + m.Addr, Size: m.Size, Handle: m.Handle}
		return nil
	})
	return m, err
}

// Control gives f the device and its queue.
func (d *device) Control(f func(context, stream uintptr)) error {
	context, queue := d.gpu.addresses()
	if context == 0 {
		return fmt.Errorf("%w: a browser has no native handles", driver.ErrUnsupported)
	}
	f(context, queue)
	return (&stream{device: d, busy: true}).Wait()
}

func (d *device) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	spans := append(d.scratch, d.uniforms, d.stamps)
	for _, trays := range d.trays {
		spans = append(spans, trays...)
	}
	for _, r := range d.receipts {
		spans = append(spans, r.tray)
	}
	for _, s := range spans {
		if s.buffer != nil {
			s.buffer.destroy()
		}
	}
	d.gpu.close()
	d.lost = cmp.Or(d.lost, driver.ErrDeviceLost)
	return nil
}
