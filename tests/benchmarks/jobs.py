"""What the benchmark runs. Each call makes a workload afresh, with the same data."""

from pathlib import Path

import numpy as np

import simtlab
from tests.support import workloads
from tests.support.workloads import Call, Workload

KERNELS = Path(__file__).with_name("kernels")


def _single(name, global_size, local_size, args, verify):
    return Workload(KERNELS / f"{name}.cl", "", [Call(name, global_size, local_size, args)], verify)


def matmul(n, kernel="matmul", block=1):
    a, b = np.random.default_rng(5).standard_normal((2, n, n), dtype=np.float32)
    c = np.zeros((n, n), np.float32)

    def verify():
        np.testing.assert_allclose(c, np.einsum("ik,kj", a.astype(float), b), atol=1e-3)

    return _single(kernel, (n // block,) * 2, (16, 16), [a, b, c, np.int32(n)], verify)


def mandelbrot(n, limit):
    escape = np.zeros((n, n), np.int32)
    step = np.float32(2.5 / n)

    def verify():
        rows, columns = np.indices((n, n), dtype=np.float32)
        cx, cy = columns * step - 2, rows * step - 1.25
        x, y = np.zeros((2, n, n), np.float32)
        expected = np.zeros_like(escape)
        for _ in range(limit):
            inside = x * x + y * y <= 4
            x, y = np.where(inside, x * x - y * y + cx, x), np.where(inside, 2 * x * y + cy, y)
            expected += inside
        np.testing.assert_array_equal(escape, expected)

    return _single("mandelbrot", (n, n), (16, 16), [escape, step, np.int32(limit)], verify)


def waves(n, sources):
    position = np.random.default_rng(6).uniform(-20, 20, n).astype(np.float32)
    height = np.zeros(n, np.float32)

    def verify():
        x, s = position.astype(float)[:, None], np.arange(1, sources + 1)
        distance = np.sqrt(x * x + s)
        terms = np.exp(-0.1 * distance) * np.sin(distance) + np.log(distance) * np.cos(x / s)
        np.testing.assert_allclose(height, terms.sum(axis=1), atol=1e-3)

    return _single("waves", (n,), (256,), [position, height, np.int32(sources)], verify)


def histogram(n):
    pixels = np.random.default_rng(7).integers(0, 256, n, dtype=np.uint8)
    counts = np.zeros(256, np.uint32)

    def verify():
        np.testing.assert_array_equal(counts, np.bincount(pixels, minlength=256))

    return _single("histogram", (256 * 64,), (256,), [pixels, counts, np.int32(n)], verify)


def collatz(n, first=1 << 40):
    steps = np.zeros(n, np.int32)

    def verify():
        values, expected = np.arange(first, first + n, dtype=np.uint64), np.zeros_like(steps)
        while (going := values != 1).any():
            values = np.where(going, np.where(values & 1, 3 * values + 1, values // 2), 1)
            expected += going
        np.testing.assert_array_equal(steps, expected)

    return _single("collatz", (n,), (256,), [steps, np.uint64(first)], verify)


def fir(rows, width, real):
    generator = np.random.default_rng(8)
    signal = generator.uniform(-1, 1, (rows, width, 8)).astype(real)
    taps, out = generator.uniform(-1, 1, (8, 8)).astype(real), np.zeros_like(signal)

    def verify():
        terms = [signal[:, tap : width - 7 + tap].astype(float) * taps[tap] for tap in range(8)]
        np.testing.assert_allclose(out[:, :-7], sum(terms), atol=0.01)

    workload = _single("fir", (rows,), (1,), [signal, taps, out, np.int32(width)], verify)
    return workload._replace(options=f"-D REAL8={'half8' if real is np.float16 else 'float8'}")


JOBS = {
    "eltwise": lambda: workloads.eltwise(1024, 2048),
    "integral": lambda: workloads.integral(480, 640),
    "sad": lambda: workloads.sad(4, 3),
    "matmul": lambda: matmul(192),
    "mandelbrot": lambda: mandelbrot(256, 128),
    "waves": lambda: waves(1 << 15, 24),
    "histogram": lambda: histogram(1 << 21),
    "collatz": lambda: collatz(1 << 13),
    "blocked": lambda: matmul(256, "blocked", 4),
    "four lanes": lambda: matmul(128),
    "half8": lambda: fir(128, 512, np.float16),
    "CUDA": lambda: matmul(192)._replace(source=KERNELS / "matmul.cu"),
}
MACHINES = {"four lanes": simtlab.load_machine("vortex", lanes=4, warps=64), "half8": "myriad"}
# Oclgrind has neither halves nor CUDA, so the peers run a twin.
PEER_JOBS = JOBS | {"half8": lambda: fir(128, 512, np.float32), "CUDA": JOBS["matmul"]}
# Long enough that starting threads does not count
LONG_JOBS = {
    "sad": lambda: workloads.sad(12, 8),
    "matmul": lambda: matmul(384),
    "mandelbrot": lambda: mandelbrot(1536, 128),
    "waves": lambda: waves(1 << 20, 24),
    "histogram": lambda: histogram(1 << 25),
    "half8": lambda: fir(512, 1024, np.float16),
    "CUDA": lambda: matmul(448)._replace(source=KERNELS / "matmul.cu"),
}


def correlate():
    """Oclgrind cannot run it."""
    return workloads.correlate(64, 48, 64, 1, 8, 8, 1, 2)
