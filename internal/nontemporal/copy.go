// Package nontemporal copies memory without leaving it in the processor's caches.
// A device reads such memory about three times faster than lines that it must
// first pull out of a core.
package nontemporal

import "unsafe"

const lineBytes = 64

// Copy is copy for slices of one length that do not overlap.
func Copy(dst, src []byte) {
	head := copy(dst[:min(len(dst), int(-uintptr(unsafe.Pointer(unsafe.SliceData(dst)))%lineBytes))], src)
	tail := head + (len(dst)-head)/lineBytes*lineBytes
	if tail > head {
		copyLines(dst[head:tail], src[head:tail])
	}
	copy(dst[tail:], src[tail:])
}
