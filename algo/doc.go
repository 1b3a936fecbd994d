// Package algo has the algorithms that most programs for a GPU need: reductions,
// scans, compaction, histograms, sorting and matrix multiplication. They are
// ordinary kernels, and run on every device.
//
// Each has two forms. One takes plain slices, waits, and returns the answer:
//
//	total, err := algo.Sum(ctx, dev, x)
//	err = algo.Sort(ctx, dev, x)
//
// The other, whose name starts with Launch, takes buffers or plain slices, and
// queues the work on a Device or a Queue or records it in a pipeline. Go cannot
// infer the element type from something that may be either, so name it:
//
//	done := algo.LaunchSum[float32](queue, total, x)
//
// Like a launch, it starts once the events in after are done, and all its errors
// come through its event. Either form transfers a plain slice only once.
//
// Floats are combined in an order that depends only on their number, so a result
// has the same bits on every run and on every device that keeps to IEEE 754.
package algo

//go:generate go tool shoal gen
