package main

import "github.com/shoal/shoal"

// suite is the fourteen kernels behind the headline figure.
var suite = set{name: "suite", benchmarks: []benchmark{
	{name: "matmul", target: 6, peers: []string{"cuBLAS"}, setup: func(w *workspace) job {
		j, _, _, _ := matmulJob(w)
		return j
	}},
	{name: "minplus", target: 3.5, peers: []string{"Triton", "torch.compile"}, setup: func(w *workspace) job {
		n := w.size(4096, 24)
		c, a, b := output[float32](w, n*n), w.floats(n*n, 0, 100), w.floats(n*n, 0, 100)
		return job{
			grid: shoal.Grid(n, n), call: minplusCall(c.buffer, a.buffer, b.buffer, n),
			kernel: minplus, args: []any{c, a, b, n},
		}
	}},
	{name: "convolve", target: 5, peers: []string{"torch.compile"}, setup: func(w *workspace) job {
		const radius, side = 3, 7
		n := w.size(8192, 24)
		out, image, weights := output[float32](w, n*n), w.floats(n*n, 0, 1), w.floats(side*side, 0, 1)
		return job{
			grid: shoal.Grid(n, n), call: convolveCall(out.buffer, image.buffer, weights.buffer, n, n, radius),
			kernel: convolve, args: []any{out, image, weights, n, n, radius},
		}
	}},
	{name: "kmeans", target: 25, peers: []string{"torch.compile"}, setup: func(w *workspace) job {
		const dims = 32
		n, k := w.size(1<<21, 64), w.size(256, 8)
		out, points, centres := output[int32](w, n), w.floats(n*dims, 0, 1), w.floats(k*dims, 0, 1)
		return job{
			grid: shoal.Grid(n), call: kmeansCall(out.buffer, points.buffer, centres.buffer, dims, k),
			kernel: kmeans, args: []any{out, points, centres, dims, k}, outliers: 1e-4,
		}
	}},
	{name: "brighten", target: 3, setup: func(w *workspace) job {
		n := w.size(1<<28, 512)
		out, pixels := output[uint8](w, n), w.bytes(n)
		return job{
			grid: shoal.Grid(n), call: brightenCall(out.buffer, pixels.buffer, 40),
			kernel: brighten, args: []any{out, pixels, 40},
		}
	}},
	{name: "matvec", target: 3, peers: []string{"cuBLAS"}, setup: func(w *workspace) job {
		n := w.size(16384, 64)
		y, a, x := output[float32](w, n), w.floats(n*n, 0, 1), w.floats(n, 0, 1)
		return job{
			grid: shoal.Grid(n), call: matvecCall(y.buffer, a.buffer, x.buffer, n),
			kernel: matvec, args: []any{y, a, x, n},
		}
	}},
	{name: "transpose", target: 1.25, setup: func(w *workspace) job {
		n := w.size(8192, 24)
		out, a := output[float32](w, n*n), w.floats(n*n, 0, 1)
		return job{
			grid: shoal.Grid(n, n), call: transposeCall(out.buffer, a.buffer, n),
			kernel: transpose, args: []any{out, a, n},
		}
	}},
	{name: "heat", target: 1.2, setup: func(w *workspace) job {
		const alpha float32 = 0.2
		n := w.size(8192, 24)
		out, u := output[float32](w, n*n), w.floats(n*n, 0, 1)
		return job{
			grid: shoal.Grid(n, n), call: heatCall(out.buffer, u.buffer, n, alpha),
			kernel: heat, args: []any{out, u, n, alpha},
		}
	}},
	{name: "saxpy", target: 1.05, setup: func(w *workspace) job {
		const a float32 = 2.5
		n := w.size(1<<28, 512)
		out, x, y := output[float32](w, n), w.floats(n, 0, 1), w.floats(n, 0, 1)
		return job{
			grid: shoal.Grid(n), call: saxpyCall(out.buffer, a, x.buffer, y.buffer),
			kernel: saxpy, args: []any{out, a, x, y},
		}
	}},
	{name: "nbody", target: 1, setup: func(w *workspace) job {
		const softening float32 = 0.01
		n := w.size(1<<17, 64)
		ax, ay, az := output[float32](w, n), output[float32](w, n), output[float32](w, n)
		bodies := input(w, n, func(r *random, _ int) body {
			return body{r.between(-1, 1), r.between(-1, 1), r.between(-1, 1), r.between(0, 2) / float32(n)}
		})
		return job{
			grid: shoal.Grid(n), call: nbodyCall(ax.buffer, ay.buffer, az.buffer, bodies.buffer, n, softening),
			kernel: nbody, args: []any{ax, ay, az, bodies, n, softening},
		}
	}},
	{name: "mandelbrot", target: 1, setup: func(w *workspace) job {
		n, steps := w.size(8192, 24), w.fixed(1000, 30)
		out, scale := output[int32](w, n*n), 3/float32(n)
		return job{
			grid: shoal.Grid(n, n), call: mandelbrotCall(out.buffer, scale, steps),
			kernel: mandelbrot, args: []any{out, scale, steps}, outliers: 0.01,
		}
	}},
	{name: "blackscholes", target: 0.95, setup: func(w *workspace) job {
		const rate, volatility float32 = 0.02, 0.3
		n := w.size(1<<26, 256)
		call, put := output[float32](w, n), output[float32](w, n)
		spot, strike, years := w.floats(n, 5, 30), w.floats(n, 1, 100), w.floats(n, 0.25, 10)
		return job{
			grid:   shoal.Grid(n),
			call:   blackscholesCall(call.buffer, put.buffer, spot.buffer, strike.buffer, years.buffer, rate, volatility),
			kernel: blackscholes, args: []any{call, put, spot, strike, years, rate, volatility},
		}
	}},
	{name: "spmv", target: 0.8, setup: func(w *workspace) job {
		const perRow = 16
		n := w.size(1<<22, 128)
		rowStart := input(w, n+1, func(_ *random, row int) int32 { return int32(row * perRow) })
		columns := input(w, n*perRow, func(r *random, _ int) int32 { return int32(r.below(n)) })
		y, values, x := output[float32](w, n), w.floats(n*perRow, 0, 1), w.floats(n, 0, 1)
		return job{
			grid: shoal.Grid(n), call: spmvCall(y.buffer, rowStart.buffer, columns.buffer, values.buffer, x.buffer),
			kernel: spmv, args: []any{y, rowStart, columns, values, x},
		}
	}},
	{name: "histogram", target: 300, outsideMean: true, setup: func(w *workspace) job {
		n := w.size(1<<28, 512)
		data := w.bytes(n)
		counts := make([]uint32, 256)
		for _, b := range data.host {
			counts[b]++
		}
		bins := accumulator(w, counts)
		return job{grid: shoal.Grid(n), call: histogramCall(bins.buffer, data.buffer), args: []any{bins, data}}
	}},
}}

// matmulShape returns the sizes of a rows×inner by inner×cols product.
func (w *workspace) matmulShape() (rows, inner, cols int) {
	if w.layout == odd {
		return w.size(4004, 24), w.size(3004, 20), w.size(2006, 16)
	}
	n := w.size(4096, 24)
	return n, n, n
}

// matmulJob returns the job for c = a × b.
func matmulJob(w *workspace) (j job, c, a, b *array[float32]) {
	rows, inner, cols := w.matmulShape()
	c, a, b = output[float32](w, rows*cols), w.floats(rows*inner, 0, 1), w.floats(inner*cols, 0, 1)
	return job{
		grid: shoal.Grid(cols, rows), call: matmulCall(c.buffer, a.buffer, b.buffer, inner, cols),
		kernel: matmul, args: []any{c, a, b, inner, cols},
	}, c, a, b
}
