"""Myriad has no published timings, so its model is held to the order of pairs of kernels."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

import simtlab

SOURCE = Path(__file__).parent / "myriad" / "kernels.cl"


class Order(NamedTuple):
    claim: str
    slower: int
    faster: int
    least_ratio: float

    @property
    def ratio(self):
        return self.slower / self.faster


def compare_myriad():
    program = simtlab.compile_file(SOURCE, machine="myriad")
    random = np.random.default_rng(3)

    def cycles(kernel, global_size, local_size, source, expected, *args):
        out = np.zeros(expected.shape, source.dtype)
        result = program.run(kernel, global_size, local_size, [source, out, *args], check=False)
        np.testing.assert_allclose(out, expected, rtol=3e-3)
        return result.cycles

    channels, height, width = 32, 128, 64
    image = random.uniform(0.5, 2, (channels, height, width)).astype(np.float16)
    lengths = np.sqrt(1e-3 + np.square(image, dtype=np.float32).sum(axis=0))
    launch = (width, height), (width, 1), image, image / lengths, channels
    rows = [simtlab.Local(image[:, 0].nbytes)] * 2
    yield Order(
        "DMA staging beats DDR access by an order of magnitude",
        cycles("normalise_in_ddr", *launch),
        cycles("normalise_staged", *launch, *rows),
        10,
    )

    phases = image[0].reshape(height // 2, 2, width // 2, 2).transpose(1, 3, 0, 2)
    yield Order(
        "Line-wise reordering beats element-wise",
        cycles("reorder_elements", (width, height), (width, 1), image[0], phases, width, 2),
        cycles("reorder_lines", (1, height), (1, 1), image[0], phases, width, 2),
        1.05,
    )

    stream = random.uniform(0.5, 2, (16, 16 * 512)).astype(np.float32)
    launch = 16, 1, stream, (stream**3).sum(axis=1), 16
    yield Order(
        "Double buffering beats a blocking copy",
        cycles("stream_blocking", *launch),
        cycles("stream_double_buffered", *launch),
        1.05,
    )
