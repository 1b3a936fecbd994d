// The suite's kernels in ISPC, line for line. Each computes the rows, or for one
// dimension the cells, from `from` up to `to`.

#define KERNEL(name, ...) export void name(uniform int from, uniform int to, uniform int columns, __VA_ARGS__)
#define EACH_CELL foreach (X = from ... to)
#define EACH_ROW_CELL for (uniform int Y = from; Y < to; Y++) foreach (X = 0 ... columns)
#define IN(type) const uniform type *uniform
#define OUT(type) uniform type *uniform

KERNEL(matmul, OUT(float) out, IN(float) a, IN(float) b, uniform int inner, uniform int cols) {
	EACH_ROW_CELL {
		float sum = 0;
		for (uniform int k = 0; k < inner; k++)
			sum += a[Y*inner + k] * b[k*cols + X];
		out[Y*columns + X] = sum;
	}
}

KERNEL(minplus, OUT(float) out, IN(float) a, IN(float) b, uniform int n) {
	EACH_ROW_CELL {
		float best = floatbits(0x7f800000);
		for (uniform int k = 0; k < n; k++)
			best = min(best, a[Y*n + k] + b[k*n + X]);
		out[Y*columns + X] = best;
	}
}

KERNEL(convolve, OUT(float) out, IN(float) image, IN(float) weights, uniform int width, uniform int height, uniform int radius) {
	EACH_ROW_CELL {
		float sum = 0;
		for (uniform int dy = -radius; dy <= radius; dy++)
			for (uniform int dx = -radius; dx <= radius; dx++) {
				uniform int y = min(max(Y + dy, 0), height - 1);
				int x = min(max(X + dx, 0), width - 1);
				sum += image[y*width + x] * weights[(dy + radius)*(2*radius + 1) + dx + radius];
			}
		out[Y*columns + X] = sum;
	}
}

KERNEL(kmeans, OUT(int) out, IN(float) points, IN(float) centres, uniform int dims, uniform int k) {
	EACH_CELL {
		int nearest = 0;
		float least = floatbits(0x7f800000);
		for (uniform int c = 0; c < k; c++) {
			float distance = 0;
			for (uniform int d = 0; d < dims; d++) {
				float diff = points[X*dims + d] - centres[c*dims + d];
				distance += diff * diff;
			}
			if (distance < least) {
				nearest = c;
				least = distance;
			}
		}
		out[X] = nearest;
	}
}

KERNEL(brighten, OUT(uint8) out, IN(uint8) pixels, uniform int amount) {
	EACH_CELL out[X] = (uint8)min((int)pixels[X] + amount, 255);
}

KERNEL(matvec, OUT(float) out, IN(float) a, IN(float) x, uniform int n) {
	EACH_CELL {
		float sum = 0;
		for (uniform int k = 0; k < n; k++)
			sum += a[X*n + k] * x[k];
		out[X] = sum;
	}
}

KERNEL(transpose, OUT(float) out, IN(float) a, uniform int n) {
	EACH_ROW_CELL out[Y*columns + X] = a[X*n + Y];
}

KERNEL(heat, OUT(float) out, IN(float) u, uniform int n, uniform float alpha) {
	EACH_ROW_CELL {
		int i = Y*n + X;
		if (X == 0 || Y == 0 || X == n - 1 || Y == n - 1)
			out[i] = u[i];
		else
			out[i] = u[i] + alpha*(u[i-1] + u[i+1] + u[i-n] + u[i+n] - 4*u[i]);
	}
}

KERNEL(saxpy, OUT(float) out, uniform float a, IN(float) x, IN(float) y) {
	EACH_CELL out[X] = a*x[X] + y[X];
}

struct Body { float x, y, z, mass; };

KERNEL(nbody, OUT(float) outX, OUT(float) outY, OUT(float) outZ, IN(Body) bodies, uniform int n, uniform float softening) {
	EACH_CELL {
		Body p = bodies[X];
		float ax = 0, ay = 0, az = 0;
		for (uniform int j = 0; j < n; j++) {
			uniform Body q = bodies[j];
			float dx = q.x - p.x, dy = q.y - p.y, dz = q.z - p.z;
			float inverse = rsqrt(dx*dx + dy*dy + dz*dz + softening);
			float pull = q.mass * inverse * inverse * inverse;
			ax += dx * pull;
			ay += dy * pull;
			az += dz * pull;
		}
		outX[X] = ax;
		outY[X] = ay;
		outZ[X] = az;
	}
}

KERNEL(mandelbrot, OUT(int) out, uniform float scale, uniform int steps) {
	EACH_ROW_CELL {
		float cx = X*scale - 2, cy = Y*scale - 1.5f, x = 0, y = 0;
		int i = 0;
		for (; i < steps && x*x + y*y <= 4; i++) {
			float next = x*x - y*y + cx;
			y = 2*x*y + cy;
			x = next;
		}
		out[Y*columns + X] = i;
	}
}

// ISPC's library has no erfc. This is a Chebyshev fit with a relative error of 1.2e-7.
static inline float erfc(float x) {
	float z = abs(x);
	float t = 1 / (1 + 0.5f*z);
	float p = -0.82215223f + t*0.17087277f;
	p = 0.27886807f + t*(-1.13520398f + t*(1.48851587f + t*p));
	p = 0.37409196f + t*(0.09678418f + t*(-0.18628806f + t*p));
	float y = t * exp(-z*z - 1.26551223f + t*(1.00002368f + t*p));
	return x < 0 ? 2 - y : y;
}

static inline float normalCDF(float x) { return 0.5f * erfc(-x * 0.70710678f); }

KERNEL(blackscholes, OUT(float) call, OUT(float) put, IN(float) spot, IN(float) strike, IN(float) years, uniform float rate, uniform float volatility) {
	EACH_CELL {
		float s = spot[X], k = strike[X], y = years[X];
		float spread = volatility * sqrt(y);
		float d1 = (log(s/k) + (rate + 0.5f*volatility*volatility)*y) / spread;
		float n1 = normalCDF(d1), n2 = normalCDF(d1 - spread);
		float discounted = k * exp(-rate*y);
		call[X] = s*n1 - discounted*n2;
		put[X] = discounted*(1 - n2) - s*(1 - n1);
	}
}

KERNEL(spmv, OUT(float) out, IN(int) rowStart, IN(int) indexes, IN(float) values, IN(float) x) {
	EACH_CELL {
		float sum = 0;
		for (int j = rowStart[X]; j < rowStart[X + 1]; j++)
			sum += values[j] * x[indexes[j]];
		out[X] = sum;
	}
}
