package shoalimpl

import (
	"unsafe"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/internal/driver/host"
)

// Work is what the go device asks of one call of a Run method: part of a row of
// a Thread kernel's grid, or one group of a Lane kernel's.
type Work host.Work

// Row returns the range of x to compute.
func (w *Work) Row() (from, to int) { return w.From, w.To }

// Thread returns the thread at x, and notes that it is the one running.
func (w *Work) Thread(x int) shoal.Thread {
	w.X = x
	return *(*shoal.Thread)(unsafe.Pointer(&w.Threads[uint(x)%host.RowPart]))
}

// Cell returns the index in a destination of the thread at x.
func (w *Work) Cell(x int) int { return w.Base + x }

// Group runs body for every lane of the group at once, and waits for them. cell
// is the lane's index in a destination, or -1 if it lies beyond the grid.
func (w *Work) Group(body func(l shoal.Lane, cell int)) {
	(*host.Work)(w).RunGroup(func(h *host.Lane) {
		l := lane{
			Thread: shoal.Thread{X: h.Thread[0], Y: h.Thread[1], Z: h.Thread[2], Size: dim(w.Size)},
			Local:  dim(h.Local), Group: dim(h.Group), GroupSize: dim(h.GroupSize),
			peers: h,
		}
		body(*(*shoal.Lane)(unsafe.Pointer(&l)), h.Cell)
	})
}

// lane mirrors shoal.Lane, whose last field is not exported.
type lane struct {
	shoal.Thread
	Local, Group, GroupSize shoal.Dim
	peers                   *host.Lane
}

var _ [unsafe.Sizeof(shoal.Lane{})]byte = [unsafe.Sizeof(lane{})]byte{}

func dim(d [3]int) shoal.Dim { return shoal.Dim{X: d[0], Y: d[1], Z: d[2]} }
