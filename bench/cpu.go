package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"time"

	"github.com/shoal/shoal"
)

// cpuDivisors cut each benchmark's size down to what suits a CPU.
var cpuDivisors = map[string]int{
	"matmul": 8, "minplus": 8, "convolve": 8, "kmeans": 64, "brighten": 16, "matvec": 8, "transpose": 4,
	"heat": 4, "saxpy": 64, "nbody": 32, "mandelbrot": 16, "blackscholes": 64, "spmv": 32, "histogram": 64,
	"raytrace": 16, "wave": 3, "decodeFrame": 8,
}

// cpuDivisor is that of the other benchmarks.
const cpuDivisor = 128

// runCPU times the suite on the cpu device beside ISPC, and the other fields
// beside the go device. All use GOMAXPROCS threads.
func runCPU(o options, out, log io.Writer) (err error) {
	o.device = "cpu"
	r, err := newRunner(o, log)
	if err != nil {
		return err
	}
	defer r.dev.Close()
	plain, err := shoal.Open(shoal.Use("go"))
	if err != nil {
		return err
	}
	defer plain.Close()
	var libraries []ispcLibrary
	if o.ispc != "" {
		if libraries, err = buildISPC(o.ispc); err != nil {
			return err
		}
	}
	fmt.Fprintf(out, "%s. Times are in milliseconds, the median of %d launches.\n", r.dev.Info().Name, runs)
	for _, s := range []set{suite, fields} {
		fmt.Fprintf(out, "\n| Kernel | Shoal | Peer | Speed-up | Which peer | Variant |\n|---|--:|--:|--:|---|---|\n")
		var sum, n float64
		for _, b := range o.selected(s) {
			ours, failure := r.onCPU(b, func(t trial) (time.Duration, error) {
				d, err := t.tuned()
				if variant := r.variant; err == nil && o.variants {
					err = t.listVariants()
					r.variant = variant
				}
				return d, err
			})
			theirs, peer := time.Duration(math.MaxInt64), "go device"
			if s.name == suite.name && !b.outsideMean && libraries != nil {
				_, peerFailure := r.onCPU(b, func(t trial) (_ time.Duration, err error) {
					theirs, peer, err = t.bestISPC(b.name, libraries)
					return 0, err
				})
				failure = errors.Join(failure, peerFailure)
			} else if failure == nil {
				theirs, failure = (&runner{options: o, dev: plain}).onCPU(b, func(t trial) (time.Duration, error) {
					return t.candidate(unforced, timer.median)
				})
			}
			if failure != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", b.name, failure))
				continue
			}
			ratio := theirs.Seconds() / ours.Seconds()
			if !b.outsideMean {
				sum, n = sum+math.Log(ratio), n+1
			}
			fmt.Fprintf(out, "| %s | %s | %s | %s | %s | %v |\n", b.name, formatTime(ours), formatTime(theirs), formatRatio(ratio), peer, r.variant)
		}
		if n > 1 {
			fmt.Fprintf(out, "\nGeometric mean of %v kernels: **%s**.\n", n, formatRatio(math.Exp(sum/n)))
		}
	}
	return err
}

// onCPU sets a benchmark up at its size for a CPU, and measures it.
func (r *runner) onCPU(b benchmark, measure func(trial) (time.Duration, error)) (time.Duration, error) {
	w := r.workspace(r.layouts[0])
	defer w.close()
	if w.divisor = cpuDivisors[b.name]; w.divisor == 0 {
		w.divisor = cpuDivisor
	}
	t := trial{runner: r, job: b.setup(w)}
	if w.err != nil {
		return 0, w.err
	}
	t.expected = t.expectations()
	return measure(t)
}

// bestISPC checks and times the job at each of ISPC's targets.
func (t trial) bestISPC(name string, libraries []ispcLibrary) (best time.Duration, peer string, err error) {
	for _, l := range libraries {
		run, err := l.bind(name, t.job, runtime.GOMAXPROCS(0))
		if err == nil {
			err = errors.Join(resetOutputs(nil, t.outputs()), run(), checkSamples(t.expected, t.outliers))
		}
		var d time.Duration
		if err == nil {
			d, err = timer(func() (time.Duration, error) { return t.clock(run) }).median()
		}
		if err != nil {
			return 0, "", fmt.Errorf("ISPC %s: %w", l.target, err)
		}
		if peer == "" || d < best {
			best, peer = d, "ISPC "+l.target
		}
	}
	return best, peer, nil
}

// clock times f on the host.
func (o options) clock(f func() error) (time.Duration, error) {
	if o.busy {
		return processorTime(f)
	}
	return wallClock(f)
}
