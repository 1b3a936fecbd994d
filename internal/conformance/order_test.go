package conformance

import (
	"sync/atomic"
	"testing"

	"github.com/shoal/shoal"
)

// raiseThenLook has each of a pair of threads raise its flag and look at the other's.
//
//shoal:kernel
func raiseThenLook(t shoal.Thread, flags []int32, apart int) int32 {
	atomic.StoreInt32(&flags[t.X], 1)
	return atomic.LoadInt32(&flags[t.X^apart])
}

// lockedPair has each thread that gets a lock leave two words that belong together.
//
//shoal:kernel
func lockedPair(t shoal.Thread, locks []int32, first, second []int) {
	if i := t.X % len(locks); atomic.CompareAndSwapInt32(&locks[i], 0, 1) {
		first[i], second[i] = t.X, t.X
		atomic.StoreInt32(&locks[i], 0)
	}
}

func TestAtomicsHaveOneOrder(t *testing.T) {
	start(t).eachDevice(func(t *testing.T, dev *shoal.Device) {
		if backend := dev.Info().Backend; backend == "webgpu" || backend == "opencl" {
			t.Skip("the language promises no such order")
		}
		n := 1 << 10
		if dev.Info().GPU && dev.Info().Backend != interpreter {
			n = 1 << 20
		}
		for _, apart := range []int{1, 32, 512} {
			seen := make([]int32, n)
			if err := dev.Run(t.Context(), shoal.Grid(n), raiseThenLookCall(seen, make([]int32, n), apart)); err != nil {
				t.Fatal(err)
			}
			for i := range seen {
				if seen[i]+seen[i^apart] == 0 {
					t.Fatalf("neither of the threads %d and %d saw the other's store", i, i^apart)
				}
			}
		}
		first, second := make([]int, n/64), make([]int, n/64)
		if err := dev.Run(t.Context(), shoal.Grid(n), lockedPairCall(make([]int32, n/64), first, second)); err != nil {
			t.Fatal(err)
		}
		for i := range first {
			if first[i] != second[i] {
				t.Fatalf("under lock %d, one word is from thread %d and the other from %d", i, first[i], second[i])
			}
		}
	})
}
