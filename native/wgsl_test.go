package native_test

import (
	"testing"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/native"
)

func onWebGPU(t *testing.T, test func(*testing.T, *shoal.Device)) {
	onNativeDevices(t, func(t *testing.T, dev *shoal.Device) {
		if dev.Info().Backend != "webgpu" {
			t.Skip("not WebGPU")
		}
		test(t, dev)
	})
}

func TestCommentErrorsOfWGSL(t *testing.T) {
	const kernel = "@group(0) @binding(0) var<storage, read_write> x: u32; @compute @workgroup_size(1) fn f() { x = 7; }"
	onWebGPU(t, func(t *testing.T, dev *shoal.Device) {
		for _, comment := range []string{"// caf\xe9\n", "// old\r", "// a\u2028", "/* a //* b */ */", "const k = 2*/**/3;"} {
			k, err := native.Load(dev, native.Source{WGSL: comment + kernel, Group: shoal.Grid(1)})
			if err != nil {
				t.Errorf("after %q: %v", comment, err)
				continue
			}
			x := []uint32{0}
			ok(t, dev.Run(ctx, shoal.Grid(1), must(k.Call(x))))
			equal(t, x, []uint32{7})
		}
	})
}

// WebGPU refuses to dispatch with a binding that is too small, and that must not cost the device.
func TestSizeErrorsOfWGSL(t *testing.T) {
	const module = `const n = 100;
alias Row = array<u32, n>;
struct Wide { @size(512) first: u32, last: u32 }
@group(0) @binding(0) var<storage, read_write> row: Row;
@group(0) @binding(1) var<uniform> wide: Wide;
@compute @workgroup_size(1) fn f() { row[n - 1] = wide.last; }`
	onWebGPU(t, func(t *testing.T, dev *shoal.Device) {
		k, row := must(native.Load(dev, native.Source{WGSL: module, Group: shoal.Grid(1)})), make([]uint32, 100)
		run := func(row []uint32, wide any) error { return dev.Run(ctx, shoal.Grid(1), must(k.Call(row, wide))) }
		for value := range uint32(2) {
			is(t, run(row[:99], [129]uint32{}), shoal.ErrRange, "too small")
			is(t, run(row, [4]uint32{}), shoal.ErrRange, "too small")
			ok(t, run(row, [129]uint32{128: value + 1}))
			equal(t, row[99:], []uint32{value + 1})
		}
	})
}
