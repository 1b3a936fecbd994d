package batch

import (
	"math"
	"math/rand/v2"
	"reflect"
	"sync"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/internal/conformance"
)

// A Launch describes a kernel's grid and arguments.
type Launch struct {
	Grid    shoal.Dim
	N, M    int
	Lengths [slots]int
	Skew    int
	Seed    uint32 // of the slices' elements
	Edges   bool   // many elements are extreme values
	Aliased bool   // the second input is the first
	InPlace bool   // so is the destination
	// BadIndex, if not zero, replaces one of the indexes.
	BadIndex int32
}

// A kernel's slices are three inputs and then these.
const (
	Ix = 3 + iota
	Own
	Bins
	slots
)

// IndexLimit is above all indexes but a bad one.
const IndexLimit = 8

// Cells is the number of threads.
func (l *Launch) Cells() int { return l.Grid.X * l.Grid.Y * l.Grid.Z }

// Dest binds the first destination.
func Dest[T any](a *conformance.Args, l *Launch) *shoal.Buffer[T] {
	if l.InPlace {
		return conformance.DestOver(a, elements[T](l, 0))
	}
	return conformance.Dest[T](a)
}

// Input binds one of the inputs.
func Input[T any](a *conformance.Args, l *Launch, slot int) *shoal.Buffer[T] {
	if l.Aliased && slot == 1 {
		slot = 0
	}
	return conformance.In(a, elements[T](l, slot))
}

// Output binds Own or Bins.
func Output[T any](a *conformance.Args, l *Launch, slot int) *shoal.Buffer[T] {
	return conformance.InOut(a, elements[T](l, slot))
}

// Indexes binds Ix.
func Indexes(a *conformance.Args, l *Launch) *shoal.Buffer[int32] {
	r := l.random(Ix)
	indexes := make([]int32, l.Lengths[Ix])
	for i := range indexes {
		indexes[i] = r.Int32N(IndexLimit)
	}
	if l.BadIndex != 0 {
		indexes[r.IntN(len(indexes))] = l.BadIndex
	}
	return conformance.In(a, indexes)
}

// Scalar binds a random value.
func Scalar[T any](a *conformance.Args, l *Launch) (v T) {
	l.fill(l.random(slots), reflect.ValueOf(&v).Elem())
	return conformance.Value(a, v)
}

func (l *Launch) random(slot int) *rand.Rand {
	return rand.New(rand.NewPCG(uint64(l.Seed), uint64(slot)))
}

// made holds the slices of the launches being checked, by sliceKey. Arguments
// alias when they are made from the very same slice.
var made sync.Map

type sliceKey struct {
	launch *Launch
	slot   int
}

func elements[T any](l *Launch, slot int) []T {
	if s, ok := made.Load(sliceKey{l, slot}); ok {
		return s.([]T)
	}
	s := make([]T, l.Lengths[slot])
	l.fill(l.random(slot), reflect.ValueOf(s))
	made.Store(sliceKey{l, slot}, s)
	return s
}

func (l *Launch) forget() {
	for slot := range slots {
		made.Delete(sliceKey{l, slot})
	}
}

func (l *Launch) fill(r *rand.Rand, v reflect.Value) {
	switch {
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Array:
		for i := range v.Len() {
			l.fill(r, v.Index(i))
		}
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			l.fill(r, v.Field(i))
		}
	case v.CanInt():
		v.SetInt(int64(l.integer(r, v.Type().Bits())))
	case v.CanUint():
		v.SetUint(l.integer(r, v.Type().Bits()))
	case v.CanFloat():
		v.SetFloat(l.float(r))
	case v.CanComplex():
		v.SetComplex(complex(l.float(r), l.float(r)))
	default:
		v.SetBool(r.IntN(2) == 0)
	}
}

func (l *Launch) integer(r *rand.Rand, bits int) uint64 {
	if l.Edges && r.IntN(2) == 0 {
		edges := [...]uint64{0, 1 << (bits - 1), 1 << r.IntN(bits)}
		return edges[r.IntN(len(edges))] - r.Uint64N(2)
	}
	return r.Uint64() >> r.IntN(64)
}

func (l *Launch) float(r *rand.Rand) float64 {
	if l.Edges && r.IntN(6) == 0 {
		edges := [...]float64{0, 0, 1, 0.5, 2.5, 5e-324, 0x1p-140, math.MaxFloat32, math.Inf(1), math.NaN()}
		return math.Copysign(edges[r.IntN(len(edges))], r.NormFloat64())
	}
	return math.Ldexp(r.NormFloat64(), r.IntN(10)-3)
}
