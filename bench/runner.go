package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/bench/internal/cudac"
	"github.com/shoal/shoal/internal/core"
	"github.com/shoal/shoal/internal/driver"
	_ "github.com/shoal/shoal/internal/driver/interp" // for -device interp
	"github.com/shoal/shoal/internal/plan"
	"github.com/shoal/shoal/internal/tune"
)

const (
	// tuningLimit bounds the wait for the tuner to settle. OpenCL's and WebGPU's
	// compilers can take seconds for each variant.
	tuningLimit, slowTuningLimit = 5 * time.Second, 90 * time.Second
	// shortLaunch is the time below which the host's delay in launching matters.
	shortLaunch = 2 * time.Millisecond
	// unforced lets the tuner choose.
	unforced = -1
)

// A runner checks and times benchmarks on one device.
type runner struct {
	options
	dev    *shoal.Device
	gpu    *gpu        // nil unless the device is cuda
	openCL *openCLPeer // nil unless it is opencl
	wgsl   *wgslPeer   // nil unless it is webgpu
	log    io.Writer

	forced int // the candidate variant to run

	// What the tuner said at the last launch. Devices that run Go have no tuner.
	candidates int
	variant    *plan.Variant
	settled    bool
}

func newRunner(o options, log io.Writer) (*runner, error) {
	r := &runner{options: o, log: log, forced: unforced}
	var backends []driver.Backend
	if strings.HasPrefix(o.device, "webgpu") {
		r.wgsl = new(wgslPeer)
		backends = []driver.Backend{{Name: "webgpu", Driver: r.wgsl}}
	}
	var err error
	r.dev, err = o.open(tune.Options{
		Force: func(candidates int) int {
			r.candidates = candidates
			return r.forced
		},
		Selected: func(v *plan.Variant, settled bool) { r.variant, r.settled = v, settled },
	}, func(c *core.Config) { c.Backends = backends })
	if err != nil {
		return nil, err
	}
	switch r.dev.Info().Backend {
	case "cuda":
		r.gpu, err = openGPU(r.dev)
	case "opencl":
		r.openCL, err = openOpenCL(r.dev)
	}
	if err != nil {
		r.dev.Close()
		return nil, err
	}
	return r, nil
}

// open opens the device. With no cache folder in tuning, it starts from nothing.
func (o options) open(tuning tune.Options, opts ...shoal.Option) (*shoal.Device, error) {
	opts = append(opts, shoal.Timing(), core.WithTuning(tuning))
	if o.device != "" {
		opts = append(opts, shoal.Use(o.device))
	}
	return shoal.Open(opts...)
}

func (r *runner) workspace(l layout) *workspace {
	return &workspace{dev: r.dev, layout: l, small: r.small}
}

// A result is a benchmark's times. Those that were not taken are zero.
type result struct {
	benchmark
	tuned   time.Duration
	first   time.Duration // of the variant that a first launch runs
	cudaC   time.Duration
	block   cudac.Int3 // CUDA C's best shape
	instead string     // the language that took the place of CUDA C, if any
	others  []peerTime
	variant *plan.Variant
}

func (r result) language() string { return cmp.Or(r.instead, "CUDA C") }

func (r result) speedUp() float64 { return r.cudaC.Seconds() / r.tuned.Seconds() }

// A trial is a job, with what its results are checked against.
type trial struct {
	*runner
	job
	expected []expectation
	twin     *twin // nil without a gpu
}

// measure checks and times one benchmark.
func (r *runner) measure(s set, b benchmark, l layout) (res result, err error) {
	w := r.workspace(l)
	defer w.close()
	t := trial{runner: r, job: b.setup(w)}
	if w.err != nil {
		return res, w.err
	}
	res.benchmark = b
	t.expected = t.expectations()
	if r.gpu != nil {
		if t.twin, err = r.gpu.newTwin(w, s.name, b.name, t.job); err != nil {
			return res, err
		}
		if res.cudaC, res.block, err = t.twin.measure(); err != nil {
			return res, err
		}
	}
	if r.openCL != nil && s.name == suite.name && l != unaligned {
		res.instead = "OpenCL C"
		if res.cudaC, res.block, err = r.openCL.measure(b.name, t); err != nil {
			return res, err
		}
	}
	if r.wgsl != nil && s.name == suite.name && l != unaligned {
		res.instead = "WGSL"
		if res.cudaC, res.block, err = r.wgsl.measure(b.name, t); err != nil {
			return res, err
		}
	}
	if res.tuned, err = t.tuned(); err != nil {
		return res, err
	}
	res.variant = r.variant
	if res.first, err = t.candidate(0, timer.median); err != nil {
		return res, err
	}
	if r.variants {
		err = t.listVariants()
	}
	return res, err
}

// tuned launches the job as a user would until the tuner settles, then times it.
func (t trial) tuned() (time.Duration, error) {
	t.candidates, t.variant, t.settled = 0, nil, true
	limit := tuningLimit
	if (t.openCL != nil || t.wgsl != nil) && !t.small {
		limit = slowTuningLimit
	}
	for start := time.Now(); ; {
		if err := t.run(); err != nil {
			return 0, err
		}
		if t.settled {
			break
		}
		if time.Since(start) > limit {
			fmt.Fprintf(t.log, "  still tuning after %v\n", limit)
			break
		}
	}
	return t.candidate(unforced, t.summary())
}

// candidate checks the results of one variant, and times it by a method of timer.
func (t trial) candidate(index int, summarise func(timer) (time.Duration, error)) (time.Duration, error) {
	t.forced = index
	defer func() { t.forced = unforced }()
	if err := t.check(); err != nil {
		if t.variant != nil {
			err = fmt.Errorf("%v: %w", t.variant, err)
		}
		return 0, err
	}
	return summarise(t.time)
}

// listVariants prints each candidate's time. It goes on past wrong ones.
func (t trial) listVariants() error {
	var failure error
	for i := range t.candidates {
		d, err := t.candidate(i, timer.quick)
		if err != nil {
			fmt.Fprintf(t.log, "  %2d FAILED %v\n", i, err)
			failure = err
			continue
		}
		fmt.Fprintf(t.log, "  %2d %9.3f ms  %v\n", i, milliseconds(d), t.variant)
	}
	return failure
}

func (t trial) run() error {
	if t.before != nil {
		if err := t.before(); err != nil {
			return err
		}
	}
	return t.dev.Run(context.Background(), t.grid, t.call)
}

func (t trial) time() (time.Duration, error) {
	if t.gpu == nil && t.openCL == nil && t.wgsl == nil {
		return t.clock(t.run)
	}
	done := t.dev.Launch(t.grid, t.call)
	if err := done.Wait(context.Background()); err != nil || done.Duration() > shortLaunch {
		return done.Duration(), err
	}
	// An idle GPU waits microseconds for the host, so time one queued behind another.
	t.dev.Launch(t.grid, t.call)
	done = t.dev.Launch(t.grid, t.call)
	err := t.dev.Wait(context.Background())
	return done.Duration(), err
}

// check runs the job once, and compares its results with plain Go's and CUDA C's.
func (t trial) check() error {
	if err := resetOutputs(t.gpu, t.outputs()); err != nil {
		return err
	}
	if err := t.run(); err != nil {
		return err
	}
	if err := checkSamples(t.expected, t.outliers); err != nil || t.twin == nil {
		return err
	}
	return t.twin.compare()
}

// resetOutputs wipes what earlier launches left.
func resetOutputs(g *gpu, outputs []memory) error {
	for _, m := range outputs {
		var err error
		if m.role() == isAccumulator || g == nil {
			err = m.zero()
		} else {
			err = g.poison(m)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
