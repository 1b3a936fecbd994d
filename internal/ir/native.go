package ir

import (
	"slices"
	"strconv"
	"strings"

	"github.com/shoal/shoal/internal/lazy"
)

// The languages of native code.
const (
	PTX    = "ptx"
	OpenCL = "opencl"
	WGSL   = "wgsl"
)

// Languages lists them.
var Languages = []string{PTX, OpenCL, WGSL}

// A Language is the native code that a device takes. The zero value takes none.
type Language struct {
	Name string
	SM   int // for PTX, the compute capability as 10×major + minor
}

// A Native is a function's body in a device's own language. Its results depend
// only on its parameters, and nothing more is assumed of them.
type Native struct {
	Language        string
	Params, Results []string // the names by which Body knows them
	Body            string
}

// Suits reports whether a device can use n in place of the function's own body.
func (n Native) Suits(l Language) bool {
	if n.Language != PTX || l.Name != PTX {
		return n.Language == l.Name
	}
	_, sm, _ := n.SplitPTX()
	return sm <= l.SM
}

var ptxHeader = lazy.Regexp(`(?m)^\s*\.(?:version\s+(\d{1,2})\.(\d)|target\s+sm_(\d{1,3}))\s*(?://.*)?$`)

// SplitPTX takes the .version and .target lines out of a body. It gives both
// numbers as 10×major + minor, or as zero if there is no such line.
func (n Native) SplitPTX() (version, sm int, rest string) {
	for _, m := range ptxHeader().FindAllStringSubmatch(n.Body, -1) {
		v, _ := strconv.Atoi(m[1] + m[2]) // whichever line it is not gives zero
		s, _ := strconv.Atoi(m[3])
		version, sm = max(version, v), max(sm, s)
	}
	return version, sm, ptxHeader().ReplaceAllString(n.Body, "")
}

// Operand returns the string of the native instruction that runs n.
func (n Native) Operand() string {
	return strings.Join([]string{n.Language, strings.Join(n.Params, " "), strings.Join(n.Results, " "), n.Body}, "\n")
}

// Native returns what a native instruction runs.
func (in *Instr) Native() Native {
	parts := append(strings.SplitN(in.Str, "\n", 4), "", "", "")
	return Native{parts[0], strings.Fields(parts[1]), strings.Fields(parts[2]), parts[3]}
}

// NativeTakes reports whether a body in a language can take or return a t.
func NativeTakes(language string, t *Type) bool {
	return t == Bool || (t.IsInteger() || t.IsFloat()) && t.Size >= 4 && (language != WGSL || t != F64)
}

var nativeName = lazy.Regexp(`^[A-Za-z_][A-Za-z0-9_]*$`)

// IsNativeName reports whether every language can spell a name.
func IsNativeName(name string) bool { return nativeName().MatchString(name) }

func (n Native) fits(params, results []*Type) bool {
	return slices.Contains(Languages, n.Language) && len(n.Params) == len(params) && len(n.Results) == len(results) && len(results) > 0 &&
		!slices.ContainsFunc(slices.Concat(n.Params, n.Results), func(name string) bool { return !IsNativeName(name) }) &&
		!slices.ContainsFunc(slices.Concat(params, results), func(t *Type) bool { return !NativeTakes(n.Language, t) })
}
