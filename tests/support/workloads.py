"""The seed kernels as jobs that any OpenCL implementation can run, with numpy's answers."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

import simtlab
from tests.support.outside import shared_path


class Call(NamedTuple):
    kernel: str
    global_size: tuple
    local_size: tuple
    args: list  # Arrays and numpy scalars


class Workload(NamedTuple):
    source: Path
    options: str
    calls: list[Call]
    verify: Callable[[], None]  # Raises unless the arrays hold the right results

    def compile(self, machine=None, options=""):
        return simtlab.compile_file(self.source, f"{self.options} {options}", machine)

    def run(self, program, **switches):
        return [program.run(*call, **switches) for call in self.calls]


def ints(*values):
    return [np.int32(value) for value in values]


def eltwise(rows, columns, loop=0, group=64):
    a, b, c = np.random.default_rng(1).standard_normal((3, rows, columns), dtype=np.float32)
    first, second = np.float32(1.5), np.float32(-0.3)
    expected = (c if loop else a * first) + b * second
    args = [a, b, np.uint32(columns), first, second, c]
    return Workload(
        shared_path("seeds/eltwise.cl"),
        f"-D LOOP={loop}",
        [Call("op_sum4", (rows // 4 * group,), (group,), args)],
        lambda: np.testing.assert_allclose(c, expected, rtol=0, atol=1e-6),  # Others may fuse.
    )


def integral(rows, columns, dtype=np.int32):
    # Sums stay below 2**24 in a float, so that the order of adding does not matter.
    brightest = 255 if dtype == np.int32 else min(255, 2**24 // (rows * columns))
    image = np.random.default_rng(2).integers(0, brightest + 1, (rows, columns), dtype=np.uint8)
    turned = np.zeros((columns, rows), dtype)
    out = np.full((rows + 1, columns + 1), -1, dtype)
    expected = np.pad(image.astype(np.int64).cumsum(0).cumsum(1), ((1, 0), (1, 0)))
    down = [image, turned, *ints(0, rows, columns, columns, 4 * rows)]
    across = [turned, out, *ints(columns, rows, 4 * rows, 4 * (columns + 1), 0)]
    return Workload(
        shared_path("seeds/integral_sum.cl"),
        f"-D sdepth={4 if dtype == np.int32 else 5}",
        [
            Call("integral_sum_cols", (32 * columns,), (256,), down),
            Call("integral_sum_rows", (32 * rows,), (256,), across),
        ],
        lambda: np.testing.assert_array_equal(out, expected),
    )


SEARCH_RANGE = 16
SEARCH_SIDE = 2 * SEARCH_RANGE + 1
# The height and width of each kind of block, in the order of the output's rows
BLOCK_SHAPES = [(16, 16), (8, 16), (16, 8), (8, 8), (4, 8), (8, 4), (4, 4)]


def sad(across, down):
    """`across` by `down` macroblocks."""
    shape = (16 * down, 16 * across)
    frame, reference = np.random.default_rng(3).integers(0, 256, (2, *shape), dtype=np.uint16)
    sads = np.zeros((41 * across * down, 1096), np.uint16)

    def verify():
        padded = np.pad(reference.astype(np.int32), SEARCH_RANGE, mode="edge")
        shifted = np.lib.stride_tricks.sliding_window_view(padded, shape)
        differences = np.abs(shifted - frame).reshape(SEARCH_SIDE**2, *shape)
        expected = [
            differences.reshape(-1, down, 16 // height, height, across, 16 // width, width)
            .sum(axis=(3, 6))
            .transpose(1, 3, 2, 4, 0)
            .reshape(-1, SEARCH_SIDE**2)
            for height, width in BLOCK_SHAPES
        ]
        np.testing.assert_array_equal(sads[:, : SEARCH_SIDE**2], np.concatenate(expected))

    size = ints(across, down)
    return Workload(
        shared_path("seeds/sad.cl"),
        "",
        [
            Call("mb_sad_calc", (244 * across, 4 * down), (61, 1), [sads, frame, *size, reference]),
            Call("larger_sad_calc_8", (32 * across, 4 * down), (32, 4), [sads, *size]),
            Call("larger_sad_calc_16", (32 * across, down), (32, 1), [sads, *size]),
        ],
        verify,
    )


def correlate(channels, height, width, window, padding, displacement, stride1, stride2):
    radius = displacement // stride2
    side = 2 * radius + 1
    top_height, top_width = (
        -(-(size + 2 * padding - 2 * (displacement + window // 2)) // stride1)
        for size in (height, width)
    )
    uniform = np.random.default_rng(4).uniform(-1.74, 12.17, (2, channels, height, width))
    a, b = uniform.astype(np.float16)
    top = np.full((side * side, top_height, top_width), np.nan, np.float16)

    def verify():
        margin = padding + displacement + window
        borders = ((0, 0), (margin, margin), (margin, margin))
        padded_a, padded_b = (np.pad(each.astype(np.float32), borders) for each in (a, b))
        start = margin + displacement - padding
        expected = np.zeros(top.shape, np.float32)
        for p, q, j, i in np.ndindex(side, side, window, window):
            u = (start + j + stride1 * np.arange(top_height))[:, None]
            v = start + i + stride1 * np.arange(top_width)
            moved = padded_b[:, u + (p - radius) * stride2, v + (q - radius) * stride2]
            expected[p * side + q] += (padded_a[:, u, v] * moved).sum(axis=0)
        # The tolerance is that of the kernel's own test.
        np.testing.assert_allclose(top, expected / (window**2 * channels), rtol=0, atol=0.1)

    sizes = ints(top_width, top_height, width, height, channels, displacement, padding)
    args = [a, b, top, *sizes, *ints(radius, side, window, stride1, stride2)]
    return Workload(
        shared_path("seeds/correlate.cl"),
        "",
        [Call("correlate2_half", (top_height,), (1,), args)],
        verify,
    )
