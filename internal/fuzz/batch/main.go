// Package batch is what the fuzzer's programs link with: the helpers that their
// kernels call, their arguments, and the main function that checks them.
package batch

import (
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/internal/conformance"
	"github.com/shoal/shoal/internal/opt"
)

type program struct {
	id            int
	kernel, fused any
	call          func(*conformance.Args, *Launch) shoal.Call
	launches      []Launch
}

var programs []program

// Add puts a program in the batch. fused is nil if the kernel has nothing to fuse.
func Add(id int, kernel, fused any, call func(*conformance.Args, *Launch) shoal.Call, launches ...Launch) {
	programs = append(programs, program{id, kernel, fused, call, launches})
}

// FailureFormat is that of the line that Main prints for a program that fails:
// its ID, and what went wrong.
const FailureFormat = "FAIL %d: %q\n"

// Main checks the programs, and exits with status 1 if any fails.
func Main() {
	part := flag.Int("part", 0, "check only this part of the batch, counting from 0")
	parts := flag.Int("parts", 1, "the number of parts")
	quick := flag.Bool("quick", false, "make one launch of each program, and do not verify the IR after each pass")
	limit := flag.Duration("for", 0, "start no program after this long")
	sample := flag.Bool("sample", false, "run one variant of each launch, not all")
	from := flag.Int("from", 0, "leave out the programs with a lower `seed`")
	to := flag.Int("to", math.MaxInt, "and those with a higher `seed`")
	verbose := flag.Bool("v", false, "print a line for each program that passes")
	flag.Parse()
	opt.Verifying = !*quick

	programs = slices.DeleteFunc(programs, func(p program) bool { return p.id < *from || p.id > *to })
	slices.SortFunc(programs, func(a, b program) int { return a.id - b.id })
	queue := make(chan program, len(programs))
	for i := *part; i < len(programs); i += *parts {
		p := programs[i]
		if *quick {
			p.launches = p.launches[p.id%len(p.launches):][:1]
		}
		queue <- p
	}
	close(queue)

	var (
		workers                                   sync.WaitGroup
		mu                                        sync.Mutex
		agreed, failed, faulty, refused, launches int
	)
	began := time.Now()
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for p := range queue {
				if *limit > 0 && time.Since(began) > *limit {
					return
				}
				start := time.Now()
				report, err := p.check(*sample)
				mu.Lock()
				launches += report.Launches
				outcome := "agrees"
				switch {
				case err != nil:
					failed++
					fmt.Printf(FailureFormat, p.id, err)
				case report.Refused:
					refused++
					outcome = "needs float64"
				default:
					if agreed++; report.Faults {
						faulty++
					}
				}
				if *verbose && err == nil {
					fmt.Printf("%d %s (%.1f s)\n", p.id, outcome, time.Since(start).Seconds())
				}
				mu.Unlock()
			}
		})
	}
	workers.Wait()
	if err := conformance.Finish(); err != nil {
		log.Fatal(err)
	}
	if refused > 0 {
		fmt.Printf("%d programs were refused by a device without float64\n", refused)
	}
	fmt.Printf("%d programs agree with gc (%d on a fault) and %d do not: %d launches on %s in %.1f s\n",
		agreed, faulty, failed, launches, strings.Join(conformance.DeviceNames(), ", "), time.Since(began).Seconds())
	if failed > 0 {
		os.Exit(1)
	}
}

func (p program) check(sample bool) (total conformance.Report, err error) {
	rig, err := conformance.Borrow()
	if err != nil {
		log.Fatal(err)
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		} else {
			rig.Return()
		}
	}()
	for i := range p.launches {
		l := &p.launches[i]
		c := &conformance.Case{
			Grid: l.Grid, Skew: l.Skew, Go: p.kernel, Fuses: p.fused != nil, Fused: p.fused, Sharp: true,
			Call: func(a *conformance.Args) shoal.Call { return p.call(a, l) },
		}
		if sample {
			c.Only = 1 + int(l.Seed>>1)
		}
		report, failure := rig.Check(c)
		l.forget()
		total.Faults = total.Faults || report.Faults
		total.Refused = total.Refused || report.Refused
		total.Launches += report.Launches
		if failure != nil {
			return total, fmt.Errorf("launch %d: %w", i, failure)
		}
	}
	return total, nil
}
