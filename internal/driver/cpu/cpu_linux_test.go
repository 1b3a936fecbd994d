package cpu_test

import (
	"context"
	"errors"
	"os"
	"regexp"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/shoal/shoal"
)

// fenced returns a page between two that cannot be touched.
func fenced[T any](t *testing.T) []T {
	size := os.Getpagesize()
	pages, err := unix.Mmap(-1, 0, 3*size, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	ok(t, err)
	t.Cleanup(func() { ok(t, unix.Munmap(pages)) })
	ok(t, unix.Mprotect(pages[size:2*size], unix.PROT_READ|unix.PROT_WRITE))
	return unsafe.Slice((*T)(unsafe.Pointer(&pages[size])), size/int(unsafe.Sizeof(*new(T))))
}

func testFences[T number](t *testing.T) {
	dev, inputs, outputs := openCompiling(t), fenced[T](t), fenced[T](t)
	for i := range inputs {
		inputs[i] = T(i % 61)
	}
	for n := 1; n <= 70; n++ {
		for _, at := range []int{0, len(inputs) - n} {
			in, out := inputs[at:at+n], outputs[at:at+n]
			check := func(call shoal.Call, kernel func(shoal.Thread, []T) T) {
				ok(t, dev.Run(t.Context(), shoal.Grid(n), call))
				for x, got := range out {
					if want := kernel(shoal.Thread{X: x}, in); got != want {
						t.Fatalf("element %d of %d is %v, want %v", x, n, got, want)
					}
				}
			}
			check(doubledCall[T](out, in), doubled)
			check(neighboursCall[T](out, in), neighbours)
			check(scatteredCall[T](out, in), scattered)
			err := dev.Run(t.Context(), shoal.Grid(n), doubledCall[T](out, in[1:]))
			if f, _ := errors.AsType[*shoal.Fault](err); f == nil || f.Thread.X != n-1 {
				t.Fatalf("reading past %d elements gave %v", n-1, err)
			}
		}
	}
}

func testRowFences[T number](t *testing.T) {
	dev, inputs, tables, outputs := openCompiling(t), fenced[T](t), fenced[T](t), fenced[T](t)
	for n := 1; n <= 70; n++ {
		in, table := inputs[len(inputs)-3*n:], tables[len(tables)-n:]
		for i := range in {
			in[i], table[i/3] = T(i*7%n), T(i)
		}
		out := unsafe.Slice((*[3]T)(outputs[len(outputs)-3*n:]), n)
		ok(t, dev.Run(t.Context(), shoal.Grid(n), rowsCall[T](out, in, table)))
		for x, got := range out {
			if want := rows(shoal.Thread{X: x}, in, table); got != want {
				t.Fatalf("row %d of %d is %v, want %v", x, n, got, want)
			}
		}
	}
}

func TestRowsTouchNothingBesideASlice(t *testing.T) {
	t.Run("uint8", testRowFences[uint8])
	t.Run("int16", testRowFences[int16])
	t.Run("float32", testRowFences[float32])
	t.Run("int64", testRowFences[int64])
}

func TestTouchesNothingBesideASlice(t *testing.T) {
	t.Run("uint8", testFences[uint8])
	t.Run("int16", testFences[int16])
	t.Run("float32", testFences[float32])
	t.Run("int64", testFences[int64])
}

// A collection stops every goroutine, so this hangs unless the loop pauses.
func TestCollectsAndCancelsInAnEndlessLoop(t *testing.T) {
	dev, started, done := openCompiling(t), new(int32), make(chan error)
	ctx, cancel := context.WithCancel(t.Context())
	go func() { done <- dev.Run(ctx, shoal.Grid(1000), spinCall(make([]int32, 1000), started, 1)) }()
	for atomic.LoadInt32(started) == 0 {
		runtime.Gosched()
	}
	for range 3 {
		runtime.GC()
	}
	cancel()
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	ok(t, dev.Run(t.Context(), shoal.Grid(1000), spinCall(make([]int32, 1000), started, 0)))
}

func TestCodeIsReadOnlyAndFreed(t *testing.T) {
	anonymous := func(permissions string) int {
		maps, err := os.ReadFile("/proc/self/maps")
		ok(t, err)
		return len(regexp.MustCompile(`(?m)^\S+ `+permissions+`p 0+ 00:00 0\s*$`).FindAll(maps, -1))
	}
	dev, before := openCompiling(t), anonymous("r-x")
	ok(t, dev.Run(t.Context(), shoal.Grid(1), doubledCall[int32](make([]int32, 1), []int32{1})))
	if anonymous("r-x") == before || anonymous(".wx") > 0 {
		t.Error("the code is not in memory that can only be read and run")
	}
	ok(t, dev.Close())
	if anonymous("r-x") != before {
		t.Error("the code outlives its device")
	}
}

func BenchmarkLaunch256(b *testing.B) {
	dev, ctx := open(b), context.Background()
	call := doubledCall[float32](make([]float32, 256), make([]float32, 256))
	var before, after unix.Rusage
	ok(b, unix.Getrusage(unix.RUSAGE_SELF, &before))
	for b.Loop() {
		if err := dev.Run(ctx, shoal.Grid(256), call); err != nil {
			b.Fatal(err)
		}
	}
	ok(b, unix.Getrusage(unix.RUSAGE_SELF, &after))
	b.ReportMetric(float64(after.Utime.Nano()+after.Stime.Nano()-before.Utime.Nano()-before.Stime.Nano())/float64(b.N), "busy-ns/op")
}

// BenchmarkCollect reports the longest that a collection waits for a kernel's loop.
func BenchmarkCollect(b *testing.B) {
	dev := openCompiling(b)
	ctx, cancel := context.WithCancel(b.Context())
	done := make(chan error)
	go func() { done <- dev.Run(ctx, shoal.Grid(1), spinCall(make([]int32, 1), new(int32), 1)) }()
	for b.Loop() {
		runtime.GC()
	}
	cancel()
	<-done
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	slices.Sort(stats.PauseNs[:])
	b.ReportMetric(float64(stats.PauseNs[len(stats.PauseNs)-1]), "longest-pause-ns")
}
