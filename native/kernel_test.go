package native_test

import (
	"embed"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/internal/emit/ptx/ptxtest"
	"github.com/shoal/shoal/native"
)

//go:embed testdata
var testdata embed.FS

func source(entry string, group ...int) native.Source {
	read := func(name string) string { return string(must(testdata.ReadFile("testdata/" + name))) }
	return native.Source{PTX: read("kernels.ptx"), OpenCL: read("kernels.cl"), WGSL: read(entry + ".wgsl"), Entry: entry, Group: shoal.Grid(group...)}
}

func ramp(n int) (x []float32) {
	for i := range n {
		x = append(x, float32(i))
	}
	return x
}

func TestKernelsAssemble(t *testing.T) { ptxtest.Assemble(t, source("saxpy").PTX, 52) }

func TestSlicesBuffersAndViews(t *testing.T) {
	onNativeDevices(t, func(t *testing.T, dev *shoal.Device) {
		k := must(native.Load(dev, source("saxpy", 64)))
		y := []float32{1, 1, 1}
		ok(t, dev.Run(ctx, shoal.Grid(3), must(k.Call(y, ramp(3), 2, 3))))
		equal(t, y, []float32{1, 3, 5})
		one := float32(4)
		ok(t, dev.Run(ctx, shoal.Grid(1), must(k.Call(&one, []float32{2}, 0.5, 1))))
		ok(t, dev.Run(ctx, shoal.Grid(1), must(k.Call([]float32{}, must(shoal.Make[float32](dev, 0)), 1, 0))))
		equal(t, []float32{one}, []float32{5})

		const n = 100
		for _, at := range [][2]int{{0, 1024}, {1024, 0}, {3, 1024}, {1024, 7}, {201, 1}, {5, 5}, {1024, 1024}} {
			want := ramp(2000)
			whole := must(shoal.Upload(dev, want))
			view := func(i int) *shoal.Buffer[float32] { return must(whole.Slice(at[i], at[i]+n)) }
			dev.Launch(shoal.Grid(n), must(k.Call(view(0), native.ReadOnly(view(1)), 3, n)))
			for i := range n {
				want[at[0]+i] += 3 * want[at[1]+i]
			}
			equal(t, must(whole.Download()), want)
		}
	})
}

func TestGroupsStructsAndSharedMemory(t *testing.T) {
	onNativeDevices(t, func(t *testing.T, dev *shoal.Device) {
		src := source("places", 2, 2)
		src.SharedBytes = 16
		k, out := must(native.Load(dev, src)), must(shoal.Make[uint32](dev, 8, shoal.KernelAccess(shoal.WriteOnly)))
		type steps struct{ X, Y, Z uint32 }
		ok(t, dev.Run(ctx, shoal.Grid(1, 2, 2), must(k.Call(native.WriteOnly(out), steps{1, 10, 100}))))
		equal(t, must(out.Download()), []uint32{11, 10, 1, 0, 111, 110, 101, 100})

		_, err := k.Call(out, [2]uint32{})
		is(t, err, native.ErrArgument, "it has 12 bytes, and was given [2]uint32, which has 8")
	})
}

func TestBytesBeyondAViewStay(t *testing.T) {
	onNativeDevices(t, func(t *testing.T, dev *shoal.Device) {
		k, whole := must(native.Load(dev, source("mark", 1))), must(shoal.Upload(dev, slices.Repeat([]byte{1}, 12)))
		p := must(dev.Record(func(r *shoal.Recorder) {
			shoal.LaunchFill(r, whole, 2)
			r.Launch(shoal.Grid(1), must(k.Call(must(whole.Slice(4, 9)))))
		}))
		for range 4 {
			ok(t, p.Run(ctx))
			equal(t, must(whole.Download()), []byte{2, 2, 2, 2, 2, 2, 2, 2, 9, 2, 2, 2})
		}
	})
}

func TestOrderAcrossQueues(t *testing.T) {
	onNativeDevices(t, func(t *testing.T, dev *shoal.Device) {
		const n = 1 << 14
		k, other := must(native.Load(dev, source("saxpy", 64))), dev.NewQueue()
		x, ones := must(shoal.Make[float32](dev, n)), must(shoal.Upload(dev, slices.Repeat([]float32{1}, n)))
		for range 10 {
			other.Launch(shoal.Grid(n), must(k.Call(x, native.ReadOnly(ones), 1, n)))
			dev.Launch(shoal.Grid(n), doubleCall(x, x))
		}
		ok(t, k.Close()) // its launches still run
		equal(t, slices.Compact(must(x.Download())), []float32{2046})
		_, err := k.Call(x, ones, 1, n)
		is(t, err, shoal.ErrClosed, "the kernel saxpy")
	})
}

func TestPipelines(t *testing.T) {
	onNativeDevices(t, func(t *testing.T, dev *shoal.Device) {
		k, x, out := must(native.Load(dev, source("saxpy", 64))), ramp(3), make([]float32, 3)
		p := must(dev.Record(func(r *shoal.Recorder) {
			between := shoal.Temp[float32](r, 3)
			r.Launch(shoal.Grid(3), doubleCall(between, x))
			r.Repeat(3, func() { r.Launch(shoal.Grid(3), must(k.Call(between, native.ReadOnly(x), 10, 3))) })
			r.Launch(shoal.Grid(3), must(k.Call(between, native.ReadOnly(x), 100, 2)))
			r.Launch(shoal.Grid(3), doubleCall(out, between))
		}))
		ok(t, k.Close())
		for turn := range 5 {
			runtime.GC()
			x[0] = float32(turn)
			ok(t, p.Run(ctx))
			equal(t, out, []float32{264 * x[0], 264, 128})
		}
	})
}

func TestLoadErrors(t *testing.T) {
	_, err := native.Load(open(t, shoal.Use("cpu")), source("saxpy", 64))
	is(t, err, shoal.ErrUnsupported, "written in Go")
	onNativeDevices(t, func(t *testing.T, dev *shoal.Device) {
		everywhere := func(s *native.Source, change func(string) string) {
			s.PTX, s.OpenCL, s.WGSL = change(s.PTX), change(s.OpenCL), change(s.WGSL)
		}
		misspell := strings.NewReplacer("[%d0]", "[%misspelt]", "a * x", "a * misspelt")
		for _, c := range []struct {
			change func(*native.Source)
			want   error
			says   string
		}{
			{func(s *native.Source) { everywhere(s, misspell.Replace) }, native.ErrBuild, "misspelt"},
			{func(s *native.Source) { everywhere(s, func(string) string { return "// nothing\n" }) }, native.ErrBuild, "no kernel"},
			{func(s *native.Source) { everywhere(s, func(string) string { return "" }) }, shoal.ErrUnsupported, "needs the Source's"},
			{func(s *native.Source) { s.Entry = "hidden" }, native.ErrBuild, `"hidden" is not one of`},
			{func(s *native.Source) { s.Group = shoal.Dim{} }, shoal.ErrRange, "a group of [0 0 0]"},
			{func(s *native.Source) { s.SharedBytes = 1 << 30 }, shoal.ErrRange, "shared memory"},
			{func(s *native.Source) {
				everywhere(s, func(text string) string { return "\uFEFF// é\r\n" + strings.ReplaceAll(text, "\n", "\r\n") })
			}, nil, ""},
		} {
			src := source("saxpy", 64)
			c.change(&src)
			if _, err := native.Load(dev, src); c.want == nil {
				ok(t, err)
			} else {
				is(t, err, c.want, c.says)
			}
		}
	})
}

func TestLaunchErrors(t *testing.T) {
	onNativeDevices(t, func(t *testing.T, dev *shoal.Device) {
		k, x := must(native.Load(dev, source("saxpy", 64))), ramp(8)
		for says, args := range map[string][]any{
			"takes 4 (y ":              {x},
			"takes a value":            {x, x, x, 1},
			"not a buffer":             {x, native.ReadOnly(1), 1, 1},
			"cannot hold the float64":  {x, x, 1, 0.5},
			"cannot be sent":           {x, x, "1", 1},
			"elements cannot be sent":  {[]*int{}, x, 1, 1},
			"given <nil>":              {x, nil, 1, 1},
			fmt.Sprint(int64(1) << 40): {x, x, 1, int64(1) << 40},
		} {
			_, err := k.Call(args...)
			is(t, err, native.ErrArgument, says)
		}
		run := func(dev *shoal.Device, y, x any) error { return dev.Run(ctx, shoal.Grid(4), must(k.Call(y, x, 1, 4))) }
		fixed := must(shoal.Upload(dev, x, shoal.KernelAccess(shoal.ReadOnly)))
		is(t, run(dev, fixed, x), shoal.ErrAccess, "as y")
		is(t, run(dev, x[:4], x[2:]), shoal.ErrOverlap, "y and x")
		is(t, run(open(t, shoal.Use("go")), x, x), shoal.ErrWrongDevice, "saxpy")
		is(t, dev.Run(ctx, shoal.Grid(1<<40), must(k.Call(x[:4], x[4:], 1, 4))), shoal.ErrRange, "too many groups")
		ok(t, run(dev, x, native.ReadOnly(fixed)))
	})
}

func TestLimitsOfCUDA(t *testing.T) {
	const module = `.version 6.0
.target sm_52
.address_size 64
.entry free() { ret; }
.entry bounded() .maxntid 64 { ret; }
.entry fixed() .reqntid 64 { ret; }
.entry sharing() { .shared .b8 own[40000]; st.volatile.shared.u8 [own], 1; ret; }`
	ptxtest.Assemble(t, module, 75)
	onNativeDevices(t, func(t *testing.T, dev *shoal.Device) {
		if dev.Info().Backend != "cuda" {
			t.Skip("not CUDA")
		}
		run := func(entry string, group, grid shoal.Dim, shared int) error {
			k, err := native.Load(dev, native.Source{PTX: module, Entry: entry, Group: group, SharedBytes: shared})
			if err != nil {
				return err
			}
			defer k.Close()
			return dev.Run(ctx, grid, must(k.Call()))
		}
		one := shoal.Grid(1)
		for _, c := range []struct {
			err  error
			says string
		}{
			{run("free", shoal.Grid(1, 1, 65), one, 0), "64 along z"},
			{run("free", one, shoal.Grid(1, 65536), 0), "65535 along y or z"},
			{run("bounded", shoal.Grid(128), one, 0), "a group of [128 1 1]"},
			{run("fixed", shoal.Grid(32), one, 0), "a group of [32 1 1]"},
			{run("sharing", one, one, 10000), "shared memory"},
		} {
			is(t, c.err, shoal.ErrRange, c.says)
		}
		ok(t, run("sharing", shoal.Grid(1, 1, 64), shoal.Grid(1, 65535), 8000))
	})
}
