//go:build !shoal_nogpu && (amd64 || arm64)

package clib

import (
	"fmt"

	"golang.org/x/sys/windows"
)

func open(file string) (uintptr, error) {
	library, err := windows.LoadLibraryEx(file, 0, windows.LOAD_LIBRARY_SEARCH_SYSTEM32)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", file, err)
	}
	return uintptr(library), nil
}

func lookUp(library uintptr, name string) (uintptr, error) {
	return windows.GetProcAddress(windows.Handle(library), name)
}
