// Package openclc builds and times OpenCL C in a context that something else has made.
package openclc

import "errors"

// ErrGroupSize says that a kernel needs too much of the device for groups of that size.
var ErrGroupSize = errors.New("the groups are too large")

// A Buffer is a cl_mem, as a kernel's argument.
type Buffer uintptr

// A Launch is a kernel with its arguments. Each is a Buffer, or a number or an array
// of numbers of fixed size.
type Launch struct {
	Program Program
	Kernel  string
	Args    []any
}

// A Program is a cl_program. It lasts as long as the process.
type Program uintptr
