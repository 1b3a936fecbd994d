package algo

import (
	"math/bits"

	"github.com/shoal/shoal"
)

// These help the lanes of a group to share a tile.
const (
	perLane   = 16
	subgroups = lanes / shoal.SubgroupSize
)

// withTile calls f with the number of elements in the tile that starts at first.
// The copy of f for a whole tile knows it, and needs no guards.
func withTile(first, size, n int, f func(size int)) {
	if first+size <= n {
		f(size)
	} else {
		f(n - first)
	}
}

// ownPlace returns the place in a tile of a lane's k'th element. Each subgroup has
// a stretch of the tile, and goes through it one row of lanes at a time.
func ownPlace(lane, k int) int {
	return (lane/shoal.SubgroupSize*perLane+k)*shoal.SubgroupSize + lane%shoal.SubgroupSize
}

// countBelow returns how many of the lanes in a subgroup's mask come before this one.
func countBelow(l shoal.Lane, mask uint32) uint32 {
	return uint32(bits.OnesCount32(mask & (1<<uint32(l.SubgroupIndex()) - 1)))
}

// sumBefore returns the sum of the totals of the subgroups before one.
func sumBefore[T uint32 | int](totals *[subgroups]T, subgroup int) (sum T) {
	for i, total := range totals {
		if i < subgroup {
			sum += total
		}
	}
	return sum
}

// sumOfEarlierLanes adds up their v, and leaves each subgroup's sum in totals.
func sumOfEarlierLanes[T uint32 | int](l shoal.Lane, totals *[subgroups]T, v T) T {
	subgroup, through := l.Local.X/shoal.SubgroupSize, shoal.SubgroupScan(l, v, add[T])
	if l.SubgroupIndex() == shoal.SubgroupSize-1 {
		totals[subgroup] = through
	}
	l.Barrier()
	return sumBefore(totals, subgroup) + through - v
}
