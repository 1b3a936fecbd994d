package algo

import (
	"sync/atomic"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/internal/knobs"
)

// A GPU sorts by one byte of the keys after another, lowest first. Each pass cuts
// the elements into spans, counts each span's digits, scans the counts, and has
// each span move its elements to the places that this gives it.
const (
	digits       = 256
	sortTileSize = perLane * lanes
	maxSpan      = 1 << 30 // so that its counts fit 32 bits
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

// A passPlan is what the passes of one sort have in common.
type passPlan[T any, K Real] struct {
	key         shoal.Func[func(T) K]
	span, spans int
	starts      *shoal.Buffer[int]
	found       *shoal.Buffer[survey]
}

func sortTogether[T, V any, K Real, X shoal.Mem[T], Y, Z shoal.Mem[V]](j *job, x X, values Y, spareValues Z, key shoal.Func[func(T) K]) {
	n := lenOf[T](x)
	span := min(max(tilesOf(tilesOf(n, sortTileSize), j.info.Units*knobs.SortSpans), 1)*sortTileSize, maxSpan)
	spans, spare := tilesOf(n, span), scratch[T](j, n)
	plan := passPlan[T, K]{key, span, spans, scratch[int](j, digits*spans), scratch[survey](j, 1)}
	for p := pass(0); p < pass(sizeOf[K]()); p += 2 {
		sortPass[T, V](j, plan, p, spare, spareValues, x, values)
		// Until the elements are all back, x may lack some.
		j.withoutCancel(func() { sortPass[T, V](j, plan, p+1, x, values, spare, spareValues) })
	}
}

func sortPass[T, V any, K Real, D, S shoal.Mem[T], E, F shoal.Mem[V]](j *job, plan passPlan[T, K], p pass, dst D, dstValues E, src S, srcValues F) {
	j.groups(plan.spans, lanes, countDigitsCall[T, K](plan.starts, plan.found, src, plan.key, p, plan.span))
	scan(j, plan.starts, plan.starts, 0, addFunc[int](), exclusive)
	move := moveByOriginCall[T, V, K, D, E, S, F, *shoal.Buffer[int], *shoal.Buffer[survey]]
	if sharesTiles[T, V](j) {
		move = moveThroughSharedCall[T, V, K]
	}
	j.groups(plan.spans, lanes, move(dst, dstValues, src, srcValues, plan.starts, plan.found, plan.key, p, plan.span, knobs.SortBallots(j.info.Backend)))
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

//shoal:kernel group=lanes
func countDigits[T any, K Real](l shoal.Lane, starts []int, found []survey, src []T, key func(T) K, p pass, span int,
	counts *shoal.Shared[[digits]uint32], shared *shoal.Shared[survey]) {
	if p > 0 && !found[0].needs(p) {
		return
	}
	var own survey
	eachTile(l, span, len(src), func(first int) {
		withTile(first, sortTileSize, len(src), func(size int) {
			from, left := first+l.Local.X*vector, size-l.Local.X*vector
			for k := range perLane / vector {
				if k*lanes*vector < left {
					countRun(&counts.V, &own, src, from+k*lanes*vector, left-k*lanes*vector, key, p)
				}
			}
		})
	})
	if p == 0 {
		shared.V.merge(own)
	}
	l.Barrier()
	starts[startOf(l, l.Local.X)] = int(counts.V[l.Local.X])
	if p == 0 && l.Local.X == 0 {
		found[0].merge(shared.V)
	}
}

// countRun adds up the digits of a vector of elements, or of those that are left.
func countRun[T any, K Real](counts *[digits]uint32, found *survey, src []T, from, left int, key func(T) K, p pass) {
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
			shoal.AtomicAdd(&counts[digitOf(k, p)], 1)
		}
	}
}

// eachTile calls f with the start of each tile in a group's span.
func eachTile(l shoal.Lane, span, n int, f func(first int)) {
	first, end := spanOf(l, span, n)
	for ; first < end; first += sortTileSize {
		f(first)
	}
}
