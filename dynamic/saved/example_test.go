package saved_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/dynamic/saved"
)

func Example() {
	data, err := os.ReadFile("testdata/v1/scale.json") // what a Kernel's Save gave
	if err != nil {
		log.Fatal(err)
	}
	k, err := saved.Load(data)
	if err != nil {
		log.Fatal(err)
	}
	defer k.Close()
	dev, err := shoal.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	out := make([]float32, 3)
	call, err := k.Call(out, []float32{1, 2, 3}, 2)
	if err != nil {
		log.Fatal(err)
	}
	if err := dev.Run(context.Background(), shoal.Grid(3), call); err != nil {
		log.Fatal(err)
	}
	fmt.Println(k.Params(), out)
	// Output: [{out []float32 true} {x []float32 false} {by float32 false}] [2 4 6]
}
