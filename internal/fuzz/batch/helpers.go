package batch

import "math"

// What follows is called by the kernels.

// A Record is a struct with padding and an array.
type Record struct {
	A int8
	B uint32
	C float32
	D [3]int16
	E bool
	F int64
}

// Turned returns r with some of its fields moved around.
func (r Record) Turned() Record {
	r.D[0], r.D[2], r.F = r.D[2], int16(r.A), int64(r.D[0])
	return r
}

// MulAdd is the only product that a device may fuse.
func MulAdd[T float32 | float64](x, y, z T) T { return x*y + z }

// Bit is 1 if b is true, and otherwise 0.
func Bit(b bool) int8 {
	if b {
		return 1
	}
	return 0
}

// ToInt converts x, or gives -1 where Go does not define the result.
func ToInt[T float32 | float64](x T) int32 {
	if x > -2e9 && x < 2e9 {
		return int32(x)
	}
	return -1
}

// Bits identifies x, treating all NaNs as one. It only converts, as a device without float64 can.
func Bits[T float32 | float64](x T) uint64 {
	bits := math.Float64bits(float64(x))
	if bits<<1 > 0x7ff<<53 {
		return 1
	}
	return bits
}

// ComplexBits is Bits for both parts of z.
func ComplexBits(z complex128) uint64 { return Bits(real(z))*3 + Bits(imag(z)) }

// Count yields the integers from lo up to hi.
func Count(lo, hi int) func(func(int) bool) {
	return func(yield func(int) bool) {
		for i := lo; i < hi; i++ {
			if !yield(i) {
				return
			}
		}
	}
}

// Same hides from Go's type checker that v is a constant.
func Same[T any](v T) T { return v }
