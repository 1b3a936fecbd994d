// The body of a function of n and the bytes of two matrices, which multiplies them in
// GPU.js's WebGPU mode. Each way of doing so gives a promise of the product's rows.
return (async () => {
	if (!globalThis.GPU?.isWebGPUSupported) throw new Error('the page needs WebGPU, and GPU.js 2.20 or later');
	const rowsOf = bytes => Array.from({ length: n }, (_, y) => new Float32Array(bytes.buffer, 4 * n * y, n));
	const a = rowsOf(aBytes), b = rowsOf(bBytes);
	const gpu = new GPU({ mode: 'webgpu' }), options = { output: [n, n], constants: { n } };
	const multiply = () => gpu.createKernel(function (a, b) {
		let sum = 0;
		for (let k = 0; k < this.constants.n; k++) sum += a[this.thread.y][k] * b[k][this.thread.x];
		return sum;
	}, options);
	const upload = m => gpu.createKernel(function (m) { return m[this.thread.y][this.thread.x]; }, options).setPipeline(true)(m);

	const plain = multiply(), resident = multiply().setPipeline(true);
	const onDevice = [await upload(a), await upload(b)];
	let product = await resident(...onDevice);
	const device = resident._device;
	return {
		device,
		fromHost: () => plain(a, b),
		onDevice: async () => {
			product = await resident(...onDevice);
			await device.queue.onSubmittedWorkDone();
		},
		download: () => product.toArray(),
	};
})();
