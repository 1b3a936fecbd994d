// Package saved loads and launches the kernels that package dynamic compiles. It
// does not link the compiler, so a program that only runs saved kernels stays small.
//
// Load checks all of a file. Whoever wrote it, its kernel touches no memory outside
// its arguments, unless [AllowNative] is given.
package saved

import (
	"errors"
	"fmt"
	"slices"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/internal/core"
	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/savefile"
)

// MaxSize is the most bytes that [Load] takes.
const MaxSize = savefile.MaxSize

// ErrDamaged is the error for data that is no saved kernel, or no longer one.
var ErrDamaged = savefile.ErrDamaged

// A Kernel is a compiled kernel, for any device. It is safe for concurrent use.
type Kernel struct {
	file   *savefile.Kernel
	params []param
	group  shoal.Dim
	core   *core.Dynamic
}

// An Option changes what Load accepts.
type Option func(*options)

type options struct{ native bool }

// AllowNative accepts functions with PTX, OpenCL C or WGSL bodies, which can do
// anything that the device can. Give it only for a file that you trust.
func AllowNative() Option { return func(o *options) { o.native = true } }

// Load returns the kernel in what [Kernel.Save] gave, in this release or an earlier
// one. The error is [ErrDamaged], [shoal.ErrRange] for more than [MaxSize] bytes, or
// [shoal.ErrUnsupported] for a kernel that needs a later release or [AllowNative].
func Load(data []byte, opts ...Option) (*Kernel, error) {
	var o options
	for _, opt := range opts {
		opt(&o)
	}
	file, err := savefile.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("shoal: %w", err)
	}
	module, err := ir.Parse(file.IR)
	if errors.Is(err, ir.ErrTooNew) {
		return nil, fmt.Errorf("shoal: %w: %w", shoal.ErrUnsupported, err)
	} else if err == nil {
		err = ir.VerifyUntrusted(module)
	}
	k := &Kernel{file: file}
	if err == nil {
		err = k.describe(module)
	}
	if err != nil {
		return nil, fmt.Errorf("shoal: %w: %w", ErrDamaged, err)
	}
	for _, f := range module.Funcs {
		if len(f.Natives) > 0 && !o.native {
			return nil, fmt.Errorf("shoal: %w: %s has a native body, which nothing checks: if you trust it, give AllowNative", shoal.ErrUnsupported, f.Name)
		}
	}
	var names []string
	var types []*ir.Type
	for i := range k.params {
		names, types = append(names, k.params[i].Name), append(types, k.params[i].typ)
	}
	if k.core, err = core.NewDynamic(file.Name, module, file.Entry, names, types); err != nil {
		return nil, err
	}
	return k, nil
}

// describe sets k's parameters and group from its entry.
func (k *Kernel) describe(module *ir.Module) error {
	i := slices.IndexFunc(module.Funcs, func(f *ir.Func) bool { return f.Name == k.file.Entry })
	if i < 0 {
		return fmt.Errorf("it has no function %q", k.file.Entry)
	}
	entry := module.Funcs[i]
	var types []*ir.Type
	for _, t := range entry.Results {
		types = append(types, ir.SliceOf(t))
	}
	if types = append(types, ir.TypesOf(entry.Body.Params)...); len(types) != len(k.file.Params) {
		return fmt.Errorf("it names %d parameters, and has %d", len(k.file.Params), len(types))
	}
	k.params = make([]param, len(types))
	for i, t := range types {
		k.params[i].Param, k.params[i].typ, k.params[i].destination = k.file.Params[i], t, i < len(entry.Results)
	}
	k.group = shoal.Dim{X: entry.Group[0], Y: entry.Group[1], Z: entry.Group[2]}
	return nil
}

// Save returns the kernel as JSON that every later release can [Load]. It holds
// compiled code, names and line numbers, and no Go source.
func (k *Kernel) Save() []byte { return k.file.Encode() }

// Name returns the kernel's name, with its type arguments if it has any.
func (k *Kernel) Name() string { return k.file.Name }

// Group returns the size of a Lane kernel's groups, and zero for a Thread kernel.
func (k *Kernel) Group() shoal.Dim { return k.group }

// A Param describes an argument of [Kernel.Call].
type Param struct {
	Name        string
	Type        string // as Go spells it, with the source's own types written out
	Destination bool   // it takes a result of the kernel for each cell
}

// Params lists what [Kernel.Call] takes: a destination for each result, and then
// the kernel's own parameters, less the first and any *shoal.Shared.
func (k *Kernel) Params() []Param {
	params := make([]Param, len(k.params))
	for i := range k.params {
		p := &k.params[i]
		params[i] = Param{p.Name, p.Type, p.destination}
	}
	return params
}

// Close releases the kernel's code on every device, once the launches already
// issued are done. Later launches give [shoal.ErrClosed], but a pipeline that has
// recorded the kernel keeps it. It is harmless twice. A forgotten kernel is
// released when it and its calls have been collected.
func (k *Kernel) Close() error {
	k.core.Close()
	return nil
}
