package conformance

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/shoal/shoal"
)

func cellIndex(t shoal.Thread) int { return (t.Z*t.Size.Y+t.Y)*t.Size.X + t.X }

//shoal:kernel
func increment(t shoal.Thread, counts []uint8) { counts[cellIndex(t)]++ }

//shoal:kernel
func coordinates(t shoal.Thread) shoal.Thread { return t }

func TestRaggedGrids(t *testing.T) {
	s := start(t)
	for _, size := range [][]int{{1}, {7}, {63}, {65}, {257}, {4099}, {1, 300}, {33, 9}, {1, 1, 70}, {5, 7, 11}, {16, 8, 4}} {
		grid := shoal.Grid(size...)
		counts := make([]uint8, grid.X*grid.Y*grid.Z+20)
		s.agree(Case{Grid: grid, Go: increment, Call: func(a *Args) shoal.Call { return incrementCall(InOut(a, counts)) }})
	}
	for _, size := range [][]int{{130}, {19, 21}, {3, 5, 9}} {
		s.agree(cells(coordinates, coordinatesCall, size...))
	}
}

// Hardware limits a grid's second and third axes to 65,535 groups.
func TestLongGrids(t *testing.T) {
	start(t).eachDevice(func(t *testing.T, dev *shoal.Device) {
		grids := []shoal.Dim{shoal.Grid(1_000_003), shoal.Grid(1, 70_001), shoal.Grid(1, 2, 70_001)}
		if dev.Info().GPU {
			grids = append(grids, shoal.Grid(1, 20_000_000), shoal.Grid(1, 1, 20_000_000), shoal.Grid(3, 3001, 3001))
		}
		for _, grid := range grids {
			n := grid.X * grid.Y * grid.Z
			counts := make([]uint8, n+1)
			if err := dev.Run(context.Background(), grid, incrementCall(counts)); err != nil {
				t.Fatal(err)
			}
			if i := slices.IndexFunc(counts, func(c uint8) bool { return c != 1 }); i != n || counts[n] != 0 {
				t.Errorf("grid %v: element %d is %d", grid, i, counts[max(i, 0)])
			}
		}
	})
}

//shoal:kernel
func modulo251(t shoal.Thread, out []uint8) { out[cellIndex(t)] = uint8(cellIndex(t) % 251) }

func TestMoreThan2To31Cells(t *testing.T) {
	start(t).eachDevice(func(t *testing.T, dev *shoal.Device) {
		if !dev.Info().GPU || testing.Short() {
			t.Skip("takes 2 GiB, and too long without a GPU")
		}
		const n = 1<<31 + 5
		out, err := shoal.Make[uint8](dev, n)
		if errors.Is(err, shoal.ErrOutOfMemory) {
			t.Skip(err)
		} else if err != nil {
			t.Fatal(err)
		}
		defer out.Close()
		if err := dev.Run(context.Background(), shoal.Grid(n), modulo251Call(out)); err != nil {
			t.Fatal(err)
		}
		got := make([]uint8, 1000)
		for _, from := range []int{0, 1<<30 - 500, n - len(got)} {
			if err := out.Read(from, got); err != nil {
				t.Fatal(err)
			}
			if want := generate(len(got), func(i int) uint8 { return uint8((from + i) % 251) }); !slices.Equal(got, want) {
				t.Errorf("from %d: got %v, want %v", from, got, want)
			}
		}
		var fault *shoal.Fault
		err = dev.Run(context.Background(), shoal.Grid(n+1), modulo251Call(out))
		if !errors.As(err, &fault) || fault.Thread.X != n || fault.Msg != "index out of range [2147483653] with length 2147483653" {
			t.Errorf("with one cell too many: got %v", err)
		}
	})
}

func TestEmpty(t *testing.T) {
	s := start(t)
	for _, grid := range []shoal.Dim{shoal.Grid(0), shoal.Grid(5, 0), shoal.Grid(5, 5, 0)} {
		s.agree(Case{Grid: grid, Go: reversed[int], Call: func(a *Args) shoal.Call {
			return reversedCall[int](Dest[int](a), In[int](a, nil))
		}})
	}
	s.fault(Case{Grid: shoal.Grid(3), Go: increment, Call: func(a *Args) shoal.Call { return incrementCall(InOut[uint8](a, nil)) }})
}
