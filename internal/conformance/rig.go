package conformance

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/internal/core"
	_ "github.com/shoal/shoal/internal/driver/interp" // the interpreter, as a device
	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/opt"
	"github.com/shoal/shoal/internal/plan"
	"github.com/shoal/shoal/internal/tune"
)

// A Rig has each device open, for one goroutine at a time.
type Rig struct {
	devices []*device
}

// A device is one of DeviceNames, open once for each way of treating products.
type device struct {
	name         string
	fused, exact *shoal.Device // exact is nil if the device runs gc's code, or cannot be exact
	variant      int           // what the next launch must use, or tunersChoice
	variants     int           // how many the last launch had to choose from
	ran          []string      // the names of the variants that the interpreter has run since Borrow
	lost         bool
	rounds       bool                  // the last launch computed with floats
	rejected     atomic.Pointer[error] // what the assembler said of a variant
}

const (
	interpreter  = "interp"
	tunersChoice = -1
)

var patience = flag.Duration("patience", 2*time.Minute, "how long a launch may take, with its compiling, before it counts as hung")

// DeviceNames lists this machine's devices and the interpreter, or only the one
// that SHOAL_DEVICE names.
var DeviceNames = sync.OnceValue(func() []string {
	if name := os.Getenv("SHOAL_DEVICE"); name != "" {
		return []string{name}
	}
	names := []string{"go", "cpu", interpreter}
	for _, info := range shoal.Devices() {
		if info.GPU {
			names = append(names, info.ID)
		}
	}
	return names
})

// Whatever links this package is a test of the compiler, and makes much garbage.
func init() {
	opt.Verifying = true
	debug.SetGCPercent(400)
}

var idle struct {
	sync.Mutex
	rigs []*Rig
}

// Borrow returns a rig that no one else is using.
func Borrow() (*Rig, error) {
	idle.Lock()
	if n := len(idle.rigs); n > 0 {
		r := idle.rigs[n-1]
		idle.rigs = idle.rigs[:n-1]
		idle.Unlock()
		return r, nil
	}
	idle.Unlock()

	r := new(Rig)
	for _, name := range DeviceNames() {
		d := &device{name: name, variant: tunersChoice}
		r.devices = append(r.devices, d)
		if err := d.open(); err != nil {
			return nil, errors.Join(err, r.close())
		}
	}
	return r, nil
}

// Return keeps r, and what it has compiled, for the next Borrow, unless one of
// its devices is lost: that must not fail other checks too.
func (r *Rig) Return() {
	for _, d := range r.devices {
		if d.lost {
			r.close()
			return
		}
		d.ran = nil
	}
	idle.Lock()
	defer idle.Unlock()
	idle.rigs = append(idle.rigs, r)
}

// Finish closes the rigs that have been returned.
func Finish() (err error) {
	idle.Lock()
	defer idle.Unlock()
	for _, r := range idle.rigs {
		err = errors.Join(err, r.close())
	}
	idle.rigs = nil
	return err
}

func (r *Rig) close() (err error) {
	for _, d := range r.devices {
		for _, dev := range []*shoal.Device{d.fused, d.exact} {
			if dev != nil {
				err = errors.Join(err, dev.Close())
			}
		}
	}
	return err
}

func (d *device) open() (err error) {
	tuning := tune.Options{Force: func(candidates int) int {
		d.variants = candidates
		if d.variant == tunersChoice {
			return tunersChoice
		}
		return d.variant % candidates
	}}
	tuning.Selected = func(v *plan.Variant, _ bool) {
		if d.name == interpreter {
			d.ran = append(d.ran, v.String())
		}
		d.rounds = false
		for in := range v.Func.Body.All() {
			d.rounds = d.rounds || isFloatArithmetic(in)
		}
	}
	if d.name == interpreter {
		tuning.Loaded = func(v *plan.Variant) {
			if err := assemble(v); err != nil {
				d.rejected.Store(&err)
			}
		}
	}
	options := []shoal.Option{shoal.Use(d.name), core.WithTuning(tuning)}
	if d.fused, err = shoal.Open(options...); err != nil {
		return err
	}
	if d.runsGo() {
		return nil
	}
	d.exact, err = shoal.Open(append(options, shoal.Exact())...)
	if errors.Is(err, shoal.ErrUnsupported) && !d.fused.Info().IEEEFloats {
		return nil
	}
	return err
}

// runsGo reports whether the device calls the Go function itself.
func (d *device) runsGo() bool {
	info := d.fused.Info()
	return info.HostMemory && !info.StopsKernels
}

func isFloatArithmetic(in *ir.Instr) bool {
	return (in.Op.IsPure() || in.Op == ir.OpAtomic) && len(in.Args) > 0 && in.Op != ir.OpSelect && in.Op != ir.OpBitcast &&
		(in.Result().Type.IsFloat() || in.Args[0].Type.IsFloat())
}

// launch runs c once and reads back its arguments.
func (d *device) launch(dev *shoal.Device, c *Case, variant int) (*outcome, error) {
	d.variant, d.variants = variant, 1
	defer func() { d.variant = tunersChoice }()

	args := &Args{dev: dev, grid: c.Grid, skew: c.Skew}
	defer args.release()
	call := c.Call(args)
	if args.err != nil {
		return nil, args.err
	}
	ctx, cancel := context.WithTimeout(context.Background(), *patience)
	defer cancel()
	out := new(outcome)
	err := dev.Run(ctx, c.Grid, call)
	if f, ok := errors.AsType[*shoal.Fault](err); ok {
		out.faults = map[shoal.Dim]fault{f.Thread: {path.Base(f.File), f.Line, f.Msg}}
	} else if err != nil {
		d.lost = errors.Is(err, shoal.ErrDeviceLost)
		return nil, err
	}
	if rejected := d.rejected.Swap(nil); rejected != nil {
		return nil, *rejected
	}

	for i, r := range args.regions {
		data, err := r.download()
		if err != nil {
			return nil, err
		}
		end := r.before + len(r.initial)
		for _, margin := range [][]byte{data[:r.before], data[end:]} {
			if bytes.Count(margin, []byte{filler}) != len(margin) {
				return nil, fmt.Errorf("memory next to buffer %d was written", i)
			}
		}
		out.memory = append(out.memory, data[r.before:end])
	}
	return out, nil
}
