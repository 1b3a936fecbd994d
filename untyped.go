package shoal

import (
	"reflect"

	"github.com/shoal/shoal/internal/core"
)

// Packages saved and native need what lies behind a Device, and behind a Buffer of any type.
func init() {
	type anyBuffer interface {
		untyped() (*core.Buffer, reflect.Type)
	}
	core.DeviceOf = func(dev any) *core.Device { return dev.(*Device).core }
	core.BufferOf = func(v any) (*core.Buffer, reflect.Type) {
		if b, ok := v.(anyBuffer); ok {
			return b.untyped()
		}
		return nil, nil
	}
}

func (b *Buffer[T]) untyped() (*core.Buffer, reflect.Type) { return b.core(), reflect.TypeFor[T]() }
