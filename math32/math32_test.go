package math32_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/shoal/shoal/math32"
)

// operands returns the edges and some seeded numbers.
func operands() []float32 {
	r := rand.New(rand.NewPCG(3, 4))
	all := edges()
	for range 2000 {
		all = append(all, anyFloat(r), moderate(r))
	}
	return all
}

func TestOtherSignatures(t *testing.T) {
	for _, x := range operands() {
		wide := float64(x)
		check := func(name string, ok bool) {
			if !ok {
				t.Errorf("%s(%g) differs from package math's", name, x)
			}
		}
		fraction, exp := math32.Frexp(x)
		wantFraction, wantExp := math.Frexp(wide)
		check("Frexp", same(fraction, float32(wantFraction)) && exp == wantExp)
		check("Ilogb", math32.Ilogb(x) == math.Ilogb(wide))
		for _, n := range []int{0, 1, -1, 23, -126, -149, -150, 127, 128, 276, -277, 1 << 30, -1 << 30} {
			check("Ldexp "+strconv.Itoa(n), same(math32.Ldexp(x, n), float32(math.Ldexp(wide, n))))
		}
		integer, fraction := math32.Modf(x)
		wantInteger, wantFraction := math.Modf(wide)
		check("Modf", same(integer, float32(wantInteger)) && same(fraction, float32(wantFraction)))
		sin, cos := math32.Sincos(x)
		check("Sincos", same(sin, math32.Sin(x)) && same(cos, math32.Cos(x)))
		_, sign := math32.Lgamma(x)
		_, wantSign := math.Lgamma(wide)
		check("the sign of Lgamma", sign == wantSign)
		check("IsNaN", math32.IsNaN(x) == math.IsNaN(wide))
		check("Signbit", x != x || math32.Signbit(x) == math.Signbit(wide))
		for sign := -1; sign <= 1; sign++ {
			check("IsInf", math32.IsInf(x, sign) == math.IsInf(wide, sign))
		}
	}
}

func TestExactResults(t *testing.T) {
	check := func(call string, got, want float32) {
		if !same(got, want) {
			t.Errorf("%s = %g, want %g", call, got, want)
		}
	}
	for n := -50; n <= 42; n++ {
		want, _ := strconv.ParseFloat(fmt.Sprint("1e", n), 32)
		check(fmt.Sprint("Pow10 ", n), math32.Pow10(n), float32(want))
	}
	for n := -149; n <= 127; n++ {
		power := float32(math.Ldexp(1, n))
		check(fmt.Sprint("Exp2 ", n), math32.Exp2(float32(n)), power)
		check(fmt.Sprint("Pow 2 ", n), math32.Pow(2, float32(n)), power)
		check(fmt.Sprint("Log2 ", power), math32.Log2(power), float32(n))
	}
	for n, factorial := float32(1), float32(1); n <= 14; n, factorial = n+1, factorial*n {
		check(fmt.Sprint("Gamma ", n), math32.Gamma(n), factorial)
		check(fmt.Sprint("Cbrt ", n*n*n), math32.Cbrt(n*n*n), n)
	}
	for name, f := range map[string]func(float32) float32{"Exp": math32.Exp, "Cos": math32.Cos, "Cosh": math32.Cosh, "Erfc": math32.Erfc, "J0": math32.J0} {
		check(name+" 0", f(0), 1)
	}
	check("Ldexp 1 MaxInt", math32.Ldexp(1, math.MaxInt), math32.Inf(1))
	check("Ldexp 0.1 MinInt", math32.Ldexp(0.1, math.MinInt), 0)
	check("Jn MinInt 1", math32.Jn(math.MinInt, 1), 0)
	check("Yn MaxInt 1", math32.Yn(math.MaxInt, 1), math32.Inf(-1))
}

func TestFMARoundsOnce(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	exact := func(x float32) *big.Float { return big.NewFloat(float64(x)).SetPrec(600) }
	roundedTwice := 0
	for range 20000 {
		// x×y is just under half an ulp of z, so the float64 sum is a tie.
		z := float32(math.Ldexp(r.NormFloat64(), r.IntN(260)-140))
		half := max(math.Ilogb(float64(z)), -126) - 24
		nudge := float64(r.IntN(64)-32) * 0x1p-23
		x, y := float32(math.Ldexp(1+nudge, half/2)), float32(math.Ldexp(1-nudge, half-half/2))
		if r.IntN(4) == 0 {
			x, y, z = moderate(r), moderate(r), moderate(r)
		}
		sum := exact(x)
		want, _ := sum.Mul(sum, exact(y)).Add(sum, exact(z)).Float32()
		if got := math32.FMA(x, y, z); !same(got, want) {
			t.Fatalf("FMA(%x, %x, %x) = %x, want %x", x, y, z, got, want)
		}
		if float32(float64(x)*float64(y)+float64(z)) != want {
			roundedTwice++
		}
	}
	if roundedTwice == 0 {
		t.Error("no operands needed the single rounding")
	}
	specials := []float32{0, math32.Copysign(0, -1), 1, -1, math32.Inf(1), math32.Inf(-1), math32.NaN()}
	for _, x := range specials {
		for _, y := range specials {
			for _, z := range specials {
				if got, want := math32.FMA(x, y, z), x*y+z; !same(got, want) {
					t.Errorf("FMA(%g, %g, %g) = %g, want %g", x, y, z, got, want)
				}
			}
		}
	}
}

func TestHigherBesselOrders(t *testing.T) {
	for _, n := range []int{-7, -2, 2, 3, 10, 45} {
		order := math.Abs(float64(n))
		bound := 8 + 2*order
		for _, f := range []function{
			unary("Jn", func(x float32) float32 { return math32.Jn(n, x) }, func(x float64) float64 { return math.Jn(n, x) }, bound),
			unary("Yn", func(x float32) float32 { return math32.Yn(n, x) }, func(x float64) float64 { return math.Yn(n, x) }, bound),
		} {
			t.Run(fmt.Sprint(f.name, n), func(t *testing.T) {
				f.withFloor(envelope(order)).checkAccuracy(t, *stride, f.onHost)
			})
		}
	}
}
