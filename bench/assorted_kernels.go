package main

import (
	"math"
	"math/bits"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/math32"
)

// Kernels that are awkward for vector units, each in its own way.

//shoal:kernel
func grey(t shoal.Thread, rgb []uint8) uint8 {
	p := rgb[3*t.X:][:3]
	return uint8((77*int(p[0]) + 150*int(p[1]) + 29*int(p[2])) >> 8)
}

//shoal:kernel
func translate(t shoal.Thread, text, table []byte) byte { return table[text[t.X]] }

//shoal:kernel
func base64(t shoal.Thread, data []byte) (out [4]byte) {
	const digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	word := uint32(data[3*t.X])<<16 | uint32(data[3*t.X+1])<<8 | uint32(data[3*t.X+2])
	for i := range out {
		out[i] = digits[word>>(18-6*i)&63]
	}
	return out
}

//shoal:kernel
func life(t shoal.Thread, cells []uint8) uint8 {
	w, h, n := t.Size.X, t.Size.Y, uint8(0)
	for dy := -1; dy <= 1; dy++ {
		for dx := -1; dx <= 1; dx++ {
			n += cells[(t.Y+dy+h)%h*w+(t.X+dx+w)%w]
		}
	}
	if n == 3 || n == 4 && cells[t.Y*w+t.X] == 1 {
		return 1
	}
	return 0
}

//shoal:kernel
func halve(t shoal.Thread, image []uint16, width int) uint16 {
	i := 2*t.Y*width + 2*t.X
	return uint16((int(image[i]) + int(image[i+1]) + int(image[i+width]) + int(image[i+width+1]) + 2) / 4)
}

//shoal:kernel
func mirror(t shoal.Thread, image []float32) float32 { return image[(t.Y+1)*t.Size.X-1-t.X] }

type particle struct {
	position, velocity vec
	age                int32
}

//shoal:kernel
func bounce(t shoal.Thread, particles []particle, dt float32) particle {
	p := particles[t.X]
	p.velocity.y -= 9.8 * dt
	if p.position = p.position.add(p.velocity.scale(dt)); p.position.y < 0 {
		p.position.y, p.velocity.y = -p.position.y, -0.9*p.velocity.y
	}
	p.age++
	return p
}

type phasor struct{ re, im float64 }

//shoal:kernel
func modulate(t shoal.Thread, a, b []phasor) phasor {
	x, y := a[t.X], b[t.X]
	return phasor{x.re*y.re - x.im*y.im, x.re*y.im + x.im*y.re}
}

//shoal:kernel
func bucket(t shoal.Thread, keys []uint64) uint32 {
	h := keys[t.X] * 0x9e3779b97f4a7c15
	h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
	return uint32(bits.RotateLeft64(h, 27) % 1_000_003)
}

//shoal:kernel
func digitSum(t shoal.Thread, numbers []int) (sum int) {
	for n := numbers[t.X]; n > 0; n /= 10 {
		sum += n % 10
	}
	return sum
}

//shoal:kernel
func hamming(t shoal.Thread, codes, queries []uint64) int32 {
	least := 64
	for _, q := range queries {
		least = min(least, bits.OnesCount64(codes[t.X]^q))
	}
	return int32(least)
}

//shoal:kernel
func haversine(t shoal.Thread, latitude, longitude []float64) float64 {
	a, b := math.Sin(latitude[t.X]/2), math.Sin(longitude[t.X]/2)
	return 2 * math.Asin(math.Sqrt(a*a+math.Cos(latitude[t.X])*b*b))
}

//shoal:kernel
func gelu(t shoal.Thread, in []float32) float32 {
	x := in[t.X]
	return 0.5 * x * (1 + math32.Tanh(0.7978846*(x+0.044715*x*x*x)))
}

//shoal:kernel
func distances(t shoal.Thread, a, b []float64, dims int) float64 {
	var sum float64
	for k := range dims {
		d := a[t.Y*dims+k] - b[t.X*dims+k]
		sum += d * d
	}
	return math.Sqrt(sum)
}

//shoal:kernel
func variance(t shoal.Thread, rows []float64, n int) float64 {
	var sum, squares float64
	for _, x := range rows[t.X*n:][:n] {
		sum, squares = sum+x, squares+x*x
	}
	return (squares - sum*sum/float64(n)) / float64(n)
}

//shoal:kernel
func diffuse(t shoal.Thread, u []float32) float32 {
	at := func(x, y, z int) float32 {
		s := t.Size
		return u[(min(max(z, 0), s.Z-1)*s.Y+min(max(y, 0), s.Y-1))*s.X+min(max(x, 0), s.X-1)]
	}
	x, y, z := t.X, t.Y, t.Z
	return 0.4*at(x, y, z) + 0.1*(at(x-1, y, z)+at(x+1, y, z)+at(x, y-1, z)+at(x, y+1, z)+at(x, y, z-1)+at(x, y, z+1))
}

//shoal:kernel
func despike(t shoal.Thread, signal []int16) int16 {
	var window [7]int16
	for i := range window {
		v, j := signal[min(t.X+i, len(signal)-1)], i
		for ; j > 0 && window[j-1] > v; j-- {
			window[j] = window[j-1]
		}
		window[j] = v
	}
	return window[3]
}

//shoal:kernel
func dot(t shoal.Thread, total []int64, a, b []int32) {
	shoal.AtomicAdd(&total[0], int64(a[t.X])*int64(b[t.X]))
}

//shoal:kernel
func keepSmall(t shoal.Thread, count []int32, kept, values []float32) {
	if v := values[t.X]; v < 0.5 {
		kept[shoal.AtomicAdd(&count[0], 1)-1] = v
	}
}

//shoal:kernel
func groupBy(t shoal.Thread, totals []int32, keys []int32) {
	shoal.AtomicAdd(&totals[keys[t.X]], int32(t.X&7))
}

const treeLanes = 256

//shoal:kernel group=treeLanes
func treeSum(l shoal.Lane, partial *shoal.Shared[[treeLanes]int32], sums, values []int32) {
	i := l.Local.X
	if l.X < len(values) {
		partial.V[i] = values[l.X]
	}
	for half := treeLanes / 2; half > 0; half /= 2 {
		l.Barrier()
		if i < half {
			partial.V[i] += partial.V[i+half]
		}
	}
	if i == 0 {
		sums[l.Group.X] = partial.V[0]
	}
}

//shoal:kernel group=128
func runningSums(l shoal.Lane, sums, values []int32) {
	var v int32
	if l.X < len(values) {
		v = values[l.X]
	}
	if v = shoal.SubgroupScan(l, v, func(a, b int32) int32 { return a + b }); l.SubgroupIndex() == shoal.SubgroupSize-1 {
		sums[l.X/shoal.SubgroupSize] = v
	}
}

const tileSide = 16

//shoal:kernel group=16x16
func tiledProduct(l shoal.Lane, left, right *shoal.Shared[[tileSide][tileSide]float32], a, b []float32, n int) (sum float32) {
	x, y := l.Local.X, l.Local.Y
	for k := 0; k < n; k += tileSide {
		left.V[y][x], right.V[y][x] = a[l.Y*n+k+x], b[(k+y)*n+l.X]
		l.Barrier()
		for i := range tileSide {
			sum += left.V[y][i] * right.V[i][x]
		}
		l.Barrier()
	}
	return sum
}
