// Package rand makes random numbers inside kernels, and on the host.
//
// A thread makes its own generator from a seed and a stream, usually its cell's
// index, so there is no state to store or to share:
//
//	r := rand.New(seed, uint64(t.X))
//	x, y := r.Float32(), r.NormFloat32()
//
// The same calls give the same bits on every device, on the host and in every
// release. The one exception is the normal values on a device whose
// Info.IEEEFloats is false, which need shoal.Exact.
//
// The generator is Philox4x32-10, from Salmon, Moraes, Dror and Shaw's "Parallel
// random numbers: as easy as 1, 2, 3". It is not for secrets.
package rand

import "math/bits"

// A Rand is a place in one stream of 32-bit words. Words 4i to 4i+3 are [Philox]
// of the counter {i, stream} and the key {seed}, each with its low half first.
//
// It holds no pointers, so a buffer can keep generators between launches. A *Rand
// is a Source for math/rand/v2. The zero Rand is New(0, 0).
type Rand struct {
	seed, stream uint64
	block        uint64    // the next to compute
	words        [4]uint32 // what is left of the last block, next first
	left         uint32

	// Normal values come in pairs, and these keep the second.
	spare32      float32
	spare64      float64
	has32, has64 bool
}

// New returns the start of a stream. Each seed has 2⁶⁴ independent streams, of
// 2⁶⁶ words each.
func New(seed, stream uint64) Rand { return Rand{seed: seed, stream: stream} }

// Seek moves to a word of the stream, in constant time. What follows then
// depends on no earlier call.
func (r *Rand) Seek(word uint64) {
	*r = Rand{seed: r.seed, stream: r.stream, block: word / 4}
	for range word % 4 {
		r.Uint32()
	}
}

// Uint32 returns the next word.
func (r *Rand) Uint32() uint32 {
	if r.left == 0 {
		r.words = Philox([4]uint32{uint32(r.block), uint32(r.block >> 32), uint32(r.stream), uint32(r.stream >> 32)},
			[2]uint32{uint32(r.seed), uint32(r.seed >> 32)})
		r.block, r.left = r.block+1, 4
	}
	// Shifting the words keeps them in registers, which an index would not.
	w := r.words
	r.words, r.left = [4]uint32{w[1], w[2], w[3]}, r.left-1
	return w[0]
}

// Uint64 returns the next two words, with the first as the low half.
func (r *Rand) Uint64() uint64 {
	low := r.Uint32()
	return uint64(r.Uint32())<<32 | uint64(low)
}

// Uint32N returns a uniform number in [0, n), with no bias. It takes one word, and
// more with a chance below n/2³². It panics if n is 0.
func (r *Rand) Uint32N(n uint32) uint32 {
	if n == 0 {
		panic("rand: Uint32N of 0")
	}
	for {
		// Refusing 2³² mod n of the products leaves as many for each result.
		if p := uint64(r.Uint32()) * uint64(n); uint32(p) >= n || uint32(p) >= -n%n {
			return uint32(p >> 32)
		}
	}
}

// Uint64N is [Rand.Uint32N] for 64 bits, and takes two words at a time.
func (r *Rand) Uint64N(n uint64) uint64 {
	if n == 0 {
		panic("rand: Uint64N of 0")
	}
	for {
		if high, low := bits.Mul64(r.Uint64(), n); low >= n || low >= -n%n {
			return high
		}
	}
}

// IntN returns a uniform number in [0, n): that of Uint32N if n is below 2³², or
// else that of Uint64N. It panics unless n is positive.
func (r *Rand) IntN(n int) int {
	if n <= 0 {
		panic("rand: IntN of a number that is not positive")
	}
	if uint64(n) < 1<<32 {
		return int(r.Uint32N(uint32(n)))
	}
	return int(r.Uint64N(uint64(n)))
}

// Float32 returns a uniform multiple of 2⁻²⁴ in [0, 1). It takes one word.
func (r *Rand) Float32() float32 { return float32(r.Uint32()>>8) * 0x1p-24 }

// Float64 returns a uniform multiple of 2⁻⁵³ in [0, 1). It takes two words.
func (r *Rand) Float64() float64 { return float64(r.Uint64()>>11) * 0x1p-53 }

// NormFloat32 returns a normal value with mean 0 and standard deviation 1, which
// is at most 6.7 in size. Every other call takes two words. It needs no float64.
func (r *Rand) NormFloat32() float32 {
	if r.has32 = !r.has32; !r.has32 {
		return r.spare32
	}
	radius := r.Uint32()
	x, y := normalPair32(radius, r.Uint32())
	r.spare32 = y
	return x
}

// NormFloat64 returns a normal value with mean 0 and standard deviation 1, which
// is at most 9.5 in size. Every other call takes four words.
func (r *Rand) NormFloat64() float64 {
	if r.has64 = !r.has64; !r.has64 {
		return r.spare64
	}
	radius := r.Uint64()
	x, y := normalPair64(radius, r.Uint64())
	r.spare64 = y
	return x
}
