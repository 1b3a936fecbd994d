package core

import (
	"reflect"
	"unsafe"

	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/opt"
)

// An Output is host memory that a launch may write, for package shoaltest.
type Output struct {
	Name        string
	Elem        reflect.Type
	Bytes       []byte
	Destination bool

	// Where its elements are in Bytes, x first. A variable has no axes.
	Offset int
	Axes   []Axis
}

// Outputs checks a launch that has no buffers, and lists what it may write.
func Outputs(grid [3]int, c Call) (outputs []Output, err error) {
	if c.frame != nil && len(c.frame.buffers) > 0 {
		return nil, failf(ErrWrongDevice, "a buffer is on one device: give %s plain slices", c.frame.decl.Name)
	}
	o, d := &op{}, &Device{Info: Info{Info: driver.Info{Unified: true, RunsGo: true}}}
	err = d.bind(o, grid, c)
	defer o.claimed.unclaim()
	if err != nil {
		return nil, err
	}
	l := &o.launch
	for i, m := range l.program.mems {
		if !m.Written || !l.touches(i) {
			continue
		}
		out := Output{Name: m.name, Elem: l.frame.typeAt(m.offset).Elem(), Bytes: l.mems[i].home.Bytes()}
		switch m.Kind {
		case opt.Destination:
			out.Destination, out.Axes = true, []Axis{{grid[0], 1}, {grid[1], grid[0]}, {grid[2], grid[0] * grid[1]}}
		case opt.Slice:
			out.Axes = []Axis{{int(l.args.Mems[i].Len), 1}}
		}
		for _, s := range l.frame.layout().slices {
			if s.offset == m.offset && s.rank > 0 {
				out.Offset, out.Axes = l.frame.viewAt(s).offset, l.frame.viewAt(s).axes(s.rank)
			}
		}
		outputs = append(outputs, out)
	}
	return outputs, nil
}

// typeAt returns the type of the plain slice or pointer at an offset in the arguments.
func (f *Frame) typeAt(offset uintptr) reflect.Type {
	if f.loose == nil {
		return fieldAt(reflect.TypeOf(f.body).Elem(), offset)
	}
	i := len(f.decl.params) - 1
	for f.decl.params[i].Offset > offset {
		i--
	}
	return fieldAt(f.loose.keep[i].Value.Type(), offset-f.decl.params[i].Offset)
}

// fieldAt returns the type of the slice or pointer at an offset in a t.
func fieldAt(t reflect.Type, offset uintptr) reflect.Type {
	switch t.Kind() {
	case reflect.Array:
		return fieldAt(t.Elem(), offset%t.Elem().Size())
	case reflect.Struct:
		for field := range t.Fields() {
			if offset-field.Offset < field.Type.Size() {
				return fieldAt(field.Type, offset-field.Offset)
			}
		}
	}
	return t
}

// Element returns the i'th element of data, which is laid out as o.Bytes is.
func (o Output) Element(data []byte, i int) reflect.Value {
	return reflect.NewAt(o.Elem, unsafe.Pointer(&data[i*int(o.Elem.Size())])).Elem()
}
