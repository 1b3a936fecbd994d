// Package soak keeps one device busy from many goroutines, with faults and
// cancellations, and fails if a result is wrong or the process grows:
//
//	SHOAL_DEVICE=opencl go test ./internal/soak -v -rounds 5000
package soak
