// Wazero gives a WebAssembly module a host function that runs a kernel on the
// module's own memory. The bytes go between that memory and the device with no
// copy of the program's in between.
package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log"
	"math"

	"github.com/shoal/shoal"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
)

//go:generate go tool shoal gen

//go:embed guest.wasm
var guest []byte

//shoal:kernel
func smooth(t shoal.Thread, in []float32) float32 {
	return (in[max(t.X-1, 0)] + in[min(t.X+1, len(in)-1)]) / 2
}

// smoothMemory smooths count float32s at any address, aligned or not.
func smoothMemory(dev *shoal.Device, memory api.Memory, at, count uint32) error {
	// This is the module's memory itself, and is valid until the module grows it.
	bytes, ok := memory.Read(at, 4*count)
	if !ok || count > math.MaxUint32/4 {
		return fmt.Errorf("%d numbers at %d lie outside the module's memory", count, at)
	}
	numbers, err := shoal.Make[float32](dev, int(count))
	if err != nil {
		return err
	}
	defer numbers.Close()
	if _, err := numbers.WriteAt(bytes, 0); err != nil {
		return err
	}
	dev.Launch(shoal.Grid(numbers.Len()), smoothCall(numbers, numbers))
	_, err = numbers.ReadAt(bytes, 0) // waits for the launch, and returns its error
	return err
}

// start instantiates the guest, whose import shoal.smooth returns 0 for success.
func start(ctx context.Context, runtime wazero.Runtime, dev *shoal.Device) (api.Module, error) {
	_, err := runtime.NewHostModuleBuilder("shoal").NewFunctionBuilder().
		WithFunc(func(_ context.Context, caller api.Module, at, count uint32) uint32 {
			if err := smoothMemory(dev, caller.Memory(), at, count); err != nil {
				log.Print(err)
				return 1
			}
			return 0
		}).Export("smooth").Instantiate(ctx)
	if err != nil {
		return nil, err
	}
	return runtime.Instantiate(ctx, guest)
}

// run has the guest smooth some squares, and returns what it then holds.
func run(ctx context.Context, module api.Module, at, count uint32) ([]float32, error) {
	status, err := module.ExportedFunction("run").Call(ctx, uint64(at), uint64(count))
	if err != nil {
		return nil, err
	} else if status[0] != 0 {
		return nil, errors.New("the guest's call failed")
	}
	numbers := make([]float32, count)
	for i := range count {
		numbers[i], _ = module.Memory().ReadFloat32Le(at + 4*i)
	}
	return numbers, nil
}

func main() {
	ctx := context.Background()
	dev, err := shoal.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	runtime := wazero.NewRuntime(ctx)
	defer runtime.Close(ctx)

	module, err := start(ctx, runtime, dev)
	if err != nil {
		log.Fatal(err)
	}
	numbers, err := run(ctx, module, 1024, 6)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(numbers)
}
