package shoal

import "fmt"

// A View2D is a grid of elements in a slice or a buffer, for a kernel to read and
// write by x and y. Each coordinate is checked against its own axis. Like a slice,
// a view is a small value that refers to its elements, and the zero view is empty.
//
// Its methods work in kernels and on the host, where they panic as a kernel would
// fault. The host cannot call At, Set or Ptr on a view of a buffer.
type View2D[T any] struct {
	// Generated files hold this layout, so it never changes. See also core.viewHeader.
	data   []T
	offset int
	x, y   axis
}

// A View3D is a [View2D] with a third axis.
type View3D[T any] struct {
	data    []T
	offset  int
	x, y, z axis
}

type axis struct{ size, stride int }

// Width returns the size along x: the number of columns.
func (v View2D[T]) Width() int { return v.x.size }

// Height returns the size along y: the number of rows.
func (v View2D[T]) Height() int { return v.y.size }

// Size returns the grid that has a cell for each element.
func (v View2D[T]) Size() Dim { return Dim{v.x.size, v.y.size, 1} }

// At returns the element in column x of row y.
func (v View2D[T]) At(x, y int) T { return *v.element(x, y) }

// Set stores the element in column x of row y.
func (v View2D[T]) Set(x, y int, value T) { *v.element(x, y) = value }

// Ptr returns the address of an element, to update it or one of its fields.
func (v View2D[T]) Ptr(x, y int) *T { return v.element(x, y) }

// Sub returns the part of v that starts at (x, y) and has the given size.
func (v View2D[T]) Sub(x, y, width, height int) View2D[T] {
	viewRange(v.data, 0, x, x+width, v.x.size)
	viewRange(v.data, 1, y, y+height, v.y.size)
	return View2D[T]{v.data, v.offset + y*v.y.stride + x*v.x.stride, axis{width, v.x.stride}, axis{height, v.y.stride}}
}

// Transpose returns the same elements with x and y exchanged.
func (v View2D[T]) Transpose() View2D[T] { return View2D[T]{v.data, v.offset, v.y, v.x} }

// Reshape returns the first width*height elements of v's first row, as height rows
// of width. It lets one view hold grids of different sizes, one after another. Each
// size is below 2³¹.
func (v View2D[T]) Reshape(width, height int) View2D[T] {
	const limit = 1<<31 - 1 // so that the product is exact
	viewRange(v.data, 0, 0, width, limit)
	viewRange(v.data, 1, 0, height, limit)
	v = v.Sub(0, 0, width*height, 1)
	return View2D[T]{v.data, v.offset, axis{width, v.x.stride}, axis{height, width * v.x.stride}}
}

// Width returns the size along x.
func (v View3D[T]) Width() int { return v.x.size }

// Height returns the size along y.
func (v View3D[T]) Height() int { return v.y.size }

// Depth returns the size along z: the number of planes.
func (v View3D[T]) Depth() int { return v.z.size }

// Size returns the grid that has a cell for each element.
func (v View3D[T]) Size() Dim { return Dim{v.x.size, v.y.size, v.z.size} }

// At returns the element in column x of row y of plane z.
func (v View3D[T]) At(x, y, z int) T { return *v.element(x, y, z) }

// Set stores the element in column x of row y of plane z.
func (v View3D[T]) Set(x, y, z int, value T) { *v.element(x, y, z) = value }

// Ptr returns the address of an element, to update it or one of its fields.
func (v View3D[T]) Ptr(x, y, z int) *T { return v.element(x, y, z) }

// Sub returns the part of v that starts at (x, y, z) and has the given size.
func (v View3D[T]) Sub(x, y, z, width, height, depth int) View3D[T] {
	viewRange(v.data, 0, x, x+width, v.x.size)
	viewRange(v.data, 1, y, y+height, v.y.size)
	viewRange(v.data, 2, z, z+depth, v.z.size)
	return View3D[T]{v.data, v.offset + z*v.z.stride + y*v.y.stride + x*v.x.stride,
		axis{width, v.x.stride}, axis{height, v.y.stride}, axis{depth, v.z.stride}}
}

// Plane returns the elements at z.
func (v View3D[T]) Plane(z int) View2D[T] {
	viewIndex(v.data, 2, z, v.z.size)
	return View2D[T]{v.data, v.offset + z*v.z.stride, v.x, v.y}
}

// Permute returns the same elements with the axes in another order. Its arguments
// are 0, 1 and 2 in any order, and say which of v's axes becomes x, y and z: so
// v.Permute(1, 2, 0).Plane(i) holds the elements of v whose x is i.
func (v View3D[T]) Permute(x, y, z int) View3D[T] {
	if min(x, y, z) != 0 || max(x, y, z) != 2 || x+y+z != 3 {
		panic("the axes of Permute must be 0, 1 and 2 in some order")
	}
	return View3D[T]{v.data, v.offset, v.axis(x), v.axis(y), v.axis(z)}
}

func (v View3D[T]) axis(i int) axis {
	switch i {
	case 0:
		return v.x
	case 1:
		return v.y
	}
	return v.z
}

// The compiler knows the next four functions by name, and these bodies are for gc.

// element returns the address of an element. gc copies a view for each call that takes
// it by value, even one that it inlines, and has no budget to inline more than this.
func (v *View2D[T]) element(x, y int) *T {
	if uint(x) >= uint(v.x.size) || uint(y) >= uint(v.y.size) || len(v.data) == 0 {
		panic(elementError{x, y, 0, v.x, v.y, axis{size: 1}})
	}
	return &v.data[v.offset+y*v.y.stride+x*v.x.stride]
}

func (v *View3D[T]) element(x, y, z int) *T {
	if uint(x) >= uint(v.x.size) || uint(y) >= uint(v.y.size) || uint(z) >= uint(v.z.size) || len(v.data) == 0 {
		panic(elementError{x, y, z, v.x, v.y, v.z})
	}
	return &v.data[v.offset+z*v.z.stride+y*v.y.stride+x*v.x.stride]
}

// viewIndex checks that 0 <= i < size. It takes the data so that the compiler can
// tell which memory the check protects.
func viewIndex[T any](_ []T, axis, i, size int) {
	if uint(i) >= uint(size) {
		panic(indexError{axis, i, size})
	}
}

// viewRange checks that 0 <= lo <= hi <= size.
func viewRange[T any](_ []T, axis, lo, hi, size int) {
	if uint(hi) > uint(size) || uint(lo) > uint(hi) {
		panic(rangeError{axis, lo, hi, size})
	}
}

var axisNames = [...]string{"width", "height", "depth"}

type indexError struct{ axis, i, size int }

func (e indexError) Error() string {
	return fmt.Sprintf("index out of range [%d] with %s %d", e.i, axisNames[e.axis], e.size)
}

type elementError struct {
	x, y, z              int
	width, height, depth axis
}

func (e elementError) Error() string {
	for _, index := range [...]indexError{{0, e.x, e.width.size}, {1, e.y, e.height.size}, {2, e.z, e.depth.size}} {
		if uint(index.i) >= uint(index.size) {
			return index.Error()
		}
	}
	return "shoal: the elements of a view of a buffer are on its device: use Rows, or the buffer's Read and Write"
}

type rangeError struct{ axis, lo, hi, size int }

func (e rangeError) Error() string {
	switch {
	case uint(e.hi) > uint(e.size):
		return fmt.Sprintf("slice bounds out of range [:%d] with %s %d", e.hi, axisNames[e.axis], e.size)
	case e.lo < 0:
		return fmt.Sprintf("slice bounds out of range [%d:]", e.lo)
	}
	return fmt.Sprintf("slice bounds out of range [%d:%d]", e.lo, e.hi)
}
