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
	expect(t, "help nothing", 2, "unknown command")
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
	expect(t, "gen", 0, "")
	expect(t, "gen -check ./...", 0, "")
	write("f.go", "package m\n//shoal:func\nfunc f() { defer f() }")
	expect(t, "gen", 1, "f.go:3:12: a kernel cannot defer")
}

func TestDevices(t *testing.T) {
	expect(t, "devices", 0, "\ncpu ")
	expect(t, "devices -json", 0, `"Backend": "go"`)
	expect(t, "devices cuda", 2, "usage: shoal devices")
}
