package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"
)

// cpuDivisors cut each benchmark's size down to what suits a CPU.
var cpuDivisors = map[string]int{
	"matmul": 8, "minplus": 8, "convolve": 8, "kmeans": 64, "brighten": 16, "matvec": 8, "transpose": 4,
	"heat": 4, "saxpy": 64, "nbody": 32, "mandelbrot": 16, "blackscholes": 64, "spmv": 32, "histogram": 64,
	"raytrace": 16, "wave": 3, "decodeFrame": 8,
	"convLayer": 8, "batchedProduct": 4, "denseLayer": 4, "quantizedProduct": 4, "covariance": 6, "logSumExp": 8, "columnMeans": 4,
	"maxPool": 4, "sobel": 4, "matchTemplate": 10, "resize": 4, "bilateral": 8, "torus": 6, "shortestPaths": 4, "checksum": 8,
}

// cpuDivisor is that of the other benchmarks.
const cpuDivisor = 128

// A cpuPeer is another way to run benchmarks on this processor.
type cpuPeer struct {
	name string
	runs func(set, benchmark) bool
	// time returns a note too, on how the peer was set to run.
	time func(set, benchmark) (time.Duration, string, error)
}

// runCPU times the cpu device beside its peers. Unless a column says otherwise,
// all use GOMAXPROCS threads.
func runCPU(o options, out, log io.Writer) (err error) {
	o.device = "cpu"
	r, err := newRunner(o, log)
	if err != nil {
		return err
	}
	defer r.dev.Close()
	peers, closePeers, err := r.cpuPeers()
	defer closePeers()
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%s. Times are in milliseconds, the median of at least %d launches, with Shoal's speed-up over each peer.\n", r.dev.Info().Name, runs)
	for _, s := range []set{suite, fields, common, assorted} {
		err = errors.Join(err, r.tabulate(s, peers, out))
	}
	return err
}

// tabulate times a set, and goes on past benchmarks that fail.
func (r *runner) tabulate(s set, peers []cpuPeer, out io.Writer) (err error) {
	benchmarks := r.selected(s)
	if len(benchmarks) == 0 {
		return nil
	}
	peers = slices.DeleteFunc(slices.Clone(peers), func(p cpuPeer) bool {
		return !slices.ContainsFunc(benchmarks, func(b benchmark) bool { return p.runs(s, b) })
	})
	fmt.Fprintf(out, "\n| Set %q | Shoal |", s.name)
	for _, p := range peers {
		fmt.Fprintf(out, " %s |", p.name)
	}
	fmt.Fprintf(out, " Variant |\n|---|--:|%s---|\n", strings.Repeat("--:|", len(peers)))
	logs, counts := make([]float64, len(peers)), make([]int, len(peers))
	for _, b := range benchmarks {
		ours, failure := r.onCPU(s, b, trial.tunedAndListed)
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", b.name, failure))
			continue
		}
		row := fmt.Sprintf("| %s | %s |", b.name, formatTime(ours))
		for i, p := range peers {
			if !p.runs(s, b) {
				row += " |"
				continue
			}
			theirs, note, failure := p.time(s, b)
			if failure != nil {
				row, err = row+" failed |", errors.Join(err, fmt.Errorf("%s, %s: %w", b.name, p.name, failure))
				continue
			}
			ratio := theirs.Seconds() / ours.Seconds()
			if !b.outsideMean {
				logs[i], counts[i] = logs[i]+math.Log(ratio), counts[i]+1
			}
			row += fmt.Sprintf(" %s |", strings.TrimSpace(fmt.Sprintf("%s (%s) %s", formatTime(theirs), formatRatio(ratio), note)))
		}
		fmt.Fprintf(out, "%s %v |\n", row, r.variant)
	}
	fmt.Fprint(out, "| Geometric mean | |")
	for i, n := range counts {
		if n > 1 {
			fmt.Fprintf(out, " **%s** of %d", formatRatio(math.Exp(logs[i]/float64(n))), n)
		}
		fmt.Fprint(out, " |")
	}
	fmt.Fprintln(out, " |")
	return err
}

func (t trial) tunedAndListed() (time.Duration, error) {
	d, err := t.tuned()
	if variant := t.variant; err == nil && t.variants {
		err = t.listVariants()
		t.variant = variant
	}
	return d, err
}

// onCPU sets a benchmark up at its size for a CPU, and measures it.
func (r *runner) onCPU(s set, b benchmark, measure func(trial) (time.Duration, error)) (time.Duration, error) {
	w := r.workspace(r.layouts[0])
	defer w.close()
	if w.divisor = cpuDivisors[b.name]; w.divisor == 0 && s.name != assorted.name {
		w.divisor = cpuDivisor
	}
	t := trial{runner: r, job: b.setup(w)}
	if w.err != nil {
		return 0, w.err
	}
	t.expected = t.expectations()
	return measure(t)
}

// clock times f on the host.
func (o options) clock(f func() error) (time.Duration, error) {
	if o.busy {
		return processorTime(f)
	}
	return wallClock(f)
}
