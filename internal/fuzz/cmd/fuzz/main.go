// Fuzz checks random kernels against gc on this machine's devices, or on the one
// that SHOAL_DEVICE names. Run it in Shoal's module.
//
//	fuzz -from 1 -n 5000      check the programs with these seeds
//	fuzz -n 1000 -o batch     build them into an executable for another machine
//	fuzz -show 17             print a program
//	fuzz -shrink 17           cut a failing program down, and print it
package main

import (
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"

	"github.com/shoal/shoal/internal/fuzz"
)

// batchSize keeps the builds of a long campaign small.
const batchSize = 250

func main() {
	log.SetFlags(0)
	from := flag.Int("from", 1, "the first `seed`")
	n := flag.Int("n", 100, "the number of programs")
	out := flag.String("o", "", "build this `executable` and do not run it")
	show := flag.Int("show", 0, "print the program with this `seed`")
	shrink := flag.Int("shrink", 0, "shrink the failing program with this `seed`")
	quick := flag.Bool("quick", false, "take a third of the time: one launch of each program, and no verifier")
	single := flag.Bool("single", false, "make other programs, which compute with no float64")
	flag.Parse()
	program := fuzz.Generate
	if *single {
		program = fuzz.GenerateSingle
	}

	var failures fuzz.Failures
	var err error
	switch {
	case *show != 0:
		_, err = os.Stdout.Write(program(*show).Source())
	case *shrink != 0:
		failures, err = printShrunk(program(*shrink))
	case *out != "":
		failures, err = fuzz.Build(generate(program, *from, *n), *out)
		report(failures)
	default:
		failures, err = campaign(generate(program, *from, *n), *quick)
	}
	if err != nil {
		log.Fatal(err)
	}
	if len(failures) > 0 {
		os.Exit(1)
	}
}

func generate(program func(seed int) *fuzz.Program, from, n int) (programs []*fuzz.Program) {
	for i := range n {
		programs = append(programs, program(from+i))
	}
	return programs
}

func report(failures fuzz.Failures) {
	for _, id := range slices.Sorted(maps.Keys(failures)) {
		fmt.Printf("seed %d: %s\n", id, failures[id])
	}
}

func campaign(programs []*fuzz.Program, quick bool) (fuzz.Failures, error) {
	all := fuzz.Failures{}
	for batch := range slices.Chunk(programs, batchSize) {
		failures, summary, err := fuzz.Check(batch, fmt.Sprint("-quick=", quick))
		if err != nil {
			return nil, err
		}
		report(failures)
		fmt.Printf("from seed %d: %s\n", batch[0].ID, summary)
		maps.Copy(all, failures)
	}
	return all, nil
}

func printShrunk(p *fuzz.Program) (fuzz.Failures, error) {
	failing := func(programs []*fuzz.Program) (fuzz.Failures, error) {
		failures, _, err := fuzz.Check(programs)
		return failures, err
	}
	failures, err := failing([]*fuzz.Program{p})
	if err != nil {
		return nil, err
	} else if len(failures) == 0 {
		return nil, fmt.Errorf("program %d does not fail", p.ID)
	}
	if p, err = fuzz.Shrink(p, failing); err != nil {
		return nil, err
	}
	fmt.Printf("%s\n", p.Source())
	failures, err = failing([]*fuzz.Program{p})
	report(failures)
	return failures, err
}
