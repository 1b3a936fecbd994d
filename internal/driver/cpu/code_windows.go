package cpu

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/windows"
)

// mapCode returns an executable copy of code, which was never writable at the same time.
func mapCode(code []byte) ([]byte, error) {
	size := uintptr(len(code))
	address, err := windows.VirtualAlloc(0, size, windows.MEM_COMMIT|windows.MEM_RESERVE, windows.PAGE_READWRITE)
	if err != nil {
		return nil, fmt.Errorf("no memory for code: %w", err)
	}
	pages := unsafe.Slice(*(**byte)(unsafe.Pointer(&address)), size)
	copy(pages, code)
	if err := windows.VirtualProtect(address, size, windows.PAGE_EXECUTE_READ, new(uint32)); err != nil {
		return nil, errors.Join(fmt.Errorf("no executable memory: %w", err), unmapCode(pages))
	}
	return pages, nil
}

func unmapCode(pages []byte) error {
	return windows.VirtualFree(uintptr(unsafe.Pointer(&pages[0])), 0, windows.MEM_RELEASE)
}
