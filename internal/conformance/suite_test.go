package conformance

import (
	"flag"
	"fmt"
	"hash/crc32"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/shoal/shoal"
)

// These are for devices that compile slowly.
var (
	sample = flag.Bool("sample", false, "run one variant of each case")
	thin   = flag.Int("thin", 1, "run the first case of each test, and then every `n`th")
)

func TestMain(m *testing.M) {
	var err error
	if ptxas, err = exec.LookPath("ptxas"); err != nil && os.Getenv("CI") == "true" {
		log.Fatal(err)
	}
	code := m.Run()
	if err := Finish(); err != nil {
		fmt.Println("FAIL:", err)
		code = 1
	}
	os.Exit(code)
}

// A suite is one test's use of the devices.
type suite struct {
	*testing.T
	rig   *Rig
	cases *int // so far
}

// start runs t in parallel with the other tests, on devices of its own.
func start(t *testing.T) suite {
	t.Parallel()
	rig, err := Borrow()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(rig.Return)
	return suite{t, rig, new(int)}
}

// agree checks a case in which no thread faults.
func (s suite) agree(c Case) {
	s.Helper()
	s.check(c, false)
}

// fault checks a case in which some thread does.
func (s suite) fault(c Case) {
	s.Helper()
	s.check(c, true)
}

func (s suite) check(c Case, faults bool) {
	s.Helper()
	if *s.cases++; (*s.cases-1)%max(*thin, 1) != 0 {
		return
	}
	if *sample {
		c.Only = 1 + int(crc32.ChecksumIEEE(fmt.Append(nil, s.Name(), c.Grid, c.Skew))>>1)
	}
	report, err := s.rig.Check(&c)
	if report.Faults != faults {
		s.Errorf("the case itself is wrong: in plain Go its faults are %.300s", fmt.Sprint(c.plainGo(c.Go).faults))
	}
	if err != nil {
		s.Errorf("grid %v, skew %d:\n%v", c.Grid, c.Skew, err)
	}
}

// reached fails unless the test has run a variant with each of these words in
// its name, and so has tried the optimisations that it is shaped for.
func (s suite) reached(words ...string) {
	s.Helper()
	for _, d := range s.rig.devices {
		names := strings.Join(slices.Compact(slices.Sorted(slices.Values(d.ran))), "\n")
		for _, word := range words {
			if d.name == interpreter && !strings.Contains(names, word) {
				s.Errorf("no variant was %q, of:\n%s", word, names)
			}
		}
	}
}

// eachDevice runs test on every device, as Open gives it to users.
func (s suite) eachDevice(test func(t *testing.T, dev *shoal.Device)) {
	for _, d := range s.rig.devices {
		s.Run(d.name, func(t *testing.T) { test(t, d.fused) })
	}
}

// each is the case of a kernel that has one result for each element of in.
func each[E, Out any](kernel func(shoal.Thread, []E) Out, call func(*shoal.Buffer[Out], *shoal.Buffer[E]) shoal.Call, in []E) Case {
	return Case{Grid: shoal.Grid(len(in)), Go: kernel, Call: func(a *Args) shoal.Call {
		return call(Dest[Out](a), In(a, in))
	}}
}

// pairs is the case of a kernel that has one result for each pair of elements of in.
func pairs[E, Out any](kernel func(shoal.Thread, []E) Out, call func(*shoal.Buffer[Out], *shoal.Buffer[E]) shoal.Call, in []E) Case {
	c := each(kernel, call, in)
	c.Grid.Y = len(in)
	return c
}

// cells is the case of a kernel that takes no arguments.
func cells[Out any](kernel func(shoal.Thread) Out, call func(*shoal.Buffer[Out]) shoal.Call, size ...int) Case {
	return Case{Grid: shoal.Grid(size...), Go: kernel, Call: func(a *Args) shoal.Call { return call(Dest[Out](a)) }}
}

// want holds plain Go itself to a value worked out beforehand.
func want[T comparable](s suite, got, want T) {
	s.Helper()
	if got != want {
		s.Errorf("got %v, want %v", got, want)
	}
}

type (
	signed interface {
		~int8 | ~int16 | ~int32 | ~int64 | ~int
	}
	unsigned interface {
		~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uint | ~uintptr
	}
	integer interface{ signed | unsigned }
	float   interface{ ~float32 | ~float64 }
	number  interface{ integer | float }
)

func generate[T any](n int, f func(i int) T) []T {
	s := make([]T, n)
	for i := range s {
		s[i] = f(i)
	}
	return s
}

func count[T number](n int) []T { return generate(n, func(i int) T { return T(i) }) }

func source(n int) *rand.Rand { return rand.New(rand.NewPCG(uint64(n), 1)) }

// noise returns integers with every bit random.
func noise[T integer](n int) []T {
	r := source(n)
	return generate(n, func(int) T { return T(r.Uint64()) })
}

// below returns random integers from 0 to limit-1.
func below[T integer](n, limit int) []T {
	r := source(n + limit)
	return generate(n, func(int) T { return T(r.IntN(limit)) })
}

// reals returns floats of mixed sign and size, whose sums depend on their order.
func reals[T float](n int) []T {
	r := source(n)
	return generate(n, func(int) T { return T(math.Ldexp(r.NormFloat64(), r.IntN(8)-4)) })
}

// integerEdges returns the values around zero, shift widths and each type's limits.
func integerEdges[T integer]() []T {
	var edges []T
	seen := map[T]bool{}
	for _, v := range []int64{0, 1, 2, 3, 7, 8, 31, 32, 33, 63, 64, 100, 127, 128, 200, 255, 768, 1<<15 - 1, 1 << 15,
		1<<24 + 1, 1<<31 - 1, 1 << 31, 4e9, 1 << 32, 1<<53 + 1, 0x123456789abcdef1, math.MaxInt64, math.MinInt64} {
		for _, e := range []T{T(v), T(-v)} {
			if !seen[e] {
				seen[e] = true
				edges = append(edges, e)
			}
		}
	}
	return edges
}

// floatEdges returns zeros, subnormals, ties, limits, infinities and NaN.
func floatEdges[T float]() []T {
	edges := []T{T(math.NaN())}
	for _, v := range []float64{0, 5e-324, 0x1p-1022, 0x1p-149, 0x1p-127, 0x1p-126, 0.1, 0.5, 1, 1 + 0x1p-12, 1.5, 2.5, 3,
		0x1p23 + 1, 0x1p52 + 1, math.MaxFloat32, math.MaxFloat64, math.Inf(1)} {
		edges = append(edges, T(v), T(-v))
	}
	return edges
}

func bit(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}

// mix folds v into the hash h, so that one number records a whole history.
func mix[T integer](h uint64, v T) uint64 { return (h ^ uint64(v)) * 0x100000001b3 }

// at is a place to fault that a Lane kernel and its stand-in can share.
func at[T any](s []T, i int) T { return s[i] }
