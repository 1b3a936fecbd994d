package shoal_test

import (
	"bytes"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"runtime"
	"testing"
	"testing/iotest"

	"github.com/shoal/shoal"
)

func TestBufferEmpty(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		none := must(shoal.Make[int32](dev, 0))
		ok(t, none.Write(0, nil))
		ok(t, none.Fill(3))
		ok(t, none.ReadAsync(0, nil).Wait(ctx))
		end := must(must(shoal.Make[int32](dev, 5)).Slice(5, 5))
		ok(t, shoal.Copy(none, end))
		holds(t, end)

		nothings := must(shoal.Make[struct{}](dev, 7))
		ok(t, nothings.Fill(struct{}{}))
		holds(t, must(nothings.Slice(2, 4)), struct{}{}, struct{}{})
	})
}

func TestBufferViews(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		all := must(shoal.Upload(dev, count(0, 100)))
		holds(t, must(must(must(all.Slice(1, 50)).Slice(2, 10)).Slice(3, 5)), 6, 7)

		nines := must(shoal.Upload(dev, repeat[byte](9, 7)))
		ok(t, nines.Write(1, []byte{1, 2, 3}))
		holds(t, nines, 9, 1, 2, 3, 9, 9, 9)

		holds(t, must(shoal.As[uint16](must(nines.Slice(2, 6)))), 0x0302, 0x0909)
		wantErr(t, errOf(shoal.As[uint16](nines)), shoal.ErrRange)
		wantErr(t, errOf(shoal.As[uint16](must(nines.Slice(1, 7)))), shoal.ErrRange)
		wantErr(t, errOf(shoal.As[struct{}](nines)), shoal.ErrRange)
		wantErr(t, errOf(shoal.As[*int](all)), shoal.ErrUnsupported)
	})
}

func TestBufferBadInput(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		b := must(shoal.Upload(dev, count(0, 4)))
		for _, off := range []int{-1, 3, 5, math.MaxInt, math.MinInt} {
			wantErr(t, b.Write(off, []int32{8, 8}), shoal.ErrRange)
			wantErr(t, b.Read(off, []int32{8, 8}), shoal.ErrRange)
			wantErr(t, b.WriteAsync(off, []int32{8, 8}).Wait(ctx), shoal.ErrRange)
			wantErr(t, errOf(b.Slice(off, off+2)), shoal.ErrRange)
		}
		wantErr(t, errOf(b.Slice(2, 1)), shoal.ErrRange)
		wantErr(t, shoal.Copy(b, must(b.Slice(0, 3))), shoal.ErrRange)
		holds(t, b, 0, 1, 2, 3)

		wantErr(t, errOf(shoal.Make[byte](dev, -1)), shoal.ErrRange)
		wantErr(t, errOf(shoal.Make[int64](dev, math.MaxInt/4)), shoal.ErrRange)
		wantErr(t, errOf(shoal.Make[byte](dev, math.MaxInt)), shoal.ErrOutOfMemory)
		wantErr(t, errOf(shoal.Make[string](dev, 1)), shoal.ErrUnsupported)
		wantErr(t, errOf(shoal.Make[[1]struct{ s []int }](dev, 1)), shoal.ErrUnsupported)

		for _, none := range []*shoal.Buffer[int32]{nil, {}} {
			wantErr(t, errOf(none.Download()), shoal.ErrClosed)
			wantErr(t, none.ReadAsync(0, nil).Wait(ctx), shoal.ErrClosed)
			wantErr(t, errOf(none.Retain()), shoal.ErrClosed)
			wantErr(t, shoal.Copy(b, none), shoal.ErrClosed)
			ok(t, none.Close())
		}
	})
}

// The sizes straddle those at which transfers are cut up or shared out.
func TestBufferTransferSizes(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		data := make([]byte, 35<<20)
		rand.NewChaCha8([32]byte{}).Read(data)
		for _, n := range []int{1, 3, 4, 1 << 20, 1<<20 + 1, 5<<20 + 3, 16 << 20, 16<<20 + 1, len(data)} {
			b := must(shoal.Make[byte](dev, n+4))
			ok(t, b.Write(3, data[:n]))
			if want := bytes.Join([][]byte{{0, 0, 0}, data[:n], {0}}, nil); !bytes.Equal(must(b.Download()), want) {
				t.Errorf("%d bytes came back changed", n)
			}
			b.Close()
		}
		if staging := dev.Stats().StagingBytes; staging > 17<<20 {
			t.Errorf("%d bytes of staging memory", staging)
		}
	})
}

func TestBufferOver4GiB(t *testing.T) {
	long(t)
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		if dev.Info().Backend == "webgpu" { // whose shaders hold an offset in 32 bits
			wantErr(t, errOf(shoal.Make[byte](dev, 1<<32+100)), shoal.ErrOutOfMemory)
			return
		}
		if dev.Info().Backend == "interp" || dev.Info().Memory < 8<<30 {
			t.Skip("too large for this device")
		}
		// In a fresh heap, the pages that are not used are never touched.
		if stderr := inChild(t, func() {
			const n = 1<<32 + 100
			b := must(shoal.Make[byte](dev, n))
			ok(t, b.Write(n-3, []byte{1, 2}))
			ok(t, shoal.Copy(must(b.Slice(n-8, n-6)), must(b.Slice(n-3, n-1))))
			holds(t, must(b.Slice(n-9, n)), 0, 1, 2, 0, 0, 0, 1, 2, 0)
			holds(t, must(b.Slice(91, 100)), repeat[byte](0, 9)...)

			// An offset that is cut to 32 bits, signed or not, would land elsewhere.
			for _, edge := range []int{1 << 31, 1 << 32} {
				at := func(lo, hi int) *shoal.Buffer[byte] { return must(b.Slice(edge+lo, edge+hi)) }
				ok(t, at(-1, 2).Fill(3))
				ok(t, at(3, 4).Fill(4))
				ok(t, must(shoal.As[uint32](at(4, 8))).Fill(0x08070605))
				ok(t, b.Write(edge+8, []byte{9}))
				ok(t, shoal.Copy(at(10, 14), at(-2, 2)))
				holds(t, at(-2, 15), 0, 3, 3, 3, 0, 4, 5, 6, 7, 8, 9, 0, 0, 3, 3, 3, 0)
			}
			holds(t, must(b.Slice(0, 15)), repeat[byte](0, 15)...)
			if dev.Info().GPU { // whose pool keeps a buffer this large
				ok(t, b.Close())
				b = must(shoal.Make[byte](dev, n))
				for _, at := range []int{1<<31 - 2, 1<<32 - 2, n - 17} {
					holds(t, must(b.Slice(at, at+17)), repeat[byte](0, 17)...)
				}
			}
		}); stderr != "" {
			t.Error(stderr)
		}
	})
}

func testFill[T comparable](t *testing.T, dev *shoal.Device, v T) {
	var zero T
	for _, n := range []int{1, 2, 1001} {
		b := must(shoal.Make[T](dev, n+2))
		ok(t, must(b.Slice(1, n+1)).Fill(v))
		holds(t, b, append(append([]T{zero}, repeat(v, n)...), zero)...)
	}
}

func TestBufferFill(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		testFill(t, dev, uint8(7))
		testFill(t, dev, uint16(0x0102))
		testFill(t, dev, float32(1.5))
		testFill(t, dev, -1)
		testFill(t, dev, math.Pi)
		testFill(t, dev, [3]byte{1, 2, 3})
		testFill(t, dev, [4]byte{1, 2, 3, 4})
		testFill(t, dev, [2]float32{2, 2})

		// Its pattern is a word, and its address is odd.
		raw := must(shoal.Make[byte](dev, 9))
		ok(t, must(shoal.As[[4]byte](must(raw.Slice(1, 9)))).Fill([4]byte{1, 2, 3, 4}))
		holds(t, raw, 0, 1, 2, 3, 4, 1, 2, 3, 4)
	})
}

func TestBufferCopyOverlapping(t *testing.T) {
	long(t)
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		const n = 9 << 20 // more than one step
		want := count(0, n+5)
		b := must(shoal.Upload(dev, want))
		for _, at := range [][2]int{{5, 0}, {0, 3}, {2, 2}} {
			ok(t, shoal.Copy(must(b.Slice(at[0], at[0]+n)), must(b.Slice(at[1], at[1]+n))))
			copy(want[at[0]:][:n], want[at[1]:][:n])
		}
		holds(t, b, want...)
	})
}

func TestBufferCopyBetweenDevices(t *testing.T) {
	long(t)
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		want := count(1, 9<<20)
		src := must(shoal.Upload(dev, want, shoal.NoReadback()))
		via := must(shoal.Make[int32](open(t, shoal.Use("go")), len(want)))
		dst := must(shoal.Make[int32](open(t, shoal.Use(dev.Info().ID)), len(want)))
		ok(t, shoal.Copy(via, src))
		ok(t, shoal.Copy(dst, via))
		holds(t, dst, want...)
	})
}

func TestBufferReaderAndWriterAt(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		b := must(shoal.Make[uint32](dev, 3))
		must(io.NewOffsetWriter(b, 1).Write([]byte("ten bytes!")))
		wantErr(t, errOf(b.WriteAt([]byte("cut"), 10)), shoal.ErrRange)
		wantErr(t, errOf(b.ReadAt(make([]byte, 1), -1)), shoal.ErrRange)
		ok(t, iotest.TestReader(io.NewSectionReader(b, 0, b.Size()), []byte("\x00ten bytes!\x00")))
		for off, want := range map[int64]int{9: 3, 12: 0, 99: 0} {
			if n, err := b.ReadAt(make([]byte, 4), off); n != want || err != io.EOF {
				t.Errorf("ReadAt(4 bytes, %d) = %d, %v; want %d, EOF", off, n, err, want)
			}
		}
	})
}

func TestBufferOptions(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		q := dev.NewQueue()
		b := must(shoal.Make[int64](dev, 4, shoal.Label("secret"), shoal.NoReadback(), shoal.KernelAccess(shoal.WriteOnly), shoal.OnQueue(q)))
		v := must(b.Slice(1, 3))
		if v.Label() != "secret" || v.CanReadback() || v.Access() != shoal.WriteOnly || v.Queue() != q || v.Device() != dev || v.Size() != 16 {
			t.Errorf("the view has not its buffer's properties")
		}
		equal(t, []string{v.String()}, `buffer "secret" of 2 int64`)
		wantErr(t, errOf(v.Download()), shoal.ErrAccess)
		v.ReadAsync(0, make([]int64, 1))
		ok(t, dev.Wait(ctx))
		wantErr(t, q.Wait(ctx), shoal.ErrAccess)

		if plain := must(shoal.Make[byte](dev, 1)); !plain.CanReadback() || plain.Access() != shoal.ReadWrite || plain.Queue().Device() != dev {
			t.Errorf("wrong defaults")
		}
		wantErr(t, errOf(shoal.Make[byte](open(t, shoal.Use("go")), 1, shoal.OnQueue(q))), shoal.ErrWrongDevice)
	})
}

func TestBufferControlAndImport(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		a, b := must(shoal.Upload(dev, count(0, 8))), must(shoal.Make[int32](dev, 8))
		if runtime.GOOS == "js" && dev.Info().Backend == "webgpu" {
			wantErr(t, b.Control(func(shoal.Native) error { return nil }), shoal.ErrUnsupported)
			return
		}
		released := make(chan struct{})
		ok(t, must(a.Slice(2, 6)).Control(func(outer shoal.Native) error {
			return b.Control(func(shoal.Native) error {
				foreign := must(shoal.Import[int32](dev, outer, func() { close(released) }))
				holds(t, foreign, 2, 3, 4, 5)
				ok(t, foreign.Fill(-1))

				wrong := outer
				wrong.Size--
				wantErr(t, errOf(shoal.Import[int32](dev, wrong, nil)), shoal.ErrRange)
				wantErr(t, errOf(shoal.Import[int32](dev, shoal.Native{Backend: outer.Backend, Addr: 4096, Size: 4}, nil)), shoal.ErrRange)
				wantErr(t, errOf(shoal.Import[int32](dev, shoal.Native{Backend: "other"}, nil)), shoal.ErrWrongDevice)
				return foreign.Close()
			})
		}))
		<-released
		holds(t, a, 0, 1, -1, -1, -1, -1, 6, 7)

		own := errors.New("own")
		wantErr(t, b.Control(func(shoal.Native) error { return own }), own)
		func() {
			defer func() { _ = recover() }()
			t.Error(b.Control(func(shoal.Native) error { panic("in Control") }))
		}()
		holds(t, b, repeat[int32](0, 8)...)
	})
}

func TestBufferPinned(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, dev *shoal.Device) {
		const n = 1 << 20
		p, small := must(shoal.MakePinned[int32](dev, n)), must(shoal.MakePinned[int32](dev, 0))
		s := p.Slice()
		copy(s, count(0, n))
		b := must(shoal.Upload(dev, s[1:]))
		ok(t, b.ReadAsync(0, s[:n-1]).Wait(ctx))
		if staging := dev.Stats().StagingBytes; staging != 0 {
			t.Errorf("%d bytes of staging memory", staging)
		}
		ok(t, errors.Join(p.Close(), p.Close(), small.Close()))
		holds(t, must(shoal.Upload(dev, s[:n-1])), count(1, n-1)...)
	})
}
