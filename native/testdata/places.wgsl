struct Steps { x: u32, y: u32, z: u32 }

@group(0) @binding(0) var<storage, read_write> out: array<u32>;
@group(0) @binding(1) var<uniform> steps: Steps;

var<workgroup> room: array<u32, 4>;

// Each group of 2 x 2 x 1 writes its threads' places in reverse.
@compute @workgroup_size(2, 2)
fn places(@builtin(local_invocation_id) place: vec3u, @builtin(local_invocation_index) lane: u32, @builtin(workgroup_id) group: vec3u) {
	room[lane] = place.x * steps.x + place.y * steps.y + group.z * steps.z;
	workgroupBarrier();
	out[group.z * 4 + lane] = room[lane ^ 3];
}
