package opt

import (
	"github.com/shoal/shoal/internal/ir"
)

// A Profile is what the choice of a shape needs to know about one cell's work.
type Profile struct {
	Weight    int  // of its code
	Carried   int  // the most 32-bit words that one of its loops carries
	Private   bool // it has variables in memory, so a thread can hold only one cell
	Divergent Axes // neighbouring cells along these leave a loop at different times
	Divides   bool // a loop divides integers by a variable

	// Contiguous accesses are those that move by a small constant along x.
	Vector     int  // the cells whose narrowest contiguous access fills a vector, or 0
	Widest     int  // the most bytes between neighbouring cells' contiguous accesses
	Aligned    bool // the rows of contiguous accesses are aligned alike
	Residue    int  // the first x at which the main contiguous access is aligned
	Transposed bool // an access is contiguous along y instead
	Skewed     bool // and no tile's column of it starts a vector
	Gathers    bool // a load moves along both x and y, by no constant step
	Overlaps   bool // neighbouring cells read some of the same elements, as in a stencil
	Shared     Axes // cells along these axes all make some of the same loads, many times

	// What staging through shared memory would find in its loops:
	Product   bool // loads that the cells of a row or of a column share
	Rows      bool // loads that walk a row for each cell
	Broadcast bool // loads that all cells share
	Columns   bool // loads that walk down a column for each cell

	Branchy      bool  // cells take different arms inside a loop
	Ragged       bool  // a loop walks memory from a place that may not be aligned
	ScratchBytes int64 // of the arrays that it indexes by data

	Tallies []int // the memories that it only accumulates into, as in Program.Memories

	// WithTables is the profile once look-ups replace what they can, if that is anything.
	WithTables *Profile
	// Rolled is the profile for Shape.Rolled, if that makes a product of it. Turns
	// divides the turns of its loops, and is a power of two.
	Rolled *Profile
	Turns  int64

	f *ir.Func
}

// ProfileOf examines a program under what is known of a launch.
func ProfileOf(p *Program, known Knowledge, facts Facts) *Profile {
	f := specialize(p, known, facts, &path{})
	pr := profile(f, p, known)
	if flat := flattenBranches(f, toFlat); len(tablesOf(flat)) > 0 {
		if g := tabulate(flat); len(g.Mems()) > len(flat.Mems()) {
			pr.WithTables = profile(g, p, known)
		}
	}
	if !pr.Product && known.Rank > 1 {
		for _, turns := range shortProducts(applyFacts(p, known, facts)) {
			pr.Turns = lowestBit(pr.Turns | turns)
		}
	}
	if pr.Turns > 0 {
		pr.Rolled = profile(specialize(p, known, facts, &path{shape: Shape{Rolled: true}}), p, known)
	}
	return pr
}

func profile(f *ir.Func, p *Program, known Knowledge) *Profile {
	pr := &Profile{f: f, Aligned: true, Tallies: mapped(talliesOf(f), func(t *ir.Instr) int { return p.MemoryIndex(memOf(t.Args[0])) })}
	v, aligns, ps := varianceOf(f, byOp(ir.OpCell)), alignmentsOf(f), polynomials{}
	var cells [3]*ir.Value
	reads, invariant := map[*ir.Mem]int{}, [3]int{}
	storeSeen, work := false, 0

	access := func(in *ir.Instr, times int) {
		m, size, index := memOf(in.Args[0]), scalarOf(in).Size, ps.index(in)
		pr.Private = pr.Private || m.Space == ir.SpacePrivate
		if m.Space != ir.SpaceGlobal || in.Op == ir.OpAtomic {
			return
		}
		along := func(axis int) stride {
			return strideAlong(index, cells[axis], func(x *ir.Value) bool { return v.of(x).Has(axis) }, aligns)
		}
		for axis := range known.Rank {
			if in.Op == ir.OpLoad && !v.of(in.Args...).Has(axis) {
				invariant[axis] += times
			}
		}
		x := along(0)
		if x.scale <= 0 || x.scale*size > ir.MaxVectorBytes {
			pr.Gathers = pr.Gathers || in.Op == ir.OpLoad && v.of(in.Args...)&3 == 3 && x.scale == 0 && along(1).scale == 0
			if v.of(in.Args...).Has(0) && along(1).scale == 1 {
				pr.Transposed, pr.Skewed = true, pr.Skewed || ((index.constant+in.Int)*size+m.Skew)%ir.MaxVectorBytes != 0
			}
			return
		}
		n := ir.MaxVectorBytes / size / min(lowestBit(x.scale), ir.MaxVectorBytes/size)
		pr.Vector, pr.Aligned = max(pr.Vector, int(n)), pr.Aligned && x.rest*size >= ir.MaxVectorBytes
		pr.Widest = max(pr.Widest, int(x.scale*size))
		if in.Op == ir.OpLoad && x.scale == 1 {
			reads[m] += times
		}
		if x.scale == 1 && !storeSeen {
			pr.Residue, storeSeen = int(-(index.constant+in.Int+m.Skew/size)&(n-1)), in.Op == ir.OpStore
		}
	}
	var walk func(r *ir.Region, times int)
	walk = func(r *ir.Region, times int) {
		for _, in := range r.Instrs {
			pr.Weight += Weight(in)
			work += Weight(in) * times
			inner := times
			switch {
			case in.Op == ir.OpCell:
				cells[in.Int] = in.Result()
			case in.Op == ir.OpDiv, in.Op == ir.OpRem:
				pr.Divides = pr.Divides || times > 1 && in.Result().Type.IsInteger() && !isLaunchConstant(in.Args[1])
			case in.Op.IsAccess():
				access(in, times)
			case in.Op.IsLoop():
				inner = min(times*16, 1<<20)
				pr.Divergent |= v.control[in]
				_, _, ragged := peelable(in, aligns)
				pr.Ragged = pr.Ragged || ragged
				words := 0
				for _, c := range in.Carried() {
					words += int(c.Type.Size+3) / 4
				}
				pr.Carried = max(pr.Carried, words)
			}
			for _, sub := range in.Regions {
				walk(sub, inner)
			}
		}
	}
	walk(f.Body, 1)
	for _, n := range reads {
		pr.Overlaps = pr.Overlaps || n >= 3
	}
	for axis, n := range invariant {
		if n >= 8 && n*24 >= work {
			pr.Shared |= 1 << axis
		}
	}
	for loop, loads := range stagesOf(f, 3, false) {
		var shared Axes
		for _, l := range loads {
			if l.axis >= 0 {
				shared |= 1 << l.axis
			}
		}
		// Beside a load for each cell, half a product is not worth its large tiles.
		ownLoad := func(in *ir.Instr) bool { return in.Op == ir.OpLoad && v.of(in.Args...)&3 == 3 }
		pr.Product = pr.Product || known.Rank > 1 && (shared == 3 || shared != 0 && !holds(loop.All(), ownLoad))
	}
	for _, loads := range stagesOf(f, 1, true) {
		for _, l := range loads {
			pr.Broadcast = pr.Broadcast || l.axis < 0
			pr.Rows = pr.Rows || l.axis >= 0 && l.alongLoop
			pr.Columns = pr.Columns || !l.strided
		}
	}
	pr.Branchy = hasBranchyLoop(f, v)
	_, pr.ScratchBytes = interleavable(copyWindows(f, p))
	return pr
}

// Stages reports whether a shape has loads to stage, and room for them.
func (pr *Profile) Stages(s Shape) bool {
	stages := stagesOf(pr.f, s.axes(), s.Prefetch)
	for _, loads := range stages {
		registers := pr.Carried * s.Cells() // and those that hold the next chunk
		for _, l := range loads {
			words := int(scalarOf(l.load).Size+3) / 4
			registers += words * s.panel(l).cells * s.Chunk / s.GroupSize()
		}
		if registers > 160 {
			return false
		}
	}
	_, bytes := s.room(stages)
	return len(stages) > 0 && bytes <= s.sharedLimit()
}
