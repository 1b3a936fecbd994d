package core

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"time"
	"unsafe"

	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/opt"
	"github.com/shoal/shoal/internal/plan"
)

// A launch is the part of an op that runs a kernel.
type launch struct {
	frame    *Frame
	program  *program
	cells    int64
	args     plan.Args
	mems     []argument // as args.Mems
	streamed bool       // it needs nothing of the host between its start and its end

	// Set as it is dispatched.
	engine  *engine
	variant *plan.Variant
	record  []byte
	timing
	err error // of a streamed launch
}

// timing is the markers around a launch, and who wants to know its time.
type timing struct {
	start, end marker
	report     func(time.Duration)
}

// An argument is memory that a kernel can reach.
type argument struct {
	block *block        // nil if home is the caller's own memory
	home  driver.Memory // where the data lives
	at    driver.Memory // where the kernel finds it
	temp  allocation    // behind at, if that is from the pool
	slot  driver.Memory // its place in the arena, if it has one

	// Of the kernel, through this argument or one that aliases it.
	needed    bool // it reads the data or leaves some as it was
	written   bool
	revisited bool // it may access an element more than once

	apart bool // a destination that the kernel must not write in place
}

func (l *launch) emptied() launch {
	return launch{args: plan.Args{Scalars: l.args.Scalars[:0], Mems: l.args.Mems[:0]}, mems: emptied(l.mems)}
}

// unplaced is the address of memory that has no place on the device, yet or ever:
// as aligned as a place would be, and not nil, which a kernel can tell.
const unplaced = arenaAlign

type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

// bind makes o a launch of c, and checks all that does not depend on other ops.
// Even if it fails, o lists what the kernel could have written.
func (d *Device) bind(o *op, grid [3]int, c Call) error {
	f, l := c.frame, &o.launch
	if f == nil {
		return failf(driver.ErrUnsupported, "a zero Call")
	}
	p, err := f.program(d.dialectFor(f))
	if err == nil {
		err = d.claim(o, p)
	}
	if err != nil {
		// What it writes is not known, so suspect every buffer.
		for _, bound := range f.buffers {
			if b := bound.buffer; d.checkOwner(b) == nil {
				o.handles = append(o.handles, b)
				o.use(b.hold.block, b.memory, b.hold.block.options.Access != ReadOnly)
			}
		}
		return err
	}
	l.frame, l.program = f, p
	for _, bound := range f.buffers {
		if wrong := d.checkOwner(bound.buffer); wrong != nil {
			err = p.blame(bound.offset, wrong)
		} else {
			o.handles = append(o.handles, bound.buffer)
		}
	}
	for i := range p.mems {
		if wrong := d.bindMemory(o, &p.mems[i]); err == nil {
			err = wrong
		}
	}
	if err != nil {
		return err
	}
	if err := l.setGrid(grid); err != nil {
		return err
	}
	for i, offset := range p.scalars {
		var word [8]byte
		copy(word[:], unsafe.Slice((*byte)(unsafe.Add(f.args, offset)), p.kernel.Scalars[i].Type.Size))
		l.args.Scalars = append(l.args.Scalars, binary.LittleEndian.Uint64(word[:]))
	}
	if err := l.findAliases(); err != nil {
		return err
	}
	l.streamed = !d.Unified && !p.kernel.Prints
	for i := range l.mems {
		if a := &l.mems[i]; a.apart || a.block == nil && l.touches(i) {
			l.streamed = false
		}
	}
	return nil
}

// blame adds to an error the parameter at an offset.
func (p *program) blame(offset uintptr, err error) error {
	if i := slices.IndexFunc(p.mems, func(m memField) bool { return m.offset == offset }); i >= 0 {
		return fmt.Errorf("%w, given to %s as %s", err, p.name(), p.mems[i].name)
	}
	return err
}

func (d *Device) checkOwner(b *Buffer) error {
	if !b.valid() {
		return errNoBuffer
	}
	if owner := b.Device(); owner != d {
		return failf(ErrWrongDevice, "%v belongs to another Device (%s)", b, owner.ID)
	}
	return nil
}

func (d *Device) bindMemory(o *op, m *memField) (err error) {
	l := &o.launch
	field := unsafe.Add(l.frame.args, m.offset)
	var a argument
	var length int64
	switch b := l.frame.buffer(m.offset); {
	case b.valid() && b.Device() == d:
		a.block, a.home, length = b.hold.block, b.memory, int64(b.length)
		if access := a.block.options.Access; m.Written && access == ReadOnly || m.Read && access == WriteOnly {
			return failf(ErrAccess, "%s cannot take the %v %v as %s", l.program.name(), access, b, m.name)
		}
	case m.Kind == opt.Value:
		a.home, length = driver.HostMemory(field, m.Elem.Size), 1
	case m.Kind == opt.Pointer:
		if p := *(*unsafe.Pointer)(field); p != nil {
			a.home, length = driver.HostMemory(p, m.Elem.Size), 1
		}
	default:
		s := (*sliceHeader)(field)
		a.home, length = driver.HostMemory(s.data, int64(s.len)*m.Elem.Size), int64(s.len)
	}
	if m.Read || m.Written {
		o.use(a.block, a.home, m.Written)
	}
	if a.block != nil || d.Unified {
		a.at = a.home
	}
	addr := a.at.Addr
	if addr == 0 && (a.block != nil || a.home.Host != nil) {
		addr = unplaced
	}
	l.args.Mems = append(l.args.Mems, plan.Mem{Addr: addr, Len: length, Alias: len(l.mems)})
	l.mems = append(l.mems, a)
	return nil
}

// touches reports whether the kernel may access the i'th memory.
func (l *launch) touches(i int) bool {
	m := &l.program.mems[i]
	return (m.Read || m.Written) && l.mems[i].home.Size > 0
}

// maxCells leaves room to round a grid up to whole groups.
const maxCells = math.MaxInt >> 1

func (l *launch) setGrid(grid [3]int) error {
	name := l.program.name()
	if grid == [3]int{-1, -1, -1} {
		return failf(driver.ErrRange, "%s: a grid must have one to three sizes, none negative", name)
	} else if min(grid[0], grid[1], grid[2]) < 0 {
		return failf(driver.ErrRange, "%s: the grid %v has a negative size", name, grid)
	}
	l.cells = int64(min(grid[0], grid[1], grid[2], 1))
	for axis, n := range grid {
		hi, cells := bits.Mul64(uint64(l.cells), uint64(n))
		if hi != 0 || cells > maxCells {
			return failf(driver.ErrRange, "%s: the grid %v has too many cells", name, grid)
		}
		l.cells, l.args.Grid[axis] = int64(cells), int64(n)
	}
	for i := range l.program.mems {
		if m, n := &l.program.mems[i], l.args.Mems[i].Len; m.Kind == opt.Destination && n != l.cells {
			return failf(driver.ErrRange, "%s: the destination %s has %d elements, but the grid %v has %d cells", name, m.name, n, grid, l.cells)
		}
	}
	return nil
}

// findAliases refuses partial overlaps with what is written, joins identical
// ranges, and sets apart the destinations that cannot share theirs.
func (l *launch) findAliases() error {
	fields, shared := l.program.mems, false
	for i := range l.mems {
		for j := range i {
			a, b := &l.mems[i], &l.mems[j]
			if a.block != b.block || !a.home.Overlaps(b.home) || !l.touches(i) || !l.touches(j) {
				continue
			}
			if a.home == b.home {
				l.args.Mems[i].Alias, shared = min(l.args.Mems[i].Alias, j), true
			} else if fields[i].Written || fields[j].Written {
				return failf(ErrOverlap, "%s: %s and %s overlap in part, and one is written", l.program.name(), fields[j].name, fields[i].name)
			}
		}
	}
	if shared && l.cells > 0 {
		l.separateDestinations()
	}
	return nil
}

func (l *launch) separateDestinations() {
	mems := l.args.Mems
	for dest := range mems {
		if l.program.mems[dest].Kind != opt.Destination {
			continue
		}
		first, heir := mems[dest].Alias, -1 // heir is the first of the others with its range
		for i := range mems {
			if i != dest && mems[i].Alias == first {
				heir = i
				break
			}
		}
		if heir < 0 || l.program.kernel.InPlace(&l.args, dest) {
			continue
		}
		for i := range mems {
			if mems[i].Alias == first {
				mems[i].Alias = heir
			}
		}
		mems[dest].Alias, l.mems[dest].apart = dest, true
	}
}

// buffer returns the buffer given for the field at offset, if one was.
func (f *Frame) buffer(offset uintptr) *Buffer {
	for _, bound := range f.buffers {
		if bound.offset == offset {
			return bound.buffer
		}
	}
	return nil
}
