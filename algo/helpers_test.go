package algo_test

import (
	"bytes"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"unsafe"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/algo"
	_ "github.com/shoal/shoal/internal/driver/interp"
	"github.com/shoal/shoal/internal/knobs"
)

func init() {
	flag.IntVar(&knobs.SharedBytes, "shared", 0, "run a GPU's kernels on every device, as if it had this much shared memory")
}

// A rig is a test on one device.
type rig struct {
	*testing.T
	dev *shoal.Device
}

var opened = map[string]*shoal.Device{}

// open returns a device that all tests share, so that each kernel is compiled once.
func open(t *testing.T, name string) *shoal.Device {
	if opened[name] == nil {
		dev, err := shoal.Open(shoal.Use(name), shoal.CacheDir(""))
		if err == nil && !dev.Info().IEEEFloats {
			dev.Close()
			dev, err = shoal.Open(shoal.Use(name), shoal.CacheDir(""), shoal.Exact())
		}
		if err != nil {
			t.Fatal(err)
		}
		opened[name] = dev
	}
	return opened[name]
}

// onDevices runs a test on the device that SHOAL_DEVICE names, or else on a GPU and
// on those that need no driver. It must leave no buffer and no error behind.
func onDevices(t *testing.T, test func(rig)) {
	names := []string{"go", "cpu", "interp"}
	if name := os.Getenv("SHOAL_DEVICE"); name != "" {
		names = []string{name}
	} else if dev, err := shoal.Open(shoal.Use("gpu")); err == nil {
		defer dev.Close()
		names = append(names, "gpu")
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			r := rig{t, open(t, name)}
			t.Cleanup(func() {
				r.ok(r.dev.Wait(background))
				if live := r.dev.Stats().LiveBuffers; live != 0 {
					t.Errorf("%d buffers are left", live)
				}
			})
			test(r)
		})
	}
}

func (r rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// fast reports whether the device runs millions of elements in a moment.
func (r rig) fast() bool { return r.dev.Info().GPU || r.dev.Info().Backend == "cpu" }

// lengths returns those around a size of tile and, on a fast device, some large ones.
func (r rig) lengths(tile int, large ...int) []int {
	lengths := []int{0, 1, 1000, tile, 2*tile + 131}
	if r.fast() {
		lengths = slices.Concat(lengths, []int{2, 31, 129, tile - 1, tile + 1}, large)
	}
	return lengths
}

// computes reports whether the device has arithmetic for T.
func computes[T any](r rig) bool {
	switch any(*new(T)).(type) {
	case float64, complex128:
		return r.dev.Info().Float64
	}
	return true
}

func upload[T any](r rig, x []T) *shoal.Buffer[T] {
	b, err := shoal.Upload(r.dev, x)
	r.ok(err)
	r.Cleanup(func() { b.Close() })
	return b
}

func download[T any](r rig, b *shoal.Buffer[T]) []T {
	r.Helper()
	x, err := b.Download()
	r.ok(err)
	return x
}

func source(n int) *rand.Rand { return rand.New(rand.NewPCG(9, uint64(n))) }

func generate[T any](n int, next func(*rand.Rand) T) []T {
	x, random := make([]T, n), source(n)
	for i := range x {
		x[i] = next(random)
	}
	return x
}

// noise returns any integers, or floats of both signs and many sizes.
func noise[T algo.Real](n int) []T {
	return generate(n, func(random *rand.Rand) T {
		if one := T(1); one/2 != 0 {
			return T(math.Ldexp(random.NormFloat64(), random.IntN(20)-10))
		}
		return T(random.Uint64())
	})
}

// oddities returns floats that order treats specially, among a few plain ones.
func oddities[T algo.Float](n int) []T {
	values := []float64{0, math.Copysign(0, -1), math.Inf(1), math.Inf(-1), math.NaN(), -math.NaN(), 1, -1, 1e-40, -1e-40, 3e38}
	return generate(n, func(random *rand.Rand) T { return T(values[random.IntN(len(values))]) })
}

func bytesOf[T any](v *T) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(v)), unsafe.Sizeof(*v)) }

// identical compares bits, of types that have no padding.
func identical[T any](r rig, what string, got, want []T) {
	r.Helper()
	what = fmt.Sprintf("%s of %d %T", what, len(want), *new(T))
	if len(got) != len(want) {
		r.Fatalf("%s: got %d elements", what, len(got))
	}
	whole := func(x []T) []byte {
		return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(x))), len(x)*len(bytesOf(new(T))))
	}
	if bytes.Equal(whole(got), whole(want)) {
		return
	}
	for i := range got {
		if !slices.Equal(bytesOf(&got[i]), bytesOf(&want[i])) {
			r.Fatalf("%s: element %d is %v, want %v", what, i, got[i], want[i])
		}
	}
}

// An affine map x → Scale×x + Shift. Composing them is associative and not commutative.
type affine struct{ Scale, Shift uint32 }

//shoal:func
func then(f, g affine) affine { return affine{f.Scale * g.Scale, f.Shift*g.Scale + g.Shift} }

func affines(n int) []affine {
	return generate(n, func(random *rand.Rand) affine { return affine{random.Uint32() | 1, random.Uint32()} })
}

// A bulky is too large for a tile of them to fit in shared memory.
type bulky struct {
	Map  affine
	Last [14]uint32
}

//shoal:func
func thenBulky(f, g bulky) bulky { return bulky{then(f.Map, g.Map), g.Last} }

func bulkies(n int) []bulky {
	return generate(n, func(random *rand.Rand) bulky {
		return bulky{affine{random.Uint32() | 1, random.Uint32()}, [14]uint32{0: random.Uint32(), 13: random.Uint32()}}
	})
}
