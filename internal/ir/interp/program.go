package interp

import (
	"fmt"

	"github.com/shoal/shoal/internal/ir"
)

// A program is a function laid out flat, so that a thread is no more than a
// program counter and registers, and can stop anywhere to wait for its group.
type program struct {
	steps      []step
	registers  []int64 // a thread's first registers: constants, parameters and refs
	mems       []*ir.Mem
	collective bool
}

// A step is one instruction. Registers are numbered by value ID.
type step struct {
	kind    stepKind
	in      *ir.Instr
	dst     int
	x, y, z int
	moves   []move
	next    *int  // where a branch leads
	mem     int   // an access's place in program.mems
	spare   uint8 // of a quick step: the bits of a register above its result's
	signed  bool
	scalar  *ir.Type // of a quick access
	offset  int64
}

type stepKind uint8

const (
	stepEval     stepKind = iota // which quickSteps gives for any other op
	stepEffect                   // whatever else in.Op says
	stepJump                     // make the moves, all at once, and go to next
	stepUnless                   // go to next unless x
	stepEnterFor                 // go to next unless the counter x is below y
	stepNextTurn                 // advance the counter x, and go to next if it is below y

	// Quick forms of the commonest integer ops, with ir.Eval's meaning.
	stepAdd
	stepSub
	stepMul
	stepResize
	stepLess // of signed integers

	// Accesses of one scalar of an argument, which take the long way unless all is in order.
	stepLoad
	stepStore // of dst
)

var quickSteps = map[ir.Op]stepKind{ir.OpAdd: stepAdd, ir.OpSub: stepSub, ir.OpMul: stepMul, ir.OpConv: stepResize, ir.OpLt: stepLess}

// wrap is ir.Canonical for a quick step's result.
func (s *step) wrap(n int64) int64 {
	spare := s.spare & 63
	if s.signed {
		return n << spare >> spare
	}
	return int64(uint64(n) << spare >> spare)
}

type move struct{ dst, src int }

type flattener struct {
	program
	params       []uint64
	refs         map[*ir.Mem]int
	exits, turns map[*ir.Instr]*int
}

func flatten(f *ir.Func, params []uint64) (*program, error) {
	b := flattener{params: params, refs: map[*ir.Mem]int{}, exits: map[*ir.Instr]*int{}, turns: map[*ir.Instr]*int{}}
	b.registers, b.mems = make([]int64, f.NumValues()), f.Mems()
	for i, m := range b.mems {
		b.refs[m] = i
		if m.Space == ir.SpaceGlobal && m.Param >= len(params) {
			return nil, fmt.Errorf("the address of memory &%d is parameter %d of %d", i, m.Param, len(params))
		}
	}
	for in := range f.Body.All() {
		if err := b.admit(in); err != nil {
			return nil, fmt.Errorf("%s: %w", describe(in), err)
		}
	}
	b.region(f.Body)
	return &b.program, nil
}

// admit refuses what is valid kernel IR, but not yet fit for hardware.
func (b *flattener) admit(in *ir.Instr) error {
	switch in.Op {
	case ir.OpCell, ir.OpSize, ir.OpLocal, ir.OpGroup, ir.OpTile, ir.OpApply:
		return fmt.Errorf("not an op of a finished kernel")
	case ir.OpCheck:
		if len(in.Args) != 1+ir.RecordWords {
			return fmt.Errorf("no coordinates")
		}
	case ir.OpParam:
		if in.Int >= int64(len(b.params)) {
			return fmt.Errorf("the launch has %d parameters", len(b.params))
		}
	case ir.OpLoad, ir.OpStore, ir.OpAtomic:
		t, count := in.Accessed()
		if in.Args[0].Op() != ir.OpMem {
			return fmt.Errorf("the memory is not known")
		}
		if count&(count-1) != 0 || int64(count)*t.Size > ir.MaxVectorBytes {
			return fmt.Errorf("there is no vector of %d %s", count, t)
		}
	}
	return nil
}

func (b *flattener) region(r *ir.Region) {
	for _, in := range r.Instrs {
		switch in.Op {
		case ir.OpConst:
			b.registers[in.Result().ID] = in.Int
		case ir.OpParam:
			b.registers[in.Result().ID] = ir.Canonical(in.Result().Type, int64(b.params[in.Int]))
		case ir.OpMem:
			b.registers[in.Result().ID] = int64(b.refs[in.Mem] + 1)
		case ir.OpBlock, ir.OpIf, ir.OpLoop, ir.OpFor:
			b.exits[in], b.turns[in] = new(int), new(int)
			b.compound(in)
			b.place(b.exits[in])
		case ir.OpExit:
			b.jump(b.exits[in.Target], in.Target.Results, in.Args)
		case ir.OpContinue:
			b.jump(b.turns[in.Target], in.Target.Carried(), in.Args)
		default:
			b.simple(in)
		}
	}
}

func (b *flattener) compound(in *ir.Instr) {
	body := in.Regions[0]
	switch in.Op {
	case ir.OpBlock:
		b.region(body)
	case ir.OpIf:
		otherwise := new(int)
		b.steps = append(b.steps, step{kind: stepUnless, x: in.Args[0].ID, next: otherwise})
		b.region(body)
		b.place(otherwise)
		b.region(in.Regions[1])
	case ir.OpLoop:
		b.jump(b.turns[in], body.Params, in.Args)
		b.place(b.turns[in])
		b.region(body)
	case ir.OpFor:
		entry, head, done := new(int), new(int), new(int)
		counter, limit := body.Params[0].ID, in.Args[1].ID
		b.jump(entry, body.Params, append([]*ir.Value{in.Args[0]}, in.Inits()...))
		b.place(entry)
		b.steps = append(b.steps, step{kind: stepEnterFor, in: in, x: counter, y: limit, next: done})
		b.place(head)
		b.region(body)
		b.place(b.turns[in])
		b.steps = append(b.steps, step{kind: stepNextTurn, in: in, x: counter, y: limit, next: head})
		b.place(done)
		b.jump(b.exits[in], in.Results, in.Carried())
	}
}

func (b *flattener) simple(in *ir.Instr) {
	s := step{kind: stepEffect, in: in}
	if in.Op.IsPure() && len(in.Args) > 0 && in.Op != ir.OpAligned {
		s.kind = stepEval
		from, to := in.Args[0].Type, in.Result().Type
		if from.IsInteger() && to.IsInteger() || from.IsSigned() && in.Op == ir.OpLt {
			s.kind, s.spare, s.signed = quickSteps[in.Op], uint8(64-to.Bits()), to.IsSigned()
		}
	}
	if len(in.Results) > 0 {
		s.dst = in.Result().ID
	}
	for i, operand := range []*int{&s.x, &s.y, &s.z}[:min(3, len(in.Args))] {
		*operand = in.Args[i].ID
	}
	if in.Op.IsAccess() {
		s.mem = b.refs[in.Args[0].Def.Mem]
		if scalar, count := in.Accessed(); count == 1 && in.Op != ir.OpAtomic && !(in.Op == ir.OpStore && b.mems[s.mem].ReadOnly) && b.mems[s.mem].Space == ir.SpaceGlobal {
			s.kind, s.scalar, s.offset = stepLoad, scalar, in.Int
			if in.Op == ir.OpStore {
				s.kind, s.dst = stepStore, in.Args[3].ID
			}
		}
	}
	b.collective = b.collective || in.Op.IsCollective()
	b.steps = append(b.steps, s)
}

func (b *flattener) jump(label *int, dsts, srcs []*ir.Value) {
	s := step{kind: stepJump, next: label}
	for i, dst := range dsts {
		s.moves = append(s.moves, move{dst.ID, srcs[i].ID})
	}
	b.steps = append(b.steps, s)
}

func (b *flattener) place(label *int) { *label = len(b.steps) }

func describe(in *ir.Instr) string {
	text := fmt.Sprintf("%s #%d", in.Op, in.Int)
	if in.Pos != (ir.Pos{}) {
		text += " at " + in.Pos.String()
	}
	return text
}
