package main

import (
	_ "embed"
	"encoding/binary"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"time"

	"github.com/shoal/shoal/bench/internal/cudac"
	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/driver/webgpu"
	"github.com/shoal/shoal/internal/emit/wgsl"
)

//go:embed wgsl/suite.wgsl
var wgslSuite string

// A wgslPeer is the WebGPU driver. It keeps the device that it opens, to run the
// suite there as WGSL written by hand.
type wgslPeer struct {
	webgpu.Driver
	device driver.Device
}

func (p *wgslPeer) Open(index int, exact bool) (_ driver.Device, err error) {
	p.device, err = p.Driver.Open(index, exact)
	return p.device, err
}

var wgslTypes = map[reflect.Kind]string{
	reflect.Float32: "f32", reflect.Int: "i32", reflect.Int32: "i32", reflect.Uint32: "u32", reflect.Uint8: "u32", reflect.Struct: "vec4f",
}

// shaderOf returns a job's kernel for groups of one shape.
func shaderOf(name string, j job, group cudac.Int3) (sh webgpu.Shader, err error) {
	kernel := regexp.MustCompile(`// ` + name + `\((.*)\)\r?\n((?:[^\r\n].*\n)+)`).FindStringSubmatch(wgslSuite)
	size := j.grid
	var bindings, fields, locals strings.Builder
	for i, param := range strings.Split(kernel[1], ", ") {
		m, ok := j.args[i].(memory)
		if !ok {
			arg := j.args[i]
			if n, ok := arg.(int); ok {
				arg = int32(n)
			}
			if sh.Uniforms, err = binary.Append(sh.Uniforms, binary.LittleEndian, arg); err != nil {
				return sh, err
			}
			fmt.Fprintf(&fields, "%s: %s, ", param, wgslTypes[reflect.TypeOf(arg).Kind()])
			fmt.Fprintf(&locals, "let %s = args.%[1]s;\n", param)
			continue
		}
		n, err := m.native()
		if err != nil {
			return sh, err
		}
		access, element := "read_write", wgslTypes[m.elemType().Kind()]
		switch m.role() {
		case isInput:
			access = "read"
		case isAccumulator:
			element = "atomic<" + element + ">"
		case isDestination:
			if m.elemType().Size() == 1 {
				size.X = (size.X + 3) / 4
			}
		}
		sh.Buffers, sh.Writable = append(sh.Buffers, n.Handle), append(sh.Writable, m.role() != isInput)
		fmt.Fprintf(&bindings, "@group(0) @binding(%d) var<storage, %s> %s: array<%s>;\n", len(sh.Buffers), access, param, element)
	}

	// A long row of groups is folded, since a dispatch has at most 65,535 along an axis.
	folded, _ := wgsl.Fold([2]uint32{uint32((size.X-1)/group.X + 1), uint32((size.Y-1)/group.Y + 1)})
	sh.Groups = [3]uint32{folded[0], folded[2], folded[1]}
	sh.Uniforms, err = binary.Append(sh.Uniforms, binary.LittleEndian, []int32{int32(size.X), int32(size.Y), int32(folded[0]) * int32(group.X)})
	sh.Source = fmt.Sprintf(`struct Args { %s sizeX: i32, sizeY: i32, fold: i32 }
@group(0) @binding(0) var<uniform> args: Args;
%s
@compute @workgroup_size(%d, %d)
fn main(@builtin(global_invocation_id) id: vec3u) {
let t = vec2i(i32(id.x) + i32(id.z) * args.fold, i32(id.y));
if (t.x >= args.sizeX || t.y >= args.sizeY) { return; }
let cell = t.y * args.sizeX + t.x;
%s%s}`, &fields, &bindings, group.X, group.Y, &locals, kernel[2])
	return sh, err
}

// measure returns the time at the best group shape, whose results it checks.
func (p *wgslPeer) measure(name string, t trial) (time.Duration, cudac.Int3, error) {
	timers := map[cudac.Int3]timer{}
	return t.measurePeer("WGSL", t.dev.Info().MaxGroupSize, func(group cudac.Int3) timer {
		if timers[group] == nil {
			sh, err := shaderOf(name, t.job, group)
			if err == nil {
				timers[group], err = sh.Timer(p.device)
			}
			if err != nil {
				return func() (time.Duration, error) { return 0, err }
			}
		}
		return timers[group]
	})
}
