package native_test

import (
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/dynamic"
	"github.com/shoal/shoal/internal/core"
	"github.com/shoal/shoal/internal/emit/ptx"
	"github.com/shoal/shoal/internal/emit/ptx/ptxtest"
	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/opt"
	"github.com/shoal/shoal/internal/plan"
	"github.com/shoal/shoal/internal/savefile"
	"github.com/shoal/shoal/internal/tune"
)

//go:embed kernels_test.go
var kernelsText string

func init() { opt.Verifying = true }

func compile(text, name string) *dynamic.Kernel {
	p := &dynamic.Program{AllowNative: true}
	return must(p.Compile(must(name, p.Add("kernels.go", text))))
}

func TestEachDeviceRunsItsOwnBody(t *testing.T) {
	ran := func(t *testing.T, dev *shoal.Device) []int32 {
		out := []int32{-1, -1}
		ok(t, dev.Run(ctx, shoal.Grid(1), whichCall(out[:1])))
		ok(t, dev.Run(ctx, shoal.Grid(1), must(compile(kernelsText, "which").Call(out[1:]))))
		return out
	}
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		equal(t, ran(t, dev), []int32{languageOf(dev), languageOf(dev)})
	})
	t.Run("exact", func(t *testing.T) {
		onEveryDevice(t, func(t *testing.T, dev *shoal.Device) { equal(t, ran(t, dev), []int32{0, 0}) }, shoal.Exact())
	})
}

func TestBodiesInEveryVariant(t *testing.T) {
	const n, turns = 70, 20
	in, want := make([]uint32, n), make([]outcome, n)
	for i := range in {
		in[i] = uint32(i+1) * 2654435761
	}
	for x := range want {
		want[x] = useAll(shoal.Thread{X: x}, in, turns)
	}
	var variant, variants int
	force := core.WithTuning(tune.Options{Force: func(n int) int { variants = n; return variant }})
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		for variant, variants = 0, 1; variant < variants; variant++ {
			got := make([]outcome, n)
			ok(t, dev.Run(ctx, shoal.Grid(n), useAllCall(got, in, turns)))
			equal(t, got, want)
		}
	}, force)
}

func TestResultsOfBodiesAreChecked(t *testing.T) {
	onNativeDevices(t, func(t *testing.T, dev *shoal.Device) {
		err := dev.Run(ctx, shoal.Grid(1), indexCall(make([]int32, 1), []int32{7}))
		if f, _ := errors.AsType[*shoal.Fault](err); f == nil || f.Msg != fmt.Sprintf("index out of range [%d] with length 1", languageOf(dev)) {
			t.Errorf("got %v", err)
		}
	})
}

func TestBodiesInFusedKernels(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		out := make([]int32, 1)
		p := must(dev.Record(func(r *shoal.Recorder) {
			between := shoal.Temp[int32](r, 4)
			r.Launch(shoal.Grid(4), whichCall(between))
			r.Launch(shoal.Grid(1), indexCall(out, between))
		}))
		ok(t, p.Run(ctx))
		equal(t, out, []int32{languageOf(dev)})
	})
}

func TestBadBodiesGiveTheLog(t *testing.T) {
	k := compile(`
//shoal:ptx mov.b32 %result, %misspelt;
//shoal:opencl return misspelt;
//shoal:wgsl return misspelt;
func f() int32 { return 0 }

//shoal:kernel
func bad(t shoal.Thread) int32 { return f() }`, "")
	onNativeDevices(t, func(t *testing.T, dev *shoal.Device) {
		if err := dev.Prepare(shoal.Grid(1), must(k.Call(make([]int32, 1)))); err == nil || !strings.Contains(err.Error(), "misspelt") {
			t.Errorf("got %v", err)
		}
		ok(t, dev.Run(ctx, shoal.Grid(1), whichCall(make([]int32, 1))))
	})
}

func TestBodiesAssemble(t *testing.T) {
	module := must(ir.Parse(must(savefile.Decode(compile(kernelsText, "useAll").Save())).IR))
	for _, sm := range []int{52, 90} {
		k := must(plan.Link(plan.Source{Module: module, Entry: "useAll", Language: ir.Language{Name: ir.PTX, SM: sm}}, false))
		const n = 1 << 20
		args := &plan.Args{Grid: [3]int64{n, 1, 1}, Scalars: []uint64{100}, Mems: []plan.Mem{{Addr: 256, Len: n}, {Addr: 1 << 40, Len: n, Alias: 1}}}
		candidates := must(plan.NewPlanner(k, plan.Target{Units: 132, SharedBytes: 48 << 10, MaxGroupSize: 1024, MaxParams: 512}).Plan(args)).Candidates
		for _, c := range []*plan.Candidate{candidates[0], candidates[len(candidates)-1]} {
			v := must(c.Compile())
			text := ptx.Emit(v.Func, v.GroupSize, sm)
			if !strings.Contains(text, "mul.hi.u32 %hi") || strings.Contains(text, "add.u16x2") != (sm >= 90) {
				t.Fatalf("%v for sm_%d has the wrong bodies:\n%s", c, sm, text)
			}
			ptxtest.Assemble(t, text, sm)
		}
	}
}
