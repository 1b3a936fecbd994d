package main

import (
	"os"
	"strings"
	"testing"
)

// expect runs the command, and checks its status and that the stream for that
// status holds want.
func expect(t *testing.T, args string, status int, want string) {
	t.Helper()
	var stdout, stderr strings.Builder
	got := run(strings.Fields(args), &stdout, &stderr)
	used, unused := &stdout, &stderr
	if status != 0 {
		used, unused = unused, used
	}
	if got != status || !strings.Contains(used.String(), want) || unused.Len() > 0 {
		t.Errorf("shoal %s: status %d, want %d and %q\nstdout: %s\nstderr: %s", args, got, status, want, &stdout, &stderr)
	}
}

func TestUsage(t *testing.T) {
	expect(t, "", 2, "The commands are")
	expect(t, "help", 0, "The commands are")
	expect(t, "help gen", 0, "-check")
	expect(t, "gen -h", 0, "usage: shoal gen")
	expect(t, "help environment", 0, "SHOAL_DEVICE")
	expect(t, "help nothing", 2, "unknown help topic")
	expect(t, "version", 0, "shoal version ")
	expect(t, "gen ./... -check", 2, "the flag -check must come before ./...")
	expect(t, "gen -C nowhere", 1, "chdir nowhere")
	expect(t, "nothing", 2, "unknown command")
	expect(t, "gen -nothing", 2, "usage: shoal gen")
}

func TestGen(t *testing.T) {
	t.Chdir(t.TempDir())
	write := func(name, text string) {
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	write("go.mod", "module example.com/m\ngo 1.26")
	write("f.go", "package m\n//shoal:func\nfunc f() {}")
	expect(t, "gen -check", 1, "shoal_gen.go is out of date")
	expect(t, "gen -check", 1, "shoal_gen.go is out of date")
	expect(t, "vet", 1, "shoal_gen.go:1:1: the file is missing")
	expect(t, "gen -v", 0, "shoal_gen.go")
	expect(t, "gen -check ./...", 0, "")
	write("f.go", "package m\n//shoal:func\nfunc f() { defer f() }")
	expect(t, "gen", 1, "f.go:3:12: a kernel cannot defer")
	expect(t, "vet", 1, "f.go:3:12: a kernel cannot defer")
	expect(t, "vet -json", 0, `"Category": "refused"`)
	expect(t, "gen ./nothing", 1, "nothing")
	write("f.go", "package m\n//go:shoal func\nfunc f() {}")
	expect(t, "gen -check", 1, "warning: no function is marked")
}

func TestVet(t *testing.T) {
	t.Chdir(".") // so that -C is undone
	expect(t, "vet -json ../../examples/matmul", 0, "[]")
	expect(t, "-C ../../shoalvet/testdata vet ./mistakes", 1, "mistakes.go:13:2: several threads may update sum[0] at once")
}

func TestDevices(t *testing.T) {
	expect(t, "devices", 0, "\ncpu ")
	expect(t, "devices", 0, " float64,ieee ")
	expect(t, "devices -json", 0, `"Backend": "go"`)
	expect(t, "devices cuda", 2, "usage: shoal devices")
}
