package main

import "github.com/shoal/shoal"

//go:generate go tool shoal gen

//shoal:kernel
func matmul(t shoal.Thread, a, b []float32, n int) float32 {
	var sum float32
	for k := range n {
		sum += a[t.Y*n+k] * b[k*n+t.X]
	}
	return sum
}
