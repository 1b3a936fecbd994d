package opt

import (
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// usedValues returns, by ID, the values that are operands.
func usedValues(f *ir.Func) []bool {
	used := make([]bool, f.NumValues())
	for in := range f.Body.All() {
		for _, v := range in.Args {
			used[v.ID] = true
		}
	}
	return used
}

// tellingAtomics returns the atomics whose order can show: in a result that is used,
// or in what they leave behind. The others are tallies.
func tellingAtomics(f *ir.Func, used []bool) map[*ir.Instr]bool {
	const maxEffects = 64 // for a memory; beyond that, places are not told apart
	effects, all := map[*ir.Instr]effect{}, map[*ir.Mem][]effect{}
	for in := range f.Body.All() {
		if in.Op != ir.OpAtomic || !isCommon(memOf(in.Args[0])) {
			continue
		}
		m, e := memOf(in.Args[0]), effectOf(in, used[in.Result().ID])
		if len(all[m]) >= maxEffects {
			e.bytes, e.stored, e.commutes = anywhere, 0, e.commutes && e.op != ir.AtomicSwap
		}
		if effects[in] = e; !slices.Contains(all[m], e) {
			all[m] = append(all[m], e)
		}
	}
	telling := map[*ir.Instr]bool{}
	for in, e := range effects {
		if slices.ContainsFunc(all[memOf(in.Args[0])], e.tellsOrderWith) {
			telling[in] = true
		}
	}
	return telling
}

// An effect is what an atomic does to its memory.
type effect struct {
	op       ir.AtomicOp
	t        *ir.Type
	bytes    progression // where it may start
	commutes bool        // with its like, and its result is not used
	stored   int64       // the constant of a swap that commutes
}

func effectOf(in *ir.Instr, used bool) effect {
	e := effect{op: ir.AtomicOp(in.Int), t: scalarOf(in)}
	e.bytes, e.commutes = progressionOf(in.Args[1], 8).times(e.t.Size), e.op.Arithmetic() != ir.OpInvalid
	if e.op == ir.AtomicSwap {
		e.stored, e.commutes = in.Args[3].Const()
	}
	e.commutes = e.commutes && !used
	return e
}

func (e effect) tellsOrderWith(other effect) bool {
	if e.commutes && other.commutes && e.op == other.op && e.t == other.t && e.stored == other.stored {
		return false
	}
	gap := other.bytes.plus(e.bytes.times(-1))
	if gap.step == 0 {
		return -other.t.Size < gap.first && gap.first < e.t.Size
	}
	ahead := (gap.first%gap.step + gap.step) % gap.step
	return ahead < e.t.Size || gap.step-ahead < other.t.Size
}

// A progression is the numbers first + k×step, for every integer k. It tells the
// fields of a slice's structs apart.
type progression struct{ first, step int64 }

var anywhere = progression{0, 1}

// maxProgression keeps the product of two terms from overflowing.
const maxProgression = 1 << 28

func progressionOf(v *ir.Value, depth int) progression {
	if n, ok := v.Const(); ok {
		return progression{n, 0}.bounded()
	}
	if depth == 0 || !v.Type.IsInteger() || v.Type.Size < 8 { // a narrower number may have wrapped
		return anywhere
	}
	switch v.Op() {
	case ir.OpAdd:
		return progressionOf(v.Arg(0), depth-1).plus(progressionOf(v.Arg(1), depth-1))
	case ir.OpMul, ir.OpShl:
		if n, ok := v.Arg(1).Const(); ok && v.Op() == ir.OpMul {
			return progressionOf(v.Arg(0), depth-1).times(n)
		} else if ok && n < 32 {
			return progressionOf(v.Arg(0), depth-1).times(1 << n)
		}
	}
	return anywhere
}

func (p progression) plus(q progression) progression {
	for q.step != 0 {
		p.step, q.step = q.step, p.step%q.step
	}
	return progression{p.first + q.first, p.step}.bounded()
}

func (p progression) times(n int64) progression {
	if n < -maxProgression || n > maxProgression {
		return anywhere
	}
	return progression{p.first * n, p.step * max(n, -n)}.bounded()
}

func (p progression) bounded() progression {
	if p.first < -maxProgression || p.first > maxProgression || p.step > maxProgression {
		return anywhere
	}
	return p
}
