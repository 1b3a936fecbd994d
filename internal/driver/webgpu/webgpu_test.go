package webgpu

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
	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/ir/irtest"
	"github.com/shoal/shoal/internal/plan"
)

// A rig is a stream of the first adapter.
type rig struct {
	*testing.T
	*stream
}

// start opens the first adapter, as change alters it.
func start(t *testing.T, change func(*adapter)) rig {
	found, err := adapters()
	if err != nil && os.Getenv("SHOAL_DEVICE") != "webgpu" {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	a := *found[0]
	change(&a)
	d, err := open(&a, false)
	if errors.Is(err, driver.ErrUnsupported) && os.Getenv("SHOAL_DEVICE") != "webgpu" {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { d.Close() })
	return rig{t, &stream{device: d.(*device)}}
}

func asItIs(*adapter) {}

func (r rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func onHost(data []byte) driver.Memory {
	return driver.HostMemory(unsafe.Pointer(&data[0]), int64(len(data)))
}

// random returns a new buffer and its contents.
func (r rig) random(size int64) (driver.Memory, []byte) {
	m, err := r.Alloc(size, driver.OnDevice)
	r.ok(err)
	r.Cleanup(func() { r.Free(m, driver.OnDevice) })
	data := make([]byte, size)
	rand.NewChaCha8([32]byte{byte(r.made)}).Read(data)
	r.ok(r.Copy(m, onHost(data)))
	return m, data
}

func (r rig) holds(m driver.Memory, want []byte, after string) {
	r.Helper()
	got := make([]byte, m.Size)
	r.ok(errors.Join(r.Copy(onHost(got), m), r.Wait()))
	if !bytes.Equal(got, want) {
		r.Fatalf("after %s the memory holds\n%x, want\n%x", after, got, want)
	}
}

func TestEdgesKeepTheirNeighbours(t *testing.T) {
	r := start(t, asItIs)
	m, model := r.random(61)
	other, otherModel := r.random(30)
	for to := range int64(4) {
		for _, n := range []int64{1, 2, 3, 4, 6, 8, 13} {
			dst := m.Slice(to, n)
			for from := range int64(4) {
				r.ok(r.Copy(dst, m.Slice(40+from, n)))
				copy(model[to:to+n], model[40+from:])
				r.ok(r.Copy(m.Slice(20+to, n), other.Slice(from, n)))
				copy(model[20+to:][:n], otherModel[from:])
				r.holds(m, model, fmt.Sprintf("copies of %d bytes from %d to %d", n, from, to))
			}
			r.ok(r.Fill(dst, []byte{byte(n & 1)}))
			copy(model[to:to+n], bytes.Repeat([]byte{byte(n & 1)}, int(n)))
			r.ok(r.Copy(m.Slice(20+to, n), onHost(otherModel[9:][:n])))
			copy(model[20+to:][:n], otherModel[9:])
			r.holds(m, model, fmt.Sprintf("a fill and an upload of %d bytes at %d", n, to))
			r.holds(dst, model[to:to+n], "a download")
		}
	}
}

// increments returns a kernel that adds one to a byte of each of n memories.
func increments(t *testing.T, n int) *ir.Func {
	var mems strings.Builder
	var s irtest.Script
	thread, always, one := s.Value(ir.I32, "threadid"), s.Constant(ir.Bool, 1), s.Constant(ir.U8, 1)
	for i := range n {
		fmt.Fprintf(&mems, "mem &%d global %d 0 1 0\n", i, ir.ParamArgs+i)
		ref := s.Value(ir.Ref, "mem &%d", i)
		s.Do("store %s %s %s %s", ref, thread, always, s.Value(ir.U8, "add %s %s", s.Value(ir.U8, "load %s %s %s", ref, thread, always), one))
	}
	return irtest.Kernel(t, mems.String(), s.String())
}

func TestMoreMemoriesThanBindings(t *testing.T) {
	const buffers, threads = 5, 7
	for _, bindings := range []int{1, 3, buffers + 1} {
		r := start(t, func(a *adapter) { a.buffers = bindings })
		host := []byte("on the host")
		launch := &driver.Dispatch{Groups: [2]uint32{1, 1}, GroupSize: threads, Params: make([]uint64, ir.ParamArgs),
			Memories: []driver.Memory{onHost(host[3:][:threads])}}
		want := map[driver.Memory][]byte{}
		for i := range int64(buffers) {
			m, data := r.random(32)
			launch.Memories = append(launch.Memories, m.Slice(i+threads, threads), m.Slice(i, threads)) // they share a word
			for at := range int64(2 * threads) {
				data[i+at]++
			}
			want[m] = data
		}
		for _, m := range launch.Memories {
			launch.Params = append(launch.Params, m.Addr)
		}
		var err error
		launch.Code, err = r.Load(&plan.Variant{Func: increments(t, len(launch.Memories)), GroupSize: threads})
		r.ok(err)
		r.ok(r.Dispatch(launch))
		for m, data := range want {
			r.holds(m, data, fmt.Sprint("a launch with ", bindings, " bindings"))
		}
		if string(host) != "on uif!iptt" {
			t.Errorf("with %d bindings the host has %q", bindings, host)
		}
	}
}

func TestRefusalsLeaveTheDeviceWorking(t *testing.T) {
	r := start(t, func(a *adapter) { a.float64 = false })
	m, data := r.random(16)
	refused := func(err, kind error, says string) {
		t.Helper()
		if !errors.Is(err, kind) || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %v that says %q", err, kind, says)
		}
	}
	_, err := r.Alloc(r.maxBuffer()+1, driver.OnDevice)
	refused(err, driver.ErrOutOfMemory, "in one buffer")

	p := irtest.NewProgram(t, "", 1, "", "%1:f64 = load %900 %901 %902\n%2:f64 = mul %1 %1\nstore %900 %901 %902 %2")
	_, err = r.Load(&plan.Variant{Func: p.Func, GroupSize: 1, Float64: ir.Pos{File: "k.go", Line: 7, Col: 2}})
	refused(err, driver.ErrUnsupported, "k.go:7")

	_, err = r.Load(&plan.Variant{Func: increments(t, 1), GroupSize: 2 * r.groupSize})
	refused(err, driver.ErrUnsupported, "cannot compile")

	if _, err = r.gpu.newPipeline(ownShader("this is not WGSL", nil)); err == nil {
		t.Error("nonsense compiles")
	}

	code, err := r.Load(&plan.Variant{Func: increments(t, 1), GroupSize: 1})
	r.ok(err)
	refused(r.Dispatch(&driver.Dispatch{Code: code, Groups: [2]uint32{1, 1 << 16}}), driver.ErrUnsupported, "groups")
	r.holds(m, data, "the refusals")
}

// wgpu-native aborts the process if it is asked to submit an invalid command.
func TestAnInvalidCommandIsAnError(t *testing.T) {
	r := start(t, asItIs)
	m, _ := r.random(16)
	beyond := m
	beyond.Size = 1 << 20
	if err := errors.Join(r.Fill(beyond, []byte{0}), r.Wait()); !errors.Is(err, driver.ErrDeviceLost) {
		t.Errorf("got %v, want the device to be lost", err)
	}
}

func TestTimingWithAndWithoutTimestamps(t *testing.T) {
	for _, allowed := range []bool{true, false} {
		r := start(t, func(a *adapter) { a.timestamps = a.timestamps && allowed })
		m, _ := r.random(16)
		code, err := r.Load(&plan.Variant{Func: increments(t, 1), GroupSize: 16})
		r.ok(err)
		launch := &driver.Dispatch{Code: code, Groups: [2]uint32{1000, 1}, Params: append(make([]uint64, ir.ParamArgs), m.Addr), Memories: []driver.Memory{m}}
		before, after := &marker{device: r.device, timed: true}, &marker{device: r.device, timed: true}
		r.ok(errors.Join(r.Mark(before), r.Dispatch(launch), r.Mark(after), r.Wait()))
		reached, err := after.Reached()
		r.ok(err)
		if took, err := after.Since(before); !reached || took <= 0 || err != nil {
			t.Errorf("with timestamps %v: reached %v after %v, %v", r.timestamps, reached, took, err)
		}
	}
}

func TestDeepBranchesAreRightOrRefused(t *testing.T) {
	const threads = 128
	r := start(t, asItIs)
	for depth, want := range map[int]error{58: nil, 90: driver.ErrUnsupported} {
		var s irtest.Script
		for level := range depth {
			bound := s.Constant(ir.I32, int64(level))
			s.Do("if ^%d %s {\nstore %%900 %%901 %%902 %s", level, s.Value(ir.Bool, "le %s %%901", bound), bound)
		}
		for level := depth - 1; level >= 0; level-- {
			s.Do("exit ^%d\n} {\nexit ^%[1]d\n}", level)
		}
		code, err := r.Load(&plan.Variant{Func: irtest.NewProgram(t, "", threads, "", s.String()).Func, GroupSize: threads})
		if !errors.Is(err, want) {
			t.Fatalf("%d levels give %v, want %v", depth, err, want)
		} else if err != nil {
			continue
		}
		m, _ := r.random(4 * threads)
		r.ok(r.Dispatch(&driver.Dispatch{Code: code, Groups: [2]uint32{1, 1}, Params: append(make([]uint64, 7), m.Addr), Memories: []driver.Memory{m}}))
		var levels []byte
		for thread := range threads {
			levels = append(levels, words(uint32(min(thread, depth-1)))...)
		}
		r.holds(m, levels, "the branches")
	}
}

func TestBatchesSeeTheHostAfresh(t *testing.T) {
	const threads = 7
	r := start(t, func(a *adapter) { a.buffers = 1 }) // so that each dispatch needs scratch
	m, model := r.random(32)
	host := []byte("0123456789abcdefghij")
	code, err := r.Load(&plan.Variant{Func: increments(t, 2), GroupSize: threads})
	r.ok(err)
	increment := func(a, b driver.Memory) driver.Command {
		return driver.Command{Dispatch: driver.Dispatch{Code: code, Groups: [2]uint32{1, 1}, GroupSize: threads,
			Params: append(make([]uint64, ir.ParamArgs), a.Addr, b.Addr), Memories: []driver.Memory{a, b}}}
	}
	b, err := r.NewBatch([]driver.Command{
		{Dst: m.Slice(1, 3), Src: onHost(host[:3])},
		{Dst: m.Slice(5, 2), Pattern: []byte{9}},
		increment(m.Slice(0, threads), onHost(host[3:][:threads])),
		increment(m.Slice(2, threads), m.Slice(20, threads)),
		{Dst: onHost(host[8:13]), Src: m.Slice(2, 5)},
	})
	r.ok(err)
	defer func() { r.ok(b.Close()) }()
	for turn := range byte(3) {
		host[1], host[19] = turn, turn
		want := slices.Clone(host)
		copy(model[1:4], want)
		model[5], model[6] = 9, 9
		for _, s := range [][]byte{model, want[3:], model[2:], model[20:]} {
			for i := range threads {
				s[i]++
			}
		}
		copy(want[8:13], model[2:])
		r.ok(b.Replay(r.stream))
		if r.holds(m, model, "a replay"); !bytes.Equal(host, want) {
			t.Fatalf("the host has %x, want %x", host, want)
		}
	}
}
