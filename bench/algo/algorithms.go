package main

import (
	"log"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/algo"
	"github.com/shoal/shoal/math32"
)

// The peers know the algorithms by these names.
var algorithms = []struct {
	name string
	run  func(*bench)
}{
	{"sum", sum},
	{"dot", dot},
	{"argmax", argMax},
	{"fused-sum", fusedSum},
	{"scan", scan},
	{"compact", compact},
	{"histogram", histogram},
	{"sort", sortKeys[uint32]},
	{"sort-float32", sortKeys[float32]},
	{"sort-int64", sortKeys[int64]},
	{"sort-pairs", sortPairs},
	{"matmul", matMul},
	{"matmul-transposed", matMulTransposed},
}

// random returns any integers, or floats from 0 to 1.
func random[T algo.Real](n int, seed uint64) []T {
	x, source := make([]T, n), rand.New(rand.NewPCG(seed, 1))
	for i := range x {
		if one := T(1); one/2 != 0 {
			x[i] = T(source.Float32())
		} else {
			x[i] = T(source.Uint64())
		}
	}
	return x
}

func upload[T any](b *bench, x []T) *shoal.Buffer[T] {
	buffer := must(shoal.Upload(b.dev, x))
	b.cleanUp = append(b.cleanUp, buffer.Close)
	return buffer
}

func only[T any](buffer *shoal.Buffer[T]) T { return must(buffer.Download())[0] }

func (b *bench) verify(ok bool) {
	if !ok {
		log.Fatalf("%s of %d elements is wrong", b.algorithm, b.n)
	}
}

// verifySum checks results against the sum of n terms in float64.
func (b *bench) verifySum(n int, term func(int) float64, results ...float32) {
	var want float64
	for i := range n {
		want += term(i)
	}
	for _, got := range results {
		b.verify(math.Abs(float64(got)-want) <= 1e-5*want)
	}
}

// keep stops the compiler from dropping a peer's loop.
//
//go:noinline
func keep(float32) {}

func sum(b *bench) {
	x, got := random[float32](b.n, 1), float32(0)
	in, out := upload(b, x), upload(b, []float32{0})
	b.time(onBuffers, nil, func() { algo.LaunchSum[float32](b.dev, out, in) })
	b.time(onSlices, nil, func() { got = must(algo.Sum(ctx, b.dev, x)) })
	b.verifySum(b.n, func(i int) float64 { return float64(x[i]) }, got, only(out))
	b.hostPeer("a loop", nil, func() {
		var total float32
		for _, v := range x {
			total += v
		}
		keep(total)
	})
}

func dot(b *bench) {
	x, y, got := random[float32](b.n, 1), random[float32](b.n, 2), float32(0)
	left, right, out := upload(b, x), upload(b, y), upload(b, []float32{0})
	b.time(onBuffers, nil, func() { algo.LaunchDot[float32](b.dev, out, left, right) })
	b.time(onSlices, nil, func() { got = must(algo.Dot(ctx, b.dev, x, y)) })
	b.verifySum(b.n, func(i int) float64 { return float64(x[i]) * float64(y[i]) }, got, only(out))
	b.hostPeer("gonum", nil, func() { keep(gonum.Implementation{}.Sdot(b.n, x, 1, y, 1)) })
}

func argMax(b *bench) {
	x, got := random[float32](b.n, 1), 0
	in, out := upload(b, x), upload(b, []int{0})
	b.time(onBuffers, nil, func() { algo.LaunchArgMax[float32](b.dev, out, in) })
	b.time(onSlices, nil, func() { got = must(algo.ArgMax(ctx, b.dev, x)) })
	b.verify(got == slices.Index(x, slices.Max(x)) && got == only(out))
	b.hostPeer("gonum", nil, func() { keep(x[gonum.Implementation{}.Isamax(b.n, x, 1)]) })
}

//shoal:kernel
func term(t shoal.Thread, x, y []float32) float32 {
	return math32.Sqrt(x[t.X]*x[t.X]+y[t.X]*y[t.X])/2 + 1
}

func recordTerms[M shoal.Mem[float32]](b *bench, out, x, y M) func() {
	p := must(b.dev.Record(func(r *shoal.Recorder) {
		terms := shoal.Temp[float32](r, b.n)
		r.Launch(shoal.Grid(b.n), termCall(terms, x, y))
		algo.LaunchSum[float32](r, out, terms)
	}))
	b.cleanUp = append(b.cleanUp, p.Close)
	if _, plain := any(out).([]float32); plain {
		return func() { check(p.Run(ctx)) }
	}
	return func() { p.Launch() }
}

func fusedSum(b *bench) {
	x, y, got, out := random[float32](b.n, 1), random[float32](b.n, 2), []float32{0}, upload(b, []float32{0})
	b.time(onBuffers, nil, recordTerms(b, out, upload(b, x), upload(b, y)))
	b.time(onSlices, nil, recordTerms(b, got, x, y))
	b.verifySum(b.n, func(i int) float64 { return float64(term(shoal.Thread{X: i}, x, y)) }, got[0], only(out))
	b.hostPeer("a loop", nil, func() {
		var total float32
		for i, v := range x {
			total += math32.Sqrt(v*v+y[i]*y[i])/2 + 1
		}
		keep(total)
	})
}

func scan(b *bench) {
	x, got := random[float32](b.n, 1), make([]float32, b.n)
	in, out := upload(b, x), upload(b, got)
	b.time(onBuffers, nil, func() { algo.LaunchInclusiveSum[float32](b.dev, out, in) })
	b.time(onSlices, nil, func() { check(algo.InclusiveSum(ctx, b.dev, got, x)) })
	b.verify(slices.Equal(got, must(out.Download())))
	var want float64
	for i, v := range x {
		want += float64(v)
		b.verify(math.Abs(float64(got[i])-want) <= 1e-5*want)
	}
	b.hostPeer("a loop", nil, func() {
		var total float32
		for i, v := range x {
			total += v
			got[i] = total
		}
	})
}

//shoal:func
func isUpper(v float32) bool { return v >= 0.5 }

func compact(b *bench) {
	x, got := random[float32](b.n, 1), []float32(nil)
	in, out, count := upload(b, x), upload(b, x), upload(b, []int{0})
	b.time(onBuffers, nil, func() { algo.LaunchCompactFunc(b.dev, out, count, in, isUpperFunc) })
	b.time(onSlices, nil, func() { got = must(algo.CompactFunc(ctx, b.dev, x, isUpperFunc)) })
	plain := func() []float32 {
		upper := make([]float32, 0, len(x))
		for _, v := range x {
			if isUpper(v) {
				upper = append(upper, v)
			}
		}
		return upper
	}
	b.verify(slices.Equal(got, plain()) && slices.Equal(got, must(out.Download())[:only(count)]))
	b.hostPeer("a loop", nil, func() { got = plain() })
}

func histogram(b *bench) {
	x, got := random[uint8](b.n, 1), make([]int, 256)
	in, out := upload(b, x), upload(b, got)
	b.time(onBuffers, nil, func() { algo.LaunchHistogram[uint8](b.dev, out, in) })
	b.time(onSlices, nil, func() { got = must(algo.Histogram(ctx, b.dev, x, 256)) })
	plain := func() []int {
		counts := make([]int, 256)
		for _, v := range x {
			counts[v]++
		}
		return counts
	}
	b.verify(slices.Equal(got, plain()) && slices.Equal(got, must(out.Download())))
	b.hostPeer("a loop", nil, func() { got = plain() })
}

// windows returns a function that fills x with other random keys at each call, and
// returns them. A processor would learn the branches of one short input by heart.
func windows[T algo.Real](x []T) func() []T {
	pool, at := random[T](max(len(x), 1<<20), 1), 0
	return func() []T {
		if at += len(x); at+len(x) > len(pool) {
			at = 0
		}
		return pool[at:][:copy(x, pool[at:])]
	}
}

// digest is the same for the same elements in any order.
func digest[T algo.Real](x []T) (sum uint64) {
	for _, v := range x {
		bits := math.Float64bits(float64(v)) * 0x9E3779B97F4A7C15
		sum += bits ^ bits>>29
	}
	return sum
}

func sortKeys[T algo.Real](b *bench) {
	x := make([]T, b.n)
	refill := windows(x)
	input := refill()
	original, keys := upload(b, x), upload(b, x)
	b.time(onBuffers, func() { shoal.LaunchCopy[T](b.dev, keys, original) }, func() { algo.LaunchSort[T](b.dev, keys) })
	got := must(keys.Download())
	b.verify(slices.IsSorted(got) && digest(got) == digest(input))
	b.time(onSlices, func() { input = refill() }, func() { check(algo.Sort(ctx, b.dev, x)) })
	b.verify(slices.IsSorted(x) && digest(x) == digest(input))
	b.hostPeer("slices.Sort", func() { refill() }, func() { slices.Sort(x) })
}

func sortPairs(b *bench) {
	input, places := random[uint32](b.n, 1), make([]uint32, b.n)
	for i := range places {
		places[i] = uint32(i)
	}
	verify := func(keys, values []uint32) {
		for i, from := range values {
			b.verify(keys[i] == input[from] && (i == 0 || keys[i-1] < keys[i] || keys[i-1] == keys[i] && values[i-1] < from))
		}
	}
	original, originalValues, keys, values := upload(b, input), upload(b, places), upload(b, input), upload(b, places)
	b.time(onBuffers, func() {
		shoal.LaunchCopy[uint32](b.dev, keys, original)
		shoal.LaunchCopy[uint32](b.dev, values, originalValues)
	}, func() { algo.LaunchSortPairs[uint32, uint32](b.dev, keys, values) })
	x, y := must(keys.Download()), must(values.Download())
	verify(x, y)
	b.time(onSlices, func() { copy(x, input); copy(y, places) }, func() { check(algo.SortPairs(ctx, b.dev, x, y)) })
	verify(x, y)
}

func matMul(b *bench)           { multiply(b, blas.NoTrans) }
func matMulTransposed(b *bench) { multiply(b, blas.Trans) }

// multiply takes square matrices of about b.n elements, up to a side that suits the device.
func multiply(b *bench, rightWay blas.Transpose) {
	side := min(int(math.Sqrt(float64(b.n))), 2048)
	if b.dev.Info().GPU && b.n >= 4096*4096 {
		side = 4096
	}
	b.n = side * side
	x, y, z := random[float32](b.n, 1), random[float32](b.n, 2), make([]float32, b.n)
	out := upload(b, z)
	views := func(c, left, right shoal.View2D[float32]) [3]shoal.View2D[float32] {
		if rightWay == blas.Trans {
			right = right.Transpose()
		}
		return [...]shoal.View2D[float32]{c, left, right}
	}
	d := views(square(out, side), square(upload(b, x), side), square(upload(b, y), side))
	h := views(square(z, side), square(x, side), square(y, side))
	b.time(onBuffers, nil, func() { algo.LaunchMatMul(b.dev, d[0], d[1], d[2]) })
	b.time(onSlices, nil, func() { check(algo.MatMul(ctx, b.dev, h[0], h[1], h[2])) })
	got := must(out.Download())
	for row := range side {
		column := row * 7919 % side
		b.verifySum(side, func(k int) float64 { return float64(h[1].At(k, row)) * float64(h[2].At(column, k)) }, z[row*side+column], got[row*side+column])
	}
	b.hostPeer("gonum", nil, func() {
		gonum.Implementation{}.Sgemm(blas.NoTrans, rightWay, side, side, side, 1, x, side, y, side, 0, z, side)
	})
}

func square[M shoal.Mem[float32]](m M, side int) shoal.View2D[float32] {
	return must(shoal.NewView2D[float32](m, side, side))
}
