package main

import (
	"flag"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/shoal/shoal"
)

var devicesCommand = &command{
	name:    "devices",
	usage:   "[-json]",
	summary: "list the devices that kernels can run on",
	help: `
Devices lists this machine's devices, fastest first, and says why any other back
end has none. An ID selects its device in shoal.Use or SHOAL_DEVICE.

GROUP and SHARED are the most lanes and shared memory in a group. The features are
those of shoal.Info: StopsKernels (cancel), Float64 and IEEEFloats (ieee).`,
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
	fmt.Fprintln(table, "ID\tNAME\tUNITS\tMEMORY\tGROUP\tSHARED\tFEATURES\tNOTE")
	for _, d := range s.Devices {
		memory := "host"
		if !d.HostMemory {
			memory = fmt.Sprintf("%.1f GiB", float64(d.Memory)/(1<<30))
		}
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%s\t%s\t%s\t%s\n", d.ID, d.Name, d.Units, memory,
			limit(d.MaxGroupSize, ""), limit(d.SharedBytes, " B"), features(d), d.Note)
	}
	for _, backend := range slices.Sorted(maps.Keys(s.Absent)) {
		fmt.Fprintf(table, "\n%s is absent: %s\n", backend, s.Absent[backend])
	}
	return table.Flush()
}

func limit(n int, unit string) string {
	if n == 0 {
		return "any"
	}
	return fmt.Sprint(n, unit)
}

func features(d shoal.Info) string {
	has := map[string]bool{"cancel": d.StopsKernels, "float64": d.Float64, "ieee": d.IEEEFloats}
	return strings.Join(slices.DeleteFunc(slices.Sorted(maps.Keys(has)), func(name string) bool { return !has[name] }), ",")
}
