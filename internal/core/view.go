package core

import (
	"fmt"
	"math/bits"
	"strings"
	"unsafe"

	"github.com/shoal/shoal/internal/driver"
)

// A viewHeader mirrors the start of shoal.View2D and shoal.View3D, whose axes follow.
//
// Every element of a view lies within its data, and compiled kernels rely on that.
// A view of a buffer has the *Buffer as the address of data, with no length: so
// the collector sees it, Go cannot index it, and to the compiler it is a slice.
// Any other data with no length is nil.
type viewHeader struct {
	data   sliceHeader
	offset int // of element (0, 0)
}

// An Axis is one of a view's. Its stride counts elements.
type Axis struct{ Size, Stride int }

func (v *viewHeader) axes(rank int) []Axis {
	return unsafe.Slice((*Axis)(unsafe.Add(unsafe.Pointer(v), unsafe.Sizeof(*v))), rank)
}

// ViewData returns the data of a view of b.
func ViewData[T any](b *Buffer) (data []T, err error) {
	if !b.valid() {
		return nil, errNoBuffer
	}
	(*sliceHeader)(unsafe.Pointer(&data)).data = unsafe.Pointer(b)
	return data, nil
}

// ViewBuffer returns the buffer that a view's data stands for, or nil.
func ViewBuffer[T any](data []T) *Buffer { return (*sliceHeader)(unsafe.Pointer(&data)).buffer() }

func (s *sliceHeader) buffer() *Buffer {
	if s.len > 0 {
		return nil
	}
	return (*Buffer)(s.data)
}

// CheckDense fails unless a view of these sizes has length elements.
func CheckDense(length int, sizes ...int) error {
	cells, overflow := uint(1), false
	for _, n := range sizes {
		if n < 0 {
			return failf(driver.ErrRange, "a %s view has a negative size", spellSizes(sizes))
		}
		hi, lo := bits.Mul(cells, uint(n))
		cells, overflow = lo, n > 0 && (overflow || hi != 0)
	}
	switch {
	case overflow:
		return failf(driver.ErrRange, "a %s view has too many elements", spellSizes(sizes))
	case cells != uint(length):
		return failf(driver.ErrRange, "a %s view has %d elements, but its data has %d", spellSizes(sizes), cells, length)
	}
	return nil
}

// PlaceView returns the offset of a view with these axes, if it fits in length elements.
func PlaceView(length int, axes []Axis) (offset int, err error) {
	last, fits, empty := uint(0), length > 0, false
	for _, a := range axes {
		hi, reach := bits.Mul(uint(a.Size-1), uint(max(a.Stride, -a.Stride)))
		if fits = fits && hi == 0 && reach < uint(length)-last; a.Stride < 0 {
			offset += int(reach)
		}
		if last, empty = last+reach, empty || a.Size == 0; a.Size < 0 {
			return 0, misfit(axes, "has a negative size")
		}
	}
	if empty {
		return 0, nil
	} else if !fits {
		return 0, misfit(axes, fmt.Sprintf("does not fit in %d elements", length))
	}
	return offset, nil
}

func misfit(axes []Axis, problem string) error {
	var sizes, strides []int
	for _, a := range axes {
		sizes, strides = append(sizes, a.Size), append(strides, a.Stride)
	}
	return failf(driver.ErrRange, "a %s view with strides %v %s", spellSizes(sizes), strides, problem)
}

func spellSizes(sizes []int) string {
	var parts []string
	for _, n := range sizes {
		parts = append(parts, fmt.Sprint(n))
	}
	return strings.Join(parts, "x")
}

// Extent returns the range of its data in which a view's elements lie.
func Extent(offset int, axes []Axis) (lo, hi int) {
	lo, hi = offset, offset+1
	for _, a := range axes {
		if a.Size == 0 {
			return 0, 0
		}
		reach := (a.Size - 1) * a.Stride
		lo, hi = lo+min(reach, 0), hi+max(reach, 0)
	}
	return lo, hi
}
