// Package knobs holds the settings of package algo that change its speed and never
// its results. Only its tests and its benchmark set them, while nothing is running.
package knobs

var (
	// SortSpans is how many groups a sort wants for each multiprocessor of a GPU, before
	// it gives any of them several tiles to count.
	SortSpans = 8

	// SortBallots reports whether a sort on a back end ranks by ballots, and not by
	// marks in shared memory. Only cuda has an instruction for them.
	SortBallots = func(backend string) bool { return backend == "cuda" }

	// HistogramBatch is the most elements that a histogram tallies in one launch.
	HistogramBatch = 1 << 30

	// SharedBytes, if not zero, has every device treated as a GPU with so much shared
	// memory. That puts a GPU's kernels under the race detector, or on large inputs.
	SharedBytes = 0
)
