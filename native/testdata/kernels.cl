__kernel void saxpy(__global float *y, __global const float *x, float a, uint n) {
	size_t i = get_global_id(0);
	if (i < n)
		y[i] += a * x[i];
}

typedef struct { uint x, y, z; } step3;

// Each group of 2 x 2 x 1 writes its threads' places in reverse.
__kernel void places(__global uint *out, __local uint *room, step3 steps) {
	uint lane = get_local_id(1) * 2 + get_local_id(0);
	room[lane] = get_local_id(0) * steps.x + get_local_id(1) * steps.y + get_group_id(2) * steps.z;
	barrier(CLK_LOCAL_MEM_FENCE);
	out[get_group_id(2) * 4 + lane] = room[lane ^ 3];
}

__kernel void mark(__global uchar *bytes) { bytes[4] = 9; }
