// Package ordering has kernels with atomics. Above each are the fences of its PTX,
// with the atomics between them.
package ordering

import (
	"sync/atomic"

	"github.com/shoal/shoal"
)

// ptx: red red
//
//shoal:kernel
func tallies(t shoal.Thread, counts []int32, sums []float64, keys []int) {
	shoal.AtomicAdd(&counts[keys[t.X]], 1)
	shoal.AtomicAdd(&sums[keys[t.X]], 2)
}

type summary struct{ least, most, count int32 }

// ptx: red red red
//
//shoal:kernel
func fields(t shoal.Thread, all []summary, keys []int, in []int32) {
	s := &all[keys[t.X]]
	shoal.AtomicMin(&s.least, in[t.X])
	shoal.AtomicMax(&s.most, in[t.X])
	shoal.AtomicAdd(&s.count, 1)
}

// ptx: atom atom
//
//shoal:kernel
func flags(t shoal.Thread, seen []int32, from, to []int) {
	atomic.StoreInt32(&seen[from[t.X]], 1)
	atomic.StoreInt32(&seen[to[t.X]], 1)
}

// ptx: atom red
//
//shoal:kernel
func ticketAndTally(t shoal.Thread, s *summary, kept, in []int32) {
	kept[atomic.AddInt32(&s.count, 1)-1] += in[t.X]
	shoal.AtomicMax(&s.most, in[t.X])
}

// ptx: atom
//
//shoal:kernel
func buckets(t shoal.Thread, next, sorted []int32, keys []uint8) {
	sorted[atomic.AddInt32(&next[keys[t.X]], 1)-1] = int32(t.X)
}

// ptx: atom atom
//
//shoal:kernel
func partition(t shoal.Thread, counts, low, high, in []int32) {
	if v := in[t.X]; v < 0 {
		low[atomic.AddInt32(&counts[0], 1)-1] = v
		return
	}
	high[atomic.AddInt32(&counts[1], 1)-1] = in[t.X]
}

// ptx: atom
//
//shoal:kernel
func appendRuns(t shoal.Thread, count *int32, out, in []int32) {
	for n := in[t.X]; n > 0; n /= 2 {
		end := atomic.AddInt32(count, n)
		for i := end - n; i < end; i++ {
			out[i] = n
		}
	}
}

// ptx: ld atom
//
//shoal:kernel
func retry(t shoal.Thread, products []uint32, keys []int) {
	for {
		p := &products[keys[t.X]]
		if old := atomic.LoadUint32(p); atomic.CompareAndSwapUint32(p, old, old*3) {
			return
		}
	}
}

// ptx: atom atom
//
//shoal:kernel group=64
func appendByGroup(l shoal.Lane, count *int32, out []int32, size, end *shoal.Shared[int32]) {
	own := atomic.AddInt32(&size.V, 1)
	if l.Barrier(); l.Local.X == 0 {
		end.V = atomic.AddInt32(count, size.V)
	}
	l.Barrier()
	out[end.V-own] = int32(l.X)
}

// ptx: atom sc.gpu ld
//
//shoal:kernel
func storeThenLoad(t shoal.Thread, flags []int32) int32 {
	atomic.StoreInt32(&flags[t.X], 1)
	return atomic.LoadInt32(&flags[t.X^1])
}

// ptx: red sc.gpu ld
//
//shoal:kernel
func addThenLoad(t shoal.Thread, counts []int32) int32 {
	atomic.AddInt32(&counts[t.X], 1)
	return atomic.LoadInt32(&counts[t.X^1])
}

// ptx: atom sc.gpu atom
//
//shoal:kernel
func twoStores(t shoal.Thread, last []int32) {
	atomic.StoreInt32(&last[t.X], 1)
	atomic.StoreInt32(&last[t.X^1], 2)
}

// ptx: sc.gpu atom
//
//shoal:kernel
func ticketsInTurn(t shoal.Thread, next []int32, keys []int) (sum int32) {
	for k := keys[t.X]; k > 0; k /= 2 {
		sum += atomic.AddInt32(&next[k], 1)
	}
	return sum
}

// ptx: atom sc.cta ld
//
//shoal:kernel group=64
func withinGroup(l shoal.Lane, flags *shoal.Shared[[64]int32]) int32 {
	atomic.StoreInt32(&flags.V[l.Local.X], 1)
	return atomic.LoadInt32(&flags.V[l.Local.X^32])
}

// Each lane has a place of its own, and the barrier chains one's store to another's load.
//
// ptx: atom sc.gpu ld
//
//shoal:kernel group=2
func throughBarrier(l shoal.Lane, flags []int32) (seen int32) {
	p := &flags[(l.Group.X+l.Local.X)&1]
	if l.Local.X == 0 {
		atomic.StoreInt32(p, 1)
	}
	if l.Barrier(); l.Local.X == 1 {
		seen = atomic.LoadInt32(p)
	}
	return seen
}

// ptx: acq_rel.gpu atom.acquire.gpu
//
//shoal:kernel
func lastSums(t shoal.Thread, done *int32, parts, total []int32) {
	parts[t.X] = int32(t.X)
	if atomic.AddInt32(done, 1) == int32(t.Size.X) {
		total[0] = parts[0]
	}
}

// ptx: red acq_rel.gpu atom.acquire.gpu
//
//shoal:kernel
func lastReadsTally(t shoal.Thread, done, sum, total *int32) {
	atomic.AddInt32(sum, int32(t.X))
	if atomic.AddInt32(done, 1) == int32(t.Size.X) {
		*total = *sum
	}
}

// Nothing is read, but the two stores must come from one thread.
//
// ptx: atom.acquire.gpu acq_rel.gpu atom
//
//shoal:kernel
func lockedStores(t shoal.Thread, lock *int32, pair []int) {
	if atomic.CompareAndSwapInt32(lock, 0, 1) {
		pair[0], pair[1] = t.X, -t.X
		atomic.StoreInt32(lock, 0)
	}
}

// ptx: atom sc.gpu ld
//
//shoal:kernel
func waitForOne(t shoal.Thread, flags []int32) {
	atomic.StoreInt32(&flags[t.X], 1)
	for atomic.LoadInt32(&flags[t.X/2]) == 0 {
	}
}

// ptx: atom sc.gpu ld
//
//shoal:kernel
func waitForAny(t shoal.Thread, flags []int32) {
	atomic.StoreInt32(&flags[t.X], 1)
	for i := 0; atomic.LoadInt32(&flags[i&127]) == 0; i += 3 {
	}
}
