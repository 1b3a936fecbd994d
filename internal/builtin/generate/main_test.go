package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFilesAreCurrent(t *testing.T) {
	files, err := cut()
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range files {
		got, err := os.ReadFile(filepath.Join("..", name))
		if err != nil || strings.ReplaceAll(string(got), "\r", "") != string(want) {
			t.Errorf("%s is out of date (%v); run go generate ./internal/builtin", name, err)
		}
	}
}
