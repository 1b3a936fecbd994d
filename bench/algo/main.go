// Command algo times package algo beside its peers in one run: on an NVIDIA GPU
// CUB, PyTorch and torch.compile, and on the processor plain Go, slices and gonum.
// It checks every result. SHOAL_DEVICE chooses the device.
package main

//go:generate go tool shoal gen

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/internal/knobs"
)

var (
	pattern   = flag.String("run", "", "time only the algorithms that match this `regexp`")
	sizeList  = flag.String("sizes", "", "numbers of elements, between commas (default 1000, 1000000, and 2^28 on a GPU or else 2^24)")
	repeats   = flag.Int("repeats", 7, "timings of each cell, of which the median counts")
	batchTime = flag.Duration("batch", 20*time.Millisecond, "the least time for one timing")
	withPeers = flag.Bool("peers", true, "time the peers too")
	sweep     = flag.Bool("sweep", false, "also time the large sort with each of its settings")
)

var ctx = context.Background()

// A cell is the time of one way to run an algorithm on one size.
type cell struct {
	algorithm string
	n         int
	way       string
	seconds   float64
}

// Shoal's own ways: queued on buffers, and waiting on plain slices.
const onBuffers, onSlices = "buffers", "slices"

type bench struct {
	dev   *shoal.Device
	cells []cell

	// Of the present row.
	algorithm string
	n         int
	cleanUp   []func() error
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	b := &bench{dev: must(shoal.Open())}
	info, chosen, sizes := b.dev.Info(), must(regexp.Compile(*pattern)), []int{1000, 1_000_000, 1 << 24}
	if info.GPU {
		sizes[2] = 1 << 28
	}
	if *sizeList != "" {
		sizes = nil
		for text := range strings.SplitSeq(*sizeList, ",") {
			if sizes = append(sizes, must(strconv.Atoi(text))); slices.Min(sizes) < 1 {
				log.Fatal("-sizes must be positive")
			}
		}
	}
	var rows []string // for the peers
	for _, a := range algorithms {
		for _, n := range sizes {
			if chosen.MatchString(a.name) {
				b.row(a.name, n, a.run)
				rows = append(rows, a.name, strconv.Itoa(b.n))
			}
		}
	}
	if *sweep {
		b.sweep(slices.Max(sizes))
	}
	check(b.dev.Close())

	var err error
	if *withPeers && info.GPU {
		err = b.gpuPeers(rows)
	}
	fmt.Printf("%v, %d cores, median of %d\n", info, runtime.GOMAXPROCS(0), *repeats)
	b.print(info)
	check(err)
}

func (b *bench) row(name string, n int, run func(*bench)) {
	b.algorithm, b.n = name, n
	run(b)
	for _, f := range b.cleanUp {
		check(f())
	}
	b.cleanUp = nil
}

func (b *bench) sweep(n int) {
	for _, ballots := range []bool{true, false} {
		for _, spans := range []int{2, 8, 32} {
			knobs.SortSpans, knobs.SortBallots = spans, func(string) bool { return ballots }
			b.row(fmt.Sprintf("sort, SortSpans=%d SortBallots=%v", spans, ballots), n, sortKeys[uint32])
		}
	}
}

// seconds returns the time for one call of op, in batches that end by waiting for the device.
func (b *bench) seconds(op func()) float64 {
	batch := func(count int) time.Duration {
		start := time.Now()
		for range count {
			op()
		}
		check(b.dev.Wait(ctx))
		return time.Since(start)
	}
	batch(1) // compiles
	count := 1
	for batch(count) < *batchTime {
		count *= 2
	}
	times := make([]float64, *repeats)
	for i := range times {
		times[i] = batch(count).Seconds() / float64(count)
	}
	slices.Sort(times)
	return times[len(times)/2]
}

// time records the time of op. If reset is not nil, it runs before each op and its own time is taken off.
func (b *bench) time(way string, reset, op func()) {
	var seconds float64
	if reset == nil {
		seconds = b.seconds(op)
	} else {
		alone := b.seconds(reset)
		seconds = b.seconds(func() { reset(); op() }) - alone
	}
	b.cells = append(b.cells, cell{b.algorithm, b.n, way, seconds})
}

// hostPeer times a peer that runs on the processor, if the device does too.
func (b *bench) hostPeer(way string, reset, op func()) {
	if *withPeers && !b.dev.Info().GPU {
		b.time(way, reset, op)
	}
}

// print gives each peer's time, and how many times as fast as it Shoal is: on
// buffers beside a GPU's peers, and on slices beside the processor's.
func (b *bench) print(info shoal.Info) {
	compared := onSlices
	if info.GPU {
		compared = onBuffers
	}
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "\telements\t%s\t%s\tpeers, and the speed-up of %s over each\n", onBuffers, onSlices, compared)
	for _, row := range b.cells {
		if row.way != onBuffers {
			continue
		}
		own, peers := map[string]float64{}, ""
		for _, c := range b.cells {
			switch {
			case c.algorithm != row.algorithm || c.n != row.n:
			case c.way == onBuffers || c.way == onSlices:
				own[c.way] = c.seconds
			default:
				peers += fmt.Sprintf("\t%s %s, %.2f×", c.way, format(c.seconds), c.seconds/own[compared])
			}
		}
		fmt.Fprintf(w, "%s\t%d\t%s\t%s%s\n", row.algorithm, row.n, format(own[onBuffers]), format(own[onSlices]), peers)
	}
	check(w.Flush())
}

func format(seconds float64) string {
	if seconds < 999e-6 {
		return fmt.Sprintf("%.3g µs", seconds*1e6)
	}
	return fmt.Sprintf("%.4g ms", seconds*1e3)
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
