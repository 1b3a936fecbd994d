package host

import (
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// A Panic is a thread's panic.
type Panic struct {
	Thread [3]int
	Frame  runtime.Frame // the innermost that a compiled kernel has too
	Msg    string
}

// Assembly, and functions with these prefixes, are single instructions of a
// compiled kernel, whose faults belong to their callers.
var builtIn = []string{
	"runtime.", "internal/", "sync/atomic.",
	"github.com/shoal/shoal.Atomic", "github.com/shoal/shoal.atomic",
	"github.com/shoal/shoal.View", "github.com/shoal/shoal.view",
	"github.com/shoal/shoal.(*View",
}

// newPanic must be called while the panicking frames are on the stack.
func newPanic(value any, thread [3]int) *Panic {
	p := &Panic{Thread: thread, Msg: message(value)}
	var pcs [32]uintptr
	frames := runtime.CallersFrames(pcs[:runtime.Callers(0, pcs[:])])
	for panicking, more := false, true; more; {
		p.Frame, more = frames.Next()
		name := p.Frame.Function
		if panicking && strings.HasSuffix(p.Frame.File, ".go") && !slices.ContainsFunc(builtIn, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			break
		}
		panicking = panicking || name == "runtime.gopanic"
	}
	return p
}

func message(value any) string {
	if err, ok := value.(runtime.Error); ok {
		return strings.TrimPrefix(err.Error(), "runtime error: ")
	}
	// Devices know no methods, so a named type prints as its underlying one.
	switch v := reflect.ValueOf(value); {
	case v.Kind() == reflect.String:
		return v.String()
	case v.Kind() == reflect.Bool:
		return strconv.FormatBool(v.Bool())
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10)
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10)
	case v.CanFloat():
		return strconv.FormatFloat(v.Float(), 'g', -1, v.Type().Bits())
	}
	return fmt.Sprint(value)
}
