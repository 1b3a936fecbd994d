package cpu_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/internal/core"
	"github.com/shoal/shoal/internal/plan"
	"github.com/shoal/shoal/internal/tune"
)

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB) *shoal.Device {
	dev, err := shoal.Open(shoal.Use("cpu"), shoal.CacheDir(""))
	ok(t, err)
	t.Cleanup(func() { ok(t, dev.Close()) })
	return dev
}

func openCompiling(t testing.TB) *shoal.Device {
	dev := open(t)
	if note := dev.Info().Note; note != "" {
		t.Skip(note)
	}
	return dev
}

func TestSettings(t *testing.T) {
	openCompiling(t)
	t.Setenv("SHOAL_CPU", "avx2")
	t.Setenv("SHOAL_CPU_THREADS", "1")
	if info := open(t).Info(); info.Units != 1 || !strings.Contains(info.Name, "AVX2") || !info.StopsKernels {
		t.Errorf("opened %+v", info)
	}
	t.Setenv("SHOAL_CPU", "none")
	dev, out := open(t), make([]int32, 1)
	ok(t, dev.Run(t.Context(), shoal.Grid(1), doubledCall[int32](out, []int32{21})))
	if info := dev.Info(); out[0] != 42 || info.StopsKernels || !strings.Contains(info.Note, "go device: SHOAL_CPU") {
		t.Errorf("got %v from %+v", out, info)
	}
	for name, value := range map[string]string{"SHOAL_CPU": "mmx", "SHOAL_CPU_THREADS": "0"} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(name, value)
			if _, err := shoal.Open(shoal.Use("cpu")); !errors.Is(err, shoal.ErrNoDevice) || !strings.Contains(err.Error(), name) {
				t.Errorf("got %v", err)
			}
		})
	}
}

// eachVariant launches in every way, and fails unless the name of one has a word.
func eachVariant(t *testing.T, word string, grid shoal.Dim, call shoal.Call, check func(variant string)) {
	openCompiling(t)
	next, count, name, seen := 0, 1, "", false
	dev, err := shoal.Open(shoal.Use("cpu"), core.WithTuning(tune.Options{
		Force:    func(candidates int) int { count = candidates; return next },
		Selected: func(v *plan.Variant, _ bool) { name = v.String() },
	}))
	ok(t, err)
	defer dev.Close()
	for ; next < count; next++ {
		ok(t, dev.Run(t.Context(), grid, call))
		check(name)
		seen = seen || strings.Contains(name, word)
	}
	if !seen {
		t.Errorf("no variant has %q", word)
	}
}

func testLongStreams[T number](t *testing.T) {
	n := 9<<20/int(unsafe.Sizeof(*new(T))) + 5
	in, want, out := make([]T, n), make([]T, n), make([]T, n)
	for i := range in {
		in[i] = T(i%251 - 99)
		want[i] = doubled(shoal.Thread{X: i}, in)
	}
	for skip := range 2 {
		eachVariant(t, "past the caches", shoal.Grid(n-skip), doubledCall[T](out[skip:], in[skip:]), func(variant string) {
			if !slices.Equal(out[skip:], want[skip:]) {
				t.Errorf("%s is wrong from element %d", variant, skip)
			}
			clear(out)
		})
	}
}

func TestLongStreams(t *testing.T) {
	t.Run("uint8", testLongStreams[uint8])
	t.Run("int16", testLongStreams[int16])
	t.Run("float32", testLongStreams[float32])
	t.Run("int64", testLongStreams[int64])
}

func TestProductLongerThanItsPanels(t *testing.T) {
	const width, height, depth = 35, 18, 20_000
	a, b, out := make([]int64, height*depth), make([]int64, depth*width), make([]int64, width*height)
	for i := range b {
		a[i%len(a)], b[i] = int64(i%1009), int64(i%997)
	}
	want := make([]int64, len(out))
	for i := range want {
		want[i] = product(shoal.Thread{X: i % width, Y: i / width}, a, b, width, depth)
	}
	eachVariant(t, "panels", shoal.Grid(width, height), productCall(out, a, b, width, depth), func(variant string) {
		if !slices.Equal(out, want) {
			t.Errorf("%s is wrong", variant)
		}
		clear(out)
	})
}

// Each launch is just long enough to ask for help, and some come as the helpers give up.
func TestHelpersComeAndGo(t *testing.T) {
	dev, in, out := openCompiling(t), make([]int32, 1<<17), make([]int32, 1<<17)
	for round := range int32(300) {
		for i := 0; i < len(in); i += 64 {
			in[i] = round
		}
		ok(t, dev.Run(t.Context(), shoal.Grid(len(in)), doubledCall[int32](out, in)))
		for i := len(in) - 64; i >= 0; i -= 64 {
			if out[i] != 2*round {
				t.Fatalf("round %d left %d at %d", round, out[i], i)
			}
		}
		time.Sleep(time.Duration(round%3) * 50 * time.Microsecond)
	}
}
