package page

var (
	t    shoal.Thread
	grid shoal.Dim
	a, b []float32
	sum  float32
	n    int
)

//shoal:kernel
func matmul(t shoal.Thread, a, b []float32, n int) float32 { return 0 }
