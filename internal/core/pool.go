package core

import (
	"cmp"
	"errors"
	"maps"
	"math/bits"
	"slices"
	"sync"

	"github.com/shoal/shoal/internal/driver"
)

// A pool keeps freed device memory for reuse: a driver takes tens of microseconds
// to allocate, and waits for the whole device to free.
type pool struct {
	device  *Device
	limit   int64 // on used + idle
	maxIdle int64
	rounds  bool

	shrinking sync.Mutex // held while idle memory is on its way to the driver

	mu       sync.Mutex
	free     map[int64][]driver.Memory // by size
	used     int64
	idle     int64
	trimming bool
}

// An allocation is memory from the pool, possibly more than was asked for.
type allocation struct {
	driver.Memory
	fresh bool // straight from the driver
}

func (p *pool) init(d *Device) {
	p.device, p.free = d, map[int64][]driver.Memory{}
	p.limit, p.maxIdle, p.rounds = d.Memory, d.Memory/4, true
	if limit := d.Config.MemoryLimit; limit > 0 {
		// Rounding would let the limit refuse buffers that add up to less.
		p.limit, p.rounds = min(p.limit, limit), false
	}
	if d.Unified {
		p.maxIdle = min(p.maxIdle, 256<<20) // the rest of the program wants that memory too
	}
}

// class rounds a size up, by at most an eighth or 2 MiB, so that similar
// requests share memory.
func class(size int64) int64 {
	step := min(max(int64(1)<<bits.Len64(uint64(size))/16, 256), 2<<20)
	return (size + step - 1) &^ (step - 1)
}

func (p *pool) get(size int64) (allocation, error) {
	if size > p.limit {
		return allocation{}, p.overLimit(size)
	}
	if p.rounds {
		size = min(class(size), p.limit)
	}
	p.mu.Lock()
	if p.used+size > p.limit {
		p.mu.Unlock()
		return allocation{}, p.overLimit(size)
	}
	p.used += size
	if m, ok := p.take(size); ok {
		p.mu.Unlock()
		return allocation{Memory: m}, nil
	}
	room := p.limit - p.used
	crowded := p.idle > room
	p.mu.Unlock()

	d := p.device
	var m driver.Memory
	var err error
	if crowded {
		err = p.shrink(room)
	}
	if err == nil {
		m, err = d.native.Alloc(size, driver.OnDevice)
		if errors.Is(err, driver.ErrOutOfMemory) && p.shrink(0) == nil {
			m, err = d.native.Alloc(size, driver.OnDevice)
		}
		err = d.fromDriver(err)
	}
	if err != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.used -= size
		return allocation{}, err
	}
	return allocation{m, true}, nil
}

func (p *pool) overLimit(size int64) error {
	return failf(driver.ErrOutOfMemory, "%d more bytes would pass the %d that %s may use", size, p.limit, p.device.ID)
}

func (p *pool) take(size int64) (m driver.Memory, ok bool) {
	list := p.free[size]
	if len(list) == 0 {
		return m, false
	}
	last := len(list) - 1
	m, list[last] = list[last], driver.Memory{}
	if p.free[size] = list[:last]; last == 0 && len(p.free) > maxEmptyClasses {
		delete(p.free, size)
	}
	p.idle -= size
	return m, true
}

// maxEmptyClasses bounds the empty lists that are kept to save allocating them.
const maxEmptyClasses = 256

// put takes memory back. It never calls the driver, so the device may be locked.
func (p *pool) put(a allocation) {
	if a.Size == 0 {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.free[a.Size] = append(p.free[a.Size], a.Memory)
	p.used -= a.Size
	if p.idle += a.Size; p.idle > p.maxIdle && !p.trimming {
		p.trimming = true
		go p.trim()
	}
}

func (p *pool) trim() {
	p.mu.Lock()
	p.trimming = false
	p.mu.Unlock()
	// Nobody is owed this error. If the device is lost, every later op says so.
	_ = p.shrink(p.maxIdle)
}

// shrink frees idle memory, largest first, until at most keep bytes remain.
func (p *pool) shrink(keep int64) error {
	p.shrinking.Lock()
	defer p.shrinking.Unlock()
	var surplus []driver.Memory
	p.mu.Lock()
	for _, size := range slices.Backward(slices.Sorted(maps.Keys(p.free))) {
		for p.idle > keep {
			m, ok := p.take(size)
			if !ok {
				break
			}
			surplus = append(surplus, m)
		}
	}
	p.mu.Unlock()
	var first error
	for _, m := range surplus {
		first = cmp.Or(first, p.device.native.Free(m, driver.OnDevice))
	}
	return p.device.fromDriver(first)
}

func (p *pool) idleBytes() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.idle
}

// alloc takes memory from the pool. If there is none, it first reclaims the
// buffers that the program has forgotten.
func (d *Device) alloc(size int64) (allocation, error) {
	a, err := d.pool.get(size)
	if errors.Is(err, driver.ErrOutOfMemory) && size <= d.pool.limit {
		d.reclaim()
		return d.pool.get(size)
	}
	return a, err
}
