package shoal_test

import (
	"fmt"
	"runtime"
	"slices"
	"testing"
	"unsafe"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/internal/core"
	"github.com/shoal/shoal/internal/plan"
)

// A chain is launches from in to out, through temporaries of the same length.
type chain struct {
	shoal.Launcher
	in, out *shoal.Buffer[int32]
}

const side = 40

var line, square = shoal.Grid(side * side), shoal.Grid(side, side)

func (c chain) temp() *shoal.Buffer[int32] { return must(shoal.Scratch[int32](c.Launcher, side*side)) }

// step launches a kernel into a new temporary.
func (c chain) step(grid shoal.Dim, call func(dst *shoal.Buffer[int32]) shoal.Call) *shoal.Buffer[int32] {
	dst := c.temp()
	c.Launch(grid, call(dst))
	return dst
}

type ints = *shoal.Buffer[int32]

func (c chain) plus(in ints, k int32) ints {
	return c.step(line, func(dst ints) shoal.Call { return plusCall(dst, in, k) })
}

func view(b ints) shoal.View2D[int32] { return must(shoal.NewView2D[int32](b, side, side)) }

var fusions = map[string]struct {
	launches int64 // that are left
	faults   bool
	steps    func(c chain)
}{
	"five in a row": {1, false, func(c chain) {
		c.Launch(line, plusCall(c.out, c.plus(c.plus(c.plus(c.plus(c.in, 1), 2), 3), 4), 5))
	}},
	"diamond": {1, false, func(c chain) {
		a := c.plus(c.in, 1)
		c.Launch(line, foldCall[int32](c.out, a, c.step(line, func(dst ints) shoal.Call { return reversedCall(dst, a) }), largerFunc[int32]()))
	}},
	"one temporary, in place": {1, false, func(c chain) {
		a := c.plus(c.in, 1)
		c.Launch(line, plusCall(a, a, 2))
		c.Launch(line, blurCall(a, a))
		c.Launch(line, tripleCall(c.out, a))
	}},
	"back into its input": {1, false, func(c chain) {
		c.Launch(line, plusCall(c.out, c.step(line, func(dst ints) shoal.Call { return tripleCall(dst, c.out) }), 1))
	}},
	"not over an input that neighbours need": {2, false, func(c chain) { c.Launch(line, blurCall(c.out, c.plus(c.out, 1))) }},
	"not past a change of its input": {3, false, func(c chain) {
		a := c.plus(c.out, 1)
		c.Launch(line, bumpCall(c.out, 7))
		c.Launch(line, foldCall[int32](c.out, a, c.out, largerFunc[int32]()))
	}},
	"structs and two results": {1, false, func(c chain) {
		pairs, negated := must(shoal.Scratch[pair](c.Launcher, side*side)), c.temp()
		c.Launch(line, splitCall(pairs, negated, c.in))
		c.Launch(line, mergeCall(c.out, pairs, negated, 3))
	}},
	"a view": {1, false, func(c chain) {
		c.Launch(shoal.Grid(100), blurCall(must(c.out.Slice(1, 101)), must(c.plus(c.in, 1).Slice(7, 107))))
	}},
	"an image into a stencil": {1, false, func(c chain) {
		c.Launch(square, edgesCall(c.out, c.step(square, func(dst ints) shoal.Call { return shadeCall(dst, c.in, side) }), side))
	}},
	"coordinates from an index": {1, false, func(c chain) {
		c.Launch(line, reversedCall(c.out, c.step(square, func(dst ints) shoal.Call { return slopeCall(dst, c.in) })))
	}},
	"a product's epilogue": {1, false, func(c chain) {
		c.Launch(line, plusCall(c.out, c.step(square, func(dst ints) shoal.Call { return productCall(dst, c.in, c.in, side) }), 1))
	}},
	"not a product into a product": {2, false, func(c chain) {
		a := c.step(square, func(dst ints) shoal.Call { return productCall(dst, c.in, c.in, side) })
		c.Launch(square, productCall(c.out, a, a, side))
	}},
	"loops and arrays": {1, false, func(c chain) {
		c.Launch(line, reversedCall(c.out, c.step(line, func(dst ints) shoal.Call { return digitsCall(dst, c.in) })))
	}},
	"a reduction": {1, false, func(c chain) {
		total := new(int32)
		c.Launch(shoal.Grid(64), groupTotalCall(c.plus(c.in, 1), total))
		shoal.LaunchCopy[int32](c.Launcher, must(c.out.Slice(0, 1)), unsafe.Slice(total, 1))
	}},
	"lanes that could read it and do not": {1, false, func(c chain) {
		some := shoal.Grid(side*side - 1)
		extra, in := must(shoal.Scratch[int32](c.Launcher, some.X)), must(c.in.Slice(1, side*side))
		c.Launch(some, plusCall(extra, in, 1))
		c.Launch(some, maybeAddCall(must(c.out.Slice(0, some.X)), in, extra, false))
	}},
	"two-dimensional views": {1, false, func(c chain) {
		a := view(c.temp())
		c.Launch(square, flipAndScaleCall(a, view(c.in).Transpose()))
		c.Launch(shoal.Grid(30, 20), fromViewCall(must(c.out.Slice(0, 600)), a.Sub(3, 5, 20, 30).Transpose()))
	}},
	"one half into the other": {3, false, func(c chain) {
		a, half := c.plus(c.in, 1), side*side/2
		c.Launch(shoal.Grid(side, side/2), fromViewCall(must(a.Slice(0, half)), view(a).Sub(0, side/2, side, side/2)))
		c.Launch(line, plusCall(c.out, a, 1))
	}},
	"a view's fault": {1, true, func(c chain) {
		c.Launch(shoal.Grid(5), fromViewCall(must(c.out.Slice(0, 5)), view(c.plus(c.in, 1)).Sub(side-4, side-1, 4, 1)))
	}},
	"the largest element": {1, false, func(c chain) {
		bytes := must(shoal.Scratch[[64]uint8](c.Launcher, side*side))
		c.Launch(line, spreadCall(bytes, c.in))
		c.Launch(line, someBytesCall(c.out, bytes))
	}},
	"not as another type": {2, false, func(c chain) {
		c.Launch(shoal.Grid(100), someBytesCall(must(c.out.Slice(0, 100)), must(shoal.As[[64]uint8](c.plus(c.in, 1)))))
	}},
	"a consumer's fault": {1, true, func(c chain) {
		at := count(0, side*side)
		at[77] = 1 << 30
		c.Launch(line, gatherCall(c.out, c.plus(c.in, 1), at))
	}},
	"not a producer that can fault": {2, true, func(c chain) {
		a := c.step(line, func(dst ints) shoal.Call { return divideCall(dst, c.in, count(-9, side*side)) })
		c.Launch(shoal.Grid(3), plusCall(must(c.out.Slice(0, 3)), a, 1))
	}},
	"nothing reads it": {0, false, func(c chain) { c.plus(c.in, 1) }},
}

func TestFusionEqualsSeparateLaunches(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2)) // with many cores, a small reduction is rightly not fused
	plain := open(t, shoal.Use("go"))
	// Each run takes the next variant.
	var variant, variants int
	everyVariant := func(c *core.Config) {
		c.Tuning.Force = func(n int) int {
			variants = max(variants, n)
			return variant % n
		}
	}
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		for name, test := range fusions {
			t.Run(name, func(t *testing.T) {
				data := count(-50, side*side)
				reference := chain{plain, must(shoal.Upload(plain, data)), must(shoal.Upload(plain, data))}
				test.steps(reference)
				wantErr := plain.Wait(ctx)

				in, out := must(shoal.Upload(dev, data)), must(shoal.Upload(dev, data))
				variant, variants = 0, 1
				p := record(t, dev, func(r *shoal.Recorder) { test.steps(chain{r, in, out}) })
				slow := dev.Info().Backend == "opencl" || dev.Info().Backend == "webgpu" || testing.Short()
				for ; variant < variants && (variant == 0 || !slow); variant++ {
					ok(t, out.Write(0, slices.Clone(data)))
					before := dev.Stats().Launches
					if err := p.Run(ctx); test.faults {
						equal(t, []shoal.Fault{*wantFault(t, err)}, *wantFault(t, wantErr))
					} else {
						ok(t, err)
						holds(t, out, must(reference.out.Download())...)
					}
					// The go device fuses nothing, and the host's devices begin nothing that a fault dooms.
					counts := dev.Info().Backend != "go" && !(test.faults && dev.Info().HostMemory)
					if got := dev.Stats().Launches - before; counts && got != test.launches {
						t.Fatalf("%d launches are left, want %d", got, test.launches)
					}
				}
			})
		}
	}, everyVariant)
}

func TestFusedTemporariesNeverExist(t *testing.T) {
	dev := open(t, shoal.Use("interp"), shoal.MemoryLimit(1<<20))
	var total int32
	p := record(t, dev, func(r *shoal.Recorder) {
		const n = 1 << 30
		all := shoal.Temp[int](r, n)
		r.Launch(shoal.Grid(n), cellIndexCall(all))
		r.Launch(shoal.Grid(1), lastOfCall(unsafe.Slice(&total, 1), all))
	})
	ok(t, p.Run(ctx))
	equal(t, []int32{total}, 1<<30-1)
}

// A GPU's first choice of code has the same shape and memory traffic either way.
func TestFusionIsAsGoodAsByHand(t *testing.T) {
	const side = 2048
	var last string
	dev := open(t, shoal.Use("interp"), func(c *core.Config) {
		c.Tuning.Selected = func(v *plan.Variant, _ bool) {
			accesses := map[string]int{}
			for in := range v.Func.Body.All() {
				if in.Op.IsAccess() {
					_, width := in.Accessed()
					accesses[fmt.Sprint(in.Op, width)]++
				}
			}
			last = fmt.Sprint(v, accesses, len(v.Checks()))
		}
	})
	in, out := must(shoal.Make[int32](dev, side*side)), must(shoal.Make[int32](dev, side*side))
	line, square := shoal.Grid(side*side), shoal.Grid(side, side)
	for name, test := range map[string]struct {
		grid   shoal.Dim
		byHand shoal.Call
		steps  func(r *shoal.Recorder, a, b ints)
	}{
		"chain": {line, plusThreeCall(out, in, 1, 2, 3), func(r *shoal.Recorder, a, b ints) {
			r.Launch(line, plusCall(a, in, 1))
			r.Launch(line, plusCall(b, a, 2))
			r.Launch(line, plusCall(out, b, 3))
		}},
		"epilogue": {square, productPlusCall(out, in, in, side, 1), func(r *shoal.Recorder, a, _ ints) {
			r.Launch(square, productCall(a, in, in, side))
			r.Launch(line, plusCall(out, a, 1))
		}},
		"stencil": {square, shadedEdgesCall(out, in, side), func(r *shoal.Recorder, a, _ ints) {
			r.Launch(square, shadeCall(a, in, side))
			r.Launch(square, edgesCall(out, a, side))
		}},
	} {
		ok(t, dev.Prepare(test.grid, test.byHand))
		want := last
		record(t, dev, func(r *shoal.Recorder) {
			test.steps(r, shoal.Temp[int32](r, side*side), shoal.Temp[int32](r, side*side))
		})
		if last != want {
			t.Errorf("%s: fusion gives\n%s, and by hand it is\n%s", name, last, want)
		}
	}
}
