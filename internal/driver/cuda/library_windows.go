//go:build !shoal_nogpu && (amd64 || arm64)

package cuda

import (
	"fmt"

	"golang.org/x/sys/windows"
)

func openLibrary() (uintptr, error) {
	library, err := windows.LoadLibraryEx("nvcuda.dll", 0, windows.LOAD_LIBRARY_SEARCH_SYSTEM32)
	if err != nil {
		return 0, fmt.Errorf("nvcuda.dll: %w", err)
	}
	return uintptr(library), nil
}

func lookUp(library uintptr, name string) (uintptr, error) {
	return windows.GetProcAddress(windows.Handle(library), name)
}
