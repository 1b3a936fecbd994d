package page

var (
	gpuDevice, memory js.Value
	buf               *shoal.Buffer[float32]
	address, n        int
)
