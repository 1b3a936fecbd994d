// Times the suite's 512×512 multiply in GPU.js's CPU mode, in processor time.
// It needs: npm install --ignore-scripts gpu.js
const { GPU } = require('gpu.js/dist/gpu-browser.js');

const n = 512;
const matrix = () => Array.from({ length: n }, () => Float32Array.from({ length: n }, Math.random));
const a = matrix(), b = matrix();
const multiply = new GPU({ mode: 'cpu' }).createKernel(function (a, b) {
	let sum = 0;
	for (let k = 0; k < 512; k++) sum += a[this.thread.y][k] * b[k][this.thread.x];
	return sum;
}).setOutput([n, n]);

const want = a[3].reduce((sum, x, k) => sum + x * b[k][5], 0);
if (!(Math.abs(multiply(a, b)[3][5] - want) < 1e-3)) throw new Error('wrong result');
const times = Array.from({ length: 7 }, () => {
	const start = process.cpuUsage();
	multiply(a, b);
	const { user, system } = process.cpuUsage(start);
	return (user + system) / 1000;
});
console.log(`${times.sort((x, y) => x - y)[3]} ms, the median of 7`);
