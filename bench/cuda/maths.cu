// The kernels of maths.go, with CUDA's own functions.

#define SWEEP(name, f) \
	KERNEL(name, OUT(float) out, IN(float) start, int steps) { \
		CELL_1D; \
		float x = start[t.x], sum = 0; \
		for (int i = 0; i < steps; i++) { \
			sum += f(x); \
			x += 1.0f / 1024; \
		} \
		out[cell] = sum; \
	}

SWEEP(sumExp, expf)
SWEEP(sumLog, logf)
SWEEP(sumSin, sinf)
SWEEP(sumErfc, erfcf)
