package plan

import (
	"crypto/sha256"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/opt"
)

// A Target describes a device.
type Target struct {
	Name         string // of the model and its driver
	Units        int    // multiprocessors
	SharedBytes  int    // for one group
	MaxGroupSize int
	MaxParams    int // in 64-bit words

	// A CPU has so many vector registers, of so many 32-bit lanes. Both are zero for a GPU.
	Registers, Lanes int

	// RoughFloats may not follow IEEE 754, so no proof may rest on them.
	RoughFloats bool
	// SoftFloats says that each float operation is a long sequence of integer ones.
	SoftFloats bool

	Lacks opt.Features // which its variants do without

	Language ir.Language // of the native code that it takes
}

// A Planner plans the launches of one kernel on one device. It remembers what
// it has planned, so that launches which keep changing stop asking for new
// variants. It is not safe for concurrent use.
type Planner struct {
	kernel *Kernel
	target Target
	// Thorough has even a small launch planned as a large one is, for tests.
	Thorough bool

	values    map[int][]int64 // that each parameter has been specialised on
	knowledge map[string]bool
	facts     map[*base][]opt.Facts
	profiles  map[string]*opt.Profile
	plans     map[planKey]*Plan
}

// NewPlanner returns a planner that has seen no launch. It does not keep k alive.
func NewPlanner(k *Kernel, target Target) *Planner {
	return &Planner{kernel: new(*k), target: target, values: map[int][]int64{}, knowledge: map[string]bool{},
		facts: map[*base][]opt.Facts{}, profiles: map[string]*opt.Profile{}, plans: map[planKey]*Plan{}}
}

// A Plan lists the ways to run launches of one signature. All give the same bits.
type Plan struct {
	Candidates []*Candidate // the likeliest first
	Work       float64      // instructions in all, roughly
	// Class is the same for launches that are alike enough to share a winner.
	Class [sha256.Size]byte
}

// A Candidate is one way to run a launch.
type Candidate struct {
	Key string // is the same for candidates that compile to the same variant

	base *base
	spec opt.Spec
	grid [3]int64
	box  opt.Box

	lacks opt.Features
}

const (
	// A launch of less work is over before a better variant could matter.
	hotWork, hotLaneWork = 1 << 22, 1 << 19 // on a GPU, and on a CPU
	// A launch that is sure of more work polls as each thread starts.
	longLaunch = 1 << 40

	// Rows shorter than this may keep their ends in the box.
	shortRow = 2048
	// On a CPU, rows as short as this are likely to be better so.
	shortLaneRow = 192
	// A grid of one dimension is not cut into rows shorter than this.
	narrowRow = 64

	maxSpecialValues = 3  // that one parameter is specialised on
	maxKnowledge     = 32 // sets of special values and alignments
	maxExactFacts    = 12 // after which sets of facts are reused or merged
	maxFacts         = 48 // after which they are merged even if that keeps more checks
)

// Plan proves what it can about a launch and lists the candidates for it.
func (pl *Planner) Plan(args *Args) (plan *Plan, err error) {
	defer guard(pl.kernel.Name, &err)
	b, err := pl.kernel.baseFor(args)
	if err != nil {
		return nil, err
	}
	if err := pl.checkLimits(b); err != nil {
		return nil, err
	}
	params, grid := args.AppendParams(nil), opt.Box{Hi: args.Grid}
	whole := pl.prove(b, params, grid)
	work := (whole.work + 8) * float64(grid.Cells())
	hot := work >= hotWork || pl.target.Lanes > 0 && work >= hotLaneWork || pl.Thorough
	if rows := b.rows(); hot && rows != nil {
		if size, ok := rows.Grid(params); ok && (size[0] >= narrowRow || pl.Thorough && size[0] >= 4) {
			reshaped := *args
			b, args, grid.Hi, reshaped.Grid = rows, &reshaped, size, size
			whole = pl.prove(b, params, grid)
		}
	}
	if hot && args.Grid[1] > 1 {
		b, whole = pl.speculate(b, params, grid, whole)
	}
	s := &situation{base: b, grid: args.Grid, work: work, long: (whole.sure+8)*float64(grid.Cells()) > longLaunch, known: pl.know(b, args, params, hot), whole: zone{grid, pl.settle(b, whole.facts)}}
	if hot && b.Func.Group == [3]int{} {
		box, inside := pl.interior(b, params, whole, s.whole.facts)
		if pl.target.Lanes > 0 {
			box, s.bytes = inRuns(box, args.Grid), b.bytesOf(args)
		}
		s.interiors = append(s.interiors, zone{box, inside})
		// The ends of short rows are a large and scattered part of the frame, so try them in the box.
		if box.Hi[0]-box.Lo[0] < args.Grid[0] && s.known.Rank > 1 && args.Grid[0] < shortRow {
			box.Lo[0], box.Hi[0] = 0, args.Grid[0]
			s.interiors = append(s.interiors, zone{box, pl.settle(b, pl.prove(b, params, box).facts)})
		}
	}

	// An index that changes at every launch needs a new proof each time, but seldom a new plan.
	var buf [512]byte
	key := s.appendKey(buf[:0])
	if plan = pl.plans[planKey{b, string(key)}]; plan == nil {
		if len(pl.plans) == maxRemembered {
			clear(pl.plans)
		}
		plan = pl.list(s)
		pl.plans[planKey{b, string(key)}] = plan
	}
	return plan, nil
}

func (pl *Planner) prove(b *base, params []uint64, box opt.Box) proof {
	return prove(b, params, box, !pl.target.RoughFloats)
}

// speculate returns b's speculated form and its proof, if that is safe and enough cells
// do the work anyway. Otherwise it returns what it is given.
func (pl *Planner) speculate(b *base, params []uint64, grid opt.Box, given proof) (*base, proof) {
	all := b.speculated()
	if all == nil {
		return b, given
	}
	proved := pl.prove(all, params, grid)
	if proved.mayOverrun || all.Fails(proved.facts) {
		return b, given
	}
	// The steps are irrational, which spreads the samples evenly.
	const samples, leastShare = 16, 0.3
	var work float64
	for i := range samples {
		var cell opt.Box
		for axis, step := range [...]float64{0.8191725, 0.6710436, 0.5497005} {
			_, place := math.Modf(0.5 + float64(i)*step)
			cell.Lo[axis] = int64(place * float64(grid.Hi[axis]))
			cell.Hi[axis] = cell.Lo[axis] + 1
		}
		work += pl.prove(b, params, cell).work / samples
	}
	if work < leastShare*proved.work {
		return b, given
	}
	return all, proved
}

func (pl *Planner) checkLimits(b *base) error {
	if n := b.Func.Group[0] * b.Func.Group[1] * b.Func.Group[2]; n > pl.target.MaxGroupSize {
		return fmt.Errorf("%s has groups of %d lanes, and the device allows %d", pl.kernel.Name, n, pl.target.MaxGroupSize)
	}
	if limit := pl.target.MaxParams - opt.ReservedParams; b.NumParams()-ir.ParamArgs > limit {
		return fmt.Errorf("the arguments of %s need %d words (one for a number, two for a slice), and the device allows %d",
			pl.kernel.Name, b.NumParams()-ir.ParamArgs, limit)
	}
	var shared int64
	for _, m := range b.Func.Mems() {
		if m.Space == ir.SpaceShared {
			shared += (m.Size + m.Align - 1) / m.Align * m.Align
		}
	}
	if shared > int64(pl.target.SharedBytes) {
		return fmt.Errorf("%s has %d bytes of shared memory, and the device allows %d", pl.kernel.Name, shared, pl.target.SharedBytes)
	}
	return nil
}

// know returns what variants may assume of the arguments: strides of one, and for
// a hot launch small values and alignments, until there have been too many kinds.
func (pl *Planner) know(b *base, args *Args, params []uint64, hot bool) opt.Knowledge {
	known := opt.Knowledge{Rank: rankOf(args.Grid), Mems: make([]opt.MemFact, len(args.Mems))}
	for i, m := range args.Mems {
		bytes := m.Len * b.Memories[i].Elem.Size
		known.Mems[i] = opt.MemFact{Align: 1, Huge: bytes/b.sizes[i] > opt.MaxSmallIndex}
		// Even a small launch moves a struct of bytes, such as a colour, in whole words.
		if elem := b.Memories[i].Elem; elem.Align < 4 && elem.Size%4 == 0 && m.Addr%4 == 0 {
			known.Mems[i].Align = 4
		}
	}
	// Without this, neighbouring cells would not be seen to touch neighbouring elements.
	isUnit := func(i int) bool { return b.striding[i] && b.types[i].IsInteger() && params[i] == 1 }
	for i := range b.types {
		if isUnit(i) {
			known.Params = append(known.Params, opt.ParamFact{Param: i, Value: 1})
		}
	}
	if !hot {
		return known
	}
	// A Lane kernel lays out its own work, and is never tallied. Knowing more of a length,
	// or of a number too narrow to be an offset, would only give it more variants.
	grouped := b.Func.Group != [3]int{}
	isIdle := func(i int) bool {
		isLength := i > b.AddressParam(0) && (i-b.AddressParam(0))%2 == 1
		return grouped && !b.striding[i] && (isLength || b.types[i].Size == 1 && !b.shaping[i])
	}
	more := opt.Knowledge{Rank: known.Rank, Params: slices.Clone(known.Params), Mems: slices.Clone(known.Mems)}
	for i, m := range args.Mems {
		more.Mems[i].Align, more.Mems[i].Skew = ir.MaxVectorBytes, int64(m.Addr%ir.MaxVectorBytes)
		if bytes := m.Len * b.Memories[i].Elem.Size; !grouped && b.Memories[i].Written && (bytes <= maxTallyBytes || pl.target.Lanes > 0 && bytes <= maxLaneTallyBytes) {
			more.Mems[i].Capacity = 1 << bits.Len64(uint64(max(bytes, 256)-1))
		}
	}
	for i, t := range b.types {
		if t == nil || !t.IsInteger() || isUnit(i) || isIdle(i) {
			continue
		}
		n := ir.Canonical(t, int64(params[i]))
		seen := slices.Contains(pl.values[i], n)
		if b.shaping[i] && max(n, -n) <= opt.MaxUnrolledTurns && n != math.MinInt64 && (seen || len(pl.values[i]) < maxSpecialValues) {
			if !seen {
				pl.values[i] = append(pl.values[i], n)
			}
			more.Params = append(more.Params, opt.ParamFact{Param: i, Value: n})
		} else if b.indexing[i] && n%2 == 0 {
			more.Params = append(more.Params, opt.ParamFact{Param: i, Value: (n | 16) & -(n | 16), Multiple: true})
		}
	}
	key := string(appendKnowledge(nil, more))
	if !pl.knowledge[key] && len(pl.knowledge) >= maxKnowledge {
		return known
	}
	pl.knowledge[key] = true
	return more
}

// settle returns facts, or a part of them that an earlier launch already uses.
func (pl *Planner) settle(b *base, facts opt.Facts) opt.Facts {
	seen := pl.facts[b]
	if i := slices.IndexFunc(seen, func(f opt.Facts) bool { return slices.Equal(f, facts) }); i >= 0 {
		return seen[i]
	}
	if len(seen) >= maxExactFacts {
		// Merge with the newest set that is close enough. Each merge loses a fact, so merging ends.
		for _, earlier := range slices.Backward(seen) {
			if len(seen) < maxFacts && !b.sameChecks(earlier, facts) {
				continue
			}
			common := slices.Clone(facts)
			for i := range common {
				common[i] &= earlier[i]
			}
			if slices.Equal(common, earlier) {
				return earlier
			}
			facts = common
			break
		}
	}
	pl.facts[b] = append(seen, facts)
	return facts
}

func (b *base) sameChecks(x, y opt.Facts) bool {
	for in, i := range b.order {
		if in.Op == ir.OpCheck && x[i] != y[i] {
			return false
		}
	}
	return true
}

// interior returns the box that is clear of the grid's edges, and what holds there.
func (pl *Planner) interior(b *base, params []uint64, whole proof, facts opt.Facts) (opt.Box, opt.Facts) {
	size, _ := b.Grid(params)
	grid := opt.Box{Hi: size}
	box, inside := grid, whole
	// Settling one clamp can show the next.
	for round := 0; round < 4 && inside.interior != box; round++ {
		box = inside.interior
		inside = pl.prove(b, params, box)
	}
	if slices.Equal(inside.facts, whole.facts) || box.Cells() <= grid.Cells()/2 && !pl.Thorough {
		return grid, facts
	}
	return box, pl.settle(b, inside.facts)
}
