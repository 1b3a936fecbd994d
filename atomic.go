package shoal

import (
	"sync/atomic"
	"unsafe"
)

// Number is the set of 32- and 64-bit integers and floats.
type Number interface {
	~int32 | ~uint32 | ~int64 | ~uint64 | ~int | ~uint | ~uintptr | ~float32 | ~float64
}

// AtomicAdd atomically adds v to *p and returns the new value.
func AtomicAdd[T Number](p *T, v T) T {
	if one := T(1); one/2 != 0 {
		return atomicUpdate(p, func(old T) T { return old + v })
	}
	if unsafe.Sizeof(v) == 4 {
		return T(atomic.AddUint32(bitsAt[uint32](p), uint32(v)))
	}
	return T(atomic.AddUint64(bitsAt[uint64](p), uint64(v)))
}

// AtomicMin atomically sets *p to min(*p, v) and returns the new value.
func AtomicMin[T Number](p *T, v T) T {
	return atomicUpdate(p, func(old T) T { return min(old, v) })
}

// AtomicMax atomically sets *p to max(*p, v) and returns the new value.
func AtomicMax[T Number](p *T, v T) T {
	return atomicUpdate(p, func(old T) T { return max(old, v) })
}

// AtomicCompareAndSwap atomically sets *p to new if it holds old, and reports
// whether it did. Floats compare by their bits.
func AtomicCompareAndSwap[T Number](p *T, old, new T) bool {
	if unsafe.Sizeof(old) == 4 {
		return atomic.CompareAndSwapUint32(bitsAt[uint32](p), *bitsAt[uint32](&old), *bitsAt[uint32](&new))
	}
	return atomic.CompareAndSwapUint64(bitsAt[uint64](p), *bitsAt[uint64](&old), *bitsAt[uint64](&new))
}

func atomicUpdate[T Number](p *T, next func(T) T) T {
	for {
		var old T
		if unsafe.Sizeof(old) == 4 {
			*bitsAt[uint32](&old) = atomic.LoadUint32(bitsAt[uint32](p))
		} else {
			*bitsAt[uint64](&old) = atomic.LoadUint64(bitsAt[uint64](p))
		}
		if v := next(old); AtomicCompareAndSwap(p, old, v) {
			return v
		}
	}
}

// bitsAt views a number as the unsigned integer of its size.
func bitsAt[U uint32 | uint64, T Number](p *T) *U { return (*U)(unsafe.Pointer(p)) }
