package algo

import (
	"context"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/internal/knobs"
)

// Sort sorts x in ascending order. It is stable, and orders floats as slices.Sort
// does: NaNs come first, and -0 equals +0. It needs as much memory again as x. If
// it is cancelled, x holds the same elements in some order.
func Sort[T Real](ctx context.Context, r Runner, x []T) error {
	return SortBy(ctx, r, x, itselfFunc[T]())
}

// LaunchSort queues a [Sort].
func LaunchSort[T Real, X shoal.Mem[T]](l shoal.Launcher, x X, after ...*shoal.Event) *shoal.Event {
	return LaunchSortBy(l, x, itselfFunc[T](), after...)
}

// SortBy is [Sort] in the order of key(x[i]), which it calls several times for
// each element. For descending order, negate a float or complement an integer.
func SortBy[T any, K Real](ctx context.Context, r Runner, x []T, key shoal.Func[func(T) K]) error {
	return wait(ctx, r, func(j *job) { sortBy(j, x, key) })
}

// LaunchSortBy queues a [SortBy].
func LaunchSortBy[T any, K Real, X shoal.Mem[T]](l shoal.Launcher, x X, key shoal.Func[func(T) K], after ...*shoal.Event) *shoal.Event {
	return queue(l, after, func(j *job) { sortBy(j, x, key) })
}

// SortPairs is [Sort] of keys, and moves each value with its key. The lengths must
// be equal, and the two must not overlap.
func SortPairs[K Real, V any](ctx context.Context, r Runner, keys []K, values []V) error {
	return wait(ctx, r, func(j *job) { sortPairs[K, V](j, keys, values) })
}

// LaunchSortPairs queues a [SortPairs].
func LaunchSortPairs[K Real, V any, X shoal.Mem[K], Y shoal.Mem[V]](l shoal.Launcher, keys X, values Y, after ...*shoal.Event) *shoal.Event {
	return queue(l, after, func(j *job) { sortPairs[K, V](j, keys, values) })
}

// none is the type of the values of a sort that has only keys, and so no values.
type none struct{}

func sortBy[T any, K Real, X shoal.Mem[T]](j *job, x X, key shoal.Func[func(T) K]) {
	s, values := newSorter[T, none](j, lenOf[T](x), key), []none(nil)
	switch {
	case s.oneLaunch() && !j.info.HostMemory:
		sortTile(s, x, values)
	case travels[T](j, x):
		b := resident[T](j, x)
		sortBy(j, b, key)
		putBack(j, x, b)
	default:
		sortWith(s, x, values, scratch[T](j, s.n), values)
	}
}

func sortPairs[K Real, V any, X shoal.Mem[K], Y shoal.Mem[V]](j *job, keys X, values Y) {
	s := newSorter[K, V](j, lenOf[K](keys), itselfFunc[K]())
	j.requireLen("values", lenOf[V](values), s.n)
	j.require(!shoal.Overlaps[K, V](keys, values), shoal.ErrOverlap, func() string { return "keys and values overlap" })
	switch {
	case j.err != nil:
	case s.oneLaunch() && !j.info.HostMemory:
		sortTile(s, keys, values)
	case travels[K](j, keys) || travels[V](j, values):
		k, v := resident[K](j, keys), resident[V](j, values)
		sortPairs[K, V](j, k, v)
		putBack(j, keys, k)
		putBack(j, values, v)
	default:
		sortWith(s, keys, values, scratch[K](j, s.n), scratch[V](j, s.n))
	}
}

// A sortMethod is how a group moves elements to their places.
type sortMethod int

const (
	oneByOne      sortMethod = iota // in one thread
	throughShared                   // a tile is put in order in shared memory, and stored in runs
	byOrigin                        // likewise, but only the places that its elements came from fit there
)

// A sorter sorts by one byte of the key after another, lowest first. Each pass
// cuts the elements into spans, counts each span's digits, scans the counts, and
// has each span move its elements to the places that this gives it.
type sorter[T, V any, K Real] struct {
	*job
	key     shoal.Func[func(T) K]
	n, span int
	method  sortMethod
	ballots bool
}

const (
	// A CPU sorts so many elements sooner than a second core could help.
	soloSort = 1 << 15
	// A span's counts must fit 32 bits.
	maxSpan = 1 << 30
)

func newSorter[T, V any, K Real](j *job, n int, key shoal.Func[func(T) K]) sorter[T, V, K] {
	s := sorter[T, V, K]{job: j, key: key, n: n, ballots: knobs.SortBallots(j.info.Backend)}
	spans := j.info.Units * knobs.SortSpans
	switch {
	case j.together(sizeOf[ranking]() + sortTileSize*(sizeOf[T]()+sizeOf[V]())):
		s.method = throughShared
	case j.together(sizeOf[ranking]() + sizeOf[origins]()):
		s.method = byOrigin
	case j.info.HostMemory:
		spans = min(4*j.info.Units, n/(soloSort/2))
	}
	s.span = min(max(tilesOf(tilesOf(n, sortTileSize), max(spans, 1)), 1)*sortTileSize, maxSpan)
	return s
}

// oneLaunch reports whether one group makes all the passes.
func (s sorter[T, V, K]) oneLaunch() bool {
	return s.method == throughShared && s.n <= sortTileSize || s.info.HostMemory && s.n <= soloSort
}

func sortTile[T, V any, K Real, X shoal.Mem[T], Y shoal.Mem[V]](s sorter[T, V, K], x X, values Y) {
	s.groups(1, lanes, sortTogetherCall[T, V, K](x, values, s.key, pass(sizeOf[K]()), s.ballots))
}

// sortWith passes the elements to the spares and back.
func sortWith[T, V any, K Real, X shoal.Mem[T], Y, Z shoal.Mem[V]](s sorter[T, V, K], x X, values Y, spare *shoal.Buffer[T], spareValues Z) {
	passes := pass(sizeOf[K]())
	if s.oneLaunch() {
		s.withoutCancel(func() { s.groups(1, 1, sortAloneCall[T, V, K](x, values, spare, spareValues, s.key, passes)) })
		return
	}
	starts, found := scratch[int](s.job, digits*tilesOf(s.n, s.span)), scratch[survey](s.job, 1)
	for p := pass(0); p < passes; p += 2 {
		sortPass(s, spare, spareValues, x, values, starts, found, p)
		// Until the elements are all back, x may lack some.
		s.withoutCancel(func() { sortPass(s, x, values, spare, spareValues, starts, found, p+1) })
	}
}

func sortPass[T, V any, K Real, D, S shoal.Mem[T], E, F shoal.Mem[V]](s sorter[T, V, K], dst D, dstValues E, src S, srcValues F,
	starts *shoal.Buffer[int], found *shoal.Buffer[survey], p pass) {
	spans := tilesOf(s.n, s.span)
	if s.method == oneByOne {
		s.groups(spans, 1, countDigitsAloneCall[T, K](starts, found, src, s.key, p, s.span))
	} else {
		s.groups(spans, lanes, countDigitsTogetherCall[T, K](starts, found, src, s.key, p, s.span))
	}
	scan(s.job, starts, starts, 0, addFunc[int](), exclusive)
	switch s.method {
	case oneByOne:
		s.groups(spans, 1, moveAloneCall[T, V, K](dst, dstValues, src, srcValues, starts, found, s.key, p, s.span))
	case throughShared:
		s.groups(spans, lanes, moveThroughSharedCall[T, V, K](dst, dstValues, src, srcValues, starts, found, s.key, p, s.span, s.ballots))
	case byOrigin:
		s.groups(spans, lanes, moveByOriginCall[T, V, K](dst, dstValues, src, srcValues, starts, found, s.key, p, s.span, s.ballots))
	}
}
