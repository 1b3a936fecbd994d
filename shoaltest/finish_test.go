package shoaltest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/shoal/shoal"
)

func TestFinish(t *testing.T) {
	var kept *shoal.Buffer[int32]
	for want, use := range map[string]func(*shoal.Device){
		"buffers left open: 1, of 12 bytes": func(dev *shoal.Device) { kept, _ = shoal.Make[int32](dev, 3) },
		"nothing waited for this error":     func(dev *shoal.Device) { dev.Launch(shoal.Grid(1), shoal.Call{}) },
		"<nil>":                             func(dev *shoal.Device) { dev.Close() },
	} {
		dev, err := shoal.Open(shoal.Use("go"))
		if err != nil {
			t.Fatal(err)
		}
		use(dev)
		if got := fmt.Sprint(finish(dev)); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	kept.Close()
}

func TestAllowanceWhereGoFuses(t *testing.T) {
	tol := tolerance{roundings: true, largest: 1000}
	if !tol.allows(0.001, 0, 32) || tol.allows(0.01, 0, 32) || tol.allows(0.001, 0, 64) || (tolerance{}).allows(0x1p-149, 0, 32) {
		t.Error("the allowance is not 100 roundings of the largest number")
	}
}
