package tune

import (
	"context"
	"runtime/trace"
	"time"

	"github.com/shoal/shoal/internal/plan"
)

// observe notes a compile of c that begins now, and ends when done is called.
func (t *Tuner[Code]) observe(kernel string, c *plan.Candidate, v *compiled[Code]) (done func()) {
	region, start := trace.StartRegion(context.Background(), "shoal.compile "+kernel), time.Now()
	return func() {
		region.End()
		if t.opts.Logger == nil {
			return
		}
		attrs := []any{"kernel", kernel, "variant", c.String(), "took", time.Since(start)}
		if v.err != nil {
			attrs = append(attrs, "error", v.err)
		} else {
			attrs = append(attrs, "checks", len(v.variant.Checks()))
		}
		t.opts.Logger.Debug("shoal: compiled", attrs...)
	}
}

// logWinner says which variant a contest has settled on. It needs the lock, so
// the logger, which may do anything, is called in the background.
func (t *Tuner[Code]) logWinner(l *launch[Code], attrs ...any) {
	kernel, winner := l.kernel.name, l.Candidates[l.contest.winner].String()
	trace.Log(context.Background(), "shoal.tuned "+kernel, winner)
	if t.opts.Logger != nil {
		attrs = append([]any{"kernel", kernel, "variant", winner, "of", len(l.Candidates)}, attrs...)
		t.inBackground(func() { t.opts.Logger.Info("shoal: tuned", attrs...) })
	}
}
