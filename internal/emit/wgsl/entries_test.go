package wgsl

import (
	"fmt"
	"strings"
	"testing"

	"github.com/shoal/shoal/internal/driver"
)

func describeWith(declarations string) (driver.Signature, error) {
	return Describe(driver.Foreign{Group: [3]int{8, 1, 1}, Source: declarations + "\n@must_use fn helper() {}\n@compute @workgroup_size(8u,) fn f() {}"})
}

func TestLeastSizes(t *testing.T) {
	const structs = "struct A { u: f32, v: vec2<f32>, w: vec3f, }\nstruct B { a: array<A, 2>, n: atomic<u32>, rest: array<vec3h> }\nstruct C { @size(32) x: f32 }\nstruct D { d: D }\n"
	for declared, want := range map[string][2]int64{ // in storage, and as a uniform
		"u32": {4, 4}, "vec3<i32>": {12, 12}, "array<f32>": {4, 4}, "array<vec3f, 2>": {32, 28}, "mat2x3f": {32, 28},
		"A": {32, 28}, "B": {80, 78}, "C": {}, "D": {}, "Unknown": {},
	} {
		s, err := describeWith(structs + fmt.Sprintf("@group(0) @binding(0) var<storage> s: %s;\n@group(0) @binding(1) var<uniform> u: %[1]s;", declared))
		if err != nil || [2]int64{s.Params[0].Least, s.Params[1].Least} != want {
			t.Errorf("%s gives %v, %v; want %v", declared, s, err, want)
		}
	}
}

func TestWhatCannotBeBound(t *testing.T) {
	for declarations, says := range map[string]string{
		"@group(1) @binding(0) var<uniform> x: u32;":                                            "use @group(0)",
		"@group(0) @binding(1) var<uniform> x: u32;":                                            "number the bindings",
		"@group(0) @binding(0) var<uniform> x: u32; @group(0) @binding(0) var<uniform> y: u32;": "the binding of y",
		"@group(0) @binding(0) var image: texture_2d<f32>;":                                     "only buffers",
		"@compute @workgroup_size(8) fn g() {}":                                                 "is not one of g, f",
		"@compute @workgroup_size(8, 2) fn g() {} /* /* */":                                     "workgroup size [8 2]",
	} {
		if _, err := describeWith(declarations); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s gives %v, want %q", declarations, err, says)
		}
	}
}
