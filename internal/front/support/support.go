// Package support holds the parts of the language that are easier to write in
// Go than in IR. The front end compiles them from this text into each module
// that needs them, so the file must import nothing.
package support

// Compare returns a negative number if a < b, zero if a == b, and else a
// positive one.
func Compare(a, b string) int {
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			return int(a[i]) - int(b[i])
		}
	}
	return len(a) - len(b)
}

// DecodeRune returns the rune at s[i] and the index after it, as range does.
func DecodeRune(s string, i int) (r rune, next int) {
	const bad = '\uFFFD'
	r = rune(s[i])
	size, least := 0, rune(0)
	switch {
	case r < 0x80:
		return r, i + 1
	case r&0xE0 == 0xC0:
		r, size, least = r&0x1F, 2, 0x80
	case r&0xF0 == 0xE0:
		r, size, least = r&0x0F, 3, 0x800
	case r&0xF8 == 0xF0:
		r, size, least = r&0x07, 4, 0x10000
	default:
		return bad, i + 1
	}
	for k := 1; k < size; k++ {
		if i+k >= len(s) || s[i+k]&0xC0 != 0x80 {
			return bad, i + 1
		}
		r = r<<6 | rune(s[i+k]&0x3F)
	}
	if r < least || r > 0x10FFFF || 0xD800 <= r && r <= 0xDFFF {
		return bad, i + 1
	}
	return r, i + size
}

// Clear is the built-in clear.
func Clear[T any](s []T) {
	var zero T
	for i := range s {
		s[i] = zero
	}
}
