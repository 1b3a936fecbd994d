package algo

import (
	"context"

	"github.com/shoal/shoal"
)

// InclusiveSum sets dst[i] to the sum of src[:i+1]. The lengths must be equal, and
// dst may be src.
func InclusiveSum[T Number](ctx context.Context, r Runner, dst, src []T) error {
	return InclusiveScan(ctx, r, dst, src, 0, addFunc[T]())
}

// LaunchInclusiveSum queues an [InclusiveSum].
func LaunchInclusiveSum[T Number, D, S shoal.Mem[T]](l shoal.Launcher, dst D, src S, after ...*shoal.Event) *shoal.Event {
	return LaunchInclusiveScan(l, dst, src, 0, addFunc[T](), after...)
}

// ExclusiveSum sets dst[i] to the sum of src[:i]. The lengths must be equal, and
// dst may be src.
func ExclusiveSum[T Number](ctx context.Context, r Runner, dst, src []T) error {
	return ExclusiveScan(ctx, r, dst, src, 0, addFunc[T]())
}

// LaunchExclusiveSum queues an [ExclusiveSum].
func LaunchExclusiveSum[T Number, D, S shoal.Mem[T]](l shoal.Launcher, dst D, src S, after ...*shoal.Event) *shoal.Event {
	return LaunchExclusiveScan(l, dst, src, 0, addFunc[T](), after...)
}

// InclusiveScan sets dst[i] to the [Reduce] of src[:i+1]. The lengths must be
// equal, and dst may be src.
func InclusiveScan[T any](ctx context.Context, r Runner, dst, src []T, initial T, op shoal.Func[func(a, b T) T]) error {
	return wait(ctx, r, func(j *job) { scan(j, dst, src, initial, op, inclusive) })
}

// LaunchInclusiveScan queues an [InclusiveScan].
func LaunchInclusiveScan[T any, D, S shoal.Mem[T]](l shoal.Launcher, dst D, src S, initial T, op shoal.Func[func(a, b T) T], after ...*shoal.Event) *shoal.Event {
	return queue(l, after, func(j *job) { scan(j, dst, src, initial, op, inclusive) })
}

// ExclusiveScan sets dst[i] to the [Reduce] of src[:i], so dst[0] is initial. The
// lengths must be equal, and dst may be src.
func ExclusiveScan[T any](ctx context.Context, r Runner, dst, src []T, initial T, op shoal.Func[func(a, b T) T]) error {
	return wait(ctx, r, func(j *job) { scan(j, dst, src, initial, op, exclusive) })
}

// LaunchExclusiveScan queues an [ExclusiveScan].
func LaunchExclusiveScan[T any, D, S shoal.Mem[T]](l shoal.Launcher, dst D, src S, initial T, op shoal.Func[func(a, b T) T], after ...*shoal.Event) *shoal.Event {
	return queue(l, after, func(j *job) { scan(j, dst, src, initial, op, exclusive) })
}

// scan totals each tile, scans the totals, and then scans each tile from its own.
// That reads src twice, and no group ever waits for another.
func scan[T any, D, S shoal.Mem[T]](j *job, dst D, src S, initial T, op shoal.Func[func(T, T) T], kind scanKind) {
	switch n := lenOf[T](src); {
	case !j.requireLen("dst", lenOf[T](dst), n):
	case n <= scanTile:
		scanTiles(j, dst, src, []T(nil), initial, op, kind)
	case travels[T](j, dst):
		// A kernel's own transfer would upload dst as well.
		both := scratch[T](j, n)
		transfer[T](j, both, src)
		scan(j, both, both, initial, op, kind)
		transfer[T](j, dst, both)
	case travels[T](j, src):
		scan(j, dst, resident[T](j, src), initial, op, kind)
	default:
		carries := scratch[T](j, tilesOf(n, scanTile))
		totalTiles(j, carries, src, start[T]{}, op)
		scan(j, carries, carries, initial, op, exclusive)
		scanTiles(j, dst, src, carries, initial, op, kind)
	}
}

// totalTiles gives each element of dst the total of a tile.
func totalTiles[T any, D, S shoal.Mem[T]](j *job, dst D, src S, from start[T], op shoal.Func[func(T, T) T]) {
	if j.together(sizeOf[tileTotals[T]]()) {
		j.groups(lenOf[T](dst), lanes, totalTogetherCall[T](dst, src, from, op))
	} else {
		j.groups(lenOf[T](dst), 1, totalAloneCall[T](dst, src, from, op))
	}
}

// scanTiles scans each tile from its carry or, if there are none, from initial.
func scanTiles[T any, D, S, C shoal.Mem[T]](j *job, dst D, src S, carries C, initial T, op shoal.Func[func(T, T) T], kind scanKind) {
	if tiles := tilesOf(lenOf[T](src), scanTile); j.together(sizeOf[tileTotals[T]]()) {
		j.groups(tiles, lanes, scanTogetherCall[T](dst, src, carries, initial, op, kind))
	} else {
		j.groups(tiles, 1, scanAloneCall[T](dst, src, carries, initial, op, kind))
	}
}
