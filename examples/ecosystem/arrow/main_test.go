package main

import (
	"math/rand/v2"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/shoal/shoal"
)

func Example() {
	main()
	// Output: [2.5 2.5 (null) (null)]
}

// Slices of columns start in the middle of a byte of their bitmaps.
func TestSlicedColumns(t *testing.T) {
	dev, err := shoal.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer dev.Close()
	r := rand.New(rand.NewPCG(1, 2))
	totals, counts := array.NewFloat32Builder(memory.DefaultAllocator), array.NewInt32Builder(memory.DefaultAllocator)
	for range 1100 {
		totals.AppendValues([]float32{r.Float32()}, []bool{r.IntN(5) > 0})
		counts.AppendValues([]int32{r.Int32N(6)}, []bool{r.IntN(5) > 0})
	}
	allTotals, allCounts := totals.NewArray(), counts.NewArray()

	mem := memory.NewCheckedAllocator(memory.DefaultAllocator)
	defer mem.AssertSize(t, 0)
	for _, n := range []int64{0, 1, 1001} {
		total, count := array.NewSlice(allTotals, 3, 3+n).(*array.Float32), array.NewSlice(allCounts, 13, 13+n).(*array.Int32)
		prices, err := unitPrices(t.Context(), dev, mem, total, count)
		if err != nil || prices.Len() != int(n) {
			t.Fatal(prices, err)
		}
		for i := range prices.Len() {
			null := total.IsNull(i) || count.IsNull(i) || count.Value(i) == 0
			if prices.IsNull(i) != null || !null && prices.Value(i) != total.Value(i)/float32(count.Value(i)) {
				t.Fatalf("row %d: %s / %s gave %s", i, total.ValueStr(i), count.ValueStr(i), prices.ValueStr(i))
			}
		}
		prices.Release()
	}
}
