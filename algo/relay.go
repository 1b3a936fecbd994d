package algo

import (
	"sync/atomic"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/internal/knobs"
)

// Where a group that has started is sure to go on, a scan needs only one pass: each
// group takes the next tile, posts a total, and waits for the totals before it.
//
// Tiles are gathered into the same runs, blocks and tiles of tiles as by a scan of
// their totals, so the floats agree with that. A tile posts the total of the largest
// such part that ends with it, and so no wait is more than a few posts deep.
const (
	relayLevels = 6
	maxRelayed  = scanTile * scanTile // tiles
)

// A level is the parts of one size, in tiles, and how many of them make a larger one.
type level struct{ sizeBits, count uint32 }

func levelOf(i int) level {
	switch tileBits := uint32(i / 3 * 12); i % 3 {
	case 0:
		return level{tileBits, runSize}
	case 1:
		return level{tileBits + 2, blockRuns}
	default:
		return level{tileBits + 7, scanBlocks}
	}
}

// before returns how many parts come before the one that holds a tile, within the larger one.
func (v level) before(tile int) int { return int(uint32(tile) >> (v.sizeBits & 31) & (v.count - 1)) }

// A post is a total, once it is ready.
type post[T any] struct {
	total T
	ready uint32
}

// relays reports whether so many tiles can be scanned in one pass.
func (j *job) relays(tiles, sharedBytes int) bool {
	return tiles <= maxRelayed && knobs.GroupsWait(j.info.Backend) && j.together(sharedBytes)
}

// A relay is what a group shares to learn its tile and the carry into it.
type relay[T any] struct {
	earlier [relayLevels][shoal.SubgroupSize]T
	carry   T
	tile    uint32
}

// claim returns a tile, all of whose predecessors are with groups that have started.
// Nobody reads the last tile's post, so that counts the claims.
func (r *relay[T]) claim(l shoal.Lane, posts []post[T]) int {
	if l.Local.X == 0 {
		r.tile = atomic.AddUint32(&posts[len(posts)-1].ready, 1) - 1
	}
	l.Barrier()
	return min(int(r.tile), len(posts)-1) // which spares checks
}

// pass posts what later tiles need, and returns initial combined with the earlier
// ones. Only the first lane calls total, which gives the tile's own.
func (r *relay[T]) pass(l shoal.Lane, posts []post[T], tile int, initial T, op func(T, T) T, total func() T) T {
	ends := 0 // the tile is the last of its part at so many levels
	for i := range relayLevels - 1 {
		if v := levelOf(i); ends == i && v.before(tile) == int(v.count)-1 {
			ends++
		}
	}
	// Posting waits for no more than it needs, or every tile would wait for the one before.
	r.await(l, posts, tile, 0, ends)
	if l.Local.X == 0 && tile < len(posts)-1 {
		own := total()
		for i := range relayLevels - 1 {
			if i < ends {
				own = op(r.fold(r.earlier[i][0], i, 1, tile, op), own)
			}
		}
		posts[tile].total = own
		atomic.StoreUint32(&posts[tile].ready, 1)
	}
	r.await(l, posts, tile, ends, relayLevels)
	if l.Local.X == 0 {
		for i := range relayLevels {
			initial = r.fold(initial, relayLevels-1-i, 0, tile, op)
		}
		r.carry = initial
	}
	l.Barrier()
	return r.carry
}

// await fetches the earlier parts' totals at the levels from lo up to hi, with a
// subgroup for each level.
func (r *relay[T]) await(l shoal.Lane, posts []post[T], tile, lo, hi int) {
	if i, part := l.Local.X/shoal.SubgroupSize, l.Local.X%shoal.SubgroupSize; lo <= i && i < min(hi, relayLevels) {
		if v := levelOf(i); part < v.before(tile) {
			last := (uint32(tile)>>(v.sizeBits&31)-uint32(v.before(tile)-part-1))<<(v.sizeBits&31) - 1
			p := &posts[min(int(last), tile)]
			for atomic.LoadUint32(&p.ready) == 0 {
			}
			r.earlier[i][part] = p.total
		}
	}
	l.Barrier()
}

// fold combines total with the earlier parts of a level, from one on.
func (r *relay[T]) fold(total T, level, from, tile int, op func(T, T) T) T {
	for part := from; part < min(levelOf(level).before(tile), shoal.SubgroupSize); part++ {
		total = op(total, r.earlier[level][part])
	}
	return total
}
