package main

import (
	"github.com/shoal/shoal"
	"github.com/shoal/shoal/math32"
)

//go:generate go tool shoal gen

//shoal:kernel
func scale(t shoal.Thread, x []float32, k float32) float32 { return x[t.X] * k }

// fresh is compiled anew for each type.
//
//shoal:kernel
func fresh[T shoal.Number](t shoal.Thread, x []T, k T) T { return x[t.X]*k + 1 }

//shoal:kernel
func sum(t shoal.Thread, x, y []float32) float32 { return x[t.X] + y[t.X] }

//shoal:kernel
func root(t shoal.Thread, x []float32) float32 { return math32.Sqrt(x[t.X]) }

//shoal:kernel
func clamp(t shoal.Thread, x []float32, lo, hi float32) float32 { return min(max(x[t.X], lo), hi) }

//shoal:kernel
func byHand(t shoal.Thread, x, y []float32, first, lo, hi, last float32) float32 {
	return min(max(math32.Sqrt(float32(x[t.X]*first)+y[t.X]), lo), hi) * last
}
