// Bench checks and times kernels written the obvious way. On an NVIDIA GPU it
// runs the same kernels in CUDA C beside them, which needs NVRTC. With -device
// opencl it runs the suite beside the same source as OpenCL C, and with -device
// webgpu beside the same kernels in WGSL.
//
// Usage:
//
//	go run ./bench [flags]
//
// It prints its progress on standard error and a report in Markdown on standard
// output, and fails if any result is wrong. Names are "suite/matmul",
// "maths/sumExp", "fields/chacha", "demo/fault" and so on. The flags are:
//
//	-run regexp      run only what has a matching name
//	-sizes list      any of even, odd and unaligned, with commas (default even)
//	-python program  also time cuBLAS, Triton and torch.compile, at even sizes
//	-variants        check and time every candidate variant of each kernel
//	-small           use sizes that any device finishes at once
//	-device name     as for shoal.Use
//	-cpu             time the cpu device instead, at sizes that suit it, beside the go device
//	-ispc program    with -cpu, time the suite beside ISPC, which also needs cc
//	-pocl            with -cpu, time the suite beside the same source as OpenCL C on PoCL
//	-gpujs folder    with -cpu, time matmul beside GPU.js, which npm installed in the folder
//	-cores           with -cpu, time each kernel on one thread too
//	-busy            count processor time, not elapsed time, on a machine with other work
//	-o folder        write report.md there, and chart.svg of the first table
//
// To add a benchmark, write its kernel in Go and in its set's file under cuda/,
// add a setup to the set, and run go generate.
package main

//go:generate go tool shoal gen

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/shoal/shoal/bench/internal/cudac"
)

type options struct {
	pattern  *regexp.Regexp
	layouts  []layout
	python   string
	variants bool
	small    bool
	device   string
	folder   string
	cpu      bool
	ispc     string
	pocl     bool
	gpuJS    string
	cores    bool
	busy     bool
}

func main() {
	// The driver's own cache would hide the cost of a new kernel.
	os.Setenv("CUDA_CACHE_DISABLE", "1")
	if err := run(parseFlags(), os.Stdout, os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func parseFlags() options {
	o := options{pattern: regexp.MustCompile(""), layouts: []layout{even}}
	flag.Func("run", "run only what has a name that matches `regexp`", func(s string) (err error) {
		o.pattern, err = regexp.Compile(s)
		return err
	})
	flag.Func("sizes", "a `list` of even, odd and unaligned, with commas (default even)", func(s string) error {
		o.layouts = nil
		for name := range strings.SplitSeq(s, ",") {
			if !slices.Contains(layouts, layout(name)) {
				return fmt.Errorf("%q is not one of %v", name, layouts)
			}
			o.layouts = append(o.layouts, layout(name))
		}
		return nil
	})
	flag.StringVar(&o.python, "python", "", "also time cuBLAS, Triton and torch.compile with this `program`")
	flag.BoolVar(&o.variants, "variants", false, "check and time every candidate variant")
	flag.BoolVar(&o.small, "small", false, "use sizes that any device finishes at once")
	flag.StringVar(&o.device, "device", "", "the device's `name` (default the fastest)")
	flag.StringVar(&o.folder, "o", "", "write report.md and chart.svg in this `folder`")
	flag.BoolVar(&o.cpu, "cpu", false, "time the cpu device, at sizes that suit it")
	flag.StringVar(&o.ispc, "ispc", "", "with -cpu, time the suite beside this ISPC `program`")
	flag.BoolVar(&o.pocl, "pocl", false, "with -cpu, time the suite beside OpenCL C on PoCL")
	flag.StringVar(&o.gpuJS, "gpujs", "", "with -cpu, time matmul beside the GPU.js that npm installed in this `folder`")
	flag.BoolVar(&o.cores, "cores", false, "with -cpu, time each kernel on one thread too")
	flag.BoolVar(&o.busy, "busy", false, "count processor time, not elapsed time")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	return o
}

// selected returns the benchmarks of s that are to run.
func (o options) selected(s set) []benchmark {
	return slices.DeleteFunc(slices.Clone(s.benchmarks), func(b benchmark) bool {
		return !o.pattern.MatchString(s.name + "/" + b.name)
	})
}

// run reports all that it can, even if some benchmarks fail.
func run(o options, out, log io.Writer) error {
	if o.cpu {
		return runCPU(o, out, log)
	}
	if o.python != "" && (o.small || !slices.Contains(o.layouts, even)) {
		return errors.New("-python needs the full, even sizes")
	}
	r, err := newRunner(o, log)
	if err != nil {
		return err
	}
	defer r.dev.Close()
	var failed []string
	fail := func(name string, err error) {
		fmt.Fprintf(log, "%s FAILED: %v\n", name, err)
		failed = append(failed, name)
	}

	var peers map[string][]peerTime
	if o.python != "" {
		if peers, err = timePeers(o.python, o.selected(suite), log, fail); err != nil {
			return err
		}
	}
	rep := report{machine: r.dev.Info().Name}
	if version, err := cudac.Version(); r.gpu != nil && err == nil {
		rep.machine += ", NVRTC " + version
	}
	for _, l := range o.layouts {
		for _, s := range sets {
			if t := r.measureSet(s, l, peers, fail); len(t.results) > 0 {
				rep.tables = append(rep.tables, t)
			}
		}
	}
	for _, d := range demos {
		if name := "demo/" + d.name; o.pattern.MatchString(name) {
			if note, err := d.run(r); err != nil {
				fail(name, err)
			} else if note != "" {
				rep.notes = append(rep.notes, note)
			}
		}
	}

	if len(rep.tables)+len(rep.notes)+len(failed) == 0 {
		return fmt.Errorf("nothing that this device can run matches %q", o.pattern)
	}
	fmt.Fprint(out, rep.markdown())
	if o.folder != "" {
		err = rep.write(o.folder)
	}
	if len(failed) > 0 {
		err = errors.Join(err, fmt.Errorf("failed: %s", strings.Join(failed, ", ")))
	}
	return err
}

func (r *runner) measureSet(s set, l layout, peers map[string][]peerTime, fail func(string, error)) table {
	t := table{title: fmt.Sprintf("Set %q, %s sizes", s.name, l)}
	for _, b := range r.selected(s) {
		name := fmt.Sprintf("%s/%s (%s)", s.name, b.name, l)
		res, err := r.measure(s, b, l)
		if err != nil {
			fail(name, err)
			continue
		}
		if l == even {
			res.others = peers[b.name]
		}
		fmt.Fprintf(r.log, "%-31s %v\n", name, res)
		t.results = append(t.results, res)
	}
	return t
}

func (r report) write(folder string) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	err := os.WriteFile(filepath.Join(folder, "report.md"), []byte(r.markdown()), 0o666)
	if err != nil || len(r.tables) == 0 || r.tables[0].results[0].cudaC == 0 {
		return err
	}
	return os.WriteFile(filepath.Join(folder, "chart.svg"), []byte(r.tables[0].svg(r.machine)), 0o666)
}
