package main

import (
	"errors"
	"io"
	"math/rand/v2"
	"reflect"
	"runtime"
	"sync"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/bench/internal/cudac"
)

// A workspace makes the data of one benchmark. It keeps any error for later, so
// that setups need not handle it.
type workspace struct {
	dev     *shoal.Device
	layout  layout
	small   bool
	divisor int // of full sizes, if not zero
	buffers []io.Closer
	err     error
}

// fixed returns the full size, or the small one if the run is only a check.
func (w *workspace) fixed(full, small int) int {
	if w.small {
		return small
	}
	return full
}

// size is like fixed, but follows the layout.
func (w *workspace) size(full, small int) int {
	n := w.fixed(full/max(w.divisor, 1), small)
	if w.layout == odd {
		n -= 3
	}
	return n
}

func (w *workspace) close() {
	for _, b := range w.buffers {
		b.Close()
	}
	runtime.GC() // reusing the host's gigabytes is far quicker than mapping more
}

type role int

const (
	isInput       role = iota
	isDestination      // it takes one of the kernel's results
	isAccumulator      // the kernel adds to it
)

// An array is a kernel's argument.
type array[T any] struct {
	buffer *shoal.Buffer[T]
	host   []T // an input's contents, or what one launch leaves in an accumulator
	is     role
}

// memory is an *array of any type.
type memory interface {
	role() role
	elemType() reflect.Type
	len() int
	hostSlice() reflect.Value
	read(i int) (reflect.Value, error)
	zero() error
	native() (shoal.Native, error)
	address() (cudac.Address, error)
	// sibling returns a new array of the same type, length and role.
	sibling(*workspace) memory
}

func (a *array[T]) role() role               { return a.is }
func (a *array[T]) elemType() reflect.Type   { return reflect.TypeFor[T]() }
func (a *array[T]) len() int                 { return a.buffer.Len() }
func (a *array[T]) hostSlice() reflect.Value { return reflect.ValueOf(a.host) }
func (a *array[T]) zero() error              { return a.buffer.Write(0, make([]T, a.len())) }

func (a *array[T]) read(i int) (reflect.Value, error) {
	var v [1]T
	err := a.buffer.Read(i, v[:])
	return reflect.ValueOf(v[0]), err
}

func (a *array[T]) native() (native shoal.Native, err error) {
	err = a.buffer.Control(func(n shoal.Native) error {
		native = n
		return nil
	})
	return native, err
}

func (a *array[T]) address() (cudac.Address, error) {
	n, err := a.native()
	return cudac.Address(n.Addr), err
}

func (a *array[T]) sibling(w *workspace) memory { return newArray[T](w, a.len(), a.is) }

func newArray[T any](w *workspace, n int, is role) *array[T] {
	skip := 0
	if w.layout == unaligned {
		skip = 1
	}
	b, err := shoal.Make[T](w.dev, skip+n)
	if err == nil {
		w.buffers = append(w.buffers, b)
		b, err = b.Slice(skip, skip+n)
	}
	w.err = errors.Join(w.err, err)
	return &array[T]{buffer: b, is: is}
}

// output returns a destination for n results.
func output[T any](w *workspace, n int) *array[T] { return newArray[T](w, n, isDestination) }

// accumulator returns an array that one launch takes from zero to want.
func accumulator[T any](w *workspace, want []T) *array[T] {
	a := newArray[T](w, len(want), isAccumulator)
	a.host = want
	return a
}

// input returns an array whose i'th element is element(r, i). Every run and
// every machine gets the same data.
func input[T any](w *workspace, n int, element func(r *random, i int) T) *array[T] {
	const parts = 64
	a := newArray[T](w, n, isInput)
	a.host = make([]T, n)
	var wg sync.WaitGroup
	for part := range parts {
		wg.Go(func() {
			r := new(random)
			r.Seed(uint64(len(w.buffers)), uint64(part))
			for i, end := n*part/parts, n*(part+1)/parts; i < end; i++ {
				a.host[i] = element(r, i)
			}
		})
	}
	wg.Wait()
	if w.err == nil {
		w.err = a.buffer.Write(0, a.host)
	}
	return a
}

func (w *workspace) floats(n int, lo, hi float32) *array[float32] {
	return input(w, n, func(r *random, _ int) float32 { return r.between(lo, hi) })
}

func (w *workspace) bytes(n int) *array[byte] {
	return input(w, n, func(r *random, _ int) byte { return byte(r.Uint64()) })
}

func (w *workspace) text(n int, alphabet string) *array[byte] {
	return input(w, n, func(r *random, _ int) byte { return alphabet[r.below(len(alphabet))] })
}

type random struct {
	rand.PCG
	_ [112]byte // keeps each goroutine's generator in a cache line of its own
}

func (r *random) below(n int) int { return int(r.Uint64() >> 32 * uint64(n) >> 32) }

func (r *random) between(lo, hi float32) float32 {
	return lo + (hi-lo)*float32(r.below(1<<24))/(1<<24)
}
