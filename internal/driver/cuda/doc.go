// Package cuda drives NVIDIA GPUs through the CUDA driver API, which it loads at
// run time without cgo. The build tag shoal_nogpu leaves it out.
package cuda

// Driver offers the machine's NVIDIA GPUs.
type Driver struct{}
