package main

import "github.com/shoal/shoal"

//go:generate go tool shoal gen

//shoal:kernel
func scale(t shoal.Thread, x []float32, k float32) float32 { return x[t.X] * k }

// fresh is compiled anew for each type.
//
//shoal:kernel
func fresh[T shoal.Number](t shoal.Thread, x []T, k T) T { return x[t.X]*k + 1 }
