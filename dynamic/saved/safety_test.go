package saved_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/dynamic/saved"
	"github.com/shoal/shoal/internal/conformance"
	"github.com/shoal/shoal/internal/savefile"
)

var edits = flag.Int("edits", 1000, "the `number` of edited kernels that TestEditedIR tries")

// fileOf returns a file whose entry "f" takes one []i64.
func fileOf(text string) []byte {
	return (&savefile.Kernel{Name: "f", Entry: "f", Params: []savefile.Param{{Name: "x", Type: "[]int64"}}, IR: text}).Encode()
}

func kernelOf(body string) string {
	return "shoal 1\nfunc \"f\" (%0:[]i64) () {\n" + body + "\nreturn\n}\n"
}

// runFenced runs a kernel on the middle of an array, and fails if it changes the
// rest. The interpreter also reports any read outside its argument.
func runFenced(t *testing.T, dev *shoal.Device, k *saved.Kernel, patience time.Duration) error {
	const fence, n = 64, 8
	whole := slices.Repeat([]int64{20}, 2*fence+n)
	copy(whole[fence:], []int64{12, 3, -1, 7, 1 << 40, 0, 8, 2})
	all := must(shoal.Upload(dev, whole))
	defer all.Close()
	call, err := k.Call(must(all.Slice(fence, fence+n)))
	if err != nil {
		return err
	}
	soon, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err = dev.Run(soon, shoal.Grid(4), call)
	after := must(all.Download())
	if !slices.Equal(after[:fence], whole[:fence]) || !slices.Equal(after[fence+n:], whole[fence+n:]) ||
		err != nil && (strings.Contains(err.Error(), "interpreting") || strings.Contains(err.Error(), "internal error")) {
		t.Fatalf("on %s it gives %v and %v:\n%s", dev.Info().ID, err, after, must(savefile.Decode(k.Save())).IR)
	}
	return err
}

// x[0] is 12, in a slice of 8.
const twelve = "%1:i64 = zero\n%2:*i64 = index %0 %1\n%3:i64 = get %2\n"

// Each of these would write past its slice if the file were taken at its word.
var unchecked = []struct{ name, text, says string }{
	{"a reachable unreachable", kernelOf(twelve + `%4:i64 = len %0
		%5:u64 = conv %3
		%6:u64 = conv %4
		%7:bool = lt %5 %6
		if ^0 %7 {
			exit ^0
		} {
			unreachable
		}
		%8:*i64 = index %0 %3
		set %8 %1`), "unreachable code was reached"},
	{"an element of a view", kernelOf(twelve + `%4:*i64 = call "github.com/shoal/shoal.viewElement" %0 %3
		set %4 %1`), "index out of range [12] with length 8"},
	{"a negative capacity", kernelOf(twelve + `%4:i64 = const #1
		%5:[]i64 = slice #5 %0 %4 %1
		%6:[]i64 = slice #3 %5 %3 %3`), "do not fit"},
	{"a counter that wraps", kernelOf(`%1:i8 = zero
		%2:i8 = const #127
		for ^0 #100 %1 %2 (%3:i8) {
			continue ^0
		}`), "could wrap"},
	{"a number as a pointer", kernelOf(twelve+`%4:*i64 = call "cast" <*i64> %3
		set %4 %1`) + "func \"cast\" <1> (%0:i64) ($0) {\n%1:$0 = conv %0\nreturn %1\n}\n", "generic"},
	{"a constant of two sizes", kernelOf("%1:*[2]u8 = global \"g\"") + "global \"g\" u8 \"00\"\nglobal \"g\" [2]u8 \"0000\"\n", "defined twice"},
	{"a size that saturates", kernelOf("%1:*{[4611686018427387904]u8 []i64 i64} = var"), "not allowed"},
	{"a plain load", kernelOf("%1:ref = mem"), "not an op of this dialect"},
	{"a group of no lanes", strings.Replace(kernelOf(""), `"f"`, `"f" group 4 0 1`, 1), "from 1 to 1024 lanes"},
}

func TestIRCannotSkipChecks(t *testing.T) {
	for _, name := range conformance.DeviceNames() {
		dev := open(t, name)
		for _, c := range unchecked {
			k, err := saved.Load(fileOf(c.text))
			if err == nil {
				err = runFenced(t, dev, k, time.Minute)
			}
			if err == nil || !strings.Contains(err.Error(), c.says) {
				t.Errorf("%s on %s: got %v, want %q", c.name, name, err, c.says)
			}
		}
	}
}

// everyOp has each op of source IR that touches memory or moves control.
var everyOp = kernelOf(`%1:i64 = zero
	%2:i64 = const #1
	%3:i64 = const #3
	%4:i64 = cell
	%5:i64 = len %0
	%6:*i64 = index %0 %4
	%7:i64 = get %6
	%8:*[3]i64 = var
	%9:*[3]i64 = global "g"
	%10:[]i64 = slice %8
	%11:[]i64 = slice #2 %9 %2
	%12:[]i64 = slice #7 %0 %2 %3 %5
	%13:i64 = copy %10 %12
	%14:*[3]i64 = arrayptr %0
	%15:[3]i64 = get %14
	%16:bool = lt %7 %5
	%17:[]i64 %18:*[3]i64 = if ^0 %16 {
		exit ^0 %12 %8
	} {
		exit ^0 %0 %14
	}
	%19:i64 = cap %17
	%20:i64 = for ^1 #1 %1 %19 %2 (%21:i64 %22:i64) {
		%23:[]i64 = slice #2 %17 %19
		%24:*i64 = index %23 %21
		%25:i64 = sync #3 %24 %22
		%26:i64 = add %22 %21
		continue ^1 %26
	}
	%27:{[]i64 i64} = make %17 %20
	%28:*{[]i64 i64} = var
	set %28 %27
	%29:*[]i64 = field %28
	%30:i64 = loop ^2 %1 (%31:i64) {
		%32:[]i64 = get %29
		%33:i64 = len %32
		%34:bool = le %33 %31
		if ^3 %34 {
			exit ^2 %31
		} {
			exit ^3
		}
		%35:func(i64)() = closure "store" %32
		apply %35 %31
		%36:i64 = add %31 %2
		continue ^2 %36
	}
	%37:i64 = mod %30 %3
	%38:i64 = elem %15 %37
	%39:*i64 = index %18 %37
	%40:i64 = rsh %38 %2
	set %39 %40
	call "store" %0 %4`) + `global "g" [3]i64 "` + strings.Repeat("0900000000000000", 3) + `"
func "store" (%0:[]i64 %1:i64) () {
	%2:*i64 = index %0 %1
	%3:i64 = min %1 %1
	set %2 %3
	return
}
`

// loadAnything fails unless a file is refused clearly, or is safe to run.
func loadAnything(t *testing.T, devices []*shoal.Device, data []byte) (loaded bool) {
	k, err := saved.Load(data)
	if err != nil {
		if !errors.Is(err, saved.ErrDamaged) && !errors.Is(err, shoal.ErrUnsupported) {
			t.Fatalf("%v, from\n%s", err, data)
		}
		return false
	}
	defer k.Close()
	for _, dev := range devices {
		_ = runFenced(t, dev, k, 20*time.Millisecond) // it may fault, or never end
	}
	return true
}

func hosts(t testing.TB) []*shoal.Device { return []*shoal.Device{open(t, "go"), open(t, "cpu")} }

func FuzzLoad(f *testing.F) {
	for _, name := range []string{"blend", "count", "scale"} {
		f.Add(string(frozen(name)))
	}
	f.Add(everyOp)
	for _, c := range unchecked {
		f.Add(c.text)
	}
	devices := hosts(f)
	f.Fuzz(func(t *testing.T, text string) {
		loadAnything(t, devices, []byte(text))
		loadAnything(t, devices, fileOf(text))
	})
}

func TestEditedIR(t *testing.T) {
	devices := hosts(t)
	if err := runFenced(t, devices[0], must(saved.Load(fileOf(everyOp))), time.Minute); err != nil {
		t.Fatal(err)
	}
	r, loaded := rand.New(rand.NewPCG(3, 4)), 0
	pick := func(list ...string) string { return list[r.IntN(len(list))] }
	changes := []struct {
		old *regexp.Regexp
		new func() string
	}{
		{regexp.MustCompile(`%\d+[ \n]`), func() string { return fmt.Sprintf("%%%d", r.IntN(41)) }},
		{regexp.MustCompile(`#\d+ |#\d+\n`), func() string { return "#" + pick("0", "1", "2", "3", "5", "6", "9", "-1", "9223372036854775807") }},
		{regexp.MustCompile(`(add|mod|rsh|min|lt|le|len|cap|zero|cell|var) `), func() string {
			return pick("add", "sub", "mul", "quo", "mod", "lsh", "rsh", "min", "max", "xor", "lt", "le", "ne", "len", "cap", "neg", "shared", "zero")
		}},
		{regexp.MustCompile(`(exit|continue|return).*\n`), func() string { return pick("unreachable", "return", "exit ^2 %7", "continue ^2 %7", "exit ^0 %11 %9") }},
		{regexp.MustCompile(`\^\d[ \n]`), func() string { return fmt.Sprint("^", r.IntN(4)) }},
	}
	for text, i := everyOp, 0; i < *edits; i++ {
		change := changes[max(0, r.IntN(2*len(changes))-len(changes))]
		places := change.old.FindAllStringIndex(text, -1)
		at := places[r.IntN(len(places))]
		edited := text[:at[0]] + change.new() + text[at[1]-1:]
		if loadAnything(t, devices, fileOf(edited)) {
			if text, loaded = edited, loaded+1; r.IntN(4) == 0 { // edits add up for a while
				text = everyOp
			}
		}
	}
	if loaded < *edits/20 {
		t.Errorf("only %d edits could be loaded", loaded)
	}
}
