package shoal

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/shoal/shoal/internal/core"
)

// NewView2D returns a view of a plain slice or a buffer that holds height rows of
// width elements each, and nothing else. It copies nothing.
func NewView2D[T any, M Mem[T]](m M, width, height int) (View2D[T], error) {
	if err := core.CheckDense(lenOf[T](m), width, height); err != nil {
		return View2D[T]{}, err
	}
	return NewStridedView2D[T](m, width, height, 1, width)
}

// NewView3D is [NewView2D] for depth planes, one after another.
func NewView3D[T any, M Mem[T]](m M, width, height, depth int) (View3D[T], error) {
	if err := core.CheckDense(lenOf[T](m), width, height, depth); err != nil {
		return View3D[T]{}, err
	}
	return NewStridedView3D[T](m, width, height, depth, 1, width, width*height)
}

// NewStridedView2D returns a view of a plain slice or a buffer in which element
// (x, y) is m[x*xStride + y*yStride]. It copies nothing. A stride of zero repeats
// an element, and a negative one runs backwards from the far end of its axis.
func NewStridedView2D[T any, M Mem[T]](m M, width, height, xStride, yStride int) (View2D[T], error) {
	data, offset, err := place[T](m, core.Axis{Size: width, Stride: xStride}, core.Axis{Size: height, Stride: yStride})
	if err != nil {
		return View2D[T]{}, err
	}
	return View2D[T]{data, offset, axis{width, xStride}, axis{height, yStride}}, nil
}

// NewStridedView3D is [NewStridedView2D] with a third axis.
func NewStridedView3D[T any, M Mem[T]](m M, width, height, depth, xStride, yStride, zStride int) (View3D[T], error) {
	data, offset, err := place[T](m,
		core.Axis{Size: width, Stride: xStride}, core.Axis{Size: height, Stride: yStride}, core.Axis{Size: depth, Stride: zStride})
	if err != nil {
		return View3D[T]{}, err
	}
	return View3D[T]{data, offset, axis{width, xStride}, axis{height, yStride}, axis{depth, zStride}}, nil
}

// place returns the data and the offset of a view of m.
func place[T any, M Mem[T]](m M, axes ...core.Axis) (data []T, offset int, err error) {
	b, isBuffer := any(m).(*Buffer[T])
	if isBuffer {
		data, err = core.ViewData[T](b.core())
	} else if data = *(*[]T)(unsafe.Pointer(&m)); len(data) == 0 {
		data = nil
	}
	if err == nil {
		offset, err = core.PlaceView(lenOf[T](m), axes)
	}
	return data, offset, err
}

func lenOf[T any, M Mem[T]](m M) int {
	if b, ok := any(m).(*Buffer[T]); ok {
		return b.Len()
	}
	return len(*(*[]T)(unsafe.Pointer(&m)))
}

// FromRows returns a view of a copy of rows, which all have one length:
// element (x, y) is rows[y][x].
func FromRows[T any](rows [][]T) (View2D[T], error) {
	if len(rows) == 0 {
		return View2D[T]{}, nil
	}
	for y, row := range rows {
		if len(row) != len(rows[0]) {
			return View2D[T]{}, rangeErrorf("row %d has %d elements, but row 0 has %d", y, len(row), len(rows[0]))
		}
	}
	return NewView2D[T](slices.Concat(rows...), len(rows[0]), len(rows))
}

// FromPlanes is [FromRows] for a [View3D]: element (x, y, z) is planes[z][y][x].
func FromPlanes[T any](planes [][][]T) (View3D[T], error) {
	var width, height int
	if len(planes) > 0 && len(planes[0]) > 0 {
		width, height = len(planes[0][0]), len(planes[0])
	}
	for z, rows := range planes {
		if len(rows) != height {
			return View3D[T]{}, rangeErrorf("plane %d has %d rows, but plane 0 has %d", z, len(rows), height)
		}
		for y, row := range rows {
			if len(row) != width {
				return View3D[T]{}, rangeErrorf("row %d of plane %d has %d elements, but the first has %d", y, z, len(row), width)
			}
		}
	}
	return NewView3D[T](slices.Concat(slices.Concat(planes...)...), width, height, len(planes))
}

// Rows returns a copy of the elements, in which [y][x] is element (x, y). For a
// view of a buffer it waits as [Buffer.Read] does, and returns its error.
func (v View2D[T]) Rows() ([][]T, error) {
	if _, b, _ := v.Data(); b != nil {
		lo, hi := core.Extent(v.offset, []core.Axis{{Size: v.x.size, Stride: v.x.stride}, {Size: v.y.size, Stride: v.y.stride}})
		v.data, v.offset = make([]T, hi-lo), v.offset-lo
		if err := b.Read(lo, v.data); err != nil {
			return nil, err
		}
	}
	width := v.x.size
	all, rows := make([]T, width*v.y.size), make([][]T, v.y.size)
	for y := range rows {
		row, start := all[y*width:][:width:width], v.offset+y*v.y.stride
		if v.x.stride == 1 && width > 0 {
			copy(row, v.data[start:])
		} else {
			for x := range row {
				row[x] = v.data[start+x*v.x.stride]
			}
		}
		rows[y] = row
	}
	return rows, nil
}

// Strides returns how many elements apart neighbours are along each axis.
func (v View2D[T]) Strides() Dim { return Dim{v.x.stride, v.y.stride, 0} }

// Strides returns how many elements apart neighbours are along each axis.
func (v View3D[T]) Strides() Dim { return Dim{v.x.stride, v.y.stride, v.z.stride} }

// Data returns the whole slice or else the buffer that v was made from, and the
// index there of v's first element, for code that does its own indexing.
func (v View2D[T]) Data() (slice []T, buffer *Buffer[T], offset int) { return dataOf(v.data, v.offset) }

// Data is as [View2D.Data].
func (v View3D[T]) Data() (slice []T, buffer *Buffer[T], offset int) { return dataOf(v.data, v.offset) }

func dataOf[T any](data []T, offset int) ([]T, *Buffer[T], int) {
	if b := core.ViewBuffer(data); b != nil {
		return nil, (*Buffer[T])(b), offset
	}
	return data, nil, offset
}

func rangeErrorf(format string, args ...any) error {
	return fmt.Errorf("shoal: %w: %s", ErrRange, fmt.Sprintf(format, args...))
}

// String returns the view's size, as in "view 640x480".
func (v View2D[T]) String() string { return fmt.Sprintf("view %dx%d", v.x.size, v.y.size) }

// String returns the view's size, as in "view 64x64x16".
func (v View3D[T]) String() string { return fmt.Sprintf("view %dx%dx%d", v.x.size, v.y.size, v.z.size) }
