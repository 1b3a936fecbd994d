package shoal

import (
	"reflect"

	"github.com/shoal/shoal/internal/core"
)

// Kernels that are made at run time take buffers as plain interface values.
func init() {
	type anyBuffer interface {
		untyped() (*core.Buffer, reflect.Type)
	}
	core.BufferOf = func(v any) (*core.Buffer, reflect.Type) {
		if b, ok := v.(anyBuffer); ok {
			return b.untyped()
		}
		return nil, nil
	}
}

func (b *Buffer[T]) untyped() (*core.Buffer, reflect.Type) { return b.core(), reflect.TypeFor[T]() }
