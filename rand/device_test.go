package rand_test

//go:generate go tool shoal gen

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/shoal/shoal"
	_ "github.com/shoal/shoal/internal/driver/interp"
	"github.com/shoal/shoal/rand"
)

type draws struct {
	Word    uint32
	Long    uint64
	Below   [2]int
	Uniform float32
	Normal  [3]float32
}

//shoal:kernel
func draw(t shoal.Thread, seed uint64) (d draws) {
	r := rand.New(seed, uint64(t.X)<<20)
	r.Seek(uint64(t.X))
	d = draws{Word: r.Uint32(), Long: r.Uint64(), Below: [2]int{r.IntN(3 << 30), r.IntN(3 << 60)}, Uniform: r.Float32()}
	for i := range d.Normal {
		d.Normal[i] = r.NormFloat32()
	}
	return d
}

// resume goes on from generators that are kept between launches.
//
//shoal:kernel
func resume(t shoal.Thread, kept []rand.Rand) [2]float64 {
	r := &kept[t.X]
	return [2]float64{r.Float64(), r.NormFloat64()}
}

//shoal:kernel
func below(t shoal.Thread, n int) int { return new(rand.New(0, uint64(t.X))).IntN(n) }

// onDevices runs a test on the device that SHOAL_DEVICE names, or else on the
// fastest and on those that need no driver.
func onDevices(t *testing.T, test func(*testing.T, *shoal.Device)) {
	names := []string{"go", "cpu", "interp"}
	if name := os.Getenv("SHOAL_DEVICE"); name != "" {
		names = []string{name}
	} else if dev, err := shoal.Open(shoal.Use("gpu")); err == nil {
		defer dev.Close()
		names = append(names, "gpu")
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			dev, err := shoal.Open(shoal.Use(name))
			if err == nil && !dev.Info().IEEEFloats {
				dev.Close()
				dev, err = shoal.Open(shoal.Use(name), shoal.Exact())
			}
			if err != nil {
				t.Fatal(err)
			}
			defer dev.Close()
			test(t, dev)
		})
	}
}

const cells = 3001

func TestDevicesDrawAsTheHostDoes(t *testing.T) {
	onDevices(t, func(t *testing.T, dev *shoal.Device) {
		const seed = 0x0123456789abcdef
		got := make([]draws, cells)
		if err := dev.Run(t.Context(), shoal.Grid(cells), drawCall(got, seed)); err != nil {
			t.Fatal(err)
		}
		for x := range got {
			if want := draw(shoal.Thread{X: x}, seed); got[x] != want {
				t.Fatalf("cell %d drew %v, want %v", x, got[x], want)
			}
		}
	})
}

func TestKeptGeneratorsGoOn(t *testing.T) {
	onDevices(t, func(t *testing.T, dev *shoal.Device) {
		if !dev.Info().Float64 {
			t.Skip("the device has no float64")
		}
		kept, host, got := make([]rand.Rand, cells), make([]rand.Rand, cells), make([][2]float64, cells)
		for x := range kept {
			kept[x], host[x] = rand.New(5, uint64(x)), rand.New(5, uint64(x))
		}
		for launch := range 3 {
			if err := dev.Run(t.Context(), shoal.Grid(cells), resumeCall(got, kept)); err != nil {
				t.Fatal(err)
			}
			for x := range got {
				if want := resume(shoal.Thread{X: x}, host); got[x] != want {
					t.Fatalf("in launch %d, cell %d drew %v, want %v", launch, x, got[x], want)
				}
			}
		}
	})
}

func TestAnEmptyRangeFaults(t *testing.T) {
	onDevices(t, func(t *testing.T, dev *shoal.Device) {
		err := dev.Run(t.Context(), shoal.Grid(1), belowCall(make([]int, 1), 0))
		if fault, ok := errors.AsType[*shoal.Fault](err); !ok || !strings.Contains(fault.Msg, "IntN") {
			t.Errorf("IntN(0) gave %v, want a fault that names it", err)
		}
	})
}
