// Generate writes the library's IR into the current directory.
package main

import (
	"log"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/shoal/shoal/internal/front"
	"github.com/shoal/shoal/internal/front/load"
	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/library"
)

var isIntrinsic = regexp.MustCompile(`^((math|.*math32)\.(Sqrt|Abs|Floor|Ceil|Trunc|RoundToEven|FMA)|math\.Float(32|64)(from)?bits|math/bits\.((LeadingZeros|TrailingZeros|Len|OnesCount|Reverse|RotateLeft)(32|64)|Mul64))$`).MatchString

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
	prog, err := load.List(load.Config{Env: []string{"GOOS=linux", "GOARCH=mips64le"}}, packages...)
	if err != nil {
		return nil, err
	}
	modules, err := front.Library(prog, isIntrinsic)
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
