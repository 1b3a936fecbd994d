package plan

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/shoal/shoal/internal/opt"
)

// A situation is all that the candidates for a launch depend on.
type situation struct {
	base  *base
	grid  [3]int64
	work  float64
	long  bool  // as longLaunch says
	bytes int64 // of the arguments, on a CPU
	known opt.Knowledge
	whole zone

	// For a hot launch of a Thread kernel: the box that is clear of the edges, and
	// perhaps that box with whole rows.
	interiors []zone
}

// A zone is some cells, and what holds for them.
type zone struct {
	box   opt.Box
	facts opt.Facts
}

type planKey struct {
	base      *base
	situation string
}

func appendNumbers(key []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		key = binary.AppendVarint(key, n)
	}
	return key
}

func appendKnowledge(key []byte, known opt.Knowledge) []byte {
	bit := func(b bool) int64 { return int64(verdict(b, false)) }
	key = appendNumbers(key, int64(known.Rank), int64(len(known.Params)))
	for _, p := range known.Params {
		key = appendNumbers(key, int64(p.Param), p.Value, bit(p.Multiple))
	}
	for _, m := range known.Mems {
		key = appendNumbers(key, m.Align, m.Skew, bit(m.Huge), m.Capacity)
	}
	return key
}

func (s *situation) appendKey(key []byte) []byte {
	key = appendKnowledge(appendNumbers(key, int64(math.Float64bits(s.work)), s.bytes, int64(verdict(s.long, false))), s.known)
	for _, z := range append([]zone{s.whole}, s.interiors...) {
		key = appendNumbers(appendNumbers(key, z.box.Lo[:]...), z.box.Hi[:]...)
		for _, fact := range z.facts {
			key = binary.AppendUvarint(key, uint64(fact))
		}
	}
	return key
}

// list makes the plan for a situation.
func (pl *Planner) list(s *situation) *Plan {
	plan, b, onCPU := &Plan{Work: s.work}, s.base, pl.target.Lanes > 0
	cellWork := s.work / float64(s.whole.box.Cells())
	// Copies of such code would save loads that cost nothing beside it, and be slow to compile.
	compact := pl.target.SoftFloats && opt.IsMostlySoftFloats(b.Func)
	add := func(shape opt.Shape, z zone, residue int) {
		shape.Compact = compact
		c := pl.candidate(s, shape, z, residue)
		if c != nil && !slices.ContainsFunc(plan.Candidates, func(other *Candidate) bool { return other.Key == c.Key }) {
			plan.Candidates = append(plan.Candidates, c)
		}
	}
	for i, z := range s.interiors {
		profile, before := pl.profile(b, s.known, z.facts), len(plan.Candidates)
		var shapes []opt.Shape
		if onCPU {
			shapes = withBypass(laneShapes(profile, pl.target, s.known, s.grid, cellWork), s.bytes, s.work)
		} else {
			shapes = shapesFor(profile, pl.target, s.known, s.grid)
		}
		for _, shape := range shapes {
			switch {
			case compact && (shape.Cells() > 1 || shape.Persistent == 0):
			case i == 0, shape.Cells() <= 4 && len(plan.Candidates) < maxCandidates+4:
				add(shape, z, profile.Residue)
			}
		}
		if i > 0 && onCPU && s.grid[0] <= shortLaneRow {
			plan.Candidates = slices.Concat(plan.Candidates[before:], plan.Candidates[:before])
		}
	}
	switch {
	case !onCPU:
		add(plainShape(b.Func.Group, s.grid), s.whole, 0)
	// On a CPU, even one launch of a product without tiles is too dear to try.
	case pl.Thorough || len(plan.Candidates) == 0 || plan.Candidates[0].spec.Shape.Cells() == 1:
		add(plainLanes(b.Func.Group, pl.target, s.grid, cellWork), s.whole, 0)
	}

	class := fmt.Appendf(nil, "%s %x %v %s", pl.target.Name, b.hash(), s.known, s.whole.facts)
	for _, c := range plan.Candidates {
		class = fmt.Append(class, c.spec.Shape, c.spec.Frame == nil)
	}
	for _, n := range s.grid {
		class = append(class, byte(bits.Len64(uint64(n))))
	}
	plan.Class = sha256.Sum256(fmt.Append(class, math.Ilogb(s.work)/2))
	return plan
}

// candidate lays a shape on a zone, or returns nil if it does not fit.
func (pl *Planner) candidate(s *situation, shape opt.Shape, z zone, residue int) *Candidate {
	c := &Candidate{base: s.base, grid: s.grid, lacks: pl.target.Lacks,
		spec: opt.Spec{Knowledge: s.known, Shape: shape, Interior: z.facts, Loose: s.base.loose, Polls: s.long}}
	if shape.Tile[0] > 1 && !shape.Spread {
		c.spec.Residue = residue % shape.Tile[0]
	}
	if c.box = shape.Fit(z.box, c.spec.Residue); c.box != s.whole.box {
		c.spec.Frame = s.whole.facts
	}
	c.spec.Huge = shape.IsHuge(s.grid, c.box)
	c.Key = fmt.Sprintf("%p %v %#v %v %s %s", s.base, s.known, shape, []any{c.spec.Residue, c.spec.Huge, c.spec.Polls}, z.facts, c.spec.Frame)
	fits := (shape.GroupSize() <= pl.target.MaxGroupSize || shape.Lanes > 0) && (!c.spec.Huge || shape.Chunk == 0 && shape.Persistent == 0)
	if !fits || c.box.Cells() <= s.whole.box.Cells()/2 && !pl.Thorough {
		return nil
	}
	return c
}

func (pl *Planner) profile(b *base, known opt.Knowledge, facts opt.Facts) *opt.Profile {
	key := fmt.Sprintf("%p %v %s", b, known, facts)
	if pl.profiles[key] == nil {
		pl.profiles[key] = opt.ProfileOf(b.Program, known, facts)
	}
	return pl.profiles[key]
}
