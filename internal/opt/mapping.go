package opt

import "github.com/shoal/shoal/internal/ir"

// A mapper rewrites a function of one cell as a function of one hardware
// thread. Its result still speaks of a single cell of the thread's tile.
type mapper struct {
	*copier
	spec  *Spec
	shape Shape
	first int      // the first parameter of the geometry
	t     *ir.Type // of coordinates

	width *ir.Value // as in Program

	cell, local, group [3]*ir.Value

	origin  [3]*ir.Value // the group's first cell
	threads [3]*ir.Value // how many of the group's threads have cells
	active  *ir.Value    // false in a thread that only helps to stage; nil without staging

	stages   map[*ir.Instr][]*stagedLoad
	panelled map[*ir.Instr][]*stagedLoad
	room     []*ir.Mem                      // for the panels
	staged   map[*ir.Instr]func() *ir.Value // reads what a load staged
	copies   map[*ir.Mem]*ir.Value          // the group's copy of a memory
	replicas int64                          // of each element in a copy
}

func newMapper(b *builder, f *ir.Func, p *Program, spec *Spec) *mapper {
	m := &mapper{spec: spec, shape: spec.Shape, first: p.NumParams(), width: p.width, t: ir.I32}
	m.copier = newCopier(b, f, m.rule)
	if spec.Huge {
		m.t = ir.I64
	}
	return m
}

func mapCells(f *ir.Func, p *Program, spec *Spec, way *path) *ir.Func {
	m := newMapper(newBuilder(f), f, p, spec)
	switch {
	case way.frame:
		m.frame(f)
	case m.shape.Persistent > 0:
		m.persist(f, p)
	case spec.Huge: // the last row of groups may have too many
		m.when(m.less(m.boxGroup(), m.geometry(boxTotal)), func() { m.box(f, m.boxGroup()) })
	default:
		m.box(f, m.boxGroup())
	}
	return m.finish()
}

// joinPaths returns the function that runs frame in the frame's groups and box in the rest.
func joinPaths(frame, box *ir.Func, p *Program, spec *Spec) *ir.Func {
	m := newMapper(newBuilder(box), box, p, spec)
	m.either(m.less(m.hardwareGroup(), m.geometry(frameGroups)), nil, func(inFrame bool) []*ir.Value {
		f := box
		if inFrame {
			f = frame
		}
		newCopier(m.builder, f, nil).body(f)
		return nil
	})
	return m.finish()
}

func (m *mapper) geometry(i int) *ir.Value { return m.param(m.t, m.first+i) }

func (m *mapper) thread() *ir.Value { return m.leaf(ir.OpThreadID, ir.I32, 0) }

func (m *mapper) hardwareGroup() *ir.Value {
	id := m.conv(m.t, m.leaf(ir.OpGroupID, ir.I32, 0))
	if m.spec.Huge {
		id = m.add(id, m.opN(ir.OpMul, m.conv(m.t, m.leaf(ir.OpGroupID, ir.I32, 1)), hugeRow))
	}
	return id
}

// boxGroup returns the group's number among those of the box.
func (m *mapper) boxGroup() *ir.Value {
	if m.spec.Frame == nil {
		return m.hardwareGroup()
	}
	return m.sub(m.hardwareGroup(), m.geometry(frameGroups))
}

// divide returns the quotient and remainder of numbers that are not negative.
func (b *builder) divide(x, d *ir.Value) (quotient, remainder *ir.Value) {
	u := x.Type.Unsigned()
	ux, ud := b.conv(u, x), b.conv(u, d)
	if n, ok := d.Const(); ok && isPowerOfTwo(n) {
		return b.conv(x.Type, b.op(ir.OpDiv, ux, ud)), b.opN(ir.OpAnd, x, n-1)
	}
	if u == ir.U32 && isLaunchConstant(d) {
		quotient = b.conv(x.Type, b.divide31(ux, ud))
	} else {
		quotient = b.conv(x.Type, b.op(ir.OpDiv, ux, ud))
	}
	return quotient, b.sub(x, b.mul(quotient, d))
}

func (b *builder) divideN(x *ir.Value, n int) (quotient, remainder *ir.Value) {
	return b.divide(x, b.constant(x.Type, int64(n)))
}

// unravel splits a number into coordinates, x first, along the first rank axes.
func (b *builder) unravel(n *ir.Value, rank int, size func(axis int) *ir.Value) [3]*ir.Value {
	at := [3]*ir.Value(b.zeros([]*ir.Type{n.Type, n.Type, n.Type}))
	for axis := range rank - 1 {
		n, at[axis] = b.divide(n, size(axis))
	}
	at[rank-1] = n
	return at
}

// frame runs f for the one cell of the frame that is this thread's.
func (m *mapper) frame(f *ir.Func) {
	group := m.hardwareGroup()
	field := func(i int) *ir.Value {
		v := m.geometry(firstSlab + i)
		for slab := 1; slab < 2*m.spec.Rank; slab++ {
			at := firstSlab + slab*slabParams
			v = m.choose(m.less(group, m.geometry(at+slabGroup)), v, m.geometry(at+i))
		}
		return v
	}
	// Each row of the slab is cut into runs, of which the last may be short.
	run := m.shape.run()
	before := m.opN(ir.OpMul, m.sub(group, field(slabGroup)), int64(m.shape.GroupSize())/run)
	inGroup := m.thread()
	var inRun *ir.Value
	if run > 1 {
		inGroup, inRun = m.divideN(inGroup, int(run))
	}
	n := m.add(before, m.conv(m.t, inGroup))
	m.when(m.less(n, field(slabRuns)), func() {
		at := m.unravel(n, m.spec.Rank, func(axis int) *ir.Value {
			if axis > 0 || run == 1 {
				return field(slabWidth + axis)
			}
			return m.opN(ir.OpShr, m.opN(ir.OpAdd, field(slabWidth), run-1), log2(run))
		})
		inside := m.yes()
		if run > 1 {
			first := m.opN(ir.OpMul, at[0], run)
			at[0], inside = m.add(first, m.conv(m.t, inRun)), m.less(m.conv(m.t, inRun), m.sub(field(slabWidth), first))
		}
		m.when(inside, func() {
			for axis := range at {
				m.cell[axis] = m.conv(ir.I64, m.aligned(m.add(field(slabOrigin+axis), at[axis]), 1))
			}
			m.run(f)
		})
	})
}

// box runs f for this thread's tile in a group of the box.
func (m *mapper) box(f *ir.Func, group *ir.Value) {
	lanes := f.Group != [3]int{}
	threadRank := 3
	for threadRank > 1 && m.shape.Threads[threadRank-1] == 1 {
		threadRank--
	}
	m.group = m.unravel(group, m.spec.Rank, func(axis int) *ir.Value { return m.geometry(boxGroups + axis) })
	m.local = m.unravel(m.thread(), threadRank, func(axis int) *ir.Value { return m.constant(ir.I32, int64(m.shape.Threads[axis])) })
	if m.shape.Chunk > 0 {
		m.stages = stagesOf(f, m.shape.axes(), m.shape.Prefetch)
	}
	if m.shape.Panels {
		m.panelled = panelsOf(f)
	}
	inside := m.yes()
	for axis := range 3 {
		before := m.opN(ir.OpMul, m.group[axis], int64(m.shape.Threads[axis]))
		m.threads[axis] = m.sub(m.geometry(boxThreads+axis), before)
		if !lanes && m.shape.Threads[axis] > 1 {
			inside = m.and(inside, m.less(m.conv(m.t, m.local[axis]), m.threads[axis]))
			if len(m.stages) > 0 {
				// Spare threads must help to stage, so they repeat the last one's work.
				m.local[axis] = m.op(ir.OpMin, m.local[axis], m.opN(ir.OpSub, m.threads[axis], 1))
			}
		}
		m.place(axis, before)
	}
	if len(m.stages) > 0 {
		m.active, inside = inside, m.yes()
	}
	m.when(inside, func() { m.run(f) })
}

// axes returns those along which a group has more than one cell.
func (s Shape) axes() Axes {
	var axes Axes
	for axis := range 3 {
		if s.Tile[axis]*s.Threads[axis] > 1 {
			axes |= 1 << axis
		}
	}
	return axes
}

// place computes the cell along one axis, given the threads of earlier groups.
func (m *mapper) place(axis int, before *ir.Value) {
	tile, local := int64(m.shape.Tile[axis]), m.conv(m.t, m.local[axis])
	m.origin[axis] = m.opN(ir.OpMul, before, tile)
	if m.spec.Frame != nil && axis < m.spec.Rank {
		m.origin[axis] = m.aligned(m.add(m.origin[axis], m.geometry(boxOrigin+axis)), tile)
	}
	// The aligned op also keeps canonicalAddresses from taking this sum apart.
	start, step := m.aligned(m.add(m.origin[axis], m.opN(ir.OpMul, local, tile)), tile), int64(1)
	if axis == 0 && m.shape.Spread {
		subgroup, lane := m.divideN(local, ir.SubgroupSize)
		start = m.aligned(m.add(m.origin[axis], m.add(m.opN(ir.OpMul, subgroup, ir.SubgroupSize*tile), lane)), 1)
		step = ir.SubgroupSize
	}
	m.cell[axis] = m.add(m.conv(ir.I64, start), m.opN(ir.OpMul, m.conv(ir.I64, m.inTile(axis)), step))
	if axis == 0 {
		m.origin[0] = m.opN(ir.OpAdd, m.origin[0], int64(m.spec.Residue))
		m.cell[0] = m.opN(ir.OpAdd, m.cell[0], int64(m.spec.Residue))
	}
}

func (m *mapper) inTile(axis int) *ir.Value {
	if m.shape.Tile[axis] == 1 {
		return m.constant(ir.I32, 0)
	}
	return m.leaf(ir.OpTile, ir.I32, int64(axis))
}

func (m *mapper) run(f *ir.Func) {
	if m.spec.Polls {
		m.effect(ir.OpPoll, nil, ir.PollInterval)
	}
	m.body(f)
}

func (m *mapper) rule(_ *copier, in *ir.Instr) bool {
	switch {
	case in.Op == ir.OpCell:
		m.bind(in.Results, m.cell[in.Int])
	case in.Op == ir.OpLocal:
		m.bind(in.Results, m.conv(ir.I64, m.local[in.Int]))
	case in.Op == ir.OpGroup:
		m.bind(in.Results, m.conv(ir.I64, m.group[in.Int]))
	case in.Op == ir.OpCheck:
		args := m.all(in.Args)
		for axis, cell := range m.cell {
			if m.f.Group != [3]int{} {
				cell = m.add(m.opN(ir.OpMul, m.group[axis], int64(m.f.Group[axis])), m.conv(m.t, m.local[axis]))
			}
			args = append(args, m.conv(m.t, cell))
		}
		if at := args[4:]; m.width != nil {
			at[0], at[1] = m.add(m.mul(m.cell[1], m.formula(m.width)), m.cell[0]), m.i64(0)
		}
		m.emit(in, args)
	case m.stages[in] != nil:
		m.stage(in)
	case m.panelled[in] != nil:
		m.throughPanels(in)
	case m.staged[in] != nil:
		m.bind(in.Results, m.staged[in]())
	case in.Op == ir.OpStore && m.active != nil && memOf(in.Args[0]).Space == ir.SpaceGlobal:
		a := m.address(in)
		a.guard = m.and(a.guard, m.active)
		m.store(a, 0, m.get(in.Args[3]))
	case in.Op == ir.OpAtomic && m.copies[memOf(in.Args[0])] != nil:
		args := m.all(in.Args)
		args[0], args[1] = m.copies[memOf(in.Args[0])], m.replica(args[1], 0)
		m.bind(in.Results, m.emit(in, args)...)
	default:
		return false
	}
	return true
}
