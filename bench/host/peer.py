"""CuPy's side of the host benchmarks: prints a JSON object of seconds per operation."""
import json
import statistics
import sys
import time
import uuid

import cupy as cp
import numpy as np

REPEATS, LAUNCHES = int(sys.argv[1]), int(sys.argv[2])
N = 256
sync = cp.cuda.Device().synchronize


def median(count, body):
    times = []
    for _ in range(REPEATS + 1):
        start = time.perf_counter()
        body(count)
        sync()
        times.append((time.perf_counter() - start) / count)
    return statistics.median(times[1:])


def best(count, *idioms):
    """Where CuPy has several ways to do a thing, the fastest counts."""
    def repeated(idiom):
        def body(count):
            for _ in range(count):
                idiom()
        return body
    return min(median(count, repeated(idiom)) for idiom in idioms)


def kernel(expression, name="scale"):
    return cp.RawKernel(f"""extern "C" __global__ void {name}(float* out, const float* x, float k, int n) {{
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) out[i] = {expression};
    }}""", name)


def allocate():
    cp.cuda.runtime.free(cp.cuda.runtime.malloc(1 << 20))


# The driver carves small allocations from 2 MiB blocks. It is much faster when
# another allocation holds such a block open, so both cases are timed.
results = {"allocate": best(200, allocate)}
scale, k, n = kernel("x[i] * k"), np.float32(2), np.int32(N)
host_in, host_out = np.arange(N, dtype=np.float32), np.empty(N, np.float32)
x, out = cp.asarray(host_in), cp.empty(N, cp.float32)


def launches(count):
    args = (out, x, k, n)
    for _ in range(count):
        scale((1,), (N,), args)


def round_trip_reusing():
    x.set(host_in)
    scale((1,), (N,), (out, x, k, n))
    out.get(out=host_out)


def first_result():
    kernel("x[i] * k + 1", "k" + uuid.uuid4().hex)((1,), (N,), (out, x, k, n))
    out.get(out=host_out)


results["allocate beside another"] = best(200, allocate)
results["launch"] = results["recorded step"] = median(LAUNCHES, launches)
results["round trip"] = best(2000, round_trip_reusing, lambda: (cp.asarray(host_in) * k).get())
assert (host_out == host_in * 2).all()
results["first result"] = best(1, first_result)
assert (host_out == host_in * 2 + 1).all()

for name, size, count in (("16 MiB", 16 << 20, 16), ("1 GiB", 1 << 30, 1)):
    source = np.arange(size // 4, dtype=np.uint32)
    back, device = np.empty_like(source), cp.empty(source.shape, source.dtype)
    results[name + " up"] = best(count, lambda: device.set(source), lambda: (cp.asarray(source), sync()))
    results[name + " down"] = best(count, lambda: device.get(out=back))
    assert (back == source).all()

json.dump(results, sys.stdout)
