package main

import (
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/cpu"
)

//go:embed ispc/suite.ispc
var ispcSource []byte

// An ispcLibrary is the suite, compiled for one of ISPC's targets.
type ispcLibrary struct {
	target string
	handle uintptr
}

// buildISPC compiles the suite for each target that this processor runs.
func buildISPC(compiler string) ([]ispcLibrary, error) {
	targets := []string{"avx2-i32x8", "avx2-i32x16", "avx2-i8x32"}
	if cpu.X86.HasAVX512VL {
		targets = append(targets, "avx512skx-i32x16", "avx512skx-i16x32", "avx512skx-i8x64")
	}
	folder, err := os.MkdirTemp("", "ispc")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	if err := os.WriteFile(filepath.Join(folder, "suite.ispc"), ispcSource, 0o666); err != nil {
		return nil, err
	}
	var libraries []ispcLibrary
	for _, target := range targets {
		stem := filepath.Join(folder, target)
		for _, command := range []*exec.Cmd{
			exec.Command(compiler, "-O3", "--pic", "--woff", "--target="+target, "-o", stem+".o", filepath.Join(folder, "suite.ispc")),
			exec.Command("cc", "-shared", "-o", stem+".so", stem+".o"),
		} {
			if out, err := command.CombinedOutput(); err != nil {
				return nil, fmt.Errorf("%v: %w\n%s", command, err, out)
			}
		}
		handle, err := purego.Dlopen(stem+".so", purego.RTLD_NOW)
		if err != nil {
			return nil, err
		}
		libraries = append(libraries, ispcLibrary{target, handle})
	}
	return libraries, nil
}

// bind returns a function that runs a job's twin, on the job's own arrays.
func (l ispcLibrary) bind(name string, j job, threads int) (func() error, error) {
	symbol, err := purego.Dlsym(l.handle, name)
	if err != nil {
		return nil, err
	}
	var args []reflect.Value
	var types []reflect.Type
	for _, arg := range append([]any{0, 0, j.grid.X}, j.args...) {
		if m, ok := arg.(memory); ok {
			address, err := m.address()
			if err != nil {
				return nil, err
			}
			arg = uintptr(address)
		}
		args, types = append(args, reflect.ValueOf(arg)), append(types, reflect.TypeOf(arg))
	}
	f := reflect.New(reflect.FuncOf(types, nil, false))
	purego.RegisterFunc(f.Interface(), symbol)
	units, share := j.grid.Y, 1+j.grid.Y/(16*threads)
	if units == 1 {
		units, share = j.grid.X, 64*(1+j.grid.X/(1024*threads))
	}
	return func() error {
		var wg sync.WaitGroup
		var claimed atomic.Int64
		work := func() {
			for {
				to := int(claimed.Add(int64(share)))
				if to-share >= units {
					return
				}
				f.Elem().Call(append([]reflect.Value{reflect.ValueOf(to - share), reflect.ValueOf(min(to, units))}, args[2:]...))
			}
		}
		for range threads - 1 {
			wg.Go(work)
		}
		wg.Go(func() {}) // or the scheduler would hold the last helper back
		work()
		wg.Wait()
		return nil
	}, nil
}

// processorTime is wallClock, less the time that other programs had the cores.
func processorTime(f func() error) (time.Duration, error) {
	var before, after syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &before); err != nil {
		return 0, err
	}
	if err := f(); err != nil {
		return 0, err
	}
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &after)
	return time.Duration(after.Utime.Nano() + after.Stime.Nano() - before.Utime.Nano() - before.Stime.Nano()), err
}
