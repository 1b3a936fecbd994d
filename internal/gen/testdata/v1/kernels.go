// Package v1 stands for a library that was published with a generated file of
// version 1. Every later release must run it, so nothing here may be edited or
// generated again. Between them, the kernels hold every op of that version.
package v1

import (
	"math"
	"math/bits"
	"sync/atomic"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/math32"
)

// A Table is a struct that holds a slice.
type Table struct {
	Rows  []Row
	Scale float32
}

// A Row has padding.
type Row struct {
	On    bool
	Value int32
}

var primes = [...]uint8{2, 3, 5, 7}

//shoal:kernel
func Integers(t shoal.Thread, in []int32, d int32) (int64, uint8) {
	x := in[t.Y*t.Size.X+t.X]
	var window [4]int32
	n := copy(window[:], in[t.X:])
	sum := int64(cap(window[1:n]) + len(in))
	for i := 0; ; i++ {
		if i == 1 {
			continue
		}
		if i >= n {
			break
		}
		sum += int64(window[i]/d + window[i]%d)
	}
	for _, v := range [2]int32(in) {
		sum -= int64(min(v, x) * max(-v, x))
	}
	if d < 0 {
		panic("negative divisor")
	}
	if d == 99 {
		println("cell", t.X, d != x)
	}
	return sum<<d>>1 ^ int64(x&^d|1), primes[t.X%4] + "shoal"[t.Y] + bits.Reverse8(uint8(x))
}

//shoal:kernel
func Floats(t shoal.Thread, table Table, count *int32) (float32, complex128) {
	row := &table.Rows[t.X]
	scaled := func(x float32) float32 { return x*table.Scale + 0.5 }
	if row.On {
		atomic.AddInt32(count, 1)
	}
	x := math32.Floor(scaled(float32(row.Value)))
	return x, complex(math.Ldexp(float64(x), 2), math.Sqrt(16)) + 1i
}

//shoal:kernel group=32
func Fold[T shoal.Number](l shoal.Lane, in []T, s *shoal.Shared[[32]T], op func(T, T) T) (T, uint32) {
	s.V[l.Local.X] = in[l.Group.X*l.GroupSize.X+l.Local.X] * 2
	l.Barrier()
	v := op(s.V[31-l.Local.X], shoal.Shuffle(l, s.V[l.Local.X], 3))
	return v, l.Ballot(v > 40)
}

//shoal:func
func Larger[T shoal.Number](a, b T) T { return max(a, b) }
