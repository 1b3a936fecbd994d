package dynamic_test

import (
	"context"
	"errors"
	"image/color"
	"math"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/dynamic"
	"github.com/shoal/shoal/gfx"
	"github.com/shoal/shoal/half"
)

func TestEveryKindOfArgument(t *testing.T) {
	const n = 300
	k := must(program(t, kernelsText).Compile("weigh"))
	bodies, f, bias := make([]body, n), field{[]float32{0.5, 1.25, 3}, 0.3}, [70]int16{3: -4, 69: 9}
	for i := range bodies {
		bodies[i] = body{[2]float32{float32(i)}, half.NewFloat16(float32(i%7) / 3), uint8(i % 3)}
	}
	wantWeights, wantMixed, wantHeavy := make([]float32, n), make([]uint32, n), int32(0)
	for x := range n {
		wantWeights[x], wantMixed[x] = weigh(shoal.Thread{X: x}, bodies, f, &wantHeavy, bias)
	}
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		weights, mixed, heavy := must(shoal.Make[float32](dev, n)), make([]uint32, n), new(int32)
		call := must(k.Call(weights, mixed, must(shoal.Upload(dev, bodies)), field{append([]float32{}, f.Weights...), f.Scale}, heavy, bias))
		runtime.GC() // only the call holds the field's slice
		ok(t, dev.Launch(shoal.Grid(n), call).Wait(ctx))
		equal(t, must(weights.Download()), wantWeights)
		equal(t, append(mixed, uint32(*heavy)), append(wantMixed, uint32(wantHeavy)))
	}, shoal.Exact())
}

func TestComplexNumbers(t *testing.T) {
	k, z := must(program(t, kernelsText).Compile("mirror")), []complex128{1 + 2i, -3i}
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		if dev.Info().Float64 {
			equal(t, results[complex128](t, dev, k, 2, z, 1), []complex128{mirror(shoal.Thread{}, z, 1), mirror(shoal.Thread{X: 1}, z, 1)})
		}
	})
}

func TestGroupsAndViews(t *testing.T) {
	const w, h = 11, 6
	k := must(program(t, kernelsText).Compile("groupSums"))
	if k.Group() != (shoal.Dim{X: width, Y: 4, Z: 1}) {
		t.Errorf("the group is %v", k.Group())
	}
	data, want := make([]int32, w*h), make([]int32, w*h)
	var sums, largest [2][2]int32
	for i := range data {
		data[i] = int32(i * i % 31)
		x, y := i%w/width, i/w/4
		sums[y][x], largest[y][x] = sums[y][x]+data[i], max(largest[y][x], data[i])
	}
	for i := range want {
		want[i] = sums[i/w/4][i%w/width] - largest[i/w/4][i%w/width]
	}
	if alone := groupSums(shoal.Lane{}, must(shoal.NewView2D[int32](data[5:6], 1, 1)), new(shoal.Shared[int32])); alone != 0 {
		t.Fatalf("a lane alone gives %d", alone)
	}
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		for _, v := range []shoal.View2D[int32]{must(shoal.NewView2D[int32](data, w, h)), must(shoal.NewView2D[int32](must(shoal.Upload(dev, data)), w, h))} {
			got := make([]int32, w*h)
			ok(t, dev.Run(ctx, v.Size(), must(k.Call(got, v))))
			equal(t, got, want)
		}
	})
}

func TestTypeArguments(t *testing.T) {
	p, shapes := program(t, kernelsText), []rectangle{{2, 3}, {4, 5}}
	k := must(p.Compile("areas[rectangle]"))
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		equal(t, results[int32](t, dev, k, 2, shapes), []int32{areas(shoal.Thread{}, shapes), areas(shoal.Thread{X: 1}, shapes)})
	})
	for name, says := range map[string]string{"areas": "is generic", "areas[": "not a name with type arguments", "areas[int][0]": "not a name", "area": "is not one of weigh, "} {
		_, err := p.Compile(name)
		is(t, err, dynamic.ErrNoKernel, says)
	}
	for name, says := range map[string]string{"areas[int]": "missing method area", "areas[circle]": "undefined: circle", "weigh[int]": "weigh[int]"} {
		_, err := p.Compile(name)
		refused(t, err, "text.go:", says)
	}
}

const gather = `
//shoal:kernel
func gather(t shoal.Thread, from []int32, at []uint8, by int32) int32 {
	return from[at[t.X]] / by
}`

func TestFaults(t *testing.T) {
	k := must(dynamic.Compile(gather))
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		for by, msg := range []string{"integer divide by zero", "index out of range [9] with length 2"} {
			err := dev.Run(ctx, shoal.Grid(1), must(k.Call(make([]int32, 1), []int32{4, 6}, []uint8{uint8(9 * by)}, by)))
			if f, _ := errors.AsType[*shoal.Fault](err); f == nil || *f != (shoal.Fault{Kernel: "gather", File: "kernel.go", Line: 4, Msg: msg}) {
				t.Errorf("got %v, want %s", err, msg)
			}
		}
		equal(t, results[int32](t, dev, k, 2, []int32{4, 6}, []uint8{1, 0}, 2), []int32{3, 2})
	})
}

func TestLaunchErrorsNameParameters(t *testing.T) {
	k := must(dynamic.Compile(gather))
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		is(t, dev.Run(ctx, shoal.Grid(2), must(k.Call(make([]int32, 1), nil, nil, 1))), shoal.ErrRange, "destination out")
		hidden := must(shoal.Make[int32](dev, 1, shoal.KernelAccess(shoal.WriteOnly)))
		is(t, dev.Run(ctx, shoal.Grid(1), must(k.Call(make([]int32, 1), hidden, []uint8{0}, 1))), shoal.ErrAccess, "as from")
		is(t, dev.Run(ctx, shoal.Grid(1), must(k.Call((*shoal.Buffer[int32])(nil), nil, nil, 1))), shoal.ErrClosed, "nil")
	})
}

func TestResultsMayOverwriteInputs(t *testing.T) {
	k := must(dynamic.Compile(gather))
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		x := []int32{1, 2, 3}
		ok(t, dev.Run(ctx, shoal.Grid(3), must(k.Call(x, x, []uint8{2, 0, 1}, 1))))
		equal(t, x, []int32{3, 1, 2})
	})
}

func TestCancel(t *testing.T) {
	k := must(dynamic.Compile("//shoal:kernel\nfunc spin(t shoal.Thread, x []int32) { for x[0] == 0 { x[1]++ } }"))
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		if info := dev.Info(); !info.StopsKernels && !info.HostMemory {
			t.Skip("the device runs a kernel to its end")
		}
		soon, cancel := context.WithTimeout(ctx, 20*time.Millisecond)
		defer cancel()
		is(t, dev.Run(soon, shoal.Grid(1), must(k.Call(make([]int32, 2)))), context.DeadlineExceeded, "")
	})
}

func TestPipelines(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		k := must(dynamic.Compile("//shoal:kernel\nfunc step(t shoal.Thread, x []int32, by *int32) int32 { return 2*x[t.X] + *by }"))
		x, by := must(shoal.Upload(dev, []int32{1, 2})), int32(0)
		p, err := dev.Record(func(r *shoal.Recorder) {
			between := shoal.Temp[int32](r, 2)
			r.Launch(shoal.Grid(2), must(k.Call(between, x, &by)))
			r.Launch(shoal.Grid(2), must(k.Call(x, between, &by)))
		})
		ok(t, err)
		ok(t, p.Run(ctx))
		ok(t, k.Close()) // the pipeline keeps it
		runtime.GC()
		by = 1
		ok(t, p.Run(ctx))
		equal(t, must(x.Download()), []int32{19, 35})
	})
}

func TestWithoutMachineCode(t *testing.T) {
	t.Setenv("SHOAL_CPU", "none")
	dev := open(t, shoal.Use("cpu"))
	equal(t, results[int32](t, dev, must(dynamic.Compile(gather)), 1, []int32{4, 6}, []uint8{1}, 2), []int32{3})
}

func TestGoDeviceDoesNotFuse(t *testing.T) {
	k := must(dynamic.Compile("//shoal:kernel\nfunc f(t shoal.Thread, a, c float32) float32 { return a*a + c }"))
	equal(t, results[float32](t, open(t, shoal.Use("go")), k, 1, 1+0x1p-12, -(1+0x1p-11)), []float32{0})
}

func TestArgumentsAreChecked(t *testing.T) {
	k := must(dynamic.Compile(`
type point struct{ X, Y float32 }

//shoal:kernel
func f(t shoal.Thread, ps []point, n uint8, x float32, p *int, on bool) float32 {
	return ps[t.X].Y + float32(n) + x
}`))
	type named struct{ Right, Up float32 }
	type swapped struct{ Y, X float32 }
	dev := open(t, shoal.Use("go"))
	good := []any{make([]float32, 1), []named{{1, 2}}, 200.0, 3, nil, true}
	equal(t, results[float32](t, dev, k, 1, good[1:]...), []float32{205})

	_, err := k.Call(good[1:]...)
	is(t, err, dynamic.ErrArgument, "f takes 6 (out []float32, ps []struct{X float32; Y float32}, n uint8, x float32, p *int, on bool), and was given 5")
	for _, c := range []struct {
		i    int
		arg  any
		says string
	}{
		{0, []float64{0}, "out []float32: it was given []float64"},
		{0, must(shoal.Make[int32](dev, 1)), "it was given *shoal.Buffer[int32]"},
		{0, [1]float32{}, "it was given [1]float32"},
		{1, []swapped{}, "has Y as field 1, and the kernel has it as field 2"},
		{1, []map[int]int{}, "it was given"},
		{2, 256, "cannot hold 256"},
		{2, -1, "cannot hold -1"},
		{2, 1.5, "cannot hold 1.5"},
		{2, math.NaN(), "cannot hold NaN"},
		{2, 1e300, "cannot hold"},
		{2, "1", "it was given string"},
		{2, nil, "cannot be nil"},
		{3, 1e300, "cannot hold"},
		{3, 1i, "cannot hold"},
		{4, new(int32), "it was given *int32"},
		{4, must(shoal.Make[int](dev, 1)), "it was given *shoal.Buffer[int]"},
		{5, 1, "it was given int"},
	} {
		args := append([]any{}, good...)
		args[c.i] = c.arg
		_, err := k.Call(args...)
		is(t, err, dynamic.ErrArgument, c.says)
	}
}

func TestManyGoroutines(t *testing.T) {
	p, dev := program(t, "const by = 0", "//shoal:kernel\nfunc f(t shoal.Thread, x int) int { return x + by%1 }"), open(t, shoal.Use("cpu"))
	shared := must(p.Compile("f"))
	var all sync.WaitGroup
	for i := range 16 {
		all.Go(func() {
			if err := p.SetConst("by", i); err != nil {
				t.Error(err)
			}
			own := must(p.Compile("f"))
			defer own.Close()
			equal(t, append(results[int](t, dev, own, 1, i), results[int](t, dev, shared, 1, i)...), []int{i, i})
		})
	}
	all.Wait()
}

func TestImages(t *testing.T) {
	k := must(dynamic.Compile(marked + "func shade(t shoal.Thread, src gfx.Image[color.Gray]) color.RGBA { return src.Sample(float32(t.X)/2, 0).RGBA8() }"))
	src := must(gfx.Of[color.Gray]([]color.Gray{{10}, {200}}, 2, 1))
	var want []color.RGBA
	for x := range 4 {
		want = append(want, src.Sample(float32(x)/2, 0).RGBA8())
	}
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) { equal(t, results[color.RGBA](t, dev, k, 4, src), want) })
}

func testColours[C color.Color](t *testing.T, dev *shoal.Device, name string, colours ...C) {
	k := must(dynamic.Compile(marked + "func widen(t shoal.Thread, in []color." + name + ") [4]uint32 {" +
		"r, g, b, a := in[t.X].RGBA(); return [4]uint32{r, g, b, a} }"))
	defer k.Close()
	var want [][4]uint32
	for _, c := range colours {
		r, g, b, a := c.RGBA()
		want = append(want, [4]uint32{r, g, b, a})
	}
	equal(t, results[[4]uint32](t, dev, k, len(colours), colours), want)
}

func TestColoursAreGos(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		testColours(t, dev, "RGBA", color.RGBA{1, 77, 200, 255})
		testColours(t, dev, "NRGBA", color.NRGBA{1, 77, 255, 254}, color.NRGBA{3, 200, 255, 7})
		testColours(t, dev, "RGBA64", color.RGBA64{1, 777, 60000, 65535})
		testColours(t, dev, "NRGBA64", color.NRGBA64{1, 777, 65535, 65534}, color.NRGBA64{3, 60000, 65535, 7})
		testColours(t, dev, "Gray", color.Gray{201})
		testColours(t, dev, "Gray16", color.Gray16{60001})
	})
}

// Large launches are tiled, staged and tuned, on the interpreter too.
func TestLargeLaunchesWithoutMachineCode(t *testing.T) {
	const n = 100
	k := must(dynamic.Compile(marked + `func f(t shoal.Thread, a, counts []int32) (sum int32) {
		for k := range t.Size.X {
			sum += a[t.Y*t.Size.X+k] * a[k*t.Size.X+t.X]
		}
		shoal.AtomicAdd(&counts[sum&3], 1)
		return sum
	}`))
	a, want, wantCounts := make([]int32, n*n), make([]int32, n*n), make([]int32, 4)
	for i := range a {
		a[i] = int32(i * i % 1009)
	}
	for i := range want {
		for k := range n {
			want[i] += a[i/n*n+k] * a[k*n+i%n]
		}
		wantCounts[want[i]&3]++
	}
	dev := open(t, shoal.Use("go"))
	for range 6 {
		got, counts := make([]int32, n*n), make([]int32, 4)
		ok(t, dev.Run(ctx, shoal.Grid(n, n), must(k.Call(got, a, counts))))
		equal(t, append(counts, got...), append(wantCounts, want...))
	}
}
