package main

import (
	"slices"
	"time"
)

// runs is how many launches stand behind each reported time.
const runs = 7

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
