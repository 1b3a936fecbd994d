package rand_test

import (
	"context"
	"fmt"
	"log"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/rand"
)

// walk returns where a random walk ends.
//
//shoal:kernel
func walk(t shoal.Thread, seed uint64, steps int) (place float32) {
	r := rand.New(seed, uint64(t.X))
	for range steps {
		place += r.NormFloat32()
	}
	return place
}

func Example() {
	dev, err := shoal.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	ends := make([]float32, 4)
	if err := dev.Run(context.Background(), shoal.Grid(len(ends)), walkCall(ends, 42, 100)); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f\n", ends)
	// Output: [10.18 4.91 1.75 12.31]
}
