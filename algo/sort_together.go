package algo

import (
	"math/bits"
	"sync/atomic"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/internal/knobs"
)

// A GPU sorts by one byte of the keys after another, lowest first. Each pass counts
// the digits in spans of tiles, scans the spans' counts, and has a group for each tile
// move its elements. So groups that run at the same time store side by side.
const (
	digits       = 256
	sortTileSize = perLane * lanes
	maxSpanBits  = 4 // so that a count of all but a span's last tile fits 16 bits
)

// sharesTiles reports whether a tile of elements and values fits in shared memory.
func sharesTiles[T, V any](j *job) bool {
	return j.together(sizeOf[ranking]() + sortTileSize*(sizeOf[T]()+sizeOf[V]()))
}

// sortTile sorts one tile in one launch.
func sortTile[T, V any, K Real, X shoal.Mem[T], Y shoal.Mem[V]](j *job, x X, values Y, key shoal.Func[func(T) K]) {
	j.withoutCancel(func() {
		j.groups(1, lanes, sortInSharedCall[T, V, K](x, values, key, pass(sizeOf[K]()), knobs.SortBallots(j.info.Backend)))
	})
}

// A passPlan is what the passes of one sort have in common. Its buffers have a row of
// digits for each span, or for each tile.
type passPlan[T any, K Real] struct {
	key          shoal.Func[func(T) K]
	tiles, spans int
	spanBits     uint8
	tallies      *shoal.Buffer[tally]
	starts       *shoal.Buffer[int]    // where a span's elements go
	offsets      *shoal.Buffer[uint16] // and how far past that a tile's do
	found        *shoal.Buffer[survey]
}

// A tally is how many of a span's elements have a digit, and how many a lower one.
type tally struct{ equal, lower uint32 }

func sortTogether[T, V any, K Real, X shoal.Mem[T], Y, Z shoal.Mem[V]](j *job, x X, values Y, spareValues Z, key shoal.Func[func(T) K]) {
	n := lenOf[T](x)
	tiles, spare := max(tilesOf(n, sortTileSize), 1), scratch[T](j, n)
	spanBits := min(bits.Len(uint(tiles/(2*j.info.Units*knobs.SortSpans))), maxSpanBits)
	spans := tilesOf(tiles, 1<<spanBits)
	plan := passPlan[T, K]{key, tiles, spans, uint8(spanBits), scratch[tally](j, digits*spans), scratch[int](j, digits*spans),
		scratch[uint16](j, digits*spans<<spanBits), scratch[survey](j, 1)}
	for p := pass(0); p < pass(sizeOf[K]()); p += 2 {
		sortPass[T, V](j, plan, p, spare, spareValues, x, values)
		// Until the elements are all back, x may lack some.
		j.withoutCancel(func() { sortPass[T, V](j, plan, p+1, x, values, spare, spareValues) })
	}
}

func sortPass[T, V any, K Real, D, S shoal.Mem[T], E, F shoal.Mem[V]](j *job, plan passPlan[T, K], p pass, dst D, dstValues E, src S, srcValues F) {
	j.groups(plan.spans, lanes, countDigitsCall[T, K](plan.tallies, plan.offsets, plan.found, src, plan.key, p, plan.spanBits))
	j.groups(digits, lanes, scanTalliesCall(plan.starts, plan.tallies))
	move := moveByOriginCall[T, V, K, D, E, S, F, *shoal.Buffer[int], *shoal.Buffer[uint16], *shoal.Buffer[survey]]
	if sharesTiles[T, V](j) {
		move = moveThroughSharedCall[T, V, K]
	}
	j.groups(plan.tiles, lanes, move(dst, dstValues, src, srcValues, plan.starts, plan.offsets, plan.found, plan.key, p, plan.spanBits, knobs.SortBallots(j.info.Backend)))
}

// A pass is the byte of the keys that it sorts by. Passes come in pairs, there
// and back, so a key of one byte has a second pass, which only copies.
type pass uint8

// digitOf and needs test nothing about the pass, or each would be compiled apart.
func digitOf[K Real](k K, p pass) uint32 {
	shift := uint32(p) * 8
	if isWide[K]() {
		return uint32(orderOf(k)>>(shift&63)) % digits
	}
	return uint32(orderOf(k)) >> (shift & 31) % digits
}

// A survey is what the first pass learns by comparing neighbours. It lets the
// passes return at once if the keys are in order, or if all have the same digits.
// The host need not know, so it works in a pipeline.
type survey struct {
	varying  [2]uint32 // the bits that differ between keys, low half first
	descents uint32    // not 0 if any key is less than the one before
}

func (s *survey) compare(before, next uint64) {
	s.varying[0] |= uint32(before ^ next)
	s.varying[1] |= uint32((before ^ next) >> 32)
	if next < before {
		s.descents = 1
	}
}

// merge adds another thread's findings.
func (s *survey) merge(other survey) {
	atomic.OrUint32(&s.varying[0], other.varying[0])
	atomic.OrUint32(&s.varying[1], other.varying[1])
	atomic.OrUint32(&s.descents, other.descents)
}

// needs reports whether the pair that a pass belongs to would move anything.
func (s survey) needs(p pass) bool {
	varying := uint64(s.varying[1])<<32 | uint64(s.varying[0])
	return s.descents != 0 && uint16(varying>>(uint32(p)&6*8)) != 0
}

// A census is what a group shares to count a span.
type census struct {
	counts [1 << maxSpanBits / 2][digits]uint32 // of two tiles each
	totals [subgroups]uint32
	found  survey
}

// half returns the place of a tile's count within the word that it shares.
func half(tile int) uint32 { return uint32(tile) & 1 * 16 }

// countDigits goes backwards, as totalTogether does.
//
//shoal:kernel group=lanes
func countDigits[T any, K Real](l shoal.Lane, tallies []tally, offsets []uint16, found []survey, src []T, key func(T) K, p pass, spanBits uint8,
	shared *shoal.Shared[census]) {
	if p > 0 && !found[0].needs(p) {
		return
	}
	c, lane, span, tiles := &shared.V, l.Local.X, l.Size.X/lanes-1-l.Group.X, 1<<min(spanBits, maxSpanBits)
	var own survey
	for tile := range tiles {
		first := (span*tiles + tile) * sortTileSize
		withTile(first, sortTileSize, len(src), func(size int) {
			from, left := first+lane*vector, size-lane*vector
			for k := range perLane / vector {
				if k*lanes*vector < left {
					countRun(&c.counts[tile/2], 1<<half(tile), &own, src, from+k*lanes*vector, left-k*lanes*vector, key, p)
				}
			}
		})
	}
	if p == 0 {
		c.found.merge(own)
	}
	l.Barrier()
	var equal uint32
	for tile := range tiles {
		offsets[(span*tiles+tile)*digits+lane] = uint16(equal)
		equal += uint32(uint16(c.counts[tile/2][lane] >> half(tile)))
	}
	tallies[span*digits+lane] = tally{equal, sumOfEarlierLanes(l, &c.totals, equal)}
	if p == 0 && lane == 0 {
		found[0].merge(c.found)
	}
}

// scanTallies has a group for each digit, and gives each lane a stretch of the spans.
//
//shoal:kernel group=lanes
func scanTallies(l shoal.Lane, starts []int, tallies []tally, totals *shoal.Shared[[2][subgroups]int]) {
	spans := len(tallies) / digits
	each := func(f func(i int)) {
		own := tilesOf(spans, lanes)
		for k := range own {
			if span := l.Local.X*own + k; span < spans {
				f(span*digits + l.Group.X)
			}
		}
	}
	var equal, lower int
	each(func(i int) { equal, lower = equal+int(tallies[i].equal), lower+int(tallies[i].lower) })
	sumOfEarlierLanes(l, &totals.V[0], lower)
	start := sumBefore(&totals.V[0], subgroups) + sumOfEarlierLanes(l, &totals.V[1], equal)
	each(func(i int) { starts[i], start = start, start+int(tallies[i].equal) })
}

// destination returns where a group's first element with the lane's digit goes.
func destination(l shoal.Lane, starts []int, offsets []uint16, spanBits uint8) int {
	return starts[l.Group.X>>(spanBits&31)*digits+l.Local.X] + int(offsets[l.X])
}

// countRun adds one for the digit of each of a vector of elements, or of those that are left.
func countRun[T any, K Real](counts *[digits]uint32, one uint32, found *survey, src []T, from, left int, key func(T) K, p pass) {
	var run [vector]K
	for i := range run {
		if run[i] = run[max(i-1, 0)]; i < left {
			run[i] = key(src[from+i])
		}
	}
	if p == 0 {
		before := orderOf(key(src[max(from-1, 0)]))
		for _, k := range run {
			found.compare(before, orderOf(k))
			before = orderOf(k)
		}
	}
	for i, k := range run {
		if i < left {
			shoal.AtomicAdd(&counts[digitOf(k, p)], one)
		}
	}
}
