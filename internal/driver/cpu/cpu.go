// Package cpu is the driver of the cpu device, which runs kernels as vector
// machine code on this process's own threads.
package cpu

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"sync"

	features "golang.org/x/sys/cpu"

	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/driver/host"
	"github.com/shoal/shoal/internal/emit/amd64"
	"github.com/shoal/shoal/internal/emit/simd"
	"github.com/shoal/shoal/internal/plan"
)

// The environment variables that the driver reads.
const (
	isaVariable     = "SHOAL_CPU"
	threadsVariable = "SHOAL_CPU_THREADS"
)

// Driver offers one device: this process.
type Driver struct{}

// supported reports whether this processor and its operating system run isa.
func supported(isa amd64.ISA) bool {
	x := &features.X86
	return runtime.GOARCH == "amd64" && x.HasAVX2 && x.HasFMA && x.HasBMI1 && x.HasBMI2 && x.HasPOPCNT &&
		(isa == amd64.AVX2 || x.HasAVX512F && x.HasAVX512BW && x.HasAVX512CD && x.HasAVX512DQ && x.HasAVX512VL)
}

// canExecute says why the system gives no executable memory, if it does not.
var canExecute = sync.OnceValue(func() error {
	code, err := mapCode([]byte{0})
	if err != nil {
		return err
	}
	return unmapCode(code)
})

// settings are what the machine and the environment allow.
type settings struct {
	isa     amd64.ISA
	whyNone string // if there is no isa
	threads int    // 0 for no limit
}

func readSettings() (s settings, err error) {
	if text := os.Getenv(threadsVariable); text != "" {
		if s.threads, err = strconv.Atoi(text); err != nil || s.threads < 1 {
			return s, fmt.Errorf("%s is %q, and must be a positive number", threadsVariable, text)
		}
	}
	switch name := os.Getenv(isaVariable); name {
	case "none":
		return settings{whyNone: isaVariable + " is none"}, nil
	case "avx2", "avx512":
		if s.isa = amd64.AVX2; name == "avx512" {
			s.isa = amd64.AVX512
		}
		if !supported(s.isa) {
			return s, fmt.Errorf("%s is %s, and this processor lacks %v", isaVariable, name, s.isa)
		}
		return s, canExecute()
	case "":
	default:
		return s, fmt.Errorf("%s is %q, and must be avx512, avx2 or none", isaVariable, name)
	}
	if !supported(amd64.AVX2) {
		return settings{whyNone: "machine code is made only for amd64 processors with AVX2 and FMA"}, nil
	}
	if err := canExecute(); err != nil {
		return settings{whyNone: err.Error()}, nil
	}
	if s.isa = amd64.AVX2; supported(amd64.AVX512) {
		s.isa = amd64.AVX512
	}
	return s, nil
}

func (s settings) workers() int {
	if n := runtime.GOMAXPROCS(0); s.threads == 0 || n < s.threads {
		return n
	}
	return s.threads
}

// Devices implements driver.Driver.
func (Driver) Devices() ([]driver.Info, error) {
	s, err := readSettings()
	if err != nil {
		return nil, err
	}
	if s.isa == 0 {
		return host.Driver{Note: "acts as the go device: " + s.whyNone}.Devices()
	}
	name := fmt.Sprintf("%v on %d cores", s.isa, s.workers())
	return []driver.Info{{
		Name: name, Memory: host.Memory(), Unified: true,
		Target: plan.Target{Name: name, Units: s.workers(), SharedBytes: 1 << 20, MaxGroupSize: 1024, MaxParams: 1 << 16,
			Lanes: s.isa.Lanes(), Registers: s.isa.Registers()},
	}}, nil
}

// Open implements driver.Driver.
func (Driver) Open(index int, exact bool) (driver.Device, error) {
	s, err := readSettings()
	if err != nil {
		return nil, err
	}
	if s.isa == 0 {
		return host.Driver{}.Open(index, exact)
	}
	return &device{settings: s, kernels: map[*kernel]struct{}{}}, nil
}

type device struct {
	host.Device
	settings

	mu      sync.Mutex
	kernels map[*kernel]struct{}
}

// A kernel is a program whose code is in executable memory.
type kernel struct {
	amd64.Program
	device *device
	bypass bool
}

func (d *device) Load(v *plan.Variant) (driver.Code, error) {
	p := amd64.Emit(v.Func, simd.Packing{GroupSize: v.GroupSize, Lanes: v.Lanes, Edges: v.Edges, Bypass: v.Bypass},
		amd64.Processor{ISA: d.isa, Popcount: features.X86.HasAVX512VPOPCNTDQ})
	code, err := mapCode(p.Code)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", driver.ErrOutOfMemory, err)
	}
	p.Code = code
	d.mu.Lock()
	defer d.mu.Unlock()
	k := &kernel{*p, d, v.Bypass}
	d.kernels[k] = struct{}{}
	return k, nil
}

func (d *device) Unload(c driver.Code) error {
	k := c.(*kernel)
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.kernels, k)
	return unmapCode(k.Code)
}

func (d *device) NewStream(bool) (driver.Stream, error) { return new(stream), nil }

func (d *device) Close() (err error) {
	for k := range d.kernels {
		err = errors.Join(err, d.Unload(k))
	}
	return err
}
