// Arrow derives one Arrow column from two others, nulls included. The kernel reads
// the columns' own buffers and writes the new column's.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/shoal/shoal"
)

//go:generate go tool shoal gen

// A column is an Arrow array as a kernel sees it.
type column[T any] struct {
	values []T
	valid  []byte // a bit for each value, or empty if none is null
	first  int    // the bit of values[0]
}

func columnOf[T arrow.FixedWidthType](a arrow.Array) column[T] {
	return column[T]{arrow.GetValues[T](a.Data(), 1), a.NullBitmapBytes(), a.Data().Offset()}
}

func (c column[T]) has(i int) bool {
	bit := c.first + i
	return len(c.valid) == 0 || c.valid[bit>>3]>>(bit&7)&1 == 1
}

//shoal:kernel
func unitPrice(t shoal.Thread, total column[float32], count column[int32]) float32 {
	return total.values[t.X] / float32(count.values[t.X])
}

// knownPrices gives one byte of the new column's bitmap.
//
//shoal:kernel
func knownPrices(t shoal.Thread, total column[float32], count column[int32]) (bits byte) {
	for bit := range 8 {
		if i := 8*t.X + bit; i < len(count.values) && total.has(i) && count.has(i) && count.values[i] != 0 {
			bits |= 1 << bit
		}
	}
	return bits
}

// unitPrices returns total / count, which is null where either is null or count is zero.
func unitPrices(ctx context.Context, dev *shoal.Device, mem memory.Allocator, total *array.Float32, count *array.Int32) (*array.Float32, error) {
	n := total.Len()
	if count.Len() != n {
		return nil, fmt.Errorf("%d totals, but %d counts", n, count.Len())
	}
	valid, values := memory.NewResizableBuffer(mem), memory.NewResizableBuffer(mem)
	defer valid.Release()
	defer values.Release()
	valid.Resize((n + 7) / 8)
	values.Resize(n * arrow.Float32SizeBytes)

	t, c := columnOf[float32](total), columnOf[int32](count)
	if err := dev.Run(ctx, shoal.Grid(n), unitPriceCall(arrow.GetData[float32](values.Bytes()), t, c)); err != nil {
		return nil, err
	}
	if err := dev.Run(ctx, shoal.Grid(valid.Len()), knownPricesCall(valid.Bytes(), t, c)); err != nil {
		return nil, err
	}
	data := array.NewData(arrow.PrimitiveTypes.Float32, n, []*memory.Buffer{valid, values}, nil, array.UnknownNullCount, 0)
	defer data.Release()
	return array.NewFloat32Data(data), nil
}

func main() {
	dev, err := shoal.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	mem := memory.DefaultAllocator
	totals, counts := array.NewFloat32Builder(mem), array.NewInt32Builder(mem)
	totals.AppendValues([]float32{10, 7.5, 0, 9}, []bool{true, true, false, true})
	counts.AppendValues([]int32{4, 3, 2, 0}, nil)
	prices, err := unitPrices(context.Background(), dev, mem, totals.NewFloat32Array(), counts.NewInt32Array())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(prices)
}
