package main

import (
	"embed"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/bench/internal/cudac"
	"github.com/shoal/shoal/bench/internal/openclc"
)

//go:embed cuda
var cudaFiles embed.FS

// compileCUDA compiles cuda/<name>.cu.
func compileCUDA(name, arch string) ([]byte, error) {
	prelude, err := cudaFiles.ReadFile("cuda/prelude.cuh")
	if err != nil {
		return nil, err
	}
	source, err := cudaFiles.ReadFile("cuda/" + name + ".cu")
	if err != nil {
		return nil, err
	}
	return cudac.Compile(name+".cu", string(prelude)+"#line 1\n"+string(source), arch)
}

// A gpu runs CUDA C on a Shoal device's buffers. It keeps their addresses past
// Control, which is sound because the two never have work in flight together.
type gpu struct {
	stream  *cudac.Stream
	modules map[string]func() (*cudac.Module, error)
	delay   *cudac.Kernel
}

func openGPU(dev *shoal.Device) (*gpu, error) {
	probe, err := shoal.Make[byte](dev, 1)
	if err != nil {
		return nil, err
	}
	defer probe.Close()
	g := &gpu{modules: map[string]func() (*cudac.Module, error){}}
	err = probe.Control(func(n shoal.Native) (err error) {
		g.stream, err = cudac.NewStream(n.Context)
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, s := range append([]set{{name: "harness"}}, sets...) {
		load := sync.OnceValues(func() (*cudac.Module, error) {
			cubin, err := compileCUDA(s.name, g.stream.Arch)
			if err != nil {
				return nil, err
			}
			return g.stream.Load(cubin)
		})
		g.modules[s.name] = load
		go load()
	}
	// Nothing may still be loading while kernels are timed.
	for _, load := range g.modules {
		if _, err := load(); err != nil {
			return nil, err
		}
	}
	g.delay, err = g.kernel("harness", "delay")
	return g, err
}

func (g *gpu) kernel(file, name string) (*cudac.Kernel, error) {
	module, err := g.modules[file]()
	if err != nil {
		return nil, err
	}
	return module.Kernel(name)
}

// time returns the GPU's time for what launch queues. A delay goes first, so that
// the GPU is never left waiting for the host.
func (g *gpu) time(launch func() error) (time.Duration, error) {
	const cycles = 400_000
	one := cudac.Int3{X: 1, Y: 1, Z: 1}
	if err := g.delay.Launch(one, one, cycles); err != nil {
		return 0, err
	}
	return g.stream.Time(launch)
}

// poison overwrites m, so that a cell which a kernel skips cannot pass a check.
func (g *gpu) poison(m memory) error {
	address, err := m.address()
	if err != nil {
		return err
	}
	return g.stream.Fill(address, 0xfe, m.len()*int(m.elemType().Size()))
}

// A twin is a job in CUDA C. It shares the job's inputs and has its own outputs.
type twin struct {
	gpu     *gpu
	job     job
	kernel  *cudac.Kernel
	size    cudac.Int3
	args    []any
	outputs []memory
	wrong   *array[uint32] // the count of a comparison
}

func (g *gpu) newTwin(w *workspace, file, name string, j job) (*twin, error) {
	kernel, err := g.kernel(file, name)
	if err != nil {
		return nil, err
	}
	t := &twin{gpu: g, job: j, kernel: kernel, size: cudac.Int3(j.grid), wrong: output[uint32](w, 1)}
	t.args = []any{t.size}
	for _, arg := range j.args {
		if m, ok := arg.(memory); ok {
			if m.role() != isInput {
				m = m.sibling(w)
				t.outputs = append(t.outputs, m)
			}
			if w.err != nil {
				return nil, w.err
			}
			if arg, err = m.address(); err != nil {
				return nil, err
			}
		}
		t.args = append(t.args, arg)
	}
	for _, n := range j.lengths {
		t.args = append(t.args, n)
	}
	return t, nil
}

// blockShapes returns the shapes worth trying on a grid.
func blockShapes(size cudac.Int3) [][3]int {
	switch {
	case size.Z > 1:
		return [][3]int{{8, 8, 8}, {16, 4, 4}, {32, 4, 1}, {32, 4, 2}, {32, 4, 4}, {32, 8, 1}, {64, 2, 2}, {64, 4, 1}, {128, 1, 1}, {128, 2, 2}}
	case size.Y > 1:
		return [][3]int{{4, 64, 1}, {8, 8, 1}, {8, 16, 1}, {8, 32, 1}, {16, 8, 1}, {16, 16, 1}, {32, 4, 1}, {32, 8, 1}, {32, 16, 1}, {32, 32, 1}, {64, 4, 1}, {128, 1, 1}, {256, 1, 1}}
	}
	return [][3]int{{32, 1, 1}, {64, 1, 1}, {128, 1, 1}, {256, 1, 1}, {512, 1, 1}, {1024, 1, 1}}
}

// bestBlock returns the quickest shape of at most limit threads, and its time.
func bestBlock(size cudac.Int3, limit int, timer func(cudac.Int3) timer) (elapsed time.Duration, best cudac.Int3, err error) {
	for _, shape := range blockShapes(size) {
		block := cudac.Int3{X: shape[0], Y: shape[1], Z: shape[2]}
		if block.X*block.Y*block.Z > limit {
			continue
		}
		d, err := timer(block).quick()
		if errors.Is(err, openclc.ErrGroupSize) && elapsed > 0 {
			continue // OpenCL tells of no limit beforehand that all drivers keep to
		} else if err != nil {
			return 0, best, err
		}
		if elapsed == 0 || d < elapsed {
			elapsed, best = d, block
		}
	}
	elapsed, err = timer(best).median()
	return elapsed, best, err
}

// measure returns the time at the best block shape, and leaves one launch's
// results in the outputs.
func (t *twin) measure() (elapsed time.Duration, best cudac.Int3, err error) {
	timer := func(block cudac.Int3) timer {
		return func() (time.Duration, error) {
			return t.gpu.time(func() error { return t.kernel.Launch(t.size, block, t.args...) })
		}
	}
	if elapsed, best, err = bestBlock(t.size, t.kernel.MaxBlockSize, timer); err != nil {
		return 0, best, err
	}
	if err := resetOutputs(t.gpu, t.outputs); err != nil {
		return 0, best, err
	}
	_, err = timer(best)()
	return elapsed, best, err
}

// compare checks every element of the job's outputs against the twin's.
func (t *twin) compare() error {
	for i, got := range t.job.outputs() {
		wrong, n, err := t.countDifferences(got, t.outputs[i])
		if err != nil {
			return err
		}
		if float64(wrong) > t.job.outliers*float64(n) {
			return fmt.Errorf("%d of the %d numbers in output %d differ from CUDA C's", wrong, n, i)
		}
	}
	return nil
}

func (t *twin) countDifferences(got, want memory) (wrong, n int, err error) {
	scalar := scalarType(got.elemType())
	n = got.len() * int(got.elemType().Size()/scalar.Size())
	kernel, err := t.gpu.kernel("harness", "compare_"+scalar.Kind().String())
	if err != nil {
		return 0, 0, err
	}
	if err := t.wrong.zero(); err != nil {
		return 0, 0, err
	}
	var args []any
	for _, m := range []memory{t.wrong, got, want} {
		address, err := m.address()
		if err != nil {
			return 0, 0, err
		}
		args = append(args, address)
	}
	args = append(args, n, tolerance(scalar.Kind()))
	if err := kernel.Launch(cudac.Int3{X: 1 << 20, Y: 1, Z: 1}, cudac.Int3{X: 256, Y: 1, Z: 1}, args...); err != nil {
		return 0, 0, err
	}
	if err := t.gpu.stream.Wait(); err != nil {
		return 0, 0, err
	}
	count, err := t.wrong.read(0)
	return int(count.Uint()), n, err
}

// scalarType returns the one type of number that a result is made of.
func scalarType(t reflect.Type) reflect.Type {
	switch t.Kind() {
	case reflect.Array:
		return scalarType(t.Elem())
	case reflect.Struct:
		return scalarType(t.Field(0).Type)
	case reflect.Bool:
		return reflect.TypeFor[uint8]()
	}
	return t
}
