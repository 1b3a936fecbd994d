package ptx_test

import (
	"regexp"
	"testing"

	"github.com/shoal/shoal/internal/emit/ptx"
	"github.com/shoal/shoal/internal/ir/irtest"
)

// The forms that decide a kernel's speed, which no result would show.
func TestInstructionChoice(t *testing.T) {
	const (
		mems      = "mem &1 global 8 0 16 0 readonly\nmem &2 shared 0 64 16 0"
		count     = "%1:i32 = atomic #3 %900 %903 %902 %901\n"
		read      = "%2:i32 = load %900 %901 %902\n"
		check     = "check %902 %900 %901 %901 %901 %901 %901\n"
		loopStart = "%1:i32 = const #9\nfor ^0 #1 "
		loopEnd   = " %901 %1 (%2:i32) {\ncontinue ^0\n}"
	)
	for _, c := range []struct {
		why, body, pattern string
		want               int
	}{
		{"a true guard is free", read, `@`, 0},
		{"an address is computed once", read + "store #3 %900 %901 %902 %2", `mul\.wide`, 1},
		{"a 32-bit index is signed, whatever it was", "%1:u32 = param #8\n%2:i32 = conv %1\nstore #3 %900 %2 %902 %901", `mul\.wide\.s32`, 1},
		{"an offset is part of the access", "store #3 %900 %901 %902 %901", `\+12\]`, 1},
		{"an address is not reused out of its region", "block ^0 {\n" + read + "exit ^0\n}\nstore %900 %901 %902 %901", `mul\.wide`, 2},
		{"constant input is cached", "%1:ref = mem &1\n%2:f32 %3:f32 = load %1 %901 %902", `ld\.global\.nc\.v2`, 1},
		{"written memory is not", read, `\.nc`, 0},
		{"shared addresses are short", "%1:ref = mem &2\n%2:f32 = load %1 %901 %902", `ld\.shared\.f32 %r\d+, \[%r`, 1},
		{"a constant divisor multiplies", "%1:i32 = const #7\n%2:i32 = rem %901 %1", `\t(div|rem)`, 0},
		{"a loop tests at both ends", loopStart + loopEnd, `bra`, 2},
		{"a non-empty loop at one", loopStart + "!1" + loopEnd, `bra`, 1},
		{"a for that polls counts no turns", loopStart + " %901 %1 (%2:i32) {\npoll #1\ncontinue ^0\n}", `budget,`, 1},
		{"a loop polls in its own branch", "loop ^0 {\npoll #1\ncontinue ^0\n}", `setp\.gt\.and`, 1},
		{"checks that share a branch share a call", "%1:bool = param #8\nif ^0 %1 {\nexit ^0\n} {\n" + check + check + "unreachable\n}", `call`, 1},
		{"a shuffled byte stays a byte", "%1:u8 = conv %901\n%2:i64 = param #8\n%3:u8 = shuffle %1 %2", `shfl.*\n\tand.*255`, 1},
		{"no loop holds a volatile load", "loop ^0 {\npoll #1\ncontinue ^0\n}", `(?s)\.entry.*volatile`, 0},
		{"each failure exits by itself", check + check, `call fault.*\n\texit`, 2},
		{"an unused atomic returns nothing", count, `\tred\.`, 1},
	} {
		text := ptx.Emit(irtest.NewProgram(t, "", 1, mems, c.body).Func, 64, 90)
		if got := len(regexp.MustCompile(c.pattern).FindAllString(text, -1)); got != c.want {
			t.Errorf("%s: %d matches of %q, want %d, in\n%s", c.why, got, c.pattern, c.want, text)
		}
	}
}
