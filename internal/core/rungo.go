package core

import (
	"reflect"
	"unsafe"

	"github.com/shoal/shoal/internal/driver/host"
	"github.com/shoal/shoal/internal/opt"
)

// runsGo reports whether p runs as its own Go function. A kernel that was made at
// run time has none.
func (d *Device) runsGo(p *program) bool { return d.RunsGo && p.body != nil }

// runGo runs a launch as the kernel's own Go function.
func (d *Device) runGo(o *op) error {
	l, p := &o.launch, o.launch.program
	defer d.freeTemps(l)

	// A Call never changes, so buffers become slices in a copy of its arguments.
	body, _ := p.copies.Get().(host.Body)
	if body == nil {
		body = reflect.New(p.body.Elem()).Interface().(host.Body)
	}
	args := reflect.ValueOf(body)
	args.Elem().Set(reflect.ValueOf(l.frame.body).Elem())
	defer p.copies.Put(body)
	defer args.Elem().SetZero()

	for i := range l.mems {
		a, m := &l.mems[i], &p.mems[i]
		if a.apart {
			if err := d.allocTemp(a); err != nil {
				return err
			}
			copyOnHost(a.at, a.home) // Go need not write a struct's padding
		}
		if m.Kind == opt.Destination || m.Kind == opt.Slice {
			n, data := int(l.args.Mems[i].Len), a.at.Host
			if data == nil && a.block != nil {
				data = unsafe.Pointer(&noElements)
			}
			*(*sliceHeader)(unsafe.Add(args.UnsafePointer(), m.offset)) = sliceHeader{data, n, n}
		}
	}

	grid := l.args.Grid
	fault, cancelled := host.Run(body, [3]int{int(grid[0]), int(grid[1]), int(grid[2])}, p.kernel.Group, o.ctx.Done())
	if fault != nil {
		return d.Config.NewFault(Fault{p.name(), fault.Thread, p.file(fault.Frame), fault.Frame.Line, fault.Msg})
	}
	if cancelled {
		return o.ctx.Err()
	}
	for i := range l.mems {
		if a := &l.mems[i]; a.apart {
			copyOnHost(a.home, a.at)
		}
	}
	return nil
}

// noElements is where a buffer of no bytes points.
var noElements [0]uint64

func (d *Device) allocTemp(a *argument) (err error) {
	a.temp, err = d.alloc(a.home.Size)
	a.at = a.temp.Memory.Slice(0, min(a.home.Size, a.temp.Size))
	return err
}

func (d *Device) freeTemps(l *launch) {
	for i := range l.mems {
		d.pool.put(l.mems[i].temp)
	}
}
