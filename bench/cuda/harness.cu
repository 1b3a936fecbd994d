// Kernels that the harness itself uses.

// delay keeps the stream busy while the host queues what is to be timed.
extern "C" __global__ void delay(int cycles) {
	for (int64 start = clock64(); clock64() - start < cycles;) {
	}
}

// These add to *count the number of elements that differ, by the rule of
// agree in check.go.
#define COMPARE(name, T) \
	extern "C" __global__ void name(OUT(uint32) count, IN(T) got, IN(T) want, int n, double tolerance) { \
		uint32 wrong = 0; \
		for (int64 i = AXIS(x); i < n; i += gridDim.x * blockDim.x) { \
			double g = got[i], w = want[i]; \
			wrong += !(g == w || fabs(g - w) <= tolerance * fmax(1.0, fabs(w))); \
		} \
		if (wrong) atomicAdd(count, wrong); \
	}

COMPARE(compare_uint8, uint8)
COMPARE(compare_int32, int)
COMPARE(compare_uint32, uint32)
COMPARE(compare_float32, float)
COMPARE(compare_float64, double)
