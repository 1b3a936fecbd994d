package inspect

import (
	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/emit/clc"
	"github.com/shoal/shoal/internal/emit/ptx"
	"github.com/shoal/shoal/internal/emit/wgsl"
	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/opt"
	"github.com/shoal/shoal/internal/plan"
)

// Target is a large GPU.
var Target = plan.Target{Name: "typical", Units: 132, SharedBytes: 48 << 10, MaxGroupSize: 1024, MaxParams: 512}

// Target returns that GPU as it is through the request's language.
func (r Request) Target() plan.Target {
	t := Target
	t.Language, t.Lacks = r.Language, map[string]opt.Features{ir.OpenCL: opt.OpenCLLacks, ir.WGSL: opt.WGSLLacks}[r.Language.Name]
	return t
}

// Print returns a variant for r.Target() in the request's language.
func (r Request) Print(v *plan.Variant) (string, error) {
	switch r.Language.Name {
	case ir.OpenCL:
		return clc.Emit(v.Func, v.GroupSize, clc.Dialect{OffsetBits: driver.OffsetBits}).Source, nil
	case ir.WGSL:
		k := wgsl.New(v.Func, wgsl.Options{GroupSize: v.GroupSize, Exact: r.Exact, Float64: true})
		buffers := make([]int, len(k.Memories)) // one each
		for i := range buffers {
			buffers[i] = i
		}
		text, _, err := k.Emit(buffers)
		return text, err
	}
	return ptx.Emit(v.Func, v.GroupSize, r.Language.SM), nil
}
