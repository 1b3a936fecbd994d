// Package builtin holds what the front end needs of the packages that kernels can
// import at run time, when their sources may be nowhere: the declarations that a
// kernel can use, without the bodies of those that are linked or are instructions.
//
// The files named for standard packages hold their signatures and constants.
package builtin

//go:generate go run ./generate

import (
	"embed"
	"path"
	"slices"
	"strings"

	"github.com/shoal/shoal/internal/front"
	"github.com/shoal/shoal/internal/front/load"
)

// GoVersion is the version of the language that kernels are written in.
const GoVersion = "go1.26"

// Paths lists the packages. Each one's name is the last element of its path.
var Paths = []string{
	front.ShoalPath, front.ShoalPath + "/gfx", front.ShoalPath + "/half", front.ShoalPath + "/math32", front.ShoalPath + "/rand",
	"image/color", "math", "math/bits", "math/cmplx", "sync/atomic",
}

//go:embed *.go.txt
var files embed.FS

// FileName returns the name of the file that stands for a package.
func FileName(pkgPath string) string { return path.Base(pkgPath) + ".go.txt" }

// IsFile reports whether a position's file is one of those.
func IsFile(name string) bool {
	return slices.ContainsFunc(Paths, func(pkgPath string) bool { return FileName(pkgPath) == name })
}

// Add adds the packages to prog, and returns them by path.
func Add(prog *load.Program) map[string]*load.Package {
	packages := map[string]*load.Package{}
	for _, pkgPath := range Paths {
		pkg := &load.Package{Path: pkgPath, Name: path.Base(pkgPath), Imports: packages, GoVersion: GoVersion}
		if strings.HasPrefix(pkgPath, front.ShoalPath) {
			pkg.Module = front.ShoalPath
		}
		src, err := files.ReadFile(FileName(pkgPath))
		prog.AddFile(pkg, &load.File{Path: FileName(pkgPath), Src: src, Err: err})
		packages[pkgPath] = pkg
	}
	return packages
}
