package cpu_test

import "github.com/shoal/shoal"

//go:generate go tool shoal gen

type number interface {
	uint8 | int16 | int32 | int64 | float32
}

//shoal:kernel
func doubled[T number](t shoal.Thread, in []T) T { return in[t.X] + in[t.X] }

//shoal:kernel
func neighbours[T number](t shoal.Thread, in []T) T {
	sum := in[len(in)-1-t.X]
	if t.X > 0 {
		sum += in[t.X-1]
	}
	if t.X+1 < len(in) {
		sum += in[t.X+1]
	}
	return sum
}

// spin counts its start, and never ends if x is odd.
//
//shoal:kernel
func spin(t shoal.Thread, started *int32, x int32) int32 {
	shoal.AtomicAdd(started, 1)
	for x != 0 {
		x = x*x + x*x + x
	}
	return x
}

//shoal:kernel
func product(t shoal.Thread, a, b []int64, width, depth int) (sum int64) {
	for k := range depth {
		sum += a[t.Y*depth+k] * b[k*width+t.X]
	}
	return sum
}

// The next two read in ways that invite reading more.

//shoal:kernel
func scattered[T number](t shoal.Thread, in []T) T {
	n := len(in)
	return in[t.X*t.X%n] + in[min(t.X+2, n-1)] + in[max(t.X-3, 0)/2]
}

//shoal:kernel
func rows[T number](t shoal.Thread, in []T, table []T) [3]T {
	row := in[3*t.X:][:3]
	return [3]T{row[2], row[0], table[uint8(row[1])&31]}
}
