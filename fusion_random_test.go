package shoal_test

import (
	"flag"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/algo"
	"github.com/shoal/shoal/internal/core"
)

var mixedSeeds = flag.Int("mixed-seeds", 25, "how many programs TestMixedPipelines tries")

const mixedSide, mixedCells = 12, 144

// A mixer issues random steps of every kind of kernel. With one seed, it gives a
// device and a recorder the same.
type mixer struct {
	shoal.Launcher
	*rand.Rand
	places []ints
	last   ints
	event  *shoal.Event
	k      *int32
	faulty bool
}

func (m *mixer) place() ints { return m.places[m.IntN(len(m.places))] }

func (m *mixer) view(b ints) shoal.View2D[int32] {
	strides := [][2]int{{1, mixedSide}, {1, mixedSide}, {mixedSide, 1}, {-1, mixedSide}, {1, -mixedSide}}[m.IntN(5)]
	return must(shoal.NewStridedView2D[int32](b, mixedSide, mixedSide, strides[0], strides[1]))
}

func (m *mixer) steps(depth int) {
	for range 1 + m.IntN(7) {
		if m.IntN(9) > 0 || depth == 2 {
			m.step()
			continue
		}
		turns, seed, before := 1+m.IntN(3), m.Uint64(), *m
		body := func() {
			inner := before
			inner.Rand, inner.places = rand.New(rand.NewPCG(seed, 0)), slices.Clone(before.places)
			inner.steps(depth + 1)
		}
		if r, recording := m.Launcher.(*shoal.Recorder); recording {
			r.Repeat(turns, body)
			continue
		}
		for range turns {
			body()
		}
	}
}

func (m *mixer) step() {
	dst, a, b := m.place(), m.last, m.place()
	if m.IntN(4) == 0 {
		a = m.place()
	}
	if m.IntN(3) > 0 {
		dst = must(shoal.Scratch[int32](m.Launcher, mixedCells))
		m.places = append(m.places, dst)
	}
	var after []*shoal.Event
	if m.IntN(4) == 0 {
		after = append(after, m.event)
	}
	launch := func(grid shoal.Dim, c shoal.Call) { m.event = m.Launch(grid, c, after...) }
	line, square := shoal.Grid(mixedCells), shoal.Grid(mixedSide, mixedSide)
	first := func(n int) ints { return must(dst.Slice(0, n)) }
	switch m.last = dst; m.IntN(22) {
	case 0:
		launch(line, plusVariableCall(dst, a, m.k))
	case 1:
		launch(shoal.Grid(1), advanceCall(m.k))
	case 2:
		launch(line, reversedCall(dst, a))
	case 3:
		launch(line, blurCall(dst, a))
	case 4:
		launch(line, tripleCall(dst, a))
	case 5:
		launch(line, foldCall[int32](dst, a, b, largerFunc[int32]()))
	case 6:
		launch(square, shadeCall(dst, a, mixedSide))
	case 7:
		launch([]shoal.Dim{square, shoal.Grid(8, 18), shoal.Grid(6, 4, 6)}[m.IntN(3)], slopeCall(dst, a))
	case 8:
		launch(square, edgesCall(dst, a, mixedSide))
	case 9:
		launch(square, productCall(dst, a, b, mixedSide))
	case 10:
		launch(line, digitsCall(dst, a))
	case 11:
		launch(line, mirrorCall(dst, a))
	case 12:
		launch(line, maybeAddCall(dst, a, b, m.IntN(2) == 0))
	case 13:
		if to, from := m.view(dst), m.view(a); dst != a {
			launch(square, flipAndScaleCall(to, from))
		}
	case 14:
		launch(square, fromViewCall(dst, m.view(a)))
	case 15:
		if from := m.view(a).Sub(m.IntN(3), m.IntN(3), 10, 9); dst != a {
			launch(shoal.Grid(10, 9), fromViewCall(first(90), from))
		}
	case 16:
		pairs := must(shoal.Scratch[pair](m.Launcher, mixedCells))
		launch(line, splitCall(pairs, dst, a))
		launch(line, mergeCall(b, pairs, dst, m.IntN(3)))
	case 17:
		if dst != a {
			m.event = algo.LaunchSum[int32](m.Launcher, first(1), a, after...)
		}
	case 18:
		m.event = algo.LaunchInclusiveSum[int32](m.Launcher, dst, a, after...)
	case 19:
		m.event = shoal.LaunchFill(m.Launcher, first(mixedCells/(1+m.IntN(2))), 0x01020304, after...)
	default:
		if at := count(0, mixedCells); m.faulty && m.IntN(2) == 0 {
			launch(shoal.Grid(1), pickCall(first(1), count(5, 2), m.k)) // which faults in some turns
			launch(shoal.Grid(1), cycleCall(m.k, 3))
		} else if m.faulty {
			at[5] = -1
			launch(line, gatherCall(dst, a, at))
		} else {
			launch(line, plusCall(dst, a, 3))
		}
	}
}

func TestMixedPipelines(t *testing.T) {
	plain, variant := open(t, shoal.Use("go")), 0
	anyVariant := func(c *core.Config) { c.Tuning.Force = func(n int) int { return variant % n } }
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		seeds := *mixedSeeds
		if info := dev.Info(); testing.Short() || info.Backend == "opencl" || info.Backend == "webgpu" {
			seeds /= 8
		}
		for seed := range seeds {
			begin := func(l shoal.Launcher) *mixer {
				m := &mixer{Launcher: l, Rand: rand.New(rand.NewPCG(uint64(seed), 1)), k: new(int32), faulty: seed%3 == 0}
				for i := range 3 {
					m.last = must(shoal.Upload(l.Device(), count(200*i-100, mixedCells)))
					m.places = append(m.places, m.last)
				}
				m.steps(0)
				m.steps(0)
				return m
			}
			// A read that is queued before the fault is returned tells what it spoilt.
			want, reads := [3][mixedCells]int32{}, [3]*shoal.Event{}
			for i, b := range begin(plain).places[:3] {
				reads[i] = b.ReadAsync(0, want[i][:])
			}
			wantErr := plain.Wait(ctx)
			for plain.Wait(ctx) != nil {
			}

			var got *mixer
			variant = seed
			err := record(t, dev, func(r *shoal.Recorder) { got = begin(r) }).Run(ctx)
			if wantErr != nil {
				equal(t, []shoal.Fault{*wantFault(t, err)}, *wantFault(t, wantErr))
			} else if err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			for i, b := range got.places[:3] {
				if data := must(b.Download()); reads[i].Err() == nil && !slices.Equal(data, want[i][:]) {
					t.Fatalf("seed %d: buffer %d holds\n%v, want\n%v", seed, i, data, want[i])
				}
			}
		}
	}, anyVariant)
}
