package main

import (
	"github.com/shoal/shoal"
	"github.com/shoal/shoal/math32"
)

// maths times functions of math32 against CUDA's, in loops that touch no memory.
var maths = set{name: "maths", benchmarks: []benchmark{
	sweepBenchmark("sumExp", sumExp, sumExpCall, -10, 10),
	sweepBenchmark("sumLog", sumLog, sumLogCall, 1, 100),
	sweepBenchmark("sumSin", sumSin, sumSinCall, -100, 100),
	sweepBenchmark("sumErfc", sumErfc, sumErfcCall, -4, 4),
}}

// sweepBenchmark runs a kernel of this file from starting points in [lo, hi).
func sweepBenchmark(name string, kernel any, call func(out, start *shoal.Buffer[float32], steps int) shoal.Call, lo, hi float32) benchmark {
	return benchmark{name: name, target: 1 / 1.1, setup: func(w *workspace) job {
		n, steps := w.size(1<<22, 64), w.fixed(1024, 8)
		out, start := output[float32](w, n), w.floats(n, lo, hi)
		return job{
			grid: shoal.Grid(n), call: call(out.buffer, start.buffer, steps),
			kernel: kernel, args: []any{out, start, steps},
		}
	}}
}

// sweep sums f over steps points from x upwards.
func sweep(f func(float32) float32, x float32, steps int) float32 {
	var sum float32
	for range steps {
		sum += f(x)
		x += 1.0 / 1024
	}
	return sum
}

//shoal:kernel
func sumExp(t shoal.Thread, start []float32, steps int) float32 {
	return sweep(math32.Exp, start[t.X], steps)
}

//shoal:kernel
func sumLog(t shoal.Thread, start []float32, steps int) float32 {
	return sweep(math32.Log, start[t.X], steps)
}

//shoal:kernel
func sumSin(t shoal.Thread, start []float32, steps int) float32 {
	return sweep(math32.Sin, start[t.X], steps)
}

//shoal:kernel
func sumErfc(t shoal.Thread, start []float32, steps int) float32 {
	return sweep(math32.Erfc, start[t.X], steps)
}
