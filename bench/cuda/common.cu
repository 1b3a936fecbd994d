// The kernels of common_kernels.go, line for line, by the rules of fields.cu.

KERNEL(convLayer, OUT(float) out, IN(float) in, IN(float) weights, int channels) {
	CELL_3D;
	int w = size.x, h = size.y;
	float sum = 0;
	for (int c = 0; c < channels; c++) {
		for (int dy = 0; dy < 3; dy++) {
			for (int dx = 0; dx < 3; dx++) {
				int x = t.x + dx - 1, y = t.y + dy - 1;
				if (x >= 0 && x < w && y >= 0 && y < h) {
					sum += in[(c * h + y) * w + x] * weights[((t.z * channels + c) * 3 + dy) * 3 + dx];
				}
			}
		}
	}
	out[cell] = sum;
}

KERNEL(batchedProduct, OUT(float) out, IN(float) a, IN(float) b, int n) {
	CELL_3D;
	a += t.z * n * n, b += t.z * n * n;
	float sum = 0;
	for (int k = 0; k < n; k++) {
		sum += a[t.y * n + k] * b[k * n + t.x];
	}
	out[cell] = sum;
}

KERNEL(denseLayer, OUT(float) out, IN(float) in, IN(float) weights, IN(float) bias, int inputs) {
	CELL_2D;
	float sum = bias[t.x];
	const float *row = weights + t.x * inputs;
	for (int i = 0; i < inputs; i++) {
		sum += row[i] * in[t.y * inputs + i];
	}
	out[cell] = fmaxf(sum, 0);
}

KERNEL(quantizedProduct, OUT(int) out, IN(signed char) a, IN(signed char) b, int n) {
	CELL_2D;
	int sum = 0;
	for (int k = 0; k < n; k++) {
		sum += int(a[t.y * n + k]) * int(b[t.x * n + k]);
	}
	out[cell] = sum;
}

KERNEL(covariance, OUT(float) out, IN(float) data, int rows) {
	CELL_2D;
	if (t.x > t.y) {
		out[cell] = 0;
		return;
	}
	float sum = 0;
	for (int r = 0; r < rows; r++) {
		sum += data[r * size.x + t.x] * data[r * size.x + t.y];
	}
	out[cell] = sum / float(rows);
}

KERNEL(logSumExp, OUT(float) out, IN(float) logits, int classes) {
	CELL_1D;
	const float *row = logits + t.x * classes;
	float top = row[0];
	for (int i = 0; i < classes; i++) {
		top = fmaxf(top, row[i]);
	}
	float sum = 0;
	for (int i = 0; i < classes; i++) {
		sum += expf(row[i] - top);
	}
	out[cell] = top + logf(sum);
}

KERNEL(columnMeans, OUT(float) out, IN(float) table, int rows) {
	CELL_1D;
	float sum = 0;
	for (int r = 0; r < rows; r++) {
		sum += table[r * size.x + t.x];
	}
	out[cell] = sum / float(rows);
}

KERNEL(maxPool, OUT(float) out, IN(float) in, int width, int height) {
	CELL_2D;
	float best = -INFINITY;
	for (int y = 2 * t.y; y < min(2 * t.y + 3, height); y++) {
		for (int x = 2 * t.x; x < min(2 * t.x + 3, width); x++) {
			best = fmaxf(best, in[y * width + x]);
		}
	}
	out[cell] = best;
}

KERNEL(sobel, OUT(uint8) out, IN(uint8) image) {
	CELL_2D;
	int w = size.x, h = size.y;
	if (t.x == 0 || t.y == 0 || t.x == w - 1 || t.y == h - 1) {
		out[cell] = 0;
		return;
	}
	auto at = [&](int dx, int dy) { return int(image[(t.y + dy) * w + t.x + dx]); };
	int gx = at(1, -1) + 2 * at(1, 0) + at(1, 1) - at(-1, -1) - 2 * at(-1, 0) - at(-1, 1);
	int gy = at(-1, 1) + 2 * at(0, 1) + at(1, 1) - at(-1, -1) - 2 * at(0, -1) - at(1, -1);
	out[cell] = min(max(gx, -gx) + max(gy, -gy), 255);
}

KERNEL(fir, OUT(float) out, IN(float) signal, IN(float) taps, int count) {
	CELL_1D;
	float sum = 0;
	for (int k = 0; k < count; k++) {
		sum += taps[k] * signal[t.x + k];
	}
	out[cell] = sum;
}

KERNEL(matchTemplate, OUT(int) out, IN(uint8) image, IN(uint8) pattern, int width, int side) {
	CELL_2D;
	int difference = 0;
	for (int y = 0; y < side; y++) {
		for (int x = 0; x < side; x++) {
			int d = int(image[(t.y + y) * width + t.x + x]) - int(pattern[y * side + x]);
			difference += max(d, -d);
		}
	}
	out[cell] = difference;
}

struct __align__(4) rgba { uint8 r, g, b, a; };

KERNEL(resize, OUT(rgba) out, IN(rgba) image, int width, int height, float scale) {
	CELL_2D;
	float fx = __fmul_rn(t.x, scale), fy = __fmul_rn(t.y, scale);
	int x0 = int(fx), y0 = int(fy);
	int x1 = min(x0 + 1, width - 1), y1 = min(y0 + 1, height - 1);
	uint32 u = uint32((fx - float(x0)) * 256), v = uint32((fy - float(y0)) * 256);
	rgba a = image[y0 * width + x0], b = image[y0 * width + x1], c = image[y1 * width + x0], d = image[y1 * width + x1];
	auto mix = [&](uint32 a, uint32 b, uint32 c, uint32 d) {
		return uint8(((a * (256 - u) + b * u) * (256 - v) + (c * (256 - u) + d * u) * v) >> 16);
	};
	out[cell] = {mix(a.r, b.r, c.r, d.r), mix(a.g, b.g, c.g, d.g), mix(a.b, b.b, c.b, d.b), mix(a.a, b.a, c.a, d.a)};
}

KERNEL(bilateral, OUT(float) out, IN(float) image, int radius) {
	CELL_2D;
	int w = size.x, h = size.y;
	float centre = image[t.y * w + t.x], sum = 0, total = 0;
	for (int y = max(t.y - radius, 0); y <= min(t.y + radius, h - 1); y++) {
		for (int x = max(t.x - radius, 0); x <= min(t.x + radius, w - 1); x++) {
			float v = image[y * w + x];
			float far = float((x - t.x) * (x - t.x) + (y - t.y) * (y - t.y));
			float weight = expf(-far / 8 - (v - centre) * (v - centre) * 4);
			sum += weight * v, total += weight;
		}
	}
	out[cell] = sum / total;
}

KERNEL(torus, OUT(bool) out, IN(bool) alive) {
	CELL_2D;
	int w = size.x, h = size.y, around = 0;
	for (int dy = -1; dy <= 1; dy++) {
		for (int dx = -1; dx <= 1; dx++) {
			if ((dx != 0 || dy != 0) && alive[(t.y + dy + h) % h * w + (t.x + dx + w) % w]) {
				around++;
			}
		}
	}
	out[cell] = around == 3 || around == 2 && alive[t.y * w + t.x];
}

KERNEL(shortestPaths, OUT(int) out, IN(int) distances, int via) {
	CELL_2D;
	int n = size.x;
	out[cell] = min(distances[t.y * n + t.x], distances[t.y * n + via] + distances[via * n + t.x]);
}

KERNEL(lennardJones, OUT(float3) out, IN(float3) atoms, IN(int) neighbours, int each) {
	CELL_1D;
	float3 own = atoms[t.x], force = {0, 0, 0};
	for (int i = t.x * each; i < (t.x + 1) * each; i++) {
		int other = neighbours[i];
		float dx = own.x - atoms[other].x, dy = own.y - atoms[other].y, dz = own.z - atoms[other].z;
		float inverse = 1 / (dx * dx + dy * dy + dz * dz + 1);
		float sixth = inverse * inverse * inverse;
		float f = inverse * sixth * (sixth - 0.5f);
		force = {force.x + f * dx, force.y + f * dy, force.z + f * dz};
	}
	out[cell] = force;
}

KERNEL(checksum, OUT(uint32) out, IN(uint8) records, IN(uint32) table, int length) {
	CELL_1D;
	uint32 crc = ~0u;
	for (int i = t.x * length; i < (t.x + 1) * length; i++) {
		crc = table[uint8(crc) ^ records[i]] ^ crc >> 8;
	}
	out[cell] = ~crc;
}

KERNEL(darts, OUT(int) out, int throws) {
	CELL_1D;
	unsigned long long state = t.x * 0x9E3779B97F4A7C15ull + 1;
	int hits = 0;
	for (int i = 0; i < throws; i++) {
		state ^= state << 13;
		state ^= state >> 7;
		state ^= state << 17;
		int x = int(state >> 49), y = int(state & 0x7fff);
		if (x * x + y * y < 1 << 30) {
			hits++;
		}
	}
	out[cell] = hits;
}
