package main

import (
	"flag"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
)

var versionCommand = &command{
	name:    "version",
	summary: "print Shoal's version",
	help:    "Version prints the versions of Shoal and of Go that this tool was built from.",
	setup: func(*flag.FlagSet) func([]string, io.Writer) error {
		return func(args []string, stdout io.Writer) error {
			if len(args) > 0 {
				return errUsage
			}
			version := "(unknown)"
			if info, ok := debug.ReadBuildInfo(); ok {
				version = info.Main.Version
			}
			_, err := fmt.Fprintf(stdout, "shoal version %s %s %s/%s\n", version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
			return err
		}
	},
}
