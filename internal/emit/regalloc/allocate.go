package regalloc

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

// A File describes a machine's registers, by class.
type File struct {
	Free  Set               // those that may be handed out
	Bytes [numClasses]int32 // that one takes in memory: a power of two
}

// An Operand is a real register or, if Home.Area is set, memory.
type Operand struct {
	Real int8
	Home Home
}

// A Writer receives the finished code. Its moves must leave condition codes alone.
type Writer interface {
	// Move copies a register. At most one of the operands is memory.
	Move(class Class, dst, src Operand)
	// Write writes an instruction of any kind but Move and Forget.
	Write(in *Instr, operands *[MaxOperands]Operand)
}

type allocator struct {
	*Code
	File
	instrs []*Instr
	busy   [numClasses][]uint32 // by point
	owners [numClasses][32][]Reg
}

// Allocate hands out registers, those that save the most loads for the room they
// take first, and writes the code. It returns the size of the area Spills.
func (c *Code) Allocate(file File, w Writer) int32 {
	a := &allocator{Code: c, File: file, instrs: c.needed()}
	a.splitAtLoops()
	a.findSpans()
	a.coalesce()
	a.assign()
	for again := true; again; {
		again = false
		for i := range a.instrs {
			for a.makeRoom(i) {
				again = true
			}
		}
	}
	stretches := a.stretches()
	for _, s := range stretches {
		a.shareCrowded(s)
	}
	size := a.giveHomes()
	cache := a.newCache(w, stretches)
	for i := range a.instrs {
		cache.write(i)
	}
	return size
}

func (a *allocator) assign() {
	for class := range a.busy {
		a.busy[class] = make([]uint32, 2*len(a.instrs))
	}
	partner := make([]Reg, len(a.regs))
	for _, in := range a.instrs {
		if in.Kind == Move {
			if in.Regs[0] == in.Regs[1] {
				continue
			}
			partner[in.Regs[0]], partner[in.Regs[1]] = in.Regs[1], in.Regs[0]
		}
		// In memory, an operand that the instruction can read from there costs least, and a result most.
		heat, foldable := in.heat+0.01, in.foldable()
		in.each(in.Reads&foldable, func(r Reg) { a.regs[r].weight += heat / 2 })
		in.each(in.Reads&^foldable, func(r Reg) { a.regs[r].weight += heat })
		in.each(in.Writes, func(r Reg) { a.regs[r].weight += 2 * heat })
	}
	var order []Reg
	for r := range Reg(len(a.regs)) {
		reg, length := &a.regs[r], int32(0)
		for _, s := range reg.spans {
			length += s.to - s.from
		}
		switch {
		case reg.fixed:
			a.occupy(r, reg.real)
		case length > 0:
			reg.weight /= float32(math.Pow(float64(length), 0.75))
			order = append(order, r)
		}
	}
	slices.SortStableFunc(order, func(x, y Reg) int { return cmp.Compare(a.regs[y].weight, a.regs[x].weight) })
	for _, r := range order {
		free := a.freeOver(&a.regs[r])
		if liked := a.regs[partner[r]].real; partner[r] != 0 && liked != inMemory && free>>liked&1 != 0 {
			a.occupy(r, liked)
		} else if free != 0 {
			a.occupy(r, int8(bits.TrailingZeros32(free)))
		}
	}
}

func (a *allocator) freeOver(reg *register) uint32 {
	free := a.Free[reg.class]
	for _, s := range reg.spans {
		for _, busy := range a.busy[reg.class][s.from:s.to] {
			if free &^= busy; free == 0 {
				return 0
			}
		}
	}
	return free
}

func (a *allocator) occupy(r Reg, real int8) {
	reg := &a.regs[r]
	reg.real = real
	a.owners[reg.class][real] = append(a.owners[reg.class][real], r)
	a.toggle(reg)
}

func (a *allocator) toggle(reg *register) {
	for _, s := range reg.spans {
		for p := s.from; p < s.to; p++ {
			a.busy[reg.class][p] ^= 1 << reg.real
		}
	}
}

// short returns an operand of instruction i that lives in memory, cannot be read
// from there and has no register to borrow, or zero.
func (a *allocator) short(i int) Reg {
	in := a.instrs[i]
	away := func(n int) bool { return in.Regs[n] != 0 && a.regs[in.Regs[n]].real == inMemory }
	if in.Commutes && away(1) && !away(2) {
		in.swap()
	}
	var taken [numClasses][2]uint32 // while it reads, and while it writes
	for n, r := range in.Regs {
		if !away(n) || a.isIdle(in) || in.Folds>>n&1 != 0 || in.Kind == Move && !away(1) {
			continue
		}
		class := a.regs[r].class
		free, phases := a.Free[class], [2]bool{in.Reads>>n&1 != 0, in.Writes>>n&1 != 0}
		for phase, needed := range phases {
			if needed {
				free &^= a.busy[class][2*i+phase] | taken[class][phase]
			}
		}
		if free == 0 {
			return r
		}
		for phase, needed := range phases {
			if needed {
				taken[class][phase] |= free & -free
			}
		}
	}
	return 0
}

// makeRoom sends a register to memory if instruction i has none to borrow, and
// reports whether it did.
func (a *allocator) makeRoom(i int) bool {
	short := a.short(i)
	if short == 0 {
		return false
	}
	var victim *register
	for _, owners := range a.owners[a.regs[short].class] {
		for _, r := range owners {
			reg := &a.regs[r]
			if reg.real != inMemory && !reg.fixed && (victim == nil || reg.weight < victim.weight) &&
				reg.covers(int32(2*i)) && !slices.Contains(a.instrs[i].Regs[:], r) {
				victim = reg
			}
		}
	}
	a.toggle(victim)
	victim.real = inMemory
	return true
}

func (r *register) covers(point int32) bool {
	i, _ := slices.BinarySearchFunc(r.spans, point, func(s span, p int32) int { return cmp.Compare(s.to-1, p) })
	return i < len(r.spans) && r.spans[i].from <= point
}

// giveHomes lays out the area Spills. Registers that are live apart share a place.
func (a *allocator) giveHomes() (size int32) {
	type slot struct {
		offset int32
		spans  []span
	}
	// Trying only the newest few keeps this linear.
	const maxTries = 64
	var slots [numClasses][]slot
	for _, class := range []Class{Vector, General, Mask} { // the widest first, which aligns them
		var homeless []*register
		for r := range a.regs[1:] {
			if reg := &a.regs[1+r]; reg.class == class && reg.real == inMemory && reg.home.Area == 0 && reg.merged == 0 && (reg.spans != nil || reg.weight > 0) {
				homeless = append(homeless, reg)
			}
		}
		for _, reg := range homeless {
			recent := slots[class][max(0, len(slots[class])-maxTries):]
			i := slices.IndexFunc(recent, func(s slot) bool { return disjoint(s.spans, reg.spans) })
			if i < 0 {
				slots[class] = append(slots[class], slot{offset: size})
				size += a.Bytes[class]
				recent, i = slots[class], len(slots[class])-1
			}
			recent[i].spans, _ = union(recent[i].spans, reg.spans)
			reg.home = Home{Spills, recent[i].offset}
		}
	}
	return size
}

// disjoint is quick when y is the shorter.
func disjoint(x, y []span) bool {
	for _, s := range y {
		i, _ := slices.BinarySearchFunc(x, s.from, func(s span, p int32) int { return cmp.Compare(s.to-1, p) })
		if i < len(x) && x[i].from < s.to {
			return false
		}
	}
	return true
}

func (r *register) isResident() bool { return r.home.Area > Spills }

func (a *allocator) heldAt(point int32) (held Set) {
	for class := range held {
		held[class] = a.busy[class][point]
	}
	for _, r := range a.residents {
		if reg := &a.regs[r]; reg.real != inMemory && reg.covers(point) {
			held[reg.class] &^= 1 << reg.real
		}
	}
	return held
}

// leadsNext reports whether the jump at i skips nothing.
func (a *allocator) leadsNext(i int) bool {
	for _, in := range a.instrs[i+1:] {
		if in.Kind != Place {
			break
		}
		if in.Label == a.instrs[i].Label {
			return true
		}
	}
	return false
}
