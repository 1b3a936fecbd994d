package nontemporal

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestCopy(t *testing.T) {
	src := make([]byte, 4*lineBytes)
	rand.NewChaCha8([32]byte{}).Read(src)
	for off := range lineBytes + 1 {
		for n := range 3*lineBytes + 2 {
			got, want := make([]byte, 5*lineBytes), make([]byte, 5*lineBytes)
			Copy(got[off:off+n], src[3:3+n])
			if copy(want[off:], src[3:3+n]); !bytes.Equal(got, want) {
				t.Fatalf("wrong for %d bytes at %d", n, off)
			}
		}
	}
}
