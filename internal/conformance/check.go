package conformance

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/shoal/shoal"
)

// A Report says what a check covered.
type Report struct {
	Faults   bool // some thread faults in plain Go
	Refused  bool // a device lacks the float64 that the kernel needs, and said so
	Launches int
}

// A trial is a case being checked.
type trial struct {
	*Case
	Report
	regions []*region
	// The answers with gc's code, with no product fused, and with all fused. The
	// last two are nil until a device supplies those that plain Go cannot.
	gc, exact, fused *outcome
}

func newTrial(c *Case) *trial {
	t := &trial{Case: c, regions: c.describe().regions, gc: c.plainGo(c.Go)}
	t.Faults = len(t.gc.faults) > 0
	t.exact, t.fused = t.gc, t.gc
	if c.Fused != nil {
		t.fused = c.plainGo(c.Fused)
	}
	if c.Fuses && c.Within == (Tolerance{}) && !t.Faults {
		if c.Fused == nil {
			t.fused = nil
		}
		if gcFuses(1+0x1p-30, -1-0x1p-29) {
			t.exact = nil
		}
	}
	return t
}

//go:noinline
func gcFuses(x, y float64) bool { return x*x+y != 0 }

// Check runs c in every variant on every device, and returns each device's
// first difference from plain Go.
func (r *Rig) Check(c *Case) (Report, error) {
	t := newTrial(c)
	var errs []error
	for _, d := range r.devices {
		if err := t.onDevice(d); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", d.name, err))
		}
	}
	return t.Report, errors.Join(errs...)
}

// CheckTuned runs c once on every device, in whichever variant the device
// chooses. c must not fuse.
func (r *Rig) CheckTuned(c *Case) error {
	t := newTrial(c)
	for _, d := range r.devices {
		if _, err := t.run(d, d.fused, tunersChoice, &t.gc); err != nil {
			return fmt.Errorf("%s: %w", d.name, err)
		}
	}
	return nil
}

var namesFloat64 = regexp.MustCompile(`\.go:\d+:\d+: .* float64`)

// nearly is the error allowed to a device whose floats are not IEEE's.
var nearly = Tolerance{Relative: 1e-4, Absolute: 1e-4}

// loose reports whether the last launch on dev computed with such floats.
func (d *device) loose(dev *shoal.Device) bool {
	return dev == d.fused && d.rounds && !dev.Info().IEEEFloats
}

func (t *trial) onDevice(d *device) error {
	if d.runsGo() {
		if t.Compiled {
			return nil
		}
		_, err := t.run(d, d.fused, tunersChoice, &t.gc)
		return err
	}
	info := d.fused.Info()
	err := t.inEveryVariant(d, d.fused, &t.fused)
	switch {
	case !info.Float64 && errors.Is(err, shoal.ErrUnsupported) && namesFloat64.MatchString(err.Error()):
		t.Refused = true
		return nil
	case err != nil:
		return err
	case d.exact == nil:
		return nil
	case !t.Fuses && !d.loose(d.fused):
		return nil // Exact would compile to the same code
	}
	if err := t.inEveryVariant(d, d.exact, &t.exact); err != nil {
		return fmt.Errorf("with Exact: %w", err)
	}
	return nil
}

func (t *trial) inEveryVariant(d *device, dev *shoal.Device, want **outcome) error {
	var first *outcome
	for variant, variants := t.Only, t.Only+1; variant < variants; variant++ {
		got, err := t.run(d, dev, variant, want)
		variants = d.variants
		if first == nil {
			first = got
		} else if err == nil && len(got.faults) == 0 && !d.loose(dev) {
			// Even where an error is allowed, every variant makes the same one.
			err = compare(t.regions, got, first, Tolerance{})
		}
		if err != nil {
			return fmt.Errorf("variant %d of %d: %w", variant%variants, variants, err)
		} else if t.Only > 0 {
			break
		}
	}
	return nil
}

// run launches the case and compares its outcome with *want, which it sets if nil.
func (t *trial) run(d *device, dev *shoal.Device, variant int, want **outcome) (*outcome, error) {
	t.Launches++
	got, err := d.launch(dev, t.Case, variant)
	if err != nil {
		return nil, err
	}
	if d.loose(dev) {
		if t.Sharp || slices.ContainsFunc(t.regions, holdsExtremes) {
			return got, nil
		}
		return got, compare(t.regions, got, t.gc, Tolerance{nearly.Relative + t.Within.Relative, nearly.Absolute + t.Within.Absolute})
	}
	if *want == nil {
		*want = &outcome{memory: got.memory}
	}
	return got, compare(t.regions, got, *want, t.Within)
}
