package algo

import (
	"math/bits"
	"sync/atomic"

	"github.com/shoal/shoal"
)

// The kernels here put one tile at a time in the order of its digits, and then
// store it, so that neighbouring lanes store neighbours. There are as many lanes as
// digits, and each keeps one digit's accounts.

// A ranking is what a group shares to put a tile in order.
type ranking struct {
	counts [subgroups][digits]uint16 // of a subgroup's elements so far; then where they start
	marks  [subgroups][digits]uint32 // the lanes whose present element has the digit
	totals [subgroups]uint32
	shifts [digits]int // from a place in the ordered tile to one in dst
}

// claim counts one element from each lane. It returns how many with the same
// digit come before this lane's in its subgroup's part of the tile.
//
// The lanes find their peers by a ballot for each bit or, where ballots are slow,
// by marking shared memory.
func (r *ranking) claim(l shoal.Lane, digit uint32, ballots bool) uint32 {
	count := &r.counts[l.Local.X/shoal.SubgroupSize][digit]
	l.Barrier()
	if !ballots {
		mark := &r.marks[l.Local.X/shoal.SubgroupSize][digit]
		atomic.OrUint32(mark, 1<<uint32(l.SubgroupIndex()))
		l.Barrier()
		peers, before := *mark, uint32(*count)
		if l.Barrier(); countBelow(l, peers) == 0 {
			*mark, *count = 0, uint16(before+uint32(bits.OnesCount32(peers)))
		}
		return before + countBelow(l, peers)
	}
	peers := ^uint32(0)
	for bit := range 8 {
		set := digit&(1<<bit) != 0
		alike := l.Ballot(set)
		if !set {
			alike = ^alike
		}
		peers &= alike
	}
	var before uint32
	if countBelow(l, peers) == 0 {
		before = uint32(*count)
		*count = uint16(before + uint32(bits.OnesCount32(peers)))
	}
	return shoal.Shuffle(l, before, bits.TrailingZeros32(peers)) + countBelow(l, peers)
}

// order turns the digits of a lane's elements into their places in the ordered
// tile. start is where in dst the lane's own digit goes.
func (r *ranking) order(l shoal.Lane, own *[perLane]uint32, start int, ballots bool) {
	lane := l.Local.X
	for k, digit := range own {
		own[k] = r.claim(l, digit%digits, ballots)*digits + digit
	}
	l.Barrier()
	var total uint32
	for subgroup := range subgroups {
		total += uint32(r.counts[subgroup][lane])
	}
	at := sumOfEarlierLanes(l, &r.totals, total)
	r.shifts[lane] = start - int(at)
	for subgroup := range subgroups {
		count := &r.counts[subgroup][lane]
		*count, at = uint16(at), at+uint32(*count)
	}
	l.Barrier()
	for k, claimed := range own {
		own[k] = uint32(r.counts[lane/shoal.SubgroupSize][claimed%digits]) + claimed/digits
	}
}

// readTile returns a lane's elements of a tile, and their digits. Past the end it
// gives the last digit, which keeps those places last.
func readTile[T any, K Real](l shoal.Lane, src []T, first int, key func(T) K, p pass) (own [perLane]T, ownDigits [perLane]uint32) {
	withTile(first, sortTileSize, len(src), func(size int) {
		// Comparing with what is left keeps no register for each place.
		left := size - ownPlace(l.Local.X, 0)
		for k := range own {
			if ownDigits[k] = digits - 1; k*shoal.SubgroupSize < left {
				own[k] = src[first+ownPlace(l.Local.X, k)]
				ownDigits[k] = digitOf(key(own[k]), p)
			}
		}
	})
	return own, ownDigits
}

// writeTile stores the ordered tile, given the element and the value at each place.
func writeTile[T, V any, K Real](l shoal.Lane, dst table[T, V], first int, r *ranking, key func(T) K, p pass, at func(place int) (T, V)) {
	withTile(first, sortTileSize, len(dst.elements), func(size int) {
		for k := range perLane {
			if place := k*lanes + l.Local.X; k*lanes < size-l.Local.X {
				element, value := at(place)
				// The test always holds, but unlike a bounds check it needs no branch.
				if to := r.shifts[digitOf(key(element), p)] + place; uint(to) < uint(len(dst.elements)) {
					if dst.elements[to] = element; len(dst.values) > 0 {
						dst.values[to] = value
					}
				}
			}
		}
	})
}

// An orderedTile is a tile in the order of its digits.
type orderedTile[T, V any] struct {
	values   [sortTileSize]V
	elements [sortTileSize]T
}

// fill reads a tile of src into t.
func fill[T, V any, K Real](l shoal.Lane, t *orderedTile[T, V], src table[T, V], first, start int, r *ranking, key func(T) K, p pass, ballots bool) {
	own, places := readTile(l, src.elements, first, key, p)
	r.order(l, &places, start, ballots)
	for k, place := range places {
		t.elements[place%sortTileSize] = own[k]
		if i := first + ownPlace(l.Local.X, k); i < len(src.values) {
			t.values[place%sortTileSize] = src.values[i]
		}
	}
	l.Barrier()
}

func (t *orderedTile[T, V]) at(place int) (T, V) { return t.elements[place], t.values[place] }

//shoal:kernel group=lanes
func moveThroughShared[T, V any, K Real](l shoal.Lane, dst []T, dstValues []V, src []T, srcValues []V, starts []int, offsets []uint16, found []survey,
	key func(T) K, p pass, spanBits uint8, ballots bool, r *shoal.Shared[ranking], tile *shoal.Shared[orderedTile[T, V]]) {
	if !found[0].needs(p) {
		return
	}
	first := l.Group.X * sortTileSize
	fill(l, &tile.V, table[T, V]{src, srcValues}, first, destination(l, starts, offsets, spanBits), &r.V, key, p, ballots)
	writeTile(l, table[T, V]{dst, dstValues}, first, &r.V, key, p, tile.V.at)
}

// origin returns where to keep the place that an element of the ordered tile has
// now. Two fit in each word of the marks, which are idle by then, and so this needs
// no more shared memory than every GPU has.
func (r *ranking) origin(place uint32) (word *uint32, shift uint32) {
	return &r.marks[place/digits%subgroups][place%digits], place / (subgroups * digits) % 2 * 16
}

// moveByOrigin is for elements too large to share. It reads each again from its origin.
//
//shoal:kernel group=lanes
func moveByOrigin[T, V any, K Real](l shoal.Lane, dst []T, dstValues []V, src []T, srcValues []V, starts []int, offsets []uint16, found []survey,
	key func(T) K, p pass, spanBits uint8, ballots bool, r *shoal.Shared[ranking]) {
	if !found[0].needs(p) {
		return
	}
	first := l.Group.X * sortTileSize
	_, places := readTile(l, src, first, key, p)
	r.V.order(l, &places, destination(l, starts, offsets, spanBits), ballots)
	for k, place := range places {
		word, shift := r.V.origin(place)
		atomic.OrUint32(word, uint32(ownPlace(l.Local.X, k))<<shift)
	}
	l.Barrier()
	writeTile(l, table[T, V]{dst, dstValues}, first, &r.V, key, p, func(place int) (element T, value V) {
		word, shift := r.V.origin(uint32(place))
		i := min(first+int(uint16(*word>>shift)), len(src)-1) // which spares a check
		if len(srcValues) > 0 {
			value = srcValues[i]
		}
		return src[i], value
	})
}

// sortInShared makes every pass over one tile, in place.
//
//shoal:kernel group=lanes
func sortInShared[T, V any, K Real](l shoal.Lane, x []T, values []V, key func(T) K, passes pass, ballots bool,
	r *shoal.Shared[ranking], tile *shoal.Shared[orderedTile[T, V]]) {
	for p := range passes {
		fill(l, &tile.V, table[T, V]{x, values}, 0, 0, &r.V, key, p, ballots)
		for subgroup := range subgroups {
			r.V.counts[subgroup][l.Local.X] = 0
		}
		for k := range perLane {
			// A lane stores the places that it reads in the next pass.
			if place := ownPlace(l.Local.X, k); place < len(x) {
				if x[place] = tile.V.elements[place]; len(values) > 0 {
					values[place] = tile.V.values[place]
				}
			}
		}
	}
}
