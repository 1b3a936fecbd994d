package math32_test

//go:generate go tool shoal gen

import (
	"cmp"
	"errors"
	"os"
	"testing"

	"github.com/shoal/shoal"
	_ "github.com/shoal/shoal/internal/driver/interp"
	"github.com/shoal/shoal/math32"
)

// evaluate applies functions[index].
//
//shoal:kernel
func evaluate(t shoal.Thread, index int, xs, ys []float32) float32 {
	x, y := xs[t.X], ys[t.X]
	switch index {
	case 0:
		return math32.Acos(x)
	case 1:
		return math32.Acosh(x)
	case 2:
		return math32.Asin(x)
	case 3:
		return math32.Asinh(x)
	case 4:
		return math32.Atan(x)
	case 5:
		return math32.Atan2(x, y)
	case 6:
		return math32.Atanh(x)
	case 7:
		return math32.Cbrt(x)
	case 8:
		return math32.Cos(x)
	case 9:
		return math32.Cosh(x)
	case 10:
		return math32.Erf(x)
	case 11:
		return math32.Erfc(x)
	case 12:
		return math32.Erfcinv(x)
	case 13:
		return math32.Erfinv(x)
	case 14:
		return math32.Exp(x)
	case 15:
		return math32.Exp2(x)
	case 16:
		return math32.Expm1(x)
	case 17:
		return math32.Gamma(x)
	case 18:
		return math32.Hypot(x, y)
	case 19:
		return math32.J0(x)
	case 20:
		return math32.J1(x)
	case 21:
		v, _ := math32.Lgamma(x)
		return v
	case 22:
		return math32.Log(x)
	case 23:
		return math32.Log10(x)
	case 24:
		return math32.Log1p(x)
	case 25:
		return math32.Log2(x)
	case 26:
		return math32.Pow(x, y)
	case 27:
		return math32.Rsqrt(x)
	case 28:
		return math32.Sin(x)
	case 29:
		return math32.Sinh(x)
	case 30:
		return math32.Tan(x)
	case 31:
		return math32.Tanh(x)
	case 32:
		return math32.Y0(x)
	case 33:
		return math32.Y1(x)
	case 34:
		return math32.Abs(x)
	case 35:
		return math32.Ceil(x)
	case 36:
		return math32.Copysign(x, y)
	case 37:
		return math32.Dim(x, y)
	case 38:
		return math32.Floor(x)
	case 39:
		return math32.Logb(x)
	case 40:
		return math32.Max(x, y)
	case 41:
		return math32.Min(x, y)
	case 42:
		return math32.Mod(x, y)
	case 43:
		return math32.Nextafter(x, y)
	case 44:
		return math32.Remainder(x, y)
	case 45:
		return math32.Round(x)
	case 46:
		return math32.RoundToEven(x)
	case 47:
		return math32.Sqrt(x)
	case 48:
		return math32.Trunc(x)
	}
	panic("no such function")
}

// onDevices runs a test of every function on the IR interpreter, on the cpu device
// and on a GPU, if there is one; or else on the device that SHOAL_DEVICE names.
func onDevices(t *testing.T, test func(t *testing.T, f function, stride uint64, onDevice evaluator), opts ...shoal.Option) {
	const interpreterStride = 1<<32/200 | 1
	strides := map[string]uint64{"interp": interpreterStride, "cpu": *stride, "gpu": *stride}
	if name := os.Getenv("SHOAL_DEVICE"); name != "" {
		strides = map[string]uint64{name: cmp.Or(strides[name], *stride)}
	}
	for name, stride := range strides {
		t.Run(name, func(t *testing.T) {
			dev, err := shoal.Open(append(opts, shoal.Use(name))...)
			if name == "gpu" && errors.Is(err, shoal.ErrNoDevice) {
				t.Skip(err)
			}
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { dev.Close() })
			if len(opts) == 0 && !dev.Info().IEEEFloats {
				t.Skip("the bounds hold here only with Exact")
			}
			for index, f := range functions {
				t.Run(f.name, func(t *testing.T) {
					t.Parallel()
					test(t, f, stride, func(got, xs, ys []float32) {
						if err := dev.Run(t.Context(), shoal.Grid(len(got)), evaluateCall(got, index, xs, ys)); err != nil {
							t.Fatal(err)
						}
					})
				})
			}
		})
	}
}

func TestAccuracyOnDevices(t *testing.T) {
	onDevices(t, func(t *testing.T, f function, stride uint64, onDevice evaluator) {
		f.checkAccuracy(t, stride, onDevice)
	})
}

//go:noinline
func multiplyAdd(x, y, z float32) float32 { return x*y + z }

func TestExactDevicesEqualTheHost(t *testing.T) {
	if multiplyAdd(1+0x1p-12, 1+0x1p-12, -1-0x1p-11) != 0 {
		t.Skip("this host fuses multiplies with adds")
	}
	onDevices(t, func(t *testing.T, f function, stride uint64, onDevice evaluator) {
		f.batches(stride, func(xs, ys []float32) {
			got := make([]float32, len(xs))
			onDevice(got, xs, ys)
			for i := range got {
				if want := f.got(xs[i], ys[i]); !same(got[i], want) {
					t.Fatalf("%s of %x, %x is %x, but %x on the host", f.name, xs[i], ys[i], got[i], want)
				}
			}
		})
	}, shoal.Exact())
}
