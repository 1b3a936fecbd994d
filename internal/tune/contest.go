package tune

import (
	"math"
	"slices"
	"time"

	"github.com/shoal/shoal/internal/plan"
)

// A contest times the candidates of one class of launches against each other.
type contest struct {
	winner   int // or undecided
	spent    time.Duration
	launches int
	entries  []entry
}

const undecided = -1

type entry struct {
	asked, timed int
	best         float64 // nanoseconds for a unit of work
}

const (
	// A launch shorter than this is mostly overhead, and not worth tuning.
	shortLaunch = 8 * time.Microsecond
	// Only a kernel that has run this often and for this long has others compiled.
	warmLaunches = 2
	warmTime     = time.Millisecond
	// Each candidate is timed this many times, unless it is far behind.
	samples   = 4
	farBehind = 1.5
	// A later candidate must beat an earlier one by this much, so that noise does not choose.
	margin = 1.01
	// At most this many launches wait to report their time.
	maxAsked = 100
)

func (c *contest) over() bool { return c.winner != undecided }

func (t *Tuner[Code]) contestOf(k *kernel[Code], p *plan.Plan) *contest {
	if len(p.Candidates) == 1 || t.opts.NoTuning {
		return &contest{}
	}
	if k.contests[p.Class] == nil {
		k.contests[p.Class] = &contest{winner: t.cache.winner(p.Class, len(p.Candidates)),
			entries: slices.Repeat([]entry{{best: math.Inf(1)}}, len(p.Candidates))}
	}
	return k.contests[p.Class]
}

// leader returns the fastest candidate so far.
func (c *contest) leader() int {
	leader := 0
	for i, e := range c.entries {
		if e.best*margin < c.entries[leader].best {
			leader = i
		}
	}
	return leader
}

// wanted returns how many times a candidate should be timed. Its first time may
// include loading it, so that alone puts it out only if it is hopeless.
func (c *contest) wanted(i int, work float64) int {
	e, lead := c.entries[i], c.entries[c.leader()].best
	behind := time.Duration((e.best - lead) * work)
	if e.timed > 0 && e.best > farBehind*lead && (e.timed > 1 || behind > 5*time.Millisecond) {
		return e.timed
	}
	return samples
}

// pick returns the candidate to run and, if it is to be timed, where to report that.
func (t *Tuner[Code]) pick(l *launch[Code]) (int, func(time.Duration)) {
	if t.opts.Force != nil {
		if i := t.opts.Force(len(l.Candidates)); i >= 0 {
			return i, nil
		}
	}
	c := l.contest
	if c.over() {
		return c.winner, nil
	}
	if c.launches++; c.launches <= warmLaunches || c.spent < warmTime {
		if c.entries[0].asked-c.entries[0].timed >= maxAsked {
			return 0, nil
		}
		return 0, t.timer(l, 0)
	}
	// Loading code holds up launches, so nothing is timed until all is loaded.
	loaded := true
	for i := range l.Candidates {
		v := t.compiledOf(l, i)
		t.compileLater(v)
		loaded = loaded && v.ready()
	}
	next, finished := undecided, loaded
	for i := 0; loaded && i < len(l.Candidates); i++ {
		e := c.entries[i]
		if t.compiledOf(l, i).err != nil || e.timed >= c.wanted(i, l.Work) {
			continue
		}
		finished = false
		// Taking turns evens out a GPU's changing clock. On a CPU each would be timed with
		// what another had left in the caches, so there a candidate's launches come together.
		if e.asked < c.wanted(i, l.Work) && (next == undecided || t.target.Lanes == 0 && e.asked < c.entries[next].asked) {
			next = i
		}
	}
	switch {
	case finished:
		t.decide(l)
	case next != undecided:
		return next, t.timer(l, next)
	}
	return c.leader(), nil
}

func (t *Tuner[Code]) timer(l *launch[Code], i int) func(time.Duration) {
	c := l.contest
	e := &c.entries[i]
	e.asked++
	return func(d time.Duration) {
		t.mu.Lock()
		defer t.mu.Unlock()
		if d <= 0 {
			e.asked--
			return
		}
		e.timed++
		e.best = min(e.best, float64(d)/l.Work)
		c.spent += d
		if i == 0 && d < shortLaunch && !c.over() {
			c.winner = 0
		}
	}
}

func (t *Tuner[Code]) decide(l *launch[Code]) {
	winner := l.contest.leader()
	l.contest.winner = winner
	first, best := l.contest.entries[0].best, l.contest.entries[winner].best
	t.logWinner(l, "takes", time.Duration(best*l.Work), "first_took", time.Duration(first*l.Work))
	t.inBackground(func() { t.cache.keep(l.Class, winner) })
}
