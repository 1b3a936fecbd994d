package shoal

import (
	"unsafe"

	"github.com/shoal/shoal/internal/core"
)

// Overlaps reports whether two slices or buffers share a byte. A launch may take
// the very same range twice, so a library whose kernels cannot asks this first.
func Overlaps[T, U any, A Mem[T], B Mem[U]](a A, b B) bool {
	x, xIsBuffer := any(a).(*Buffer[T])
	y, yIsBuffer := any(b).(*Buffer[U])
	if xIsBuffer || yIsBuffer {
		return core.Overlaps(x.core(), y.core())
	}
	s, t := *(*[]T)(unsafe.Pointer(&a)), *(*[]U)(unsafe.Pointer(&b))
	from, to := uintptr(unsafe.Pointer(unsafe.SliceData(s))), uintptr(unsafe.Pointer(unsafe.SliceData(t)))
	return max(from, to) < min(from+uintptr(len(s))*uintptr(sizeOf[T]()), to+uintptr(len(t))*uintptr(sizeOf[U]()))
}
