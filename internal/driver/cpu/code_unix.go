//go:build linux || darwin || freebsd

package cpu

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

// mapCode returns an executable copy of code, which was never writable at the same time.
func mapCode(code []byte) ([]byte, error) {
	pages, err := unix.Mmap(-1, 0, len(code), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, fmt.Errorf("no memory for code: %w", err)
	}
	copy(pages, code)
	if err := unix.Mprotect(pages, unix.PROT_READ|unix.PROT_EXEC); err != nil {
		return nil, errors.Join(fmt.Errorf("no executable memory: %w", err), unmapCode(pages))
	}
	return pages, nil
}

func unmapCode(pages []byte) error { return unix.Munmap(pages) }
