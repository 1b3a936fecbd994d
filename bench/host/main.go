// Command host measures what Shoal costs on the host (launches, pipelines, transfers
// and allocation) beside CuPy, which it runs in python3.
package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"text/tabwriter"
	"time"

	"github.com/shoal/shoal"
)

//go:embed peer.py
var peerScript string

var (
	repeats  = flag.Int("repeats", 7, "timings of each row, of which the median counts")
	only     = flag.String("run", "", "a regular expression for the parts to time")
	withPeer = flag.Bool("peer", true, "run CuPy too")
)

const (
	cells    = 256 // 1 KB of float32
	launches = 20_000
)

var ctx = context.Background()

// A row is one measurement.
type row struct {
	name    string
	seconds float64 // for one operation
	bytes   int     // that it moves, if its rate is what matters
}

type bench struct {
	dev   *shoal.Device
	rows  []row
	notes []string
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	// Otherwise the driver remembers "new" kernels from the last run.
	check(os.Setenv("CUDA_CACHE_DISABLE", "1"))
	b := &bench{dev: must(shoal.Open(shoal.CacheDir("")))}
	chosen := must(regexp.Compile(*only))
	for _, part := range []struct {
		name string
		run  func()
	}{
		{"launch", b.launch}, {"round trip", b.roundTrip}, {"first result", b.firstResult}, {"allocate", b.allocate},
		{"steps", b.steps}, {"chain", b.chain},
		{"16 MiB", func() { b.transfer("16 MiB", 16<<20, 16) }},
		{"1 GiB", func() { b.transfer("1 GiB", 1<<30, 1) }},
		{"pinned", func() { b.pinned("256 MiB pinned", 256<<20) }},
	} {
		if chosen.MatchString(part.name) {
			log.Print("timing ", part.name)
			part.run()
		}
	}
	b.notes = append(b.notes, fmt.Sprintf("staging memory: %.1f MiB", float64(b.dev.Stats().StagingBytes)/(1<<20)))
	check(b.dev.Close())

	var peer map[string]float64
	if *withPeer {
		log.Print("timing CuPy")
		cmd := exec.Command("python3", "-c", peerScript, strconv.Itoa(*repeats), strconv.Itoa(launches))
		cmd.Stderr = os.Stderr
		out, err := cmd.Output()
		if err != nil {
			log.Fatalf("running CuPy: %v (-peer=false leaves it out)", err)
		}
		check(json.Unmarshal(out, &peer))
	}
	b.print(peer)
}

// measure times count calls of op, and then waiting for the device.
func (b *bench) measure(name string, bytes, count int, op func()) {
	var times []float64
	for range 1 + *repeats {
		start := time.Now()
		for range count {
			op()
		}
		check(b.dev.Wait(ctx))
		times = append(times, time.Since(start).Seconds()/float64(count))
	}
	times = times[1:] // the first warms up
	slices.Sort(times)
	b.rows = append(b.rows, row{name, times[len(times)/2], bytes})
}

func ramp[T shoal.Number](n int) []T {
	s := make([]T, n)
	for i := range s {
		s[i] = T(i)
	}
	return s
}

func verify[T shoal.Number](got []T, want func(T) T) {
	for i, v := range got {
		if v != want(T(i)) {
			log.Fatalf("element %d is %v, want %v", i, v, want(T(i)))
		}
	}
}

func twice(x float32) float32 { return 2 * x }

func (b *bench) launch() {
	x, out := must(shoal.Upload(b.dev, ramp[float32](cells))), must(shoal.Make[float32](b.dev, cells))
	launch := func() { b.dev.Launch(shoal.Grid(cells), scaleCall(out, x, 2)) }
	b.measure("launch", 0, launches, launch)

	const million = 1_000_000
	before, statsBefore := heap(), b.dev.Stats()
	for range million {
		launch()
	}
	check(b.dev.Wait(ctx))
	after, stats := heap(), b.dev.Stats()
	verify(must(out.Download()), twice)
	b.notes = append(b.notes, fmt.Sprintf("a million launches: %.2f allocations each; live heap %+d bytes, pinned %+d, on the device %+d",
		float64(after.Mallocs-before.Mallocs)/million, int64(after.HeapAlloc-before.HeapAlloc),
		stats.StagingBytes-statsBefore.StagingBytes, stats.LiveBytes+stats.PooledBytes-statsBefore.LiveBytes-statsBefore.PooledBytes))
	check(errors.Join(x.Close(), out.Close()))
}

func heap() (stats runtime.MemStats) {
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats
}

func (b *bench) roundTrip() {
	x, out := ramp[float32](cells), make([]float32, cells)
	b.measure("round trip", 0, 2000, func() { check(b.dev.Run(ctx, shoal.Grid(cells), scaleCall(out, x, 2))) })
	verify(out, twice)
}

func (b *bench) firstResult() {
	times := []float64{runFresh[float32](b), runFresh[float64](b), runFresh[int32](b), runFresh[uint32](b), runFresh[int64](b)}
	slices.Sort(times)
	b.rows = append(b.rows, row{name: "first result", seconds: times[len(times)/2]})
}

func runFresh[T shoal.Number](b *bench) float64 {
	x, out := ramp[T](cells), make([]T, cells)
	start := time.Now()
	check(b.dev.Run(ctx, shoal.Grid(cells), freshCall[T](out, x, 2)))
	took := time.Since(start)
	verify(out, func(x T) T { return 2*x + 1 })
	return took.Seconds()
}

// allocate's peer is the driver itself, not CuPy's pool.
func (b *bench) allocate() {
	allocate := func() { check(must(shoal.Make[byte](b.dev, 1<<20)).Close()) }
	b.measure("allocate", 0, 2000, allocate)
	another := must(shoal.Make[byte](b.dev, 4*cells))
	b.measure("allocate beside another", 0, 2000, allocate)
	check(another.Close())
}

func (b *bench) transfer(name string, bytes, count int) {
	b.upAndDown(name, count, ramp[uint32](bytes/4), make([]uint32, bytes/4))
}

func (b *bench) pinned(name string, bytes int) {
	src, dst := must(shoal.MakePinned[uint32](b.dev, bytes/4)), must(shoal.MakePinned[uint32](b.dev, bytes/4))
	copy(src.Slice(), ramp[uint32](bytes/4))
	b.upAndDown(name, 1, src.Slice(), dst.Slice())
	check(errors.Join(src.Close(), dst.Close()))
}

func (b *bench) upAndDown(name string, count int, src, dst []uint32) {
	buffer := must(shoal.Make[uint32](b.dev, len(src)))
	b.measure(name+" up", 4*len(src), count, func() { check(buffer.Write(0, src)) })
	b.measure(name+" down", 4*len(src), count, func() { check(buffer.Read(0, dst)) })
	verify(dst, func(x uint32) uint32 { return x })
	check(buffer.Close())
}

func (b *bench) print(peer map[string]float64) {
	fmt.Printf("%v, %d cores, median of %d\n", b.dev.Info(), runtime.GOMAXPROCS(0), *repeats)
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(w, "\tShoal\tCuPy\tspeed-up\t")
	for _, r := range b.rows {
		if theirs, measured := peer[r.name]; measured {
			fmt.Fprintf(w, "%s\t%s\t%s\t%.2f×\t\n", r.name, r.format(r.seconds), r.format(theirs), theirs/r.seconds)
		} else {
			fmt.Fprintf(w, "%s\t%s\t\t\t\n", r.name, r.format(r.seconds))
		}
	}
	check(w.Flush())
	for _, note := range b.notes {
		fmt.Println(note)
	}
}

func (r row) format(seconds float64) string {
	if r.bytes > 0 {
		return fmt.Sprintf("%.1f GB/s", float64(r.bytes)/seconds/1e9)
	}
	return fmt.Sprintf("%.2f µs", seconds*1e6)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}
