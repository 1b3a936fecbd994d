// The kernels of suite_kernels.go, line for line. wgsl.go declares each kernel's
// arguments under the names on its first line, and calls it with its cell t and
// that cell's number. WGSL has no bytes, so those are parts of words.

// matmul(out, a, b, inner, cols)
var sum = 0.0;
for (var k = 0; k < inner; k++) {
	sum += a[t.y * inner + k] * b[k * cols + t.x];
}
out[cell] = sum;

// minplus(out, a, b, n)
var best = 3.4e38f;
for (var k = 0; k < n; k++) {
	best = min(best, a[t.y * n + k] + b[k * n + t.x]);
}
out[cell] = best;

// convolve(out, image, weights, width, height, radius)
var sum = 0.0;
for (var dy = -radius; dy <= radius; dy++) {
	for (var dx = -radius; dx <= radius; dx++) {
		let y = min(max(t.y + dy, 0), height - 1);
		let x = min(max(t.x + dx, 0), width - 1);
		sum += image[y * width + x] * weights[(dy + radius) * (2 * radius + 1) + dx + radius];
	}
}
out[cell] = sum;

// kmeans(out, points, centres, dims, k)
var nearest = 0;
var least = 3.4e38f;
for (var c = 0; c < k; c++) {
	var distance = 0.0;
	for (var d = 0; d < dims; d++) {
		let diff = points[t.x * dims + d] - centres[c * dims + d];
		distance += diff * diff;
	}
	if (distance < least) {
		nearest = c;
		least = distance;
	}
}
out[cell] = nearest;

// brighten(out, pixels, amount)
// A cell is a word here, since no thread can store a byte.
out[cell] = pack4xU8(min(unpack4xU8(pixels[t.x]) + u32(amount), vec4u(255u)));

// matvec(out, a, x, n)
var sum = 0.0;
for (var k = 0; k < n; k++) {
	sum += a[t.x * n + k] * x[k];
}
out[cell] = sum;

// transpose(out, a, n)
out[cell] = a[t.x * n + t.y];

// heat(out, u, n, alpha)
let i = t.y * n + t.x;
if (t.x == 0 || t.y == 0 || t.x == n - 1 || t.y == n - 1) {
	out[cell] = u[i];
	return;
}
out[cell] = u[i] + alpha * (u[i - 1] + u[i + 1] + u[i - n] + u[i + n] - 4.0 * u[i]);

// saxpy(out, a, x, y)
out[cell] = a * x[t.x] + y[t.x];

// nbody(outX, outY, outZ, bodies, n, softening)
var a = vec3f();
let p = bodies[t.x];
for (var j = 0; j < n; j++) {
	let q = bodies[j];
	let d = q.xyz - p.xyz;
	let inverse = inverseSqrt(d.x * d.x + d.y * d.y + d.z * d.z + softening);
	a += d * (q.w * inverse * inverse * inverse);
}
outX[cell] = a.x;
outY[cell] = a.y;
outZ[cell] = a.z;

// mandelbrot(out, scale, steps)
let cx = f32(t.x) * scale - 2.0;
let cy = f32(t.y) * scale - 1.5;
var x = 0.0;
var y = 0.0;
var i = 0;
for (; i < steps && x * x + y * y <= 4.0; i++) {
	let next = x * x - y * y + cx;
	y = 2.0 * x * y + cy;
	x = next;
}
out[cell] = i;

// blackscholes(call, put, spot, strike, years, rate, volatility)
let s = spot[t.x];
let k = strike[t.x];
let y = years[t.x];
let spread = volatility * sqrt(y);
let d1 = (log(s / k) + (rate + 0.5 * volatility * volatility) * y) / spread;
// WGSL has no erfc: this is Abramowitz and Stegun's formula 7.1.26, for both at once.
let d = vec2f(d1, d1 - spread);
let r = 1.0 / (1.0 + 0.3275911 * 0.70710678 * abs(d));
let tail = 0.5 * exp(-0.5 * d * d) * r * (0.254829592 + r * (-0.284496736 + r * (1.421413741 + r * (-1.453152027 + r * 1.061405429))));
let n = select(1.0 - tail, tail, d < vec2f());
let discounted = k * exp(-rate * y);
call[cell] = s * n.x - discounted * n.y;
put[cell] = discounted * (1.0 - n.y) - s * (1.0 - n.x);

// spmv(out, rowStart, columns, values, x)
var sum = 0.0;
for (var j = rowStart[t.x]; j < rowStart[t.x + 1]; j++) {
	sum += values[j] * x[columns[j]];
}
out[cell] = sum;

// histogram(bins, data)
atomicAdd(&bins[(data[cell / 4] >> u32(cell % 4 * 8)) & 255u], 1u);
