package amd64

import (
	"encoding/binary"
	"unsafe"

	"github.com/shoal/shoal/internal/emit/amd64/x86"
	"github.com/shoal/shoal/internal/emit/regalloc"
	"github.com/shoal/shoal/internal/emit/simd"
)

// A routine is code that follows the kernel's. It is named as a label is.
type routine = regalloc.Label

const (
	resume routine = -1 - iota
	pause
	switchFrames
	poolStart
)

// A writer encodes instructions whose registers have been chosen.
type writer struct {
	*machine
	code     []byte
	spillsAt int32
	labels   map[regalloc.Label]int
	fixups   []fixup
	used     regalloc.Set // the registers that a pause must save
}

// A fixup adds to four bytes the distance from an instruction's end to a label.
type fixup struct {
	at, end int
	label   regalloc.Label
}

func newWriter(m *machine, spillsAt int32) *writer {
	w := &writer{machine: m, spillsAt: spillsAt, labels: map[regalloc.Label]int{}}
	w.jump(x86.Jump, 0, resume)
	return w
}

func (w *writer) put(in x86.Inst) {
	in.EVEX = w.isa == AVX512
	w.code = in.Append(w.code)
	if in.Mem != nil && in.Mem.Base == x86.RIP {
		end := len(w.code)
		w.fixups = append(w.fixups, fixup{end - in.Op.Trailing() - 4, end, poolStart})
	}
}

func (w *writer) jump(op *x86.Op, cond x86.Cond, to regalloc.Label) {
	w.put(x86.Inst{Op: op, Cond: cond})
	w.fixups = append(w.fixups, fixup{len(w.code) - 4, len(w.code), to})
}

func (w *writer) address(h regalloc.Home) *x86.Mem {
	switch h.Area {
	case regalloc.Spills:
		return &x86.Mem{Base: x86.RBP, Disp: w.spillsAt + h.Offset}
	case regalloc.Pool:
		return &x86.Mem{Base: x86.RIP, Disp: h.Offset}
	case regalloc.Frame:
		return &x86.Mem{Base: x86.RBP, Disp: h.Offset}
	}
	return nil
}

// Move implements regalloc.Writer.
func (w *writer) Move(class regalloc.Class, dst, src regalloc.Operand) {
	load, store, size := x86.Mov, x86.MovTo, 8
	switch class {
	case regalloc.Vector:
		load, store, size = x86.Load[0], x86.Store[0], w.size
	case regalloc.Mask:
		load, store, size = x86.LoadK, x86.StoreK, 0
	}
	in := x86.Inst{Op: load, Size: size, Regs: [4]int8{dst.Real, src.Real}, Mem: w.address(src.Home)}
	if dst.Home.Area != 0 {
		in.Op, in.Mem = store, w.address(dst.Home)
	} else {
		w.used[class] |= 1 << dst.Real
	}
	w.put(in)
}

// Write implements regalloc.Writer.
func (w *writer) Write(in *regalloc.Instr, operands *[regalloc.MaxOperands]regalloc.Operand) {
	switch in.Kind {
	case regalloc.Place:
		w.labels[in.Label] = len(w.code)
		return
	case regalloc.Jump:
		w.jump(x86.Jump, 0, in.Label)
		return
	case regalloc.Stop:
		w.leave()
		return
	}
	d := dataOf(in)
	for i, r := range in.Regs {
		if in.Writes>>i&1 != 0 {
			w.used[w.ClassOf(r)] |= 1 << operands[i].Real
		}
	}
	if d.compare != nil {
		w.put(w.withOperands(d.compare, operands[comparedAt:]))
	}
	switch {
	case in.Held != nil:
		w.eachSaved(*in.Held, w.save)
		w.jump(x86.Call, 0, d.calls)
		w.eachSaved(*in.Held, w.Move)
		return
	case d.calls != 0:
		w.jump(x86.Call, 0, d.calls)
		return
	case in.Kind == regalloc.Branch:
		w.jump(x86.JumpIf, d.cond, in.Label)
		return
	}
	out := w.withOperands(d, operands[:])
	if in.Swapped && d.twin != nil {
		out.Op = d.twin
	}
	if d.memory {
		out.Mem = &x86.Mem{Base: x86.RIP, Scale: d.scale, Disp: d.disp}
		if in.Regs[baseAt] != 0 {
			out.Mem.Base, out.Mem.Index = operands[baseAt].Real, max(operands[indexAt].Real, 0)
		}
	}
	if r := in.Regs[maskAt]; r != 0 && w.ClassOf(r) == regalloc.Mask {
		out.Mask, out.Zeroing = operands[maskAt].Real, d.zeroing
	}
	w.put(out)
}

func (w *writer) withOperands(d *inst, operands []regalloc.Operand) x86.Inst {
	in := x86.Inst{Op: d.op, Size: d.size, Imm: d.imm, Cond: d.cond}
	for i := range d.op.Form {
		if in.Regs[i] = operands[i].Real; operands[i].Home.Area != 0 {
			in.Mem = w.address(operands[i].Home)
		}
	}
	return in
}

func (w *writer) leave() {
	w.put(x86.Inst{Op: x86.ZeroHigh})
	w.put(x86.Inst{Op: x86.Ret})
}

// eachSaved visits registers with their places in the frame.
func (w *writer) eachSaved(set regalloc.Set, visit func(class regalloc.Class, real, saved regalloc.Operand)) {
	at := int32(simd.SavedAt)
	for _, class := range []regalloc.Class{regalloc.Vector, regalloc.General, regalloc.Mask} {
		for r := range int8(32) {
			if set[class]>>r&1 == 0 {
				continue
			}
			visit(class, regalloc.Operand{Real: r}, regalloc.Operand{Home: regalloc.Home{Area: regalloc.Frame, Offset: at}})
			if at += 8; class == regalloc.Vector {
				at += int32(w.size - 8)
			}
		}
	}
}

func (w *writer) save(class regalloc.Class, real, saved regalloc.Operand) { w.Move(class, saved, real) }

// finish adds the routines and the pool.
func (w *writer) finish() []byte {
	resumeAt := &x86.Mem{Base: x86.RBP, Disp: int32(unsafe.Offsetof(simd.State{}.Resume))}
	next := &x86.Mem{Base: x86.RBP, Disp: int32(unsafe.Offsetof(simd.State{}.Next))}

	w.labels[pause] = len(w.code)
	w.eachSaved(w.used, w.save)
	w.put(x86.Inst{Op: x86.Pop, Mem: resumeAt})
	w.leave()

	// The next frame waits at an earlier barrier, so a return would be mispredicted.
	w.labels[switchFrames] = len(w.code)
	w.put(x86.Inst{Op: x86.Pop, Mem: resumeAt})
	w.put(x86.Inst{Op: x86.Mov, Size: 8, Regs: [4]int8{x86.RBP}, Mem: next})
	w.put(x86.Inst{Op: x86.JumpTo, Mem: resumeAt})

	w.labels[resume] = len(w.code)
	w.eachSaved(w.used, w.Move)
	w.put(x86.Inst{Op: x86.JumpTo, Mem: resumeAt})

	w.code = append(w.code, make([]byte, -len(w.code)&63)...)
	w.labels[poolStart] = len(w.code)
	for _, f := range w.fixups {
		field := w.code[f.at:]
		binary.LittleEndian.PutUint32(field, binary.LittleEndian.Uint32(field)+uint32(w.labels[f.label]-f.end))
	}
	return append(w.code, w.pool...)
}
