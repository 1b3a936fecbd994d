package clc

import (
	"fmt"
	"strings"

	"github.com/shoal/shoal/internal/emit"
	"github.com/shoal/shoal/internal/ir"
)

// callNative prints a call of a native body.
func (e *emitter) callNative(in *ir.Instr) {
	name := e.natives.Declare(in, e.nativeFunc)
	call := fmt.Sprintf("%s(%s)", name, strings.Join(e.nameAll(in.Args), ", "))
	if len(in.Results) == 1 {
		e.define(in.Result(), call)
		return
	}
	all := e.temp(name+"_results", call)
	for i, v := range in.Results {
		e.define(v, fmt.Sprint(all, ".r", i))
	}
}

// nativeFunc returns a function in which the results are variables. Several are
// returned as a struct.
func (e *emitter) nativeFunc(name string, in *ir.Instr) string {
	n := in.Native()
	var params []string
	for i, v := range in.Args {
		params = append(params, e.typeName(v.Type)+" "+n.Params[i])
	}
	var fields, variables string
	for i, v := range in.Results {
		fields += fmt.Sprintf(" %s r%d;", e.typeName(v.Type), i)
		variables += fmt.Sprintf("\t%s %s = 0;\n", e.typeName(v.Type), n.Results[i])
	}
	typedef, result, returned := "", e.typeName(in.Results[0].Type), n.Results[0]
	if len(in.Results) > 1 {
		result = name + "_results"
		typedef = fmt.Sprintf("typedef struct {%s } %s;\n", fields, result)
		returned = fmt.Sprintf("(%s){%s}", result, strings.Join(n.Results, ", "))
	}
	return fmt.Sprintf("\n%sstatic %s %s(%s) {\n%s%s\treturn %s;\n}\n",
		typedef, result, name, strings.Join(params, ", "), variables, emit.Braced(n.Body), returned)
}
