// Shoal compiles Go kernels for GPUs.
//
// Usage:
//
//	shoal <command> [arguments]
//
// Run "shoal help" for the commands.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

// A command is one of the tool's verbs.
type command struct {
	name    string
	usage   string // its arguments
	summary string
	help    string

	// setup declares its flags, and returns what to run once they are parsed.
	setup func(flags *flag.FlagSet) func(args []string, stdout io.Writer) error
}

var commands = []*command{genCommand, devicesCommand, showCommand}

// errUsage is returned by a command that was given the wrong arguments.
var errUsage = errors.New("usage")

func main() { os.Exit(run(os.Args[1:], os.Stdout, os.Stderr)) }

// run returns the exit status: 1 if the command failed, and 2 if it was misused.
func run(args []string, stdout, stderr io.Writer) int {
	if len(args) == 0 {
		overview(stderr)
		return 2
	}
	name, args := args[0], args[1:]
	if slices.Contains([]string{"help", "-h", "-help", "--help"}, name) {
		if len(args) == 0 {
			overview(stdout)
			return 0
		}
		name, args = args[0], []string{"-h"}
	}
	i := slices.IndexFunc(commands, func(c *command) bool { return c.name == name })
	if i < 0 {
		fmt.Fprintf(stderr, "shoal %s: unknown command\nRun 'shoal help' for usage.\n", name)
		return 2
	}
	return commands[i].run(args, stdout, stderr)
}

func (c *command) run(args []string, stdout, stderr io.Writer) int {
	flags := flag.NewFlagSet(c.name, flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Usage = func() {}
	do := c.setup(flags)
	err := flags.Parse(args)
	if errors.Is(err, flag.ErrHelp) {
		fmt.Fprintf(stdout, "usage: shoal %s %s\n\n%s\n\n", c.name, c.usage, strings.TrimSpace(c.help))
		flags.SetOutput(stdout)
		flags.PrintDefaults()
		return 0
	}
	if err == nil {
		if err = do(flags.Args(), stdout); err == nil {
			return 0
		}
		if !errors.Is(err, errUsage) {
			fmt.Fprintln(stderr, err)
			return 1
		}
	}
	fmt.Fprintf(stderr, "usage: shoal %[1]s %[2]s\nRun 'shoal help %[1]s' for details.\n", c.name, c.usage)
	return 2
}

func overview(w io.Writer) {
	fmt.Fprint(w, "Shoal compiles Go kernels for GPUs.\n\nUsage:\n\n\tshoal <command> [arguments]\n\nThe commands are:\n\n")
	for _, c := range commands {
		fmt.Fprintf(w, "\t%-10s%s\n", c.name, c.summary)
	}
	fmt.Fprint(w, "\nUse \"shoal help <command>\" for more about a command.\n")
}
