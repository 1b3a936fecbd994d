package conformance

import (
	"testing"

	"github.com/shoal/shoal"
)

// wrappedIndexes has indexes that are in range only once their constants are added.
//
//shoal:kernel
func wrappedIndexes(t shoal.Thread, table []int32, at []uint32) [3]int32 {
	u := at[t.X]
	return [...]int32{table[u+5], table[int(int32(u))+6], table[int(u|1<<31|0x7ffffff8)-(1<<32-8)]}
}

func TestWrappedIndexes(t *testing.T) {
	table, at := noise[int32](20), generate(64, func(i int) uint32 { return uint32(i%10 - 5) })
	start(t).agree(Case{Grid: shoal.Grid(len(at)), Go: wrappedIndexes, Call: func(a *Args) shoal.Call {
		return wrappedIndexesCall(Dest[[3]int32](a), In(a, table), In(a, at))
	}})
}
