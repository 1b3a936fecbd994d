package opt

import (
	"slices"

	"github.com/shoal/shoal/internal/ir"
)

// MaxUnrolledTurns is the most turns of a loop that is usually unrolled whole.
const MaxUnrolledTurns = 64

// unrollShort replaces fors of a few turns by copies of their body. It goes
// further for those that index a local array, which can then live in registers.
func unrollShort(f *ir.Func, kept map[*ir.Instr]int64) *ir.Func {
	growth := 20_000 // in all, however many loops there are
	return rewrite(f, func(c *copier, in *ir.Instr) bool {
		if in.Op != ir.OpFor || kept[in] > 0 {
			return false
		}
		args := c.all(in.Args)
		turns, size, ok := unrolledSize(in, args[0], args[1], new(contents))
		if !ok || size > growth {
			return false
		}
		growth -= int(turns) * weightOf(in)
		c.bind(in.Results, c.turns(in, args[0], turns, args[2:])...)
		return true
	})
}

// MinProductTurns is the fewest turns of a loop that are worth staging.
const MinProductTurns = 8

// shortProducts returns the turns of each for that unrollShort would replace, although
// the cells of a row share some of its loads and those of a column others.
func shortProducts(f *ir.Func) map[*ir.Instr]int64 {
	products := map[*ir.Instr]int64{}
	for loop, loads := range stagesOf(f, 3, false) {
		along := func(axis int) bool {
			return slices.ContainsFunc(loads, func(l *stagedLoad) bool { return l.axis == axis })
		}
		turns, _, unrolled := unrolledSize(loop, loop.Args[0], loop.Args[1], new(contents))
		if unrolled && turns >= MinProductTurns && along(0) && along(1) && !holds(loop.All(), indexesPrivate) {
			products[loop] = turns
		}
	}
	return products
}

// turns copies n turns of a for, starting at i.
func (c *copier) turns(loop *ir.Instr, i *ir.Value, n int64, carried []*ir.Value) []*ir.Value {
	for turn := range n {
		carried = c.turn(loop, c.opN(ir.OpAdd, i, turn*loop.Int), carried)
	}
	return carried
}

// contents notes what has been found inside a loop.
type contents struct{ indexesPrivate, loop bool }

// unrolledSize returns a for's turns and its weight once it is unrolled, and
// whether it should be. It adds what the for holds to outer.
func unrolledSize(loop *ir.Instr, lo, hi *ir.Value, outer *contents) (turns int64, size int, ok bool) {
	var has contents
	var body func(r *ir.Region) int
	body = func(r *ir.Region) (size int) {
		for _, in := range r.Instrs {
			if in.Op == ir.OpFor {
				_, inner, _ := unrolledSize(in, in.Args[0], in.Args[1], &has)
				size += inner
				continue
			}
			size += Weight(in)
			has = contents{has.indexesPrivate || indexesPrivate(in), has.loop || in.Op == ir.OpLoop}
			for _, sub := range in.Regions {
				size += body(sub)
			}
		}
		return size
	}
	size = 1 + body(loop.Regions[0])
	*outer = contents{outer.indexesPrivate || has.indexesPrivate, outer.loop || has.loop}
	first, knownFirst := lo.Const()
	end, knownEnd := hi.Const()
	maxTurns, maxSize := uint64(MaxUnrolledTurns), 1200
	if has.indexesPrivate {
		maxTurns, maxSize = 4*maxTurns, 4*maxSize
	} else if has.loop {
		maxTurns = 1
	}
	if !knownFirst || !knownEnd {
		return 0, size, false
	}
	if lo.Type.IsSigned() && first > end || !lo.Type.IsSigned() && uint64(first) > uint64(end) {
		end = first // or their difference could wrap to a few turns
	}
	if uint64(end-first) > maxTurns*uint64(loop.Int) {
		return 0, size, false
	}
	turns = (end - first + loop.Int - 1) / loop.Int
	if turns > 1 && int(turns)*size > maxSize {
		return 0, size, false
	}
	return turns, int(turns) * size, true
}

func indexesPrivate(in *ir.Instr) bool {
	if !in.Op.IsAccess() || in.Args[1].Op() == ir.OpConst {
		return false
	}
	m := memOf(in.Args[0])
	return m.Space == ir.SpacePrivate && m.Size <= 1024
}

// unrollInner runs innermost fors several turns at a time, then the rest one by
// one. Neighbouring loads can then merge, and one branch serves many checks.
func unrollInner(f *ir.Func, p *path) *ir.Func {
	return rewrite(f, func(c *copier, in *ir.Instr) bool {
		if in.Op != ir.OpFor || in.Hints&ir.Settled != 0 || in.Args[0].Type.Size < 4 ||
			holds(in.Regions[0].All(), isOp(ir.OpFor, ir.OpLoop, ir.OpBarrier)) {
			return false
		}
		factor, budget, size := int64(8), int64(160), int64(weightOf(in))
		if holds(in.All(), func(in *ir.Instr) bool { return in.Op == ir.OpLoad && in.Result().Type.Size == 1 }) {
			factor, budget = 16, 640
		}
		if p.shape.Lanes > 0 && size <= 10 && holds(in.All(), isOp(ir.OpLoad)) && !holds(in.All(), isOp(ir.OpCheck)) {
			factor = 16 // so that a lane that walks a row of its own takes a line of the cache at once
		}
		for factor > 1 && factor*size > budget && (factor > 4 || factor*size > 640) {
			factor /= 2
		}
		if factor == 1 {
			return false
		}
		args := c.all(in.Args)
		chunks := count{args[0], c.wholeChunks(args[0], args[1], factor*in.Int), factor * in.Int, in.Hints&ir.Long | ir.Settled}
		carried := c.repeat(chunks, args[2:], func(i *ir.Value, carried []*ir.Value) []*ir.Value {
			if escapes(in) {
				c.loadAhead(in, i, factor)
			}
			return c.turns(in, i, factor, carried)
		})
		c.bind(in.Results, c.remainder(in, chunks.hi, args[1], factor*in.Int, carried)...)
		return true
	})
}

// loadAhead makes the first loads of n turns at once, for the turns to share,
// even though an early turn may leave the loop. That is safe where a load comes
// before every check and way out, and follows from the counter alone: its proof
// then holds for the counter's whole range.
func (c *copier) loadAhead(loop *ir.Instr, i *ir.Value, n int64) {
	body := loop.Regions[0]
	unknown := definedIn(loop)
	unknown[body.Params[0]] = false
	var ahead []*ir.Instr
	var passed obstacles
	for _, in := range body.Instrs {
		passed.add(in)
		early := in.Op.IsPure() || in.Op == ir.OpLoad && memOf(in.Args[0]).ReadOnly && passed.allowLoad(in)
		if early && !slices.ContainsFunc(in.Args, func(v *ir.Value) bool { return unknown[v] }) {
			ahead, unknown[in.Result()] = append(ahead, in), false
		}
	}
	for turn := range n {
		c.bind(body.Params[:1], c.opN(ir.OpAdd, i, turn*loop.Int))
		c.sequence(ahead)
	}
}

// remainder copies the turns of a for that are left after its whole chunks.
func (c *copier) remainder(loop *ir.Instr, from, hi *ir.Value, chunk int64, carried []*ir.Value) []*ir.Value {
	if isPowerOfTwo(chunk) && c.alignments().of(loop.Args[:2]...) >= chunk {
		return carried
	}
	return c.singleTurns(loop, from, hi, carried)
}

// singleTurns copies a few turns of a for as a loop that is left as it is.
func (c *copier) singleTurns(loop *ir.Instr, from, hi *ir.Value, carried []*ir.Value) []*ir.Value {
	return c.repeat(count{from, hi, loop.Int, ir.Settled}, carried, func(i *ir.Value, carried []*ir.Value) []*ir.Value {
		return c.turn(loop, i, carried)
	})
}
