package half_test

//go:generate go tool shoal gen

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/half"
	_ "github.com/shoal/shoal/internal/driver/interp"
)

// convert narrows x[t.X] both ways, and widens the encoding t.X both ways.
//
//shoal:kernel
func convert(t shoal.Thread, x []float32) (half.Float16, half.BFloat16, [2]uint32) {
	return half.NewFloat16(x[t.X]), half.NewBFloat16(x[t.X]), [2]uint32{
		math.Float32bits(half.Float16FromBits(uint16(t.X)).Float32()),
		math.Float32bits(half.BFloat16FromBits(uint16(t.X)).Float32()),
	}
}

func TestKernelsConvertAsTheHostDoes(t *testing.T) {
	const n = 1 << 16
	r := rand.New(rand.NewPCG(1, 2))
	x := make([]float32, n)
	for i := range x {
		x[i] = math.Float32frombits(r.Uint32() &^ (1<<r.IntN(16) - 1)) // many are ties
	}
	for name, opts := range map[string][]shoal.Option{"fastest": nil, "interp": {shoal.Use("interp")}} {
		dev, err := shoal.Open(opts...)
		if err != nil {
			t.Fatal(err)
		}
		defer dev.Close()
		f, b, wide := make([]half.Float16, n), make([]half.BFloat16, n), make([][2]uint32, n)
		if err := dev.Run(t.Context(), shoal.Grid(n), convertCall(f, b, wide, x)); err != nil {
			t.Fatal(err)
		}
		for i := range n {
			if wantF, wantB, wantWide := convert(shoal.Thread{X: i}, x); f[i] != wantF || b[i] != wantB || wide[i] != wantWide {
				t.Fatalf("%s: cell %d, of %x, is %v, %v, %x, want %v, %v, %x", name, i, x[i], f[i], b[i], wide[i], wantF, wantB, wantWide)
			}
		}
	}
}
