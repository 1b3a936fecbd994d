// Matmul multiplies two matrices with the obvious kernel, on the fastest device,
// and compares the result and the time with those of a plain loop.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"time"

	"github.com/shoal/shoal"
)

//go:generate go tool shoal gen

//shoal:kernel
func matmul(t shoal.Thread, a, b []float32, n int) float32 {
	var sum float32
	for k := range n {
		sum += a[t.Y*n+k] * b[k*n+t.X]
	}
	return sum
}

func main() {
	n := flag.Int("n", 600, "the matrices' width and height")
	flag.Parse()
	if *n < 1 {
		log.Fatal("-n must be at least 1")
	}
	if err := run(os.Stdout, *n); err != nil {
		log.Fatal(err)
	}
}

func run(w io.Writer, n int) error {
	dev, err := shoal.Open()
	if err != nil {
		return err
	}
	defer dev.Close()
	fmt.Fprintf(w, "device:     %s (%s)\n", dev.Info().Name, dev.Info().Backend)

	a, b, c := random(n*n), random(n*n), make([]float32, n*n)
	var took time.Duration
	for range 2 { // the first launch also compiles the kernel
		start := time.Now()
		if err := dev.Run(context.Background(), shoal.Grid(n, n), matmulCall(c, a, b, n)); err != nil {
			return err
		}
		took = time.Since(start)
	}
	fmt.Fprintf(w, "shoal:      %v for %d × %[2]d, transfers included\n", took.Round(time.Microsecond), n)

	// A kernel is ordinary Go, so a loop can call it too.
	want := make([]float32, n*n)
	start := time.Now()
	for y := range n {
		for x := range n {
			want[y*n+x] = matmul(shoal.Thread{X: x, Y: y}, a, b, n)
		}
	}
	plain := time.Since(start)
	fmt.Fprintf(w, "plain loop: %v, %.1f times as long\n", plain.Round(time.Microsecond), plain.Seconds()/took.Seconds())

	// A device may fuse each multiply with its add, and so round less often.
	for i := range want {
		if !(math.Abs(float64(c[i]-want[i])) <= 1e-5*float64(want[i])) {
			return fmt.Errorf("element %d is %v, but the plain loop gives %v", i, c[i], want[i])
		}
	}
	fmt.Fprintln(w, "the results agree")
	return nil
}

func random(n int) []float32 {
	s := make([]float32, n)
	for i := range s {
		s[i] = rand.Float32()
	}
	return s
}
