package emit

import (
	"fmt"
	"strings"

	"github.com/shoal/shoal/internal/ir"
)

// Natives gathers a function for each native body that a kernel uses.
type Natives struct {
	names map[string]string
	text  strings.Builder
}

// Declare returns the name of the function for a native instruction. The first
// time, it has define write that function.
func (n *Natives) Declare(in *ir.Instr, define func(name string, in *ir.Instr) string) string {
	key := ir.FuncOf(ir.TypesOf(in.Args), ir.TypesOf(in.Results)).String() + in.Str
	if n.names == nil {
		n.names = map[string]string{}
	}
	if n.names[key] == "" {
		n.names[key] = fmt.Sprint("shoal_native", len(n.names))
		n.text.WriteString(define(n.names[key], in))
	}
	return n.names[key]
}

// String returns the functions.
func (n *Natives) String() string { return n.text.String() }

// Braced returns a native body as a block inside a function.
func Braced(body string) string {
	return "\t{\n\t\t" + strings.ReplaceAll(body, "\n", "\n\t\t") + "\n\t}\n"
}
