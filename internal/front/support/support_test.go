package support

import (
	"cmp"
	"testing"
	"unicode/utf8"
)

// edges are the bytes at which UTF-8's rules change.
const edges = "\x00\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xdf\xe0\xed\xef\xf0\xf4\xf5\xff"

func extend(s string, n int, visit func(string)) {
	for i := 0; n > 0 && i < len(edges); i++ {
		visit(s + edges[i:i+1])
		extend(s+edges[i:i+1], n-1, visit)
	}
}

func TestDecodeRune(t *testing.T) {
	extend("", 4, func(s string) {
		want, size := utf8.DecodeRuneInString(s)
		if got, next := DecodeRune("x"+s, 1); got != want || next != 1+size {
			t.Fatalf("%q: got %U and %d, want %U and %d", s, got, next, want, 1+size)
		}
	})
}

func TestCompare(t *testing.T) {
	extend("", 2, func(a string) {
		extend("", 2, func(b string) {
			if got := Compare(a, b); cmp.Compare(got, 0) != cmp.Compare(a, b) {
				t.Fatalf("%q, %q: got %d", a, b, got)
			}
		})
	})
}
