// The kernels of fields_kernels.go, line for line. Where Go takes a slice's
// length, the kernel has one more parameter, at the end. Structs are aligned as
// well as their sizes allow.

__device__ uint32 rotateLeft(uint32 x, int n) { return x << n | x >> (32 - n); }

__device__ void quarterRound(uint32 *s, int a, int b, int c, int d) {
	s[a] += s[b];
	s[d] = rotateLeft(s[d] ^ s[a], 16);
	s[c] += s[d];
	s[b] = rotateLeft(s[b] ^ s[c], 12);
	s[a] += s[b];
	s[d] = rotateLeft(s[d] ^ s[a], 8);
	s[c] += s[d];
	s[b] = rotateLeft(s[b] ^ s[c], 7);
}

struct __align__(16) block { uint32 words[16]; };

KERNEL(chacha, OUT(block) out, IN(uint32) key, IN(uint32) nonce) {
	CELL_1D;
	block initial = {0x61707865, 0x3320646e, 0x79622d32, 0x6b206574};
	for (int i = 0; i < 8; i++) {
		initial.words[4 + i] = key[i];
	}
	initial.words[12] = t.x;
	for (int i = 0; i < 3; i++) {
		initial.words[13 + i] = nonce[i];
	}
	block s = initial;
	for (int round = 0; round < 10; round++) {
		for (int i = 0; i < 4; i++) {
			quarterRound(s.words, i, 4 + i, 8 + i, 12 + i);
		}
		for (int i = 0; i < 4; i++) {
			quarterRound(s.words, i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4);
		}
	}
	for (int i = 0; i < 16; i++) {
		s.words[i] += initial.words[i];
	}
	out[cell] = s;
}

struct vec {
	float x, y, z;
	__device__ vec add(vec b) const { return {x + b.x, y + b.y, z + b.z}; }
	__device__ vec sub(vec b) const { return {x - b.x, y - b.y, z - b.z}; }
	__device__ vec scale(float s) const { return {x * s, y * s, z * s}; }
	__device__ float dot(vec b) const { return x * b.x + y * b.y + z * b.z; }
	__device__ vec unit() const { return scale(1 / sqrtf(dot(*this))); }
};

struct sphere {
	vec centre;
	float radius;
	vec colour;
};

__device__ int firstHit(IN(sphere) spheres, int count, vec origin, vec direction, float &distance) {
	int hit = -1;
	distance = INFINITY;
	for (int i = 0; i < count; i++) {
		sphere s = spheres[i];
		vec to = s.centre.sub(origin);
		float along = to.dot(direction);
		float gap = along * along - to.dot(to) + s.radius * s.radius;
		if (gap < 0) {
			continue;
		}
		float d = along - sqrtf(gap);
		if (d > 0.01f && d < distance) {
			hit = i, distance = d;
		}
	}
	return hit;
}

KERNEL(raytrace, OUT(uchar4) out, IN(sphere) spheres, int count) {
	CELL_2D;
	vec direction = vec{float(t.x) / size.x - 0.5f, float(t.y) / size.y - 0.5f, 1}.unit();
	float distance;
	int hit = firstHit(spheres, count, vec{}, direction, distance);
	if (hit < 0) {
		out[cell] = make_uchar4(30, 30, 60, 255);
		return;
	}
	vec point = direction.scale(distance), sun = {0.48f, 0.6f, -0.64f};
	float light = 0.2f;
	if (firstHit(spheres, count, point, sun, distance) < 0) {
		light += 0.8f * fmaxf(point.sub(spheres[hit].centre).unit().dot(sun), 0);
	}
	vec c = spheres[hit].colour.scale(254 * light).add({0.5f, 0.5f, 0.5f});
	out[cell] = make_uchar4(c.x, c.y, c.z, 255);
}

struct volume {
	IN(double) values;
	int n;
	__device__ double at(int x, int y, int z) const {
		if (x < 0 || y < 0 || z < 0 || x >= n || y >= n || z >= n) {
			return 0;
		}
		return values[(z * n + y) * n + x];
	}
	__device__ double ring(int x, int y, int z, int r) const {
		return at(x - r, y, z) + at(x + r, y, z) + at(x, y - r, z) + at(x, y + r, z) + at(x, y, z - r) + at(x, y, z + r);
	}
};

KERNEL(wave, OUT(double) out, IN(double) now, IN(double) before, IN(double) speed, int n) {
	CELL_3D;
	volume u = {now, n};
	int i = (t.z * n + t.y) * n + t.x;
	double laplacian = -7.5 * now[i] + 4.0 / 3 * u.ring(t.x, t.y, t.z, 1) - 1.0 / 12 * u.ring(t.x, t.y, t.z, 2);
	out[cell] = 2 * now[i] - before[i] + speed[i] * speed[i] * laplacian;
}

const int maxProbe = 32;

KERNEL(editDistance, OUT(int) out, IN(uint8) reads, IN(uint8) probe, int readLen, int probeLen) {
	CELL_1D;
	int row[maxProbe + 1];
	for (int j = 0; j <= maxProbe; j++) {
		row[j] = j;
	}
	for (int i = 0; i < readLen; i++) {
		uint8 base = reads[t.x * readLen + i];
		int diagonal = row[0];
		row[0] = i + 1;
		for (int j = 0; j < probeLen; j++) {
			int cost = diagonal;
			if (base != probe[j]) {
				cost++;
			}
			diagonal = row[j + 1];
			row[j + 1] = min(min(cost, row[j] + 1), diagonal + 1);
		}
	}
	out[cell] = row[probeLen];
}

__device__ int lowerBound(IN(int64) sorted, int count, int64 key) {
	int lo = 0, hi = count;
	while (lo < hi) {
		int mid = (lo + hi) / 2;
		if (sorted[mid] < key) {
			lo = mid + 1;
		} else {
			hi = mid;
		}
	}
	return lo;
}

KERNEL(lookup, OUT(int) out, IN(int64) index, IN(int64) keys, int rows) {
	CELL_1D;
	int row = lowerBound(index, rows, keys[t.x]);
	out[cell] = row == rows || index[row] != keys[t.x] ? -1 : row;
}

struct __align__(4) tokenCounts { uint8 words, numbers, strings, symbols; };

enum lexState { inSpace, inWord, inNumber, inString, inEscape };

__device__ bool isLetter(uint8 c) { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || c == '_'; }
__device__ bool isDigit(uint8 c) { return '0' <= c && c <= '9'; }

KERNEL(tokenize, OUT(tokenCounts) out, IN(uint8) text, int lineLen) {
	CELL_1D;
	tokenCounts counts = {};
	lexState state = inSpace;
	for (int i = 0; i < lineLen; i++) {
		uint8 c = text[t.x * lineLen + i];
		if (state == inEscape) {
			state = inString;
		} else if (state == inString) {
			if (c == '\\') {
				state = inEscape;
			} else if (c == '"') {
				state = inSpace;
			}
		} else if (c == '#') {
			break;
		} else if (c == '"') {
			state = inString;
			counts.strings++;
		} else if (isLetter(c)) {
			if (state != inWord) {
				counts.words++;
			}
			state = inWord;
		} else if (isDigit(c)) {
			if (state == inSpace) {
				state = inNumber;
				counts.numbers++;
			}
		} else if (c == ' ') {
			state = inSpace;
		} else {
			state = inSpace;
			counts.symbols++;
		}
	}
	out[cell] = counts;
}

struct __align__(16) treeNode {
	int feature;
	float value;
	int left, right;
};

__device__ float predict(IN(treeNode) nodes, int root, IN(float) sample) {
	treeNode node = nodes[root];
	while (node.feature >= 0) {
		if (sample[node.feature] < node.value) {
			node = nodes[node.left];
		} else {
			node = nodes[node.right];
		}
	}
	return node.value;
}

KERNEL(forest, OUT(float) out, IN(treeNode) nodes, IN(int) roots, IN(float) samples, int features, int trees) {
	CELL_1D;
	const float *sample = samples + t.x * features;
	float sum = 0;
	for (int i = 0; i < trees; i++) {
		sum += predict(nodes, roots[i], sample);
	}
	out[cell] = sum / trees;
}

struct weather {
	double x, y, z;
	__device__ weather step(weather slope, double dt) const {
		return {x + dt * slope.x, y + dt * slope.y, z + dt * slope.z};
	}
	__device__ weather slope() const { return {10 * (y - x), x * (28 - z) - y, x * y - 8.0 / 3 * z}; }
};

KERNEL(lorenz, OUT(weather) out, IN(weather) start, double dt, int steps) {
	CELL_1D;
	weather w = start[t.x];
	for (int i = 0; i < steps; i++) {
		weather k1 = w.slope();
		weather k2 = w.step(k1, dt / 2).slope();
		weather k3 = w.step(k2, dt / 2).slope();
		weather k4 = w.step(k3, dt).slope();
		w = w.step(k1, dt / 6).step(k2, dt / 3).step(k3, dt / 3).step(k4, dt / 6);
	}
	out[cell] = w;
}

__device__ bool leftOf(float2 a, float2 b, float2 p) { return (b.x - a.x) * (p.y - a.y) > (p.x - a.x) * (b.y - a.y); }

KERNEL(geofence, OUT(bool) out, IN(float2) places, IN(float2) border, int corners) {
	CELL_1D;
	float2 p = places[t.x];
	int winding = 0;
	for (int i = 0; i < corners; i++) {
		float2 a = border[i], b = border[(i + 1) % corners];
		if (a.y <= p.y && b.y > p.y && leftOf(a, b, p)) {
			winding++;
		} else if (a.y > p.y && b.y <= p.y && leftOf(b, a, p)) {
			winding--;
		}
	}
	out[cell] = winding != 0;
}

__device__ uint8 clampByte(int v) {
	if (v < 0) {
		return 0;
	}
	if (v > 255) {
		return 255;
	}
	return v;
}

KERNEL(decodeFrame, OUT(uchar4) out, IN(uint8) luma, IN(uint8) blue, IN(uint8) red, int width) {
	CELL_2D;
	int chroma = t.y / 2 * ((width + 1) / 2) + t.x / 2;
	int y = 298 * (luma[t.y * width + t.x] - 16) + 128;
	int u = blue[chroma] - 128, v = red[chroma] - 128;
	out[cell] = make_uchar4(
		clampByte((y + 409 * v) >> 8),
		clampByte((y - 100 * u - 208 * v) >> 8),
		clampByte((y + 516 * u) >> 8),
		255);
}
