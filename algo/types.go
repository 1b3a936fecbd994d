package algo

import (
	"math"
	"unsafe"
)

// Integer is the set of integer types.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// Float is the set of floating-point types.
type Float interface{ ~float32 | ~float64 }

// Real is the set of number types that have an order.
type Real interface{ Integer | Float }

// Number is the set of all number types.
type Number interface {
	Real | ~complex64 | ~complex128
}

//shoal:func
func add[T Number](a, b T) T { return a + b }

//shoal:func
func smaller[T Real](a, b T) T { return min(a, b) }

//shoal:func
func larger[T Real](a, b T) T { return max(a, b) }

//shoal:func
func itself[T any](v T) T { return v }

// A kernel cannot switch on a type, so these ask by arithmetic, which the compiler folds.

func isFloat[T Real]() bool {
	one := T(1)
	return one/2 != 0
}

func isSigned[T Real]() bool {
	var zero T
	return zero-1 < 0
}

// isWide reports whether T has 64 bits.
func isWide[T Real]() bool {
	large := uint64(1) << 32
	return T(large) != 0 && T(large+1) != T(large)
}

func sizeOf[T any]() int {
	var p *T
	return int(unsafe.Sizeof(*p))
}

// limits returns the least and the greatest value of T.
func limits[T Real]() (least, greatest T) {
	switch bits := 8 * sizeOf[T](); {
	case isFloat[T]():
		return T(math.Inf(-1)), T(math.Inf(1))
	case isSigned[T]():
		least = T(int64(-1) << (bits - 1))
	}
	return least, least - 1
}

// tilesOf returns how many tiles of a size cover n elements.
func tilesOf(n, size int) int { return (n + size - 1) / size }
