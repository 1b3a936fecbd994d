package page

var (
	n    int
	x, y *shoal.Buffer[float32]
)
