package main

import (
	"hash/crc32"
	"image/color"

	"github.com/shoal/shoal"
)

// common is kernels that are often written for GPUs, in the ways that people write them.
var common = set{name: "common", benchmarks: []benchmark{
	{name: "convLayer", setup: func(w *workspace) job {
		n, channels, filters := w.size(448, 12), w.fixed(64, 3), w.fixed(128, 4)
		out, in, weights := output[float32](w, n*n*filters), w.floats(n*n*channels, 0, 1), w.floats(filters*channels*9, 0, 1)
		return job{grid: shoal.Grid(n, n, filters), call: convLayerCall(out.buffer, in.buffer, weights.buffer, channels),
			kernel: convLayer, args: []any{out, in, weights, channels}}
	}},
	{name: "batchedProduct", setup: func(w *workspace) job {
		n, batch := w.size(256, 8), w.fixed(300, 3)
		out, a, b := output[float32](w, n*n*batch), w.floats(n*n*batch, 0, 1), w.floats(n*n*batch, 0, 1)
		return job{grid: shoal.Grid(n, n, batch), call: batchedProductCall(out.buffer, a.buffer, b.buffer, n),
			kernel: batchedProduct, args: []any{out, a, b, n}}
	}},
	{name: "denseLayer", setup: func(w *workspace) job {
		rows, inputs, outputs := w.size(2000, 9), w.size(768, 12), w.size(3072, 16)
		out, in, weights, bias := output[float32](w, rows*outputs), w.floats(rows*inputs, 0, 1), w.floats(outputs*inputs, -0.2, 1), w.floats(outputs, 0, 1)
		return job{grid: shoal.Grid(outputs, rows), call: denseLayerCall(out.buffer, in.buffer, weights.buffer, bias.buffer, inputs),
			kernel: denseLayer, args: []any{out, in, weights, bias, inputs}}
	}},
	{name: "quantizedProduct", setup: func(w *workspace) job {
		n := w.size(2048, 12)
		matrix := func() *array[int8] { return input(w, n*n, func(r *random, _ int) int8 { return int8(r.Uint64()) }) }
		out, a, b := output[int32](w, n*n), matrix(), matrix()
		return job{grid: shoal.Grid(n, n), call: quantizedProductCall(out.buffer, a.buffer, b.buffer, n),
			kernel: quantizedProduct, args: []any{out, a, b, n}}
	}},
	{name: "covariance", setup: func(w *workspace) job {
		n, rows := w.size(3000, 12), w.size(2000, 9)
		out, data := output[float32](w, n*n), w.floats(n*rows, 0, 1)
		return job{grid: shoal.Grid(n, n), call: covarianceCall(out.buffer, data.buffer, rows),
			kernel: covariance, args: []any{out, data, rows}}
	}},
	{name: "logSumExp", setup: func(w *workspace) job {
		n, classes := w.size(100_000, 20), w.size(1000, 10)
		out, logits := output[float32](w, n), w.floats(n*classes, -5, 5)
		return job{grid: shoal.Grid(n), call: logSumExpCall(out.buffer, logits.buffer, classes),
			kernel: logSumExp, args: []any{out, logits, classes}}
	}},
	{name: "columnMeans", setup: func(w *workspace) job {
		n, rows := w.size(5000, 20), w.size(20_000, 10)
		out, table := output[float32](w, n), w.floats(n*rows, 0, 1)
		return job{grid: shoal.Grid(n), call: columnMeansCall(out.buffer, table.buffer, rows),
			kernel: columnMeans, args: []any{out, table, rows}}
	}},
	{name: "maxPool", setup: func(w *workspace) job {
		n := w.size(5000, 12)
		out, in := output[float32](w, n*n), w.floats(4*n*n, -1, 1)
		return job{grid: shoal.Grid(n, n), call: maxPoolCall(out.buffer, in.buffer, 2*n, 2*n),
			kernel: maxPool, args: []any{out, in, 2 * n, 2 * n}}
	}},
	{name: "sobel", setup: func(w *workspace) job {
		n := w.size(12_000, 16)
		out, image := output[uint8](w, n*n), w.bytes(n*n)
		return job{grid: shoal.Grid(n, n), call: sobelCall(out.buffer, image.buffer), kernel: sobel, args: []any{out, image}}
	}},
	{name: "fir", setup: func(w *workspace) job {
		n, count := w.size(20_000_000, 64), w.fixed(255, 7)
		out, signal, taps := output[float32](w, n), w.floats(n+count-1, 0, 1), w.floats(count, 0, 1)
		return job{grid: shoal.Grid(n), call: firCall(out.buffer, signal.buffer, taps.buffer),
			kernel: fir, args: []any{out, signal, taps}, lengths: []int{count}}
	}},
	{name: "matchTemplate", setup: func(w *workspace) job {
		width, side := w.size(4096, 16), w.fixed(25, 3)
		n := width - side + 1
		out, image, template := output[int32](w, n*n), w.bytes(width*width), w.bytes(side*side)
		return job{grid: shoal.Grid(n, n), call: matchTemplateCall(out.buffer, image.buffer, template.buffer, width, side),
			kernel: matchTemplate, args: []any{out, image, template, width, side}}
	}},
	{name: "resize", setup: func(w *workspace) job {
		const scale float32 = 0.7
		n := w.size(8000, 16)
		from := n*7/10 + 1
		out, image := output[color.RGBA](w, n*n), input(w, from*from, func(r *random, _ int) color.RGBA {
			return color.RGBA{byte(r.Uint64()), byte(r.Uint64()), byte(r.Uint64()), 255}
		})
		return job{grid: shoal.Grid(n, n), call: resizeCall(out.buffer, image.buffer, from, from, scale),
			kernel: resize, args: []any{out, image, from, from, scale}}
	}},
	{name: "bilateral", setup: func(w *workspace) job {
		const radius = 3
		n := w.size(4000, 12)
		out, image := output[float32](w, n*n), w.floats(n*n, 0, 1)
		return job{grid: shoal.Grid(n, n), call: bilateralCall(out.buffer, image.buffer, radius),
			kernel: bilateral, args: []any{out, image, radius}}
	}},
	{name: "torus", setup: func(w *workspace) job {
		n := w.size(12_000, 16)
		out, alive := output[bool](w, n*n), input(w, n*n, func(r *random, _ int) bool { return r.below(3) == 0 })
		return job{grid: shoal.Grid(n, n), call: torusCall(out.buffer, alive.buffer), kernel: torus, args: []any{out, alive}}
	}},
	{name: "shortestPaths", setup: func(w *workspace) job {
		n := w.size(8000, 16)
		out, distances := output[int32](w, n*n), input(w, n*n, func(r *random, _ int) int32 { return int32(r.below(1000)) })
		return job{grid: shoal.Grid(n, n), call: shortestPathsCall(out.buffer, distances.buffer, n/3),
			kernel: shortestPaths, args: []any{out, distances, n / 3}}
	}},
	{name: "lennardJones", setup: func(w *workspace) job {
		n, each := w.size(1_000_000, 32), w.fixed(100, 5)
		atoms := input(w, n, func(r *random, _ int) vec { return vec{r.between(0, 2), r.between(0, 2), r.between(0, 2)} })
		out, neighbours := output[vec](w, n), input(w, n*each, func(r *random, i int) int32 { return int32((i/each + r.below(500)) % n) })
		return job{grid: shoal.Grid(n), call: lennardJonesCall(out.buffer, atoms.buffer, neighbours.buffer, each),
			kernel: lennardJones, args: []any{out, atoms, neighbours, each}}
	}},
	{name: "checksum", setup: func(w *workspace) job {
		n, size := w.size(200_000, 20), w.size(1500, 10)
		out, records, table := output[uint32](w, n), w.bytes(n*size), input(w, 256, func(_ *random, i int) uint32 { return crc32.IEEETable[i] })
		return job{grid: shoal.Grid(n), call: checksumCall(out.buffer, records.buffer, table.buffer, size),
			kernel: checksum, args: []any{out, records, table, size}}
	}},
	{name: "darts", setup: func(w *workspace) job {
		n, throws := w.size(1_000_000, 32), w.fixed(1000, 10)
		out := output[int32](w, n)
		return job{grid: shoal.Grid(n), call: dartsCall(out.buffer, throws), kernel: darts, args: []any{out, throws}}
	}},
}}
