// The kernels of suite_kernels.go, line for line.

KERNEL(matmul, OUT(float) out, IN(float) a, IN(float) b, int inner, int cols) {
	CELL_2D;
	float sum = 0;
	for (int k = 0; k < inner; k++) {
		sum += a[t.y * inner + k] * b[k * cols + t.x];
	}
	out[cell] = sum;
}

KERNEL(minplus, OUT(float) out, IN(float) a, IN(float) b, int n) {
	CELL_2D;
	float best = INFINITY;
	for (int k = 0; k < n; k++) {
		best = fminf(best, a[t.y * n + k] + b[k * n + t.x]);
	}
	out[cell] = best;
}

KERNEL(convolve, OUT(float) out, IN(float) image, IN(float) weights, int width, int height, int radius) {
	CELL_2D;
	float sum = 0;
	for (int dy = -radius; dy <= radius; dy++) {
		for (int dx = -radius; dx <= radius; dx++) {
			int y = min(max(t.y + dy, 0), height - 1);
			int x = min(max(t.x + dx, 0), width - 1);
			sum += image[y * width + x] * weights[(dy + radius) * (2 * radius + 1) + dx + radius];
		}
	}
	out[cell] = sum;
}

KERNEL(kmeans, OUT(int) out, IN(float) points, IN(float) centres, int dims, int k) {
	CELL_1D;
	int nearest = 0;
	float least = INFINITY;
	for (int c = 0; c < k; c++) {
		float distance = 0;
		for (int d = 0; d < dims; d++) {
			float diff = points[t.x * dims + d] - centres[c * dims + d];
			distance += diff * diff;
		}
		if (distance < least) {
			nearest = c, least = distance;
		}
	}
	out[cell] = nearest;
}

KERNEL(brighten, OUT(uint8) out, IN(uint8) pixels, int amount) {
	CELL_1D;
	out[cell] = min(pixels[t.x] + amount, 255);
}

KERNEL(matvec, OUT(float) out, IN(float) a, IN(float) x, int n) {
	CELL_1D;
	float sum = 0;
	for (int k = 0; k < n; k++) {
		sum += a[t.x * n + k] * x[k];
	}
	out[cell] = sum;
}

KERNEL(transpose, OUT(float) out, IN(float) a, int n) {
	CELL_2D;
	out[cell] = a[t.x * n + t.y];
}

KERNEL(heat, OUT(float) out, IN(float) u, int n, float alpha) {
	CELL_2D;
	int i = t.y * n + t.x;
	if (t.x == 0 || t.y == 0 || t.x == n - 1 || t.y == n - 1) {
		out[cell] = u[i];
		return;
	}
	out[cell] = u[i] + alpha * (u[i - 1] + u[i + 1] + u[i - n] + u[i + n] - 4 * u[i]);
}

KERNEL(saxpy, OUT(float) out, float a, IN(float) x, IN(float) y) {
	CELL_1D;
	out[cell] = a * x[t.x] + y[t.x];
}

// A body is a float4, with its mass in w.
KERNEL(nbody, OUT(float) outX, OUT(float) outY, OUT(float) outZ, IN(float4) bodies, int n, float softening) {
	CELL_1D;
	float ax = 0, ay = 0, az = 0;
	float4 p = bodies[t.x];
	for (int j = 0; j < n; j++) {
		float4 q = bodies[j];
		float dx = q.x - p.x, dy = q.y - p.y, dz = q.z - p.z;
		float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + softening);
		float pull = q.w * inverse * inverse * inverse;
		ax += dx * pull;
		ay += dy * pull;
		az += dz * pull;
	}
	outX[cell] = ax, outY[cell] = ay, outZ[cell] = az;
}

KERNEL(mandelbrot, OUT(int) out, float scale, int steps) {
	CELL_2D;
	float cx = t.x * scale - 2, cy = t.y * scale - 1.5f;
	float x = 0, y = 0;
	int i = 0;
	for (; i < steps && x * x + y * y <= 4; i++) {
		float next = x * x - y * y + cx;
		y = 2 * x * y + cy, x = next;
	}
	out[cell] = i;
}

__device__ float normalCDF(float x) { return 0.5f * erfcf(-x * 0.70710678f); }

KERNEL(blackscholes, OUT(float) call, OUT(float) put, IN(float) spot, IN(float) strike, IN(float) years,
       float rate, float volatility) {
	CELL_1D;
	float s = spot[t.x], k = strike[t.x], y = years[t.x];
	float spread = volatility * sqrtf(y);
	float d1 = (logf(s / k) + (rate + 0.5f * volatility * volatility) * y) / spread;
	float n1 = normalCDF(d1), n2 = normalCDF(d1 - spread);
	float discounted = k * expf(-rate * y);
	call[cell] = s * n1 - discounted * n2, put[cell] = discounted * (1 - n2) - s * (1 - n1);
}

KERNEL(spmv, OUT(float) out, IN(int) rowStart, IN(int) columns, IN(float) values, IN(float) x) {
	CELL_1D;
	float sum = 0;
	for (int j = rowStart[t.x]; j < rowStart[t.x + 1]; j++) {
		sum += values[j] * x[columns[j]];
	}
	out[cell] = sum;
}

KERNEL(histogram, OUT(uint32) bins, IN(uint8) data) {
	CELL_1D;
	atomicAdd(&bins[data[cell]], 1);
}
