// Package kernels says, above each kernel, what the compiler must make of it:
//
//	launch GRID ARGS   plans a launch, as shoal show does, and takes its first variant
//	first PATTERN      the name of that variant matches
//	has PATTERN        the variant's IR matches
//	lacks PATTERN      it does not
//	narrow             it computes no 64-bit integer
//	proved             it makes no check
//	checked            it makes checks on just the kernel's lines that say "checked"
package kernels

import (
	"math"

	"github.com/shoal/shoal"
)

// launch 16777216
// proved
// has ^(%\d+:f32 ){4}= load
// has ^store( \S+){7}$
// narrow
// launch 100
// first tile 1x1x1
// proved
// launch 100 y=99
// checked
// launch 4294967296
// proved
// has :i64 = (add|mul)
//
//shoal:kernel
func saxpy(t shoal.Thread, a float32, x, y []float32) float32 {
	v := a * x[t.X]
	return v + y[t.X] // checked
}

// launch 16777216 amount=20
// has ^(%\d+:u8 ){16}= load
// narrow
//
//shoal:kernel
func brighten(t shoal.Thread, pixels []uint8, amount int) uint8 {
	return uint8(min(int(pixels[t.X])+amount, 255))
}

// launch 4096x4096 n=4096
// first tile 8x8x1.*staged
// proved
// has ^mem &\d+ shared
// has ^barrier
// narrow
// launch 4001x4001 n=4001
// first staged.*edges apart
// proved
// launch 64x64 n=64,b=4095
// checked
//
//shoal:kernel
func matmul(t shoal.Thread, a, b []float32, n int) (sum float32) {
	for k := range n {
		x := a[t.Y*n+k]
		sum += x * b[k*n+t.X] // checked
	}
	return sum
}

// launch 4096x4096 n=4096
// first edges apart
// proved
// has ^(%\d+:f32 ){4}= load
//
//shoal:kernel
func heat(t shoal.Thread, u []float32, n int) float32 {
	i := t.Y*n + t.X
	if t.X == 0 || t.Y == 0 || t.X == n-1 || t.Y == n-1 {
		return u[i]
	}
	return u[i-1] + u[i+1] + u[i-n] + u[i+n]
}

// A small radius unrolls in the interior, and a clamp is a proof at the edges.
//
// launch 16777216 radius=2
// first edges apart
// proved
// has ^(%\d+:f32 ){4}= load
//
//shoal:kernel
func blur(t shoal.Thread, x []float32, radius int) (sum float32) {
	for d := -radius; d <= radius; d++ {
		sum += x[min(max(t.X+d, 0), len(x)-1)]
	}
	return sum
}

// An index from memory stays checked, in 32 bits, unless its type bounds it.
//
// launch 16777216 table=256
// checked
// narrow
//
//shoal:kernel
func gather(t shoal.Thread, x, table []float32, index []int32, class []uint8) float32 {
	weight := table[class[t.X]]
	return weight * x[index[t.X]] // checked
}

// launch 16777216 keys=1024
// proved
// lacks = (div|rem)
//
//shoal:kernel
func guarded(t shoal.Thread, keys, index []int32) int32 {
	sum := keys[uint32(index[t.X])%1024] + keys[int(index[t.X])&(len(keys)-1)]
	if i := int(index[t.X]); 0 <= i && i < len(keys) {
		sum += keys[i]
	}
	return sum
}

// launch 16777216 n=1000000007
// has u64 = mulhi
// lacks = (div|rem)
//
//shoal:kernel
func residue(t shoal.Thread, x []int, n int) int { return x[t.X] * x[t.X] % n }

// launch 1000000 first=10000001
// proved
// lacks :i64 = (rem|mul)
//
//shoal:kernel
func trialDivision(t shoal.Thread, first int) bool {
	for n, d := first+2*t.X, 3; d*d <= n; d += 2 {
		if n%d == 0 {
			return false
		}
	}
	return true
}

// The checks that are left are for floats past 2³⁰.
//
// launch 1000000 table=1000
// has ^%\d+:i32 = const #1073741824$
//
//shoal:kernel
func interpolate(t shoal.Thread, table, places []float32) float32 {
	i := int(places[t.X])
	if i < 0 || i+1 >= len(table) {
		return 0
	}
	return table[i] + table[i+1]
}

// launch 2048x2048
// first tile 4x1x1
//
//shoal:kernel
func lowerProduct(t shoal.Thread, a, b []float32) (sum float32) {
	for k := range t.Y + 1 {
		sum += a[t.Y*t.Size.X+k] * b[k*t.Size.X+t.X]
	}
	return sum
}

// launch 128x50000 ids=4000000
// first tile 4x[24]x1
//
//shoal:kernel
func bags(t shoal.Thread, table []float32, ids []int32) (sum float32) {
	for _, id := range ids[t.Y*80:][:80] {
		sum += table[int(id)*t.Size.X+t.X]
	}
	return sum
}

// The host divides, once for the launch.
//
// launch 16777216 n=1000
// proved
// has = mulhi
// lacks = (div|rem)
// launch 100 n=0
// checked
//
//shoal:kernel
func quotient(t shoal.Thread, n int) int32 {
	return int32(t.X / n) // checked
}

// A product that wraps proves nothing.
//
// launch 5 stride=4611686018427387904,x=1000
// checked
//
//shoal:kernel
func strided(t shoal.Thread, x []float32, stride int) float32 {
	return x[t.X*stride] // checked
}

// launch 16777216
// proved
// lacks ^mem &\d+ private
//
//shoal:kernel
func localArray(t shoal.Thread, x []float32) (sum float32) {
	var powers [8]float32
	for i := range powers {
		powers[i] = x[t.X] * float32(i)
	}
	for i := range powers {
		sum += powers[7-i] * powers[i]
	}
	return sum
}

// launch 268435456 bins=256
// first persistent
// proved
// has ^mem &\d+ shared
//
//shoal:kernel
func histogram(t shoal.Thread, bins []uint32, data []uint8) {
	shoal.AtomicAdd(&bins[data[t.X]], 1)
}

// Only a loop that may run long looks out for cancellation.
//
// launch 1000 n=1000
// lacks ^poll
// launch 1000 n=1000000000
// has ^poll
//
//shoal:kernel
func iterate(t shoal.Thread, x []float32, n int) float32 {
	v := x[t.X]
	for range n {
		v = v*v + 1
	}
	return v
}

//shoal:kernel
func shifted(t shoal.Thread, x, y []float32, by int) {
	if i := t.X + by; i < len(x) {
		y[t.X] = x[i] * float32(by)
	}
}

//shoal:kernel
func rotated(t shoal.Thread, x []float32, by int) float32 {
	return x[(t.X+by)%len(x)]
}

// launch 100 by=3
// has :u32 = min
// lacks = (rem|mulhi)
// launch 100 by=150
// has = mulhi
//
//shoal:kernel
func ring(t shoal.Thread, x []float32, by int) float32 {
	return x[(t.X+by)%len(x)]
}

// launch 16777216 x=8388608
// has ^(%\d+:u8 ){8}= load
// lacks ^%\d+:u8 = load
// lacks = select
//
//shoal:kernel
func upsampled(t shoal.Thread, x []uint8) uint8 {
	v := 3*int(x[t.X/2]) - 100
	if v < 0 {
		return 0
	} else if v > 255 {
		return 255
	}
	return uint8(v)
}

// launch 1048576 text=1000,step=1
// narrow
// launch 1048576 text=1000,step=16777216
// has :i64 = max
//
//shoal:kernel
func bestRuns(t shoal.Thread, text []uint8, step int) int32 {
	var runs [4]int
	for _, c := range text {
		for i := range 3 {
			if int(c) > t.X>>i {
				runs[i] = max(runs[i], runs[i+1]+step)
			}
		}
		runs[3] = runs[0]
	}
	return int32(runs[0])
}

// launch 1048576 text=1000
// lacks :u8 = add
//
//shoal:kernel
func occurrences(t shoal.Thread, text []uint8) (n uint8) {
	for _, c := range text {
		if c == uint8(t.X) {
			n += 3
		}
	}
	return n
}

//shoal:kernel
func rootOfDouble(t shoal.Thread, x []float32) float64 {
	root := float64(float32(math.Sqrt(float64(x[t.X])))) // which needs no float64
	return root + 0.1                                    // float64
}

// launch 8192x8192 src=16777216,w=4096,h=4096,scale=0.5
// proved
// narrow
// launch 8192x8192 src=10738729,w=3277,h=3277,scale=0.4
// checked
// lacks :i64 = (add|mul)
//
//shoal:kernel
func resize(t shoal.Thread, src []float32, w, h int, scale float32) float32 {
	x, y := int(float32(t.X)*scale), int(float32(t.Y)*scale)
	far := src[min(y+1, h-1)*w+min(x+1, w-1)]
	return far + src[y*w+x] // checked
}

// launch 16777216 table=1000
// proved
// narrow
//
//shoal:kernel
func lookUpFloats(t shoal.Thread, in, table []float32) float32 {
	x := in[t.X]
	if x >= 0 && x < float32(len(table)) {
		return table[int(x)]
	}
	return table[min(max(int(x*0.1), 0), len(table)-1)]
}

// launch 4096x4096 a=131072,b=131072,depth=32
// first tile 8x8x1.*staged by 16.*
// launch 4096x4096 a=98304,b=98304,depth=24
// first tile 8x8x1.*staged by 8.*
//
//shoal:kernel
func scores(t shoal.Thread, a, b []float32, depth int) (sum float32) {
	for k := range depth {
		sum += a[t.Y*depth+k] * b[t.X*depth+k]
	}
	return sum
}

// launch 1000000 in=2000000,n=100
// narrow
//
//shoal:kernel
func darkestWindow(t shoal.Thread, in []uint8, n int) (at int32) {
	best := math.MaxInt32
	for start := range n {
		sum := 0
		for y := range n {
			for x := range n {
				sum += int(in[t.X+start+y*n+x])
			}
		}
		if sum < best {
			best, at = sum, int32(start)
		}
	}
	return at
}

// launch 16384 in=16384
// first group 128x1x1
//
//shoal:kernel
func fewCells(t shoal.Thread, in []float32) (sum float32) {
	for _, v := range in {
		sum += float32(math.Sin(float64(v) * float64(t.X)))
	}
	return sum
}

// launch 16777216 table=1000
// proved
// narrow
//
//shoal:kernel
func testAfterConverting(t shoal.Thread, in, table []float32) float32 {
	if i := int(in[t.X] * 100); i >= 0 && i < len(table)-1 {
		return table[i] + table[i+1]
	}
	return 0
}

// launch 1000000 starts=1000001,edges=9000000
// checked
//
//shoal:kernel
func rangeOverPart(t shoal.Thread, starts, edges []int32) (sum int32) {
	part := edges[starts[t.X]:starts[t.X+1]] // checked
	for _, e := range part {
		sum += e
	}
	return sum
}

//shoal:kernel group=64
func groupStrides(l shoal.Lane, out, in []float32, shift uint8) {
	for i := l.X; i < len(in); i += 4096 {
		out[i>>(shift&7)%64] = in[i]
	}
}

// launch 2048x2048 data=1024000,rows=500,band=2048
// first staged
// proved
// launch 2048x2048 data=1024000,rows=500,band=3
// lacks ^barrier
// launch 2048x2048 data=1023999,rows=500,band=2048
// lacks ^barrier
//
//shoal:kernel
func triangle(t shoal.Thread, data []float32, rows, band int) (sum float32) {
	if t.X > t.Y || t.Y-t.X > band {
		return 0
	}
	for r := range rows {
		sum += data[r*t.Size.X+t.X] * data[r*t.Size.X+t.Y]
	}
	return sum
}

// launch 8000x8000
// lacks ^poll
//
//shoal:kernel
func clippedWindow(t shoal.Thread, in []float32) (sum float32) {
	for y := max(t.Y-1, 0); y <= min(t.Y+1, t.Size.Y-1); y++ {
		for x := t.X; x < min(t.X+3, t.Size.X); x++ {
			sum += in[y*t.Size.X+x]
		}
	}
	return sum
}

// Its loop polls, but not each thread as it starts.
//
// launch 100000000
// has ^poll
// lacks ^poll #4096
//
//shoal:kernel
func seldomLong(t shoal.Thread, counts []uint16) (x uint32) {
	for range int(counts[t.X]) {
		x = x*x + 3
	}
	return x
}
