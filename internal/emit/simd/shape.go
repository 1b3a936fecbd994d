package simd

import (
	"slices"

	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/opt"
)

// A shape says how a value differs across a pack: not at all, by a stride from
// each lane to the next (wrapping as its type does), or in any way.
type shape struct {
	varying bool
	stride  int64
}

var uniform, consecutive, varying = shape{}, shape{stride: 1}, shape{varying: true}

// An analysis finds the shape of each value, and the constructs that the
// threads of a pack may not all leave together.
type analysis struct {
	lanes     int64
	single    bool    // the group has one thread, so nothing varies
	shapes    []shape // by ID
	seen      []bool
	uses      []int
	divergent map[*ir.Instr]bool
	escapes   map[*ir.Instr]bool // a jump inside it leads further out
	continues map[*ir.Instr]int

	root    *ir.Instr // a block around the function, which return leaves
	around  []*ir.Instr
	changed bool
}

func analyse(f *ir.Func, lanes int, single bool) *analysis {
	a := &analysis{lanes: int64(lanes), single: single, shapes: make([]shape, f.NumValues()), seen: make([]bool, f.NumValues()), uses: make([]int, f.NumValues()),
		divergent: map[*ir.Instr]bool{}, escapes: map[*ir.Instr]bool{}, continues: map[*ir.Instr]int{},
		root: &ir.Instr{Op: ir.OpBlock, Regions: []*ir.Region{f.Body}}}
	for in := range f.Body.All() {
		if in.Op == ir.OpContinue {
			a.continues[in.Target]++
		}
		for _, v := range in.Args {
			a.uses[v.ID]++
		}
		if roundsLog(in) { // which has no need of the estimate
			a.uses[in.Args[0].ID]--
		}
	}
	for a.changed = true; a.changed; {
		a.changed = false
		a.construct(a.root)
	}
	return a
}

func (a *analysis) of(v *ir.Value) shape { return a.shapes[v.ID] }

func (a *analysis) allUniform(values ...*ir.Value) bool {
	return !slices.ContainsFunc(values, func(v *ir.Value) bool { return a.of(v) != uniform })
}

// meet records that v may have the shape s.
func (a *analysis) meet(v *ir.Value, s shape) {
	if a.seen[v.ID] && a.of(v) != s {
		s = varying
	}
	if !a.seen[v.ID] || a.of(v) != s {
		a.shapes[v.ID], a.seen[v.ID], a.changed = s, true, true
	}
}

func (a *analysis) diverge(in *ir.Instr) {
	if !a.divergent[in] {
		a.divergent[in], a.changed = true, true
	}
}

// ragged reports whether in is a for whose threads have bounds of their own.
func (a *analysis) ragged(in *ir.Instr) bool {
	return in.Op == ir.OpFor && !a.allUniform(in.Args[:2]...)
}

func (a *analysis) construct(in *ir.Instr) {
	if in.Op == ir.OpIf && !a.allUniform(in.Args...) || a.ragged(in) {
		a.diverge(in)
	}
	if in.Op == ir.OpFor {
		a.meet(in.Regions[0].Params[0], a.of(in.Args[0]))
	}
	if in.Op.IsLoop() {
		for i, p := range in.Carried() {
			if a.meet(p, a.of(in.Inits()[i])); a.ragged(in) {
				a.meet(p, varying)
			}
		}
	}
	a.around = append(a.around, in)
	for _, r := range in.Regions {
		for _, sub := range r.Instrs {
			switch {
			case len(sub.Regions) > 0:
				a.construct(sub)
			case sub.Target != nil, sub.Op == ir.OpReturn:
				a.jump(sub)
			default:
				for _, v := range sub.Results {
					a.meet(v, a.result(sub))
				}
			}
		}
	}
	a.around = a.around[:len(a.around)-1]
	if in.Op == ir.OpFor {
		for i, p := range in.Carried() {
			a.meet(in.Results[i], a.of(p))
		}
	}
}

func (a *analysis) targetOf(jump *ir.Instr) *ir.Instr {
	if jump.Op == ir.OpReturn {
		return a.root
	}
	return jump.Target
}

func (a *analysis) jump(in *ir.Instr) {
	target := a.targetOf(in)
	apart, repeated := false, false
	for _, c := range slices.Backward(a.around) {
		if apart = apart || a.divergent[c]; apart {
			a.diverge(c)
		}
		if c == target {
			break
		}
		a.escapes[c], repeated = true, repeated || apart && c.Op.IsLoop()
	}
	if in.Op == ir.OpReturn {
		return
	}
	// Threads that all go round by one jump, at one time, stay in step.
	inStep := in.Op == ir.OpContinue && a.continues[target] == 1 && !repeated
	for i, v := range opt.Receivers(in) {
		if a.meet(v, a.of(in.Args[i])); apart && !inStep {
			a.meet(v, varying)
		}
	}
}

func (a *analysis) result(in *ir.Instr) shape {
	switch {
	case a.single:
		return uniform
	case in.Op == ir.OpThreadID:
		return consecutive
	case in.Op == ir.OpBallot:
		return uniform
	case in.Op == ir.OpAtomic, in.Op == ir.OpLoad && in.Args[0].Def.Mem.Space == ir.SpacePrivate:
		return varying
	case a.allUniform(in.Args...):
		return uniform
	case !in.Op.IsPure() || !in.Result().Type.IsInteger() || in.Result().Type.Size < 4,
		slices.ContainsFunc(in.Args, func(v *ir.Value) bool { return a.of(v).varying }):
		return varying
	}
	stride, ok := a.stride(in)
	if !ok {
		return varying
	}
	return shape{stride: ir.Canonical(in.Result().Type, stride)}
}

// stride returns that of a pure instruction, none of whose operands is varying.
// If there is one, lane 0's result is the op applied to lane 0's operands.
func (a *analysis) stride(in *ir.Instr) (int64, bool) {
	first, last := in.Args[0], in.Args[len(in.Args)-1]
	x, y := a.of(first).stride, a.of(last).stride
	n, constant := last.Const()
	switch in.Op {
	case ir.OpAdd:
		return x + y, true
	case ir.OpSub:
		return x - y, true
	case ir.OpNeg, ir.OpNot:
		return -x, true
	case ir.OpAligned:
		return x, true
	case ir.OpMul:
		if m, ok := first.Const(); ok {
			return m * y, true
		}
		return x * n, constant
	case ir.OpShl:
		return x << uint64(n), constant
	case ir.OpSelect:
		return y, a.of(in.Args[1]).stride == y
	case ir.OpConv:
		return x, in.Result().Type.Size <= first.Type.Size || a.bounded(first)
	case ir.OpAnd:
		return x, constant && isThread(first) && n > 0 && n&(n+1) == 0 && (n+1)%a.lanes == 0
	case ir.OpShr:
		return 0, constant && isThread(first) && n < 31 && 1<<n%a.lanes == 0
	case ir.OpDiv:
		return 0, constant && isThread(first) && n > 0 && n%a.lanes == 0
	}
	return 0, false
}

// isThread reports whether v is the thread's index, which in lane 0 is a multiple of the lanes.
func isThread(v *ir.Value) bool {
	return v.Op() == ir.OpThreadID || v.Op() == ir.OpConv && v.Type.IsInteger() && v.Type.Size >= 4 && isThread(v.Arg(0))
}

// bounded reports whether v is consecutive and far from wrapping in every lane:
// it is a thread's place in its group or, as the mapping marks those, in the grid.
func (a *analysis) bounded(v *ir.Value) bool {
	if a.of(v) != consecutive {
		return false
	}
	switch v.Op() {
	case ir.OpAnd:
		return isThread(v.Arg(0))
	case ir.OpAligned:
		return true
	case ir.OpConv:
		return v.Type.Size >= v.Arg(0).Type.Size && a.bounded(v.Arg(0))
	}
	return isThread(v)
}
