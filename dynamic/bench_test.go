package dynamic_test

import (
	"testing"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/dynamic"
	"github.com/shoal/shoal/dynamic/saved"
	"github.com/shoal/shoal/internal/opt"
)

const saxpy = marked + "func saxpy(t shoal.Thread, a float32, x, y []float32) float32 { return a*x[t.X] + y[t.X] }"

// asReleased turns off the checks between passes, which tests have on.
func asReleased(b *testing.B) {
	was := opt.Verifying
	opt.Verifying = false
	b.Cleanup(func() { opt.Verifying = was })
}

func BenchmarkCompile(b *testing.B) {
	asReleased(b)
	for name, text := range map[string]string{"saxpy": saxpy, "statements": everyStatement} {
		p := &dynamic.Program{AllowNative: true}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				ok(b, p.Replace("text.go", text))
				must(p.Compile(""))
			}
		})
	}
}

func BenchmarkLoad(b *testing.B) {
	asReleased(b)
	data := must(dynamic.Compile(saxpy)).Save()
	for b.Loop() {
		must(saved.Load(data))
	}
}

func BenchmarkTextToResult(b *testing.B) {
	asReleased(b)
	dev, x := open(b), make([]float32, 1000)
	for b.Loop() {
		k := must(dynamic.Compile(saxpy))
		results[float32](b, dev, k, len(x), 2, x, x)
		ok(b, k.Close())
	}
}

func BenchmarkCallAndRun(b *testing.B) {
	asReleased(b)
	for name, n := range map[string]int{"small": 64, "large": 1 << 20} {
		b.Run(name, func(b *testing.B) {
			dev, k := open(b), must(dynamic.Compile(saxpy))
			out, x, y := must(shoal.Make[float32](dev, n)), must(shoal.Make[float32](dev, n)), must(shoal.Make[float32](dev, n))
			for b.Loop() {
				if err := dev.Run(ctx, shoal.Grid(n), must(k.Call(out, float32(2), x, y))); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
