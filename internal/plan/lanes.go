package plan

import (
	"math/bits"
	"slices"

	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/opt"
)

// A laneList gathers shapes for a CPU. There a thread is a lane of a vector, and
// one core runs a group, a few vectors at a time, so a group is a block of the
// grid that shares a cache.
type laneList struct {
	*opt.Profile
	target   Target
	grid     [3]int64
	cellWork float64
	shapes   []opt.Shape
}

// maxLanes is the most threads that run together: a mask of them fits a word.
const maxLanes = 64

// groupWork is enough work to hide the cost of starting a group.
const groupWork = 1 << 16

// shape runs so many vectors together, each lane with a column of rows cells, in
// blocks of about width by height threads.
func (l *laneList) shape(vectors, rows, width, height int) opt.Shape {
	fitting := func(n int64) int { return 1 << min(bits.Len64(uint64(n-1)), 20) }
	lanes := max(min(vectors*l.target.Lanes, fitting(l.grid[0]), maxLanes), l.target.Lanes)
	for cells := (opt.Box{Hi: l.grid}).Cells(); lanes > l.target.Lanes && l.cellWork > groupWork && cells < int64(lanes*rows*l.target.Units); {
		lanes /= 2 // or some cores would have nothing to do
	}
	s := opt.Shape{Tile: [3]int{1, rows, 1}, Lanes: lanes}
	// Cells that are slow need small groups, to keep every core busy.
	for width > lanes && float64(width)*l.cellWork > 2*groupWork {
		width /= 2
	}
	s.Threads = [3]int{max(width, lanes), min(height, fitting((l.grid[1]-1)/int64(rows)+1)), 1}
	if l.grid[1] > 1 || l.grid[2] > 1 {
		s.Threads[0] = min(s.Threads[0], max(fitting(l.grid[0]), lanes))
	}
	if width := fitting(l.grid[0]); 2*width <= lanes && l.grid[1] > 1 { // a vector spans several short rows
		s.Threads = [3]int{width, lanes / width, 1}
	}
	return s
}

func (l *laneList) add(vectors, rows, width, height int) {
	s := l.shape(vectors, rows, width, height)
	switch {
	case rows > 1 && (l.Private || l.grid[1] < int64(rows)):
	case vectors*rows > 1 && vectors*rows*l.Weight > 6000:
	case !slices.Contains(l.shapes, s):
		l.shapes = append(l.shapes, s)
	}
}

// maxLaneTallyBytes is the largest target of atomics of which each core may keep a copy.
const maxLaneTallyBytes = 4 << 20

// tallies lists a shape that needs no locks until its end, if the copies cost less than the cells.
func (l *laneList) tallies(known opt.Knowledge) {
	var bytes int64
	for _, i := range l.Tallies {
		bytes += known.Mems[i].Capacity
	}
	// One pack makes a group, and has a replica for each lane if those fit the nearest cache.
	s := opt.Shape{Tile: oneCell, Threads: [3]int{ir.SubgroupSize, 1, 1}, Lanes: ir.SubgroupSize, Room: 8 << 10, Persistent: 4 * l.target.Units}
	if bytes > maxTallyBytes {
		s.Persistent = l.target.Units
	}
	if bytes > 0 && (bytes <= maxTallyBytes || bytes*int64(s.Persistent) < 2*(opt.Box{Hi: l.grid}).Cells()) {
		l.shapes = append(l.shapes, s)
	}
}

// products lists shapes for loops whose loads are shared along both x and y.
func (l *laneList) products() {
	// Half the registers for results leaves the rest for operands.
	results := l.target.Registers / 2 / max(l.Carried, 1)
	for _, rows := range []int{4, 8} {
		// Tall groups copy less, as long as every core gets a few.
		s, height := l.shape(max(results/rows, 1), rows, 1, 1), 512/rows
		for height > 8 && l.grid[0]/int64(s.Lanes)*(l.grid[1]/int64(height*rows))*l.grid[2] < 4*int64(l.target.Units) {
			height /= 2
		}
		if n := len(l.shapes); l.HasPanels() && l.grid[1] >= 4*int64(rows) {
			if l.add(max(results/rows, 1), rows, 1, height); len(l.shapes) > n {
				l.shapes[n].Panels = true
			}
		}
	}
	l.add(results/4, 4, 1, 16)
	l.add(results/2, 2, 1, 32)
	l.add(results/8, 8, 1, 8)
}

// inRuns shrinks a box along x to whole runs, since an edge costs a run however narrow it is.
func inRuns(box opt.Box, grid [3]int64) opt.Box {
	runs := box
	runs.Lo[0] = (box.Lo[0] + opt.RunLength - 1) &^ (opt.RunLength - 1)
	if box.Hi[0] < grid[0] {
		runs.Hi[0] &^= opt.RunLength - 1
	}
	if 2*(runs.Hi[0]-runs.Lo[0]) <= grid[0] {
		return box
	}
	return runs
}

// laneShapes is the cost model for a CPU.
func laneShapes(p *opt.Profile, target Target, known opt.Knowledge, grid [3]int64, cellWork float64) []opt.Shape {
	l := &laneList{Profile: p, target: target, grid: grid, cellWork: cellWork}
	l.tallies(known)
	// A lone thread runs as scalar code, which is quicker than one lane of a vector.
	scalar, few := opt.Shape{Tile: oneCell, Threads: oneCell, Lanes: target.Lanes}, (opt.Box{Hi: grid}).Cells() <= 2*int64(target.Units)
	if few {
		l.shapes = append(l.shapes, scalar)
	}
	// A vector that spans short rows must gather, which light cells cannot make up for.
	if lanes := target.Lanes; known.Rank > 1 && 1 < grid[0] && 2*grid[0] <= int64(lanes) && cellWork < 64 {
		l.shapes = append(l.shapes, opt.Shape{Tile: oneCell, Threads: [3]int{lanes, 64, 1}, Lanes: lanes})
	}
	switch {
	case known.Rank == 1:
	case p.Shared&3 == 3 && p.Product:
		l.products()
		return l.shapes
	case p.Rolled != nil && p.Rolled.Shared&3 == 3 && p.Rolled.Product:
		l.Profile = p.Rolled
		l.products()
		for i := range l.shapes {
			l.shapes[i].Rolled = true
		}
		l.Profile = p
		l.add(2, 4, 1024, 1)
		return l.shapes
	case p.Transposed:
		l.add(1, 16, 16, 16)
		l.add(1, 16, 64, 4)
		l.add(2, 4, 16, 16)
		return l.shapes
	}
	// Several vectors hide each other's latency, until they run out of registers.
	order := []int{4, 2, 1}
	switch {
	case p.Rows && p.Weight < 100:
		order = []int{1, 2} // each lane reads a stream of its own, and a cache follows only so many
	case 4*p.Carried > target.Registers/2 && p.Weight > 8*p.Carried && p.Divergent == 0:
		order = []int{1, 2}
	case p.Carried > 2, p.Widest > 4:
		order = []int{2, 4, 1}
	}
	if known.Rank > 1 && p.Overlaps && p.Divergent == 0 && p.Carried <= 2 && p.Widest <= 4 {
		l.add(1, 4, 1024, 1)
	}
	for _, vectors := range order {
		l.add(vectors, 1, 1024, 1)
	}
	if known.Rank > 1 && (p.Overlaps || p.Shared.Has(1)) {
		l.add(1, 4, 1024, 1)
		l.add(2, 4, 1024, 1)
	}
	// Masks make branches dear, since neighbouring cells seldom agree.
	for _, s := range l.shapes[:min(2, len(l.shapes))] {
		if s.Flat, s.Tables = p.Branchy && p.WithTables == nil, p.WithTables != nil; (s.Flat || s.Tables) && s.Cells() == 1 {
			l.shapes = append(l.shapes, s)
		}
	}
	if p.Divergent != 0 && p.Divides && !few { // vectors gain little there, and lose if most lanes leave early
		l.shapes = append(l.shapes, scalar)
	}
	return l.shapes
}

// cachedBytes is about the most that one core finds in its caches again.
const cachedBytes = 16 << 20

// bytesOf returns the size of a launch's arguments.
func (b *base) bytesOf(args *Args) (bytes int64) {
	for i, m := range args.Mems {
		if m.Alias == i {
			bytes += m.Len * b.Memories[i].Elem.Size
		}
	}
	return bytes
}

// withBypass adds twins of the first shapes, for a launch that does little but move much memory.
func withBypass(shapes []opt.Shape, bytes int64, work float64) []opt.Shape {
	for _, s := range shapes[:min(len(shapes), 2)] {
		if s.Bypass = true; bytes > cachedBytes && work < 16*float64(bytes) && s.Persistent == 0 {
			shapes = append(shapes, s)
		}
	}
	return shapes
}

// plainLanes is plainShape for a CPU.
func plainLanes(group [3]int, target Target, grid [3]int64, cellWork float64) opt.Shape {
	if group != [3]int{} {
		// Fewer vectors are better than ones that span rows.
		lanes := 4 * target.Lanes
		for lanes > target.Lanes && group[0]%lanes != 0 {
			lanes /= 2
		}
		return opt.Shape{Tile: oneCell, Threads: group, Lanes: lanes}
	}
	// Only two sizes of group, so that launches share variants.
	if grid[1] == 1 && grid[2] == 1 {
		s := opt.Shape{Tile: oneCell, Threads: [3]int{256, 1, 1}, Lanes: 16}
		if cellWork > groupWork/64 {
			s.Threads[0] = s.Lanes
		}
		return s
	}
	l := &laneList{target: target, grid: grid}
	return l.shape(1, 1, 1, 1)
}
