package plan

import (
	"math/bits"
	"slices"

	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/opt"
)

const (
	maxTallyBytes = 32 << 10
	maxCandidates = 11
)

var oneCell = [3]int{1, 1, 1}

// plainShape gives each cell a thread.
func plainShape(group [3]int, grid [3]int64) opt.Shape {
	if group != [3]int{} {
		return opt.Shape{Tile: oneCell, Threads: group}
	}
	return opt.Shape{Tile: oneCell, Threads: threadsFor(grid, oneCell, 32, 256)}
}

// threadsFor shapes a group of total threads, width of them along x if the grid allows.
func threadsFor(grid [3]int64, tile [3]int, width, total int) [3]int {
	var room [3]int
	for axis, n := range grid {
		room[axis] = 1 << min(bits.Len64(uint64((n-1)/int64(tile[axis]))), 10)
	}
	threads := [3]int{min(width, room[0]), 1, 1}
	for _, axis := range []int{1, 2, 0} {
		threads[axis] *= min(room[axis]/threads[axis], total/(threads[0]*threads[1]*threads[2]))
	}
	if grid[1] == 1 && grid[2] == 1 {
		threads[0] = total // so that lengths share a variant
	}
	threads[0] *= total / (threads[0] * threads[1] * threads[2])
	return threads
}

// A shapeList gathers the shapes that are worth timing.
type shapeList struct {
	*opt.Profile
	grid   [3]int64
	units  int64
	room   int64 // in shared memory
	shapes []opt.Shape
}

// shapesFor is the cost model. It lists shapes by the traffic that they save,
// and puts last those that leave the device short of threads.
func shapesFor(p *opt.Profile, target Target, known opt.Knowledge, grid [3]int64) []opt.Shape {
	l := &shapeList{Profile: p, grid: grid, units: int64(target.Units), room: min(opt.MaxSharedBytes, int64(target.SharedBytes))}
	l.tallies(target, known)
	l.products()
	l.shortProducts()
	l.rows(target)
	l.scratch()
	switch vector := max(p.Vector, 1); {
	case p.Divergent != 0 && p.Shared == 0:
		l.add(1, 1, 16, 128)
		l.add(1, 1, 8, 32)
		l.add(1, 1, 32, 1024)
	case p.Transposed:
		if p.Aligned && !p.Skewed {
			l.add(4, 4, 4, 128)
			l.add(4, 4, 8, 256)
		}
		l.add(1, 4, 32, 256)
		l.add(1, 8, 32, 256)
		l.add(1, 16, 64, 256)
		l.add(4, 4, 16, 256)
		l.add(1, 1, 8, 256)
	case p.Overlaps && known.Rank > 1:
		if p.Aligned && p.Weight <= 60 {
			l.add(vector, 2, 32, 128)
		}
		if p.Aligned || p.Weight > 60 {
			l.add(vector, 4, 32, 128)
			l.add(vector, 2, 32, 128)
			l.add(vector/2, 8, 32, 128)
			l.add(vector, 1, 64, 256)
		}
		l.add(1, 4, 64, 256)
		l.add(1, 8, 32, 128)
		l.add(2, 4, 32, 128)
	case p.Shared != 0:
		l.sharing()
	}
	if p.Shared.Has(0) && p.Shared.Has(1) && !p.Product && known.Rank > 1 {
		l.add(1, 1, 32, 1024) // whose cells share their loads through the cache
	}
	l.streams()
	if p.Gathers { // as from a picture that is turned, where a squarer subgroup reads closer together
		l.add(1, 1, 8, 128)
		l.add(1, 4, 8, 128)
	}
	l.add(1, 1, 128, 128)
	if p.WithTables != nil {
		tabled := shapesFor(p.WithTables, target, known, grid)
		tabled = slices.DeleteFunc(tabled, func(s opt.Shape) bool { return s.Chunk > 0 || s.Scratch || s.Flat })
		for _, s := range slices.Backward(tabled[:min(len(tabled), 4)]) {
			s.Tables = true
			l.shapes = slices.Insert(l.shapes, 0, s)
		}
	} else if p.Branchy {
		l.twins(func(s *opt.Shape) { s.Flat = true })
	}
	if p.Ragged { // which loses much on short rows that start anywhere, so it is not the first guess
		l.twins(func(s *opt.Shape) { s.Peel = true })
	}

	fills := func(s opt.Shape) bool {
		return s.Cells() == 1 || (opt.Box{Hi: grid}).Cells()/int64(s.Cells()) >= int64(target.Units)*192
	}
	slices.SortStableFunc(l.shapes, func(a, b opt.Shape) int {
		switch {
		case fills(a) == fills(b):
			return 0
		case fills(a):
			return -1
		}
		return 1
	})
	return l.shapes[:min(len(l.shapes), maxCandidates)]
}

func (l *shapeList) shape(x, y, width, total int) opt.Shape {
	tile := [3]int{max(x, 1), y, 1}
	// A few large groups would leave multiprocessors with none.
	for total > ir.SubgroupSize && (opt.Box{Hi: l.grid}).Cells()/int64(tile[0]*y*total) < l.units*3/4 {
		total /= 2
	}
	width = min(width, total)
	return opt.Shape{Tile: tile, Threads: threadsFor(l.grid, tile, width, total)}
}

func (l *shapeList) add(x, y, width, total int) { l.offer(l.shape(x, y, width, total)) }

// offer keeps a shape if its code and its registers stay within reason.
func (l *shapeList) offer(s opt.Shape) {
	cells := s.Cells()
	if s.Chunk > 0 || s.Persistent > 0 {
		s.Room = l.room
	}
	switch {
	case cells > 1 && (l.Private || cells*l.Weight > 6000 || cells*l.Carried > 64):
	case s.Tile[1] > 1 && l.grid[1] == 1:
	case s.Tile[1] > 1 && l.Divergent&3 == 2: // its rows would run one after another, and share nothing
	case s.Spread && s.Threads[0] < ir.SubgroupSize:
	case s.Chunk > 0 && !l.Stages(s):
	case !slices.Contains(l.shapes, s):
		l.shapes = append(l.shapes, s)
	}
}

// tallies lists shapes that keep small targets of atomics in shared memory.
func (l *shapeList) tallies(target Target, known opt.Knowledge) {
	var bytes int64
	for _, i := range l.Tallies {
		bytes += known.Mems[i].Capacity
	}
	if bytes == 0 || bytes > l.room {
		return
	}
	for _, cells := range []int{l.Vector, 1} {
		for _, threads := range []int{1024, 512} {
			s := l.shape(cells, 1, threads, threads)
			s.Persistent = target.Units * 2048 / threads
			l.offer(s)
		}
	}
}

// products lists shapes for loops whose loads are shared along both x and y.
func (l *shapeList) products() {
	for _, s := range productShapes {
		if s.Threads = productThreads; l.Product {
			l.offer(s)
		}
	}
}

// shortProducts lists the same for loops that other shapes unroll whole.
func (l *shapeList) shortProducts() {
	if l.Rolled == nil || !l.Rolled.Product {
		return
	}
	rolled := &shapeList{Profile: l.Rolled, grid: l.grid, room: l.room}
	for _, s := range productShapes {
		if s.Threads, s.Rolled = productThreads, true; s.Chunk > 0 && s.Resident == 0 {
			s.Chunk = max(min(s.Chunk, int(l.Turns)), opt.MinProductTurns)
			rolled.offer(s)
		}
	}
	l.shapes = append(l.shapes, rolled.shapes...)
	l.add(4, 4, 16, 256)
}

var productThreads = [3]int{16, 16, 1}

var productShapes = []opt.Shape{
	{Tile: [3]int{8, 8, 1}, Chunk: 16, Resident: 2},
	{Tile: [3]int{8, 8, 1}, Chunk: 8, Resident: 2},
	{Tile: [3]int{8, 8, 1}, Chunk: 16},
	{Tile: [3]int{4, 8, 1}, Chunk: 16},
	{Tile: [3]int{4, 4, 1}, Chunk: 16},
	{Tile: [3]int{2, 2, 1}, Chunk: 16},
	{Tile: [3]int{4, 4, 1}},
}

// rows lists shapes for loops in which each cell walks a row or a column of its own.
func (l *shapeList) rows(target Target) {
	shapes := []opt.Shape{{Threads: [3]int{128, 1, 1}, Chunk: 32}, {Threads: [3]int{64, 1, 1}, Chunk: 64},
		{Threads: [3]int{32, 1, 1}, Chunk: 128}, {Threads: [3]int{64, 1, 1}, Chunk: 16}}
	// With few cells, only long chunks keep enough loads in flight.
	few := (opt.Box{Hi: l.grid}).Cells() < int64(target.Units)*256
	if few {
		slices.Reverse(shapes[:3])
	}
	for _, s := range shapes {
		s.Tile, s.Prefetch = oneCell, few && l.Columns
		if (l.Rows || s.Prefetch) && !l.Product {
			l.offer(s)
		}
	}
}

// sharing lists shapes for cells that make many of the same loads.
func (l *shapeList) sharing() {
	if l.Overlaps { // a window slides, and neighbours' turns share vectors
		l.add(l.Vector, 1, 32, 128)
	}
	for _, n := range []int{2, 4, 8, 1} {
		s := l.shape(n, 1, 32, 128)
		if !l.Shared.Has(0) {
			l.add(l.Vector, n, 32, 128)
			s = l.shape(1, n, 32, 128)
		}
		// Light loops wait on their loads, which come sooner from shared memory.
		if staged := s; l.Broadcast && !l.Rows && !l.Product && l.Weight < 100 {
			staged.Chunk = 128
			l.offer(staged)
		}
		l.offer(s)
	}
}

// scratch lists shapes for cells that index small arrays by data.
func (l *shapeList) scratch() {
	for _, threads := range []int{256, 128, 64} {
		if s := l.shape(1, 1, 32, threads); l.ScratchBytes > 0 && l.ScratchBytes*int64(threads) <= l.room*2/3 {
			s.Scratch = true
			l.offer(s)
		}
	}
}

// twins puts a changed copy after each of the first shapes.
func (l *shapeList) twins(change func(*opt.Shape)) {
	for i := min(len(l.shapes), 3) - 1; i >= 0; i-- {
		if s := l.shapes[i]; s.Chunk == 0 && s.Persistent == 0 {
			change(&s)
			l.shapes = slices.Insert(l.shapes, i+1, s)
		}
	}
}

// streams lists shapes that only make accesses wider, or keep more in flight.
func (l *shapeList) streams() {
	if l.Divergent != 0 || l.Weight > 200 {
		l.add(1, 1, 32, 128)
	}
	if l.Aligned && l.Vector > 1 {
		// Stores of more than two vectors a thread leave gaps in what a subgroup writes at once.
		l.add(min(l.Vector, 1<<(bits.Len(uint(2*ir.MaxVectorBytes/l.Widest))-1)), 1, 128, 256)
		l.add(l.Vector, 1, 128, 256)
		l.add(l.Vector/2, 1, 128, 256)
	}
	for _, cells := range []int{max(4, min(l.Vector, 8)), 2} {
		s := l.shape(cells, 1, 64, 256)
		s.Spread = true
		l.offer(s)
	}
}
