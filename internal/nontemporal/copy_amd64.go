package nontemporal

// copyLines copies one or more whole cache lines of dst.
//
//go:noescape
func copyLines(dst, src []byte)
