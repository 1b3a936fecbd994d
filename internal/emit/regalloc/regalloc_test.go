package regalloc

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// A step is an instruction of a toy machine. It mixes what it reads into what it
// writes or, if it has an effect, into the output. A branch goes by the same mixture.
type step struct {
	*Instr
	places [MaxOperands]Operand
}

type toy []step

func (t *toy) Move(_ Class, dst, src Operand) {
	if dst.Home.Area != 0 && src.Home.Area != 0 {
		panic("a move from memory to memory")
	}
	t.Write(newMove(1, 1), &[MaxOperands]Operand{dst, src})
}

func (t *toy) Write(in *Instr, operands *[MaxOperands]Operand) {
	s := step{in, *operands}
	for n, place := range s.places {
		if place.Home.Area != 0 {
			if s.places[n].Real = 0; in.Kind != Move && in.Folds>>n&1 == 0 {
				panic("an operand that must be a register is in memory")
			}
		}
	}
	*t = append(*t, s)
}

func (t toy) run() (output []uint64) {
	state, fuel := map[Operand]uint64{}, 20
	for pc := 0; pc < len(t) && t[pc].Kind != Stop; pc++ {
		s := t[pc]
		var read [MaxOperands]uint64
		for n, place := range s.places {
			if s.Reads>>n&1 != 0 && s.Regs[n] != 0 {
				if read[n] = state[place]; place.Home.Area == Pool {
					read[n] = uint64(place.Home.Offset)
				}
			}
		}
		if s.Swapped {
			read[1], read[2] = read[2], read[1]
		}
		mixed, _ := s.Data.(uint64)
		for _, x := range read {
			mixed = (mixed ^ x ^ mixed>>29) * 0x9e3779b97f4a7c15
		}
		switch {
		case s.Kind == Move:
			state[s.places[0]] = read[1]
		case s.Kind == Branch && mixed>>63 != 0 && fuel > 0:
			fuel--
			pc = slices.IndexFunc(t, func(to step) bool { return to.Kind == Place && to.Label == s.Label })
		case s.Effect:
			output = append(output, mixed)
		case s.Writes != 0:
			state[s.places[0]] = mixed
		}
	}
	return output
}

// randomCode has short-lived values in its blocks, and variables that live across them.
func randomCode(r *rand.Rand) *Code {
	c := NewCode()
	add := func(in Instr) {
		in.Data = r.Uint64()
		c.Add(&in)
	}
	var variables, constants []Reg
	for i := range 1 + r.IntN(6) {
		variables = append(variables, c.NewReg(Vector))
		constants = append(constants, c.Resident(Vector, Home{Pool, int32(i)}))
		add(Instr{Regs: [MaxOperands]Reg{variables[i]}, Writes: 1})
	}
	labels := []Label{c.NewLabel(), c.NewLabel(), c.NewLabel()}
	for _, label := range labels {
		c.Place(label)
		c.Heat = float32(1 + r.IntN(8))
		values := slices.Concat(constants, variables)
		pick := func() Reg { return values[len(values)-1-min(r.IntN(len(values)), r.IntN(len(values)))] }
		for range r.IntN(40) {
			result := c.NewReg(Vector)
			switch r.IntN(8) {
			case 0:
				c.Move(variables[r.IntN(len(variables))], pick())
				continue
			case 1:
				add(Instr{Kind: Branch, Label: labels[r.IntN(len(labels))], Regs: [MaxOperands]Reg{0, pick()}, Reads: 2})
				continue
			case 2:
				add(Instr{Effect: true, Regs: [MaxOperands]Reg{0, pick(), pick()}, Reads: 6})
				continue
			case 3, 4:
				c.Move(result, pick())
				add(Instr{Regs: [MaxOperands]Reg{result, pick(), pick()}, Reads: 7, Writes: 1, Folds: 4, Commutes: r.IntN(2) == 0})
			default:
				add(Instr{Regs: [MaxOperands]Reg{result, pick(), pick()}, Reads: 6, Writes: 1, Folds: 4, Commutes: r.IntN(2) == 0})
			}
			values = append(values, result)
		}
	}
	for _, v := range variables {
		add(Instr{Effect: true, Regs: [MaxOperands]Reg{0, v}, Reads: 2})
	}
	c.Add(&Instr{Kind: Stop})
	return c
}

// unallocated gives each of c's registers a place of its own.
func unallocated(c *Code) (t toy) {
	for in := c.head; in != nil; in = in.next {
		s := step{Instr: in}
		for n, r := range in.Regs {
			if s.places[n].Home = c.regs[r].home; !c.regs[r].isResident() {
				s.places[n].Home = Home{Spills, int32(r)}
			}
		}
		t = append(t, s)
	}
	return t
}

func TestAllocationKeepsTheMeaning(t *testing.T) {
	for seed := range uint64(1500) {
		r := rand.New(rand.NewPCG(seed, 1))
		c := randomCode(r)
		want := unallocated(c).run()
		var allocated toy
		c.Allocate(File{Free: Set{Vector: 1<<(3+r.IntN(6)) - 1}, Bytes: [...]int32{8, 8, 8}}, &allocated)
		if got := allocated.run(); !slices.Equal(got, want) {
			t.Fatalf("seed %d: got %x, want %x", seed, got, want)
		}
	}
}

// Of n values that are each updated in turn, only those that do not fit are stored.
func TestCrowdedValuesAreStoredOnce(t *testing.T) {
	const values, registers, updates = 6, 4, 10
	c := NewCode()
	var all []Reg
	for range values {
		r := c.NewReg(Vector)
		c.Add(&Instr{Regs: [MaxOperands]Reg{r}, Writes: 1})
		for range updates {
			c.Add(&Instr{Regs: [MaxOperands]Reg{r}, Reads: 1, Writes: 1})
		}
		all = append(all, r)
	}
	for _, r := range all {
		c.Add(&Instr{Effect: true, Regs: [MaxOperands]Reg{0, r}, Reads: 2, Folds: 2})
	}
	var allocated toy
	c.Allocate(File{Free: Set{Vector: 1<<registers - 1}, Bytes: [...]int32{8, 8, 8}}, &allocated)
	if moves := len(allocated) - values*(updates+2); moves != values-registers {
		t.Errorf("there are %d moves, want %d", moves, values-registers)
	}
}
