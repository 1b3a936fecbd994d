package host

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

var globalMemoryStatusEx = windows.NewLazySystemDLL("kernel32.dll").NewProc("GlobalMemoryStatusEx")

// Memory returns the size of the machine's memory.
func Memory() int64 {
	var status struct { // MEMORYSTATUSEX
		length, _ uint32
		totalPhys uint64
		_         [6]uint64
	}
	status.length = uint32(unsafe.Sizeof(status))
	if ok, _, _ := globalMemoryStatusEx.Call(uintptr(unsafe.Pointer(&status))); ok == 0 {
		return assumedMemory
	}
	return int64(status.totalPhys)
}
