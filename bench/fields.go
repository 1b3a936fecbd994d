package main

import (
	"image/color"
	"math"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/math32"
)

// fields is ten kernels unlike the suite, which show how far its gains carry.
var fields = set{name: "fields", benchmarks: []benchmark{
	{name: "chacha", target: 0.9, setup: func(w *workspace) job {
		n := w.size(1<<23, 16)
		word := func(r *random, _ int) uint32 { return uint32(r.Uint64()) }
		out, key, nonce := output[[16]uint32](w, n), input(w, 8, word), input(w, 3, word)
		return job{
			grid: shoal.Grid(n), call: chachaCall(out.buffer, key.buffer, nonce.buffer),
			kernel: chacha, args: []any{out, key, nonce},
		}
	}},
	{name: "raytrace", target: 0.9, setup: func(w *workspace) job {
		n, count := w.size(4096, 16), w.fixed(64, 12)
		out := output[color.RGBA](w, n*n)
		spheres := input(w, count, func(r *random, _ int) sphere {
			return sphere{
				centre: vec{r.between(-4, 4), r.between(-4, 4), r.between(6, 12)},
				radius: r.between(0.3, 0.9),
				colour: vec{r.between(0, 1), r.between(0, 1), r.between(0, 1)},
			}
		})
		return job{
			grid: shoal.Grid(n, n), call: raytraceCall(out.buffer, spheres.buffer),
			kernel: raytrace, args: []any{out, spheres}, lengths: []int{count}, outliers: 0.01,
		}
	}},
	{name: "wave", target: 0.9, setup: func(w *workspace) job {
		n := w.size(384, 8)
		field := func() *array[float64] {
			return input(w, n*n*n, func(r *random, _ int) float64 { return float64(r.between(0, 0.5)) })
		}
		out, now, before, speed := output[float64](w, n*n*n), field(), field(), field()
		return job{
			grid: shoal.Grid(n, n, n), call: waveCall(out.buffer, now.buffer, before.buffer, speed.buffer, n),
			kernel: wave, args: []any{out, now, before, speed, n},
		}
	}},
	{name: "editDistance", target: 0.9, setup: func(w *workspace) job {
		const probeLen = 24
		n, readLen := w.size(1<<20, 16), w.fixed(100, 30)
		out, reads, probe := output[int32](w, n), w.text(n*readLen, "ACGT"), w.text(probeLen, "ACGT")
		return job{
			grid: shoal.Grid(n), call: editDistanceCall(out.buffer, reads.buffer, probe.buffer, readLen),
			kernel: editDistance, args: []any{out, reads, probe, readLen}, lengths: []int{probeLen},
		}
	}},
	{name: "lookup", target: 0.9, setup: func(w *workspace) job {
		n, rows := w.size(1<<24, 128), w.size(1<<22, 64)
		index := input(w, rows, func(r *random, i int) int64 { return int64(2*i + r.below(2)) })
		keys := input(w, n, func(r *random, _ int) int64 { return int64(r.below(2*rows + 2)) })
		out := output[int32](w, n)
		return job{
			grid: shoal.Grid(n), call: lookupCall(out.buffer, index.buffer, keys.buffer),
			kernel: lookup, args: []any{out, index, keys}, lengths: []int{rows},
		}
	}},
	{name: "tokenize", target: 0.9, setup: func(w *workspace) job {
		const lineLen = 80
		const alphabet = `the quick brown fox jumps over the lazy dog GET POST user_id 0123456789 404 200 =:,./[]""\#`
		n := w.size(1<<21, 32)
		out, text := output[tokenCounts](w, n), w.text(n*lineLen, alphabet)
		return job{
			grid: shoal.Grid(n), call: tokenizeCall(out.buffer, text.buffer, lineLen),
			kernel: tokenize, args: []any{out, text, lineLen},
		}
	}},
	{name: "forest", target: 0.9, setup: func(w *workspace) job {
		const features, treeSize = 20, 511
		n, trees := w.size(1<<20, 32), w.fixed(100, 5)
		nodes := input(w, trees*treeSize, func(r *random, i int) treeNode {
			at := i % treeSize // each tree is laid out as a binary heap
			if at >= treeSize/2 || at > 6 && r.below(8) == 0 {
				return treeNode{feature: -1, value: r.between(0, 100)}
			}
			return treeNode{int32(r.below(features)), r.between(0, 1), int32(i + at + 1), int32(i + at + 2)}
		})
		roots := input(w, trees, func(_ *random, i int) int32 { return int32(i * treeSize) })
		out, samples := output[float32](w, n), w.floats(n*features, 0, 1)
		return job{
			grid: shoal.Grid(n), call: forestCall(out.buffer, nodes.buffer, roots.buffer, samples.buffer, features),
			kernel: forest, args: []any{out, nodes, roots, samples, features}, lengths: []int{trees},
		}
	}},
	{name: "lorenz", target: 0.9, setup: func(w *workspace) job {
		const dt = 0.002
		n, steps := w.size(1<<20, 32), w.fixed(500, 10)
		start := input(w, n, func(r *random, _ int) weather {
			return weather{float64(r.between(-10, 10)), float64(r.between(-10, 10)), float64(r.between(10, 30))}
		})
		out := output[weather](w, n)
		return job{
			grid: shoal.Grid(n), call: lorenzCall(out.buffer, start.buffer, dt, steps),
			kernel: lorenz, args: []any{out, start, dt, steps},
		}
	}},
	{name: "geofence", target: 0.9, setup: func(w *workspace) job {
		n, corners := w.size(1<<22, 64), w.fixed(500, 11)
		places := input(w, n, func(r *random, _ int) place { return place{r.between(-1, 1), r.between(-1, 1)} })
		border := input(w, corners, func(r *random, i int) place {
			radius, angle := r.between(0.7, 1), 2*math.Pi*float32(i)/float32(corners)
			return place{radius * math32.Cos(angle), radius * math32.Sin(angle)}
		})
		out := output[bool](w, n)
		return job{
			grid: shoal.Grid(n), call: geofenceCall(out.buffer, places.buffer, border.buffer),
			kernel: geofence, args: []any{out, places, border}, lengths: []int{corners},
		}
	}},
	{name: "decodeFrame", target: 0.9, setup: func(w *workspace) job {
		width, height := w.size(15360, 32), w.size(8640, 16)
		chroma := ((width + 1) / 2) * ((height + 1) / 2)
		out, luma, blue, red := output[color.RGBA](w, width*height), w.bytes(width*height), w.bytes(chroma), w.bytes(chroma)
		return job{
			grid: shoal.Grid(width, height), call: decodeFrameCall(out.buffer, luma.buffer, blue.buffer, red.buffer, width),
			kernel: decodeFrame, args: []any{out, luma, blue, red, width},
		}
	}},
}}
