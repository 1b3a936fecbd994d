package core

// Overlaps reports whether two handles, which may be nil, share a byte.
func Overlaps(a, b *Buffer) bool {
	return a.valid() && b.valid() && a.hold.block == b.hold.block && a.memory.Overlaps(b.memory)
}
