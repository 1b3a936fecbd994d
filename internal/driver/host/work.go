// Package host runs a kernel's own Go function on goroutines. It is the engine
// of the go device.
package host

// A Body is a kernel's arguments, with the generated code that calls the kernel.
type Body interface{ Run(*Work) }

// Work is what one call of a Body must do: part of a row of a Thread kernel's
// grid, or one group of a Lane kernel's.
type Work struct {
	Size [3]int // of the grid

	From, To int // the range of x
	Y, Z     int
	Base     int // the index of the row's first cell
	X        int // the cell being computed, in case it panics

	group *group
}
