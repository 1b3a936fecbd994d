package page

var (
	n                 int
	grid              shoal.Dim
	data, batch       []float32
	buf, out, current *shoal.Buffer[float32]
	fft               func(address uint64, size int64, stream uintptr) error
)

//shoal:kernel
func blur(t shoal.Thread, in []float32) float32 { return 0 }

//shoal:kernel
func step(t shoal.Thread, in []float32) float32 { return 0 }
