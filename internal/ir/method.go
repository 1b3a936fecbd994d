package ir

import (
	"strconv"
	"strings"
)

// Method returns the name by which a call refers to a method of an entry's i'th type
// parameter, such as "$0.area". The receiver is its first argument.
func Method(i int, name string) string { return "$" + strconv.Itoa(i) + "." + name }

// MethodName returns the method's own name, if callee is one that Method gave.
func MethodName(callee string) (name string, ok bool) {
	_, name, _ = strings.Cut(callee, ".")
	return name, strings.HasPrefix(callee, "$")
}
