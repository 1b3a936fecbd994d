package main

import (
	"testing"

	"github.com/shoal/shoal"
	"github.com/tetratelabs/wazero"
)

func Example() {
	main()
	// Output: [0.5 2 5 10 17 20.5]
}

func TestGuestMemory(t *testing.T) {
	dev, err := shoal.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer dev.Close()
	runtime := wazero.NewRuntime(t.Context())
	defer runtime.Close(t.Context())
	module, err := start(t.Context(), runtime, dev)
	if err != nil {
		t.Fatal(err)
	}
	memory := module.Memory()

	const at, count = 7, 2000
	memory.WriteByte(at-1, 0xA5)
	memory.WriteByte(at+4*count, 0xA5)
	numbers, err := run(t.Context(), module, at, count)
	if err != nil {
		t.Fatal(err)
	}
	for i := 1; i < count-1; i++ {
		if numbers[i] != float32(i*i+1) {
			t.Fatalf("number %d is %v", i, numbers[i])
		}
	}
	for _, next := range []uint32{at - 1, at + 4*count} {
		if b, _ := memory.ReadByte(next); b != 0xA5 {
			t.Errorf("the byte at %d was overwritten", next)
		}
	}
	if _, err := run(t.Context(), module, at, 0); err != nil {
		t.Errorf("with no numbers: %v", err)
	}
	for _, bad := range [][2]uint32{{memory.Size() - 4, 2}, {0, 1 << 30}} {
		if smoothMemory(dev, memory, bad[0], bad[1]) == nil {
			t.Errorf("%d numbers at %d were accepted", bad[1], bad[0])
		}
	}
}
