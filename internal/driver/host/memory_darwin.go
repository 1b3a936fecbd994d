package host

import "golang.org/x/sys/unix"

// Memory returns the size of the machine's memory.
func Memory() int64 {
	size, err := unix.SysctlUint64("hw.memsize")
	if err != nil {
		return assumedMemory
	}
	return int64(size)
}
