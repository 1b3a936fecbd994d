package tune

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/ir/interp"
	"github.com/shoal/shoal/internal/plan"
)

const double = `shoal 1
func "double" (%0:[]f32) (f32) {
	%1:i64 = cell
	%2:*f32 = index %0 %1 @"a.go":1:1
	%3:f32 = get %2 @1:1
	%4:f32 = add %3 %3
	return %4
}`

var target = plan.Target{Name: "test", Units: 8, SharedBytes: 48 << 10, MaxGroupSize: 1024, MaxParams: 512}

// A rig is a device on which the variants with "spread" in their name are the fastest.
type rig struct {
	*testing.T
	*Tuner[string]
	kernel  *plan.Kernel
	loads   atomic.Int32
	settled bool
	refuse  func(name string) bool
}

func link(t *testing.T, text, entry string) *plan.Kernel {
	module, err := ir.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	k, err := plan.Link(plan.Source{Module: module, Entry: entry}, false)
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func newRig(t *testing.T, opts Options) *rig {
	r := &rig{T: t, kernel: link(t, double, "double")}
	opts.Selected = func(_ *plan.Variant, settled bool) { r.settled = settled }
	r.Tuner = New(target, func(v *plan.Variant) (string, error) {
		r.loads.Add(1)
		if r.refuse != nil && r.refuse(v.String()) {
			return "", errors.New("out of registers")
		}
		return v.String(), nil
	}, opts)
	return r
}

func argsFor(n int64) *plan.Args {
	return &plan.Args{Grid: [3]int64{n, 1, 1}, Mems: []plan.Mem{{Addr: 256, Len: n}, {Addr: 1 << 40, Len: n, Alias: 1}}}
}

func (r *rig) launch(n int64) string {
	c, err := r.Select(r.kernel, argsFor(n), nil)
	if err != nil {
		r.Fatal(err)
	}
	if c.Report != nil && strings.Contains(c.Code, "spread") {
		c.Report(time.Millisecond)
	} else if c.Report != nil {
		c.Report(2 * time.Millisecond)
	}
	r.background.Wait()
	return c.Code
}

// settle launches until tuning is over, and returns the winner.
func (r *rig) settle() string {
	for range 100 {
		if name := r.launch(1 << 24); r.settled {
			return name
		}
	}
	r.Fatal("still tuning after 100 launches")
	return ""
}

func TestFastestWinsAndIsRemembered(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a cache")
	var log strings.Builder
	options := Options{CacheDir: dir, Logger: slog.New(slog.NewTextHandler(&log, nil))}
	first := newRig(t, options)
	if name := first.launch(1 << 24); strings.Contains(name, "spread") || first.loads.Load() != 1 {
		t.Fatalf("the first launch ran %q after %d compiles, want the model's choice alone", name, first.loads.Load())
	}
	winner := first.settle()
	if !strings.Contains(winner, "spread") {
		t.Fatalf("%q won", winner)
	}
	first.Close()

	second := newRig(t, options)
	if name := second.launch(1 << 24); name != winner || second.loads.Load() != 1 || !second.settled {
		t.Errorf("a new tuner ran %q after %d compiles, want %q at once", name, second.loads.Load(), winner)
	}
	if text := log.String(); strings.Count(text, winner) != 2 || !strings.Contains(text, "takes=1ms first_took=2ms") || !strings.Contains(text, "a cache") {
		t.Errorf("logged:\n%s", text)
	}
}

func TestBadCacheOnlyCostsTime(t *testing.T) {
	dir := t.TempDir()
	want := newRig(t, Options{CacheDir: dir}).settle()
	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	if len(files) != 1 {
		t.Fatalf("the cache holds %v", files)
	}
	for _, text := range []string{"", "\x00\xff", "winner 999\n", "winner -2\n"} {
		if err := os.WriteFile(files[0], []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		if got := newRig(t, Options{CacheDir: dir}).settle(); got != want {
			t.Errorf("with %q cached, %q won, want %q", text, got, want)
		}
	}
	if got := newRig(t, Options{CacheDir: filepath.Join(files[0], "under a file")}).settle(); got != want {
		t.Errorf("with a folder that cannot be made, %q won, want %q", got, want)
	}
}

func TestCacheIsBounded(t *testing.T) {
	c := cache(t.TempDir())
	other := filepath.Join(string(c), "notes.txt")
	os.WriteFile(other, nil, 0o666)
	for i := range maxWinners {
		os.WriteFile(c.path([32]byte{1, byte(i), byte(i >> 8)}), nil, 0o666)
	}
	c.keep([32]byte{2}, 1)
	if files, _ := os.ReadDir(string(c)); len(files) != maxWinners/2+1 {
		t.Errorf("%d files are left, want %d", len(files), maxWinners/2+1)
	}
	if _, err := os.Stat(other); err != nil {
		t.Errorf("a file that is not the cache's went: %v", err)
	}
}

func TestNoTuningAndSmallLaunchesCompileOnce(t *testing.T) {
	for name, c := range map[string]struct {
		opts Options
		size func(i int64) int64
	}{
		"no tuning": {Options{NoTuning: true}, func(int64) int64 { return 1 << 24 }},
		"small":     {Options{}, func(i int64) int64 { return 2 + 7*i }},
	} {
		r := newRig(t, c.opts)
		for i := range int64(50) {
			r.launch(c.size(i))
		}
		if n := r.loads.Load(); n != 1 {
			t.Errorf("%s: %d compiles", name, n)
		}
	}
}

func TestVariantThatFailsToLoadIsPassedOver(t *testing.T) {
	r := newRig(t, Options{})
	r.refuse = func(name string) bool { return !strings.HasPrefix(name, "tile 1x1x1") }
	if name := r.settle(); r.refuse(name) {
		t.Errorf("%q ran", name)
	}
}

func TestKnownSignatureDoesNotAllocate(t *testing.T) {
	r := newRig(t, Options{})
	r.settle()
	args, params := argsFor(1<<24), make([]uint64, 0, 128)
	if n := testing.AllocsPerRun(100, func() { r.Select(r.kernel, args, params) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

// The divisor reaches its division through an array, which only unrolling removes.
const hiddenDivisor = `shoal 1
func "f" (%0:i64) (i64) {
	%1:i64 = const #0
	%2:i64 = const #1
	%3:i64 = const #2
	%4:i64 = const #1000
	%5:[2]i64 = make %2 %0
	%6:i64 = for ^0 #1 %1 %3 %1 (%7:i64 %8:i64) {
		%9:i64 = elem %5 %7 @"a.go":1:1
		%10:i64 = quo %4 %9 @1:1
		continue ^0 %10
	}
	return %6
}`

func TestLaunchesOfOneSignatureKeepTheirOwnScalars(t *testing.T) {
	r := newRig(t, Options{})
	k := link(t, hiddenDivisor, "f")
	for _, divisor := range []uint64{7, 9, 200} {
		args := &plan.Args{Grid: [3]int64{1, 1, 1}, Scalars: []uint64{divisor}, Mems: []plan.Mem{{Addr: 256, Len: 1}}}
		c, err := r.Select(k, args, nil)
		if err != nil {
			t.Fatal(err)
		}
		out := make([]byte, 8)
		err = interp.Run(c.Variant.Func, interp.Launch{Groups: c.Groups, GroupSize: c.Variant.GroupSize, Params: c.Params,
			Memory: func(uint64) []byte { return out }})
		if got := ir.Decode(ir.I64, out); err != nil || got != int64(1000/divisor) {
			t.Errorf("1000 / %d = %d, %v", divisor, got, err)
		}
	}
}
