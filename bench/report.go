package main

import (
	"fmt"
	"html"
	"math"
	"strings"
	"time"
)

// A report is all that one run found.
type report struct {
	machine string
	tables  []table
	notes   []string
}

// A table is a set's results in one layout.
type table struct {
	title   string
	results []result
}

// mean returns the geometric mean of the speed-ups, and how many went into it.
func (t table) mean() (mean float64, n int) {
	var sum float64
	for _, r := range t.results {
		if r.cudaC > 0 && !r.outsideMean {
			sum += math.Log(r.speedUp())
			n++
		}
	}
	return math.Exp(sum / float64(n)), n
}

func (r report) markdown() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s. Times are in milliseconds, the median of %d launches.\n", r.machine, runs)
	for _, t := range r.tables {
		fmt.Fprintf(&b, "\n### %s\n\n", t.title)
		fmt.Fprintf(&b, "| Kernel | Shoal | %s | Speed-up | Target | First launch ÷ tuned | Other peers (Shoal's speed-up) |\n", t.results[0].language())
		b.WriteString("|---|--:|--:|--:|--:|--:|---|\n")
		for _, res := range t.results {
			fmt.Fprintf(&b, "| %s |\n", strings.Join(res.cells(), " | "))
		}
		if mean, n := t.mean(); n > 1 {
			fmt.Fprintf(&b, "\nGeometric mean of %d kernels: **%s**.\n", n, formatRatio(mean))
		}
	}
	for _, note := range r.notes {
		fmt.Fprintf(&b, "\n%s\n", note)
	}
	return b.String()
}

func (r result) cells() []string {
	name, cudaC, speedUp, target := r.name, "", "", ""
	if r.outsideMean {
		name += " (not in the mean)"
	}
	if r.cudaC > 0 {
		cudaC, speedUp = formatTime(r.cudaC), formatRatio(r.speedUp())
	}
	if r.cudaC > 0 && r.instead == "" && r.target > 0 {
		target = fmt.Sprintf("%.3g×", r.target)
		if r.speedUp() < r.target {
			target += " missed"
		}
	}
	var others []string
	for _, p := range r.others {
		others = append(others, fmt.Sprintf("%s %s (%s)", p.library, formatTime(p.time), formatRatio(p.time.Seconds()/r.tuned.Seconds())))
	}
	first := fmt.Sprintf("%.2f", r.first.Seconds()/r.tuned.Seconds())
	return []string{name, formatTime(r.tuned), cudaC, speedUp, target, first, strings.Join(others, ", ")}
}

func formatTime(d time.Duration) string { return threeDigits(milliseconds(d)) }
func formatRatio(x float64) string      { return threeDigits(x) + "×" }

func threeDigits(x float64) string {
	decimals := min(max(2-math.Floor(math.Log10(x)), 0), 6)
	return fmt.Sprintf("%.*f", int(decimals), x)
}

// svg draws the speed-ups as bars from 1× on a logarithmic axis.
func (t table) svg(machine string) string {
	const (
		width, left, right = 760, 130, 690
		top, rowHeight     = 64, 24
	)
	lo, hi := -1.0, 1.0 // the axis, in powers of two
	for _, r := range t.results {
		lo, hi = min(lo, math.Floor(math.Log2(r.speedUp()))), max(hi, math.Ceil(math.Log2(r.speedUp())))
	}
	x := func(ratio float64) float64 { return left + (right-left)*(math.Log2(ratio)-lo)/(hi-lo) }
	bottom := top + rowHeight*len(t.results)

	var b strings.Builder
	text := func(x float64, y int, attributes, s string) {
		fmt.Fprintf(&b, "<text x=\"%.1f\" y=\"%d\" %s>%s</text>\n", x, y, attributes, html.EscapeString(s))
	}
	fmt.Fprintf(&b, "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %d\" font-family=\"sans-serif\" font-size=\"13\">\n", width, bottom+32)
	b.WriteString("<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n")
	text(16, 26, `font-size="16" font-weight="bold"`, "Shoal's speed-up over the same kernel in "+t.results[0].language())
	text(16, 46, `fill="#555"`, t.title+". "+machine)
	for power := lo; power <= hi; power++ {
		ratio := math.Exp2(power)
		fmt.Fprintf(&b, "<path d=\"M%.1f %dV%d\" stroke=\"#ddd\"/>\n", x(ratio), top, bottom)
		text(x(ratio), bottom+18, `text-anchor="middle" fill="#555"`, fmt.Sprintf("%g×", ratio))
	}
	for i, r := range t.results {
		y, colour := top+i*rowHeight, "#007d9c"
		if r.speedUp() < 1 {
			colour = "#ce3262"
		}
		from, to := x(min(r.speedUp(), 1)), x(max(r.speedUp(), 1))
		fmt.Fprintf(&b, "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"16\" fill=\"%s\"/>\n", from, y+4, max(to-from, 1), colour)
		text(left-10, y+16, `text-anchor="end"`, r.name)
		text(to+6, y+16, `font-weight="bold"`, formatRatio(r.speedUp()))
	}
	b.WriteString("</svg>\n")
	return b.String()
}

// String returns a line for the log.
func (r result) String() string {
	s := fmt.Sprintf("%8.3f ms, first launch %8.3f", milliseconds(r.tuned), milliseconds(r.first))
	if r.cudaC > 0 {
		s += fmt.Sprintf(", %s %8.3f in blocks of %v: %s", r.language(), milliseconds(r.cudaC), r.block, formatRatio(r.speedUp()))
	}
	if r.variant != nil {
		s += fmt.Sprintf("  %v", r.variant)
	}
	return s
}
