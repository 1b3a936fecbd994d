// Package shoal runs ordinary Go functions on GPUs, with Go's answers and Go's
// safety. It needs no cgo and no vendor toolkit: a graphics driver is enough,
// and with none it runs on the CPU.
//
// A kernel is a function marked //shoal:kernel. It computes one cell of a grid:
//
//	//go:generate go tool shoal gen
//
//	//shoal:kernel
//	func add(t shoal.Thread, a, b []float32) float32 {
//		return a[t.X] + b[t.X]
//	}
//
// For each kernel f, go generate writes fCall, which takes a destination for
// each result and then f's own arguments. Each slice may be a plain slice or a
// [Buffer]:
//
//	dev, err := shoal.Open()
//	if err != nil {
//		return err
//	}
//	defer dev.Close()
//	err = dev.Run(ctx, shoal.Grid(len(c)), addCall(c, a, b))
//
// Every type is safe for use from many goroutines.
package shoal
