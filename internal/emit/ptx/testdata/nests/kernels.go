// Package nests has kernels whose branches nest deeply once they are unrolled and inlined.
package nests

import "github.com/shoal/shoal"

//shoal:kernel
func unrolledBreak(t shoal.Thread, rows [][20]int32) {
	row, i := &rows[t.X], 19
	for ; i > 0 && row[i-1] > 7; i-- {
		row[i] = row[i-1]
	}
	row[i] = 7
}

func twice(x *int32, s []int32, at int, next func()) {
	if s[at] > *x {
		if s[at] = *x; s[at+1] > *x {
			next()
			s[at+1], *x = *x, s[at+1]
		}
		*x, s[at] = s[at], *x+1
	}
}

//shoal:kernel
func workAfterEach(t shoal.Thread, rows [][16]int32) (x int32) {
	four := func(at int, next func()) {
		twice(&x, rows[t.X][:], at, func() { twice(&x, rows[t.X][:], at+2, next) })
	}
	four(0, func() { four(4, func() { four(8, func() { four(12, func() { x++ }) }) }) })
	return x
}
