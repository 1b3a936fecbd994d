package half

import (
	"fmt"
	"math"
	"testing"
)

// An encoding is one of the two formats, by its definition and by the code under test.
type encoding struct {
	name               string
	fractionBits, bias int
	narrow             func(float32) uint16
	widen              func(uint16) float32
}

var encodings = []encoding{
	{
		"Float16", 10, 15,
		func(x float32) uint16 { return NewFloat16(x).Bits() },
		func(b uint16) float32 { return Float16FromBits(b).Float32() },
	},
	{
		"BFloat16", 7, 127,
		func(x float32) uint16 { return NewBFloat16(x).Bits() },
		func(b uint16) float32 { return BFloat16FromBits(b).Float32() },
	},
}

func (e encoding) inf() uint16 { return uint16(2*e.bias+1) << e.fractionBits }

// value decodes a positive number, taking infinity for the next power of two.
func (e encoding) value(bits uint16) float64 {
	exponent, fraction := int(bits)>>e.fractionBits, int(bits)&(1<<e.fractionBits-1)
	if exponent > 0 {
		fraction += 1 << e.fractionBits
	}
	return math.Ldexp(float64(fraction), max(exponent, 1)-e.bias-e.fractionBits)
}

func (e encoding) checkNarrow(t *testing.T, x float32, want uint16) {
	t.Helper()
	if got, negated := e.narrow(x), e.narrow(-x); got != want || negated != want|signBit16 {
		t.Fatalf("%s of ±%x is %#x and %#x, want ±%#x", e.name, x, got, negated, want)
	}
}

func TestEveryValueAndEveryTie(t *testing.T) {
	for _, e := range encodings {
		for bits := range e.inf() {
			x := float32(e.value(bits))
			if got := e.widen(bits); math.Float32bits(got) != math.Float32bits(x) ||
				math.Float32bits(e.widen(bits|signBit16)) != math.Float32bits(-x) {
				t.Fatalf("%s ±%#x is %x, want ±%x", e.name, bits, got, x)
			}
			tie := float32((e.value(bits) + e.value(bits+1)) / 2)
			e.checkNarrow(t, x, bits)
			e.checkNarrow(t, math.Nextafter32(tie, 0), bits)
			e.checkNarrow(t, tie, bits+bits&1)
			e.checkNarrow(t, math.Nextafter32(tie, math.MaxFloat32), bits+1)
		}
	}
}

func TestBeyondTheRange(t *testing.T) {
	inf := float32(math.Inf(1))
	for _, e := range encodings {
		e.checkNarrow(t, math.SmallestNonzeroFloat32, 0)
		e.checkNarrow(t, math.MaxFloat32, e.inf())
		e.checkNarrow(t, inf, e.inf())
		if e.widen(e.inf()) != inf || e.widen(e.inf()|signBit16) != -inf {
			t.Errorf("%s loses infinity", e.name)
		}
		for _, nan := range []uint32{0x7f800001, 0x7fc00000, 0x7fffffff, 0xff800001, 0xffffffff} {
			if got := e.narrow(math.Float32frombits(nan)); got&^signBit16 <= e.inf() {
				t.Errorf("%s of the NaN %#x is %#x", e.name, nan, got)
			}
		}
		for bits := e.inf() + 1; bits < signBit16; bits++ {
			if got := e.widen(bits); !math.IsNaN(float64(got)) {
				t.Fatalf("the %s NaN %#x is %g", e.name, bits, got)
			}
		}
	}
}

func Example() {
	fmt.Println(NewFloat16(math.Pi), NewBFloat16(math.Pi))
	fmt.Println(NewFloat16(1e5), NewBFloat16(1e5))
	// Output:
	// 3.140625 3.140625
	// +Inf 99840
}
