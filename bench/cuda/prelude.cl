// Takes the place of prelude.cuh, to make suite.cu into OpenCL C. OpenCL C has no
// variadic macros, so opencl.go expands KERNEL.

#define uint8 uchar
#define uint32 uint
#define __device__
#define IN(T) __global const T *restrict
#define OUT(T) __global T *restrict

#define fminf fmin
#define sqrtf sqrt
#define rsqrtf rsqrt
#define expf exp
#define logf log
#define erfcf erfc
#define atomicAdd atomic_add

#define CELL_1D \
	const int3 t = (int3)((int)get_global_id(0), 0, 0); \
	if (t.x >= size.x) return; \
	const int cell = t.x
#define CELL_2D \
	const int3 t = (int3)((int)get_global_id(0), (int)get_global_id(1), 0); \
	if (t.x >= size.x || t.y >= size.y) return; \
	const int cell = t.y * size.x + t.x
