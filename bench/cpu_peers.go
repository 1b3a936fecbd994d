package main

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/shoal/shoal"
)

//go:embed gpujs.js
var gpuJSSource string

// cpuPeers returns the peers that the options ask for.
func (r *runner) cpuPeers() (peers []cpuPeer, closeAll func(), err error) {
	var opened []*shoal.Device
	closeAll = func() {
		for _, dev := range opened {
			dev.Close()
		}
	}
	// onDevice adds a peer that measures on a device of its own.
	onDevice := func(name, device string, runs func(set, benchmark) bool, measure func(trial, benchmark) (time.Duration, string, error)) {
		o := r.options
		o.device = device
		other, failure := newRunner(o, r.log)
		if err = errors.Join(err, failure); failure != nil {
			return
		}
		opened = append(opened, other.dev)
		peers = append(peers, cpuPeer{name, runs, func(s set, b benchmark) (d time.Duration, note string, err error) {
			d, err = other.onCPU(s, b, func(t trial) (d time.Duration, err error) {
				d, note, err = measure(t, b)
				return d, err
			})
			return d, note, err
		}})
	}
	inSuite := func(s set, b benchmark) bool { return s.name == suite.name && !b.outsideMean }

	if r.ispc != "" {
		libraries, err := buildISPC(r.ispc)
		if err != nil {
			return nil, closeAll, err
		}
		onDevice("ISPC", "go", inSuite, func(t trial, b benchmark) (time.Duration, string, error) { return t.bestISPC(b.name, libraries) })
	}
	if r.pocl {
		os.Setenv("OCL_ICD_VENDORS", "pocl.icd")
		onDevice("PoCL", "opencl", inSuite, func(t trial, b benchmark) (time.Duration, string, error) {
			d, _, err := t.openCL.measure(b.name, t)
			return d, "", err
		})
	}
	if r.gpuJS != "" {
		onDevice("GPU.js, one thread", "go", func(_ set, b benchmark) bool { return b.name == "matmul" }, trial.inGPUJS)
	}
	onDevice("Plain Go", "go", func(s set, b benchmark) bool { return r.ispc == "" || !inSuite(s, b) }, trial.inGo)
	if r.cores {
		const variable = "SHOAL_CPU_THREADS"
		defer os.Setenv(variable, os.Getenv(variable))
		os.Setenv(variable, "1")
		onDevice("Shoal, one thread", "cpu", func(set, benchmark) bool { return true }, func(t trial, _ benchmark) (time.Duration, string, error) {
			d, err := t.tuned()
			return d, "", err
		})
	}
	return peers, closeAll, err
}

func (t trial) inGo(benchmark) (time.Duration, string, error) {
	if t.plain == nil {
		d, err := t.candidate(unforced, t.summary())
		return d, "", err
	}
	d, err := t.summary()(func() (time.Duration, error) {
		return t.clock(func() error { t.plain(); return nil })
	})
	return d, "one thread", err
}

// inGPUJS times a square product of the job's width.
func (t trial) inGPUJS(benchmark) (time.Duration, string, error) {
	node := exec.Command("node", "-", strconv.Itoa(t.grid.X))
	node.Dir, node.Stdin, node.Stderr = t.gpuJS, strings.NewReader(gpuJSSource), t.log
	out, err := node.Output()
	if err != nil {
		return 0, "", err
	}
	d, err := time.ParseDuration(strings.TrimSpace(string(out)))
	return d, "", err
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
			d, err = t.summary()(func() (time.Duration, error) { return t.clock(run) })
		}
		if err != nil {
			return 0, "", fmt.Errorf("ISPC %s: %w", l.target, err)
		}
		if peer == "" || d < best {
			best, peer = d, l.target
		}
	}
	return best, peer, nil
}
