package algo

import (
	"context"
	"fmt"

	"github.com/shoal/shoal"
)

// MatMul sets c to the matrix product of a and b. The views give the strides and
// the transposes, and may be of plain slices or of buffers. c may share memory
// with a or b.
//
// Each element is the sum of its products in order, as a plain loop gives it.
func MatMul[T Number](ctx context.Context, r Runner, c, a, b shoal.View2D[T]) error {
	return wait(ctx, r, func(j *job) { matMul(j, c, a, b) })
}

// LaunchMatMul queues a [MatMul].
func LaunchMatMul[T Number](l shoal.Launcher, c, a, b shoal.View2D[T], after ...*shoal.Event) *shoal.Event {
	return queue(l, after, func(j *job) { matMul(j, c, a, b) })
}

func matMul[T Number](j *job, c, a, b shoal.View2D[T]) {
	if !j.require(a.Width() == b.Height() && c.Height() == a.Height() && c.Width() == b.Width(), shoal.ErrRange, func() string {
		return fmt.Sprintf("in rows and columns, a is %d×%d and b is %d×%d, so their product cannot be c's %d×%d",
			a.Height(), a.Width(), b.Height(), b.Width(), c.Height(), c.Width())
	}) {
		return
	}
	// Devices are quickest where neighbours along x are stored side by side.
	if s := c.Strides(); s.X != 1 && s.Y == 1 {
		c, a, b = c.Transpose(), b.Transpose(), a.Transpose()
	}
	width, panels := c.Width(), 0
	if j.info.HostMemory && worthPacking(c, b) {
		panels = tilesOf(width, panelWidth)
		width = panels * panelWidth
	}
	product, apart := c, width > c.Width() || shareMemory(c, a) || shareMemory(c, b)
	if apart {
		product = scratchView[T](j, width, c.Height())
	}
	if panels > 0 {
		packed := scratch[T](j, width*b.Height())
		j.launch(shoal.Grid(panelWidth, b.Height(), panels), packCall[T](packed, b))
		j.launch(shoal.Grid(panelWidth, c.Height(), panels), multiplyPackedCall[T](product, a, packed))
	} else {
		j.launch(c.Size(), multiplyCall[T](product, a, b))
	}
	if apart {
		j.launch(c.Size(), assignCall[T](c, product))
	}
}

func shareMemory[T any](a, b shoal.View2D[T]) bool {
	aSlice, aBuffer, _ := a.Data()
	bSlice, bBuffer, _ := b.Data()
	return shoal.Overlaps[T, T](aSlice, bSlice) || shoal.Overlaps[T, T](aBuffer, bBuffer)
}

func scratchView[T any](j *job, width, height int) (v shoal.View2D[T]) {
	if b := scratch[T](j, width*height); j.err == nil {
		v, j.err = shoal.NewView2D[T](b, width, height)
	}
	return v
}

// multiply is the obvious kernel, which the compiler tiles for each device.
//
//shoal:kernel
func multiply[T Number](t shoal.Thread, c, a, b shoal.View2D[T]) {
	var sum T
	for k := range a.Width() {
		sum += a.At(k, t.Y) * b.At(t.X, k)
	}
	c.Set(t.X, t.Y, sum)
}

// A CPU reads b once for every few rows of c. Unless b is small and its rows are
// dense, it pays to copy it first into panels of columns, each of which is dense.
const panelWidth = 64

func worthPacking[T any](c, b shoal.View2D[T]) bool {
	const manyRows, tiny, cached = 16, 1 << 10, 1 << 17
	elements := b.Width() * b.Height()
	return c.Height() >= manyRows && c.Width() >= panelWidth/4 && (elements > cached || elements > tiny && b.Strides().X != 1)
}

// pack repeats the last column to fill the last panel.
//
//shoal:kernel
func pack[T any](t shoal.Thread, b shoal.View2D[T]) T {
	return b.At(min(t.Z*panelWidth+t.X, b.Width()-1), t.Y)
}

//shoal:kernel
func multiplyPacked[T Number](t shoal.Thread, c, a shoal.View2D[T], packed []T) {
	var sum T
	for k := range a.Width() {
		sum += a.At(k, t.Y) * packed[(t.Z*a.Width()+k)*panelWidth+t.X]
	}
	c.Set(t.Z*panelWidth+t.X, t.Y, sum)
}

//shoal:kernel
func assign[T any](t shoal.Thread, dst, src shoal.View2D[T]) { dst.Set(t.X, t.Y, src.At(t.X, t.Y)) }
