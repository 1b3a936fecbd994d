// Package native launches whole kernels that are written in PTX, OpenCL C or WGSL.
// They take Shoal's buffers and plain slices, and give ordinary calls, which keep
// their order among all other work and can be recorded in pipelines.
//
// Shoal's promise does not cover what such a kernel does. Nothing checks its indexes,
// it cannot be cancelled once it runs, and a mistake in it can lose the device.
package native

import (
	"fmt"
	"strings"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/internal/core"
	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/ir"
)

var (
	// ErrBuild is the error for source that does not compile. Its text holds the driver's log.
	ErrBuild = driver.ErrBuild
	// ErrArgument is the error for arguments that do not fit a kernel's parameters.
	ErrArgument = core.ErrArgument
)

// A Source is a kernel in any of the three languages. Each device uses its own.
type Source struct {
	PTX    string // a module, for cuda
	OpenCL string // a program, for opencl
	WGSL   string // a module, for webgpu; its parameters are the bindings of group 0

	// Entry names the kernel. It may be empty if the text has only one.
	Entry string
	// Group is the threads in each block, work-group or workgroup, as in shoal.Grid(256).
	// A launch's grid counts threads, and is rounded up to whole groups.
	Group shoal.Dim
	// SharedBytes is the size of PTX's extern shared array, and of each of OpenCL's
	// __local parameters, for which a call gives no argument.
	SharedBytes int
}

// A Kernel is native code on one device. It is safe for concurrent use.
type Kernel struct{ core *core.Foreign }

// Load compiles the source that is in dev's language. The error is [ErrBuild], or
// [shoal.ErrUnsupported] if there is none.
func Load(dev *shoal.Device, src Source) (*Kernel, error) {
	d := core.DeviceOf(dev)
	text := map[string]string{ir.PTX: src.PTX, ir.OpenCL: src.OpenCL, ir.WGSL: src.WGSL}[d.Target.Language.Name]
	if field := map[string]string{ir.PTX: "PTX", ir.OpenCL: "OpenCL", ir.WGSL: "WGSL"}[d.Target.Language.Name]; field != "" && text == "" {
		return nil, fmt.Errorf("shoal: %w: %s needs the Source's %s", shoal.ErrUnsupported, d.ID, field)
	}
	k, err := d.LoadForeign(driver.Foreign{Source: strings.TrimPrefix(text, "\uFEFF"), Entry: src.Entry,
		Group: [3]int{src.Group.X, src.Group.Y, src.Group.Z}, SharedBytes: src.SharedBytes})
	if err != nil {
		return nil, err
	}
	return &Kernel{k}, nil
}

// Call binds the kernel to an argument for each of its parameters. The error is
// [ErrArgument] or [shoal.ErrClosed].
//
// A pointer or a storage binding takes a [shoal.Buffer], a slice or a pointer, which
// counts as read and written unless the source, [ReadOnly] or [WriteOnly] says
// otherwise. A number is converted to its parameter's type, if it fits. Any other
// value without pointers is passed as Go lays it out.
func (k *Kernel) Call(args ...any) (shoal.Call, error) {
	all := make([]core.ForeignArg, len(args))
	for i, arg := range args {
		var wrapped bool
		if all[i], wrapped = arg.(core.ForeignArg); !wrapped {
			all[i].Value = arg
		}
	}
	call, err := k.core.Call(all)
	return shoal.Call(call), err
}

// ReadOnly marks an argument as one that the kernel does not write. A plain slice is
// then not brought back, and other readers of a buffer need not wait.
func ReadOnly(memory any) any { return core.ForeignArg{Value: memory, Access: core.ReadOnly} }

// WriteOnly marks an argument as one that the kernel does not read, so that it may be
// a buffer with [shoal.WriteOnly] access.
func WriteOnly(memory any) any { return core.ForeignArg{Value: memory, Access: core.WriteOnly} }

// Close releases the kernel once the launches already issued are done. Later ones give
// [shoal.ErrClosed], but a pipeline that has recorded it keeps it. It is harmless
// twice. A forgotten kernel is released when it and its calls have been collected.
func (k *Kernel) Close() error {
	k.core.Close()
	return nil
}
