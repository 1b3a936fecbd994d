package saved

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/internal/core"
	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/savefile"
)

// ErrArgument is the error for arguments that do not fit a kernel's parameters.
var ErrArgument = core.ErrArgument

type param struct {
	savefile.Param
	typ         *ir.Type
	destination bool
	fitted      atomic.Value // the type of the last argument that fitted as it was
}

// Call binds the kernel to an argument for each of its [Kernel.Params], as a
// generated fCall function does. The error is [ErrArgument] or [shoal.ErrClosed].
//
// A slice parameter takes a plain slice or a [shoal.Buffer]. Types are compared by
// their structure, so a struct of the program's own serves for one of the source's.
// A number may have any numeric type: it is rounded for a float parameter, and must
// keep its value for an integer one.
func (k *Kernel) Call(args ...any) (shoal.Call, error) {
	if len(args) != len(k.params) {
		return shoal.Call{}, fmt.Errorf("shoal: %w: %s takes %d (%s), and was given %d", ErrArgument, k.Name(), len(k.params), k.signature(), len(args))
	}
	checked := make([]core.Arg, len(args))
	for i, arg := range args {
		p := &k.params[i]
		var err error
		if checked[i], err = p.take(arg); err != nil {
			return shoal.Call{}, fmt.Errorf("shoal: %w: %s takes %s %s: %w", ErrArgument, k.Name(), p.Name, p.Type, err)
		}
	}
	call, err := k.core.Call(checked)
	return shoal.Call(call), err
}

func (k *Kernel) signature() string {
	var parts []string
	for _, p := range k.Params() {
		parts = append(parts, p.Name+" "+p.Type)
	}
	return strings.Join(parts, ", ")
}

func (p *param) take(arg any) (core.Arg, error) {
	if arg == nil {
		if p.typ.Kind != ir.KindSlice && p.typ.Kind != ir.KindPointer {
			return core.Arg{}, errors.New("it cannot be nil")
		}
		return core.Arg{}, nil
	}
	v := reflect.ValueOf(arg)
	taken, t, want := core.Arg{Value: v}, v.Type(), p.typ
	if b, elem := core.BufferOf(arg); elem != nil && want.Kind == ir.KindSlice {
		taken, t, want = core.Arg{IsBuffer: true, Buffer: b}, elem, want.Elem
	}
	if p.fitted.Load() == v.Type() {
		return taken, nil
	}
	if given, _ := core.TypeOf(t); given == want { // a type that kernels cannot have fits nothing
		err := checkFields(t, new(p.Fields))
		if err == nil {
			p.fitted.Store(v.Type())
		}
		return taken, err
	}
	if converted, ok := core.ConvertNumber(v, p.typ); ok {
		return core.Arg{Value: converted}, nil
	} else if converted.IsValid() {
		return taken, fmt.Errorf("it cannot hold %v", arg)
	}
	return taken, fmt.Errorf("it was given %v", v.Type())
}

// checkFields refuses a struct that has a field of the kernel's at another place,
// which their layouts need not show. It takes the names that it uses off the list.
func checkFields(t reflect.Type, names *[]string) error {
	switch t.Kind() {
	case reflect.Array, reflect.Slice, reflect.Pointer:
		return checkFields(t.Elem(), names)
	case reflect.Struct:
		own := (*names)[:min(t.NumField(), len(*names))]
		*names = (*names)[len(own):]
		for i := range own {
			field := t.Field(i)
			same := func(name string) bool { return name != "_" && strings.EqualFold(name, field.Name) }
			if at := slices.IndexFunc(own, same); at >= 0 && !same(own[i]) {
				return fmt.Errorf("%v has %s as field %d, and the kernel has it as field %d", t, field.Name, i+1, at+1)
			}
			if err := checkFields(field.Type, names); err != nil {
				return err
			}
		}
	}
	return nil
}
