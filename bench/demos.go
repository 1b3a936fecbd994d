package main

import (
	"context"
	"errors"
	"fmt"
	"path"
	"runtime"
	"strings"
	"time"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/bench/internal/cudac"
	"github.com/shoal/shoal/internal/tune"
)

// demos are the measurements that are not a kernel's time. Each returns a
// sentence for the report, or none if the device cannot show it.
var demos = []struct {
	name string
	run  func(*runner) (string, error)
}{
	{"fault", (*runner).showFault},
	{"startup", (*runner).showStartup},
}

// showFault multiplies with an input one element short, and then in full.
func (r *runner) showFault() (string, error) {
	w := r.workspace(odd)
	defer w.close()
	rows, inner, cols := w.matmulShape()
	j, c, a, b := matmulJob(w)
	if w.err != nil {
		return "", w.err
	}
	short, err := b.buffer.Slice(0, b.len()-1)
	if err != nil {
		return "", err
	}
	err = r.dev.Run(context.Background(), j.grid, matmulCall(c.buffer, a.buffer, short, inner, cols))
	var fault *shoal.Fault
	if !errors.As(err, &fault) {
		return "", fmt.Errorf("a short input gave %v, not a fault", err)
	}
	thread := shoal.Thread{X: fault.Thread.X, Y: fault.Thread.Y, Size: j.grid}
	want := panicOf(func() { matmul(thread, a.host, b.host[:short.Len()], inner, cols) })
	if got := fmt.Sprintf("%s:%d: %s", path.Base(fault.File), fault.Line, fault.Msg); got != want {
		return "", fmt.Errorf("thread %v faulted with %q, but plain Go gives %q", fault.Thread, got, want)
	}
	if err := (trial{runner: r, job: j, expected: j.expectations()}).check(); err != nil {
		return "", fmt.Errorf("after the fault: %w", err)
	}
	return fmt.Sprintf("A %d × %d × %d multiply with one input an element short returns `%v`. "+
		"Plain Go panics on that thread with the same line and message, and the next launch is right.", rows, inner, cols, fault), nil
}

// panicOf returns the place and message of f's run-time panic, if it has one.
func panicOf(f func()) (description string) {
	defer func() {
		err, _ := recover().(runtime.Error)
		for depth := 1; err != nil && description == ""; depth++ {
			pc, file, line, _ := runtime.Caller(depth)
			if !strings.HasPrefix(runtime.FuncForPC(pc).Name(), "runtime.") {
				description = fmt.Sprintf("%s:%d: %s", path.Base(file), line, strings.TrimPrefix(err.Error(), "runtime error: "))
			}
		}
	}()
	f()
	return ""
}

type number interface {
	int32 | uint32 | int64 | float32 | float64
}

// Each instance of square is a kernel that neither compiler has seen before.
//
//shoal:kernel
func square[T number](t shoal.Thread, x []T) T { return x[t.X]*x[t.X] + 1 }

const squareSource = `extern "C" __global__ void square(%[1]s *out, const %[1]s *x) {
	int i = blockIdx.x * blockDim.x + threadIdx.x;
	out[i] = x[i] * x[i] + 1;
}`

// showStartup times new small kernels from source or IR to a finished launch.
func (r *runner) showStartup() (string, error) {
	if r.gpu == nil {
		return "", nil
	}
	// The runner's hooks make small launches plan as large ones do.
	dev, err := r.open(tune.Options{})
	if err != nil {
		return "", err
	}
	defer dev.Close()
	r = &runner{dev: dev, gpu: r.gpu}
	var ours, theirs []time.Duration
	for cType, start := range map[string]func(*runner, string) (ours, theirs time.Duration, err error){
		"int": startup[int32], "unsigned": startup[uint32], "long long": startup[int64],
		"float": startup[float32], "double": startup[float64],
	} {
		a, b, err := start(r, cType)
		if err != nil {
			return "", err
		}
		ours, theirs = append(ours, a), append(theirs, b)
	}
	a, b := milliseconds(median(ours)), milliseconds(median(theirs))
	return fmt.Sprintf("A new small kernel's first result takes %.1f ms, against %.1f ms through NVRTC: %.1f× sooner (median of %d kernels).",
		a, b, b/a, len(ours)), nil
}

func startup[T number](r *runner, cType string) (ours, theirs time.Duration, err error) {
	const n = 1024
	w := r.workspace(even)
	defer w.close()
	out, x := output[T](w, n), input(w, n, func(_ *random, i int) T { return T(i) })
	if w.err != nil {
		return 0, 0, w.err
	}
	j := job{grid: shoal.Grid(n), call: squareCall[T](out.buffer, x.buffer), kernel: square[T], args: []any{out, x}}
	ours, err = wallClock(trial{runner: r, job: j}.run)
	if err = errors.Join(err, checkSamples(j.expectations(), 0), out.zero()); err != nil {
		return 0, 0, err
	}
	outAddress, outErr := out.address()
	xAddress, xErr := x.address()
	if err := errors.Join(outErr, xErr); err != nil {
		return 0, 0, err
	}
	theirs, err = wallClock(func() error {
		return runSource(r.gpu.stream, "square", fmt.Sprintf(squareSource, cType), n, outAddress, xAddress)
	})
	return ours, theirs, errors.Join(err, checkSamples(j.expectations(), 0))
}

// runSource compiles a kernel and runs it on n threads.
func runSource(s *cudac.Stream, name, source string, n int, args ...any) error {
	cubin, err := cudac.Compile(name+".cu", source, s.Arch)
	if err != nil {
		return err
	}
	module, err := s.Load(cubin)
	if err != nil {
		return err
	}
	kernel, err := module.Kernel(name)
	if err != nil {
		return err
	}
	if err := kernel.Launch(cudac.Int3{X: n, Y: 1, Z: 1}, cudac.Int3{X: 256, Y: 1, Z: 1}, args...); err != nil {
		return err
	}
	return s.Wait()
}
