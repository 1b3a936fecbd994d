package native_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/native"
)

func Example() {
	dev, err := shoal.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	x := []float32{1, 2, 3}
	call := doubleCall(x, x) // a Go kernel serves every other device
	k, err := native.Load(dev, native.Source{Group: shoal.Grid(64), OpenCL: `
		__kernel void scale(__global float *x, float by, uint n) {
			if (get_global_id(0) < n)
				x[get_global_id(0)] *= by;
		}`})
	if err == nil {
		defer k.Close()
		call, err = k.Call(x, 2, len(x))
	}
	if err != nil && !errors.Is(err, shoal.ErrUnsupported) {
		log.Fatal(err)
	}
	if err := dev.Run(context.Background(), shoal.Grid(len(x)), call); err != nil {
		log.Fatal(err)
	}
	fmt.Println(x)
	// Output: [2 4 6]
}
