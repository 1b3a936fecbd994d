package algo

import (
	"context"

	"github.com/shoal/shoal"
)

// Sum returns the sum of x, which is 0 if x is empty. Integers wrap.
func Sum[T Number](ctx context.Context, r Runner, x []T) (T, error) {
	return answer(ctx, r, func(j *job, dst []T) { fold(j, dst, x, 0, addFunc[T]()) })
}

// LaunchSum queues a [Sum] into the one element of dst.
func LaunchSum[T Number, D, X shoal.Mem[T]](l shoal.Launcher, dst D, x X, after ...*shoal.Event) *shoal.Event {
	return queue(l, after, func(j *job) { fold(j, dst, x, 0, addFunc[T]()) })
}

// Dot returns the sum of x[i]*y[i]. The lengths must be equal.
func Dot[T Number](ctx context.Context, r Runner, x, y []T) (T, error) {
	return answer(ctx, r, func(j *job, dst []T) { dot[T](j, dst, x, y) })
}

// LaunchDot queues a [Dot] into the one element of dst.
func LaunchDot[T Number, D, X, Y shoal.Mem[T]](l shoal.Launcher, dst D, x X, y Y, after ...*shoal.Event) *shoal.Event {
	return queue(l, after, func(j *job) { dot[T](j, dst, x, y) })
}

// Min returns the least element of x, as slices.Min does: a NaN wins, and -0 is
// less than +0. An empty x gives [shoal.ErrRange].
func Min[T Real](ctx context.Context, r Runner, x []T) (T, error) {
	return answer(ctx, r, func(j *job, dst []T) { extreme(j, dst, x, least[T]()) })
}

// LaunchMin queues a [Min] into the one element of dst.
func LaunchMin[T Real, D, X shoal.Mem[T]](l shoal.Launcher, dst D, x X, after ...*shoal.Event) *shoal.Event {
	return queue(l, after, func(j *job) { extreme(j, dst, x, least[T]()) })
}

// Max is [Min] for the greatest element. A NaN wins here too.
func Max[T Real](ctx context.Context, r Runner, x []T) (T, error) {
	return answer(ctx, r, func(j *job, dst []T) { extreme(j, dst, x, greatest[T]()) })
}

// LaunchMax queues a [Max] into the one element of dst.
func LaunchMax[T Real, D, X shoal.Mem[T]](l shoal.Launcher, dst D, x X, after ...*shoal.Event) *shoal.Event {
	return queue(l, after, func(j *job) { extreme(j, dst, x, greatest[T]()) })
}

// ArgMin returns the first index at which x holds its [Min].
func ArgMin[T Real](ctx context.Context, r Runner, x []T) (int, error) {
	return answer(ctx, r, func(j *job, dst []int) { argExtreme(j, dst, x, least[T]()) })
}

// LaunchArgMin queues an [ArgMin] into the one element of dst.
func LaunchArgMin[T Real, D shoal.Mem[int], X shoal.Mem[T]](l shoal.Launcher, dst D, x X, after ...*shoal.Event) *shoal.Event {
	return queue(l, after, func(j *job) { argExtreme(j, dst, x, least[T]()) })
}

// ArgMax returns the first index at which x holds its [Max].
func ArgMax[T Real](ctx context.Context, r Runner, x []T) (int, error) {
	return answer(ctx, r, func(j *job, dst []int) { argExtreme(j, dst, x, greatest[T]()) })
}

// LaunchArgMax queues an [ArgMax] into the one element of dst.
func LaunchArgMax[T Real, D shoal.Mem[int], X shoal.Mem[T]](l shoal.Launcher, dst D, x X, after ...*shoal.Event) *shoal.Event {
	return queue(l, after, func(j *job) { argExtreme(j, dst, x, greatest[T]()) })
}

// Reduce combines initial and then the elements of x, in order, with op. op must be
// associative. It need not be commutative, and initial need not be its identity.
func Reduce[T any](ctx context.Context, r Runner, x []T, initial T, op shoal.Func[func(a, b T) T]) (T, error) {
	return answer(ctx, r, func(j *job, dst []T) { reduce(j, dst, x, initial, op) })
}

// LaunchReduce queues a [Reduce] into the one element of dst.
func LaunchReduce[T any, D, X shoal.Mem[T]](l shoal.Launcher, dst D, x X, initial T, op shoal.Func[func(a, b T) T], after ...*shoal.Event) *shoal.Event {
	return queue(l, after, func(j *job) { reduce(j, dst, x, initial, op) })
}

// fold combines x into dst[0], by folding the tiles' results until one is left.
func fold[T any, D, X shoal.Mem[T]](j *job, dst D, x X, identity T, op shoal.Func[func(T, T) T]) {
	if !j.requireLen("dst", lenOf[T](dst), 1) {
		return
	}
	if n := lenOf[T](x); n > foldTile {
		results := scratch[T](j, tilesOf(n, foldTile))
		foldTiles(j, results, x, identity, op)
		fold(j, dst, results, identity, op)
	} else {
		foldTiles(j, dst, x, identity, op)
	}
}

// foldTiles gives each element of dst the result of a tile.
func foldTiles[T any, D, X shoal.Mem[T]](j *job, dst D, x X, identity T, op shoal.Func[func(T, T) T]) {
	if j.together(foldStrips * foldColumns * sizeOf[T]()) {
		j.groups(lenOf[T](dst), lanes, foldTogetherCall[T](dst, x, identity, op))
	} else {
		j.groups(lenOf[T](dst), foldColumns, foldAloneCall[T](dst, x, identity, op))
	}
}

func dot[T Number, D, X, Y shoal.Mem[T]](j *job, dst D, x X, y Y) {
	n := lenOf[T](x)
	if !j.requireLen("dst", lenOf[T](dst), 1) || !j.requireLen("y", lenOf[T](y), n) {
		return
	}
	if n > foldTile {
		results := scratch[T](j, tilesOf(n, foldTile))
		dotTiles[T](j, results, x, y)
		fold(j, dst, results, 0, addFunc[T]())
	} else {
		dotTiles[T](j, dst, x, y)
	}
}

func dotTiles[T Number, D, X, Y shoal.Mem[T]](j *job, dst D, x X, y Y) {
	if j.together(foldStrips * foldColumns * sizeOf[T]()) {
		j.groups(lenOf[T](dst), lanes, dotTogetherCall[T](dst, x, y))
	} else {
		j.groups(lenOf[T](dst), foldColumns, dotAloneCall[T](dst, x, y))
	}
}

// A choice is min or max, with its identity.
type choice[T Real] struct {
	op       shoal.Func[func(T, T) T]
	identity T
}

func least[T Real]() choice[T] {
	_, top := limits[T]()
	return choice[T]{smallerFunc[T](), top}
}

func greatest[T Real]() choice[T] {
	bottom, _ := limits[T]()
	return choice[T]{largerFunc[T](), bottom}
}

func (j *job) requireElements(n int) bool {
	return j.require(n > 0, shoal.ErrRange, func() string { return "x is empty, so it has no least or greatest element" })
}

func extreme[T Real, D, X shoal.Mem[T]](j *job, dst D, x X, c choice[T]) {
	if j.requireElements(lenOf[T](x)) {
		fold(j, dst, x, c.identity, c.op)
	}
}

// argExtreme finds the first tile that holds the extreme, and then searches only
// that one, so it costs hardly more than the extreme itself.
func argExtreme[T Real, D shoal.Mem[int], X shoal.Mem[T]](j *job, dst D, x X, c choice[T]) {
	switch n := lenOf[T](x); {
	case !j.requireLen("dst", lenOf[int](dst), 1), !j.requireElements(n):
	case n <= foldTile:
		j.groups(1, lanes, locateCall[T](dst, x, []int(nil), c.op))
	case travels[T](j, x):
		argExtreme(j, dst, resident[T](j, x), c)
	default:
		results, tile := scratch[T](j, tilesOf(n, foldTile)), scratch[int](j, 1)
		foldTiles(j, results, x, c.identity, c.op)
		argExtreme(j, tile, results, c)
		j.groups(1, lanes, locateCall[T](dst, x, tile, c.op))
	}
}

// reduce keeps the order of the elements, by the first half of a scan.
func reduce[T any, D, X shoal.Mem[T]](j *job, dst D, x X, initial T, op shoal.Func[func(T, T) T]) {
	if !j.requireLen("dst", lenOf[T](dst), 1) {
		return
	}
	if n := lenOf[T](x); n > scanTile {
		totals := scratch[T](j, tilesOf(n, scanTile))
		totalTiles(j, totals, x, start[T]{}, op)
		reduce(j, dst, totals, initial, op)
	} else {
		totalTiles(j, dst, x, start[T]{initial, true}, op)
	}
}
