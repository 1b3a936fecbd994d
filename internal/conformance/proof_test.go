package conformance

import (
	"testing"

	"github.com/shoal/shoal"
)

// wrappedStart has an inner loop that starts above its end, once j has wrapped.
//
//shoal:kernel
func wrappedStart(t shoal.Thread, in []uint64) (sum uint64) {
	for i := range uint64(3) {
		for j := i - 1; j < 3; j++ {
			sum = sum*7 + j + in[t.X]
		}
	}
	return sum
}

func TestWrappedStart(t *testing.T) {
	in := noise[uint64](64)
	start(t).agree(Case{Grid: shoal.Grid(len(in)), Go: wrappedStart,
		Call: func(a *Args) shoal.Call { return wrappedStartCall(Dest[uint64](a), In(a, in)) }})
}

// buriedBound tests its counter deep inside the loop's condition.
//
//shoal:kernel
func buriedBound(t shoal.Thread, in []int32, n int) (sum int32) {
	for i := 0; ; i++ {
		goOn := t.X%3 != 0
		if goOn {
			goOn = in[t.X+i]%5 != 0 && i < n
		}
		if !goOn {
			return sum + int32(i)
		}
		sum += in[i]
	}
}

func TestBuriedBound(t *testing.T) {
	in := noise[int32](80)
	start(t).agree(Case{Grid: shoal.Grid(64), Go: buriedBound,
		Call: func(a *Args) shoal.Call { return buriedBoundCall(Dest[int32](a), In(a, in), Value(a, 4)) }})
}

// assertedRows is in range only because the cells past the last row panic.
//
//shoal:kernel
func assertedRows(t shoal.Thread, in []int32, rows, width int) (sum int32) {
	if t.X >= rows {
		panic("no such row")
	}
	for i := range width {
		sum += in[t.X*width+i]
	}
	return sum
}

func TestAssertedRows(t *testing.T) {
	const rows, width = 70, 256
	in := noise[int32](rows * width)
	start(t).fault(Case{Grid: shoal.Grid(128), Go: assertedRows, Call: func(a *Args) shoal.Call {
		return assertedRowsCall(Dest[int32](a), In(a, in), Value(a, rows), Value(a, width))
	}})
}

// manyExits has more early returns than are ever nested.
//
//shoal:kernel
func manyExits(t shoal.Thread, in []int32) int32 {
	for i := range 60 {
		if v := in[t.X+i]; v&63 == 0 {
			return v + int32(i)
		}
	}
	return -1
}

func TestManyExits(t *testing.T) {
	in := noise[int32](256 + 60)
	start(t).agree(Case{Grid: shoal.Grid(256), Go: manyExits,
		Call: func(a *Args) shoal.Call { return manyExitsCall(Dest[int32](a), In(a, in)) }})
}
