package main

import (
	"encoding/xml"
	"io"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/bench/internal/cudac"
)

func TestSmallSizes(t *testing.T) {
	for name, o := range map[string]options{
		"fastest": {layouts: layouts},
		"interp":  {layouts: []layout{odd}, device: "interp"},
	} {
		t.Run(name, func(t *testing.T) {
			o.small, o.pattern = true, regexp.MustCompile("")
			var out strings.Builder
			if err := run(o, &out, t.Output()); err != nil {
				t.Fatal(err)
			}
			for _, s := range sets {
				for _, b := range s.benchmarks {
					if n := strings.Count(out.String(), "| "+b.name+" "); n != len(o.layouts) {
						t.Errorf("%s is in the report %d times, not %d", b.name, n, len(o.layouts))
					}
				}
			}
		})
	}
}

func TestAssortedOnCPU(t *testing.T) {
	var out strings.Builder
	if err := run(options{cpu: true, small: true, layouts: []layout{odd}, pattern: regexp.MustCompile("assorted")}, &out, t.Output()); err != nil {
		t.Fatal(err)
	}
	for _, b := range assorted.benchmarks {
		if !strings.Contains(out.String(), "| "+b.name+" ") {
			t.Errorf("%s is not in the report", b.name)
		}
	}
}

func TestWrongResultsFail(t *testing.T) {
	r, err := newRunner(options{small: true, device: "go"}, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	defer r.dev.Close()
	wrong := benchmark{name: "saxpy", setup: func(w *workspace) job {
		out, x := output[float32](w, 100), w.floats(100, 0, 1)
		return job{
			grid: shoal.Grid(100), call: saxpyCall(out.buffer, 2.001, x.buffer, x.buffer),
			kernel: saxpy, args: []any{out, float32(2), x, x},
		}
	}}
	if _, err := r.measure(suite, wrong, even); err == nil || !strings.Contains(err.Error(), "plain Go gives") {
		t.Errorf("a result that is off by 1 in 3000 gave %v", err)
	}
}

func TestEveryKernelHasATwin(t *testing.T) {
	if _, err := cudac.Version(); err != nil {
		t.Skip("no NVRTC:", err)
	}
	for _, s := range append([]set{{name: "harness"}}, sets...) {
		cubin, err := compileCUDA(s.name, "sm_90")
		if err != nil {
			t.Fatal(err)
		}
		for _, b := range s.benchmarks {
			if !strings.Contains(string(cubin), ".text."+b.name+"\x00") {
				t.Errorf("cuda/%s.cu has no %s", s.name, b.name)
			}
		}
	}
}

func TestReport(t *testing.T) {
	const ms = time.Millisecond
	results := table{title: "<Title>", results: []result{
		{benchmark: benchmark{name: "a", target: 6}, tuned: ms, first: 2 * ms, cudaC: 8 * ms, others: []peerTime{{"Triton", 3 * ms}}},
		{benchmark: benchmark{name: "b", target: 1}, tuned: 20 * ms, first: 20 * ms, cudaC: 10 * ms},
		{benchmark: benchmark{name: "c", outsideMean: true}, tuned: ms, first: ms, cudaC: 500 * ms},
	}}
	text := report{tables: []table{results}}.markdown()
	for _, want := range []string{
		"| a | 1.00 | 8.00 | 8.00× | 6× | 2.00 | Triton 3.00 (3.00×) |",
		"| b | 20.0 | 10.0 | 0.500× | 1× missed | 1.00 |  |",
		"mean of 2 kernels: **2.00×**",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
	var chart struct {
		Rects []struct{} `xml:"rect"`
	}
	if err := xml.Unmarshal([]byte(results.svg("GPU")), &chart); err != nil || len(chart.Rects) != 1+len(results.results) {
		t.Errorf("the chart has %d rectangles, and the error is %v", len(chart.Rects), err)
	}
}
