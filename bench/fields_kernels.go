package main

import (
	"image/color"
	"math/bits"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/math32"
)

// Ten kernels from ten fields, written with no thought for the compiler.
// cuda/fields.cu has the same ones, line for line.

// Cryptography: the ChaCha20 key stream, a block a cell.

func quarterRound(s *[16]uint32, a, b, c, d int) {
	s[a] += s[b]
	s[d] = bits.RotateLeft32(s[d]^s[a], 16)
	s[c] += s[d]
	s[b] = bits.RotateLeft32(s[b]^s[c], 12)
	s[a] += s[b]
	s[d] = bits.RotateLeft32(s[d]^s[a], 8)
	s[c] += s[d]
	s[b] = bits.RotateLeft32(s[b]^s[c], 7)
}

//shoal:kernel
func chacha(t shoal.Thread, key, nonce []uint32) [16]uint32 {
	initial := [16]uint32{0x61707865, 0x3320646e, 0x79622d32, 0x6b206574}
	for i := range 8 {
		initial[4+i] = key[i]
	}
	initial[12] = uint32(t.X)
	for i := range 3 {
		initial[13+i] = nonce[i]
	}
	s := initial
	for range 10 {
		for i := range 4 {
			quarterRound(&s, i, 4+i, 8+i, 12+i)
		}
		for i := range 4 {
			quarterRound(&s, i, 4+(i+1)%4, 8+(i+2)%4, 12+(i+3)%4)
		}
	}
	for i := range s {
		s[i] += initial[i]
	}
	return s
}

// Graphics: spheres with shadows, a ray a pixel.

type vec struct{ x, y, z float32 }

func (a vec) add(b vec) vec       { return vec{a.x + b.x, a.y + b.y, a.z + b.z} }
func (a vec) sub(b vec) vec       { return vec{a.x - b.x, a.y - b.y, a.z - b.z} }
func (a vec) scale(s float32) vec { return vec{a.x * s, a.y * s, a.z * s} }
func (a vec) dot(b vec) float32   { return a.x*b.x + a.y*b.y + a.z*b.z }
func (a vec) unit() vec           { return a.scale(1 / math32.Sqrt(a.dot(a))) }

type sphere struct {
	centre vec
	radius float32
	colour vec
}

// firstHit returns the nearest sphere on a ray, or -1, and how far away it is.
func firstHit(spheres []sphere, origin, direction vec) (hit int, distance float32) {
	hit, distance = -1, math32.Inf(1)
	for i, s := range spheres {
		to := s.centre.sub(origin)
		along := to.dot(direction)
		gap := along*along - to.dot(to) + s.radius*s.radius
		if gap < 0 {
			continue
		}
		if d := along - math32.Sqrt(gap); d > 0.01 && d < distance {
			hit, distance = i, d
		}
	}
	return hit, distance
}

//shoal:kernel
func raytrace(t shoal.Thread, spheres []sphere) color.RGBA {
	direction := vec{float32(t.X)/float32(t.Size.X) - 0.5, float32(t.Y)/float32(t.Size.Y) - 0.5, 1}.unit()
	hit, distance := firstHit(spheres, vec{}, direction)
	if hit < 0 {
		return color.RGBA{30, 30, 60, 255}
	}
	point, sun := direction.scale(distance), vec{0.48, 0.6, -0.64}
	light := float32(0.2)
	if blocker, _ := firstHit(spheres, point, sun); blocker < 0 {
		light += 0.8 * max(point.sub(spheres[hit].centre).unit().dot(sun), 0)
	}
	c := spheres[hit].colour.scale(254 * light).add(vec{0.5, 0.5, 0.5})
	return color.RGBA{uint8(c.x), uint8(c.y), uint8(c.z), 255}
}

// Seismology: a step of the wave equation, fourth order in space.

type volume struct {
	values []float64
	n      int
}

// at is zero outside the volume.
func (v volume) at(x, y, z int) float64 {
	if x < 0 || y < 0 || z < 0 || x >= v.n || y >= v.n || z >= v.n {
		return 0
	}
	return v.values[(z*v.n+y)*v.n+x]
}

func (v volume) ring(x, y, z, r int) float64 {
	return v.at(x-r, y, z) + v.at(x+r, y, z) + v.at(x, y-r, z) + v.at(x, y+r, z) + v.at(x, y, z-r) + v.at(x, y, z+r)
}

//shoal:kernel
func wave(t shoal.Thread, now, before, speed []float64, n int) float64 {
	u, i := volume{now, n}, (t.Z*n+t.Y)*n+t.X
	laplacian := -7.5*now[i] + 4.0/3*u.ring(t.X, t.Y, t.Z, 1) - 1.0/12*u.ring(t.X, t.Y, t.Z, 2)
	return 2*now[i] - before[i] + speed[i]*speed[i]*laplacian
}

// Genomics: the edit distance from each read to a probe.

const maxProbe = 32

//shoal:kernel
func editDistance(t shoal.Thread, reads, probe []byte, readLen int) int32 {
	var row [maxProbe + 1]int
	for j := range row {
		row[j] = j
	}
	for i, base := range reads[t.X*readLen : (t.X+1)*readLen] {
		diagonal := row[0]
		row[0] = i + 1
		for j, want := range probe {
			cost := diagonal
			if base != want {
				cost++
			}
			diagonal = row[j+1]
			row[j+1] = min(cost, row[j]+1, diagonal+1)
		}
	}
	return int32(row[len(probe)])
}

// Databases: the row of each key in a sorted index, or -1.

func lowerBound(sorted []int64, key int64) int {
	lo, hi := 0, len(sorted)
	for lo < hi {
		if mid := (lo + hi) / 2; sorted[mid] < key {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	return lo
}

//shoal:kernel
func lookup(t shoal.Thread, index, keys []int64) int32 {
	row := lowerBound(index, keys[t.X])
	if row == len(index) || index[row] != keys[t.X] {
		return -1
	}
	return int32(row)
}

// Text processing: the tokens in each line of a log.

type tokenCounts struct{ words, numbers, strings, symbols uint8 }

type lexState int

const (
	inSpace lexState = iota
	inWord
	inNumber
	inString
	inEscape
)

func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || c == '_' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }

//shoal:kernel
func tokenize(t shoal.Thread, text []byte, lineLen int) (counts tokenCounts) {
	state := inSpace
	for _, c := range text[t.X*lineLen:][:lineLen] {
		switch {
		case state == inEscape:
			state = inString
		case state == inString:
			switch c {
			case '\\':
				state = inEscape
			case '"':
				state = inSpace
			}
		case c == '#':
			return counts
		case c == '"':
			state = inString
			counts.strings++
		case isLetter(c):
			if state != inWord {
				counts.words++
			}
			state = inWord
		case isDigit(c):
			if state == inSpace {
				state = inNumber
				counts.numbers++
			}
		case c == ' ':
			state = inSpace
		default:
			state = inSpace
			counts.symbols++
		}
	}
	return counts
}

// Machine learning: the mean prediction of a forest of decision trees.

type treeNode struct {
	feature     int32 // negative in a leaf
	value       float32
	left, right int32
}

func predict(nodes []treeNode, root int, sample []float32) float32 {
	node := nodes[root]
	for node.feature >= 0 {
		if sample[node.feature] < node.value {
			node = nodes[node.left]
		} else {
			node = nodes[node.right]
		}
	}
	return node.value
}

//shoal:kernel
func forest(t shoal.Thread, nodes []treeNode, roots []int32, samples []float32, features int) float32 {
	sample := samples[t.X*features : (t.X+1)*features]
	var sum float32
	for _, root := range roots {
		sum += predict(nodes, int(root), sample)
	}
	return sum / float32(len(roots))
}

// Meteorology: an ensemble of Lorenz systems, by Runge-Kutta.

type weather struct{ x, y, z float64 }

func (w weather) step(slope weather, dt float64) weather {
	return weather{w.x + dt*slope.x, w.y + dt*slope.y, w.z + dt*slope.z}
}

func (w weather) slope() weather {
	return weather{10 * (w.y - w.x), w.x*(28-w.z) - w.y, w.x*w.y - 8.0/3*w.z}
}

//shoal:kernel
func lorenz(t shoal.Thread, start []weather, dt float64, steps int) weather {
	w := start[t.X]
	for range steps {
		k1 := w.slope()
		k2 := w.step(k1, dt/2).slope()
		k3 := w.step(k2, dt/2).slope()
		k4 := w.step(k3, dt).slope()
		w = w.step(k1, dt/6).step(k2, dt/3).step(k3, dt/3).step(k4, dt/6)
	}
	return w
}

// Geography: which places lie inside a border, by the winding rule.

type place struct{ x, y float32 }

func leftOf(a, b, p place) bool { return (b.x-a.x)*(p.y-a.y) > (p.x-a.x)*(b.y-a.y) }

//shoal:kernel
func geofence(t shoal.Thread, places, border []place) bool {
	p, winding := places[t.X], 0
	for i, a := range border {
		b := border[(i+1)%len(border)]
		if a.y <= p.y && b.y > p.y && leftOf(a, b, p) {
			winding++
		} else if a.y > p.y && b.y <= p.y && leftOf(b, a, p) {
			winding--
		}
	}
	return winding != 0
}

// Video: a 4:2:0 frame to RGBA.

func clampByte(v int) uint8 {
	if v < 0 {
		return 0
	}
	if v > 255 {
		return 255
	}
	return uint8(v)
}

//shoal:kernel
func decodeFrame(t shoal.Thread, luma, blue, red []byte, width int) color.RGBA {
	chroma := t.Y/2*((width+1)/2) + t.X/2
	y := 298*(int(luma[t.Y*width+t.X])-16) + 128
	u, v := int(blue[chroma])-128, int(red[chroma])-128
	return color.RGBA{
		R: clampByte((y + 409*v) >> 8),
		G: clampByte((y - 100*u - 208*v) >> 8),
		B: clampByte((y + 516*u) >> 8),
		A: 255,
	}
}
