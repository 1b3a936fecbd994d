package opt

import (
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// MaxSharedBytes is the shared memory that a shape may use, on a device that has so much.
const MaxSharedBytes = 48 << 10

// maxStagedFormula bounds the values that a staged address is computed from, which each fetch repeats.
const maxStagedFormula = 128

// A stagedLoad is a load in a for whose address depends on the counter and on
// at most one coordinate. A group can fetch a chunk of its turns together, each
// element once and in the order that suits memory.
type stagedLoad struct {
	load      *ir.Instr
	axis      int  // the coordinate, or -1
	alongLoop bool // neighbours in memory are neighbouring turns, not neighbouring cells
	strided   bool // neighbouring cells are not neighbours in memory
	vector    int  // how many neighbours in memory are aligned

	moving map[*ir.Value]bool // what the address is made of that differs between turns or threads
}

// stagesOf finds the loads that can be staged, by loop, for groups that have
// several cells along the given axes. prefetch is as in Shape.
func stagesOf(f *ir.Func, axes Axes, prefetch bool) map[*ir.Instr][]*stagedLoad {
	// Spare threads repeat another's work with their stores turned off. That must
	// not count twice, nor go astray on what the other thread has stored.
	readsWritten := holds(f.Body.All(), func(in *ir.Instr) bool {
		return in.Op == ir.OpLoad && memOf(in.Args[0]).Space == ir.SpaceGlobal && !memOf(in.Args[0]).ReadOnly
	})
	risky := func(in *ir.Instr) bool { return in.Op == ir.OpCheck || in.Op.IsLoop() && in.Hints&ir.Long != 0 }
	if holds(f.Body.All(), isOp(ir.OpAtomic)) || readsWritten && holds(f.Body.All(), risky) {
		return nil
	}
	s := &stageFinder{axes: axes, prefetch: prefetch, variance: varianceOf(f, byOp(ir.OpCell)), alignments: alignmentsOf(f),
		polynomials: polynomials{}, found: map[*ir.Instr][]*stagedLoad{}}
	for in := range f.Body.All() {
		if in.Op == ir.OpCheck {
			s.passed.add(in)
		}
	}
	s.region(f.Body)
	return s.found
}

type stageFinder struct {
	axes        Axes
	prefetch    bool
	variance    *variance
	alignments  alignments
	polynomials polynomials
	passed      obstacles // every check: a thread loads for others, whose checks it cannot make
	found       map[*ir.Instr][]*stagedLoad

	// Some of a group's cells may have panicked by now. Later proofs leave those out,
	// so nothing may be loaded for them.
	thinned bool
}

func (s *stageFinder) region(r *ir.Region) {
	for _, in := range r.Instrs {
		if len(in.Regions) == 0 || s.thinned {
			continue
		}
		if s.variance.control[in]&s.axes != 0 {
			s.thinned = holds(in.All(), isOp(ir.OpUnreachable))
			continue
		}
		before := len(s.found)
		for _, sub := range in.Regions {
			s.region(sub)
		}
		if in.Op == ir.OpFor && in.Int == 1 && in.Args[0].Type == ir.I32 && len(s.found) == before && !s.thinned {
			s.loop(in)
		}
	}
}

func (s *stageFinder) loop(loop *ir.Instr) {
	var inside obstacles
	if inside.add(loop); inside.leaves {
		return
	}
	var loads []*stagedLoad
	changing := definedIn(loop)
	for _, in := range loop.Regions[0].Instrs {
		if escapes(in) {
			break
		}
		if in.Op == ir.OpLoad && in.Args[2].Is(1) && s.passed.allowLoad(in) {
			if l := s.examine(loop, in, changing); l != nil {
				loads = append(loads, l)
			}
		}
	}
	// A load that belongs to one cell, beside its neighbour's, is best left alone.
	loads = slices.DeleteFunc(loads, func(l *stagedLoad) bool {
		return !s.prefetch && l.axis >= 0 && s.axes == 1<<l.axis && !(l.strided && l.alongLoop)
	})
	if len(loads) > 0 {
		s.found[loop] = loads
	}
}

func (s *stageFinder) examine(loop, load *ir.Instr, changing map[*ir.Value]bool) *stagedLoad {
	m, counter := memOf(load.Args[0]), loop.Regions[0].Params[0]
	if m.Space != ir.SpaceGlobal || !m.ReadOnly {
		return nil
	}
	l := &stagedLoad{load: load, axis: -1, vector: 1, moving: map[*ir.Value]bool{}}
	var cell *ir.Value
	var opaque func(v *ir.Value) bool // v is more than a short formula over the counter and one coordinate
	opaque = func(v *ir.Value) bool {
		if l.moving[v] || !changing[v] && s.variance.of(v)&s.axes == 0 {
			return false
		}
		l.moving[v] = true
		switch {
		case v.Op() == ir.OpCell && cell == nil:
			cell, l.axis = v, int(v.Def.Int)
			return false
		case v.Op().IsPure() && v.Op() != ir.OpCell:
			return len(l.moving) > maxStagedFormula || slices.ContainsFunc(v.Def.Args, opaque)
		}
		return v != counter
	}
	if opaque(load.Args[1]) || !l.moving[counter] {
		return nil
	}

	index, size := s.polynomials.index(load), scalarOf(load).Size
	byTurn := strideAlong(index, counter, func(v *ir.Value) bool { return changing[v] }, s.alignments)
	byCell := strideAlong(index, cell, func(v *ir.Value) bool { return s.variance.of(v)&s.axes != 0 }, s.alignments)
	near := func(st stride) bool { return st.scale != 0 && max(st.scale, -st.scale)*size <= ir.MaxVectorBytes }
	l.strided = !near(byCell)
	l.alongLoop = cell == nil || l.strided && near(byTurn)
	along := byCell
	if l.alongLoop {
		along = byTurn
		along.rest = min(along.rest, s.alignments.of(loop.Args[0]))
	}
	if along.scale == 1 {
		l.vector = int(max(1, min(min(ir.MaxVectorBytes, m.Align)/size, along.rest, lowestBit(index.constant+load.Int+m.Skew/size))))
	}
	return l
}

// A panel is the shared memory that holds a chunk of one staged load.
type panel struct {
	*stagedLoad
	m       *mapper
	ref     *ir.Value
	cells   int  // along the axis
	byCell  bool // a row for each cell, rather than for each turn
	pitch   int
	scalars int // in one buffer
}

func (s Shape) panel(l *stagedLoad) *panel {
	p := &panel{stagedLoad: l, cells: 1, byCell: true, pitch: s.Chunk, scalars: s.Chunk}
	if l.axis < 0 {
		return p
	}
	// Rows that threads walk down are padded, to fall in different banks.
	pad := int(ir.MaxVectorBytes / scalarOf(l.load).Size)
	p.cells = s.Tile[l.axis] * s.Threads[l.axis]
	p.byCell = l.alongLoop && s.Tile[l.axis] < min(pad, 4)
	rows := s.Chunk
	if p.pitch = p.cells; p.byCell {
		p.pitch, rows = s.Chunk, p.cells
	}
	if l.alongLoop {
		p.pitch += pad
	}
	p.scalars = rows * p.pitch
	return p
}

// room returns the bytes of one buffer for each loop's first panel, for its
// second and so on, and their sum. Loops run in turn, so they share that memory.
func (s Shape) room(stages map[*ir.Instr][]*stagedLoad) (each []int64, total int64) {
	for _, loads := range stages {
		for i, l := range loads {
			if i == len(each) {
				each = append(each, 0)
			}
			each[i] = max(each[i], int64(s.panel(l).scalars)*scalarOf(l.load).Size)
		}
	}
	for _, bytes := range each {
		total += bytes + ir.MaxVectorBytes
	}
	return each, total
}

// at returns the place of a thread's cell at a turn. Where a thread has more
// than one vector of cells along x, threads take turns vector by vector, so that
// a subgroup reads each without conflict.
func (p *panel) at(buffer, thread, inTile, turn *ir.Value) address {
	m := p.m
	cell := thread
	if p.axis >= 0 {
		tile, run := m.shape.Tile[p.axis], int(ir.MaxVectorBytes/scalarOf(p.load).Size)
		cell = m.add(m.opN(ir.OpMul, thread, int64(tile)), inTile)
		if p.axis == 0 && tile > run && !p.byCell {
			vector, lane := m.divideN(inTile, run)
			cell = m.add(m.opN(ir.OpMul, m.add(m.opN(ir.OpMul, vector, int64(m.shape.Threads[0])), thread), int64(run)), lane)
		}
	}
	row, column := turn, cell
	if p.byCell {
		row, column = cell, turn
	}
	index := m.add(m.opN(ir.OpMul, buffer, int64(p.scalars)), m.add(m.opN(ir.OpMul, row, int64(p.pitch)), column))
	return address{ref: p.ref, index: index, guard: m.yes()}
}

// shares calls visit for each vector of the panel that this thread moves.
func (p *panel) shares(visit func(cell, turn, mine *ir.Value, n int)) {
	m, threads := p.m, p.m.shape.GroupSize()
	n, length, rows := min(p.vector, m.shape.Chunk), m.shape.Chunk, p.cells
	if !p.alongLoop {
		n, length, rows = min(p.vector, m.shape.Tile[p.axis]), p.cells, m.shape.Chunk
	}
	length /= n
	thread, mine := m.thread(), m.yes()
	if total := length * rows; total < threads {
		mine, thread = m.opN(ir.OpLt, thread, int64(total)), m.opN(ir.OpAnd, thread, int64(total-1))
	}
	row, column := m.constant(ir.I32, 0), thread
	if length < threads {
		row, column = m.divideN(thread, length)
	}
	for first := 0; first < length*rows; first += threads {
		along := m.opN(ir.OpMul, m.opN(ir.OpAdd, column, int64(first%length)), int64(n))
		across := m.opN(ir.OpAdd, row, int64(first/length))
		if p.alongLoop {
			visit(across, along, mine, n)
		} else {
			visit(along, across, mine, n)
		}
	}
}

// address returns where the load is at any turn of its loop, for any coordinate.
func (l *stagedLoad) address(m *mapper, loop *ir.Instr, turn, cell *ir.Value) address {
	given := map[*ir.Value]*ir.Value{loop.Regions[0].Params[0]: turn}
	var index func(v *ir.Value) *ir.Value
	index = func(v *ir.Value) *ir.Value {
		switch {
		case !l.moving[v]:
			return m.get(v)
		case v.Op() == ir.OpCell:
			return cell
		case given[v] == nil:
			given[v] = m.emit(v.Def, mapped(v.Def.Args, index))[0]
		}
		return given[v]
	}
	return address{ref: m.get(l.load.Args[0]), index: index(l.load.Args[1]), guard: m.yes(), offset: l.load.Int}
}

// fetch loads this thread's share of the chunk that starts at a turn.
func (p *panel) fetch(loop *ir.Instr, start *ir.Value) (values []*ir.Value) {
	m := p.m
	p.shares(func(cell, turn, _ *ir.Value, n int) {
		turn = m.add(start, turn)
		if p.axis >= 0 {
			// Cells past the box's end fetch the last one's data again.
			last := int64(1)
			if !p.alongLoop {
				last = int64(n)
			}
			end := m.opN(ir.OpMul, m.threads[p.axis], int64(m.shape.Tile[p.axis]))
			cell = m.conv(ir.I64, m.add(m.origin[p.axis], m.op(ir.OpMin, cell, m.opN(ir.OpSub, end, last))))
		}
		a := p.address(m, loop, turn, cell)
		for range n {
			values = append(values, m.load(scalarOf(p.load), a))
			a.offset++
		}
	})
	return values
}

// put stores what fetch loaded, and returns the values that are left.
func (p *panel) put(buffer *ir.Value, values []*ir.Value) []*ir.Value {
	m := p.m
	p.shares(func(cell, turn, mine *ir.Value, n int) {
		thread, inTile := cell, m.constant(ir.I32, 0)
		if p.axis >= 0 {
			thread, inTile = m.divideN(cell, m.shape.Tile[p.axis])
		}
		a := p.at(buffer, thread, inTile, turn)
		a.guard = mine
		for range n {
			m.store(a, 0, values[0])
			values = values[1:]
			if p.alongLoop && !p.byCell {
				a.offset += int64(p.pitch)
			} else {
				a.offset++
			}
		}
	})
	return values
}

// stage copies a for in chunks, fetching each while the one before is used:
//
//	next = fetch(lo)
//	for each whole chunk { put(next); barrier; next = fetch(the next chunk); its turns, reading the panels }
//	the turns that are left, as they were
//
// With room for two buffers, one barrier a chunk is enough.
func (m *mapper) stage(loop *ir.Instr) {
	chunk, args := int64(m.shape.Chunk), m.all(loop.Args)
	room, total := m.shape.room(m.stages)
	buffers := min(2, m.shape.sharedLimit()/total)
	if m.room == nil {
		m.room = mapped(room, func(bytes int64) *ir.Mem {
			return &ir.Mem{Space: ir.SpaceShared, Size: buffers * bytes, Align: ir.MaxVectorBytes}
		})
	}
	panels := mapped(m.stages[loop], m.shape.panel)
	for i, p := range panels {
		p.m, p.ref = m, m.mem(m.room[i])
	}
	fetch := func(start *ir.Value) []*ir.Value {
		return slices.Concat(mapped(panels, func(p *panel) []*ir.Value { return p.fetch(loop, start) })...)
	}
	lo, end, n := args[0], m.wholeChunks(args[0], args[1], chunk), len(loop.Results)
	carried := m.either(m.less(lo, end), ir.TypesOf(loop.Results), func(any bool) []*ir.Value {
		if !any {
			return args[2:]
		}
		inits := slices.Concat(args[2:], []*ir.Value{m.constant(ir.I32, 0)}, fetch(lo))
		chunks := count{lo, end, chunk, loop.Hints&ir.Long | ir.NonEmpty | ir.Settled}
		results := m.repeat(chunks, inits, func(start *ir.Value, carried []*ir.Value) []*ir.Value {
			buffer, fetched := carried[n], carried[n+1:]
			if buffers == 1 {
				m.barrier()
			}
			for _, p := range panels {
				fetched = p.put(buffer, fetched)
			}
			m.barrier()
			next := fetch(m.op(ir.OpMin, m.opN(ir.OpAdd, start, chunk), m.opN(ir.OpSub, end, chunk)))
			return slices.Concat(m.stagedTurns(loop, panels, buffer, start, carried[:n]), []*ir.Value{m.opN(ir.OpXor, buffer, buffers-1)}, next)
		})
		m.barrier() // another loop may come to fill the panels again
		return results[:n]
	})
	m.bind(loop.Results, m.remainder(loop, end, args[1], chunk, carried)...)
}

func (m *mapper) stagedTurns(loop *ir.Instr, panels []*panel, buffer, start *ir.Value, carried []*ir.Value) []*ir.Value {
	defer func() { m.staged = nil }()
	one := func(turn *ir.Value, carried []*ir.Value) []*ir.Value {
		m.staged = map[*ir.Instr]func() *ir.Value{}
		for _, p := range panels {
			m.staged[p.load] = func() *ir.Value {
				thread, inTile := m.constant(ir.I32, 0), m.constant(ir.I32, 0)
				if p.axis >= 0 {
					thread, inTile = m.local[p.axis], m.inTile(p.axis)
				}
				return m.load(scalarOf(p.load), p.at(buffer, thread, inTile, turn))
			}
		}
		return m.turn(loop, m.add(start, turn), carried)
	}
	chunk := int64(m.shape.Chunk)
	if size := weightOf(loop) * m.shape.Chunk; size*m.shape.Cells() > 2000 && (chunk > 16 || size > 400) {
		return m.repeat(count{lo: m.constant(ir.I32, 0), hi: m.constant(ir.I32, chunk), step: 1}, carried, one)
	}
	for turn := range chunk {
		carried = one(m.constant(ir.I32, turn), carried)
	}
	return carried
}
