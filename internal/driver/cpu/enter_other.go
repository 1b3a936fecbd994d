//go:build !amd64

package cpu

func enter(*byte, uintptr) uintptr { panic("cpu: no machine code is made for this processor") }

func fence() {}
