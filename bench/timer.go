package main

import (
	"slices"
	"time"
)

// runs is how many launches stand behind each reported time.
const runs = 7

// steadyTime is the least that they take together on a CPU.
const steadyTime = 200 * time.Millisecond

// A timer does something once and says how long it took.
type timer func() (time.Duration, error)

func (t timer) median() (time.Duration, error) {
	times := make([]time.Duration, runs)
	for i := range times {
		var err error
		if times[i], err = t(); err != nil {
			return 0, err
		}
	}
	return median(times), nil
}

// steady is median over enough launches that another program's turn on a core cannot sway it.
func (t timer) steady() (time.Duration, error) {
	var times []time.Duration
	for start := time.Now(); len(times) < runs || time.Since(start) < steadyTime; {
		d, err := t()
		if err != nil {
			return 0, err
		}
		times = append(times, d)
	}
	return median(times), nil
}

// summary returns how to make the time that is reported.
func (o options) summary() func(timer) (time.Duration, error) {
	if o.cpu && !o.small {
		return timer.steady
	}
	return timer.median
}

// quick returns a time good enough to rank candidates: the best of a few runs,
// or of just one if it is long.
func (t timer) quick() (time.Duration, error) {
	var best, spent time.Duration
	for i := 0; i < 3 && spent < 10*time.Millisecond; i++ {
		d, err := t()
		if err != nil {
			return 0, err
		}
		if i == 0 || d < best {
			best = d
		}
		spent += d
	}
	return best, nil
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}

// wallClock times f on the host.
func wallClock(f func() error) (time.Duration, error) {
	start := time.Now()
	err := f()
	return time.Since(start), err
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
