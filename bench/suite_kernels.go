package main

import (
	"math"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/math32"
)

// The suite's kernels. cuda/suite.cu has the same ones, line for line.

//shoal:kernel
func matmul(t shoal.Thread, a, b []float32, inner, cols int) float32 {
	var sum float32
	for k := range inner {
		sum += a[t.Y*inner+k] * b[k*cols+t.X]
	}
	return sum
}

//shoal:kernel
func minplus(t shoal.Thread, a, b []float32, n int) float32 {
	best := math32.Inf(1)
	for k := range n {
		best = min(best, a[t.Y*n+k]+b[k*n+t.X])
	}
	return best
}

//shoal:kernel
func convolve(t shoal.Thread, image, weights []float32, width, height, radius int) float32 {
	var sum float32
	for dy := -radius; dy <= radius; dy++ {
		for dx := -radius; dx <= radius; dx++ {
			y := min(max(t.Y+dy, 0), height-1)
			x := min(max(t.X+dx, 0), width-1)
			sum += image[y*width+x] * weights[(dy+radius)*(2*radius+1)+dx+radius]
		}
	}
	return sum
}

//shoal:kernel
func kmeans(t shoal.Thread, points, centres []float32, dims, k int) int32 {
	nearest, least := 0, math32.Inf(1)
	for c := range k {
		var distance float32
		for d := range dims {
			diff := points[t.X*dims+d] - centres[c*dims+d]
			distance += diff * diff
		}
		if distance < least {
			nearest, least = c, distance
		}
	}
	return int32(nearest)
}

//shoal:kernel
func brighten(t shoal.Thread, pixels []uint8, amount int) uint8 {
	return uint8(min(int(pixels[t.X])+amount, 255))
}

//shoal:kernel
func matvec(t shoal.Thread, a, x []float32, n int) float32 {
	var sum float32
	for k := range n {
		sum += a[t.X*n+k] * x[k]
	}
	return sum
}

//shoal:kernel
func transpose(t shoal.Thread, a []float32, n int) float32 {
	return a[t.X*n+t.Y]
}

//shoal:kernel
func heat(t shoal.Thread, u []float32, n int, alpha float32) float32 {
	i := t.Y*n + t.X
	if t.X == 0 || t.Y == 0 || t.X == n-1 || t.Y == n-1 {
		return u[i]
	}
	return u[i] + alpha*(u[i-1]+u[i+1]+u[i-n]+u[i+n]-4*u[i])
}

//shoal:kernel
func saxpy(t shoal.Thread, a float32, x, y []float32) float32 {
	return a*x[t.X] + y[t.X]
}

type body struct{ x, y, z, mass float32 }

//shoal:kernel
func nbody(t shoal.Thread, bodies []body, n int, softening float32) (ax, ay, az float32) {
	p := bodies[t.X]
	for j := range n {
		q := bodies[j]
		dx, dy, dz := q.x-p.x, q.y-p.y, q.z-p.z
		inverse := math32.Rsqrt(dx*dx + dy*dy + dz*dz + softening)
		pull := q.mass * inverse * inverse * inverse
		ax += dx * pull
		ay += dy * pull
		az += dz * pull
	}
	return ax, ay, az
}

//shoal:kernel
func mandelbrot(t shoal.Thread, scale float32, steps int) int32 {
	cx, cy := float32(t.X)*scale-2, float32(t.Y)*scale-1.5
	var x, y float32
	i := 0
	for ; i < steps && x*x+y*y <= 4; i++ {
		x, y = x*x-y*y+cx, 2*x*y+cy
	}
	return int32(i)
}

func normalCDF(x float32) float32 { return 0.5 * math32.Erfc(-x*(1/math.Sqrt2)) }

//shoal:kernel
func blackscholes(t shoal.Thread, spot, strike, years []float32, rate, volatility float32) (call, put float32) {
	s, k, y := spot[t.X], strike[t.X], years[t.X]
	spread := volatility * math32.Sqrt(y)
	d1 := (math32.Log(s/k) + (rate+0.5*volatility*volatility)*y) / spread
	n1, n2 := normalCDF(d1), normalCDF(d1-spread)
	discounted := k * math32.Exp(-rate*y)
	return s*n1 - discounted*n2, discounted*(1-n2) - s*(1-n1)
}

//shoal:kernel
func spmv(t shoal.Thread, rowStart, columns []int32, values, x []float32) float32 {
	var sum float32
	for j := rowStart[t.X]; j < rowStart[t.X+1]; j++ {
		sum += values[j] * x[columns[j]]
	}
	return sum
}

//shoal:kernel
func histogram(t shoal.Thread, bins []uint32, data []uint8) {
	shoal.AtomicAdd(&bins[data[t.X]], 1)
}
