package main

import (
	"strings"
	"testing"
)

func TestRun(t *testing.T) {
	var out strings.Builder
	if err := run(&out, 67); err != nil {
		t.Fatal(err)
	}
	if !strings.HasSuffix(out.String(), "the results agree\n") {
		t.Errorf("printed:\n%s", &out)
	}
}
