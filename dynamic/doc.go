// Package dynamic compiles kernels from Go source text while a program runs. It
// uses the compiler of shoal gen, and needs no Go toolchain on the machine.
//
// [Compile] takes the text of one kernel. A [Program] holds helpers and constants
// that can be added, replaced and listed between compiles. Either gives a [Kernel],
// whose Call method checks its arguments and returns an ordinary shoal.Call.
//
// Text may leave out its package clause and its imports. The packages that it can
// use are built in: see [Packages].
package dynamic
