"""PyTorch's side of the benchmark, timed as Shoal is: by the host's clock over a batch of calls."""
import math
import statistics
import sys
import time

import torch

REPEATS, BATCH_SECONDS = int(sys.argv[1]), float(sys.argv[2])
torch.set_default_device("cuda")
torch.set_float32_matmul_precision("highest")  # float32, as Shoal's is, and not TF32


def seconds(op, args):
    def batch(count):
        start = time.perf_counter()
        for _ in range(count):
            op(*args)
        torch.cuda.synchronize()
        return time.perf_counter() - start

    batch(1)  # compiles
    count = 1
    while batch(count) < BATCH_SECONDS:
        count *= 2
    return statistics.median(batch(count) / count for _ in range(REPEATS))


def floats(count):
    return lambda n: [torch.rand(n) for _ in range(count)]


def integers(dtype):
    limits = torch.iinfo(dtype)
    return lambda n: [torch.randint(limits.min, limits.max, (n,), dtype=dtype)]


def squares(n):
    return [torch.rand(math.isqrt(n), math.isqrt(n)) for _ in range(2)]


# Each has its inputs, and whether torch.compile writes code of its own for it.
# torch.sort always makes the indexes too, and takes no uint32.
ALGORITHMS = {
    "sum": (lambda x: x.sum(), floats(1), True),
    "dot": (torch.dot, floats(2), False),
    "argmax": (lambda x: x.argmax(), floats(1), True),
    "fused-sum": (lambda x, y: (torch.sqrt(x * x + y * y) / 2 + 1).sum(), floats(2), True),
    "scan": (lambda x: x.cumsum(0), floats(1), True),
    "compact": (lambda x: x[x >= 0.5], floats(1), False),
    "histogram": (lambda x: torch.bincount(x, minlength=256), integers(torch.uint8), False),
    "sort": (torch.sort, integers(torch.int32), False),
    "sort-float32": (torch.sort, floats(1), False),
    "sort-int64": (torch.sort, integers(torch.int64), False),
    "sort-pairs": (lambda x: torch.sort(x, stable=True), integers(torch.int32), False),
    "matmul": (lambda a, b: a @ b, squares, False),
    "matmul-transposed": (lambda a, b: a @ b.T, squares, False),
}

for name, size in zip(sys.argv[3::2], sys.argv[4::2]):
    op, inputs, compiles = ALGORITHMS[name]
    args = inputs(int(size))
    print("cell", name, size, "PyTorch", seconds(op, args), flush=True)
    if compiles:
        print("cell", name, size, "torch.compile", seconds(torch.compile(op, dynamic=False), args), flush=True)
    del args
    torch.cuda.empty_cache()
