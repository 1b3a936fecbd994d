package opt

import (
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// In a product, each row of the result reads the same columns of one operand.
// Those lie far apart, in few sets of a CPU's cache, or need a gather. A copy
// with each turn's elements after those of the last streams from the cache.

// maxPanelBytes bounds the copies for one loop.
const maxPanelBytes = 2 << 20

// panelsOf finds the loads that the rows of a group share, in loops that run once.
func panelsOf(f *ir.Func) map[*ir.Instr][]*stagedLoad {
	panels := stagesOf(f, 3, false)
	for in := range f.Body.All() {
		if panels[in] != nil {
			panels[in] = slices.DeleteFunc(panels[in], func(l *stagedLoad) bool { return l.axis != 0 })
		}
		if len(panels[in]) == 0 {
			delete(panels, in)
		}
	}
	var dropNested func(r *ir.Region, looping bool)
	dropNested = func(r *ir.Region, looping bool) {
		for _, in := range r.Instrs {
			if looping {
				delete(panels, in)
			}
			for _, sub := range in.Regions {
				dropNested(sub, looping || in.Op.IsLoop())
			}
		}
	}
	dropNested(f.Body, false)
	return panels
}

// throughPanels copies a for as
//
//	if this is the group's first row { for the turns that fit { panel[turn][x] = load } }
//	for those turns { the body, reading the panel }
//	the turns that are left, as they were
//
// It needs no barrier, because a CPU starts a group's threads in order, and runs
// those that it has started as far as it can.
func (m *mapper) throughPanels(loop *ir.Instr) {
	loads, args, width := m.panelled[loop], m.all(loop.Args), int64(m.shape.Threads[0])
	var turnBytes int64
	for _, l := range loads {
		turnBytes += width * scalarOf(l.load).Size
	}
	room := max(maxPanelBytes/turnBytes/int64(len(m.panelled)), 1)
	panels := mapped(loads, func(l *stagedLoad) *ir.Value {
		return m.mem(&ir.Mem{Space: ir.SpaceShared, Size: room * width * scalarOf(l.load).Size, Align: ir.MaxVectorBytes})
	})
	lo := args[0]
	end := m.add(lo, m.conv(ir.I32, m.opN(ir.OpMin, m.conv(ir.U32, m.sub(m.op(ir.OpMax, lo, args[1]), lo)), room)))
	at := func(panel int, turn *ir.Value) address {
		return address{ref: panels[panel], index: m.add(m.opN(ir.OpMul, m.sub(turn, lo), width), m.local[0]), guard: m.yes()}
	}
	m.when(m.opN(ir.OpEq, m.local[1], 0), func() {
		m.repeat(count{lo: lo, hi: end, step: 1}, nil, func(turn *ir.Value, _ []*ir.Value) []*ir.Value {
			for i, l := range loads {
				m.store(at(i, turn), 0, m.load(scalarOf(l.load), l.address(m, loop, turn, m.cell[0])))
			}
			return nil
		})
	})
	carried := m.repeat(count{lo: lo, hi: end, step: 1}, args[2:], func(turn *ir.Value, carried []*ir.Value) []*ir.Value {
		m.staged = map[*ir.Instr]func() *ir.Value{}
		for i, l := range loads {
			m.staged[l.load] = func() *ir.Value { return m.load(scalarOf(l.load), at(i, turn)) }
		}
		return m.turn(loop, turn, carried)
	})
	m.staged = nil
	m.bind(loop.Results, m.singleTurns(loop, end, args[1], carried)...)
}

// HasPanels reports whether Shape.Panels would copy anything.
func (pr *Profile) HasPanels() bool { return len(panelsOf(pr.f)) > 0 }
