package math32

import (
	"flag"
	"math"
	"math/rand/v2"
	"testing"
)

var stride = flag.Uint64("stride", 40009, "test every n'th float32; 1 is exhaustive")

// unary lists the functions of one argument with their bounds in ulp. A bound of
// ½ is correct rounding.
var unary = []struct {
	name  string
	got   func(float32) float32
	want  func(float64) float64
	bound float64
}{
	{"Exp", Exp, math.Exp, 2},
	{"Log", Log, math.Log, 1.1},
	{"Sin", Sin, math.Sin, 2.5},
	{"Cos", Cos, math.Cos, 2.5},
	{"Erfc", Erfc, math.Erfc, 8},
	{"Rsqrt", Rsqrt, func(x float64) float64 { return 1 / math.Sqrt(x) }, 1.5},
}

func TestUnary(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, f := range unary {
		var worst float64
		var at float32
		try := func(x float32) {
			got, want := f.got(x), f.want(float64(x))
			w := Abs(float32(want))
			e := math.Abs(float64(got)-want) / float64(math.Nextafter32(w, Inf(1))-w)
			if got == float32(want) && e != e || got != got && want != want {
				e = 0
			}
			if e != e || got == 0 && want == 0 && Signbit(got) != math.Signbit(want) {
				e = math.Inf(1)
			}
			if e > worst {
				worst, at = e, x
			}
		}
		for b := uint64(0); b < 1<<32; b += *stride {
			try(math.Float32frombits(uint32(b)))
		}
		for range 200000 {
			try(float32(r.NormFloat64() * 5))
		}
		for _, x := range []float32{Inf(1), Inf(-1), Copysign(0, -1), math.MaxFloat32} {
			try(x)
		}
		t.Logf("%s: %.2f ulp at %g", f.name, worst, at)
		if worst > f.bound {
			t.Errorf("%s(%g) is off by %.2f ulp", f.name, at, worst)
		}
	}
}
