// Generate writes the library's IR into the current directory.
package main

import (
	"bytes"
	"log"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shoal/shoal/internal/front"
	"github.com/shoal/shoal/internal/front/golist"
	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/library"
	"github.com/shoal/shoal/internal/opt"
)

// Pow calls itself for one special case, which is spelled out instead.
const (
	powOfNegativeInfinity = "return Pow(1/x, -y)"
	withoutRecursion      = "r := Inf(1); if y < 0 { r = 0 }; if isOddInt(y) { r = -r }; return r"
)

func main() {
	files, err := compile(library.Packages...)
	if err != nil {
		log.Fatal(err)
	}
	for name, text := range files {
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			log.Fatal(err)
		}
	}
}

// compile returns the text of each package's file, by its name.
func compile(packages ...string) (map[string]string, error) {
	// This 64-bit target has no assembly in package math.
	prog, err := golist.List(golist.Config{Env: []string{"GOOS=linux", "GOARCH=mips64le"}}, packages...)
	if err != nil {
		return nil, err
	}
	for _, pkg := range prog.Roots {
		if pkg.Path == "math" {
			pow := prog.Read(filepath.Join(pkg.Dir, "pow.go"))
			pow.Src = bytes.Replace(pow.Src, []byte(powOfNegativeInfinity), []byte(withoutRecursion), 1)
		}
	}
	modules, err := front.Library(prog, opt.IsIntrinsic)
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(modules)) {
		pkg, _, _ := strings.Cut(path.Base(name), ".")
		files[pkg+".ir"] += library.Heading(name) + "\n" + ir.Print(modules[name])
	}
	return files, nil
}
