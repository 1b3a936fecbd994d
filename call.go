package shoal

import "github.com/shoal/shoal/internal/core"

// Mem is what a generated fCall function takes for each slice of its kernel: a
// plain slice, which is transferred as needed, or a buffer.
type Mem[T any] interface{ ~[]T | *Buffer[T] }

// A Call is a kernel with its arguments, as returned by a generated fCall
// function. It may be launched any number of times, on any device that holds
// its buffers.
type Call core.Call

// A Func is a Go function of type F, with its device code. shoal gen writes one,
// gFunc, for each function g marked //shoal:func, and an fCall function takes one
// for each func parameter of its kernel.
type Func[F any] core.Func[F]

// Go returns the function itself, to be called on the host.
func (f Func[F]) Go() F { return core.Func[F](f).Go() }
