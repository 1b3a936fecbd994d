package opt

import (
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// widen has one thread compute a tile of cells. Each instruction is repeated
// along just the axes on which it varies, so what cells share is done once. A
// construct whose path is the same for the whole tile stays single, with the
// repeats inside it; one where cells part ways is repeated whole.
func widen(f *ir.Func, tile [3]int) *ir.Func {
	w := &widener{tile: tile, lanes: make([][]*ir.Value, f.NumValues())}
	for axis, n := range tile {
		if n > 1 {
			w.active |= 1 << axis
		}
	}
	if w.active == 0 {
		return f
	}
	w.variance = varianceOf(f, byOp(ir.OpTile))
	for axes := range w.cells {
		for cell := range tile[0] * tile[1] * tile[2] {
			if w.project(cell, Axes(axes)) == cell {
				w.cells[axes] = append(w.cells[axes], cell)
			}
		}
	}
	return rewrite(f, w.rule)
}

type widener struct {
	*variance
	tile   [3]int
	active Axes
	cells  [allAxes + 1][]int // those that differ only along some axes; x counts fastest
	lanes  [][]*ir.Value      // by ID, then by cell
}

func (w *widener) coordinate(cell, axis int) int {
	for _, n := range w.tile[:axis] {
		cell /= n
	}
	return cell % w.tile[axis]
}

// project returns the first cell that agrees with cell along the axes.
func (w *widener) project(cell int, axes Axes) int {
	projected := 0
	for axis := 2; axis >= 0; axis-- {
		projected *= w.tile[axis]
		if axes.Has(axis) {
			projected += w.coordinate(cell, axis)
		}
	}
	return projected
}

func (w *widener) get(v *ir.Value, cell int) *ir.Value {
	return w.lanes[v.ID][w.project(cell, w.of(v))]
}

func (w *widener) set(old []*ir.Value, cell int, values []*ir.Value) {
	for i, v := range old {
		cells := w.cells[w.of(v)]
		if w.lanes[v.ID] == nil {
			w.lanes[v.ID] = make([]*ir.Value, cells[len(cells)-1]+1)
		}
		w.lanes[v.ID][w.project(cell, w.of(v))] = values[i]
	}
}

// spread lists values once for each cell that their receivers tell apart.
func (w *widener) spread(values, receivers []*ir.Value) []*ir.Value {
	var all []*ir.Value
	for i, r := range receivers {
		for _, cell := range w.cells[w.of(r)] {
			all = append(all, w.get(values[i], cell))
		}
	}
	return all
}

// gather undoes spread.
func (w *widener) gather(receivers, values []*ir.Value) {
	for i, r := range receivers {
		for _, cell := range w.cells[w.of(r)] {
			w.set(receivers[i:i+1], cell, values)
			values = values[1:]
		}
	}
}

// axesOf returns the axes along which top, with all that it holds, must be repeated.
func (w *widener) axesOf(top *ir.Instr) Axes {
	var axes Axes
	for in := range top.All() {
		args := in.Args
		if in.Op == ir.OpCheck {
			args = args[:4] // any one of the cells that fail may be named
		}
		axes |= w.of(args...) | w.of(in.Results...)
	}
	return axes & w.active
}

func (w *widener) rule(c *copier, in *ir.Instr) bool {
	switch {
	case in.Target != nil:
		c.leave(in, w.spread(in.Args, Receivers(in)))
	case in.Op.IsJump():
		return false
	case len(in.Regions) > 0 && w.control[in]&w.active == 0:
		w.together(c, in)
	default:
		axes := w.axesOf(in)
		for _, cell := range w.cells[axes] {
			w.alone(c, in, cell, axes == w.active)
		}
	}
	return true
}

func (w *widener) together(c *copier, in *ir.Instr) {
	h := headOf(in, mapped(controls(in), func(v *ir.Value) *ir.Value { return w.get(v, 0) }))
	h.results = nil
	for _, r := range in.Results {
		h.results = append(h.results, slices.Repeat([]*ir.Type{r.Type}, len(w.cells[w.of(r)]))...)
	}
	if in.Op.IsLoop() {
		h.args = append(h.args, w.spread(in.Inits(), in.Carried())...)
	}
	w.gather(in.Results, c.nest(h, func(self *ir.Instr, arm int, params []*ir.Value) {
		c.targets[in] = self
		w.gather(in.Regions[arm].Params, params)
		c.sequence(in.Regions[arm].Instrs)
	}))
}

// alone copies top for one cell. If it is that cell's own, its stores say so.
func (w *widener) alone(c *copier, top *ir.Instr, cell int, own bool) {
	for in := range top.All() {
		for _, v := range in.Args {
			if w.lanes[v.ID] != nil {
				c.values[v.ID] = w.get(v, cell)
			}
		}
	}
	switch {
	case top.Op == ir.OpTile:
		c.bind(top.Results, c.constant(ir.I32, int64(w.coordinate(cell, int(top.Int)))))
	case top.Op == ir.OpStore && own:
		c.store(c.address(top), ir.Hints(cell+1), c.get(top.Args[3]))
	default:
		rule := c.rule
		c.rule = nil
		c.copy(top)
		c.rule = rule
	}
	w.set(top.Results, cell, c.all(top.Results))
}
