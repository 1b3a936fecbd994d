// Package regalloc holds machine code over virtual registers, and gives each a
// real register or a place in memory. It knows no instruction set.
package regalloc

// A Reg is a virtual register, which may be written many times. Zero is none.
type Reg int32

// A Class is a set of interchangeable real registers.
type Class uint8

// The classes.
const (
	General Class = iota
	Vector
	Mask
	numClasses
)

// A Set has a bit for each real register, by class.
type Set [numClasses]uint32

// A Label names a place in the code.
type Label int32

// A Kind says what an instruction means to the allocator.
type Kind uint8

// The kinds.
const (
	Plain  Kind = iota
	Move        // copies Regs[1] to Regs[0]
	Forget      // says that nothing needs what Regs[0] holds
	Place       // is where Label leads
	Jump        // goes to Label
	Branch      // may go to Label
	Stop        // goes nowhere
	anchor
)

// MaxOperands is the most registers that an instruction names.
const MaxOperands = 6

// An Instr is a machine instruction, or a short run of them.
type Instr struct {
	Kind          Kind
	Regs          [MaxOperands]Reg
	Reads, Writes uint8 // sets of indexes into Regs
	Folds         uint8 // the one operand, if any, that may be read from memory
	Commutes      bool  // Regs[1] and Regs[2] may change places
	Swapped       bool  // they have
	Effect        bool  // it is needed even if nothing reads what it writes
	Label         Label
	Data          any // the machine's own

	// Held, if not nil, is set to the real registers that are live across the
	// instruction, less those that are resident.
	Held *Set

	heat       float32
	aside      bool
	kept       bool // it is a move that is not to be coalesced
	prev, next *Instr
}

// An Area is a kind of memory in which a register can live.
type Area uint8

// The areas.
const (
	Spills Area = iota + 1
	Pool        // the code's constants
	Frame       // what the caller set, and nothing changes
)

// A Home is a register's place in memory.
type Home struct {
	Area   Area
	Offset int32
}

type register struct {
	class Class
	fixed bool
	real  int8 // or inMemory
	home  Home

	local  bool // it lives within one stretch
	merged Reg  // the register that it was coalesced into, if any
	spans  []span
	weight float32
}

const inMemory = -1

// An Anchor is a place at which code can be added later.
type Anchor struct{ at *Instr }

// Code is a function under construction.
type Code struct {
	// Heat estimates how often the next instructions run, relative to others.
	Heat float32

	head, cursor, cold *Instr
	regs               []register
	residents          []Reg
	labels             int
}

// NewCode returns an empty function.
func NewCode() *Code {
	c := &Code{Heat: 1, regs: make([]register, 1), head: &Instr{Kind: anchor}, cursor: &Instr{Kind: anchor}, cold: &Instr{Kind: anchor, aside: true}}
	c.head.next, c.cursor.prev, c.cursor.next, c.cold.prev = c.cursor, c.head, c.cold, c.cursor
	return c
}

// NewReg returns a new register.
func (c *Code) NewReg(class Class) Reg { return c.newReg(register{class: class, real: inMemory}) }

// Fixed returns a register that is the real one with that number. Those that
// share a number must not be live together.
func (c *Code) Fixed(class Class, real int8) Reg {
	return c.newReg(register{class: class, fixed: true, real: real})
}

// Resident returns a register whose value is already at home. If it is written
// at all, it is by loading it from there, once and outside any loop; otherwise it
// is read from there at each use.
func (c *Code) Resident(class Class, home Home) Reg {
	r := c.newReg(register{class: class, real: inMemory, home: home})
	c.residents = append(c.residents, r)
	return r
}

func (c *Code) newReg(r register) Reg {
	c.regs = append(c.regs, r)
	return Reg(len(c.regs) - 1)
}

// ClassOf returns r's class.
func (c *Code) ClassOf(r Reg) Class { return c.regs[r].class }

// NewLabel returns a label that is yet to be placed.
func (c *Code) NewLabel() Label {
	c.labels++
	return Label(c.labels)
}

// Add adds an instruction.
func (c *Code) Add(in *Instr) {
	in.heat, in.aside, in.prev, in.next = c.Heat, c.cursor.aside, c.cursor.prev, c.cursor
	in.prev.next, c.cursor.prev = in, in
}

// Move copies a register.
func (c *Code) Move(dst, src Reg) { c.Add(newMove(dst, src)) }

func newMove(dst, src Reg) *Instr {
	return &Instr{Kind: Move, Regs: [MaxOperands]Reg{dst, src}, Writes: 1, Reads: 2, Folds: 2}
}

// Copy returns a new register with r's value.
func (c *Code) Copy(r Reg) Reg {
	dst := c.NewReg(c.ClassOf(r))
	c.Move(dst, r)
	return dst
}

// Forget keeps a register that is not written on every path from being live before here.
func (c *Code) Forget(r Reg) { c.Add(&Instr{Kind: Forget, Regs: [MaxOperands]Reg{r}, Writes: 1}) }

// Place makes l lead here.
func (c *Code) Place(l Label) { c.Add(&Instr{Kind: Place, Label: l}) }

// Jump goes to l.
func (c *Code) Jump(l Label) { c.Add(&Instr{Kind: Jump, Label: l}) }

// Here returns the present place.
func (c *Code) Here() Anchor {
	in := &Instr{Kind: anchor}
	c.Add(in)
	return Anchor{in}
}

// At has add put its code at a, after any that is already there.
func (c *Code) At(a Anchor, add func()) {
	cursor, heat := c.cursor, c.Heat
	c.cursor, c.Heat = a.at, a.at.heat
	add()
	c.cursor, c.Heat = cursor, heat
}

// Aside puts code that seldom runs out of the way, and returns its label. It
// must end in a jump or a stop.
func (c *Code) Aside(add func()) Label {
	l := c.NewLabel()
	var own Anchor // so that asides can nest
	c.At(Anchor{c.cold}, func() { own = c.Here() })
	c.At(own, func() {
		c.Place(l)
		add()
	})
	return l
}

// foldable returns the operands of which one may be read from memory.
func (in *Instr) foldable() uint8 {
	if in.Commutes {
		return in.Folds | 1<<1
	}
	return in.Folds
}

func (in *Instr) canFold(r Reg) (can bool) {
	in.each(in.foldable(), func(operand Reg) { can = can || operand == r })
	return can
}

func (in *Instr) swap() {
	in.Regs[1], in.Regs[2], in.Swapped = in.Regs[2], in.Regs[1], !in.Swapped
}

// each calls visit with those of in's registers that are in the set.
func (in *Instr) each(set uint8, visit func(Reg)) {
	for i, r := range in.Regs {
		if set>>i&1 != 0 && r != 0 {
			visit(r)
		}
	}
}

// needed lists the instructions that can run and whose results matter.
func (c *Code) needed() []*Instr {
	var all []*Instr
	writers := make([][]*Instr, len(c.regs))
	used, kept := make([]bool, len(c.regs)), map[*Instr]bool{}
	var work []*Instr
	jumpedTo := make([]bool, c.labels+1)
	for in := c.head; in != nil; in = in.next {
		if in.Kind == Jump || in.Kind == Branch {
			jumpedTo[in.Label] = true
		}
	}
	reached := true
	for in := c.head; in != nil; in = in.next {
		reached = reached || in.Kind == Place && jumpedTo[in.Label]
		if !reached || in.Kind == anchor || in.Kind == Place && !jumpedTo[in.Label] {
			continue
		}
		reached = in.Kind != Jump && in.Kind != Stop
		all = append(all, in)
		in.each(in.Writes, func(r Reg) { writers[r] = append(writers[r], in) })
		if in.Effect || in.Kind >= Place {
			work = append(work, in)
		}
	}
	for len(work) > 0 {
		in := work[len(work)-1]
		work, kept[in] = work[:len(work)-1], true
		in.each(in.Reads, func(r Reg) {
			if !used[r] {
				used[r] = true
				work = append(work, writers[r]...)
			}
		})
	}
	n := 0
	for _, in := range all {
		if kept[in] {
			all[n] = in
			n++
		}
	}
	return all[:n]
}
