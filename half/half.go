// Package half has 16-bit floats for storage. They halve a buffer's size and the
// time to read it; arithmetic is done in float32.
//
// The conversions are plain Go, callable from kernels and from the host alike,
// and do not branch on a device. Narrowing rounds to nearest, with ties to even,
// and keeps subnormals, infinities and the sign of zero. A NaN stays a NaN.
//
// The == operator compares bits, not values.
package half

import (
	"math"
	"strconv"
)

// The layout of a float32.
const (
	signBit32 = 1 << 31
	inf32     = 0x7f800000
)

// A Float16 is an IEEE 754 binary16: 11 bits of precision, up to 65504. Its zero
// value is 0.
type Float16 struct{ bits uint16 }

const (
	signBit16   = 1 << 15
	inf16       = 0x7c00
	nan16       = 0x7e00
	minNormal16 = 0x0400

	// A Float16's fields sit this many bits below a float32's, and its exponent
	// field is smaller by rebias.
	shift  = 23 - 10
	rebias = (127 - 15) << 23

	// A float32 just above ½ counts in steps of 2⁻²⁴, as a subnormal Float16 does.
	oneHalf32 = 0x3f000000
)

// NewFloat16 returns the Float16 nearest to x.
func NewFloat16(x float32) Float16 {
	all := math.Float32bits(x)
	magnitude := all &^ signBit32
	bits := min(roundOff(magnitude-rebias, shift), inf16)
	if magnitude < minNormal16<<shift+rebias {
		bits = math.Float32bits(math.Float32frombits(magnitude)+0.5) - oneHalf32
	}
	if magnitude > inf32 {
		bits = nan16
	}
	return Float16{uint16(bits | all>>16&signBit16)}
}

// Float16FromBits returns the Float16 with the given encoding.
func Float16FromBits(bits uint16) Float16 { return Float16{bits} }

// Bits returns h's encoding.
func (h Float16) Bits() uint16 { return h.bits }

// Float32 returns h's value, exactly.
func (h Float16) Float32() float32 {
	magnitude := uint32(h.bits) &^ signBit16
	bits := magnitude<<shift + rebias
	if magnitude < minNormal16 {
		bits = math.Float32bits(math.Float32frombits(oneHalf32+magnitude) - 0.5)
	}
	if magnitude >= inf16 {
		bits |= inf32
	}
	return math.Float32frombits(bits | uint32(h.bits)&signBit16<<16)
}

// String formats h as fmt does a float32. It is not for kernels.
func (h Float16) String() string { return format(h.Float32()) }

// A BFloat16 is the upper half of a float32: the same range, with 8 bits of
// precision. Its zero value is 0.
type BFloat16 struct{ bits uint16 }

// NewBFloat16 returns the BFloat16 nearest to x.
func NewBFloat16(x float32) BFloat16 {
	const quiet = 0x0040
	all := math.Float32bits(x)
	bits := roundOff(all, 16)
	if all&^signBit32 > inf32 {
		bits = all>>16 | quiet
	}
	return BFloat16{uint16(bits)}
}

// BFloat16FromBits returns the BFloat16 with the given encoding.
func BFloat16FromBits(bits uint16) BFloat16 { return BFloat16{bits} }

// Bits returns h's encoding.
func (h BFloat16) Bits() uint16 { return h.bits }

// Float32 returns h's value, exactly.
func (h BFloat16) Float32() float32 { return math.Float32frombits(uint32(h.bits) << 16) }

// String formats h as fmt does a float32. It is not for kernels.
func (h BFloat16) String() string { return format(h.Float32()) }

// roundOff drops n low bits, rounding to nearest with ties to even. A carry out
// of a float's fraction rightly raises its exponent.
func roundOff(bits, n uint32) uint32 {
	odd := bits >> n & 1
	return (bits + (1<<(n-1) - 1) + odd) >> n
}

func format(x float32) string { return strconv.FormatFloat(float64(x), 'g', -1, 32) }
