package shoal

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
