package algo

import (
	"math/bits"
	"sync"

	"github.com/shoal/shoal"
)

// A CPU sorts from the highest bits down, since that soon leaves segments that fit
// its cache, and need not look at the low bits of long keys at all. It cuts the
// range of a segment's keys into about as many buckets as it has elements, moves
// the elements to the other of two tables, and then finishes short buckets by
// insertion and takes the long ones as segments. Each cut settles at least five
// bits, so the time is linear for any keys.
//
// The kernels have groups of one lane, which a CPU runs as scalar code.
const (
	bucketBits  = 11
	buckets     = 1 << bucketBits
	shortBucket = 24

	// One core sorts so many elements before another could be of help.
	soloSort = 1 << 15
)

// sortAlone sorts on a CPU. All cores share the first cut, and then its buckets.
func sortAlone[T, V any, K Real, X shoal.Mem[T], Y, Z shoal.Mem[V]](j *job, x X, values Y, spareValues Z, key shoal.Func[func(T) K]) {
	n := lenOf[T](x)
	if n <= soloSort && j.runner != nil && j.info.HostMemory {
		// Making buffers would be a third of a short sort.
		w := workspaces.Get().(*workspace)
		defer workspaces.Put(w)
		spare, _ := w.spare.([]T)
		if len(spare) < n {
			spare = make([]T, n)
			w.spare = spare
		}
		j.withoutCancel(func() {
			j.groups(1, 1, sortWholeCall[T, V, K](x, values, spare[:n], spareValues, w.pending[:], w.counts[:], key))
		})
		return
	}
	spare, pending := scratch[T](j, n), scratch[segment](j, n/shortBucket+1)
	if n <= soloSort {
		j.withoutCancel(func() {
			j.groups(1, 1, sortWholeCall[T, V, K](x, values, spare, spareValues, pending, scratch[bucketCounts](j, 1), key))
		})
		return
	}
	span := tilesOf(n, min(2*j.info.Units, n/(soloSort/2)))
	spans, workers := tilesOf(n, span), min(16*j.info.Units, buckets, n/(soloSort/8))
	spreads, starts, counts := scratch[spread](j, spans), scratch[int](j, buckets*spans), scratch[bucketCounts](j, max(spans, workers))
	j.groups(spans, 1, spreadSpansCall[T, K](spreads, x, key, span))
	j.groups(spans, 1, countSpansCall[T, K](starts, counts, x, spreads, key, span))
	scan(j, starts, starts, 0, addFunc[int](), exclusive)
	j.groups(spans, 1, moveSpansCall[T, V, K](spare, spareValues, counts, x, values, starts, spreads, key, span))
	j.withoutCancel(func() {
		j.groups(workers, 1, sortBucketsCall[T, V, K](x, values, spare, spareValues, pending, counts, starts, spreads, key))
	})
}

type bucketCounts [buckets]int

// A workspace is what one core needs to sort by itself. It need not be zeroed.
type workspace struct {
	counts  [1]bucketCounts
	pending [soloSort/shortBucket + 1]segment
	spare   any // a slice of the last sort's elements
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// A segment is the elements from first up to end, which are either at home or away.
type segment struct {
	first, end int
	least      uint64 // if width is not 0, their orders are in the 2^width from this on
	width      uint32
	away       bool
}

// A spread is the range of some keys' orders.
type spread struct {
	least, greatest uint64
	descents        uint64 // not 0 if any key is less than the one before
}

func spreadOf[T any, K Real](src []T, key func(T) K) spread {
	before := orderOf(key(src[0]))
	s := spread{least: before, greatest: before}
	for _, element := range src {
		order := orderOf(key(element))
		s = spread{min(s.least, order), max(s.greatest, order), s.descents | (max(before, order) ^ order)}
		before = order
	}
	return s
}

func merged(spreads []spread) spread {
	all := spreads[0]
	for _, s := range spreads {
		all = spread{min(all.least, s.least), max(all.greatest, s.greatest), all.descents | s.descents}
	}
	return all
}

// A cut divides a spread into buckets.
type cut struct {
	least   uint64
	shift   uint32
	buckets int
}

// cutOf cuts a spread of n elements. If one cut cannot leave short buckets, it
// leaves some that are long enough to be worth cutting again.
func cutOf(s spread, n int) cut {
	size := bits.Len(uint(n))
	if size > bucketBits+1 {
		size -= 8
	}
	shift := uint32(max(bits.Len64(s.greatest-s.least)-min(size, bucketBits), 0))
	return cut{s.least, shift, int((s.greatest-s.least)>>shift%buckets) + 1}
}

// segment returns a bucket as a segment. It has its range for nothing, but if it
// holds most of the n elements then that is probably loose, and worth measuring.
func (c cut) segment(b, first, end, n int, away bool) segment {
	s := segment{first: first, end: end, away: away}
	if end-first <= n/2 {
		s.least, s.width = c.least+uint64(b)<<c.shift, c.shift
	}
	return s
}

func (c cut) bucket(order uint64) uint64 { return (order - c.least) >> (c.shift % 64) % buckets }

func countBuckets[T any, K Real](counts *bucketCounts, src []T, key func(T) K, c cut) {
	for b := range c.buckets {
		counts[b] = 0
	}
	for _, element := range src {
		counts[c.bucket(orderOf(key(element)))]++
	}
}

// moveToBuckets moves each element of a segment to the next place in its bucket.
func moveToBuckets[T, V any, K Real](dst, src table[T, V], s segment, next *bucketCounts, key func(T) K, c cut) {
	for i, element := range src.elements[s.first:s.end] {
		place := &next[c.bucket(orderOf(key(element)))]
		at := *place
		*place = at + 1
		if dst.elements[at] = element; len(src.values) > 0 {
			dst.values[at] = src.values[s.first+i]
		}
	}
}

// insert sorts elements that are near their places from src into dst, which may be src.
func insert[T, V any, K Real](dst, src table[T, V], first, end int, key func(T) K) {
	var greatest uint64
	for i := first; i < end; i++ {
		var value V
		if len(src.values) > 0 {
			value = src.values[i]
		}
		element, at := src.elements[i], i
		order := orderOf(key(element))
		for before := greatest; order < before; before = orderOf(key(dst.elements[at-1])) {
			if dst.elements[at] = dst.elements[at-1]; len(src.values) > 0 {
				dst.values[at] = dst.values[at-1]
			}
			if at--; at == first {
				break
			}
		}
		greatest = max(greatest, order)
		if dst.elements[at] = element; len(src.values) > 0 {
			dst.values[at] = value
		}
	}
}

// A sorting is one thread's work on a segment and the segments within it.
type sorting[T, V any, K Real] struct {
	home, away table[T, V]
	key        func(T) K
	counts     *bucketCounts
	pending    []segment // a stack
	top        int
}

// sort leaves a segment sorted and at home. The pending segments lie apart and
// are long, so its own share of the stack always has room for them.
func (w *sorting[T, V, K]) sort(s segment) {
	bottom := s.first / shortBucket
	for w.top = bottom; ; s = w.pending[w.top] {
		if s.away {
			w.divide(w.home, w.away, s)
		} else {
			w.divide(w.away, w.home, s)
		}
		if w.top == bottom {
			return
		}
		w.top--
	}
}

func (w *sorting[T, V, K]) push(s segment) {
	w.pending[w.top] = s
	w.top++
}

// divide finishes a segment of src, but for its long buckets, which it leaves pending in dst.
func (w *sorting[T, V, K]) divide(dst, src table[T, V], s segment) {
	elements := src.elements[s.first:s.end]
	var all spread
	switch {
	case len(elements) <= shortBucket:
	case s.width == 0:
		all = spreadOf(elements, w.key)
	default:
		all = spread{s.least, s.least + (1<<s.width - 1), 1} // which may wrap, as only the difference counts
	}
	if all.descents == 0 {
		insert(w.home, src, s.first, s.end, w.key)
		return
	}
	c := cutOf(all, len(elements))
	countBuckets(w.counts, elements, w.key, c)
	at, longest := s.first, 0
	for b := range c.buckets {
		count := w.counts[b]
		w.counts[b], at, longest = at, at+count, max(longest, count)
	}
	if longest == len(elements) { // so its range was loose
		w.push(segment{first: s.first, end: s.end, away: s.away})
		return
	}
	moveToBuckets(dst, src, s, w.counts, w.key, c)
	if longest > shortBucket && c.shift > 0 {
		first := s.first
		for b := range c.buckets {
			end := w.counts[b]
			if end-first > shortBucket {
				insert(w.home, dst, s.first, first, w.key)
				w.push(c.segment(b, first, end, len(elements), !s.away))
				s.first = end
			}
			first = end
		}
	}
	insert(w.home, dst, s.first, s.end, w.key)
}

//shoal:kernel group=1
func sortWhole[T, V any, K Real](_ shoal.Lane, x []T, values []V, spare []T, spareValues []V, pending []segment, counts []bucketCounts, key func(T) K) {
	w := sorting[T, V, K]{home: table[T, V]{x, values}, away: table[T, V]{spare, spareValues}, key: key, counts: &counts[0], pending: pending}
	w.sort(segment{end: len(x)})
}

// spreadSpans has each span overlap the one before it, to see a descent between them.
//
//shoal:kernel group=1
func spreadSpans[T any, K Real](l shoal.Lane, x []T, key func(T) K, span int) spread {
	first, end := spanOf(l, span, len(x))
	return spreadOf(x[max(first-1, 0):end], key)
}

//shoal:kernel group=1
func countSpans[T any, K Real](l shoal.Lane, starts []int, counts []bucketCounts, x []T, spreads []spread, key func(T) K, span int) {
	if all := merged(spreads); all.descents != 0 {
		first, end := spanOf(l, span, len(x))
		own := &counts[l.X]
		countBuckets(own, x[first:end], key, cutOf(all, len(x)))
		for b := range buckets {
			starts[startOf(l, b)] = own[b]
		}
	}
}

//shoal:kernel group=1
func moveSpans[T, V any, K Real](l shoal.Lane, spare []T, spareValues []V, counts []bucketCounts, x []T, values []V, starts []int, spreads []spread, key func(T) K, span int) {
	if all := merged(spreads); all.descents != 0 {
		first, end := spanOf(l, span, len(x))
		next := &counts[l.X]
		for b := range buckets {
			next[b] = starts[startOf(l, b)]
		}
		moveToBuckets(table[T, V]{spare, spareValues}, table[T, V]{x, values}, segment{first: first, end: end}, next, key, cutOf(all, len(x)))
	}
}

// sortBuckets deals the buckets out in turn, since the full ones are often neighbours.
//
//shoal:kernel group=1
func sortBuckets[T, V any, K Real](l shoal.Lane, x []T, values []V, spare []T, spareValues []V, pending []segment, counts []bucketCounts, starts []int, spreads []spread, key func(T) K) {
	all := merged(spreads)
	if all.descents == 0 {
		return
	}
	w := sorting[T, V, K]{home: table[T, V]{x, values}, away: table[T, V]{spare, spareValues}, key: key, counts: &counts[l.X], pending: pending}
	for b := l.X; b < buckets; b += l.Size.X {
		end := len(x)
		if b+1 < buckets {
			end = starts[(b+1)*len(spreads)]
		}
		w.sort(cutOf(all, len(x)).segment(b, starts[b*len(spreads)], end, len(x), true))
	}
}
