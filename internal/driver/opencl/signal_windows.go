//go:build !shoal_nogpu && (amd64 || arm64)

package opencl

// keepSignals does nothing where there are no signals.
func keepSignals() (restore func()) { return func() {} }
