package shoal_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/shoal/shoal"
)

// A twin is a handle and the plain slice that models it.
type twin struct {
	buffer *shoal.Buffer[int32]
	slice  []int32
	parent *twin
	closed bool
}

func (w *twin) isOpen() bool { return w == nil || !w.closed && w.parent.isOpen() }

// A model applies random operations to a device, without waiting for them, and to
// plain slices.
type model struct {
	*testing.T
	*rand.Rand
	dev    *shoal.Device
	queues []*shoal.Queue
	twins  []*twin
	events []*shoal.Event
	checks []func()
}

func (m *model) queue() *shoal.Queue { return m.queues[m.IntN(len(m.queues))] }

func (m *model) after() []*shoal.Event {
	if len(m.events) == 0 || m.IntN(4) > 0 {
		return nil
	}
	return []*shoal.Event{m.events[m.IntN(len(m.events))]}
}

// pick returns a view of n elements of an open handle, and may make one to hold it.
func (m *model) pick(n int) *twin {
	for range 8 {
		if w := m.twins[m.IntN(len(m.twins))]; w.isOpen() && len(w.slice) >= n {
			lo := m.IntN(len(w.slice) - n + 1)
			return &twin{buffer: must(w.buffer.Slice(lo, lo+n)), slice: w.slice[lo : lo+n], parent: w}
		}
	}
	m.create(n + m.IntN(40))
	return m.pick(n)
}

func (m *model) create(n int) {
	m.twins = append(m.twins, &twin{buffer: must(shoal.Make[int32](m.dev, n, shoal.OnQueue(m.queue()))), slice: make([]int32, n)})
}

func (m *model) launch(n int, call shoal.Call) {
	if m.IntN(4) == 0 {
		ok(m, m.queue().Run(ctx, shoal.Grid(n), call))
	} else {
		m.events = append(m.events, m.queue().Launch(shoal.Grid(n), call, m.after()...))
	}
}

func (m *model) expect(got, want []int32) {
	want = slices.Clone(want)
	m.checks = append(m.checks, func() { equal(m.T, got, want...) })
}

func overlapInPart(a, b []int32) bool {
	inside := func(p *int32, s []int32) bool {
		for i := 1; i < len(s); i++ {
			if &s[i] == p {
				return true
			}
		}
		return false
	}
	return len(a) > 0 && (inside(&a[0], b) || inside(&b[0], a))
}

func (m *model) step() {
	n, k := m.IntN(20), m.Int32()
	a, b := m.pick(n), m.pick(n)
	data := count(int(k), n)
	switch m.IntN(12) {
	case 0:
		ok(m, a.buffer.Write(0, data))
		copy(a.slice, data)
	case 1:
		m.events = append(m.events, a.buffer.WriteAsync(0, data, m.after()...))
		copy(a.slice, data)
	case 2:
		holds(m.T, a.buffer, a.slice...)
	case 3:
		m.events = append(m.events, a.buffer.ReadAsync(0, data, m.after()...))
		m.expect(data, a.slice)
	case 4:
		ok(m, a.buffer.Fill(k))
		copy(a.slice, repeat(k, n))
	case 5:
		ok(m, shoal.Copy(a.buffer, b.buffer))
		copy(a.slice, b.slice)
	case 6, 7:
		m.launch(n, bumpCall(a.buffer, k))
		for i := range a.slice {
			a.slice[i] += k
		}
	case 8:
		if m.IntN(3) == 0 {
			b = a
		}
		call := reversedCall(a.buffer, b.buffer)
		if overlapInPart(a.slice, b.slice) {
			wantErr(m.T, m.queue().Run(ctx, shoal.Grid(n), call), shoal.ErrOverlap)
			break
		}
		m.launch(n, call)
		copy(a.slice, b.slice)
		slices.Reverse(a.slice)
	case 9:
		m.launch(n, plusCall(data, a.buffer, 0))
		m.expect(data, a.slice)
	case 10:
		m.twins = append(m.twins, a, &twin{buffer: must(b.buffer.Retain()), slice: b.slice})
	case 11:
		w := m.twins[m.IntN(len(m.twins))]
		ok(m, w.buffer.Close())
		w.closed = true
	}
}

func TestModel(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		for seed := range uint64(8) {
			m := &model{T: t, Rand: rand.New(rand.NewPCG(seed, 0)), dev: dev,
				queues: []*shoal.Queue{dev.NewQueue(), dev.NewQueue(), dev.NewQueue()}}
			m.create(64)
			for range 500 {
				m.step()
			}
			for _, w := range m.twins {
				if w.isOpen() {
					holds(t, w.buffer, w.slice...)
				} else {
					wantErr(t, errOf(w.buffer.Download()), shoal.ErrClosed)
				}
				w.closed = true
				w.buffer.Close()
			}
			for _, q := range m.queues {
				ok(t, q.Wait(ctx))
				ok(t, q.Close())
			}
			for _, check := range m.checks {
				check()
			}
			wantLive(t, dev, 0, 0)
		}
	})
}
