package math32_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/shoal/shoal/math32"
)

var stride = flag.Uint64("stride", 100003, "test every `n`th float32, and as many pairs; 1 is exhaustive")

// A function is one of the package's, or one result of it, as a function of two
// float32s.
type function struct {
	name   string
	binary bool
	got    func(x, y float32) float32
	want   func(x, y float64) float64
	// bound is the greatest error in ulp. Zero demands want's very float32.
	bound float64
	// floor gives the magnitude below which the error is absolute, for a function
	// that crosses zero at irrational places.
	floor func(x float64) float64
}

func unary(name string, got func(float32) float32, want func(float64) float64, bound float64) function {
	return function{
		name: name, bound: bound,
		got:  func(x, _ float32) float32 { return got(x) },
		want: func(x, _ float64) float64 { return want(x) },
	}
}

func binary(name string, got func(x, y float32) float32, want func(x, y float64) float64, bound float64) function {
	return function{name: name, binary: true, got: got, want: want, bound: bound}
}

func (f function) withFloor(floor func(float64) float64) function {
	f.floor = floor
	return f
}

// envelope is about the size of a Bessel function's waves near x, from order on.
func envelope(order float64) func(float64) float64 {
	return func(x float64) float64 {
		if math.Abs(x) < order {
			return 0
		}
		return math.Sqrt(2 / math.Pi / max(math.Abs(x), 1))
	}
}

// lgammaFloor allows for cancellation in the reflection formula.
func lgammaFloor(x float64) float64 {
	if x < 0 {
		return 8
	}
	return 0
}

// erfcinv polishes math.Erfcinv, which knows only 1-x.
func erfcinv(x float64) float64 {
	if x < 0 {
		return math.NaN()
	}
	if !(x > 0 && x < 1e-3) {
		return math.Erfcinv(x)
	}
	y := math.Sqrt(-math.Log(x))
	for range 5 {
		y += math.Log(math.Erfc(y)/x) * math.Erfc(y) * math.Exp(y*y) * math.SqrtPi / 2
	}
	return y
}

// j1 mends math.J1, which loses the sign of a tiny x.
func j1(x float64) float64 {
	if x < 0 {
		return 0 - math.J1(-x)
	}
	return math.J1(x)
}

// functions is also the table in docs/math.md.
var functions = []function{
	unary("Acos", math32.Acos, math.Acos, 2),
	unary("Acosh", math32.Acosh, math.Acosh, 3),
	unary("Asin", math32.Asin, math.Asin, 3),
	unary("Asinh", math32.Asinh, math.Asinh, 3),
	unary("Atan", math32.Atan, math.Atan, 3),
	binary("Atan2", math32.Atan2, math.Atan2, 3),
	unary("Atanh", math32.Atanh, math.Atanh, 3),
	unary("Cbrt", math32.Cbrt, math.Cbrt, 1),
	unary("Cos", math32.Cos, math.Cos, 2),
	unary("Cosh", math32.Cosh, math.Cosh, 3),
	unary("Erf", math32.Erf, math.Erf, 2),
	unary("Erfc", math32.Erfc, math.Erfc, 7),
	unary("Erfcinv", math32.Erfcinv, erfcinv, 5),
	unary("Erfinv", math32.Erfinv, math.Erfinv, 4),
	unary("Exp", math32.Exp, math.Exp, 3),
	unary("Exp2", math32.Exp2, math.Exp2, 3),
	unary("Expm1", math32.Expm1, math.Expm1, 2),
	unary("Gamma", math32.Gamma, math.Gamma, 14),
	binary("Hypot", math32.Hypot, math.Hypot, 2),
	unary("J0", math32.J0, math.J0, 8).withFloor(envelope(0)),
	unary("J1", math32.J1, j1, 8).withFloor(envelope(1)),
	unary("Lgamma", func(x float32) float32 { y, _ := math32.Lgamma(x); return y },
		func(x float64) float64 { y, _ := math.Lgamma(x); return y }, 5).withFloor(lgammaFloor),
	unary("Log", math32.Log, math.Log, 2),
	unary("Log10", math32.Log10, math.Log10, 3),
	unary("Log1p", math32.Log1p, math.Log1p, 2),
	unary("Log2", math32.Log2, math.Log2, 3),
	binary("Pow", math32.Pow, math.Pow, 5),
	unary("Rsqrt", math32.Rsqrt, func(x float64) float64 { return 1 / math.Sqrt(x) }, 3),
	unary("Sin", math32.Sin, math.Sin, 2),
	unary("Sinh", math32.Sinh, math.Sinh, 4),
	unary("Tan", math32.Tan, math.Tan, 4),
	unary("Tanh", math32.Tanh, math.Tanh, 3),
	unary("Y0", math32.Y0, math.Y0, 8).withFloor(envelope(0)),
	unary("Y1", math32.Y1, math.Y1, 8).withFloor(envelope(0)),

	unary("Abs", math32.Abs, math.Abs, 0),
	unary("Ceil", math32.Ceil, math.Ceil, 0),
	binary("Copysign", math32.Copysign, math.Copysign, 0),
	binary("Dim", math32.Dim, math.Dim, 0),
	unary("Floor", math32.Floor, math.Floor, 0),
	unary("Logb", math32.Logb, math.Logb, 0),
	binary("Max", math32.Max, math.Max, 0),
	binary("Min", math32.Min, math.Min, 0),
	binary("Mod", math32.Mod, math.Mod, 0),
	binary("Nextafter", math32.Nextafter, func(x, y float64) float64 { return float64(math.Nextafter32(float32(x), float32(y))) }, 0),
	binary("Remainder", math32.Remainder, math.Remainder, 0),
	unary("Round", math32.Round, math.Round, 0),
	unary("RoundToEven", math32.RoundToEven, math.RoundToEven, 0),
	unary("Sqrt", math32.Sqrt, math.Sqrt, 0),
	unary("Trunc", math32.Trunc, math.Trunc, 0),
}

// same reports whether a and b have the same bits or are both NaN.
func same(a, b float32) bool {
	return math.Float32bits(a) == math.Float32bits(b) || math32.IsNaN(a) && math32.IsNaN(b)
}

// errorOf returns how many ulp got is from f(x, y). It is infinite if a special
// case is wrong: a NaN, or a true zero or infinity, with its sign.
func (f function) errorOf(got, x, y float32) float64 {
	want := f.want(float64(x), float64(y))
	switch {
	case f.bound == 0 || want == 0 || math.IsInf(want, 0) || math.IsNaN(want) || math32.IsNaN(got):
		if same(got, float32(want)) {
			return 0
		}
		return math.Inf(1)
	}
	// Overflow counts as the step after the largest float32.
	limit := func(v float64) float64 { return min(max(v, -0x1p128), 0x1p128) }
	size := math.Abs(want)
	if f.floor != nil {
		size = max(size, f.floor(float64(x)))
	}
	ulp := math.Ldexp(1, min(max(math.Ilogb(size), -126), 127)-23)
	return math.Abs(limit(float64(got))-limit(want)) / ulp
}

// edges returns the numbers at which functions have special cases or change
// method, with their neighbours and negatives.
func edges() []float32 {
	all := []float32{math32.NaN()}
	for _, x := range []float32{
		0, 0x1p-126, 0x1p-90, 0x1p-50, 0x1p-25, 0x1p-24, 0.5, 0.625, 0.75, math.Sqrt2 / 2, math.Pi / 4, 1, math.Sqrt2, 1.5,
		math.Pi / 2, 2, 2.5, 3, math.Pi, 8, 10.1, 20, 35.04, 44, 87.33655, 88.72284, 89.41599, 103.97208, 128, 149, 150,
		0x1p16, 0x1p23, 0x1p24, 0x1p26, 0x1p50, 0x1.f37c8ap95 /* the nearest to a multiple of π/2 */, math.MaxFloat32,
	} {
		for _, v := range []float32{math.Nextafter32(x, 0), x, math.Nextafter32(x, math32.Inf(1))} {
			all = append(all, v, -v)
		}
	}
	return all
}

func anyFloat(r *rand.Rand) float32 { return math.Float32frombits(r.Uint32()) }

// moderate returns a number of the size that programs mostly use.
func moderate(r *rand.Rand) float32 { return float32(math.Ldexp(r.NormFloat64(), r.IntN(9)-2)) }

// batches calls try on seeded operands for f, a batch at a time.
func (f function) batches(stride uint64, try func(xs, ys []float32)) {
	const batchSize = 1 << 20
	var xs, ys []float32
	add := func(x, y float32) {
		if xs, ys = append(xs, x), append(ys, y); len(xs) == batchSize {
			try(xs, ys)
			xs, ys = xs[:0], ys[:0]
		}
	}
	r := rand.New(rand.NewPCG(1, 2))
	for bits := uint64(0); bits < 1<<32; bits += stride {
		x := math.Float32frombits(uint32(bits))
		switch {
		case f.binary:
			add(x, anyFloat(r))
			add(moderate(r), moderate(r))
			// A power that is nearly out of range magnifies errors most.
			near := 0.5 + 1.5*r.Float32()
			add(near, float32((r.Float64()*280-150)/math.Log2(float64(near))))
		case stride > 1:
			add(moderate(r), 0)
			fallthrough
		default:
			add(x, 0)
		}
	}
	edges := edges()
	for _, x := range edges {
		add(x, 0)
		for i := 0; f.binary && i < len(edges); i++ {
			add(x, edges[i])
		}
	}
	try(xs, ys)
}

// An evaluator sets each got[i] to a function of xs[i] and ys[i].
type evaluator func(got, xs, ys []float32)

// checkAccuracy holds f, as evaluate computes it, to its bound.
func (f function) checkAccuracy(t *testing.T, stride uint64, evaluate evaluator) {
	var worst float64
	var at [3]float32
	f.batches(stride, func(xs, ys []float32) {
		got := make([]float32, len(xs))
		evaluate(got, xs, ys)
		for i := range got {
			if e := f.errorOf(got[i], xs[i], ys[i]); e > worst {
				worst, at = e, [3]float32{xs[i], ys[i], got[i]}
			}
		}
	})
	t.Logf("%s: %.2f ulp", t.Name(), worst)
	if worst > f.bound {
		t.Errorf("%s of %g, %g is %g, not %g: %.2f ulp is over the bound of %g",
			f.name, at[0], at[1], at[2], f.want(float64(at[0]), float64(at[1])), worst, f.bound)
	}
}

func (f function) onHost(got, xs, ys []float32) {
	for i := range got {
		got[i] = f.got(xs[i], ys[i])
	}
}

func TestAccuracyOnHost(t *testing.T) {
	for _, f := range functions {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			f.checkAccuracy(t, *stride, f.onHost)
		})
	}
}
