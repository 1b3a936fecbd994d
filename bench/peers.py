"""Times one kernel of the suite in one Python library.

Usage: peers.py KERNEL PEER

The script compiles and checks the kernel and prints "ready". It then waits for
a line, so that it has the GPU to itself, and prints the median time in
milliseconds. Sizes are the suite's even ones.
"""

import statistics
import sys

import torch
import triton
import triton.language as tl

RUNS = 7


def rand(*shape):
    return torch.rand(shape, device="cuda")


def median_ms(run):
    times = []
    for _ in range(RUNS):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        torch.cuda._sleep(1_000_000)  # hides the host's time to launch
        start.record()
        run()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end))
    return statistics.median(times)


def check(got, want):
    torch.testing.assert_close(got.double(), want.double(), rtol=1e-4, atol=1e-4)


# Each peer returns its candidate launches, of which the fastest counts.


def cublas(a, b):
    torch.set_float32_matmul_precision("highest")  # no TF32
    check((a @ b)[:8], a[:8].double() @ b.double())
    return [lambda: a @ b]


def minplus(a, b):
    return (a[:, :, None] + b[None, :, :]).amin(1)


@triton.jit
def minplus_tile(a, b, c, N: tl.constexpr, ROWS: tl.constexpr, COLS: tl.constexpr, STEP: tl.constexpr):
    rows = (tl.program_id(0) * ROWS + tl.arange(0, ROWS))[:, None]
    cols = (tl.program_id(1) * COLS + tl.arange(0, COLS))[None, :]
    best = tl.full((ROWS, COLS), float("inf"), tl.float32)
    for first in range(0, N, STEP):
        for k in tl.static_range(STEP):
            best = tl.minimum(best, tl.load(a + rows * N + first + k) + tl.load(b + (first + k) * N + cols))
    tl.store(c + rows * N + cols, best)


# Rows, columns, step and warps.
TRITON_SHAPES = [(16, 128, 8, 1), (16, 512, 8, 4), (64, 64, 8, 4), (32, 128, 8, 4)]


def minplus_triton(n=4096):
    a, b = rand(n, n) * 100, rand(n, n) * 100

    def launcher(rows, cols, step, warps):
        c = torch.empty_like(a)

        def run():
            minplus_tile[n // rows, n // cols](a, b, c, n, rows, cols, step, num_warps=warps)

        run()
        check(c[:4], minplus(a[:4], b))
        return run

    return [launcher(*shape) for shape in TRITON_SHAPES]


def minplus_compiled(n=4096):
    a, b = rand(n, n) * 100, rand(n, n) * 100
    compiled = torch.compile(minplus)
    check(compiled(a, b)[:4], minplus(a[:4], b))
    return [lambda: compiled(a, b)]


def convolve(image, weights):
    n, side = image.shape[0], weights.shape[0]
    padded = torch.nn.functional.pad(image[None], (side // 2,) * 4, mode="replicate")[0]
    return sum(padded[y : y + n, x : x + n] * weights[y, x] for y in range(side) for x in range(side))


def convolve_compiled():
    image, weights = rand(8192, 8192), rand(7, 7)
    compiled = torch.compile(convolve)
    check(compiled(image, weights)[:60, :60], convolve(image[:64, :64], weights)[:60, :60])
    return [lambda: compiled(image, weights)]


def distances(points, centres):
    return ((points[:, None, :] - centres[None, :, :]) ** 2).sum(2)


def kmeans_compiled():
    points, centres = rand(1 << 21, 32), rand(256, 32)
    compiled = torch.compile(lambda p, c: distances(p, c).argmin(1))
    some = distances(points[:1024], centres)
    check(some.gather(1, compiled(points, centres)[:1024, None])[:, 0], some.amin(1))
    return [lambda: compiled(points, centres)]


PEERS = {
    ("matmul", "cuBLAS"): lambda: cublas(rand(4096, 4096), rand(4096, 4096)),
    ("matvec", "cuBLAS"): lambda: cublas(rand(16384, 16384), rand(16384)),
    ("minplus", "Triton"): minplus_triton,
    ("minplus", "torch.compile"): minplus_compiled,
    ("convolve", "torch.compile"): convolve_compiled,
    ("kmeans", "torch.compile"): kmeans_compiled,
}

if __name__ == "__main__":
    launches = PEERS[sys.argv[1], sys.argv[2]]()
    torch.cuda.synchronize()
    print("ready", flush=True)
    if sys.stdin.readline():
        print(min(median_ms(run) for run in launches), flush=True)
        sys.stdin.read()  # leaving now would disturb the peers that are timed next
