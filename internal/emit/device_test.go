package emit_test

import (
	"errors"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/driver/cpu"
	"github.com/shoal/shoal/internal/driver/cuda"
	"github.com/shoal/shoal/internal/driver/opencl"
	"github.com/shoal/shoal/internal/driver/webgpu"
	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/ir/interp"
	"github.com/shoal/shoal/internal/ir/irtest"
	"github.com/shoal/shoal/internal/opt"
	"github.com/shoal/shoal/internal/plan"
)

// A device is one that runs what an emitter prints.
type device struct {
	driver.Device
	lacks opt.Features
	lanes int // of a CPU
}

// onDevices runs test on each back end's fastest GPU or vector unit, or on the back end that
// SHOAL_DEVICE names.
func onDevices(t *testing.T, test func(*testing.T, device)) {
	for _, b := range []driver.Backend{
		{Name: "cpu", Driver: cpu.Driver{}}, {Name: "cuda", Driver: cuda.Driver{}},
		{Name: "opencl", Driver: opencl.Driver{}}, {Name: "webgpu", Driver: webgpu.Driver{}},
	} {
		t.Run(b.Name, func(t *testing.T) {
			infos, err := b.Driver.Devices()
			if os.Getenv("SHOAL_DEVICE") == b.Name {
				must(infos, err)(t)
			} else if err != nil || !infos[0].GPU && infos[0].Target.Lanes == 0 {
				t.Skip("no GPU: ", err)
			}
			opened := must(b.Driver.Open(0, infos[0].LooseFloats))(t)
			defer opened.Close()
			test(t, device{opened, infos[0].Target.Lacks, 2 * infos[0].Target.Lanes})
		})
	}
}

func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

// runOn returns p's image after a launch.
func runOn(t *testing.T, device device, p irtest.Program) []byte {
	image := p.Image()
	host := driver.HostMemory(unsafe.Pointer(&image[0]), int64(len(image)))
	code := must(device.Load(&plan.Variant{Func: opt.Emulate(p.Func, device.lacks, p.GroupSize), GroupSize: p.GroupSize, Lanes: device.lanes}))(t)
	memory := must(device.Alloc(host.Size, driver.OnDevice))(t)
	stream := must(device.NewStream(false))(t)
	err := errors.Join(stream.Copy(memory, host),
		stream.Dispatch(&driver.Dispatch{Code: code, Groups: p.Groups, GroupSize: p.GroupSize,
			Params: irtest.Params(memory.Addr), Memories: []driver.Memory{memory}, Context: t.Context()}),
		stream.Copy(host, memory), stream.Wait(), stream.Close(), device.Free(memory, driver.OnDevice))
	return must(image, err)(t)
}

func TestProgramsOnDevices(t *testing.T) {
	onDevices(t, func(t *testing.T, device device) {
		for _, p := range irtest.Programs(t) {
			if device.lacks&opt.Exits != 0 {
				p = p.LeavingTogether()
			}
			if device.lanes > 0 && p.Record[ir.RecordSite] != 0 {
				p.After = nil // a fault stops the other threads at once
			}
			t.Run(p.Name, func(t *testing.T) { p.Check(t, runOn(t, device, p)) })
		}
	})
}

// edgeSlots is the length of each type's table of operands, and the side of the grid.
const edgeSlots = 64

func edge(t *ir.Type, slot int) int64 {
	edges := irtest.Edges(t)
	return edges[slot%len(edges)]
}

// A probe is a form applied to edge operands: the first by thread, and the second
// by group, or else a constant.
type probe struct {
	irtest.Form
	constant *int64
}

func probesOf(op ir.Op, forms []irtest.Form) (probes []probe) {
	for _, form := range forms {
		if form.Op != op {
			continue
		}
		probes = append(probes, probe{Form: form})
		if len(form.Args) == 2 && slices.Contains([]ir.Op{ir.OpDiv, ir.OpRem, ir.OpShl, ir.OpShr, ir.OpRotl, ir.OpMin, ir.OpMax}, op) {
			for _, n := range irtest.Edges(form.Args[1]) {
				probes = append(probes, probe{form, &n})
			}
		}
	}
	return probes
}

// sweep returns a program that leaves each probe's results after the tables, and
// for each probe where they start.
// If uniform is set, each thread is a group.
func sweep(t *testing.T, probes []probe, uniform bool) (p irtest.Program, starts []int) {
	var s irtest.Script
	var data []int64
	x, y := "%901", s.Value(ir.I32, "groupid")
	if uniform {
		x = s.Value(ir.I32, "groupid #1")
	}
	z := s.Value(ir.I32, "xor %s %s", x, s.Value(ir.I32, "shr %s %s", y, s.Constant(ir.U32, 1)))
	cell := s.Value(ir.I32, "add %s %s", x, s.Value(ir.I32, "mul %s %s", y, s.Constant(ir.I32, edgeSlots)))
	// A value of any size has a word to itself.
	word := func(typ *ir.Type, index string) string {
		return s.Value(ir.I32, "mul %s %s", index, s.Constant(ir.I32, 8/typ.Size))
	}
	operands := map[*ir.Type][]string{}
	for _, typ := range irtest.Scalars {
		for _, slot := range []string{x, y, z} {
			operands[typ] = append(operands[typ], s.Value(typ, "load #%d %%900 %s %%902", int64(len(data))*8/typ.Size, word(typ, slot)))
		}
		for slot := range edgeSlots {
			data = append(data, edge(typ, slot))
		}
	}
	for _, probe := range probes {
		var args []string
		for i, typ := range probe.Args {
			args = append(args, operands[typ][i])
		}
		index, results := cell, edgeSlots*edgeSlots
		if probe.constant != nil {
			args[1], index, results = s.Constant(probe.Args[1], *probe.constant), x, edgeSlots
		}
		typ := probe.Result
		result := s.Value(typ, "%s #%d %s", probe.Op, probe.Int, strings.Join(args, " "))
		if typ.IsInteger() { // which shows the spare bits of its register too
			typ, result = ir.I64, s.Value(ir.I64, "conv %s", result)
		}
		s.Do("store #%d %%900 %s %%902 %s", int64(len(data))*8/typ.Size, word(typ, index), result)
		starts, data = append(starts, len(data)), append(data, make([]int64, results)...)
	}
	p = irtest.NewProgram(t, "", edgeSlots, "", s.String())
	p.Groups[0], p.Before = edgeSlots, data
	if uniform {
		p.GroupSize, p.Groups[1] = 1, edgeSlots
	}
	return p, append(starts, len(data))
}

func (p probe) accepts(got, want, second int64) bool {
	switch p.Op {
	case ir.OpNeg, ir.OpAbs, ir.OpSelect, ir.OpBitcast:
		return got == want
	case ir.OpDiv, ir.OpRem:
		if second == 0 && p.Result.IsInteger() {
			return true
		}
	case ir.OpApprox:
		g, w := ir.FloatValue(ir.F32, got), ir.FloatValue(ir.F32, want)
		if math.Abs(g-w) <= 0x1p-20*math.Abs(w) && !math.IsInf(w, 0) {
			return true
		}
	}
	return irtest.Same(p.Result, got, want)
}

func TestEveryFormOnDevices(t *testing.T) {
	onDevices(t, func(t *testing.T, device device) {
		testEveryForm(t, device, false)
		if device.lanes > 0 { // which has other instructions for what all threads share
			t.Run("uniform", func(t *testing.T) { testEveryForm(t, device, true) })
		}
	})
}

func testEveryForm(t *testing.T, device device, uniform bool) {
	forms := irtest.Forms()
	for op := ir.OpAdd; op <= ir.OpPoll; op++ {
		probes := probesOf(op, forms)
		if len(probes) == 0 {
			continue
		}
		t.Run(op.String(), func(t *testing.T) {
			p, starts := sweep(t, probes, uniform)
			got, want := runOn(t, device, p), p.Image()
			if err := interp.Run(p.Func, p.Launch(want)); err != nil {
				t.Fatal(err)
			}
			for i, probe := range probes {
				for at := starts[i]; at < starts[i+1]; at++ {
					g, w, cell := irtest.Data(got, at), irtest.Data(want, at), at-starts[i]
					if g == w {
						continue
					}
					first, second := edge(probe.Args[0], cell%edgeSlots), edge(probe.Args[min(1, len(probe.Args)-1)], cell/edgeSlots)
					kind := "variable"
					if probe.constant != nil {
						second, kind = *probe.constant, "constant"
					}
					if !probe.accepts(g, w, second) {
						t.Errorf("%v of %#x and the %s %#x is %#x, want %#x", probe.Form, first, kind, second, g, w)
						break
					}
				}
			}
		})
	}
}
