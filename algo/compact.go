package algo

import (
	"context"
	"fmt"
	"math/bits"
	"slices"

	"github.com/shoal/shoal"
)

// Compact returns, in order, each x[i] for which keep[i] is true. The lengths must
// be equal. Unlike slices.Compact, it does not look for repeats, and x is unchanged.
func Compact[T any](ctx context.Context, r Runner, x []T, keep []bool) ([]T, error) {
	return compacted(ctx, r, x, keep, itselfFunc[bool](), false)
}

// LaunchCompact queues a [Compact] into the start of dst, and of its length into
// the one element of count. dst is at least as long as x and does not overlap it
// or keep. The rest of dst is unchanged.
func LaunchCompact[T any, D shoal.Mem[T], C shoal.Mem[int], X shoal.Mem[T], K shoal.Mem[bool]](l shoal.Launcher, dst D, count C, x X, keep K, after ...*shoal.Event) *shoal.Event {
	return queue(l, after, func(j *job) { compact[T](j, dst, count, x, keep, itselfFunc[bool](), false) })
}

// CompactFunc is [Compact] for the elements of which keep is true.
func CompactFunc[T any](ctx context.Context, r Runner, x []T, keep shoal.Func[func(T) bool]) ([]T, error) {
	return compacted(ctx, r, x, x, keep, true)
}

// LaunchCompactFunc queues a [CompactFunc], as [LaunchCompact] does.
func LaunchCompactFunc[T any, D shoal.Mem[T], C shoal.Mem[int], X shoal.Mem[T]](l shoal.Launcher, dst D, count C, x X, keep shoal.Func[func(T) bool], after ...*shoal.Event) *shoal.Event {
	return queue(l, after, func(j *job) { compact[T](j, dst, count, x, x, keep, true) })
}

// Below, x[i] is kept if keep(flags[i]), and ownFlags says that flags is x.

// compacted counts before it moves, so that it makes and transfers only what is kept.
func compacted[T, F any](ctx context.Context, r Runner, x []T, flags []F, keep shoal.Func[func(F) bool], ownFlags bool) (kept []T, err error) {
	count := make([]int, 1)
	err = wait(ctx, r, func(j *job) {
		switch {
		case !j.requireLen("keep", len(flags), len(x)):
		case len(x) <= compactTile:
			kept = make([]T, len(x))
			moveKept[T](j, kept, count, x, flags, []int(nil), keep)
			kept = slices.Clip(kept[:count[0]])
		case j.info.HostMemory:
			ends := countKept(j, flags, keep)
			transfer[int](j, count, part[int](j, ends, ends.Len()-1, ends.Len()))
			kept = make([]T, count[0])
			moveKept[T](j, kept, count, x, flags, ends, keep)
		default:
			all := scratch[T](j, len(x))
			compact[T](j, all, count, x, flags, keep, ownFlags)
			kept = make([]T, count[0])
			transfer[T](j, kept, part[T](j, all, 0, len(kept)))
		}
	})
	if err != nil {
		return nil, err
	}
	return kept, nil
}

func compact[T, F any, D shoal.Mem[T], C shoal.Mem[int], X shoal.Mem[T], K shoal.Mem[F]](j *job, dst D, count C, x X, flags K, keep shoal.Func[func(F) bool], ownFlags bool) {
	n, room := lenOf[T](x), lenOf[T](dst)
	j.requireLen("count", lenOf[int](count), 1)
	j.requireLen("keep", lenOf[F](flags), n)
	j.require(room >= n, shoal.ErrRange, func() string { return fmt.Sprintf("dst has %d elements, and must have room for all %d", room, n) })
	j.require(!shoal.Overlaps[T, T](dst, x) && !shoal.Overlaps[T, F](dst, flags), shoal.ErrOverlap, func() string { return "dst overlaps what is compacted" })
	switch {
	case j.err != nil:
	case n <= compactTile:
		moveKept[T](j, dst, count, x, flags, []int(nil), keep)
	case !travels[F](j, flags):
		moveKept[T](j, dst, count, x, flags, countKept(j, flags, keep), keep)
	case ownFlags:
		b := resident[F](j, flags)
		compact[T](j, dst, count, any(b).(*shoal.Buffer[T]), b, keep, true)
	default:
		compact[T](j, dst, count, x, resident[F](j, flags), keep, false)
	}
}

// countKept returns how many elements are kept up to the end of each tile.
func countKept[F any, K shoal.Mem[F]](j *job, flags K, keep shoal.Func[func(F) bool]) *shoal.Buffer[int] {
	tiles := tilesOf(lenOf[F](flags), compactTile)
	ends := scratch[int](j, tiles)
	if j.together(0) {
		j.groups(tiles, lanes, countTogetherCall[F](ends, flags, keep))
	} else {
		j.groups(tiles, shoal.SubgroupSize, countAloneCall[F](ends, flags, keep))
	}
	scan(j, ends, ends, 0, addFunc[int](), inclusive)
	return ends
}

// moveKept moves what each tile keeps. One tile needs no ends.
func moveKept[T, F any, D shoal.Mem[T], C shoal.Mem[int], X shoal.Mem[T], K shoal.Mem[F], E shoal.Mem[int]](j *job, dst D, count C, x X, flags K, ends E, keep shoal.Func[func(F) bool]) {
	if tiles := max(lenOf[int](ends), 1); j.together(0) {
		j.groups(tiles, lanes, compactTogetherCall[T, F](dst, count, x, flags, ends, keep))
	} else {
		j.groups(tiles, 1, compactAloneCall[T, F](dst, count, x, flags, ends, keep))
	}
}

const compactTile = perLane * lanes

// countTile counts what a tile keeps. Each of width lanes takes so many neighbours at a time.
func countTile[F any](l shoal.Lane, tile, width, neighbours int, counts []int, flags []F, keep func(F) bool, total *uint32) {
	first, own := tile*compactTile, uint32(0)
	withTile(first, compactTile, len(flags), func(size int) {
		for k := range compactTile / width / neighbours {
			for i := range neighbours {
				if place := (k*width+l.Local.X)*neighbours + i; place < size && keep(flags[first+place]) {
					own++
				}
			}
		}
	})
	shoal.AtomicAdd(total, own)
	if l.Barrier(); l.Local.X == 0 {
		counts[tile] = int(*total)
	}
}

// countTogether goes backwards, as totalTogether does.
//
//shoal:kernel group=lanes
func countTogether[F any](l shoal.Lane, counts []int, flags []F, keep func(F) bool, total *shoal.Shared[uint32]) {
	countTile(l, len(counts)-1-l.Group.X, lanes, vector, counts, flags, keep, &total.V)
}

//shoal:kernel group=32
func countAlone[F any](l shoal.Lane, counts []int, flags []F, keep func(F) bool, total *shoal.Shared[uint32]) {
	countTile(l, l.Group.X, shoal.SubgroupSize, 1, counts, flags, keep, &total.V)
}

// endBefore returns where the output of a tile starts.
func endBefore(tile int, ends []int) int {
	if tile > 0 {
		return ends[tile-1]
	}
	return 0
}

// compactTogether ranks a row's elements by a ballot, so each row's stores are neighbours.
//
//shoal:kernel group=lanes
func compactTogether[T, F any](l shoal.Lane, dst []T, count []int, x []T, flags []F, ends []int, keep func(F) bool, totals *shoal.Shared[[subgroups]uint32]) {
	lane, first := l.Local.X, l.Group.X*compactTile
	at := endBefore(l.Group.X, ends)
	var own [perLane]T
	var kept uint32 // a bit for each
	withTile(first, compactTile, len(x), func(size int) {
		for k := range own {
			if place := ownPlace(lane, k); place < size {
				if own[k] = x[first+place]; keep(flags[first+place]) {
					kept |= 1 << k
				}
			}
		}
	})
	var ranks [perLane]uint32
	var total uint32
	for k := range ranks {
		row := l.Ballot(kept>>k&1 != 0)
		ranks[k], total = total+countBelow(l, row), total+uint32(bits.OnesCount32(row))
	}
	if l.SubgroupIndex() == 0 {
		totals.V[lane/shoal.SubgroupSize] = total
	}
	l.Barrier()
	at += int(sumBefore(&totals.V, lane/shoal.SubgroupSize))
	if lane == lanes-1 && first+compactTile >= len(x) {
		count[0] = at + int(total)
	}
	for k, v := range own {
		// The second test always holds, but unlike a bounds check it needs no branch.
		if to := at + int(ranks[k]); kept>>k&1 != 0 && uint(to) < uint(len(dst)) {
			dst[to] = v
		}
	}
}

// compactAlone stores every element and moves on only past those that it keeps,
// since a branch would be mispredicted. It stops at the last that it keeps, so as
// not to store into the next tile's place.
//
//shoal:kernel group=1
func compactAlone[T, F any](l shoal.Lane, dst []T, count []int, x []T, flags []F, ends []int, keep func(F) bool) {
	first, at := l.Group.X*compactTile, endBefore(l.Group.X, ends)
	end := min(first+compactTile, len(x))
	for end > first && !keep(flags[end-1]) {
		end--
	}
	for i := first; i < end; i++ {
		if dst[at] = x[i]; keep(flags[i]) {
			at++
		}
	}
	if first+compactTile >= len(x) {
		count[0] = at
	}
}
