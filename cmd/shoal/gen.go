package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/shoal/shoal/internal/front"
	"github.com/shoal/shoal/internal/gen"
)

var genCommand = &command{
	name:    "gen",
	usage:   "[-check] [-v] [-tags list] [packages]",
	summary: "compile kernels into shoal_gen.go",
	help: `
Gen compiles the functions marked //shoal:kernel or //shoal:func in the named
packages, or in the current one. It writes shoal_gen.go, and shoal_gen_test.go
for those in test files, and removes such a file once it has no kernels left.
Kernels in a file with build constraints get a generated file of their own.

If any kernel holds Go that a device cannot run, gen lists every such place,
changes nothing, and exits with status 1.`,
	setup: func(flags *flag.FlagSet) func([]string, io.Writer) error {
		check := flags.Bool("check", false, "change nothing, and fail if a generated file is out of date")
		verbose := flags.Bool("v", false, "print the names of the files that are written or removed")
		tags := tagsFlag(flags)
		return func(patterns []string, stdout io.Writer) error {
			pkgs, err := gen.Load(gen.Options{Tags: *tags}, patterns...)
			if err != nil {
				return err
			}
			changes, err := pkgs.Changes()
			if err != nil {
				return shorten(err)
			}
			if len(pkgs.Marks) == 0 {
				fmt.Fprintln(flags.Output(), "shoal gen: warning: no function is marked //shoal:kernel or //shoal:func")
			}
			for _, change := range changes {
				if *check {
					err = errors.Join(err, fmt.Errorf("%s is out of date; run go generate", shortPath(change.Path)))
				} else if failed := change.Apply(); failed != nil {
					err = errors.Join(err, failed)
				} else if *verbose {
					fmt.Fprintln(stdout, shortPath(change.Path))
				}
			}
			return err
		}
	},
}

// shorten makes the paths in refusals relative, as the go command does.
func shorten(err error) error {
	var refusals front.Refusals
	if !errors.As(err, &refusals) {
		return err
	}
	for i, r := range refusals {
		refusals[i] = shortRefusal(r)
	}
	return refusals
}

func shortRefusal(r front.Refusal) front.Refusal {
	r.Pos.Filename = shortPath(r.Pos.Filename)
	for i, call := range r.Calls {
		r.Calls[i].Pos.Filename = shortPath(call.Pos.Filename)
	}
	return r
}

func shortPath(path string) string {
	dir, _ := os.Getwd()
	if rel, err := filepath.Rel(dir, path); err == nil && len(rel) < len(path) {
		return rel
	}
	return path
}
