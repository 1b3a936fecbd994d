package fuzz

import (
	"bytes"
	"os/exec"
	"strings"
	"testing"
)

func TestProgramsAgreeWithGc(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip(err)
	}
	var programs []*Program
	for seed := 1; seed <= 60; seed++ {
		programs = append(programs, Generate(seed))
	}
	failures, summary, err := Check(programs)
	if err != nil {
		t.Fatal(err)
	}
	for seed, failure := range failures {
		t.Errorf("%s\nshrink it with: go run ./internal/fuzz/cmd/fuzz -shrink %d", failure, seed)
	}
	if !strings.HasPrefix(summary, "60 programs agree") {
		t.Error(summary)
	}
}

func TestSeedsAreRepeatable(t *testing.T) {
	for seed := range 50 {
		p := Generate(seed)
		if !p.code.closed() {
			t.Errorf("program %d uses a name that it does not declare", seed)
		}
		if !bytes.Equal(p.Source(), Generate(seed).Source()) {
			t.Errorf("seed %d gave two programs", seed)
		}
	}
}

// The bug here is to have a shift inside a loop.
func TestShrink(t *testing.T) {
	buggy := func(p *Program) bool {
		_, loop, _ := strings.Cut(p.code.String(), "\nfor ")
		return strings.Contains(loop, " << ")
	}
	failing := func(programs []*Program) (Failures, error) {
		failures := Failures{}
		for _, p := range programs {
			if p.Source(); buggy(p) {
				failures[p.ID] = "a shift in a loop"
			}
		}
		return failures, nil
	}
	for seed, tried := 0, 0; tried < 3; seed++ {
		p := Generate(seed)
		if !buggy(p) || len(p.code.String()) < 3000 {
			continue
		}
		tried++
		small, err := Shrink(p, failing)
		if err != nil {
			t.Fatal(err)
		}
		if text := small.code.String(); !buggy(small) || !small.code.closed() || len(text) > 1000 || len(small.launches) != 1 {
			t.Errorf("program %d shrank to\n%s", seed, text)
		}
	}
}
