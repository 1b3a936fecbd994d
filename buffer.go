package shoal

import "github.com/shoal/shoal/internal/core"

// A Buffer is a handle to elements in a device's memory.
type Buffer[T any] core.Buffer
