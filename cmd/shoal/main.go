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

	"github.com/shoal/shoal/shoalvet"
	"golang.org/x/tools/go/analysis/unitchecker"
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

var commands = []*command{genCommand, vetCommand, devicesCommand, showCommand, versionCommand}

// errUsage is returned by a command that was given the wrong arguments.
var errUsage = errors.New("usage")

func main() {
	args := os.Args[1:]
	// These are how go vet talks to a -vettool.
	if n := len(args); n > 0 && (args[0] == "-V=full" || args[0] == "-flags" || strings.HasSuffix(args[n-1], "vet.cfg")) {
		unitchecker.Main(shoalvet.Analyzer)
	}
	os.Exit(run(args, os.Stdout, os.Stderr))
}

func tagsFlag(flags *flag.FlagSet) *string {
	return flags.String("tags", "", "a comma-separated `list` of build tags, as for go build")
}

// run returns the exit status: 1 if the command failed, and 2 if it was misused.
func run(args []string, stdout, stderr io.Writer) int {
	if len(args) > 2 && args[0] == "-C" { // it may stand before the command or after it
		args = slices.Concat(args[2:3], args[:2], args[3:])
	}
	if len(args) == 0 {
		overview(stderr)
		return 2
	}
	name, args := args[0], args[1:]
	if slices.Contains([]string{"help", "-h", "-help", "--help"}, name) {
		return help(args, stdout, stderr)
	}
	c := lookUp(name)
	if c == nil {
		fmt.Fprintf(stderr, "shoal %s: unknown command\nRun 'shoal help' for usage.\n", name)
		return 2
	}
	return c.run(args, stdout, stderr)
}

func lookUp(name string) *command {
	if i := slices.IndexFunc(commands, func(c *command) bool { return c.name == name }); i >= 0 {
		return commands[i]
	}
	return nil
}

func help(args []string, stdout, stderr io.Writer) int {
	switch topic := strings.Join(args, " "); {
	case topic == "":
		overview(stdout)
	case topic == "environment":
		fmt.Fprint(stdout, environment)
	case lookUp(topic) != nil:
		return lookUp(topic).run([]string{"-h"}, stdout, stderr)
	default:
		fmt.Fprintf(stderr, "shoal help %s: unknown help topic. Run 'shoal help'.\n", topic)
		return 2
	}
	return 0
}

const environment = `Programs that use Shoal read these variables:

	SHOAL_DEVICE       the device to open, unless shoal.Use names one: cuda, opencl,
	                   webgpu, cpu, go, gpu, or an ID from shoal devices
	SHOAL_LOG          info or debug: log to standard error, unless shoal.Logger is given
	SHOAL_CPU          the instructions of the cpu device: avx512, avx2 or none
	SHOAL_CPU_THREADS  the most threads that the cpu device uses
	SHOAL_WGPU         the path of the wgpu-native library

The shoal command finds packages with the go command, so GOFLAGS, GOOS, GOARCH and
GOWORK have their usual effect. See 'go help packages' for patterns such as ./...
`

func (c *command) run(args []string, stdout, stderr io.Writer) int {
	flags := flag.NewFlagSet(c.name, flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Usage = func() {}
	do := c.setup(flags)
	dir := flags.String("C", "", "change to `dir` first")
	err := flags.Parse(args)
	if errors.Is(err, flag.ErrHelp) {
		fmt.Fprintf(stdout, "usage: shoal %s %s\n\n%s\n\n", c.name, c.usage, strings.TrimSpace(c.help))
		flags.SetOutput(stdout)
		flags.PrintDefaults()
		return 0
	}
	if err == nil {
		if i := slices.IndexFunc(flags.Args(), func(arg string) bool { return strings.HasPrefix(arg, "-") }); i >= 0 {
			fmt.Fprintf(stderr, "shoal %s: the flag %s must come before %s\n", c.name, flags.Arg(i), flags.Arg(0))
			err = errUsage
		} else if *dir != "" {
			err = os.Chdir(*dir)
		}
		if err == nil {
			err = do(flags.Args(), stdout)
		}
		if err == nil {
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
	fmt.Fprint(w, "\nUse \"shoal help <command>\" for more about a command, or \"shoal help environment\".\n")
}
