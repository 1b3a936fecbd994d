//go:build !amd64

package nontemporal

func copyLines(dst, src []byte) { copy(dst, src) }
