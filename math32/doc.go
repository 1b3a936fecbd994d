// Package math32 is package math for float32.
//
// It is plain Go, callable from kernels and from the host alike. On a device no
// function needs float64, and the common ones do not branch. Special cases are
// those of the function of the same name in package math. Error bounds, in units
// in the last place (ulp), are in docs/math.md.
//
// Some functions start from a hardware estimate, so their last bits can differ
// between a GPU and the host. On a device opened with shoal.Exact they cannot.
package math32
