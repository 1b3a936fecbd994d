package simd

import (
	"slices"

	"github.com/shoal/shoal/internal/emit/regalloc"
	"github.com/shoal/shoal/internal/ir"
)

// A scope is a construct whose code is being made.
type scope struct {
	in          *ir.Instr
	exit, turn  meeting
	rest        regalloc.Label // if it diverges: where to go when no lane is left in the present region
	otherArmDue bool
}

// A meeting is where the jumps of one kind to one construct lead. In a
// construct that diverges, lanes wait there for the others.
type meeting struct {
	label     regalloc.Label
	variables []*value
	lanes     *value          // that have come, if that is needed
	start     regalloc.Anchor // before any can have come
	awaited   bool            // some may have come by now
	prepared  bool
}

func (l *lowerer) variables(values []*ir.Value) []*value {
	out := make([]*value, len(values))
	for i, v := range values {
		out[i] = l.variable(v.Type, l.of(v))
	}
	return out
}

func (l *lowerer) assignAll(variables, values []*value, mask *value) {
	for i, v := range variables {
		l.blend(v, values[i], mask)
	}
}

func (l *lowerer) bind(values []*ir.Value, variables []*value) {
	for i, v := range values {
		l.values[v.ID] = l.read(variables[i])
	}
}

func (l *lowerer) activeLanes() *value {
	if l.mask == nil {
		return l.constant(ir.Bool, 1)
	}
	return l.mask
}

func (l *lowerer) construct(in *ir.Instr) {
	s := &scope{in: in, rest: l.NewLabel(), exit: meeting{label: l.NewLabel(), variables: l.variables(in.Results)}}
	if stay := l.idleArm(in); stay >= 0 {
		l.sift(s, stay)
		return
	}
	if l.divergent[in] && l.escapes[in] {
		s.exit.lanes = l.variable(ir.Bool, varying)
		l.assign(s.exit.lanes, l.constant(ir.Bool, 0))
	}
	s.exit.start = l.Here()
	outer := l.mask
	l.scopes = append(l.scopes, s)
	switch {
	case in.Op.IsLoop():
		l.loop(s)
	case in.Op == ir.OpBlock:
		l.region(in.Regions[0])
		l.Place(s.rest)
	case in == l.way:
		l.region(in.Regions[l.arm])
		l.Place(s.rest)
	case l.allUniform(in.Args...):
		otherwise := l.NewLabel()
		l.branch(in.Args[0], false, otherwise)
		l.region(in.Regions[0])
		l.Place(otherwise)
		l.mask = outer
		l.region(in.Regions[1])
		l.Place(s.rest)
	default:
		l.fork(s)
	}
	l.scopes = l.scopes[:len(l.scopes)-1]
	l.Place(s.exit.label)
	if l.mask = outer; s.exit.lanes != nil {
		l.mask = s.exit.lanes
		l.branchAny(l.mask, false, l.rest())
	}
	l.bind(in.Results, s.exit.variables)
}

// isIdle reports whether an arm of an if does nothing.
func isIdle(in *ir.Instr, arm int) bool {
	first := in.Regions[arm].Instrs[0]
	return first.Op == ir.OpExit && first.Target == in && len(first.Args) == 0
}

// idleArm returns the arm that does nothing, if in is an if by whose other arm
// some lanes leave a construct around it. Otherwise it returns -1.
func (l *lowerer) idleArm(in *ir.Instr) int {
	for arm := range in.Regions {
		if in.Op == ir.OpIf && l.escapes[in] && !l.allUniform(in.Args...) && isIdle(in, arm) {
			return arm
		}
	}
	return -1
}

// sift runs such an if. When no lane leaves, that costs one test.
func (l *lowerer) sift(s *scope, stay int) {
	c := l.get(s.in.Args[0])
	leaving := l.within(l.mask, c)
	if stay == 0 {
		leaving = l.without(l.mask, c)
	}
	s.exit.lanes, s.exit.awaited, s.exit.prepared = l.variable(ir.Bool, varying), true, true
	l.assign(s.exit.lanes, l.activeLanes())
	l.branchAny(leaving, false, s.exit.label)
	l.hotter(0.25, func() {
		l.assign(s.exit.lanes, l.without(s.exit.lanes, leaving))
		l.mask, l.scopes = leaving, append(l.scopes, s)
		l.region(s.in.Regions[1-stay])
		l.mask, l.scopes = s.exit.lanes, l.scopes[:len(l.scopes)-1]
		l.Place(s.rest)
		l.branchAny(l.mask, false, l.rest())
	})
	l.Place(s.exit.label)
}

// rest returns where to go when the active lanes have all jumped.
func (l *lowerer) rest() regalloc.Label {
	for _, s := range slices.Backward(l.scopes) {
		if l.divergent[s.in] {
			return s.rest
		}
	}
	panic("simd: lanes part outside any construct that diverges")
}

// maxVersions bounds how many times code is repeated for the sake of full masks.
const maxVersions = 2

// fork runs each arm of an if for the lanes that take it.
func (l *lowerer) fork(s *scope) {
	in, outer := s.in, l.mask
	c := l.get(in.Args[0])
	arm := func(i int, mask *value) {
		s.rest, l.mask = l.NewLabel(), mask
		if mask != nil {
			l.branchAny(mask, false, s.rest)
		}
		l.region(in.Regions[i])
		l.Place(s.rest)
	}
	heat := l.Heat
	if in == l.gate || outer == nil && l.versions < maxVersions && holds(in.Regions[0], l.likesFullMask) {
		// Most packs are all inside the grid, and can do without masks.
		partial := l.NewLabel()
		again := l.branchUnlessFull(in.Args[0], partial)
		l.versions++
		arm(0, nil)
		l.versions--
		l.Jump(s.exit.label)
		l.Place(partial)
		if in == l.gate {
			l.hotter(1.0/64, l.split)
			return
		}
		s.exit.awaited, l.Heat = false, heat/16
		c = again()
	}
	// The longer arm comes last: it is the likelier to go round a loop, which it can then do at once.
	order := []int{0, 1}
	if size(in.Regions[0]) > size(in.Regions[1]) {
		order = []int{1, 0}
	}
	for n, i := range order {
		s.otherArmDue = n == 0
		switch {
		case isIdle(in, i):
			s.exit.awaited = true
		case i == 0:
			arm(i, l.within(outer, c))
		default:
			arm(i, l.without(outer, c))
		}
	}
	l.Heat = heat
}

func size(r *ir.Region) (n int) {
	for range r.All() {
		n++
	}
	return n
}

// branchUnlessFull goes to a label unless c holds in every lane. It compares
// only the last lane where that is enough, and returns a way to compute c there,
// so that the vectors made for it earlier can go unused.
func (l *lowerer) branchUnlessFull(c *ir.Value, to regalloc.Label) (again func() *value) {
	switch {
	case l.allUniform(c):
		l.branch(c, false, to)
	case c.Op() == ir.OpAnd && c.Arg(1).Op() != ir.OpAnd:
		x, y := l.branchUnlessFull(c.Arg(0), to), l.branchUnlessFull(c.Arg(1), to)
		return func() *value { return l.op(ir.OpAnd, x(), y()) }
	case c.Op() == ir.OpLt && l.bounded(c.Arg(0)) && l.allUniform(c.Arg(1)):
		x, limit := l.get(c.Arg(0)), l.get(c.Arg(1))
		l.m.Branch(ir.OpLt, x.t, l.scalarOf(l.opN(ir.OpAdd, l.first(x), l.lanes-1)), l.scalarOf(limit), false, to)
		return func() *value {
			return l.op(ir.OpLt, l.strided(l.first(x), consecutive), l.ofScalar(limit.t, l.scalarOf(limit)))
		}
	default:
		l.branchUnlessAll(l.get(c), nil, to)
	}
	return func() *value { return l.get(c) }
}

func (l *lowerer) loop(s *scope) {
	in, body := s.in, s.in.Regions[0]
	divergent, ragged := l.divergent[in], l.ragged(in)
	carried := l.variables(in.Carried())
	l.assignAll(carried, l.all(in.Inits()), nil)
	s.turn = meeting{label: l.NewLabel(), variables: l.variables(in.Carried())}
	var active, counter *value
	if divergent {
		active, s.turn.lanes = l.variable(ir.Bool, varying), l.variable(ir.Bool, varying)
		l.assign(active, l.activeLanes())
	}
	head, done := l.NewLabel(), l.NewLabel()
	// test branches on whether a for has another turn for these lanes.
	test := func(lanes *value, truth bool, to regalloc.Label) {
		limit := l.get(in.Args[1])
		if !ragged {
			l.m.Branch(ir.OpLt, held(counter.t), counter.scalar, l.scalarOf(limit), truth, to)
			return
		}
		more := l.op(ir.OpLt, l.read(counter), limit)
		if s.exit.lanes != nil {
			l.assign(s.exit.lanes, l.op(ir.OpOr, s.exit.lanes, l.without(lanes, more)))
		}
		l.assign(active, l.within(lanes, more))
		l.branchAny(active, truth, to)
	}
	if in.Op == ir.OpFor {
		s.exit.variables, counter = carried, l.variables(body.Params[:1])[0]
		l.assign(counter, l.get(in.Args[0]))
		if in.Hints&ir.NonEmpty == 0 {
			test(l.mask, false, done)
		}
	}
	l.hotter(8, func() {
		l.Place(head)
		l.charge(body)
		l.bind(in.Carried(), carried)
		if counter != nil {
			l.bind(body.Params[:1], []*value{counter})
		}
		if s.turn.start = l.Here(); divergent {
			l.mask = active
		}
		l.region(body)
		if l.Place(s.rest); s.turn.awaited {
			l.branchAny(s.turn.lanes, false, s.exit.label)
		} else {
			l.Jump(s.exit.label)
		}

		l.Place(s.turn.label)
		if ragged {
			l.assignAll(carried, s.turn.variables, s.turn.lanes)
		} else if l.assignAll(carried, s.turn.variables, nil); divergent {
			l.assign(active, s.turn.lanes)
		}
		if counter == nil {
			l.Jump(head)
			return
		}
		if now := l.read(counter); now.varying {
			l.assign(counter, l.opN(ir.OpAdd, now, in.Int))
		} else {
			l.assign(counter, l.opN(ir.OpAdd, l.first(now), in.Int))
		}
		test(s.turn.lanes, true, head)
	})
	if l.Place(done); s.exit.lanes != nil && in.Op == ir.OpFor && !ragged {
		l.assign(s.exit.lanes, active)
	}
}

func (l *lowerer) jump(in *ir.Instr) {
	target, args := l.targetOf(in), l.all(in.Args)
	depth := slices.IndexFunc(l.scopes, func(s *scope) bool { return s.in == target })
	to := &l.scopes[depth].exit
	if in.Op == ir.OpContinue {
		to = &l.scopes[depth].turn
	}
	if !l.divergent[target] {
		l.assignAll(to.variables, args, nil)
		l.Jump(to.label)
		return
	}
	// Lanes may have come here before, on an earlier turn of some loop.
	repeated := in.Op == ir.OpExit && target.Op.IsLoop()
	alone := true // no other lane is still on its way
	for _, s := range l.scopes[depth+1:] {
		if l.divergent[s.in] {
			repeated = repeated || s.in.Op.IsLoop()
			alone = alone && !s.in.Op.IsLoop() && !s.otherArmDue && !s.exit.awaited
		}
	}
	if in.Op == ir.OpContinue && alone && !to.awaited {
		l.assignAll(to.variables, args, nil)
		l.assign(to.lanes, l.activeLanes())
		l.Jump(to.label)
		return
	}
	if !to.prepared {
		to.prepared = true
		l.At(to.start, func() {
			for _, v := range to.variables {
				l.forget(v)
			}
			if in.Op == ir.OpContinue {
				l.assign(to.lanes, l.constant(ir.Bool, 0))
			}
		})
	}
	if to.awaited || repeated {
		l.assignAll(to.variables, args, l.mask)
	} else {
		l.assignAll(to.variables, args, nil)
	}
	if to.awaited = true; to.lanes != nil {
		l.assign(to.lanes, l.op(ir.OpOr, to.lanes, l.activeLanes()))
	}
	l.Jump(l.rest())
}
