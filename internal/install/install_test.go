package install

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"
)

var enabled = flag.Bool("install", false, "run the tests, which compile Shoal afresh")

const library = `package squares

import "github.com/shoal/shoal"

//go:generate go tool shoal gen

func Of(n int) int { return n * n }

//shoal:kernel
func Fill(t shoal.Thread) int { return Of(t.X) }
`

// user is a program that prints the results of a call.
func user(call, kernel string) string {
	return `package main

import (
	"context"
	"fmt"

	"example.com/squares"
	"github.com/shoal/shoal"
)

func main() {
	dev, err := shoal.Open()
	if err != nil {
		panic(err)
	}
	out := make([]int, 4)
	err = dev.Run(context.Background(), shoal.Grid(4), ` + call + `(out))
	fmt.Println(out, err)
}
` + kernel
}

func TestInstall(t *testing.T) {
	if !*enabled {
		t.Skip("needs -install")
	}
	checkout, err := filepath.Abs("../..")
	check(t, err)
	world := newWorld(t, checkout)
	archive := world.publish(shoalPath, checkout)
	example := dir{T: t, path: checkout}.read("examples/matmul/main.go")

	// start takes a new module through the README's steps.
	start := func(d dir, name, source string) {
		d.run("go", "mod", "init", name)
		d.run("go", "get", "-tool", shoalPath+"/cmd/shoal@latest")
		d.write("main.go", source)
		d.run("go", "generate")
	}
	runsExample := func(d dir) { d.Helper(); d.prints("the results agree", "run", ".", "-n", "40") }

	t.Run("git", func(t *testing.T) {
		repo := world.in(t, "repo")
		check(t, zip.Unzip(repo.path, module.Version{Path: shoalPath, Version: version}, archive))
		check(t, os.Mkdir(filepath.Join(repo.path, ".git"), 0o777)) // fails if the zip brought one
		repo.run("git", "init", "-q")
		repo.run("git", "add", "-f", ".")
		repo.run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "Release")
		repo.run("git", "tag", version)
		app := world.in(t, "from git").with("GONOPROXY="+shoalPath,
			"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url."+fileURL(repo.path)+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+shoalPath)
		start(app, "example.com/app", example)
		runsExample(app)
		check(t, os.RemoveAll(filepath.Join(world.path, "modules"))) // so that the zip is really fetched
	})

	t.Run("zip", func(t *testing.T) {
		app := world.in(t, "app")
		start(app, "example.com/app", example)
		runsExample(app)
		runsExample(app.with("CGO_ENABLED=0"))
		app.prints("shoal version "+version, "tool", "shoal", "version")
		app.run("go", "vet", "-vettool="+strings.TrimSpace(app.run("go", "tool", "-n", "shoal")), ".")

		app.write("main.go", strings.Replace(example, "sum +=", "sum -=", 1))
		app.prints("stale", "run", ".")
		app.write("main.go", example)

		app.run("go", "mod", "vendor")
		check(t, os.Remove(filepath.Join(app.path, "shoal_gen.go")))
		vendored := app.with("GOPROXY=off", "GOMODCACHE="+t.TempDir())
		vendored.run("go", "generate")
		runsExample(vendored)
	})

	t.Run("library", func(t *testing.T) {
		squares := world.in(t, "squares")
		start(squares, "example.com/squares", library)
		world.publish("example.com/squares", squares.path)

		app := world.in(t, "no generator")
		app.write("main.go", user("squares.FillCall", ""))
		app.run("go", "mod", "init", "example.com/app")
		app.run("go", "get", ".")
		app.prints("[0 1 4 9] <nil>", "run", ".")
	})

	t.Run("workspace", func(t *testing.T) {
		work, squares, app := world.in(t, "work"), world.in(t, "work/squares"), world.in(t, "work/app")
		start(squares, "example.com/squares", library)
		app.run("go", "mod", "init", "example.com/app")
		app.write("main.go", user("nextCall", "//shoal:kernel\nfunc next(t shoal.Thread) int { return squares.Of(t.X + 1) }\n"))
		work.run("go", "work", "init", "./app", "./squares")
		work.run("go", "tool", "shoal", "gen", "work")
		work.prints("[1 4 9 16] <nil>", "run", "./app")

		// A helper in another module of the workspace is edited as often as one's own.
		squares.write("main.go", strings.Replace(library, "n * n", "n * n * n", 1))
		work.prints("stale", "run", "./app")
		app.write("main_test.go", "package main\nimport \"testing\"\nfunc TestRun(*testing.T) { main() }\n")
		work.prints("stale", "test", "-v", "./app")
		work.run("go", "tool", "shoal", "gen", "work")
		work.prints("[1 8 27 64] <nil>", "run", "./app")
	})
}
