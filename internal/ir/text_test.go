package ir_test

import (
	"strings"
	"testing"

	"github.com/shoal/shoal/internal/ir"
)

// sourceText has every piece of the syntax of source IR, as Print writes it.
const sourceText = `shoal 1
global "squares" [2]u8 "0104"
func "abs" <1> (%0:$0) ($0) {
	%1:$0 = zero
	%2:bool = lt %0 %1
	%3:$0 = if ^0 %2 {
		%4:$0 = neg %0
		exit ^0 %4
	} {
		exit ^0 %0
	}
	return %3
}
func "gr\u00f6\u00dfe" group 8 4 1 (%0:[]{i8 *f32} %1:func(i64)(bool c64)) (i64) {
	%2:i64 = const #0
	%3:i64 = len %0
	%4:i64 = for ^0 #2 %2 %3 %2 (%5:i64 %6:i64) {
		%7:*{i8 *f32} = index %0 %5 @"a b/c.go":12:3
		%8:i64 = call "abs" <i64> %6 @13:1
		%9:bool %10:c64 = apply %1 %8 @"d.go":1:2
		continue ^0 %8
	}
	%11:*[2]u8 = global "squares"
	%12:string = const "\"\n\xff"
	%13:f64 = const #-4616189618054758400
	print "%v%%" %13
	return %4
}
`

const nativeText = `shoal 2
func "larger" (%0:f32 %1:f32) (f32) {
	%2:f32 = max %0 %1
	return %2
}
native "wgsl" "x y" "result" "// \u03c0\nreturn max(x, y);"
`

const kernelText = `shoal 1
mem &0 global 7 0 16 4 readonly huge
mem &1 const 0 2 2 0 "01ff"
func "k" () () {
	%0:ref = mem &0
	%1:ref = mem &1
	%2:i32 = threadid
	%3:bool = const #1
	loop ^0 !2 {
		%4:u8 %5:u8 = load #-2 %1 %2 %3
		exit ^0
	}
	return
}
`

func TestRoundTrip(t *testing.T) {
	for text, verify := range map[string]func(*ir.Module) error{
		sourceText: ir.Verify,
		nativeText: ir.Verify,
		kernelText: func(m *ir.Module) error { return ir.VerifyKernel(m.Funcs[0]) },
	} {
		for _, input := range []string{text, strings.ReplaceAll(text, "\n", " \r\n\n")} {
			m, err := ir.Parse(input)
			if err == nil {
				err = verify(m)
			}
			if err != nil {
				t.Fatal(err)
			}
			if got := ir.Print(m); got != text {
				t.Errorf("got\n%s\nwant\n%s", got, text)
			}
		}
	}
}

func inFunc(body string) string {
	return "shoal 1\nfunc \"f\" (%0:i32 %1:f32 %2:bool %3:*i8) () {\n" + body + "\n}\n"
}

var rejected = []struct{ text, want string }{
	{"", `line 1: expected "shoal"`},
	{"shoal 3", "upgrade Shoal"},
	{"shoal 1\n\nwhat", `line 3: unknown declaration "what"`},
	{"shoal 1\nglobal \"g\" u8 \"0g\"", "bad data"},
	{"shoal 1\nglobal \"g\" [-1]u8 \"\"", "-1 is negative"},
	{"shoal 1\nglobal \"g\" " + strings.Repeat("*", ir.MaxDepth+1), "nested more than"},
	{"shoal 1\nfunc \"f\" () () {\nreturn\n", "unknown op"},
	{inFunc("%4:i31 = zero"), `unknown type "i31"`},
	{inFunc("%0:i32 = zero"), "%0 is defined twice"},
	{inFunc("return %9"), "%9 is not defined"},
	{inFunc("exit ^0"), "^0 is not defined"},

	{"shoal 1\nglobal \"g\" u16 \"01\"", "1 bytes are no constant of type u16"},
	{"shoal 1\nglobal \"g\" *u8 \"0000000000000000\"", "no constant"},
	{inFunc("return\n}\nfunc \"f\" () () {\nreturn"), "defined twice"},
	{inFunc(""), "region is empty"},
	{inFunc("barrier"), "must end in a jump"},
	{inFunc("return\nreturn"), "must end in a jump"},
	{inFunc("%4:i32 = div %0 %0\nreturn"), "not an op of this dialect"},
	{inFunc("%4:i32 = add %0\nreturn"), "number of operands"},
	{inFunc("if ^0 %2 {\nexit ^0\n}\nreturn"), "number of regions"},
	{inFunc("%4:i32 = add %4 %0\nreturn"), "not visible"},
	{inFunc("block ^0 {\n%4:i32 = zero\nexit ^0\n}\n%5:i32 = neg %4\nreturn"), "not visible"},
	{inFunc("block ^0 {\nexit ^0\n}\nexit ^0"), "does not enclose"},
	{inFunc("exit"), "does not enclose"},
	{inFunc("%4:$0 = zero\nreturn"), "type is not allowed"},
	{inFunc("%4:ref = zero\nreturn"), "type is not allowed"},
	{inFunc("%4:i32 = add %0 %1\nreturn"), "do not fit"},
	{inFunc("%4:f32 = xor %1 %1\nreturn"), "do not fit"},
	{inFunc("%4:u8 = const #256\nreturn"), "do not fit"},
	{inFunc("%4:i8 = get %0\nreturn"), "do not fit"},
	{inFunc("%4:i8 = sync %3\nreturn"), "do not fit"},
	{inFunc("%4:*i8 = global \"none\"\nreturn"), "do not fit"},
	{inFunc("call \"f\" %0\nreturn"), "do not fit"},
	{inFunc("return %0"), "do not fit"},
	{inFunc("%4:[]{ref} = zero\nreturn"), "type is not allowed"},
	{inFunc("block ^0 {\nunreachable ^0\n}\nreturn"), "takes no target"},
	{inFunc("%4:[]i8 = zero\n%5:[]i8 = slice #4 %4 %0\nreturn"), "do not fit"},
	{"shoal 1\nglobal \"g\" u8 \"01\"\nglobal \"g\" u16 \"0101\"", "defined twice"},
	{"shoal 2\nnative \"ptx\" \"\" \"r\" \"\"", "follows no function"},
	{strings.Replace(nativeText, "x y", "x", 1), "does not fit its signature"},
	{strings.Replace(nativeText, "x y", "x y;", 1), "does not fit its signature"},
	{strings.Replace(nativeText, "wgsl", "metal", 1), "does not fit its signature"},
	{strings.ReplaceAll(nativeText, "f32", "f64"), "does not fit its signature"},
	{"shoal 1\nglobal \"g\" " + strings.Repeat("*", 900) + "{" + strings.Repeat("u8 ", 20000) + "}", "nest too deeply"},
	{inFunc("block ^0 {\ncontinue ^0\n}\nreturn"), "do not fit"},
	{inFunc("for ^0 #1 %0 %0 (%4:i32) {\nexit ^0\n}\nreturn"), "do not fit"},
	{inFunc("for ^0 %0 %0 (%4:i32) {\ncontinue ^0\n}\nreturn"), "do not fit"},
}

func TestRejections(t *testing.T) {
	for _, c := range rejected {
		m, err := ir.Parse(c.text)
		if err == nil {
			err = ir.Verify(m)
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.200s\ngives %v, want %q", c.text, err, c.want)
		}
	}
}

// FuzzParse checks that no text makes Parse or a verifier panic, and that what
// they accept prints as text that means the same.
func FuzzParse(f *testing.F) {
	f.Add(sourceText)
	f.Add(kernelText)
	f.Add(nativeText)
	for _, c := range rejected {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, err := ir.Parse(text)
		if err != nil {
			return
		}
		if ir.Verify(m) != nil && (len(m.Funcs) != 1 || ir.VerifyKernel(m.Funcs[0]) != nil) {
			return
		}
		printed := ir.Print(m)
		again, err := ir.Parse(printed)
		if err != nil {
			t.Fatalf("%v in\n%s", err, printed)
		}
		if second := ir.Print(again); second != printed {
			t.Fatalf("first printed as\n%s\nthen as\n%s", printed, second)
		}
	})
}
