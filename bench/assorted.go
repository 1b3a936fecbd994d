package main

import (
	"slices"

	"github.com/shoal/shoal"
)

// mapping returns a benchmark whose kernel has one result. setup returns the
// grid, the call, and the arguments after the destination.
func mapping[T any](name string, kernel any, setup func(w *workspace, dest func(shoal.Dim) *shoal.Buffer[T]) (shoal.Call, []any)) benchmark {
	return benchmark{name: name, setup: func(w *workspace) job {
		j := job{kernel: kernel}
		call, args := setup(w, func(grid shoal.Dim) *shoal.Buffer[T] {
			out := output[T](w, grid.X*grid.Y*grid.Z)
			j.grid, j.args = grid, []any{out}
			return out.buffer
		})
		j.call, j.args = call, append(j.args, args...)
		return j
	}}
}

type dest[T any] = func(shoal.Dim) *shoal.Buffer[T]

func integers[T int | int16 | int32 | uint8 | uint16](w *workspace, n, limit int) *array[T] {
	return input(w, n, func(r *random, _ int) T { return T(r.below(limit)) })
}

func (w *workspace) words(n int) *array[uint64] {
	return input(w, n, func(r *random, _ int) uint64 { return r.Uint64() })
}

func (w *workspace) doubles(n int) *array[float64] {
	return input(w, n, func(r *random, _ int) float64 { return float64(r.between(0, 1)) })
}

// sumsOf returns a job that adds up each run of so many integers.
func sumsOf(w *workspace, run int, call func(sums, values *shoal.Buffer[int32]) shoal.Call) job {
	values := integers[int32](w, w.size(2_000_000, 600), 1000)
	want := make([]int32, (values.len()+run-1)/run)
	plain := func() {
		for i := range want {
			var sum int32
			for _, v := range values.host[i*run : min((i+1)*run, len(values.host))] {
				sum += v
			}
			want[i] = sum
		}
	}
	plain()
	sums := accumulator(w, append(want, 0, 0, 0))
	return job{grid: shoal.Grid(values.len()), call: call(sums.buffer, values.buffer), args: []any{sums}, plain: plain}
}

// productOf returns a job whose loop in plain Go goes along rows, as one would write it.
func productOf(w *workspace, cols, rows, inner int) job {
	c, a, b := output[float32](w, rows*cols), w.floats(rows*inner, 0, 1), w.floats(inner*cols, 0, 1)
	sums := make([]float32, cols)
	return job{grid: shoal.Grid(cols, rows), call: matmulCall(c.buffer, a.buffer, b.buffer, inner, cols),
		kernel: matmul, args: []any{c, a, b, inner, cols}, plain: func() {
			for row := range slices.Chunk(a.host, inner) {
				clear(sums)
				for k, x := range row {
					for i, y := range b.host[k*cols:][:len(sums)] {
						sums[i] += x * y
					}
				}
			}
		}}
}

// assorted is only for the cpu device, at sizes that are not round.
var assorted = set{name: "assorted", benchmarks: []benchmark{
	mapping("grey", grey, func(w *workspace, out dest[uint8]) (shoal.Call, []any) {
		n := w.size(1920*1080, 70)
		rgb := w.bytes(3 * n)
		return greyCall(out(shoal.Grid(n)), rgb.buffer), []any{rgb}
	}),
	mapping("translate", translate, func(w *workspace, out dest[byte]) (shoal.Call, []any) {
		text, table := w.bytes(w.size(3_000_000, 70)), w.bytes(256)
		return translateCall(out(shoal.Grid(text.len())), text.buffer, table.buffer), []any{text, table}
	}),
	mapping("base64", base64, func(w *workspace, out dest[[4]byte]) (shoal.Call, []any) {
		n := w.size(1_000_000, 70)
		data := w.bytes(3 * n)
		return base64Call(out(shoal.Grid(n)), data.buffer), []any{data}
	}),
	mapping("life", life, func(w *workspace, out dest[uint8]) (shoal.Call, []any) {
		x, y := w.size(1000, 40), w.size(700, 9)
		cells := integers[uint8](w, x*y, 2)
		return lifeCall(out(shoal.Grid(x, y)), cells.buffer), []any{cells}
	}),
	mapping("halve", halve, func(w *workspace, out dest[uint16]) (shoal.Call, []any) {
		x, y := w.size(1500, 40), w.size(1000, 9)
		image := integers[uint16](w, 4*x*y, 1<<16)
		return halveCall(out(shoal.Grid(x, y)), image.buffer, 2*x), []any{image, 2 * x}
	}),
	mapping("mirror", mirror, func(w *workspace, out dest[float32]) (shoal.Call, []any) {
		x, y := w.size(1280, 40), w.size(720, 9)
		image := w.floats(x*y, 0, 1)
		return mirrorCall(out(shoal.Grid(x, y)), image.buffer), []any{image}
	}),
	mapping("bounce", bounce, func(w *workspace, out dest[particle]) (shoal.Call, []any) {
		const dt float32 = 0.1
		all := input(w, w.size(200_000, 70), func(r *random, _ int) particle {
			return particle{position: vec{y: r.between(0, 1)}, velocity: vec{1, r.between(-5, 5), 2}}
		})
		return bounceCall(out(shoal.Grid(all.len())), all.buffer, dt), []any{all, dt}
	}),
	mapping("modulate", modulate, func(w *workspace, out dest[phasor]) (shoal.Call, []any) {
		n, some := w.size(200_000, 70), func(r *random, _ int) phasor { return phasor{float64(r.below(9)), float64(r.below(9))} }
		a, b := input(w, n, some), input(w, n, some)
		return modulateCall(out(shoal.Grid(n)), a.buffer, b.buffer), []any{a, b}
	}),
	mapping("bucket", bucket, func(w *workspace, out dest[uint32]) (shoal.Call, []any) {
		keys := w.words(w.size(1_000_000, 70))
		return bucketCall(out(shoal.Grid(keys.len())), keys.buffer), []any{keys}
	}),
	mapping("digitSum", digitSum, func(w *workspace, out dest[int]) (shoal.Call, []any) {
		numbers := input(w, w.size(200_000, 70), func(r *random, _ int) int { return int(r.Uint64() >> (20 + r.below(9))) })
		return digitSumCall(out(shoal.Grid(numbers.len())), numbers.buffer), []any{numbers}
	}),
	mapping("hamming", hamming, func(w *workspace, out dest[int32]) (shoal.Call, []any) {
		codes, queries := w.words(w.size(50_000, 70)), w.words(w.size(100, 9))
		return hammingCall(out(shoal.Grid(codes.len())), codes.buffer, queries.buffer), []any{codes, queries}
	}),
	mapping("haversine", haversine, func(w *workspace, out dest[float64]) (shoal.Call, []any) {
		n := w.size(200_000, 70)
		latitude, longitude := w.doubles(n), w.doubles(n)
		return haversineCall(out(shoal.Grid(n)), latitude.buffer, longitude.buffer), []any{latitude, longitude}
	}),
	mapping("gelu", gelu, func(w *workspace, out dest[float32]) (shoal.Call, []any) {
		in := w.floats(w.size(1_000_000, 70), -4, 4)
		return geluCall(out(shoal.Grid(in.len())), in.buffer), []any{in}
	}),
	mapping("distances", distances, func(w *workspace, out dest[float64]) (shoal.Call, []any) {
		x, y, dims := w.size(500, 40), w.size(400, 12), w.size(100, 70)
		a, b := w.doubles(y*dims), w.doubles(x*dims)
		return distancesCall(out(shoal.Grid(x, y)), a.buffer, b.buffer, dims), []any{a, b, dims}
	}),
	{name: "product", setup: func(w *workspace) job { return productOf(w, w.size(2048, 70), w.size(500, 12), w.size(2000, 70)) }},
	mapping("variance", variance, func(w *workspace, out dest[float64]) (shoal.Call, []any) {
		n, length := w.size(3000, 40), w.size(365, 70)
		rows := w.doubles(n * length)
		return varianceCall(out(shoal.Grid(n)), rows.buffer, length), []any{rows, length}
	}),
	mapping("diffuse", diffuse, func(w *workspace, out dest[float32]) (shoal.Call, []any) {
		n := w.size(100, 12)
		u := w.floats(n*n*n, 0, 1)
		return diffuseCall(out(shoal.Grid(n, n, n)), u.buffer), []any{u}
	}),
	mapping("despike", despike, func(w *workspace, out dest[int16]) (shoal.Call, []any) {
		signal := integers[int16](w, w.size(200_000, 70), 1<<15)
		return despikeCall(out(shoal.Grid(signal.len())), signal.buffer), []any{signal}
	}),
	{name: "dot", setup: func(w *workspace) job {
		n := w.size(2_000_000, 70)
		a, b, want := integers[int32](w, n, 1<<20), integers[int32](w, n, 1<<20), []int64{0}
		plain := func() {
			var sum int64
			for i, x := range a.host {
				sum += int64(x) * int64(b.host[i])
			}
			want[0] = sum
		}
		plain()
		total := accumulator(w, want)
		return job{grid: shoal.Grid(n), call: dotCall(total.buffer, a.buffer, b.buffer), args: []any{total}, plain: plain}
	}},
	{name: "keepSmall", setup: func(w *workspace) job {
		values := w.floats(w.size(1_000_000, 70), 0, 1)
		small := make([]float32, values.len())
		plain := func() {
			small = slices.DeleteFunc(append(small[:0], values.host...), func(v float32) bool { return v >= 0.5 })
		}
		plain()
		count, kept := accumulator(w, []int32{int32(len(small))}), output[float32](w, values.len())
		return job{grid: shoal.Grid(values.len()), call: keepSmallCall(count.buffer, kept.buffer, values.buffer),
			args: []any{count}, plain: plain, before: count.zero}
	}},
	{name: "groupBy", setup: func(w *workspace) job {
		want := make([]int32, w.size(20_000, 9))
		keys := integers[int32](w, w.size(2_000_000, 70), len(want))
		plain := func() {
			clear(want)
			for i, key := range keys.host {
				want[key] += int32(i & 7)
			}
		}
		plain()
		totals := accumulator(w, want)
		return job{grid: shoal.Grid(keys.len()), call: groupByCall(totals.buffer, keys.buffer), args: []any{totals}, plain: plain}
	}},
	{name: "treeSum", setup: func(w *workspace) job { return sumsOf(w, treeLanes, treeSumCall) }},
	{name: "runningSums", setup: func(w *workspace) job { return sumsOf(w, shoal.SubgroupSize, runningSumsCall) }},
	{name: "tiledProduct", setup: func(w *workspace) job {
		n := w.fixed(320, 2*tileSide)
		j := productOf(w, n, n, n)
		buffer := func(i int) *shoal.Buffer[float32] { return j.args[i].(*array[float32]).buffer }
		j.call = tiledProductCall(buffer(0), buffer(1), buffer(2), n)
		return j
	}},
}}
