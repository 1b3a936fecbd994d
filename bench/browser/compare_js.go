//go:build !shoal_nogpu

package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"syscall/js"
	"time"
	"unsafe"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/internal/core"
	"github.com/shoal/shoal/internal/plan"
	"github.com/shoal/shoal/internal/tune"
)

//go:embed peer.js
var peerScript string

// tuningLimit bounds the wait for the tuner to settle.
const tuningLimit = 30 * time.Second

func compare(n, runs int) error {
	a, b, c := random(n*n, 1), random(n*n, 2), make([]float32, n*n)
	peer, err := await(js.Global().Get("Function").New("n", "aBytes", "bBytes", peerScript).Invoke(n, toJS(a), toJS(b)))
	if err != nil {
		return err
	}
	var variant *plan.Variant
	var settled bool
	dev, err := shoal.Open(shoal.Adopt(peer.Get("device")),
		core.WithTuning(tune.Options{Selected: func(v *plan.Variant, over bool) { variant, settled = v, over }}))
	if err != nil {
		return err
	}
	defer dev.Close()
	aThere, aErr := shoal.Upload(dev, a)
	bThere, bErr := shoal.Upload(dev, b)
	cThere, cErr := shoal.Make[float32](dev, n*n)
	if err := errors.Join(aErr, bErr, cErr); err != nil {
		return err
	}

	fmt.Printf("%d×%[1]d on %s, the median of %d\n\n| Matrices | Shoal, ms | GPU.js, ms | Speed-up | Variant |\n|---|--:|--:|--:|---|\n", n, dev.Info().Name, runs)
	for _, row := range []struct {
		name, peerMethod string
		call             shoal.Call
		resident         bool
	}{
		{"on the device", "onDevice", matmulCall(cThere, aThere, bThere, n), true},
		{"from the host and back", "fromHost", matmulCall(c, a, b, n), false},
	} {
		var rows js.Value
		ours := func() error { return dev.Run(context.Background(), shoal.Grid(n, n), row.call) }
		theirs := func() (err error) {
			rows, err = await(peer.Call(row.peerMethod))
			return err
		}
		clear(c)
		err = errors.Join(theirs(), ours())
		for start := time.Now(); err == nil && !settled && time.Since(start) < tuningLimit; {
			err = ours()
		}
		if err != nil {
			return err
		}
		times, err := medians(runs, ours, theirs)
		if err == nil && row.resident {
			rows, err = await(peer.Call("download"))
			err = errors.Join(err, cThere.Read(0, c))
		}
		if err != nil {
			return err
		}
		if err := errors.Join(check("Shoal", a, b, n, func(x, y int) float64 { return float64(c[y*n+x]) }),
			check("GPU.js", a, b, n, func(x, y int) float64 { return rows.Index(y).Index(x).Float() })); err != nil {
			return err
		}
		fmt.Printf("| %s | %.1f | %.1f | %.2f× | %v |\n", row.name, 1000*times[0], 1000*times[1], times[1]/times[0], variant)
	}
	return nil
}

func random(n int, seed uint64) []float32 {
	r, s := rand.New(rand.NewPCG(seed, 0)), make([]float32, n)
	for i := range s {
		s[i] = r.Float32()
	}
	return s
}

// medians times the contestants in turns, and returns each one's seconds.
func medians(runs int, contestants ...func() error) (seconds []float64, err error) {
	times := make([][]float64, len(contestants))
	for range runs {
		for i, run := range contestants {
			start := time.Now()
			if err := run(); err != nil {
				return nil, err
			}
			times[i] = append(times[i], time.Since(start).Seconds())
		}
	}
	for _, t := range times {
		slices.Sort(t)
		seconds = append(seconds, t[runs/2])
	}
	return seconds, nil
}

// check compares a cell in each row and each column of a product with plain Go's.
func check(who string, a, b []float32, n int, cell func(x, y int) float64) error {
	for y, x := range rand.New(rand.NewPCG(3, 0)).Perm(n) {
		got, want := cell(x, y), float64(matmul(shoal.Thread{X: x, Y: y}, a, b, n))
		if !(math.Abs(got-want) <= 1e-4*want) {
			return fmt.Errorf("%s gives %v at (%d, %d), but plain Go gives %v", who, got, x, y, want)
		}
	}
	return nil
}

func toJS(s []float32) js.Value {
	bytes := js.Global().Get("Uint8Array").New(4 * len(s))
	js.CopyBytesToJS(bytes, unsafe.Slice((*byte)(unsafe.Pointer(&s[0])), 4*len(s)))
	return bytes
}

func await(promise js.Value) (js.Value, error) {
	outcomes := make(chan js.Value, 1)
	take := js.FuncOf(func(_ js.Value, args []js.Value) any {
		outcomes <- args[0].Index(0)
		return nil
	})
	defer take.Release()
	js.Global().Get("Promise").Call("allSettled", []any{promise}).Call("then", take)
	outcome := <-outcomes
	if outcome.Get("status").String() == "rejected" {
		return js.Value{}, js.Error{Value: outcome.Get("reason")}
	}
	return outcome.Get("value"), nil
}
