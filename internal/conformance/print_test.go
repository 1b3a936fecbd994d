package conformance

import (
	"context"
	"math"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/shoal/shoal"
)

//shoal:kernel
func chatter(t shoal.Thread, in []float64) {
	if t.X%3 == 1 {
		return
	}
	println("cell", t.X, "100% \"π\" %v", t.X > 2, int8(-t.X), uint64(math.MaxUint64), in[t.X], float32(in[t.X]))
	for i := range t.X % 3 {
		println("cell", t.X, "turn", i, complex(in[t.X], -1))
	}
}

const printOn = "SHOAL_CONFORMANCE_PRINT_ON"

// println writes to the process's standard error, so each device gets a process.
func TestPrintln(t *testing.T) {
	if runtime.GOOS == "js" {
		t.Skip("needs a process of its own")
	}
	in := []float64{0.1, 0, -1.5, 1e21, 0, math.Inf(1), math.NaN(), 0, 123456789}
	switch name := os.Getenv(printOn); name {
	case "":
	case "a plain loop":
		for x := range in {
			chatter(shoal.Thread{X: x}, in)
		}
		return
	default:
		start(t).eachDevice(func(t *testing.T, dev *shoal.Device) {
			if err := dev.Run(context.Background(), shoal.Grid(len(in)), chatterCall(in)); err != nil {
				t.Fatal(err)
			}
		})
		return
	}

	t.Parallel()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	printed := func(env ...string) []string {
		var text strings.Builder
		cmd := exec.Command(self, "-test.run=^TestPrintln$")
		cmd.Env, cmd.Stderr = append(os.Environ(), env...), &text
		if out, err := cmd.Output(); err != nil {
			t.Fatalf("%v: %v\n%s%s", env, err, out, &text)
		}
		return slices.Sorted(strings.Lines(text.String()))
	}
	want := printed(printOn + "=a plain loop")
	for _, name := range DeviceNames() {
		if got := printed(printOn+"=a device", "SHOAL_DEVICE="+name); len(got) == 0 || !slices.Equal(got, want) {
			t.Errorf("%s printed\n%swant\n%s", name, strings.Join(got, ""), strings.Join(want, ""))
		}
	}
}
