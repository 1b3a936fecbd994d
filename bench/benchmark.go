package main

import "github.com/shoal/shoal"

// A set is a group of benchmarks, whose twins in CUDA C are in cuda/<name>.cu.
type set struct {
	name       string
	benchmarks []benchmark
}

var sets = []set{suite, maths, fields, common}

// A benchmark is a kernel that has the same name in Go and in CUDA C.
type benchmark struct {
	name        string
	target      float64  // the speed-up over CUDA C to reach
	outsideMean bool     // it would flatter its set's mean
	peers       []string // the libraries for which peers.py has it
	setup       func(*workspace) job
}

// A job is a launch of a kernel on its data.
type job struct {
	grid shoal.Dim
	call shoal.Call

	// kernel is the Go function, to be called on sampled cells. It is nil if the
	// kernel has no results.
	kernel any
	// args are the call's arguments, with each buffer's *array in its place.
	args []any
	// lengths are further arguments for CUDA C, which has no len.
	lengths []int
	// outliers is the share of results that may differ altogether, because a
	// comparison of floats turns on how a multiply and an add were fused.
	outliers float64

	// plain, if not nil, does the job as a loop on one goroutine. It is the peer of
	// kernels with barriers or atomics, which are needlessly slow on the go device.
	plain func()
	// before, if not nil, must precede each launch.
	before func() error
}

// outputs returns the arrays that the job writes.
func (j job) outputs() []memory {
	var written []memory
	for _, arg := range j.args {
		if m, ok := arg.(memory); ok && m.role() != isInput {
			written = append(written, m)
		}
	}
	return written
}

// A layout is a kind of problem size.
type layout string

const (
	even      layout = "even"      // round sizes
	odd       layout = "odd"       // sizes that no tile divides
	unaligned layout = "unaligned" // round sizes, in views that start one element into their buffers
)

var layouts = []layout{even, odd, unaligned}
