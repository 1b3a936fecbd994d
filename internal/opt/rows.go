package opt

import "github.com/shoal/shoal/internal/ir"

// InRows returns p for a grid of two dimensions, if p takes the one coordinate
// of its grid apart as x/w and x%w. Tiles and edges along both axes then show.
// It is only for launches of one dimension that w divides, which run on a grid of
// w × size/w. The result is nil if there is no such w.
func InRows(p *Program) *Program {
	splits := func(in *ir.Instr) bool {
		return (in.Op == ir.OpDiv || in.Op == ir.OpRem) && in.Args[0].Op() == ir.OpCell && in.Args[0].Def.Int == 0
	}
	rows := *p
	for in := range p.Func.Body.All() {
		if rows.width == nil && splits(in) && isLaunchConstant(in.Args[1]) {
			rows.width = in.Args[1]
		}
	}
	if rows.width == nil {
		return nil
	}
	rows.Func = checked("rows", rewrite(p.Func, func(c *copier, in *ir.Instr) bool {
		column, row := c.leaf(ir.OpCell, ir.I64, 0), c.leaf(ir.OpCell, ir.I64, 1)
		width := func() *ir.Value { return c.formula(rows.width) }
		switch {
		case in.Op == ir.OpCell && in.Int == 0:
			c.bind(in.Results, c.add(c.mul(row, width()), column))
		case in.Op == ir.OpCell:
			c.bind(in.Results, c.i64(0))
		case !splits(in) || !isLaunchConstant(in.Args[1]) || c.formula(in.Args[1]) != width():
			return false
		case in.Op == ir.OpDiv:
			c.bind(in.Results, row)
		default:
			c.bind(in.Results, column)
		}
		return true
	}))
	return &rows
}

// Grid returns the grid that p runs on, given a launch's parameters. It reports
// false if p is a result of InRows that does not suit the launch.
func (p *Program) Grid(params []uint64) (grid [3]int64, ok bool) {
	for axis := range grid {
		grid[axis] = int64(params[ir.ParamSize+axis])
	}
	if p.width == nil {
		return grid, true
	}
	width := evaluate(p.width, params)
	if width <= 0 || grid[0]%width != 0 || grid[1] != 1 || grid[2] != 1 {
		return grid, false
	}
	return [3]int64{width, grid[0] / width, 1}, true
}

// formula builds, here, a value of another function that is a small formula over leaves.
func (b *builder) formula(v *ir.Value) *ir.Value {
	return b.emit(v.Def, mapped(v.Def.Args, b.formula))[0]
}
