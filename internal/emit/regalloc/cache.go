package regalloc

import (
	"math"
	"math/bits"
	"slices"
)

// As the code is written, the real registers that nothing owns serve as a cache of
// the values that live in memory. A value is stored only if it loses its register
// or outlives its stretch, and the one that gives way is the one needed last.

// A stretch is instructions that are entered only at the first.
type stretch struct{ from, to int }

func (a *allocator) stretches() (all []stretch) {
	for i, in := range a.instrs {
		if i == 0 || in.Kind == Place || in.Held != nil || a.instrs[i-1].Held != nil {
			all = append(all, stretch{from: i})
		}
		all[len(all)-1].to = i + 1
	}
	return all
}

// shareCrowded hands the cache those vectors that live only within a stretch that has
// too few registers. It places them better, as a value need not keep one for its whole life.
func (a *allocator) shareCrowded(s stretch) {
	var locals []Reg
	crowded := false
	for _, in := range a.instrs[s.from:s.to] {
		in.each(in.Writes, func(r Reg) {
			reg := &a.regs[r]
			crowded = crowded || reg.class == Vector && reg.real == inMemory && !reg.isResident()
			if n := len(reg.spans); n > 0 && !reg.local && int(reg.spans[0].from) > 2*s.from && int(reg.spans[n-1].to) <= 2*s.to {
				reg.local, locals = true, append(locals, r)
			}
		})
	}
	for _, r := range locals {
		if reg := &a.regs[r]; crowded && reg.class == Vector && reg.real != inMemory && !reg.fixed && !reg.isResident() {
			a.toggle(reg)
			reg.real = inMemory
		}
	}
}

const never = math.MaxInt32

// A line is a real register that holds a value whose home is in memory.
type line struct {
	reg   Reg
	next  int32 // the instruction that reads it next
	dirty bool  // its home is out of date
}

type cache struct {
	*allocator
	Writer
	lines [numClasses][32]line
	held  Set

	at    int                  // the instruction being written
	nexts [][MaxOperands]int32 // by instruction: the next in its stretch to read each operand
}

func (a *allocator) newCache(w Writer, stretches []stretch) *cache {
	c := &cache{allocator: a, Writer: w, nexts: make([][MaxOperands]int32, len(a.instrs))}
	next := slices.Repeat([]int32{never}, len(a.regs))
	for _, s := range slices.Backward(stretches) {
		for i := s.to - 1; i >= s.from; i-- {
			in := a.instrs[i]
			for n, r := range in.Regs {
				if c.nexts[i][n] = next[r]; int(next[r]) >= s.to {
					c.nexts[i][n] = never
				}
			}
			if !a.isIdle(in) || in.Kind == Forget {
				in.each(in.Writes, func(r Reg) { next[r] = never })
				in.each(in.Reads, func(r Reg) { next[r] = int32(i) })
			}
		}
	}
	return c
}

// isIdle reports whether an instruction needs no code.
func (a *allocator) isIdle(in *Instr) bool {
	dst := &a.regs[in.Regs[0]]
	return in.Kind == Forget || in.Kind == Move && in.Regs[0] == in.Regs[1] || in.Writes&1 != 0 && dst.real == inMemory && dst.isResident()
}

// find returns the real register that holds r, or inMemory.
func (c *cache) find(r Reg) int8 {
	reg := &c.regs[r]
	for held := c.held[reg.class]; held != 0 && reg.real == inMemory; held &= held - 1 {
		if real := bits.TrailingZeros32(held); c.lines[reg.class][real].reg == r {
			return int8(real)
		}
	}
	return reg.real
}

func (c *cache) store(class Class, real int) {
	if l := &c.lines[class][real]; l.dirty {
		c.Writer.Move(class, Operand{Home: c.regs[l.reg].home}, Operand{Real: int8(real)})
		l.dirty = false
	}
}

// evict empties these registers, and keeps their values.
func (c *cache) evict(class Class, reals uint32) {
	for reals &= c.held[class]; reals != 0; reals &= reals - 1 {
		c.store(class, bits.TrailingZeros32(reals))
		c.held[class] &^= reals & -reals
	}
}

// choose returns the best of some registers for a value that is next read at an instruction.
func (c *cache) choose(class Class, among uint32, next int32) int8 {
	if empty := among &^ c.held[class]; empty != 0 {
		const lookAhead = 64 // points, within which an owner may want it
		for _, busy := range c.busy[class][2*c.at+1 : min(2*int(next), 2*c.at+lookAhead, len(c.busy[class]))] {
			if empty&^busy == 0 {
				break
			}
			empty &^= busy
		}
		return int8(bits.TrailingZeros32(empty))
	}
	best, most := int8(inMemory), -1
	for ; among != 0; among &= among - 1 {
		if real := bits.TrailingZeros32(among); c.slack(c.lines[class][real]) > most {
			best, most = int8(real), c.slack(c.lines[class][real])
		}
	}
	return best
}

// slack says how little a value needs its register. Giving it up costs a store if it
// is dirty, and a load unless its next reader takes it from memory.
func (c *cache) slack(l line) int {
	distance := int(l.next) - c.at
	if l.dirty || l.next == never {
		return distance
	}
	if next := c.instrs[l.next]; distance > 0 && next.canFold(l.reg) {
		return foldBias * min(distance, never/foldBias)
	}
	return cleanBias * min(distance, never/cleanBias)
}

const cleanBias, foldBias = 4, 64

func (c *cache) fill(real int8, l line) {
	if real == inMemory {
		panic("regalloc: no register to borrow")
	}
	class := c.regs[l.reg].class
	c.evict(class, 1<<real)
	c.lines[class][real] = l
	c.held[class] |= 1 << real
}

func (c *cache) load(real int8, r Reg) {
	c.fill(real, line{reg: r, next: int32(c.at)})
	c.Writer.Move(c.regs[r].class, Operand{Real: real}, Operand{Home: c.regs[r].home})
}

// unowned returns the registers that have no owner as the instruction reads (0) or writes (1).
func (c *cache) unowned(class Class, phase int) uint32 {
	return c.Free[class] &^ c.busy[class][2*c.at+phase]
}

func (c *cache) write(i int) {
	in := c.instrs[i]
	c.at = i
	for class := range numClasses {
		c.evict(class, ^c.unowned(class, 0))
	}
	if c.isIdle(in) || in.Kind == Jump && c.leadsNext(i) {
		return
	}
	if in.Held != nil {
		*in.Held = c.heldAt(int32(2*i + 1))
	}
	ops := c.sources(in)
	c.retire(in)
	c.yield(in, &ops)
	if in.Kind == Move {
		c.move(in, ops[1])
		return
	}
	var taken Set
	for n, r := range in.Regs {
		if reg := &c.regs[r]; r != 0 && (in.Writes&in.Reads)>>n&1 != 0 {
			taken[reg.class] |= 1 << ops[n].Real
		}
	}
	for n, r := range in.Regs {
		if reg := &c.regs[r]; r != 0 && in.Writes>>n&1 != 0 && reg.real == inMemory {
			if in.Reads>>n&1 == 0 {
				ops[n].Real = c.choose(reg.class, c.unowned(reg.class, 1)&^taken[reg.class], c.nexts[i][n])
				taken[reg.class] |= 1 << ops[n].Real
			}
			c.fill(ops[n].Real, line{r, c.nexts[i][n], true})
		}
	}
	c.Write(in, &ops)
	c.finish(in)
}

// sources places the operands that an instruction reads.
func (c *cache) sources(in *Instr) (ops [MaxOperands]Operand) {
	next := &c.nexts[c.at]
	if in.Commutes && c.find(in.Regs[1]) == inMemory && (c.find(in.Regs[2]) != inMemory || next[2] < next[1]) {
		in.swap()
		next[1], next[2] = next[2], next[1]
	}
	var taken Set
	// An operand that is also written has the fewest choices, and one that can stay in memory the most.
	for _, group := range [...]uint8{in.Reads & in.Writes, in.Reads &^ in.Writes &^ in.Folds, in.Reads & in.Folds, ^in.Reads} {
		for n, r := range in.Regs {
			if group>>n&1 == 0 {
				continue
			}
			reg := &c.regs[r]
			if ops[n].Real = reg.real; r == 0 || reg.real != inMemory || in.Reads>>n&1 == 0 {
				continue
			}
			allowed := c.unowned(reg.class, 0)
			if in.Writes>>n&1 != 0 {
				allowed &= c.unowned(reg.class, 1)
			}
			real := c.find(r)
			if real != inMemory && allowed>>real&1 == 0 {
				c.evict(reg.class, 1<<real)
				real = inMemory
			}
			if real == inMemory && in.Folds>>n&1 != 0 {
				ops[n].Home = reg.home
				continue
			} else if real == inMemory {
				real = c.choose(reg.class, allowed&^taken[reg.class], next[n])
				c.load(real, r)
			}
			ops[n].Real = real
			taken[reg.class] |= 1 << real
		}
	}
	return ops
}

// retire lets go of what an instruction reads for the last time in its stretch.
func (c *cache) retire(in *Instr) {
	for n, r := range in.Regs {
		reg := &c.regs[r]
		if r == 0 || in.Reads>>n&1 == 0 || reg.real != inMemory {
			continue
		}
		real := c.find(r)
		if real == inMemory {
			continue
		}
		l := &c.lines[reg.class][real]
		rewritten := false
		in.each(in.Writes, func(w Reg) { rewritten = rewritten || w == r })
		if l.next = c.nexts[c.at][n]; rewritten || l.next == never {
			l.dirty = l.dirty && !rewritten && reg.covers(int32(2*c.at+1))
			c.evict(reg.class, 1<<real)
		}
	}
}

// yield empties the registers that an instruction writes for their owners, and brings
// up to date the homes that a branch's target may read.
func (c *cache) yield(in *Instr, ops *[MaxOperands]Operand) {
	var read Set
	for n, r := range in.Regs {
		if r != 0 && in.Reads>>n&1 != 0 && ops[n].Home.Area == 0 {
			read[c.regs[r].class] |= 1 << ops[n].Real
		}
	}
	for class := range numClasses {
		for wanted := c.held[class] &^ c.unowned(class, 1); wanted != 0; wanted &= wanted - 1 {
			from := bits.TrailingZeros32(wanted)
			l := c.lines[class][from]
			to := c.choose(class, c.unowned(class, 0)&c.unowned(class, 1)&^read[class], l.next)
			if l.dirty && to != inMemory && (c.held[class]>>to&1 == 0 || c.slack(c.lines[class][to]) > c.slack(l)) {
				c.fill(to, l)
				c.Writer.Move(class, Operand{Real: to}, Operand{Real: int8(from)})
				c.lines[class][from].dirty = false
			}
			c.evict(class, 1<<from)
		}
		for held := c.held[class]; held != 0 && in.Kind == Branch; held &= held - 1 {
			if real := bits.TrailingZeros32(held); !c.regs[c.lines[class][real].reg].local {
				c.store(class, real)
			}
		}
	}
}

// finish lets go of the results that the stretch does not read.
func (c *cache) finish(in *Instr) {
	for n, r := range in.Regs {
		if reg := &c.regs[r]; r != 0 && in.Writes>>n&1 != 0 && reg.real == inMemory && c.nexts[c.at][n] == never {
			real := c.find(r)
			c.lines[reg.class][real].dirty = reg.covers(int32(2*c.at + 2))
			c.evict(reg.class, 1<<real)
		}
	}
}

func (c *cache) move(in *Instr, src Operand) {
	reg, next := &c.regs[in.Regs[0]], c.nexts[c.at][0]
	dst, allowed, loaded := Operand{Real: reg.real}, c.unowned(reg.class, 1), src.Home.Area == 0
	switch {
	case reg.real != inMemory:
	case loaded && (next == never || allowed == 0):
		dst.Home = reg.home
	default:
		if dst.Real = src.Real; !loaded || (allowed&^c.held[reg.class])>>src.Real&1 == 0 {
			dst.Real = c.choose(reg.class, allowed, next)
		}
		c.fill(dst.Real, line{in.Regs[0], next, true})
		defer c.finish(in)
	}
	if dst != src {
		c.Writer.Move(reg.class, dst, src)
	}
}
