package algo

import (
	"math"
	"sync/atomic"
)

// digits is the number of values that one pass tells apart: a byte's.
const digits = 256

// orderOf returns a number whose bytes, as many as K has, sort as k does.
func orderOf[K Real](k K) uint64 {
	switch {
	case isFloat[K]() && isWide[K]():
		return floatOrder(math.Float64bits(float64(k)), 1<<63, 0x7ff<<52)
	case isFloat[K]():
		return uint64(floatOrder(math.Float32bits(float32(k)), 1<<31, 0xff<<23))
	case isWide[K]():
		return uint64(k) ^ signOf[K]()
	}
	return uint64(uint32(k) + uint32(signOf[K]()))
}

// floatOrder puts both zeros in the middle, and every NaN first.
func floatOrder[U uint32 | uint64](bits, sign, infinity U) U {
	size := bits &^ sign
	order := sign + size
	if bits != size {
		order = sign - size
	}
	if size > infinity {
		order = 0
	}
	return order
}

// signOf returns the sign bit of an integer type, or 0 if it has none.
func signOf[K Real]() (sign uint64) {
	for _, bit := range [...]uint64{1 << 63, 1 << 31, 1 << 15, 1 << 7} {
		if K(bit) < 0 {
			sign = bit
		}
	}
	return sign
}

// A pass is the byte of the keys that it sorts by. Passes come in pairs, there
// and back, so a key of one byte has a second pass, which only copies.
type pass int

func digitOf[K Real](k K, p pass) uint32 {
	order := orderOf(k)
	word := uint32(order)
	if isWide[K]() && p >= 4 {
		word = uint32(order >> 32)
	}
	return word >> (uint32(p) % 4 * 8) % digits
}

// A survey is what the first pass learns by comparing neighbours. It lets the
// passes return at once if the keys are in order, or if all have the same digits.
// The host need not know, so it works in a pipeline.
type survey struct {
	varying  [2]uint32 // the bits that differ between keys, low half first
	descents uint32    // not 0 if any key is less than the one before
}

func (s *survey) compare(before, next uint64) {
	s.varying[0] |= uint32(before ^ next)
	s.varying[1] |= uint32((before ^ next) >> 32)
	if next < before {
		s.descents = 1
	}
}

// merge adds another thread's findings.
func (s *survey) merge(other survey) {
	atomic.OrUint32(&s.varying[0], other.varying[0])
	atomic.OrUint32(&s.varying[1], other.varying[1])
	atomic.OrUint32(&s.descents, other.descents)
}

// needs reports whether the pair that a pass belongs to would move anything.
func (s survey) needs(p pass) bool {
	word := s.varying[0]
	if p >= 4 {
		word = s.varying[1]
	}
	return s.descents != 0 && uint16(word>>(uint32(p)&2*8)) != 0
}
