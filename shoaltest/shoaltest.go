// Package shoaltest tests kernels on every device of the machine.
//
// [Check] holds a kernel to plain Go. It runs the kernel's own Go function, then
// every variant that the compiler could choose on each device, and reports the first
// cell that differs. That finds threads that race, a missing barrier, and code that
// one device refuses.
//
// Every device means each GPU, cpu and go. OpenCL and WebGPU on the processor are
// left out, since they compile slowly. If SHOAL_DEVICE is set, it names the only one.
package shoaltest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/internal/core"
	"github.com/shoal/shoal/internal/driver/host"
	"github.com/shoal/shoal/internal/plan"
)

// An Option changes a comparison.
type Option func(*settings)

type settings struct {
	devices   []string
	tolerance tolerance
}

// Within lets a float differ from Go's by absolute + relative×|Go's|, for kernels
// that add floats atomically or call functions with an error bound. Devices then
// also run as they do without [shoal.Exact].
func Within(relative, absolute float64) Option {
	return func(s *settings) { s.tolerance = tolerance{relative: relative, absolute: absolute} }
}

// On compares only the devices that have these names, as for [shoal.Use].
func On(names ...string) Option { return func(s *settings) { s.devices = names } }

func everyDevice() (names []string) {
	if name := os.Getenv("SHOAL_DEVICE"); name != "" {
		return []string{name}
	}
	for _, info := range shoal.Devices() {
		if info.GPU || info.HostMemory {
			names = append(names, info.ID)
		}
	}
	return names
}

// OnEveryDevice runs test as a subtest for each device, which it opens with opts
// and closes. The subtest fails if it leaves a buffer open or an error unchecked.
func OnEveryDevice(t *testing.T, test func(*testing.T, *shoal.Device), opts ...shoal.Option) {
	t.Helper()
	for _, name := range everyDevice() {
		t.Run(name, func(t *testing.T) {
			dev, err := shoal.Open(slices.Concat([]shoal.Option{shoal.CacheDir("")}, opts, []shoal.Option{shoal.Use(name)})...)
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() {
				if err := finish(dev); err != nil && !t.Failed() {
					t.Error(err)
				}
			})
			test(t, dev)
		})
	}
}

func finish(dev *shoal.Device) error {
	err := dev.Wait(context.Background())
	if errors.Is(err, shoal.ErrClosed) {
		return nil
	} else if err != nil {
		err = fmt.Errorf("nothing waited for this error: %w", err)
	} else if stats := dev.Stats(); stats.LiveBuffers > 0 && stats.Pending == 0 {
		err = fmt.Errorf("buffers left open: %d, of %d bytes", stats.LiveBuffers, stats.LiveBytes)
	}
	return errors.Join(err, dev.Close())
}

// Check fails t if [Compare] returns an error.
func Check(t testing.TB, grid shoal.Dim, c shoal.Call, opts ...Option) {
	t.Helper()
	if err := Compare(t.Context(), grid, c, opts...); err != nil {
		t.Error(err)
	}
}

// Compare launches c as plain Go and on every device, from the same contents each
// time, and returns each device's first difference or error. c takes plain slices,
// which are left holding plain Go's results. For a kernel of package dynamic, the
// go device's interpreter stands in for plain Go.
//
// Devices are opened with [shoal.Exact], and floats must agree bit for bit unless
// [Within] is given. Where gc itself fuses multiplies with adds, as on arm64, they
// may differ by about 100 roundings of the output's largest number.
func Compare(ctx context.Context, grid shoal.Dim, c shoal.Call, opts ...Option) error {
	t := &trial{ctx: ctx, grid: grid, call: c, settings: settings{devices: everyDevice()}}
	for _, opt := range opts {
		opt(&t.settings)
	}
	if err := t.runPlainGo(); err != nil {
		return fmt.Errorf("as plain Go: %w", err)
	}
	defer t.restore(t.want)
	var errs []error
	for _, name := range t.devices {
		err := t.runOn(name, true)
		if err == nil && t.tolerance.relative+t.tolerance.absolute > 0 {
			err = t.runOn(name, false)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// A trial is a launch that is being compared.
type trial struct {
	settings
	ctx  context.Context
	grid shoal.Dim
	call shoal.Call

	outputs      []core.Output
	before, want [][]byte // by output
}

func (t *trial) snapshot() (contents [][]byte) {
	for _, out := range t.outputs {
		contents = append(contents, slices.Clone(out.Bytes))
	}
	return contents
}

func (t *trial) restore(contents [][]byte) {
	for i, out := range t.outputs {
		copy(out.Bytes, contents[i])
	}
}

func (t *trial) runPlainGo() (err error) {
	if t.outputs, err = core.Outputs([3]int{t.grid.X, t.grid.Y, t.grid.Z}, core.Call(t.call)); err != nil {
		return err
	}
	dev, err := shoal.Open(shoal.Use("go"))
	if err != nil {
		return err
	}
	defer dev.Close()
	t.before = t.snapshot()
	err = dev.Run(t.ctx, t.grid, t.call)
	t.want, t.tolerance.roundings = t.snapshot(), host.Fuses()
	return err
}

// runOn runs each variant on a device.
func (t *trial) runOn(name string, exact bool) error {
	index, variants, variant := 0, 1, ""
	options := []shoal.Option{shoal.Use(name), func(c *core.Config) {
		c.Tuning.CacheDir = ""
		c.Tuning.Force = func(n int) int {
			variants = n
			return index
		}
		c.Tuning.Selected = func(v *plan.Variant, _ bool) { variant = " (" + v.String() + ")" }
	}}
	var dev *shoal.Device
	var err error
	if exact {
		dev, err = shoal.Open(append(options, shoal.Exact())...)
	}
	if !exact || errors.Is(err, shoal.ErrUnsupported) { // it runs gc's code, which fuses
		dev, err = shoal.Open(options...)
	}
	if err != nil {
		return err
	}
	defer dev.Close()
	if !exact {
		name += " without Exact"
	}
	for ; index < variants; index++ {
		t.restore(t.before)
		err := dev.Run(t.ctx, t.grid, t.call)
		for i := 0; err == nil && i < len(t.outputs); i++ {
			err = t.tolerance.compare(t.outputs[i], t.want[i])
		}
		if err != nil {
			return fmt.Errorf("on %s%s: %w", name, variant, err)
		}
	}
	return nil
}
