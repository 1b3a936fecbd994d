package shoal_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/shoal/shoal"
)

// plusCall is generated from this kernel:
//
//	//shoal:kernel
//	func plus(t shoal.Thread, in []int32, k int32) int32 { return in[t.X] + k }
func ExampleBuffer() {
	dev, err := shoal.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	data, err := shoal.Upload(dev, []int32{1, 2, 3})
	if err != nil {
		log.Fatal(err)
	}
	defer data.Close()

	grid := shoal.Grid(data.Len())
	dev.Launch(grid, plusCall(data, data, 10))
	dev.Launch(grid, plusCall(data, data, 100))
	fmt.Println(data.Download())
	// Output: [111 112 113] <nil>
}

func ExampleFault() {
	dev, err := shoal.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	err = dev.Run(context.Background(), shoal.Grid(4), plusCall(make([]int32, 4), []int32{1, 2, 3}, 1))
	if fault, ok := errors.AsType[*shoal.Fault](err); ok {
		fmt.Println(fault.Kernel, fault.Thread.X, fault.Msg)
	}
	// Output: plus 3 index out of range [3] with length 3
}

// The two kernels fuse on every device but go, so between is never stored.
func ExampleDevice_Record() {
	dev, err := shoal.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	data := []int32{1, 2, 3}
	grid := shoal.Grid(len(data))
	p, err := dev.Record(func(r *shoal.Recorder) {
		r.Repeat(5, func() {
			between := shoal.Temp[int32](r, len(data))
			r.Launch(grid, plusCall(between, data, 30))
			r.Launch(grid, plusCall(data, between, -10))
		})
	})
	if err != nil {
		log.Fatal(err)
	}
	defer p.Close()
	fmt.Println(p.Run(context.Background()), data)
	// Output: <nil> [101 102 103]
}
