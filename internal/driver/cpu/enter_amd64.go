package cpu

// enter runs code from where a frame left off, and returns the frame that it stops in.
func enter(code *byte, frame uintptr) uintptr

// fence orders the stores that went past the caches before those that follow.
func fence()
