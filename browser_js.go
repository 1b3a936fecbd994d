package shoal

import (
	"syscall/js"

	"github.com/shoal/shoal/internal/core"
)

// WriteJS is [Buffer.Write] of n elements from JavaScript's memory: src is an
// ArrayBuffer, a typed array, a DataView or a WebAssembly.Memory, and the first
// element is at its byte number from. On WebGPU they do not pass through Go's memory.
func (b *Buffer[T]) WriteJS(off int, src js.Value, from, n int) error {
	s := core.Span{Off: int64(off), Len: int64(n), ElemSize: sizeOf[T](), Of: int64(b.Len())}
	return b.core().WriteJS(s, src, int64(from))
}
