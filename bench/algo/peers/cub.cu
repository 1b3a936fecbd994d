// CUB's side of the benchmark. It is timed as Shoal is, by the host's clock over a
// batch of calls, but its temporary storage is allocated beforehand.
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <type_traits>
#include <vector>

#include <cub/cub.cuh>

static int repeats;
static double batchSeconds;

static void check(cudaError_t status) {
	if (status != cudaSuccess) {
		fprintf(stderr, "CUB: %s\n", cudaGetErrorString(status));
		exit(1);
	}
}

// Any integers, or floats from 0 to 1.
template <class T> __global__ void randomize(T* x, size_t n) {
	size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
	uint64_t bits = i + 1;
	for (int round = 0; round < 3; round++) {
		bits *= 0x9E3779B97F4A7C15ull;
		bits ^= bits >> 32;
	}
	if (i < n) x[i] = std::is_floating_point<T>::value ? T((bits >> 40) / 16777216.0f) : T(bits);
}

template <class T> struct Array {
	T* data;
	explicit Array(size_t n) {
		check(cudaMalloc(&data, n * sizeof(T)));
		randomize<<<unsigned((n + 255) / 256), 256>>>(data, n);
	}
	~Array() { cudaFree(data); }
};

// call takes the temporary storage and its size, as CUB's functions do.
template <class Call> static void measure(const std::string& name, int n, Call call) {
	size_t bytes = 0;
	check(call(nullptr, bytes));
	Array<uint8_t> storage(bytes + 1);
	auto batch = [&](int count) {
		auto start = std::chrono::steady_clock::now();
		for (int i = 0; i < count; i++) check(call(storage.data, bytes));
		check(cudaDeviceSynchronize());
		return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
	};
	batch(1);
	int count = 1;
	while (batch(count) < batchSeconds) count *= 2;
	std::vector<double> times;
	for (int i = 0; i < repeats; i++) times.push_back(batch(count) / count);
	std::sort(times.begin(), times.end());
	printf("cell %s %d CUB %g\n", name.c_str(), n, times[times.size() / 2]);
}

struct IsUpper {
	__device__ bool operator()(float v) const { return v >= 0.5f; }
};

template <class T> static void sortKeys(const std::string& name, int n) {
	Array<T> x(n), out(n);
	measure(name, n, [&](void* p, size_t& size) { return cub::DeviceRadixSort::SortKeys(p, size, x.data, out.data, n); });
}

static void run(const std::string& name, int n) {
	Array<float> x(n), out(n);
	Array<int64_t> index(1);
	if (name == "sum") {
		measure(name, n, [&](void* p, size_t& size) { return cub::DeviceReduce::Sum(p, size, x.data, out.data, n); });
	} else if (name == "argmax") {
#if CUB_VERSION >= 200800
		measure(name, n, [&](void* p, size_t& size) { return cub::DeviceReduce::ArgMax(p, size, x.data, out.data, index.data, n); });
#else
		auto pair = reinterpret_cast<cub::KeyValuePair<int, float>*>(index.data);
		measure(name, n, [&](void* p, size_t& size) { return cub::DeviceReduce::ArgMax(p, size, x.data, pair, n); });
#endif
	} else if (name == "scan") {
		measure(name, n, [&](void* p, size_t& size) { return cub::DeviceScan::InclusiveSum(p, size, x.data, out.data, n); });
	} else if (name == "compact") {
		measure(name, n, [&](void* p, size_t& size) { return cub::DeviceSelect::If(p, size, x.data, out.data, index.data, n, IsUpper()); });
	} else if (name == "histogram") {
		Array<uint8_t> bytes(n);
		Array<int> counts(256);
		measure(name, n, [&](void* p, size_t& size) { return cub::DeviceHistogram::HistogramEven(p, size, bytes.data, counts.data, 257, 0, 256, n); });
	} else if (name == "sort") {
		sortKeys<uint32_t>(name, n);
	} else if (name == "sort-float32") {
		sortKeys<float>(name, n);
	} else if (name == "sort-int64") {
		sortKeys<int64_t>(name, n);
	} else if (name == "sort-pairs") {
		Array<uint32_t> keys(n), values(n), outKeys(n), outValues(n);
		measure(name, n, [&](void* p, size_t& size) {
			return cub::DeviceRadixSort::SortPairs(p, size, keys.data, outKeys.data, values.data, outValues.data, n);
		});
	}
}

int main(int argc, char** argv) {
	repeats = atoi(argv[1]);
	batchSeconds = atof(argv[2]);
	for (int i = 3; i + 1 < argc; i += 2) run(argv[i], atoi(argv[i + 1]));
}
