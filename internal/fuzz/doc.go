// Package fuzz tests the compiler against gc on random programs.
//
// [Generate] makes a kernel and two launches from a seed. [Build] compiles many
// of them, with gc and with shoal gen, into one executable that needs no Go
// installation; it holds each kernel to plain Go on every device and in every
// variant, as package conformance does. [Shrink] cuts a failing program down.
//
// Programs are valid, end, and have no races, by construction. They avoid what
// Go leaves open: a float becomes an integer only when it fits, a product is
// fused only where the oracle fuses it too, and a statement's faults can happen
// in only one order.
//
// The command in cmd/fuzz runs long campaigns:
//
//	go run ./internal/fuzz/cmd/fuzz -from 1 -n 5000
//	go run ./internal/fuzz/cmd/fuzz -shrink 1234
package fuzz
