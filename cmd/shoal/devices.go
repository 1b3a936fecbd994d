package main

import (
	"flag"
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"

	"github.com/shoal/shoal"
)

var devicesCommand = &command{
	name:    "devices",
	usage:   "[-json]",
	summary: "list the devices that kernels can run on",
	help: `
Devices lists this machine's devices, fastest first, and says why any other back
end has none. An ID selects its device in shoal.Use or SHOAL_DEVICE.`,
	setup: func(flags *flag.FlagSet) func([]string, io.Writer) error {
		asJSON := flags.Bool("json", false, "print a JSON object: Devices, a list of shoal.Info, and Absent, a reason by back end")
		return func(args []string, stdout io.Writer) error {
			if len(args) > 0 {
				return errUsage
			}
			s := survey{Devices: shoal.Devices(), Absent: map[string]string{}}
			for backend, err := range shoal.Absent() {
				s.Absent[backend] = err.Error()
			}
			if !*asJSON {
				return s.print(stdout)
			}
			return printJSON(stdout, s)
		}
	},
}

type survey struct {
	Devices []shoal.Info
	Absent  map[string]string
}

func (s survey) print(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tNAME\tUNITS\tMEMORY\tNOTE")
	for _, d := range s.Devices {
		memory := "host"
		if !d.HostMemory {
			memory = fmt.Sprintf("%.1f GiB", float64(d.Memory)/(1<<30))
		}
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%s\n", d.ID, d.Name, d.Units, memory, d.Note)
	}
	for _, backend := range slices.Sorted(maps.Keys(s.Absent)) {
		fmt.Fprintf(table, "\n%s is absent: %s\n", backend, s.Absent[backend])
	}
	return table.Flush()
}
