package fuzz

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"github.com/shoal/shoal/internal/fuzz/batch"
)

const module = "github.com/shoal/shoal"

// Failures says what went wrong with each program that failed, by its ID.
type Failures map[int]string

const mainFile = `package main

import "` + module + `/internal/fuzz/batch"

func main() { batch.Main() }
`

// programError matches a message about a program's file.
var programError = regexp.MustCompile(`(?m)^\S*program(\d+)\.go:.*$`)

// Build writes an executable that checks the programs, less those that shoal gen
// refuses, which it returns. The working directory must be in Shoal's module.
func Build(programs []*Program, executable string) (Failures, error) {
	executable, err := filepath.Abs(executable)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "shoal-fuzz")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := writeModule(dir, programs); err != nil {
		return nil, err
	}

	refused := Failures{}
	for {
		output, err := goCommand(dir, "tool", "shoal", "gen")
		if err == nil {
			break
		}
		before := len(refused)
		for _, match := range programError.FindAllStringSubmatch(output, -1) {
			id, _ := strconv.Atoi(match[1])
			refused[id] += "shoal gen: " + match[0] + "\n"
			if err := os.RemoveAll(programFile(dir, id)); err != nil {
				return nil, err
			}
		}
		if len(refused) == before {
			return nil, err
		}
	}
	_, err = goCommand(dir, "build", "-ldflags=-s -w", "-o", executable)
	return refused, err
}

func programFile(dir string, id int) string {
	return filepath.Join(dir, fmt.Sprintf("program%d.go", id))
}

// writeModule writes a module that needs what Shoal's does, and whose path lets
// it import Shoal's internal packages.
func writeModule(dir string, programs []*Program) error {
	root, err := goCommand("", "list", "-m", "-f", "{{.Dir}}", module)
	if err != nil {
		return err
	}
	root = strings.TrimSpace(root)
	files := map[string][]byte{filepath.Join(dir, "main.go"): []byte(mainFile)}
	for _, name := range []string{"go.mod", "go.sum"} {
		if files[filepath.Join(dir, name)], err = os.ReadFile(filepath.Join(root, name)); err != nil {
			return err
		}
	}
	for _, p := range programs {
		files[programFile(dir, p.ID)] = p.Source()
	}
	for name, text := range files {
		if err := os.WriteFile(name, text, 0o666); err != nil {
			return err
		}
	}
	_, err = goCommand(dir, "mod", "edit", "-module", module+"/internal/fuzz/programs", "-require", module+"@v0.0.0", "-replace", module+"="+root)
	return err
}

func goCommand(dir string, args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off")
	if args[0] == "tool" { // which runs here, whatever the batch is for
		cmd.Env = append(cmd.Env, "GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH)
	}
	output, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("go %s: %w\n%s", strings.Join(args, " "), err, output)
	}
	return string(output), err
}

// Check builds the programs and runs them on this machine, with batch.Main's
// flags. It returns those that fail, and a line that sums up the run.
func Check(programs []*Program, flags ...string) (failures Failures, summary string, err error) {
	dir, err := os.MkdirTemp("", "shoal-fuzz")
	if err != nil {
		return nil, "", err
	}
	defer os.RemoveAll(dir)
	executable := filepath.Join(dir, "batch.exe")
	if failures, err = Build(programs, executable); err != nil {
		return nil, "", err
	}

	var crash bytes.Buffer
	cmd := exec.Command(executable, flags...)
	cmd.Stderr = &crash
	output, err := cmd.Output()
	if err != nil && (cmd.ProcessState.ExitCode() != 1 || crash.Len() > 0) {
		return nil, "", fmt.Errorf("the batch: %w\n%s%s", err, output, &crash)
	}
	for line := range strings.Lines(string(output)) {
		var id int
		var failure string
		if _, err := fmt.Sscanf(line, batch.FailureFormat, &id, &failure); err == nil {
			failures[id] = failure
		} else {
			summary = strings.TrimSpace(line)
		}
	}
	return failures, summary, nil
}
