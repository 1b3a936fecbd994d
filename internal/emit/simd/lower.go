package simd

import (
	"slices"
	"unsafe"

	"github.com/shoal/shoal/internal/emit/regalloc"
	"github.com/shoal/shoal/internal/ir"
)

type lowerer struct {
	*regalloc.Code
	*analysis
	schedule
	m      Machine
	parts  int // Vecs in a pack
	layout Layout

	values []*value // by ID
	places map[*ir.Mem]place
	budget *value
	group  *value
	thread *value

	mask     *value // the active lanes, of which there is always one; nil for all
	scopes   []*scope
	versions int // of ifs around here that have a copy for a full mask
}

// Lower adds to code, through m, a function that runs the groups that a frame's
// State names. A pack has about lanes threads. The layout's FrameBytes leaves
// out the spills.
func Lower(f *ir.Func, groupSize, lanes int, code *regalloc.Code, m Machine) Layout {
	lanes, barriers := min(max(lanes/m.Lanes(), 1)*m.Lanes(), MaxLanes), false
	for in := range f.Body.All() {
		barriers = barriers || in.Op == ir.OpBarrier
		if in.Op == ir.OpShuffle || in.Op == ir.OpBallot {
			lanes = ir.SubgroupSize
		}
	}
	l := &lowerer{Code: code, analysis: analyse(f, lanes), m: m, parts: lanes / m.Lanes(), values: make([]*value, f.NumValues())}
	packs := (groupSize + lanes - 1) / lanes
	l.layout = Layout{Frames: 1, Lanes: lanes}
	if barriers {
		l.layout.Frames = packs
	}
	l.layOut(f)

	l.levels, l.deferred = make([]level, f.NumValues()), map[*ir.Value]func() *value{}
	l.anchors[perLaunch] = l.Here()
	l.budget = l.counter(l.state(unsafe.Offsetof(State{}.Budget)))
	pack := func(first *value) {
		l.thread, l.mask = l.strided(l.conv(ir.I32, first), consecutive), nil
		if groupSize%lanes != 0 {
			l.mask = l.opN(ir.OpLt, l.thread, int64(groupSize))
		}
		l.charge(f.Body)
		l.construct(l.root)
	}
	l.count(l.state(unsafe.Offsetof(State{}.From)), l.state(unsafe.Offsetof(State{}.To)), 1, func(group *value) {
		l.group = l.conv(ir.I32, group)
		l.eachWay(f.Body, func() {
			switch {
			case packs == 1:
				pack(l.constant(ir.I64, 0))
			case barriers:
				pack(l.state(unsafe.Offsetof(State{}.Thread)))
				m.Switch() // the next group reuses the shared memory
			default:
				l.count(l.constant(ir.I64, 0), l.constant(ir.I64, int64(groupSize)), int64(lanes), pack)
			}
		})
	})
	l.setState(unsafe.Offsetof(State{}.Budget), l.budget)
	m.Return()
	return l.layout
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

func (l *lowerer) shuffle(x, lane *value) *value {
	if x.shape == uniform {
		return x
	}
	t := held(x.t)
	l.putAside(0, x)
	lane = l.opN(ir.OpAnd, l.conv(ir.I32, lane), ir.SubgroupSize-1)
	if allUniform(lane) {
		return l.ofScalar(x.t, l.m.Load(t, l.inBuffer(0, t, lane)))
	}
	lanes, buffer := l.vecsOf(lane), l.buffer(0)
	buffer.Scale = t.Size
	return l.ofParts(x.t, func(i int) Vec { return l.m.Gather(t, buffer, lanes[i], Vec{}) })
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
