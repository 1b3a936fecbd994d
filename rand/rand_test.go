package rand

import (
	"encoding/binary"
	"hash/fnv"
	"math"
	std "math/rand/v2"
	"slices"
	"testing"
)

var _ std.Source = new(Rand)

// The answers are those that Philox's authors publish with Random123.
func TestPhiloxKnownAnswers(t *testing.T) {
	const ones = math.MaxUint32
	for _, c := range []struct {
		counter [4]uint32
		key     [2]uint32
		want    [4]uint32
	}{
		{want: [4]uint32{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}},
		{[4]uint32{ones, ones, ones, ones}, [2]uint32{ones, ones}, [4]uint32{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}},
		{[4]uint32{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, [2]uint32{0xa4093822, 0x299f31d0},
			[4]uint32{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}},
	} {
		if got := Philox(c.counter, c.key); got != c.want {
			t.Errorf("Philox(%x, %x) = %x, want %x", c.counter, c.key, got, c.want)
		}
	}
}

func TestStreamIsPhiloxOfItsPlace(t *testing.T) {
	r := New(1<<32|2, 3<<32|4)
	for _, start := range []uint64{0, 1, 7, 1<<34 - 3} {
		r.NormFloat32()
		r.Seek(start)
		for word := start; word < start+9; word++ {
			want := Philox([4]uint32{uint32(word / 4), uint32(word / 4 >> 32), 4, 3}, [2]uint32{2, 1})[word%4]
			if got := r.Uint32(); got != want {
				t.Fatalf("word %d is %x, want %x", word, got, want)
			}
		}
		if r.has32 {
			t.Error("Seek kept a normal value")
		}
	}
}

// Users rely on a seed's values, so no release may change this digest.
func TestStreamsNeverChange(t *testing.T) {
	r, digest := New(2027, 1), fnv.New64a()
	for range 10_000 {
		for _, v := range []any{r.Uint32(), r.NormFloat32(), r.Uint64(), r.Float32(), r.NormFloat64(), r.Float64(),
			r.Uint32N(3 << 30), r.Uint64N(3 << 62), int64(r.IntN(1000))} {
			if err := binary.Write(digest, binary.LittleEndian, v); err != nil {
				t.Fatal(err)
			}
		}
	}
	if got, want := digest.Sum64(), uint64(0xbcb590cdfe20b2b4); got != want {
		t.Errorf("the digest is %#x, want %#x", got, want)
	}
}

// boxMuller is the transform by package math, for u = 1-rest.
func boxMuller(u, rest, turn float64, octant uint32) (x, y float64) {
	ln := math.Log(u)
	if u > 0.5 {
		ln = math.Log1p(-rest)
	}
	y, x = math.Sincos(turn * math.Pi / 4)
	if octant&1 != 0 {
		x, y = y, x
	}
	sign := func(bit uint32) float64 { return 1 - 2*float64(octant>>bit&1) }
	return math.Sqrt(-2*ln) * x * sign(1), math.Sqrt(-2*ln) * y * sign(2)
}

func TestNormalsAreAccurate(t *testing.T) {
	source := std.New(std.NewPCG(1, 2))
	near := func(got, want, ulp float64) bool { return math.Abs(got-want) <= 4*ulp*math.Abs(want) }
	for i := range 200_000 {
		// The shifts reach the far tail, and the complements the centre.
		radius, angle := source.Uint64()>>(i%65)^-uint64(i&1), source.Uint64()
		wantX, wantY := boxMuller(float64(radius|1)*0x1p-64, float64(-(radius|1))*0x1p-64, float64(angle<<3|4)*0x1p-64, uint32(angle>>61))
		if x, y := normalPair64(radius, angle); !near(x, wantX, 0x1p-52) || !near(y, wantY, 0x1p-52) {
			t.Fatalf("normalPair64(%#x, %#x) = %v, %v, want %v, %v", radius, angle, x, y, wantX, wantY)
		}
		r, a := uint32(radius>>32), uint32(angle)
		wantX, wantY = boxMuller(float64(r|1)*0x1p-32, float64(-(r|1))*0x1p-32, float64(a<<3|4)*0x1p-32, a>>29)
		if x, y := normalPair32(r, a); !near(float64(x), wantX, 0x1p-23) || !near(float64(y), wantY, 0x1p-23) {
			t.Fatalf("normalPair32(%#x, %#x) = %v, %v, want %v, %v", r, a, x, y, wantX, wantY)
		}
	}
}

// Each draw is mapped to what should be uniform on [0, 1), and held to the
// Kolmogorov–Smirnov bound that chance passes 999 times in 1,000.
func TestDistributions(t *testing.T) {
	const n = 50_000
	normal := func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }
	for name, draw := range map[string]func(*Rand) float64{
		"Float32":     func(r *Rand) float64 { return float64(r.Float32()) },
		"Float64":     (*Rand).Float64,
		"NormFloat32": func(r *Rand) float64 { return normal(float64(r.NormFloat32())) },
		"NormFloat64": func(r *Rand) float64 { return normal(r.NormFloat64()) },
		"a pair's sum": func(r *Rand) float64 {
			return normal(float64(r.NormFloat32()+r.NormFloat32()) / math.Sqrt2)
		},
		"IntN": func(r *Rand) float64 { return float64(r.IntN(1e6)) / 1e6 },
		// Without refusals, half of these would be multiples of 3.
		"Uint32N": func(r *Rand) float64 { return (float64(r.Uint32N(3<<30)%3) + r.Float64()) / 3 },
		"Uint64N": func(r *Rand) float64 { return (float64(r.Uint64N(3<<62)%3) + r.Float64()) / 3 },
	} {
		along, across, r := make([]float64, n), make([]float64, n), New(7, 0)
		for i := range n {
			along[i], across[i] = draw(&r), draw(new(New(8, uint64(i))))
		}
		for _, values := range [][]float64{along, across} {
			slices.Sort(values)
			var gap float64
			for i, v := range values {
				gap = max(gap, math.Abs(v-float64(i)/n))
			}
			if gap > 1.95/math.Sqrt(n) || values[0] < 0 || values[n-1] >= 1 {
				t.Errorf("%s strays %v from its distribution, between %v and %v", name, gap, values[0], values[n-1])
			}
		}
	}
}
