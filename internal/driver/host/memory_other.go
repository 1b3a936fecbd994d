//go:build !linux && !darwin && !windows

package host

// Memory returns the size of the machine's memory.
func Memory() int64 { return assumedMemory }
