package wgsl

import (
	"fmt"
	"strings"

	"github.com/shoal/shoal/internal/emit"
	"github.com/shoal/shoal/internal/ir"
)

// nativeTypes are what a native body sees.
var nativeTypes = map[*ir.Type]string{ir.Bool: "bool", ir.I32: "i32", ir.U32: "u32", ir.F32: "f32", ir.I64: "vec2u", ir.U64: "vec2u"}

// callNative prints a call of a native body.
func (e *emitter) callNative(in *ir.Instr) {
	args := names(in.Args)
	for i, v := range in.Args {
		if v.Type == ir.I32 || v.Type == ir.F32 {
			args[i] = fmt.Sprintf("bitcast<%s>(%s)", nativeTypes[v.Type], args[i])
		}
	}
	all := e.temp("%s(%s)", e.natives.Declare(in, nativeFunc), strings.Join(args, ", "))
	for i, v := range in.Results {
		result := all
		if len(in.Results) > 1 {
			result = fmt.Sprint(all, ".r", i)
		}
		if v.Type == ir.I32 || v.Type == ir.F32 {
			result = "bitcast<u32>(" + result + ")"
		}
		e.line("let %s = %s;", name(v), result)
	}
}

// nativeFunc returns a function in which the results are variables. Several are
// returned as a struct.
func nativeFunc(name string, in *ir.Instr) string {
	n := in.Native()
	var params []string
	for i, v := range in.Args {
		params = append(params, n.Params[i]+": "+nativeTypes[v.Type])
	}
	var fields, variables string
	for i, v := range in.Results {
		fields += fmt.Sprintf(" r%d: %s,", i, nativeTypes[v.Type])
		variables += fmt.Sprintf("\tvar %s: %s;\n", n.Results[i], nativeTypes[v.Type])
	}
	declared, result, returned := "", nativeTypes[in.Results[0].Type], n.Results[0]
	if len(in.Results) > 1 {
		result = name + "_results"
		declared = fmt.Sprintf("struct %s {%s }\n", result, fields)
		returned = fmt.Sprintf("%s(%s)", result, strings.Join(n.Results, ", "))
	}
	return fmt.Sprintf("\n%sfn %s(%s) -> %s {\n%s%s\treturn %s;\n}\n",
		declared, name, strings.Join(params, ", "), result, variables, emit.Braced(n.Body), returned)
}
