package algo_test

import (
	"context"
	"fmt"
	"log"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/algo"
	"github.com/shoal/shoal/math32"
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	ctx, dev := context.Background(), must(shoal.Open())
	defer dev.Close()

	x := []float32{3, 1, 4, 1, 5}
	total, err := algo.Sum(ctx, dev, x)
	fmt.Println(total, err)

	err = algo.Sort(ctx, dev, x)
	fmt.Println(x, err)
	// Output:
	// 14 <nil>
	// [1 1 3 4 5] <nil>
}

//shoal:kernel
func distance(t shoal.Thread, x, y []float32) float32 {
	return math32.Sqrt(x[t.X]*x[t.X] + y[t.X]*y[t.X])
}

// In a pipeline, a kernel's results are added up without ever being stored.
func ExampleLaunchSum() {
	ctx, dev := context.Background(), must(shoal.Open())
	defer dev.Close()

	x, y, total := []float32{3, 5, 8}, []float32{4, 12, 15}, make([]float32, 1)
	p := must(dev.Record(func(r *shoal.Recorder) {
		distances := shoal.Temp[float32](r, len(x))
		r.Launch(shoal.Grid(len(x)), distanceCall(distances, x, y))
		algo.LaunchSum[float32](r, total, distances)
	}))
	defer p.Close()
	check(p.Run(ctx))
	fmt.Printf("%.1f\n", total[0])
	// Output: 35.0
}

//shoal:func
func gcd(a, b int32) int32 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

func ExampleReduce() {
	ctx, dev := context.Background(), must(shoal.Open())
	defer dev.Close()

	fmt.Println(algo.Reduce(ctx, dev, []int32{84, 126, 210}, 0, gcdFunc))
	// Output: 42 <nil>
}

func ExampleExclusiveSum() {
	ctx, dev := context.Background(), must(shoal.Open())
	defer dev.Close()

	lengths, offsets := []int{3, 0, 2, 4}, make([]int, 4)
	check(algo.ExclusiveSum(ctx, dev, offsets, lengths))
	fmt.Println(offsets)
	// Output: [0 3 3 5]
}

func ExampleCompact() {
	ctx, dev := context.Background(), must(shoal.Open())
	defer dev.Close()

	fmt.Println(algo.Compact(ctx, dev, []int32{10, 20, 30, 40}, []bool{true, false, false, true}))
	// Output: [10 40] <nil>
}

func ExampleHistogramRange() {
	ctx, dev := context.Background(), must(shoal.Open())
	defer dev.Close()

	fmt.Println(algo.HistogramRange(ctx, dev, []float32{0.1, 0.2, 0.6, 1, 7}, 4, 0, 1))
	// Output: [2 0 1 1] <nil>
}

type particle struct {
	ID    int32
	Depth float32
}

//shoal:func
func farthestFirst(p particle) float32 { return -p.Depth }

func ExampleSortBy() {
	ctx, dev := context.Background(), must(shoal.Open())
	defer dev.Close()

	particles := []particle{{1, 2.5}, {2, 9}, {3, 2.5}}
	check(algo.SortBy(ctx, dev, particles, farthestFirstFunc))
	fmt.Println(particles)
	// Output: [{2 9} {1 2.5} {3 2.5}]
}

func ExampleMatMul() {
	ctx, dev := context.Background(), must(shoal.Open())
	defer dev.Close()

	a := must(shoal.FromRows([][]float32{{1, 2, 3}, {4, 5, 6}}))
	c := must(shoal.NewView2D[float32](make([]float32, 4), 2, 2))
	check(algo.MatMul(ctx, dev, c, a, a.Transpose()))
	fmt.Println(c.Rows())
	// Output: [[14 32] [32 77]] <nil>
}
