package dynamic_test

import (
	"math"
	"math/bits"
	"math/cmplx"
	"sync/atomic"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/half"
	"github.com/shoal/shoal/math32"
	"github.com/shoal/shoal/rand"
)

// The tests compile this text at run time, with each kernel comment as a directive, and call
// its functions as the oracle.

type body struct {
	Place [2]float32
	Mass  half.Float16
	Tag   uint8
}

type field struct {
	Weights []float32
	Scale   float32
}

var primes = [...]uint32{2, 3, 5, 7, 11}

// kernel
func weigh(t shoal.Thread, bodies []body, f field, heavy *int32, bias [70]int16) (weight float32, mixed uint32) {
	b := bodies[t.X]
	weight = float32(math32.Sqrt(b.Place[0])*f.Scale) + float32(b.Mass.Float32()*f.Weights[b.Tag])
	if weight > math.Pi {
		atomic.AddInt32(heavy, 1)
	}
	r := rand.New(7, uint64(t.X))
	return weight, bits.RotateLeft32(r.Uint32(), t.X)*primes[t.X%len(primes)] + uint32(bias[t.X%70])
}

// kernel
func mirror(t shoal.Thread, z []complex128, by complex128) complex128 { return cmplx.Conj(z[t.X]) + by }

const width = 8

// kernel group=width x 4
func groupSums(l shoal.Lane, v shoal.View2D[int32], s *shoal.Shared[int32]) int32 {
	var x int32
	if l.X < v.Width() && l.Y < v.Height() {
		x = v.At(l.X, l.Y)
	}
	shoal.AtomicAdd(&s.V, x)
	l.Barrier()
	return s.V - shoal.SubgroupReduce(l, x, func(a, b int32) int32 { return max(a, b) })
}

type area interface{ area() int32 }

type rectangle struct{ W, H int32 }

func (r rectangle) area() int32 { return r.W * r.H }

// kernel
func areas[S area](t shoal.Thread, shapes []S) int32 { return shapes[t.X].area() }
