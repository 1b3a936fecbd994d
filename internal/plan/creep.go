package plan

import (
	"math"
	"slices"

	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/opt"
)

// Counts, scores and the tables of dynamic programming pass through branches,
// loops and local arrays, where ranges lose them. But they are only copied,
// compared and moved by small steps, so they cannot get further from where they
// start than the cell has time to take steps.

// A creep says that a value's magnitude is at most start, plus step for each
// instruction that the cell has run.
type creep struct{ start, step float64 }

var unbounded = creep{start: math.Inf(1)}

func (c creep) join(d creep) creep { return creep{max(c.start, d.start), max(c.step, d.step)} }

// A creeper finds the creep of every i64 of a function.
type creeper struct {
	ranges   []interval // by ID, where each value is defined
	sources  [][]*ir.Value
	values   []creep // by ID
	memories map[*ir.Mem]creep
	changed  bool
}

// maxCreepRounds bounds the sweeps over a function. Each takes a creep at least
// once round every loop.
const maxCreepRounds = 64

// limitsOf returns, by ID, 32-bit ranges for i64s that were not known to have one.
// work is the most instructions that a cell runs.
func limitsOf(f *ir.Func, ranges []interval, work float64) map[int]interval {
	c := &creeper{ranges: ranges}
	wanted := c.wideRoots(f)
	if len(wanted) == 0 || work > smallMagnitude || !c.solve(f) {
		return nil
	}
	limits := map[int]interval{}
	for _, v := range wanted {
		if bound := c.values[v.ID].start + c.values[v.ID].step*work; bound <= smallMagnitude {
			limits[v.ID] = interval{-int64(bound), int64(bound)}
		}
	}
	return limits
}

// wideRoots returns the i64s without a small range that loops carry or that come
// from local arrays. The ranges of the rest follow from theirs.
func (c *creeper) wideRoots(f *ir.Func) []*ir.Value {
	var roots []*ir.Value
	for in := range f.Body.All() {
		if in.Op.IsLoop() {
			roots = append(roots, in.Carried()...)
		} else if loadsPrivate(in) {
			roots = append(roots, in.Result())
		}
	}
	return slices.DeleteFunc(roots, func(v *ir.Value) bool { return v.Type != ir.I64 || c.isSmall(v) })
}

func loadsPrivate(in *ir.Instr) bool {
	return in.Op == ir.OpLoad && in.Args[0].Def.Mem.Space == ir.SpacePrivate
}

// solve sweeps over f until no creep changes, and reports whether that came in time.
func (c *creeper) solve(f *ir.Func) bool {
	c.sources, c.values, c.memories = opt.Sources(f), make([]creep, len(c.ranges)), map[*ir.Mem]creep{}
	for range maxCreepRounds {
		c.changed = false
		for in := range f.Body.All() {
			c.visit(in)
		}
		if !c.changed {
			return true
		}
	}
	return false
}

// smallMagnitude leaves room to add two numbers in 32 bits.
const smallMagnitude = 1<<30 - 1

func (c *creeper) isSmall(v *ir.Value) bool { return c.magnitude(v) <= smallMagnitude }

func (c *creeper) magnitude(v *ir.Value) float64 {
	return max(-float64(c.ranges[v.ID].lo), float64(c.ranges[v.ID].hi))
}

func (c *creeper) visit(in *ir.Instr) {
	for _, r := range in.Regions {
		c.update(r.Params)
	}
	c.update(in.Results)
	if in.Op != ir.OpStore && in.Op != ir.OpAtomic {
		return
	}
	m := in.Args[0].Def.Mem
	held := c.memories[m]
	for _, v := range in.Args[3:] {
		switch {
		case in.Op == ir.OpStore && v.Type == ir.I64:
			held = held.join(c.values[v.ID])
		case in.Op == ir.OpAtomic, !v.Is(0):
			held = unbounded
		}
	}
	c.changed = c.changed || held != c.memories[m]
	c.memories[m] = held
}

func (c *creeper) update(values []*ir.Value) {
	for _, v := range values {
		if v.Type == ir.I64 {
			next := c.values[v.ID].join(c.creepOf(v))
			c.changed = c.changed || next != c.values[v.ID]
			c.values[v.ID] = next
		}
	}
}

func (c *creeper) creepOf(v *ir.Value) creep {
	if c.isSmall(v) {
		return creep{start: c.magnitude(v)}
	}
	from := c.sources[v.ID]
	switch v.Op() {
	case ir.OpMin, ir.OpMax, ir.OpNeg:
		from = v.Def.Args
	case ir.OpSelect:
		from = v.Def.Args[1:]
	case ir.OpAdd, ir.OpSub:
		for i, step := range v.Def.Args {
			if c.isSmall(step) {
				return c.values[v.Arg(1-i).ID].join(creep{step: c.magnitude(step)})
			}
		}
	case ir.OpLoad:
		if loadsPrivate(v.Def) {
			return c.memories[v.Arg(0).Def.Mem]
		}
	case ir.OpFor:
		// The carried value's own range leaves out what the last turn makes.
		from = c.sources[from[0].ID]
	}
	if len(from) == 0 {
		return unbounded
	}
	var all creep
	for _, source := range from {
		all = all.join(c.values[source.ID])
	}
	return all
}
