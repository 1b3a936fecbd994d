package conformance

import (
	"fmt"
	"math"
	"testing"

	"github.com/shoal/shoal"
	"github.com/shoal/shoal/internal/opt"
)

//shoal:kernel
func matmul(t shoal.Thread, a, b []float32, depth int) float32 {
	var sum float32
	for k := range depth {
		sum += a[t.Y*depth+k] * b[k*t.Size.X+t.X]
	}
	return sum
}

func fusedMatmul(t shoal.Thread, a, b []float32, depth int) (sum float32) {
	for k := range depth {
		sum = fma(a[t.Y*depth+k], b[k*t.Size.X+t.X], sum)
	}
	return sum
}

func TestMatmul(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ width, height, depth, skew, shortA, shortB int }{
		{width: 128, height: 16, depth: 80},
		{width: 32, height: 16, depth: 16},
		{width: 24, height: 16, depth: 72, skew: 1},
		{width: 35, height: 19, depth: 67},
		{width: 9, height: 5, depth: 300},
		{width: 40, height: 20, depth: 1},
		{width: 40, height: 20, depth: 0},
		{width: 1, height: 70, depth: 17},
		{width: 20, height: 12, depth: 68, shortA: 1},
		{width: 35, height: 11, depth: 19, shortB: 1},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			x, y := reals[float32](c.height*c.depth-c.shortA), reals[float32](c.depth*c.width + 1)[1+c.shortB:]
			product := Case{Grid: shoal.Grid(c.width, c.height), Skew: c.skew, Go: matmul, Fuses: true, Call: func(a *Args) shoal.Call {
				return matmulCall(Dest[float32](a), In(a, x), In(a, y), Value(a, c.depth))
			}}
			faults := c.shortA+c.shortB > 0
			if !faults {
				product.Fused = fusedMatmul
			}
			s := start(t)
			if s.check(product, faults); c.depth > opt.MaxUnrolledTurns && !faults {
				s.reached("staged")
			}
		})
	}
}

// minPlus would be wrong if a tile were padded with zeros.
//
//shoal:kernel
func minPlus(t shoal.Thread, d []float32, n int) float32 {
	best := float32(math.MaxFloat32)
	for k := range n {
		best = min(best, d[t.Y*n+k]+d[k*n+t.X]+100)
	}
	return best
}

func TestMinPlus(t *testing.T) {
	s := start(t)
	defer s.reached("staged")
	s.shapes([][]int{{16, 8}, {69, 9}}, func(grid shoal.Dim, short int) Case {
		n := max(grid.X, 68)
		d := reals[float32](n*n - short)
		d[40] = float32(math.NaN())
		return Case{Go: minPlus, Call: func(a *Args) shoal.Call { return minPlusCall(Dest[float32](a), In(a, d), Value(a, n)) }}
	})
}

// triangle stores a product and its mirror image. Only the cells that it leaves out
// would read the end of b.
//
//shoal:kernel
func triangle(t shoal.Thread, out, a, b []int32, depth int) {
	if t.X >= t.Y {
		return
	}
	var sum int32
	for k := range depth {
		sum = sum*3 + a[t.Y*depth+k]*b[t.X*depth+k]
	}
	out[t.Y*t.Size.X+t.X], out[t.X*t.Size.X+t.Y] = sum, -sum
}

func TestGuardedProduct(t *testing.T) {
	const depth = 70
	s := start(t)
	for _, n := range []int{16, 19} {
		for _, short := range []int{0, depth, depth + 1} {
			s.check(Case{Grid: shoal.Grid(n, n), Go: triangle, Call: func(a *Args) shoal.Call {
				return triangleCall(InOut(a, noise[int32](n*n)), In(a, noise[int32](n*depth)), In(a, noise[int32](n*depth-short)), Value(a, depth))
			}}, short > depth)
		}
	}
	s.reached("staged")
}

// ownTest guards a row with the very test that checks it, so no check of that is left.
//
//shoal:kernel
func ownTest(t shoal.Thread, a, b [][70]int32) (sum int32) {
	if uint(t.Y) < uint(len(a)) {
		for k := range 70 {
			sum = sum*3 + a[t.Y][k]*b[t.X][k]
		}
	}
	return sum
}

func TestProductGuardedByItsOwnCheck(t *testing.T) {
	rows := make([][70]int32, 16)
	for i := range rows {
		copy(rows[i][:], noise[int32](70 + i)[i:])
	}
	start(t).agree(Case{Grid: shoal.Grid(16, 16), Go: ownTest, Call: func(a *Args) shoal.Call {
		return ownTestCall(Dest[int32](a), In(a, rows[:9]), In(a, rows))
	}})
}

// batchedProduct multiplies bytes by a transposed matrix, skipping the first term.
//
//shoal:kernel
func batchedProduct(t shoal.Thread, a []int8, b []uint8, depth int) (sum int32) {
	row := a[(t.Z*t.Size.Y+t.Y)*depth:][:depth]
	for k := 1; k < depth; k++ {
		sum = sum*3 + int32(row[k])*int32(b[t.X*depth+k])
	}
	return sum
}

func TestBatchedProduct(t *testing.T) {
	start(t).shapes([][]int{{32, 4, 2}, {19, 3, 3}}, func(grid shoal.Dim, short int) Case {
		depth := grid.X + 48
		x, y := noise[int8](grid.Y*grid.Z*depth), noise[uint8](grid.X*depth-short)
		return Case{Go: batchedProduct, Call: func(a *Args) shoal.Call {
			return batchedProductCall(Dest[int32](a), In(a, x), In(a, y), Value(a, depth))
		}}
	})
}

//shoal:kernel
func matrixVector[T number](t shoal.Thread, m, v []T) (sum T) {
	for k, x := range v {
		sum += T(m[t.X*len(v)+k] * x)
	}
	return sum
}

func testRows[T number](t *testing.T, values func(int) []T, widths ...int) {
	s := start(t)
	defer s.reached("staged")
	for i, width := range widths {
		build := func(grid shoal.Dim, short int) Case {
			m, v := values(grid.X*width-short), values(width)
			return Case{Grid: grid, Go: matrixVector[T], Call: func(a *Args) shoal.Call {
				return matrixVectorCall[T](Dest[T](a), In(a, m), In(a, v))
			}}
		}
		if i == 0 {
			s.shapes([][]int{{128}, {45}}, build)
		} else {
			s.agree(build(shoal.Grid(70), 0))
		}
	}
}

func TestRowReductions(t *testing.T) {
	t.Parallel()
	t.Run("float32", func(t *testing.T) { testRows(t, reals[float32], 96, 1, 3, 64, 65, 255, 256, 300) })
	t.Run("float64", func(t *testing.T) { testRows(t, reals[float64], 130, 17) })
	t.Run("uint8", func(t *testing.T) { testRows(t, noise[uint8], 272, 129) })
}

// rowStatistics passes twice over a row, and leaves the second loop early.
//
//shoal:kernel
func rowStatistics(t shoal.Thread, m []int32, width int) (where int, before int32) {
	row := m[t.X*width : (t.X+1)*width]
	for k, v := range row {
		if v > row[where] {
			where = k
		}
	}
	for k := width - 1; k >= 0; k -= 2 {
		if row[k]&15 == 0 {
			break
		}
		before += row[k]
	}
	return where, before
}

func TestRowStatistics(t *testing.T) {
	start(t).shapes([][]int{{64}, {77}}, func(grid shoal.Dim, short int) Case {
		m := noise[int32](grid.X*grid.X - short)
		return Case{Go: rowStatistics, Call: func(a *Args) shoal.Call {
			return rowStatisticsCall(Dest[int](a), Dest[int32](a), In(a, m), Value(a, grid.X))
		}}
	})
}

//shoal:kernel
func nearestCentre(t shoal.Thread, points, centres []float32, dims int) (nearest int32) {
	best := float32(math.MaxFloat32)
	for c := range len(centres) / dims {
		var distance float32
		for k := range dims {
			d := points[t.X*dims+k] - centres[c*dims+k]
			distance += d * d
		}
		if distance < best {
			best, nearest = distance, int32(c)
		}
	}
	return nearest
}

func TestNearestCentre(t *testing.T) {
	s := start(t)
	for _, dims := range []int{3, 32} {
		s.shapes([][]int{{131}}, func(grid shoal.Dim, short int) Case {
			points, centres := reals[float32](grid.X*dims-short), reals[float32](7*dims)
			return Case{Go: nearestCentre, Fuses: true, Call: func(a *Args) shoal.Call {
				return nearestCentreCall(Dest[int32](a), In(a, points), In(a, centres), Value(a, dims))
			}}
		})
	}
}

type body struct{ X, Y, Z, Mass float32 }

//shoal:kernel
func attraction(t shoal.Thread, bodies []body) (pull [2]float32) {
	me := bodies[t.X]
	for i, b := range bodies {
		if i == t.X {
			continue
		}
		dx, dy := b.X-me.X, b.Y-me.Y
		weight := b.Mass / (dx*dx + dy*dy + 0.01)
		pull[0] += dx * weight
		pull[1] += dy * weight
	}
	return pull
}

func TestAllPairs(t *testing.T) {
	s := start(t)
	defer s.reached("staged")
	s.shapes([][]int{{136}, {131}}, func(grid shoal.Dim, short int) Case {
		r := reals[float32](grid.X + 3)
		bodies := generate(grid.X-short, func(i int) body { return body{r[i], r[i+1], r[i+2], r[i+3]} })
		return Case{Go: attraction, Fuses: true, Call: func(a *Args) shoal.Call { return attractionCall(Dest[[2]float32](a), In(a, bodies)) }}
	})
}

// productInMemory accumulates into its output, and reads a triangle of its inputs.
//
//shoal:kernel
func productInMemory(t shoal.Thread, c, a, b []int32, n int) {
	if t.X >= n || t.Y >= n {
		return
	}
	for k := t.Y; k < n; k++ {
		c[t.Y*n+t.X] += a[t.Y*n+k] * b[k*n+t.X]
	}
}

// runningSums reads in each turn what the last one wrote.
//
//shoal:kernel
func runningSums(t shoal.Thread, m []int32, width int) {
	for k := 1; k < width; k++ {
		m[t.X*width+k] += m[t.X*width+k-1]
	}
}

func TestAccumulationInMemory(t *testing.T) {
	s := start(t)
	s.shapes([][]int{{73, 5}, {24, 24}}, func(grid shoal.Dim, short int) Case {
		n := grid.X - 3
		c, x, y := count[int32](n*n), noise[int32](n*n), noise[int32](n*n-short)
		return Case{Go: productInMemory, Call: func(a *Args) shoal.Call {
			return productInMemoryCall(InOut(a, c), In(a, x), In(a, y), Value(a, n))
		}}
	})
	s.shapes([][]int{{64}, {5}, {41}}, func(grid shoal.Dim, short int) Case {
		m := noise[int32](grid.X*grid.X - short)
		return Case{Go: runningSums, Call: func(a *Args) shoal.Call { return runningSumsCall(InOut(a, m), Value(a, grid.X)) }}
	})
}
