package main

import (
	"image/color"
	"math"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/math32"
)

// convLayer is a 3×3 convolution of several channels, with zeros around the image.
//
//shoal:kernel
func convLayer(t shoal.Thread, in, weights []float32, channels int) (sum float32) {
	w, h := t.Size.X, t.Size.Y
	for c := range channels {
		for dy := range 3 {
			for dx := range 3 {
				if x, y := t.X+dx-1, t.Y+dy-1; x >= 0 && x < w && y >= 0 && y < h {
					sum += in[(c*h+y)*w+x] * weights[((t.Z*channels+c)*3+dy)*3+dx]
				}
			}
		}
	}
	return sum
}

//shoal:kernel
func batchedProduct(t shoal.Thread, a, b []float32, n int) (sum float32) {
	a, b = a[t.Z*n*n:], b[t.Z*n*n:]
	for k := range n {
		sum += a[t.Y*n+k] * b[k*n+t.X]
	}
	return sum
}

//shoal:kernel
func denseLayer(t shoal.Thread, in, weights, bias []float32, inputs int) float32 {
	sum, row := bias[t.X], weights[t.X*inputs:(t.X+1)*inputs]
	for i, w := range row {
		sum += w * in[t.Y*inputs+i]
	}
	return max(sum, 0)
}

//shoal:kernel
func quantizedProduct(t shoal.Thread, a, b []int8, n int) (sum int32) {
	for k := range n {
		sum += int32(a[t.Y*n+k]) * int32(b[t.X*n+k])
	}
	return sum
}

// covariance fills only the lower triangle.
//
//shoal:kernel
func covariance(t shoal.Thread, data []float32, rows int) (sum float32) {
	if t.X > t.Y {
		return 0
	}
	for r := range rows {
		sum += data[r*t.Size.X+t.X] * data[r*t.Size.X+t.Y]
	}
	return sum / float32(rows)
}

//shoal:kernel
func logSumExp(t shoal.Thread, logits []float32, classes int) float32 {
	row := logits[t.X*classes:][:classes]
	top := row[0]
	for _, v := range row {
		top = max(top, v)
	}
	var sum float32
	for _, v := range row {
		sum += math32.Exp(v - top)
	}
	return top + math32.Log(sum)
}

//shoal:kernel
func columnMeans(t shoal.Thread, table []float32, rows int) (sum float32) {
	for r := range rows {
		sum += table[r*t.Size.X+t.X]
	}
	return sum / float32(rows)
}

//shoal:kernel
func maxPool(t shoal.Thread, in []float32, width, height int) float32 {
	best := float32(math.Inf(-1))
	for y := 2 * t.Y; y < min(2*t.Y+3, height); y++ {
		for x := 2 * t.X; x < min(2*t.X+3, width); x++ {
			best = max(best, in[y*width+x])
		}
	}
	return best
}

//shoal:kernel
func sobel(t shoal.Thread, image []uint8) uint8 {
	w, h := t.Size.X, t.Size.Y
	if t.X == 0 || t.Y == 0 || t.X == w-1 || t.Y == h-1 {
		return 0
	}
	at := func(dx, dy int) int { return int(image[(t.Y+dy)*w+t.X+dx]) }
	gx := at(1, -1) + 2*at(1, 0) + at(1, 1) - at(-1, -1) - 2*at(-1, 0) - at(-1, 1)
	gy := at(-1, 1) + 2*at(0, 1) + at(1, 1) - at(-1, -1) - 2*at(0, -1) - at(1, -1)
	return uint8(min(max(gx, -gx)+max(gy, -gy), 255))
}

//shoal:kernel
func fir(t shoal.Thread, signal, taps []float32) (sum float32) {
	for k, tap := range taps {
		sum += tap * signal[t.X+k]
	}
	return sum
}

//shoal:kernel
func matchTemplate(t shoal.Thread, image, template []uint8, width, side int) (difference int32) {
	for y := range side {
		for x := range side {
			d := int32(image[(t.Y+y)*width+t.X+x]) - int32(template[y*side+x])
			difference += max(d, -d)
		}
	}
	return difference
}

//shoal:kernel
func resize(t shoal.Thread, image []color.RGBA, width, height int, scale float32) color.RGBA {
	fx, fy := float32(float32(t.X)*scale), float32(float32(t.Y)*scale)
	x0, y0 := int(fx), int(fy)
	x1, y1 := min(x0+1, width-1), min(y0+1, height-1)
	u, v := uint32((fx-float32(x0))*256), uint32((fy-float32(y0))*256)
	a, b, c, d := image[y0*width+x0], image[y0*width+x1], image[y1*width+x0], image[y1*width+x1]
	mix := func(a, b, c, d uint8) uint8 {
		return uint8(((uint32(a)*(256-u)+uint32(b)*u)*(256-v) + (uint32(c)*(256-u)+uint32(d)*u)*v) >> 16)
	}
	return color.RGBA{mix(a.R, b.R, c.R, d.R), mix(a.G, b.G, c.G, d.G), mix(a.B, b.B, c.B, d.B), mix(a.A, b.A, c.A, d.A)}
}

//shoal:kernel
func bilateral(t shoal.Thread, image []float32, radius int) float32 {
	w, h := t.Size.X, t.Size.Y
	centre := image[t.Y*w+t.X]
	var sum, total float32
	for y := max(t.Y-radius, 0); y <= min(t.Y+radius, h-1); y++ {
		for x := max(t.X-radius, 0); x <= min(t.X+radius, w-1); x++ {
			v := image[y*w+x]
			far := float32((x-t.X)*(x-t.X) + (y-t.Y)*(y-t.Y))
			weight := math32.Exp(-far/8 - (v-centre)*(v-centre)*4)
			sum, total = sum+weight*v, total+weight
		}
	}
	return sum / total
}

// torus is one turn of the game of life, whose edges wrap around.
//
//shoal:kernel
func torus(t shoal.Thread, alive []bool) bool {
	w, h, around := t.Size.X, t.Size.Y, 0
	for dy := -1; dy <= 1; dy++ {
		for dx := -1; dx <= 1; dx++ {
			if (dx != 0 || dy != 0) && alive[(t.Y+dy+h)%h*w+(t.X+dx+w)%w] {
				around++
			}
		}
	}
	return around == 3 || around == 2 && alive[t.Y*w+t.X]
}

//shoal:kernel
func shortestPaths(t shoal.Thread, distances []int32, via int) int32 {
	n := t.Size.X
	return min(distances[t.Y*n+t.X], distances[t.Y*n+via]+distances[via*n+t.X])
}

//shoal:kernel
func lennardJones(t shoal.Thread, atoms []vec, neighbours []int32, each int) (force vec) {
	own := atoms[t.X]
	for _, other := range neighbours[t.X*each : (t.X+1)*each] {
		dx, dy, dz := own.x-atoms[other].x, own.y-atoms[other].y, own.z-atoms[other].z
		inverse := 1 / (dx*dx + dy*dy + dz*dz + 1)
		sixth := inverse * inverse * inverse
		f := inverse * sixth * (sixth - 0.5)
		force = vec{force.x + f*dx, force.y + f*dy, force.z + f*dz}
	}
	return force
}

//shoal:kernel
func checksum(t shoal.Thread, records []byte, table []uint32, size int) uint32 {
	crc := ^uint32(0)
	for _, b := range records[t.X*size : (t.X+1)*size] {
		crc = table[byte(crc)^b] ^ crc>>8
	}
	return ^crc
}

// darts counts the random points that fall within a circle.
//
//shoal:kernel
func darts(t shoal.Thread, throws int) (hits int32) {
	state := uint64(t.X)*0x9E3779B97F4A7C15 + 1
	for range throws {
		state ^= state << 13
		state ^= state >> 7
		state ^= state << 17
		if x, y := int(state>>49), int(state&0x7fff); x*x+y*y < 1<<30 {
			hits++
		}
	}
	return hits
}
