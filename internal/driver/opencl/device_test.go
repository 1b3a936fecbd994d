//go:build !shoal_nogpu && (linux || darwin || windows) && !android && !ios && (amd64 || arm64)

package opencl

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/shoal/shoal/internal/driver"
	"github.com/shoal/shoal/internal/emit/clc"
	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/ir/irtest"
	"github.com/shoal/shoal/internal/opt"
	"github.com/shoal/shoal/internal/plan"
)

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// openAs opens the first device, which it takes to have the traits that change leaves.
func openAs(t *testing.T, change func(*traits)) driver.Device {
	found, err := models()
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	ok(t, err)
	m := found[0]
	change(&m.traits)
	d, err := m.open(false)
	ok(t, err)
	t.Cleanup(func() { ok(t, d.Close()) })
	return d
}

// runMapped runs p in memory that the host addresses, and checks the result there.
func runMapped(t *testing.T, d driver.Device, p irtest.Program) {
	code, err := d.Load(&plan.Variant{Func: opt.Emulate(p.Func, opt.Exits|opt.Subgroups, p.GroupSize), GroupSize: p.GroupSize})
	ok(t, err)
	m, err := d.Alloc(int64(len(p.Image())), driver.Mapped)
	ok(t, err)
	s, err := d.NewStream(false)
	ok(t, err)
	copy(m.Bytes(), p.Image())
	ok(t, s.Dispatch(&driver.Dispatch{Code: code, Groups: p.Groups, GroupSize: p.GroupSize, Params: irtest.Params(m.Addr), Memories: []driver.Memory{m}}))
	ok(t, s.Wait())
	p.Check(t, m.Bytes())
	ok(t, errors.Join(s.Close(), d.Free(m, driver.Mapped)))
}

// rootOfRatio replaces each of some pairs of float32s by the root of their ratio.
func rootOfRatio(t *testing.T) irtest.Program {
	pairs := [][2]float64{{1, 3}, {2, 1}, {0x1p-149, 3}, {0x1p-140, 7}, {16777215, 16777213}}
	p := irtest.NewProgram(t, "", len(pairs), "", `
		%1:i32 = add %901 %901
		%2:f32 %3:f32 = load %900 %1 %902
		%4:f32 = div %2 %3
		%5:f32 = sqrt %4
		store %900 %1 %902 %4 %5`)
	eval := func(op ir.Op, x, y int64) int64 {
		f32 := []*ir.Value{{Type: ir.F32}}
		return ir.Eval(&ir.Instr{Op: op, Args: f32, Results: f32}, x, y, 0)
	}
	for _, pair := range pairs {
		x, y := ir.FloatBits(ir.F32, pair[0]), ir.FloatBits(ir.F32, pair[1])
		ratio := eval(ir.OpDiv, x, y)
		p.Before, p.After = append(p.Before, x|y<<32), append(p.After, ratio|eval(ir.OpSqrt, ratio, 0)<<32)
	}
	return p
}

// Whatever this machine has can stand in for a card with memory of its own and no
// correctly rounded division.
func TestAsDiscreteCard(t *testing.T) {
	d := openAs(t, func(m *traits) {
		if m.unified, m.floats = false, m.floats&^fpCorrectlyRounded; len(m.inexact()) > 0 {
			t.Skip(m.inexact())
		}
	})
	runMapped(t, d, rootOfRatio(t))
	m, err := d.Alloc(1<<20, driver.OnDevice)
	ok(t, err)
	ok(t, d.Free(m, driver.OnDevice))
	if _, err := d.Alloc(1<<50, driver.OnDevice); !errors.Is(err, driver.ErrOutOfMemory) {
		t.Errorf("a petabyte gives %v", err)
	}
}

func TestLongCommandsGoInPieces(t *testing.T) {
	const piece, size = 1024, 5000
	d := openAs(t, func(*traits) {})
	d.(*device).piece = piece
	m, err := d.Alloc(2*size, driver.OnDevice)
	ok(t, err)
	s, err := d.NewStream(false)
	ok(t, err)
	onHost := func(data []byte) driver.Memory { return driver.HostMemory(unsafe.Pointer(&data[0]), int64(len(data))) }
	want, got := make([]byte, m.Size), make([]byte, m.Size)
	for _, pattern := range [][]byte{{1}, {2, 3}, {4, 5, 6, 7}} {
		for _, c := range [][2]int{{0, 1}, {1, 2}, {1, 3}, {0, piece}, {1, piece + 1}, {3, piece + 2}, {piece + 1, 1}, {piece + 15, 18}} {
			at, n := c[0]*len(pattern), c[1]*len(pattern)
			rand.NewChaCha8([32]byte{byte(at), byte(n)}).Read(want)
			ok(t, errors.Join(s.Copy(m, onHost(want)), s.Fill(m.Slice(int64(at), int64(n)), pattern),
				s.Copy(m.Slice(size+1, size-1), m.Slice(0, size-1)), s.Copy(onHost(got), m), s.Wait()))
			copy(want[at:], bytes.Repeat(pattern, c[1]))
			if copy(want[size+1:], want[:size-1]); !bytes.Equal(got, want) {
				t.Errorf("%d bytes of %v at %d leave the wrong bytes", n, pattern, at)
			}
		}
	}
	ok(t, errors.Join(s.Close(), d.Free(m, driver.OnDevice)))
}

func capable() traits {
	return traits{name: "Card", profile: "FULL_PROFILE", language: "OpenCL C 1.2 ", usable: true, littleEndian: true,
		kind: typeGPU, floats: fpDenorm | fpCorrectlyRounded, groupSize: 256, shared: 32 << 10, parameterBytes: 1024,
		extensions: []string{"cl_khr_fp64", "cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"}}
}

func TestNothingDiffersSilently(t *testing.T) {
	without := func(extension string) func(*traits) {
		return func(m *traits) {
			m.extensions = slices.DeleteFunc(m.extensions, func(e string) bool { return e == extension })
		}
	}
	const add64, max64 = "%1:i64 = conv %901\n%2:i64 = atomic #3 %900 %903 %902 %1", "%1:i64 = conv %901\n%2:i64 = atomic #5 %900 %903 %902 %1"
	for _, c := range []struct {
		change        func(*traits)
		note, refused string
		inexact       bool
	}{
		{change: func(*traits) {}},
		{change: func(m *traits) { m.floats = fpDenorm }}, // float64 makes up for it
		{change: func(m *traits) { m.floats, m.extensions = fpDenorm, m.extensions[1:] }, note: "2.5 ulp", inexact: true},
		{change: func(m *traits) { m.floats = fpCorrectlyRounded }, note: "subnormals", inexact: true},
		{change: without("cl_khr_fp64"), note: "no float64", refused: "%1:f64 = conv %901\nstore %900 %901 %902 %1"},
		{change: without("cl_khr_int64_base_atomics"), note: "no 64-bit atomics", refused: add64},
		{change: without("cl_khr_int64_extended_atomics"), note: "no 64-bit atomic min", refused: max64},
	} {
		m := model{traits: capable()}
		c.change(&m.traits)
		if note := m.info().Note; !strings.Contains(note, c.note) || (note == "") != (c.note == "") {
			t.Errorf("the note is %q, want %q", note, c.note)
		}
		if c.inexact {
			if _, err := m.open(true); !errors.Is(err, driver.ErrUnsupported) {
				t.Errorf("%s: Exact gives %v", c.note, err)
			}
		}
		if c.refused == "" {
			continue
		}
		f, able := irtest.NewProgram(t, "", 1, "", c.refused).Func, capable()
		ok(t, able.admit(clc.Emit(f, 1, able.dialect()), 1))
		if _, err := (&device{model: m}).Load(&plan.Variant{Func: f, GroupSize: 1}); !errors.Is(err, driver.ErrUnsupported) {
			t.Errorf("%s: loading gives %v", c.note, err)
		}
	}
}

// PoCL 7 computes a value again after a barrier, loads and all, to save keeping it.
func TestLoadsStayBeforeBarriers(t *testing.T) {
	const load, store = "%1:i64 = load %900 %901 %902\n", "store %900 %903 %902 %1"
	for _, c := range []struct {
		version, body string
		volatile      int
	}{{"7.1", load + "barrier\n" + store, 1}, {"7.1", load + store, 0}, {"3.1+debian", load + "barrier\n" + store, 0}} {
		m := traits{language: "OpenCL C 1.2 PoCL", version: c.version}
		if text := clc.Emit(irtest.NewProgram(t, "", 1, "", c.body).Func, 1, m.dialect()).Source; strings.Count(text, "volatile") != c.volatile {
			t.Errorf("PoCL %s needs %d volatile accesses in:\n%s", c.version, c.volatile, text)
		}
	}
}

func TestRefusedDevices(t *testing.T) {
	for want, change := range map[string]func(*traits){
		"1.2 is needed": func(m *traits) { m.language = "OpenCL C 1.1" },
		"embedded":      func(m *traits) { m.profile = "EMBEDDED_PROFILE" },
		"no compiler":   func(m *traits) { m.usable = false },
		"big-endian":    func(m *traits) { m.littleEndian = false },
		"at most 128":   func(m *traits) { m.groupSize = 128 },
	} {
		m := capable()
		ok(t, m.refusal())
		if change(&m); m.refusal() == nil || !strings.Contains(m.refusal().Error(), want) {
			t.Errorf("the reason is %v, want %q", m.refusal(), want)
		}
	}
}

func TestRanking(t *testing.T) {
	card, integrated, processor, simulator := capable(), capable(), capable(), capable()
	card.units, card.clock = 8, 1000
	integrated.units, integrated.clock, integrated.unified = 96, 1400, true
	processor.units, processor.clock, processor.unified, processor.kind = 256, 4000, true, typeCPU
	simulator.kind = typeCPU | typeGPU
	if card.speed() <= integrated.speed() || integrated.speed() <= max(processor.speed(), simulator.speed()) {
		t.Error("the order is not card, integrated GPU, software")
	}
	for _, m := range []traits{processor, simulator} {
		if info := m.info(); info.GPU || !info.Software {
			t.Errorf("a device of type %#x counts as a GPU", m.kind)
		}
	}
}

// A driver for processors crashes if a group's variables overflow its stack.
func TestLargestGroupStack(t *testing.T) {
	const threads, words = 256, maxGroupStack / 256 / 8
	program := func(words int) irtest.Program {
		return irtest.NewProgram(t, "", threads, fmt.Sprintf("mem &1 private 0 %d 16 0", 8*words), fmt.Sprintf(`
			%%1:ref = mem &1
			%%2:i32 = const #%d
			for ^0 #1 %%903 %%2 (%%3:i32) {
				%%4:i64 = conv %%3
				store %%1 %%3 %%902 %%4
				continue ^0
			}
			barrier
			%%5:i64 = load %%1 %%901 %%902
			store %%900 %%901 %%902 %%5`, words))
	}
	d, p := openAs(t, func(m *traits) { m.kind = typeCPU }), program(words)
	for i := range int64(threads) {
		p.Before, p.After = append(p.Before, 0), append(p.After, i)
	}
	runMapped(t, d, p)
	if _, err := d.Load(&plan.Variant{Func: program(2 * words).Func, GroupSize: threads}); !errors.Is(err, driver.ErrUnsupported) {
		t.Errorf("twice as much gives %v", err)
	}
}
