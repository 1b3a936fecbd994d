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
