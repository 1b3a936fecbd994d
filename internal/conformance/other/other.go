// Package other holds code that the conformance suite's kernels use from
// outside their own package.
package other

import (
	"iter"

	"github.com/shoal/shoal"
)

//go:generate go tool shoal gen

// Scale is a constant for other packages.
const Scale = 3

var primes = [...]int32{2, 3, 5, 7, 11, 13, 17, 19}

// Prime returns the i'th of the first eight primes.
func Prime(i int) int32 { return primes[i] }

// A Counter has fields that other packages cannot name.
type Counter struct {
	count uint8
	total int64
}

// Add counts v.
func (c *Counter) Add(v int64) {
	c.count++
	c.total += v
}

// Mean divides by zero if nothing was counted.
func (c Counter) Mean() int64 { return c.total / int64(c.count) }

// A Ring keeps the last four values put in it.
type Ring[T any] struct {
	items [4]T
	next  uint
}

// Put adds v.
func (r *Ring[T]) Put(v T) {
	r.items[r.next%4] = v
	r.next++
}

// All yields the values that r still has, oldest first.
func (r *Ring[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) {
		for i := r.next - min(r.next, 4); i < r.next; i++ {
			if !yield(r.items[i%4]) {
				return
			}
		}
	}
}

// FoldRows folds each row of a matrix with op.
//
//shoal:kernel
func FoldRows[T any](t shoal.Thread, rows []T, width int, op func(T, T) T) T {
	row := rows[t.X*width:][:width]
	acc := row[0]
	for _, v := range row[1:] {
		acc = op(acc, v)
	}
	return acc
}
