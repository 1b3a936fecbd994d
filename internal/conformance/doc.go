// Package conformance holds every device to plain Go.
//
// A [Case] is one launch. [Rig.Check] works out its answer by calling the
// kernel in a plain loop, then runs it through the public API on each device,
// fused and exact, in every variant that the compiler offers. Results must
// agree bit for bit, any NaN being equal to any other; a fault must be the one
// that the named thread has in plain Go; and the memory around each argument
// must be left alone.
//
// The package's tests are the conformance suite, and the fuzzer uses the same
// checks. SHOAL_DEVICE limits both to one device.
package conformance

//go:generate go tool shoal gen
