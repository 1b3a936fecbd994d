package stale

import (
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
)

var (
	buildInfo = sync.OnceValues(debug.ReadBuildInfo)
	located   sync.Map // [2]string → string
)

func locateOnce(dir, file string) string {
	path, known := located.Load([2]string{dir, file})
	if !known {
		path = ""
		if info, ok := buildInfo(); ok {
			path = locate(info, dir, file)
		}
		located.Store([2]string{dir, file}, path)
	}
	return path.(string)
}

// locate returns where a file of another module is, given its import path and name,
// or "" if the program was not built from a folder that can be edited. dir is that
// of a generated file.
func locate(info *debug.BuildInfo, dir, file string) string {
	var owner *debug.Module
	for _, m := range append([]*debug.Module{&info.Main}, info.Deps...) {
		if strings.HasPrefix(file, m.Path+"/") && (owner == nil || len(m.Path) > len(owner.Path)) {
			owner = m
		}
	}
	if owner == nil || owner.Version != "(devel)" && (owner.Replace == nil || strings.HasPrefix(owner.Replace.Version, "v")) {
		return ""
	}
	found := ""
	for parent := ""; parent != dir; parent, dir = dir, filepath.Dir(dir) {
		for _, named := range namedFolders(dir) {
			if modulePath(named) != owner.Path {
				continue
			}
			// The build may have used a vendored copy, or the other of two.
			if _, err := os.Stat(filepath.Join(dir, "vendor", "modules.txt")); err == nil || found != "" && found != named {
				return ""
			}
			found = named
		}
	}
	if found == "" {
		return ""
	}
	return filepath.Join(found, filepath.FromSlash(strings.TrimPrefix(file, owner.Path)))
}

// untrim undoes -trimpath for a file of the module that dir is in.
func untrim(dir, file string) string {
	for parent := ""; parent != dir; parent, dir = dir, filepath.Dir(dir) {
		if module := modulePath(dir); module != "" && strings.HasPrefix(file, module+"/") {
			return filepath.Join(dir, filepath.FromSlash(file[len(module):]))
		}
	}
	return file
}

// namedFolders lists what may be folders that dir's go.work uses, or that it or
// dir's go.mod puts in the place of modules. Reading these files properly would make
// every program depend on x/mod.
func namedFolders(dir string) (folders []string) {
	for _, name := range []string{"go.work", "go.mod"} {
		for _, line := range linesOf(filepath.Join(dir, name)) {
			_, target, replaces := strings.Cut(line, "=>")
			if !replaces {
				target = strings.TrimPrefix(line, "use ")
			}
			if target = unquote(target); target == "" || !replaces && name == "go.mod" {
				continue
			}
			if !filepath.IsAbs(target) {
				target = filepath.Join(dir, target)
			}
			folders = append(folders, filepath.Clean(target))
		}
	}
	return folders
}

func modulePath(dir string) string {
	for _, line := range linesOf(filepath.Join(dir, "go.mod")) {
		if path, ok := strings.CutPrefix(line, "module "); ok {
			return unquote(path)
		}
	}
	return ""
}

// linesOf returns a go.mod or go.work file without its comments and indentation.
func linesOf(path string) (lines []string) {
	text, _ := os.ReadFile(path)
	for line := range strings.Lines(string(text)) {
		line, _, _ = strings.Cut(line, "//")
		lines = append(lines, strings.TrimSpace(strings.ReplaceAll(line, "\t", " ")))
	}
	return lines
}

func unquote(word string) string {
	word = strings.TrimSpace(word)
	if unquoted, err := strconv.Unquote(word); err == nil {
		return unquoted
	}
	return word
}
