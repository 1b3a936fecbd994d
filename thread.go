package shoal

import (
	"math/bits"
	"unsafe"

	"github.com/shoal/shoal/internal/driver/host"
)

// A Dim is a size or a position in up to three dimensions.
type Dim struct{ X, Y, Z int }

// A Thread is one cell of the grid, and the first parameter of most kernels.
// The compiler decides how cells map to hardware.
type Thread struct {
	X, Y, Z int
	Size    Dim // of the grid
}

// A Lane is a thread of an explicit group, and the first parameter of a kernel
// marked with a group size: //shoal:kernel group=16x16. The grid is rounded up
// to whole groups and every lane runs, so X, Y and Z may lie beyond Size.
//
// A Lane made by hand acts as if it were alone in its group.
type Lane struct {
	Thread
	Local     Dim // the lane's place in its group
	Group     Dim // the group's index
	GroupSize Dim

	peers *host.Lane // set by the go device
}

// Shared is memory common to a group: a *Shared[T] parameter of a Lane kernel is
// one zeroed T for each group.
type Shared[T any] struct{ V T }

// Barrier waits for every lane of the group, and makes what they wrote visible
// to each other. Every lane must reach it, or none.
func (l Lane) Barrier() { l.peers.Barrier() }

// SubgroupSize is the number of lanes in a subgroup: consecutive lanes of a
// group, counted x first. A group's last subgroup may be short.
const SubgroupSize = 32

// SubgroupIndex returns the lane's place in its subgroup, from 0 to 31.
func (l Lane) SubgroupIndex() int {
	return ((l.Local.Z*l.GroupSize.Y+l.Local.Y)*l.GroupSize.X + l.Local.X) & (SubgroupSize - 1)
}

// Ballot returns a mask in which bit i is set if c is true in lane i of the
// subgroup. Every lane of the group must reach it, or none.
func (l Lane) Ballot(c bool) uint32 { return l.peers.Ballot(c) }

// Shuffle returns the v of another lane of the subgroup, whose number is taken
// modulo 32. The result is unspecified if the subgroup has no such lane. Every
// lane of the group must reach it, or none.
func Shuffle[T Number](l Lane, v T, lane int) T {
	var word uint64
	*(*T)(unsafe.Pointer(&word)) = v
	word = l.peers.Shuffle(word, lane)
	return *(*T)(unsafe.Pointer(&word))
}

// SubgroupScan combines the v of the subgroup's lanes up to and including this
// one, in order, with an associative op. Every lane of the group must reach it,
// or none.
func SubgroupScan[T Number](l Lane, v T, op func(T, T) T) T {
	i := l.SubgroupIndex()
	for step := range 5 {
		distance := 1 << step
		before := Shuffle(l, v, i-distance)
		if i >= distance {
			v = op(before, v)
		}
	}
	return v
}

// SubgroupReduce combines the v of all the subgroup's lanes, in order, with an
// associative op, and gives each of them the result. Every lane of the group
// must reach it, or none.
func SubgroupReduce[T Number](l Lane, v T, op func(T, T) T) T {
	last := bits.OnesCount32(l.Ballot(true)) - 1
	return Shuffle(l, SubgroupScan(l, v, op), last)
}
