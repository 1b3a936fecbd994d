// Package lazy keeps work that few programs need out of the start of all of them.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp returns a function that compiles a valid expression when it is first called.
func Regexp(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}
