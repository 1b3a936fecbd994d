package shoal_test

import (
	"math"
	"os"
	"os/exec"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/shoaltest"
)

func TestRunPlainSlices(t *testing.T) {
	type named []int32
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		// Used in the arena, copied through the arena, and staged.
		for _, n := range []int{1, 257, 5000, 40_000, 70_001} {
			in, out := named(count(0, n)), repeat[int32](-1, n+2)
			ok(t, dev.Run(ctx, shoal.Grid(n), plusCall(out[1:n+1], in, 5)))
			equal(t, out, slices.Concat([]int32{-1}, count(5, n), []int32{-1})...)

			ok(t, dev.Run(ctx, shoal.Grid(n-1), bumpCall(in, 2)))
			equal(t, in, append(count(2, n-1), int32(n-1))...)
		}
		caps := make([]int, 1)
		ok(t, dev.Run(ctx, shoal.Grid(1), capacityCall(caps, make([]int32, 3, 10))))
		equal(t, caps, 3)
	})
}

// Small ones stay in host memory, which a variant's box and its edges both write.
func TestPlainSlicesInEveryVariant(t *testing.T) {
	shoaltest.Check(t, shoal.Grid(40), blurCall(make([]int32, 40), count(1, 40)))
}

func TestRunKeepsNilApartFromEmpty(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		got := make([][2]bool, 4)
		dev.Launch(shoal.Grid(1), isNilCall(got[:1], []int32(nil), new(int32)))
		dev.Launch(shoal.Grid(1), isNilCall(got[1:2], []int32{}, nil))
		dev.Launch(shoal.Grid(1), isNilCall(got[2:3], []int32{1}, nil))
		dev.Launch(shoal.Grid(1), isNilCall(got[3:], must(shoal.Make[int32](dev, 0)), nil))
		ok(t, dev.Wait(ctx))
		equal(t, got, [2]bool{true, false}, [2]bool{false, true}, [2]bool{false, true}, [2]bool{false, true})
	})
}

func TestRunGrids(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		for _, g := range []shoal.Dim{shoal.Grid(7, 5, 3), shoal.Grid(1, 1001), shoal.Grid(300, 1, 2), shoal.Grid(0), shoal.Grid(4, 0)} {
			got := make([]int, g.X*g.Y*g.Z)
			ok(t, dev.Run(ctx, g, cellIndexCall(got)))
			if !slices.IsSorted(got) || len(slices.Compact(slices.Clone(got))) != len(got) || len(got) > 0 && got[len(got)-1] != len(got)-1 {
				t.Errorf("grid %v gave %v", g, got)
			}
		}
		none := must(shoal.Make[int32](dev, 0))
		ok(t, dev.Launch(shoal.Grid(0), plusCall(none, none, 1)).Wait(ctx))
		for _, g := range []shoal.Dim{shoal.Grid(), shoal.Grid(1, 1, 1, 1), shoal.Grid(-1), shoal.Grid(1<<32, 1<<32), shoal.Grid(math.MaxInt, 2)} {
			wantErr(t, dev.Run(ctx, g, bumpCall(none, 1)), shoal.ErrRange)
		}
		wantErr(t, dev.Run(ctx, shoal.Grid(3), cellIndexCall(make([]int, 4))), shoal.ErrRange)
		wantErr(t, dev.Prepare(shoal.Grid(3), cellIndexCall(make([]int, 2))), shoal.ErrRange)
	})
}

func TestRunHuge(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		if !dev.Info().GPU {
			t.Skip("too slow without a GPU")
		}
		const n = 1<<31 + 5
		if dev.Info().Backend == "webgpu" { // whose buffers hold 2 GiB at most
			_, err := shoal.Make[uint8](dev, n)
			wantErr(t, err, shoal.ErrOutOfMemory)
			return
		}
		b := must(shoal.Make[uint8](dev, n))
		ok(t, dev.Run(ctx, shoal.Grid(n), mod251Call(b)))
		holds(t, must(b.Slice(n-2, n)), 190, 191)
	})
}

func TestRunStructsArraysAndPointers(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		tab := table{Keys: []int32{2, 0, 2, 1999}, Scale: 3, Counts: make([]int32, 2000)}
		total := int32(100)
		call := tallyCall(tab, [2000]int32{0: 1, 2: 10, 1999: 1000}, &total)
		ok(t, dev.Prepare(shoal.Grid(4), call))
		equal(t, []int32{total}, 100)
		dev.Launch(shoal.Grid(4), call)
		ok(t, dev.Run(ctx, shoal.Grid(4), call))
		equal(t, []int32{total, tab.Counts[0], tab.Counts[1], tab.Counts[2], tab.Counts[1999]}, 100+2*1021, 6, 0, 12, 6)

		fault := wantFault(t, dev.Run(ctx, shoal.Grid(1), tallyCall(tab, [2000]int32{}, nil)))
		if !strings.Contains(fault.Msg, "nil pointer") || !strings.HasSuffix(fault.File, "/kernels_test.go") {
			t.Errorf("got %v", fault)
		}
	})
}

func TestRunGenericsAndFuncs(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		ints, floats := make([]int32, 2), make([]float64, 2)
		ok(t, dev.Run(ctx, shoal.Grid(2), foldCall[int32](ints, []int32{9, 2}, []int32{3, 5}, largerFunc[int32]())))
		equal(t, ints, 9, 5)
		ok(t, dev.Run(ctx, shoal.Grid(2), foldCall[int32](ints, []int32{9, 2}, []int32{3, 5}, quotientFunc)))
		equal(t, ints, 3, 0)
		ok(t, dev.Run(ctx, shoal.Grid(2), foldCall[float64](floats, []float64{1, -2}, []float64{0.5, 4}, largerFunc[float64]())))
		equal(t, floats, 1, 4)

		wantErr(t, dev.Run(ctx, shoal.Grid(2), foldCall[int32](ints, ints, ints, shoal.Func[func(a, b int32) int32]{})), shoal.ErrUnsupported)
		wantErr(t, dev.Run(ctx, shoal.Grid(2), shoal.Call{}), shoal.ErrUnsupported)
	})
}

// lineOf returns the line on which a function begins.
func lineOf(f any) int {
	fn := runtime.FuncForPC(reflect.ValueOf(f).Pointer())
	_, line := fn.FileLine(fn.Entry())
	return line
}

func TestFaults(t *testing.T) {
	const file = "github.com/shoal/shoal_test/kernels_test.go"
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		check := func(err error, want shoal.Fault) {
			t.Helper()
			if got := wantFault(t, err); *got != want {
				t.Errorf("got  %+v\nwant %+v", *got, want)
			}
		}
		out := make([]int32, 96)
		check(dev.Run(ctx, shoal.Grid(96), plusCall(out, count(0, 95), 1)),
			shoal.Fault{Kernel: "plus", Thread: shoal.Dim{X: 95}, File: file, Line: lineOf(plus), Msg: "index out of range [95] with length 95"})
		check(dev.Run(ctx, shoal.Grid(96), foldCall[int32](out, count(0, 96), count(-7, 96), quotientFunc)),
			shoal.Fault{Kernel: "fold", Thread: shoal.Dim{X: 7}, File: file, Line: lineOf(quotient), Msg: "integer divide by zero"})
		check(dev.Run(ctx, shoal.Grid(96), mirrorCall(out, count(0, 95))),
			shoal.Fault{Kernel: "mirror", Thread: shoal.Dim{X: 95}, File: file, Line: lineOf(mirror) + 1, Msg: "index out of range [95] with length 95"})

		b := must(shoal.Upload(dev, count(0, 12)))
		for _, at := range []int{4, -1, 1 << 32} {
			wantFault(t, dev.Run(ctx, shoal.Grid(1), pokeCall(must(b.Slice(4, 8)), at)))
		}
		holds(t, must(b.Slice(0, 4)), 0, 1, 2, 3)
		holds(t, must(b.Slice(8, 12)), 8, 9, 10, 11)
	})
}

func TestGroups(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		in, got := count(0, 96), make([]int32, 50)
		ok(t, dev.Run(ctx, shoal.Grid(50), mirrorCall(got, in)))
		want := count(0, 48)
		slices.Reverse(want)
		equal(t, got, append(want, 95, 94)...)

		prefix, total := make([]int32, 48), make([]int32, 48)
		ok(t, dev.Run(ctx, shoal.Grid(48), subgroupSumsCall(prefix, total, repeat[int32](1, 48))))
		equal(t, prefix, append(count(1, 32), count(1, 16)...)...)
		equal(t, total, append(repeat[int32](32, 32), repeat[int32](16, 16)...)...)
	})
	if prefix, total := subgroupSums(shoal.Lane{}, []int32{4}); prefix != 4 || total != 4 {
		t.Errorf("a lane made by hand gave %d, %d", prefix, total)
	}
}

func TestOverlap(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		for _, n := range []int{10, 70_001} {
			s := count(0, n)
			b := must(shoal.Upload(dev, s))
			want := count(1, n)
			slices.Reverse(want)
			for _, call := range []shoal.Call{plusCall(s, s, 1), reversedCall(s, s), plusCall(b, b, 1), reversedCall(b, must(b.Retain()))} {
				dev.Launch(shoal.Grid(n), call)
			}
			ok(t, dev.Wait(ctx))
			equal(t, s, want...)
			holds(t, b, want...)

			low, high := must(b.Slice(0, n-1)), must(b.Slice(1, n))
			wantErr(t, dev.Run(ctx, shoal.Grid(n-1), plusCall(s[1:], s[:n-1], 1)), shoal.ErrOverlap)
			wantErr(t, dev.Run(ctx, shoal.Grid(n-1), plusCall(high, low, 1)), shoal.ErrOverlap)

			out := make([]int32, n-1)
			ok(t, dev.Run(ctx, shoal.Grid(n-1), foldCall[int32](out, s[1:], s[:n-1], largerFunc[int32]())))
			equal(t, out, want[:n-1]...)
			ok(t, dev.Run(ctx, shoal.Grid(n-1), foldCall[int32](out, high, low, largerFunc[int32]())))
			equal(t, out, want[:n-1]...)
			ok(t, dev.Run(ctx, shoal.Grid(n), foldCall[int32](s, s, s, quotientFunc)))
			equal(t, s, repeat[int32](1, n)...)
		}
	})
}

func TestBufferArgumentChecks(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		one := shoal.Grid(1)
		in := must(shoal.Upload(dev, []int32{4}, shoal.KernelAccess(shoal.ReadOnly)))
		out := must(shoal.Make[int32](dev, 1, shoal.KernelAccess(shoal.WriteOnly)))
		ok(t, dev.Run(ctx, one, plusCall(out, in, 1)))
		for _, call := range []shoal.Call{plusCall(in, out, 1), bumpCall(in, 1), bumpCall(out, 1)} {
			wantErr(t, dev.Run(ctx, one, call), shoal.ErrAccess)
		}
		wantErr(t, open(t, shoal.Use(dev.Info().ID)).Run(ctx, one, plusCall(out, in, 1)), shoal.ErrWrongDevice)
		err := dev.Run(ctx, one, plusCall(out, (*shoal.Buffer[int32])(nil), 1))
		if wantErr(t, err, shoal.ErrClosed); !strings.HasSuffix(err.Error(), "given to plus as in") {
			t.Errorf("the error does not name the argument: %v", err)
		}
		in.Close()
		wantErr(t, dev.Launch(one, plusCall(out, in, 1)).Wait(ctx), shoal.ErrClosed)
		holds(t, out, 5)
	})
}

func TestLaunchAllocations(t *testing.T) {
	if raceDetector() {
		t.Skip("the race detector empties sync.Pools")
	}
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		if dev.Info().Backend == "interp" {
			t.Skip("the interpreter allocates")
		}
		a, b := must(shoal.Make[int32](dev, 64)), must(shoal.Make[int32](dev, 64))
		launch := func() { dev.Launch(shoal.Grid(64), plusCall(a, b, 1)) }
		for range 2000 {
			launch()
		}
		most := 3.0
		if dev.Info().Backend == "webgpu" && runtime.GOOS == "js" { // where each call of JavaScript allocates
			most = 100
		}
		if allocs := testing.AllocsPerRun(2000, launch); allocs > most {
			t.Errorf("%v allocations for a launch", allocs)
		}
		ok(t, dev.Wait(ctx))
	})
}

func raceDetector() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// inChild runs the calling test again in a child process, where it calls f, and
// returns what that wrote to standard error, and its other output if it failed.
func inChild(t *testing.T, f func()) string {
	if os.Getenv("SHOAL_TEST_CHILD") != "" {
		f()
		t.SkipNow()
	}
	if runtime.GOOS == "js" {
		t.Skip("a browser has no processes")
	}
	var stderr strings.Builder
	cmd := exec.Command(os.Args[0], "-test.run=^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$")
	cmd.Env, cmd.Stderr = append(os.Environ(), "SHOAL_TEST_CHILD=1"), &stderr
	if stdout, err := cmd.Output(); err != nil {
		stderr.WriteString(string(stdout) + err.Error())
	}
	return stderr.String()
}

func TestPrintln(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		got := inChild(t, func() {
			dev.Launch(shoal.Grid(1), chattyCall(must(shoal.Upload(dev, []int32{-4}))))
			ok(t, dev.Run(ctx, shoal.Grid(1), chattyCall([]int32{7})))
		})
		if want := "cell 0 -4\ncell 0 7\n"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestRaceDetectorFindsMissingBarrier(t *testing.T) {
	if !raceDetector() {
		t.Skip("needs -race")
	}
	got := inChild(t, func() { ok(t, open(t, shoal.Use("go")).Run(ctx, shoal.Grid(2), unfencedCall(make([]int32, 2)))) })
	if !strings.Contains(got, "DATA RACE") || !strings.Contains(got, "unfenced") {
		t.Errorf("no race was reported: %q", got)
	}
}
