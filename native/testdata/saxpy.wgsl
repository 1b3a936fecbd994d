/* @group(0) @binding(4) var<uniform> /* nested */ hidden: u32; */
@group(0) @binding(0) var<storage, read_write> y: array<f32>;
@binding(1) @group(0) var<storage> x: array<f32>;
@group(0) @binding(3) var<uniform> n: u32;
@group(0) @binding(2) var<uniform> a: f32;

@compute @workgroup_size(64)
fn saxpy(@builtin(global_invocation_id) id: vec3u) {
	if (id.x < n) {
		y[id.x] += a * x[id.x];
	}
}
