package conformance

import (
	"fmt"
	"path"
	"reflect"
	"runtime"
	"strings"
	"unsafe"

	"github.com/shoal/shoal"
)

// An outcome is what a launch leaves behind.
type outcome struct {
	memory [][]byte // of each region, without its margins
	// faults has each faulting thread's first fault in plain Go, and the one
	// that a device reports.
	faults map[shoal.Dim]fault
}

type fault struct {
	file string // without its folder
	line int
	msg  string
}

func (f fault) String() string { return fmt.Sprintf("%q at %s:%d", f.msg, f.file, f.line) }

// describe returns c's arguments without putting them on a device.
func (c *Case) describe() *Args {
	args := &Args{grid: c.Grid, skew: c.Skew}
	c.Call(args)
	return args
}

// plainGo calls kernel once for each of c's cells.
func (c *Case) plainGo(kernel any) *outcome {
	args := c.describe()
	out := &outcome{faults: map[shoal.Dim]fault{}}
	memory := map[*region]reflect.Value{}
	for _, r := range args.regions {
		slice, data := r.clone()
		memory[r] = slice
		out.memory = append(out.memory, data)
	}
	var thread shoal.Thread
	in := []reflect.Value{reflect.ValueOf(&thread).Elem()}
	for _, p := range args.params {
		if p.region != nil {
			p.value = memory[p.region]
		}
		in = append(in, p.value)
	}
	// Results are stored after every thread has finished.
	results := make([]reflect.Value, len(args.dests))
	for i, r := range args.dests {
		results[i], _ = r.clone()
	}

	fn, size := reflect.ValueOf(kernel), c.Grid
	for cell := range size.X * size.Y * size.Z {
		at := shoal.Dim{X: cell % size.X, Y: cell / size.X % size.Y, Z: cell / size.X / size.Y}
		thread = shoal.Thread{X: at.X, Y: at.Y, Z: at.Z, Size: size}
		values, f := try(fn, in)
		if f != nil {
			out.faults[at] = *f
		}
		for i, v := range values {
			results[i].Index(cell).Set(v)
		}
	}
	for i, r := range args.dests {
		reflect.Copy(memory[r], results[i])
	}
	return out
}

// clone returns a copy of r's first contents, as a slice and as its bytes.
func (r *region) clone() (reflect.Value, []byte) {
	n := len(r.initial) / int(r.elem.Size())
	slice := reflect.MakeSlice(reflect.SliceOf(r.elem), n, n)
	data := unsafe.Slice((*byte)(slice.UnsafePointer()), len(r.initial))
	copy(data, r.initial)
	return slice, data
}

// try calls fn and turns its panic into a fault.
func try(fn reflect.Value, in []reflect.Value) (results []reflect.Value, f *fault) {
	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		var callers [32]uintptr
		frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers[:])])
		frame, more := frames.Next()
		for more && (strings.HasPrefix(frame.Function, "runtime.") || isViewCode(frame.Function)) {
			frame, more = frames.Next()
		}
		if strings.HasPrefix(frame.Function, "reflect.") {
			panic(fmt.Sprintf("conformance: the case's arguments do not fit %v: %v", fn.Type(), cause))
		}
		f = &fault{path.Base(frame.File), frame.Line, strings.TrimPrefix(fmt.Sprint(cause), "runtime error: ")}
	}()
	return fn.Call(in), nil
}

// isViewCode reports whether a function is one of a view's, whose faults are its caller's.
func isViewCode(function string) bool {
	name, ours := strings.CutPrefix(function, "github.com/shoal/shoal.")
	return ours && strings.HasPrefix(strings.ToLower(strings.TrimPrefix(name, "(*")), "view")
}
