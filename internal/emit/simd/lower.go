package simd

import (
	"slices"
	"unsafe"

	"github.com/shoal/shoal/internal/emit/regalloc"
	"github.com/shoal/shoal/internal/ir"
)

// Packing says how threads are laid on vectors.
type Packing struct {
	GroupSize int
	Lanes     int // in a pack, roughly
	// Edges says that the function first chooses between a grid's edges and its inside.
	Edges bool
	// Bypass has whole lines of results stored past the caches. The caller needs a fence after that.
	Bypass bool
}

// A function is what the lowerers of one kernel share.
type function struct {
	*regalloc.Code
	Packing
	f        *ir.Func
	m        Machine
	layout   Layout
	loaded   map[*ir.Mem]bool
	places   map[*ir.Mem]place
	budget   *value
	barriers bool
	// collective says that the threads exchange values, so all packs must have one size.
	collective bool
}

// A lowerer makes the code for packs of one size.
type lowerer struct {
	*function
	*analysis
	schedule
	parts int // Vecs in a pack

	values []*value // by ID
	group  *value
	thread *value

	mask     *value // the active lanes, of which there is always one; nil for all
	scopes   []*scope
	versions int // of ifs around here that have a copy for a full mask

	gate  *ir.Instr // an if before which the pack has done nothing
	split func()    // runs the pack a Vec at a time instead, from its start to its end
}

// Lower adds to code, through m, a function that runs the groups that a frame's
// State names. The layout's FrameBytes leaves out the spills.
func Lower(f *ir.Func, p Packing, code *regalloc.Code, m Machine) Layout {
	fn := &function{Code: code, Packing: p, f: f, m: m, loaded: map[*ir.Mem]bool{}}
	lanes := min(max(p.Lanes/m.Lanes(), 1)*m.Lanes(), maxLanes)
	for in := range f.Body.All() {
		fn.barriers, fn.collective = fn.barriers || in.Op == ir.OpBarrier, fn.collective || in.Op.IsCollective()
		if in.Op == ir.OpShuffle || in.Op == ir.OpBallot {
			lanes = ir.SubgroupSize
		}
	}
	if p.GroupSize == 1 {
		lanes = m.Lanes()
	}
	if fn.layout = (Layout{Frames: 1, Lanes: lanes}); fn.barriers {
		fn.layout.Frames = (p.GroupSize + lanes - 1) / lanes
	}
	l := fn.newLowerer(lanes)
	l.layOut(f)
	l.anchors[perLaunch] = l.Here()
	l.budget = l.counter(l.state(unsafe.Offsetof(State{}.Budget)))
	l.count(l.state(unsafe.Offsetof(State{}.From)), l.state(unsafe.Offsetof(State{}.To)), 1, func(group *value) {
		l.group = l.conv(ir.I32, group)
		l.eachWay(f.Body, func() {
			if l.way != nil && l.arm == 0 && l.Edges && l.narrows() {
				l.hotter(0.25, l.narrowed().packs)
			} else {
				l.packs()
			}
		})
	})
	l.setState(unsafe.Offsetof(State{}.Budget), l.budget)
	m.Return()
	return l.layout
}

func (fn *function) newLowerer(lanes int) *lowerer {
	n := fn.f.NumValues()
	return &lowerer{function: fn, analysis: analyse(fn.f, lanes, fn.GroupSize == 1), parts: lanes / fn.m.Lanes(), values: make([]*value, n),
		schedule: schedule{levels: make([]level, n), deferred: map[*ir.Value]func() *value{}}}
}

func (l *lowerer) narrows() bool { return l.parts > 1 && !l.collective }

// narrowed returns a lowerer for packs of one Vec, in the present group. They suit
// what has few threads: their code is small, and they waste few lanes.
func (l *lowerer) narrowed() *lowerer {
	n := l.newLowerer(l.m.Lanes())
	n.anchors, n.way, n.arm, n.group = l.anchors, l.way, l.arm, &value{t: l.group.t, scalar: l.group.scalar, at: l.group.at}
	return n
}

// packs runs the threads of a group.
func (l *lowerer) packs() {
	switch size := int64(l.GroupSize); {
	case size <= l.lanes:
		l.pack(l.constant(ir.I64, 0))
	case l.barriers:
		l.pack(l.state(unsafe.Offsetof(State{}.Thread)))
		l.m.Switch() // the next group reuses the shared memory
	default:
		l.count(l.constant(ir.I64, 0), l.constant(ir.I64, size), l.lanes, l.pack)
	}
}

// pack runs the threads from first on.
func (l *lowerer) pack(first *value) {
	l.thread, l.mask, l.gate = l.strided(l.conv(ir.I32, first), consecutive), nil, nil
	end := l.NewLabel()
	if l.single {
		l.thread = l.constant(ir.I32, 0)
	} else if int64(l.GroupSize)%l.lanes != 0 {
		l.mask = l.opN(ir.OpLt, l.thread, int64(l.GroupSize))
	} else if l.narrows() {
		l.gate, l.split = l.firstEffect(l.f.Body), func() {
			n := l.narrowed()
			n.count(first, l.opN(ir.OpAdd, first, l.lanes), n.lanes, n.pack)
			l.Jump(end)
		}
	}
	l.charge(l.f.Body)
	l.construct(l.root)
	l.Place(end)
}

func (l *lowerer) firstEffect(r *ir.Region) *ir.Instr {
	in := r.Instrs[slices.IndexFunc(r.Instrs, func(in *ir.Instr) bool { return !in.Op.IsPure() })]
	if in == l.way {
		return l.firstEffect(in.Regions[l.arm])
	}
	return in
}

func (l *lowerer) state(offset uintptr) *value {
	return l.ofScalar(ir.I64, l.m.Load(ir.I64, Addr{Base: l.m.Frame(), Offset: int64(offset)}))
}

func (l *lowerer) setState(offset uintptr, v *value) {
	l.m.Store(ir.I64, Addr{Base: l.m.Frame(), Offset: int64(offset)}, l.scalarOf(v))
}

func (l *lowerer) counter(start *value) *value {
	v := l.variable(start.t, uniform)
	l.assign(v, start)
	return v
}

// count adds a loop of at least one turn.
func (l *lowerer) count(from, to *value, step int64, turn func(i *value)) {
	i, head := l.counter(from), l.NewLabel()
	l.hotter(2, func() {
		l.Place(head)
		turn(l.read(i))
		l.assign(i, l.opN(ir.OpAdd, l.read(i), step))
		l.m.Branch(ir.OpLt, i.t, i.scalar, l.scalarOf(to), true, head)
	})
}

// charge takes one run of r from the budget, and pauses if that is spent. It
// stands in for the IR's polls: the garbage collector cannot wait as long as they do.
func (l *lowerer) charge(r *ir.Region) {
	l.assign(l.budget, l.opN(ir.OpSub, l.read(l.budget), 4+l.cost(r)))
	back := l.NewLabel()
	l.m.Branch(ir.OpLe, ir.I64, l.budget.scalar, l.m.Constant(0), true, l.Aside(func() {
		l.setState(unsafe.Offsetof(State{}.Budget), l.constant(ir.I64, 0))
		l.m.Pause()
		l.assign(l.budget, l.state(unsafe.Offsetof(State{}.Budget)))
		l.Jump(back)
	}))
	l.Place(back)
}

// cost estimates the instructions of r, less those of its loops.
func (l *lowerer) cost(r *ir.Region) (n int64) {
	for _, in := range r.Instrs {
		switch {
		case in.Op == ir.OpAtomic:
			n += 32 * l.lanes
		case in.Op.IsAccess() && l.of(in.Args[1]).varying, in.Op == ir.OpDiv, in.Op == ir.OpRem, in.Op == ir.OpApprox:
			n += 2 * l.lanes
		case in.Op.IsAccess():
			n += 4 * int64(l.parts)
		case in == l.way:
			n += l.cost(in.Regions[l.arm])
		case !in.Op.IsLoop():
			n += int64(l.parts)
			for _, sub := range in.Regions {
				n += l.cost(sub)
			}
		}
	}
	return n
}

func (l *lowerer) get(v *ir.Value) *value { return l.values[v.ID] }

func (l *lowerer) all(values []*ir.Value) []*value {
	out := make([]*value, len(values))
	for i, v := range values {
		out[i] = l.get(v)
	}
	return out
}

func (l *lowerer) region(r *ir.Region) {
	l.enterRegion()
	defer l.leaveRegion()
	for _, in := range r.Instrs {
		if l.hoisted(in) {
			continue
		}
		switch l.begin(in); in.Op {
		case ir.OpBlock, ir.OpIf, ir.OpLoop, ir.OpFor:
			l.construct(in)
		case ir.OpExit, ir.OpContinue, ir.OpReturn:
			l.jump(in)
		case ir.OpUnreachable:
			l.m.Return()
		case ir.OpLoad:
			l.load(in)
		case ir.OpStore:
			l.store(in)
		case ir.OpCheck:
			l.check(in)
		case ir.OpBarrier:
			if l.layout.Frames > 1 {
				l.m.Switch()
			}
		case ir.OpPoll:
		default:
			l.values[in.Result().ID] = l.compute(in)
		}
	}
}

func (l *lowerer) compute(in *ir.Instr) *value {
	t, args := in.Result().Type, l.all(in.Args)
	switch in.Op {
	case ir.OpConst:
		return l.constant(t, in.Int)
	case ir.OpParam:
		return l.param(t, in.Int)
	case ir.OpMem:
		return l.constant(t, l.places[in.Mem].number)
	case ir.OpThreadID:
		return l.thread
	case ir.OpGroupID:
		if in.Int == 0 {
			return l.group
		}
		return l.conv(t, l.state(unsafe.Offsetof(State{}.Row)))
	case ir.OpAtomic:
		return l.atomic(in)
	case ir.OpBallot:
		if l.single {
			return l.conv(t, l.encode(args[0]))
		}
		return l.conv(t, l.bitsOf(l.within(l.mask, args[0])))
	case ir.OpShuffle:
		return l.shuffle(args[0], args[1])
	}
	if v := l.idiom(in); v != nil {
		return v
	}
	if in.Op == ir.OpApprox {
		return l.approximate(ir.Approximation(in.Int), args[0])
	}
	s := l.of(in.Result())
	if s.varying {
		return l.apply(in.Op, t, args...)
	}
	for i, v := range args {
		args[i] = l.first(v)
	}
	return l.strided(l.apply(in.Op, t, args...), s)
}

func (l *lowerer) param(t *ir.Type, i int64) *value {
	offset := ParamsAt + 8*i
	if t != held(t) || t == ir.Bool {
		return l.decode(t, l.ofScalar(stored(t), l.m.Load(stored(t), Addr{Base: l.m.Frame(), Offset: offset})))
	}
	return l.ofScalar(t, l.m.Param(offset))
}

// check ends the whole run, with the first lane that fails in the record.
func (l *lowerer) check(in *ir.Instr) {
	record := func(lane *value) {
		const at = unsafe.Offsetof(State{}.Record)
		l.setState(at+8*ir.RecordSite, l.constant(ir.I64, in.Int+1))
		for i, v := range l.all(in.Args[2:]) {
			if v.t == ir.Bool {
				v = l.encode(v)
			} else if v.t.IsFloat() {
				v = l.as(v.t.Unsigned(), v)
			}
			l.setState(at+8*uintptr(ir.RecordOperands+i), l.conv(ir.I64, l.takeApart(0, v)(lane)))
		}
		l.m.Return()
	}
	ok := l.get(in.Args[0])
	if allUniform(ok) {
		l.branch(in.Args[0], false, l.Aside(func() { record(l.lowestLane(l.bitsOf(l.mask))) }))
		return
	}
	l.branchUnlessAll(ok, l.mask, l.Aside(func() { record(l.lowestLane(l.bitsOf(l.without(l.mask, ok)))) }))
}

// branch goes to a label if the uniform c has this truth.
func (l *lowerer) branch(c *ir.Value, truth bool, to regalloc.Label) {
	switch op := c.Op(); {
	case op == ir.OpNot:
		l.branch(c.Arg(0), !truth, to)
	case op.IsCompare() && c.Arg(0).Type.IsInteger() && allUniform(l.all(c.Def.Args)...):
		l.m.Branch(op, held(c.Arg(0).Type), l.scalarOf(l.get(c.Arg(0))), l.scalarOf(l.get(c.Arg(1))), truth, to)
	default:
		l.branchAny(l.get(c), truth, to)
	}
}

// holds reports whether any instruction in r passes the test.
func holds(r *ir.Region, test func(*ir.Instr) bool) bool {
	return slices.ContainsFunc(r.Instrs, func(in *ir.Instr) bool {
		return test(in) || slices.ContainsFunc(in.Regions, func(sub *ir.Region) bool { return holds(sub, test) })
	})
}
