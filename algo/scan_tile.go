package algo

import "github.com/shoal/shoal"

// A scan's tile is blocks of runs of elements. The total of each is its parts
// combined in order, and the carry into each is the carry into the one before it,
// combined with that one's total. Both kinds of kernel keep to this, so their
// floats agree. Nothing is padded, so an operation needs no identity.
const (
	runSize     = vector
	blockRuns   = 32
	scanBlocks  = 32
	blockSize   = blockRuns * runSize
	scanTile    = scanBlocks * blockSize
	runsPerLane = scanTile / runSize / lanes
)

type scanKind bool

const inclusive, exclusive scanKind = true, false

// A start is a value to put before a total, if there is one.
type start[T any] struct {
	value T
	given bool
}

// A stretch is size elements of src, of which there is at least one.
type stretch[T any] struct {
	src         []T
	first, size int
	op          func(T, T) T
}

// withStretch calls f with up to size elements of src, if there are any. The copy
// of f for a whole stretch knows its size, and needs no guards.
func withStretch[T any](src []T, first, size int, op func(T, T) T, f func(stretch[T])) {
	if first+size <= len(src) {
		f(stretch[T]{src, first, size, op})
	} else if first < len(src) {
		f(stretch[T]{src, first, len(src) - first, op})
	}
}

// total combines those of n parts, each of a size, that start within the stretch.
// The first starts at a place that does.
func (s stretch[T]) total(place, n, size int, part func(int) T) T {
	total := part(0)
	for i := 1; i < n; i++ {
		if place+i*size < s.size {
			total = s.op(total, part(i))
		}
	}
	return total
}

// load returns the run at a place, and its total.
func (s stretch[T]) load(place int) (run [runSize]T, total T) {
	for i := range run {
		if place+i < s.size {
			run[i] = s.src[s.first+place+i]
		}
	}
	return run, s.total(place, runSize, 1, func(i int) T { return run[i] })
}

// store scans the run at a place into dst.
func (s stretch[T]) store(dst []T, place int, run [runSize]T, carry T, kind scanKind) {
	for i, v := range run {
		if place+i < s.size {
			out := carry
			if carry = s.op(carry, v); kind == inclusive {
				out = carry
			}
			dst[s.first+place+i] = out
		}
	}
}

// tileTotals is what a group shares.
type tileTotals[T any] struct {
	runs   [scanBlocks][blockRuns + 1]T // the spare column puts blocks in different banks
	blocks [scanBlocks]T
}

// gather totals a tile's runs and blocks, and returns the lane's own runs.
// Neighbouring lanes have neighbouring runs, so their accesses leave no gaps.
func (s stretch[T]) gather(l shoal.Lane, shared *tileTotals[T]) (own [runsPerLane][runSize]T) {
	lane := l.Local.X
	for k := range own {
		if place := (k*lanes + lane) * runSize; place < s.size {
			own[k], *shared.run(k, lane) = s.load(place)
		}
	}
	if l.Barrier(); lane < scanBlocks && lane*blockSize < s.size {
		shared.blocks[lane] = s.total(lane*blockSize, blockRuns, runSize, func(i int) T { return shared.runs[lane][i] })
	}
	l.Barrier()
	return own
}

// run returns the place for a lane's k'th run.
func (t *tileTotals[T]) run(k, lane int) *T {
	return &t.runs[k*(lanes/blockRuns)+lane/blockRuns][lane%blockRuns]
}

func (from start[T]) before(total T, op func(T, T) T) T {
	if from.given {
		return op(from.value, total)
	}
	return total
}

func carryInto[T any](tile int, carries []T, initial T) T {
	if len(carries) > 0 {
		return carries[tile]
	}
	return initial
}

// totalTogether goes from the last tile to the first. What wrote src has probably
// left its end in the cache, and the scan that follows finds its start there.
//
//shoal:kernel group=lanes
func totalTogether[T any](l shoal.Lane, dst, src []T, from start[T], op func(T, T) T, shared *shoal.Shared[tileTotals[T]]) {
	tile, total := len(dst)-1-l.Group.X, from.value
	withStretch(src, tile*scanTile, scanTile, op, func(s stretch[T]) {
		if s.gather(l, &shared.V); l.Local.X == 0 {
			total = from.before(s.total(0, scanBlocks, blockSize, func(i int) T { return shared.V.blocks[i] }), op)
		}
	})
	if l.Local.X == 0 {
		dst[tile] = total
	}
}

//shoal:kernel group=lanes
func scanTogether[T any](l shoal.Lane, dst, src, carries []T, initial T, op func(T, T) T, kind scanKind, shared *shoal.Shared[tileTotals[T]]) {
	withStretch(src, l.Group.X*scanTile, scanTile, op, func(s stretch[T]) {
		lane, carry := l.Local.X, carryInto(l.Group.X, carries, initial)
		own := s.gather(l, &shared.V)
		if lane < scanBlocks && lane*blockSize < s.size {
			for i := range scanBlocks - 1 {
				if total := shared.V.blocks[i]; i < lane {
					carry = op(carry, total)
				}
			}
			runs := &shared.V.runs[lane]
			for i := range blockRuns {
				if lane*blockSize+i*runSize < s.size {
					runs[i], carry = carry, op(carry, runs[i])
				}
			}
		}
		l.Barrier()
		for k, run := range own {
			s.store(dst, (k*lanes+lane)*runSize, run, *shared.V.run(k, lane), kind)
		}
	})
}

// walk totals a tile in one thread, and scans it into dst if that is not empty.
func walk[T any](dst, src []T, tile int, carry T, op func(T, T) T, kind scanKind) (total T) {
	for block := range scanBlocks {
		withStretch(src, tile*scanTile+block*blockSize, blockSize, op, func(s stretch[T]) {
			within := carry
			blockTotal := s.total(0, blockRuns, runSize, func(i int) T {
				run, runTotal := s.load(i * runSize)
				if len(dst) > 0 {
					s.store(dst, i*runSize, run, within, kind)
					within = op(within, runTotal)
				}
				return runTotal
			})
			if len(dst) > 0 {
				carry = op(carry, blockTotal)
			} else {
				total = start[T]{total, block > 0}.before(blockTotal, op)
			}
		})
	}
	return total
}

//shoal:kernel group=1
func totalAlone[T any](l shoal.Lane, dst, src []T, from start[T], op func(T, T) T) {
	total := from.value
	if len(src) > 0 {
		total = from.before(walk(nil, src, l.Group.X, total, op, exclusive), op)
	}
	dst[l.Group.X] = total
}

//shoal:kernel group=1
func scanAlone[T any](l shoal.Lane, dst, src, carries []T, initial T, op func(T, T) T, kind scanKind) {
	walk(dst, src, l.Group.X, carryInto(l.Group.X, carries, initial), op, kind)
}
