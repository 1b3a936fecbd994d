package algo

import (
	"context"
	"math"

	"github.com/shoal/shoal"
)

// Sort sorts x in ascending order. It is stable, and orders floats as slices.Sort
// does: NaNs come first, and -0 equals +0. It needs about as much memory again as
// x. If it is cancelled, x holds the same elements in some order.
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

// A table is elements and their values. If the sort has only keys, values is empty.
type table[T, V any] struct {
	elements []T
	values   []V
}

// none is the type of the values of a sort that has only keys.
type none struct{}

func sortBy[T any, K Real, X shoal.Mem[T]](j *job, x X, key shoal.Func[func(T) K]) {
	switch n, values := lenOf[T](x), []none(nil); {
	case n <= sortTileSize && sharesTiles[T, none](j):
		sortTile[T, none](j, x, values, key)
	case travels[T](j, x):
		b := resident[T](j, x)
		sortBy(j, b, key)
		putBack[T](j, x, b)
	default:
		sortTable[T, none](j, x, values, values, key)
	}
}

func sortPairs[K Real, V any, X shoal.Mem[K], Y shoal.Mem[V]](j *job, keys X, values Y) {
	n := lenOf[K](keys)
	j.requireLen("values", lenOf[V](values), n)
	j.require(!shoal.Overlaps[K, V](keys, values), shoal.ErrOverlap, func() string { return "keys and values overlap" })
	switch {
	case j.err != nil:
	case n <= sortTileSize && sharesTiles[K, V](j):
		sortTile[K, V](j, keys, values, itselfFunc[K]())
	case travels[K](j, keys) || travels[V](j, values):
		k, v := resident[K](j, keys), resident[V](j, values)
		sortPairs[K, V](j, k, v)
		putBack[K](j, keys, k)
		putBack[V](j, values, v)
	default:
		sortTable[K, V](j, keys, values, scratch[V](j, n), itselfFunc[K]())
	}
}

func sortTable[T, V any, K Real, X shoal.Mem[T], Y, Z shoal.Mem[V]](j *job, x X, values Y, spareValues Z, key shoal.Func[func(T) K]) {
	if j.together(sizeOf[ranking]()) {
		sortTogether[T, V](j, x, values, spareValues, key)
	} else {
		sortAlone[T, V](j, x, values, spareValues, key)
	}
}

// spanOf returns the elements that a group has, of n.
func spanOf(l shoal.Lane, span, n int) (first, end int) {
	return l.Group.X * span, min(l.Group.X*span+span, n)
}

// startOf returns the index of a group's count for a bucket. Scanning
// the counts in this order gives the place of the group's first such element.
func startOf(l shoal.Lane, digit int) int { return digit*(l.Size.X/l.GroupSize.X) + l.Group.X }

// orderOf returns a number whose bytes, as many as K has, sort as k does.
func orderOf[K Real](k K) uint64 {
	switch {
	case isFloat[K]() && isWide[K]():
		return floatOrder(math.Float64bits(float64(k)), 1<<63, 0x7ff<<52)
	case isFloat[K]():
		return uint64(floatOrder(math.Float32bits(float32(k)), 1<<31, 0xff<<23))
	case isWide[K]():
		return uint64(k) ^ signOf[K]()
	}
	return uint64(uint32(k) + uint32(signOf[K]()))
}

// floatOrder puts both zeros in the middle, and every NaN first.
func floatOrder[U uint32 | uint64](bits, sign, infinity U) U {
	order := -bits
	if bits < sign {
		order = bits + sign
	}
	if bits&^sign > infinity {
		order = 0
	}
	return order
}

// signOf returns the sign bit of an integer type, or 0 if it has none.
func signOf[K Real]() (sign uint64) {
	for _, bit := range [...]uint64{1 << 63, 1 << 31, 1 << 15, 1 << 7} {
		if K(bit) < 0 {
			sign = bit
		}
	}
	return sign
}
