package opt

import (
	"cmp"
	"fmt"
	"math"

	"github.com/shoal/shoal/internal/ir"
)

// A Shape says how cells are laid on hardware threads.
type Shape struct {
	Tile    [3]int // cells of a thread
	Threads [3]int // threads of a group

	// Lanes, if not zero, is how many threads a CPU runs together in its vectors.
	Lanes int
	// Spread sets a thread's cells a subgroup apart along x, which suits
	// contiguous accesses that are not aligned for vectors.
	Spread bool
	// Chunk, if not zero, is how many turns of a loop have their loads staged
	// through shared memory at a time.
	Chunk int
	// Prefetch stages even loads that neither share nor stride, to have many in flight.
	Prefetch bool
	// Persistent, if not zero, is how many groups share all the work, each with
	// its own copy of the small memories that atomics update.
	Persistent int
	// Flat turns even long branches into selects.
	Flat bool
	// Tables is Flat, and then looks up what is computed from few possible inputs.
	Tables bool
	// Peel starts loops with single turns, until their loads can be vectors.
	Peel bool
	// Scratch keeps the arrays that a cell indexes by data in shared memory.
	Scratch bool
	// Rolled keeps the loops of products, however short, for Chunk or Panels to work on.
	Rolled bool
	// Compact unrolls only the loops that keep arrays out of registers.
	Compact bool
	// Room, if not zero, is the shared memory that it may use, in place of MaxSharedBytes.
	Room int64
	// Panels has the first row of a CPU's group copy, side by side, what all its
	// rows will load in a loop.
	Panels bool
	// Bypass has a CPU store results past its caches.
	Bypass bool
	// Resident is as in ir.Func.
	Resident int
}

func (s Shape) String() string {
	text := fmt.Sprintf("tile %dx%dx%d, group %dx%dx%d", s.Tile[0], s.Tile[1], s.Tile[2], s.Threads[0], s.Threads[1], s.Threads[2])
	if s.Lanes > 0 {
		text += fmt.Sprintf(", %d lanes", s.Lanes)
	}
	if s.Rolled {
		text += ", rolled"
	}
	if s.Spread {
		text += ", spread"
	}
	if s.Flat {
		text += ", flat"
	}
	if s.Tables {
		text += ", tables"
	}
	if s.Peel {
		text += ", peeled"
	}
	if s.Scratch {
		text += ", arrays in shared memory"
	}
	if s.Chunk > 0 {
		text += fmt.Sprintf(", staged by %d", s.Chunk)
	}
	if s.Panels {
		text += ", panels"
	}
	if s.Bypass {
		text += ", past the caches"
	}
	if s.Prefetch {
		text += ", prefetched"
	}
	if s.Persistent > 0 {
		text += fmt.Sprintf(", %d persistent groups", s.Persistent)
	}
	if s.Resident > 0 {
		text += fmt.Sprintf(", %d resident", s.Resident)
	}
	return text
}

// GroupSize returns the threads of a group.
func (s Shape) GroupSize() int { return s.Threads[0] * s.Threads[1] * s.Threads[2] }

func (s Shape) sharedLimit() int64 { return cmp.Or(s.Room, MaxSharedBytes) }

// RunLength is the cells in a row that a CPU prefers to keep together.
const RunLength = 16

// run returns how many threads in a row have neighbouring cells of the frame.
func (s Shape) run() int64 {
	if s.Lanes == 0 {
		return 1
	}
	return min(RunLength, int64(s.GroupSize()))
}

// Cells returns the cells of a thread.
func (s Shape) Cells() int { return s.Tile[0] * s.Tile[1] * s.Tile[2] }

// A Box is the cells from Lo up to Hi.
type Box struct{ Lo, Hi [3]int64 }

// Cells returns the number of cells in the box.
func (b Box) Cells() int64 { return (b.Hi[0] - b.Lo[0]) * (b.Hi[1] - b.Lo[1]) * (b.Hi[2] - b.Lo[2]) }

// Fit returns the part of a box that whole tiles cover. Tiles start at
// multiples of their size, plus the residue along x.
func (s Shape) Fit(box Box, residue int) Box {
	for axis, n := range s.Tile {
		tile, start := int64(n), int64(0)
		unit := tile
		if axis == 0 {
			start = int64(residue)
			if s.Spread {
				unit *= ir.SubgroupSize
			}
		}
		box.Lo[axis] = start + ceilDiv(max(box.Lo[axis]-start, 0), tile)*tile
		box.Hi[axis] = box.Lo[axis] + (box.Hi[axis]-box.Lo[axis])/unit*unit
		if box.Hi[axis] <= box.Lo[axis] {
			return Box{}
		}
	}
	return box
}

func ceilDiv(n, d int64) int64 { return (n + d - 1) / d }

// The parameters of a geometry, after the program's. A launch has the frame's
// groups first, one cell to a thread, and then the box's.
const (
	boxOrigin   = 0 // three, less the residue
	boxThreads  = 3 // three: the threads that have cells along each axis
	boxGroups   = 6 // two: the groups along x and y
	boxTotal    = 8 // groups in the box
	frameGroups = 9
	firstSlab   = 10
)

// The frame is cut into two slabs for each axis, with these parameters each.
const (
	slabOrigin = 0 // three
	slabWidth  = 3
	slabHeight = 4
	slabRuns   = 5
	slabGroup  = 6 // its first
	slabParams = 7
)

// ReservedParams is the most parameters that a variant has besides the arguments'.
const ReservedParams = ir.ParamArgs + firstSlab + 6*slabParams + maxPrelude

func (s *Spec) geometryParams() int {
	if s.Frame == nil {
		return firstSlab
	}
	return firstSlab + 2*s.Rank*slabParams
}

// hugeRow is the groups along hardware's x in a Huge launch.
const hugeRow = 1 << 30

// Geometry appends the parameters that place a grid whose box is a result of
// Fit, and returns the hardware's grid.
func (s *Spec) Geometry(params []uint64, grid [3]int64, box Box) ([]uint64, [2]uint32) {
	g := make([]int64, s.geometryParams())
	g[boxTotal] = 1
	for axis := range 3 {
		g[boxOrigin+axis] = box.Lo[axis]
		g[boxThreads+axis] = (box.Hi[axis] - box.Lo[axis]) / int64(s.Shape.Tile[axis])
		groups := ceilDiv(g[boxThreads+axis], int64(s.Shape.Threads[axis]))
		g[boxTotal] *= groups
		if axis < 2 {
			g[boxGroups+axis] = groups
		}
	}
	g[boxOrigin] = max(g[boxOrigin]-int64(s.Residue), 0)

	rest := Box{Hi: grid}
	for axis, slab := s.Rank-1, g[firstSlab:]; s.Frame != nil && axis >= 0; axis-- {
		below, above := rest, rest
		below.Hi[axis], above.Lo[axis] = box.Lo[axis], box.Hi[axis]
		rest.Lo[axis], rest.Hi[axis] = box.Lo[axis], box.Hi[axis]
		for _, part := range []Box{below, above} {
			copy(slab[slabOrigin:], part.Lo[:])
			slab[slabWidth], slab[slabHeight] = part.Hi[0]-part.Lo[0], part.Hi[1]-part.Lo[1]
			run := s.Shape.run()
			slab[slabRuns], slab[slabGroup] = ceilDiv(slab[slabWidth], run)*slab[slabHeight]*(part.Hi[2]-part.Lo[2]), g[frameGroups]
			g[frameGroups] += ceilDiv(slab[slabRuns]*run, int64(s.Shape.GroupSize()))
			slab = slab[slabParams:]
		}
	}
	for _, n := range g {
		params = append(params, uint64(n))
	}
	groups := g[boxTotal]
	if s.Shape.Persistent > 0 {
		groups = min(groups, int64(s.Shape.Persistent))
	}
	groups += g[frameGroups]
	if s.Huge {
		rows := ceilDiv(groups, hugeRow)
		return params, [2]uint32{uint32(min(groups, hugeRow)), uint32(rows)}
	}
	return params, [2]uint32{uint32(groups), 1}
}

// IsHuge reports whether a launch needs 64-bit coordinates.
func (s Shape) IsHuge(grid [3]int64, box Box) bool {
	const limit = math.MaxInt32 / 2
	groups := int64(1)
	for axis, n := range grid {
		groups *= ceilDiv(n, int64(s.Tile[axis]*s.Threads[axis]))
	}
	return max(grid[0], grid[1], grid[2]) > math.MaxInt32-1<<20 || groups > limit || (Box{Hi: grid}).Cells()-box.Cells() > limit
}
