// Every kernel takes the grid's size, its destinations, then the Go kernel's
// parameters. A kernel starts with CELL_nD, which defines t, the thread's
// coordinates, and cell, the index of its results.

typedef unsigned char uint8;
typedef unsigned int uint32;
typedef long long int64;

#define KERNEL(name, ...) extern "C" __global__ void name(int3 size, __VA_ARGS__)
#define IN(T) const T *__restrict__
#define OUT(T) T *__restrict__
#define INFINITY __int_as_float(0x7f800000)

#define AXIS(a) int(blockIdx.a * blockDim.a + threadIdx.a)
#define CELL_1D \
	const int3 t = {AXIS(x), 0, 0}; \
	if (t.x >= size.x) return; \
	const int cell = t.x
#define CELL_2D \
	const int3 t = {AXIS(x), AXIS(y), 0}; \
	if (t.x >= size.x || t.y >= size.y) return; \
	const int cell = t.y * size.x + t.x
#define CELL_3D \
	const int3 t = {AXIS(x), AXIS(y), AXIS(z)}; \
	if (t.x >= size.x || t.y >= size.y || t.z >= size.z) return; \
	const int cell = (t.z * size.y + t.y) * size.x + t.x
