package core

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/trace"
	"slices"
	"strconv"
	"strings"

	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/driver/cpu"
	"github.com/shoal/shoal/internal/driver/cuda"
	"github.com/shoal/shoal/internal/driver/host"
	"github.com/shoal/shoal/internal/driver/opencl"
	"github.com/shoal/shoal/internal/driver/webgpu"
	"github.com/shoal/shoal/internal/tune"
)

// Config says which device to open, and how.
type Config struct {
	Name        string // "" for the fastest
	Exact       bool
	Timing      bool
	MemoryLimit int64 // 0 for none
	Tuning      tune.Options
	NewFault    func(Fault) error
	Logger      *slog.Logger // or nil

	Backends []driver.Backend // for tests, in place of the usual ones
}

// WithTuning lets a test control the tuner. Its result converts to a shoal.Option.
func WithTuning(options tune.Options) func(*Config) {
	return func(c *Config) { c.Tuning = options }
}

// backends lists the back ends, fastest first.
func backends() []driver.Backend {
	return append([]driver.Backend{
		{Name: "cuda", Driver: cuda.Driver{}},
		{Name: "opencl", Driver: opencl.Driver{}, NoGPU: opencl.NoGPU},
		{Name: "webgpu", Driver: webgpu.Driver{}},
		{Name: "cpu", Driver: cpu.Driver{}},
		{Name: "go", Driver: host.Driver{}},
	}, driver.Registered()...)
}

// Info describes a device, and where it is found.
type Info struct {
	driver.Info
	Backend string
	ID      string // the name that selects it

	driver driver.Driver
	index  int
}

func devicesOf(b driver.Backend) ([]Info, error) {
	found, err := b.Driver.Devices()
	var infos []Info
	for i, info := range found {
		id := b.Name
		if info.GPU || info.Software {
			id += ":" + strconv.Itoa(i)
		}
		infos = append(infos, Info{Info: info, Backend: b.Name, ID: id, driver: b.Driver, index: i})
	}
	return infos, err
}

// Survey lists the devices, fastest first, and says why other back ends have none.
func Survey() (devices []Info, absent map[string]error) {
	absent = map[string]error{}
	for _, b := range backends() {
		infos, err := devicesOf(b)
		if devices = append(devices, infos...); err != nil {
			absent[b.Name] = err
		}
	}
	software := slices.DeleteFunc(slices.Clone(devices), func(i Info) bool { return !i.Software })
	return append(slices.DeleteFunc(devices, func(i Info) bool { return i.Software }), software...), absent
}

// Open opens the first device that answers to c.Name and works. It loads no
// driver beyond that device's.
func Open(c Config) (*Device, error) {
	if c.MemoryLimit < 0 {
		return nil, failf(driver.ErrRange, "memory limit %d", c.MemoryLimit)
	}
	defer trace.StartRegion(context.Background(), "shoal.open").End()
	if c.Backends == nil {
		c.Backends = backends()
	}
	name, number, numbered := strings.Cut(c.Name, ":")
	anyBackend := c.Name == "" || c.Name == "gpu"
	var names []string
	var absences, failures, notGPUs []error
	for _, b := range c.Backends {
		if names = append(names, b.Name); !anyBackend && b.Name != name {
			continue
		}
		if c.Name == "" && b.NoGPU != nil && b.NoGPU() {
			notGPUs = append(notGPUs, fmt.Errorf("%s: it has no GPU here", b.Name))
			continue
		}
		infos, err := devicesOf(b)
		if err != nil {
			absences = append(absences, fmt.Errorf("%s: %w", b.Name, err))
		} else if numbered {
			absences = append(absences, fmt.Errorf("%s has devices 0 to %d", b.Name, len(infos)-1))
		}
		for _, info := range infos {
			if anyBackend && info.Software {
				notGPUs = append(notGPUs, fmt.Errorf("%s: it runs on the processor, and is opened only by name", info.ID))
				continue
			}
			if c.Name == "gpu" && !info.GPU || numbered && number != strconv.Itoa(info.index) {
				continue
			}
			opened, err := info.driver.Open(info.index, c.Exact)
			if err == nil {
				if numbered {
					absences = nil
				}
				logChoice(c, info, slices.Concat(absences, failures, notGPUs))
				return newDevice(info, opened, c), nil
			}
			failures = append(failures, fmt.Errorf("shoal: %s: %w", info.ID, err))
		}
	}
	if len(failures) > 0 {
		return nil, errors.Join(failures...)
	}
	if !anyBackend && !slices.Contains(names, name) || len(absences) == 0 {
		return nil, failf(driver.ErrNoDevice, "%q: the back ends are %s", c.Name, strings.Join(names, ", "))
	}
	return nil, failf(driver.ErrNoDevice, "%q: %w", c.Name, errors.Join(slices.Concat(absences, notGPUs)...))
}
