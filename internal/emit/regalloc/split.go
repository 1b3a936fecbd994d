package regalloc

import "slices"

// A register has one place for its whole life. So that a value which lives long
// can still have a real register in a hot loop, the loop gets a copy of its own,
// and copies into and out of loops are not coalesced.

// A loop is the instructions from its head to the last jump back there.
type loop struct {
	head, last int
	depth      int // of the loops inside it
}

// maxSplitDepth bounds the copies that are made of each value.
const maxSplitDepth = 1

// loops lists them by their ends, so inner ones come first. It leaves out what is aside.
func (a *allocator) loops() (loops []loop) {
	heads := make([]int, a.labels+1)
	for i, in := range a.instrs {
		switch {
		case in.aside:
		case in.Kind == Place:
			heads[in.Label] = i
		case (in.Kind == Jump || in.Kind == Branch) && heads[in.Label] != 0:
			l := loop{head: heads[in.Label], last: i}
			for _, inner := range slices.Backward(loops) {
				if inner.last < l.head {
					break
				}
				l.depth = max(l.depth, inner.depth+1)
			}
			loops = append(loops, l)
		}
	}
	return loops
}

// splitAtLoops copies, before each inner loop, the general registers that it only reads.
func (a *allocator) splitAtLoops() {
	changes := map[Reg]bool{} // in code that is aside, to which any loop may go
	for _, in := range a.instrs {
		if in.aside {
			in.each(in.Writes, func(r Reg) { changes[r] = true })
		}
	}
	before := map[int][]*Instr{}
	for _, l := range a.loops() {
		if l.depth > maxSplitDepth {
			continue
		}
		var body []*Instr
		for i := l.head; i <= l.last; i++ {
			body = append(append(body, before[i]...), a.instrs[i])
		}
		if slices.ContainsFunc(body, func(in *Instr) bool { return in.Held != nil }) {
			continue // the copies would have to be saved
		}
		copies := map[Reg]Reg{}
		for _, in := range body {
			in.each(in.Writes, func(r Reg) { copies[r] = r })
		}
		for _, in := range body {
			for i, r := range in.Regs {
				if r == 0 || a.regs[r].class != General || a.regs[r].fixed || changes[r] {
					continue
				}
				if copies[r] == 0 {
					copies[r] = a.NewReg(General)
					move := newMove(copies[r], r)
					move.heat, move.kept = a.instrs[l.head-1].heat, true
					before[l.head] = append(before[l.head], move)
				}
				in.Regs[i] = copies[r]
			}
		}
	}
	var all []*Instr
	for i, in := range a.instrs {
		all = append(append(all, before[i]...), in)
	}
	a.instrs = all
}
