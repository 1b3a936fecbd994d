// Prints the median time of an n×n multiply in GPU.js's CPU mode, at the fastest
// of its settings. It needs: npm install --ignore-scripts gpu.js
const { GPU } = require('gpu.js/dist/gpu-browser.js');

const n = Number(process.argv[2]);
const matrix = () => Array.from({ length: n }, () => Float32Array.from({ length: n }, Math.random));
const a = matrix(), b = matrix();
const want = a[3].reduce((sum, x, k) => sum + x * b[k][5], 0);

function median(settings) {
	const multiply = new GPU({ mode: 'cpu' }).createKernel(`function (a, b) {
		let sum = 0;
		for (let k = 0; k < ${n}; k++) sum += a[this.thread.y][k] * b[k][this.thread.x];
		return sum;
	}`, { output: [n, n], ...settings });
	if (!(Math.abs(multiply(a, b)[3][5] - want) < 1e-3)) throw new Error('wrong result');
	const times = Array.from({ length: 7 }, () => {
		const start = performance.now();
		multiply(a, b);
		return performance.now() - start;
	});
	return times.sort((x, y) => x - y)[3];
}

// In a pipeline the kernel reuses its result's arrays.
console.log(`${Math.min(median({}), median({ pipeline: true })).toFixed(3)}ms`);
