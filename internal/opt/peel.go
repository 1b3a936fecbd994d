package opt

import "github.com/shoal/shoal/internal/ir"

// peelable returns how far past a multiple of lanes the counter of an innermost
// for must be for its first plain "s[i]" to start a vector, if it has one and
// does not start so aligned.
func peelable(loop *ir.Instr, aligns alignments) (lanes, residue int64, ok bool) {
	if loop.Op != ir.OpFor || loop.Int != 1 || loop.Hints&ir.Settled != 0 || loop.Args[0].Type.Size < 4 ||
		holds(loop.Regions[0].All(), shapesGroup) || escapes(loop) {
		return 0, 0, false
	}
	ps, changing := polynomials{}, definedIn(loop)
	for _, in := range loop.Regions[0].Instrs {
		if in.Op != ir.OpLoad || changing[in.Args[2]] {
			continue
		}
		m, size, index := memOf(in.Args[0]), scalarOf(in).Size, ps.index(in)
		lanes = min(min(m.Align, ir.MaxVectorBytes)/size, 4)
		s := strideAlong(index, loop.Regions[0].Params[0], func(v *ir.Value) bool { return changing[v] }, aligns)
		if lanes > 1 && s.scale == 1 && s.rest >= lanes && loop.Args[0].Op() != ir.OpConst && aligns.of(loop.Args[0]) < lanes {
			return lanes, -(index.constant + in.Int + m.Skew/size) & (lanes - 1), true
		}
	}
	return 0, 0, false
}

// peelToAlignment runs a for one turn at a time until its loads are aligned,
// then a vector's turns at a time. Cells that each walk a row of their own, as
// in a sparse matrix, then make a quarter of the loads.
func peelToAlignment(f *ir.Func) *ir.Func {
	return rewrite(f, func(c *copier, in *ir.Instr) bool {
		lanes, residue, ok := peelable(in, c.alignments())
		if !ok {
			return false
		}
		args := c.all(in.Args)
		lo, hi, t := args[0], args[1], args[0].Type
		length := c.conv(t.Unsigned(), c.sub(c.op(ir.OpMax, lo, hi), lo))
		ahead := c.conv(t.Unsigned(), c.opN(ir.OpAnd, c.sub(c.constant(t, residue), lo), lanes-1))
		start := c.add(lo, c.conv(t, c.op(ir.OpMin, ahead, length)))
		carried := c.singleTurns(in, lo, start, args[2:])
		// Two vectors at a time use whole sectors of memory.
		for _, turns := range []int64{2 * lanes, lanes} {
			chunks := count{start, c.wholeChunks(start, hi, turns), turns, ir.Settled}
			if turns > lanes {
				chunks.hints |= in.Hints & ir.Long
			}
			carried = c.repeat(chunks, carried, func(i *ir.Value, carried []*ir.Value) []*ir.Value {
				return c.turns(in, c.opN(ir.OpAdd, c.aligned(c.opN(ir.OpSub, i, residue), lanes), residue), turns, carried)
			})
			start = chunks.hi
		}
		c.bind(in.Results, c.singleTurns(in, start, hi, carried)...)
		return true
	})
}
