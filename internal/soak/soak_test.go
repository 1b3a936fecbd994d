package soak

//go:generate go tool shoal gen

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/shoal/shoal"
)

var rounds = flag.Int("rounds", 50, "the rounds of work for each goroutine, in each of four phases")

const (
	goroutines = 4
	cells      = 1001
)

//shoal:kernel
func gather(t shoal.Thread, table []uint8, indexes []int32) uint8 { return table[indexes[t.X]] + 1 }

//shoal:kernel
func churn(t shoal.Thread, turns int32) uint32 {
	x := uint32(t.X)
	for range turns {
		x = x*x + 12345
	}
	return x
}

// round does one of the things that a server's request might, and checks the outcome.
func round(dev *shoal.Device, r *rand.Rand) error {
	ctx, grid := context.Background(), shoal.Grid(cells)
	table, indexes, want := make([]uint8, 256), make([]int32, cells), make([]uint8, cells)
	for i := range table {
		table[i] = uint8(r.Uint32())
	}
	for i := range indexes {
		indexes[i] = r.Int32N(256)
		want[i] = gather(shoal.Thread{X: i}, table, indexes)
	}
	got, queue := make([]uint8, cells), dev.NewQueue()
	defer queue.Close()
	var err error
	switch r.IntN(4) {
	case 0:
		err = queue.Run(ctx, grid, gatherCall(got, table, indexes))
	case 1:
		err = inBuffers(dev, queue, r.IntN(4), got, table, indexes)
	case 2:
		bad := r.IntN(cells)
		indexes[bad] = 256
		err = inBuffers(dev, queue, 0, got, table, indexes)
		if f, ok := errors.AsType[*shoal.Fault](err); !ok || f.Thread.X != bad {
			return fmt.Errorf("got %v, want a fault in thread %d", err, bad)
		}
		return nil
	default:
		return cancelled(queue, time.Duration(r.IntN(1000))*time.Microsecond)
	}
	if err == nil && !slices.Equal(got, want) {
		err = errors.New("a wrong result")
	}
	return err
}

// inBuffers gathers into a view that starts at an offset.
func inBuffers(dev *shoal.Device, queue *shoal.Queue, offset int, got, table []uint8, indexes []int32) error {
	whole, err := shoal.Make[uint8](dev, offset+cells)
	if err != nil {
		return err
	}
	defer whole.Close()
	there, err := shoal.Upload(dev, indexes)
	if err != nil {
		return err
	}
	defer there.Close()
	out, err := whole.Slice(offset, offset+cells)
	if err != nil {
		return err
	}
	done := queue.Launch(shoal.Grid(cells), gatherCall(out, table, there))
	return out.ReadAsync(0, got, done).Wait(context.Background())
}

func cancelled(queue *shoal.Queue, after time.Duration) error {
	const turns = 1000
	ctx, cancel := context.WithTimeout(context.Background(), after)
	defer cancel()
	got := make([]uint32, 64)
	err := queue.Run(ctx, shoal.Grid(len(got)), churnCall(got, turns))
	if errors.Is(err, context.DeadlineExceeded) {
		return nil
	} else if err == nil && got[7] != churn(shoal.Thread{X: 7}, turns) {
		return errors.New("a wrong result from a launch that was not cancelled in time")
	}
	return err
}

// A footprint is what the process holds. Only Linux tells its resident bytes, which
// include a driver's.
type footprint struct{ heap, resident, goroutines int }

func measure() footprint {
	runtime.GC() // which only ages what sync.Pools hold
	debug.FreeOSMemory()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	var size, pages int
	if text, err := os.ReadFile("/proc/self/statm"); err == nil {
		fmt.Sscan(string(text), &size, &pages)
	}
	return footprint{int(stats.HeapAlloc), pages * os.Getpagesize(), runtime.NumGoroutine()}
}

// steady runs four phases, and fails if each of the last two leaves the process larger
// by more than these many bytes. Pools and allocators grow at first, and then in steps.
func steady(t *testing.T, slack int, phase func(seed uint64)) {
	var history []footprint
	for seed := range uint64(4) {
		phase(seed)
		history = append(history, measure())
	}
	t.Logf("after each phase: %+v", history)
	a, b, c := history[1], history[2], history[3]
	if min(b.heap-a.heap, c.heap-b.heap) > slack || min(b.resident-a.resident, c.resident-b.resident) > 8*slack ||
		min(b.goroutines-a.goroutines, c.goroutines-b.goroutines) > goroutines {
		t.Errorf("the process keeps growing: %+v", history)
	}
}

func open(t *testing.T) *shoal.Device {
	dev, err := shoal.Open(shoal.CacheDir(""))
	if err != nil {
		t.Fatal(err)
	}
	return dev
}

func TestOneDevice(t *testing.T) {
	dev := open(t)
	defer dev.Close()
	steady(t, 512<<10, func(seed uint64) {
		var workers sync.WaitGroup
		for worker := range uint64(goroutines) {
			workers.Go(func() {
				r := rand.New(rand.NewPCG(seed, worker))
				for i := 0; i < *rounds && !t.Failed(); i++ {
					if err := round(dev, r); err != nil {
						t.Errorf("phase %d, goroutine %d, round %d: %v", seed, worker, i, err)
					}
				}
			})
		}
		workers.Wait()
		if stats := dev.Stats(); stats.LiveBuffers != 0 || stats.Pending != 0 {
			t.Errorf("with every buffer closed and all work done: %+v", stats)
		}
	})
}

func TestOpeningAgain(t *testing.T) {
	steady(t, 2<<20, func(seed uint64) {
		r := rand.New(rand.NewPCG(seed, 0))
		for range max(*rounds/200, 1) {
			dev := open(t)
			if err := errors.Join(round(dev, r), round(dev, r), dev.Close()); err != nil {
				t.Fatal(err)
			}
		}
	})
}
